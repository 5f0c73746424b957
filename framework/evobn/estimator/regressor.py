"""A Bayesian network as a scikit-learn regressor."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.spelling import amount_in
from evobn.errors import DataError
from evobn.estimator.common import NetworkPredictor
from evobn.estimator.inputs import with_quantities


class NetworkRegressor(RegressorMixin, NetworkPredictor):
    """Learns a network over all columns, and predicts a number: `y`, or the column `target`.

    Args:
        target, targeted, structure_score, bins, time_limit, options: As in `NetworkEstimator`.
    """

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """For each row, the target's mean given the other cells, and its deviation if asked.

        Args:
            return_std: Return the standard deviations too.
        """
        target = self._variable(None)
        moments = self.network_.posteriors(self._evidence(X, target.name), target.name)
        if target.kind != "measurement":  # it never varied, and its one state is its number
            moments = moments.assign(mean=amount_in(target.states[0]), std=0.0)
        means, stds = (moments[column].to_numpy(copy=True) for column in ("mean", "std"))
        return (means, stds) if return_std else means

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R², on the rows that have the target."""
        target, rows = self._variable(None), self._rows(X, y)
        number = replace(target, kind="measurement", cuts=target.cuts or (0.0,))  # if constant too
        truth = encode(rows, [number]).column(0)
        weights = self._compared(~np.isnan(truth), sample_weight)
        return float(r2_score(np.nan_to_num(truth), self.predict(rows), sample_weight=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.target is None
        return tags

    def _training_table(self, X: Any, y: Any) -> pd.DataFrame:
        if y is None and self.target is None:
            raise DataError(
                "NetworkRegressor requires y to be passed, but the target y is None. Give y, or "
                "name a column as `target`."
            )
        return super()._training_table(X, y)

    def _with_kinds(self, table: pd.DataFrame, options: TableOptions) -> TableOptions:
        options = options.replace(continuous=(*options.continuous, self.target_))
        return with_quantities(table, options, most_ordered=2)
