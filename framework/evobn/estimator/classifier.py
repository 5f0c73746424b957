"""A Bayesian network as a scikit-learn classifier, or as a model of a whole table."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evobn.data.dataset import MISSING
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.kinds import FEW_VALUES
from evobn.data.preparing.pipeline import prepare
from evobn.data.variable import Variable
from evobn.estimator.common import NetworkPredictor
from evobn.estimator.inputs import with_quantities
from evobn.networks.numeric.blocks import NumericRows


class NetworkEstimator(ClassifierMixin, NetworkPredictor):
    """Learns a network over all columns, and predicts any of them from the rest.

    With a `target` column, or a `y`, it is a classifier and `score` is its accuracy. With neither,
    `score` is the mean log-likelihood of a row. After `fit`, it has `result_` and `network_`.

    Args:
        target: The column of `X` to predict, if no `y` is given.
        targeted: Let the target become the child of its predictors, if cross-validation favours
            that.
        structure_score: What `evobn.learn` calls `score`.
        bins, time_limit: As in `evobn.learn`.
        options: A dict of any other keyword arguments of `evobn.learn`.
    """

    def classes(self, variable: Hashable = None) -> np.ndarray:
        """What `predict` can return, in the order of the columns of `predict_proba`."""
        name = self._variable(variable).name
        return self._classes[name].labels

    def predict_proba(self, X: Any, variable: Hashable = None) -> np.ndarray:
        """For each row, the variable's distribution given the row's other cells."""
        name = self._variable(variable).name
        network, evidence = self.network_, self._evidence(X, name)
        if (index := network.index(name)) in network.regressions:
            shares = NumericRows(network, evidence).bin_shares(index)
        else:
            shares = network.posteriors(evidence, name).to_numpy()
        shares = shares[:, self._classes[name].codes]
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Any, variable: Hashable = None) -> np.ndarray:
        """For each row, the variable's likeliest value."""
        return self.classes(variable)[self.predict_proba(X, variable).argmax(axis=1)]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the target if there is one, and else the mean log-likelihood of a row."""
        check_is_fitted(self)
        if self.target_ is None:
            return float(np.average(self.score_samples(X), weights=sample_weight))
        rows, target = self._rows(X, y), self._variable(None)
        truth = encode(rows, [target], allow_unseen=True).codes[0]
        guesses = self._classes[target.name].codes[self.predict_proba(rows).argmax(axis=1)]
        # A class that training never saw is a wrong guess. A missing one is no guess.
        counted = rows[target.name].notna().to_numpy() | target.missing_state
        return float(np.average(guesses == truth, weights=self._compared(counted, sample_weight)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        # It bins a `y` of real numbers, which a classifier that validates would have to refuse.
        tags.no_validation = True
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> pd.DataFrame:
        table = super()._fit(X, y, sample_weight)
        self._classes = {v.name: _classes(v, table) for v in self.network_.variables}
        if self.target_ is not None:
            self.classes_ = self.classes()
        return table

    def _with_kinds(self, table: pd.DataFrame, options: TableOptions) -> TableOptions:
        """Each label of the target is a state, but real numbers are binned."""
        target, cells = self.target_, table[self.target_].dropna()
        if target in options.cuts or (isinstance(options.bins, dict) and target in options.bins):
            pass
        elif cells.dtype.kind == "f" and (cells % 1 != 0).any() and cells.nunique() > FEW_VALUES:
            count = options.bins if isinstance(options.bins, int) else None
            cuts = prepare(cells.to_frame(), bins=count).variables[0].cuts
            options = options.replace(cuts=options.cuts | {target: cuts})
        else:
            options = options.replace(discrete=(*options.discrete, target))
        return with_quantities(table, options, most_ordered=FEW_VALUES)


class _Classes(NamedTuple):
    labels: np.ndarray
    codes: np.ndarray


def _classes(variable: Variable, table: pd.DataFrame) -> _Classes:
    """The user's own values, sorted as scikit-learn's metrics expect, or else the states' names."""
    if variable.cuts or variable.missing_state or variable.name not in table:
        return _Classes(np.array(variable.states, dtype=object), np.arange(len(variable.states)))
    values = pd.Index(table[variable.name].dropna().unique().tolist())
    values = values.sort_values(key=lambda v: v.map(str) if v.dtype == object else v).to_numpy()
    codes = encode({variable.name: values}, [variable], allow_unseen=True).codes[0]
    firsts = np.sort(np.unique(codes, return_index=True)[1])
    firsts = firsts[codes[firsts] != MISSING]
    return _Classes(values[firsts], codes[firsts])
