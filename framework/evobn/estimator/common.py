"""What the classifier and the regressor share: their parameters, fitting, and reading new rows."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evobn import defaults
from evobn.data.dataset import MISSING, Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.pipeline import prepare
from evobn.data.variable import Variable
from evobn.engine.evolution import learn
from evobn.errors import DataError, unknown
from evobn.estimator.inputs import frame_of, has_names, new_name, weighted, with_column
from evobn.estimator.target import learn_to_predict


class NetworkPredictor(BaseEstimator, ABC):
    """An estimator whose every answer is a query to `network_`."""

    def __init__(
        self,
        recipe: Any = defaults.RECIPE,
        *,
        target: Hashable = None,
        targeted: bool = True,
        structure_score: Any = None,
        max_parents: int | None = None,
        bins: int | None = None,
        time_limit: float | None = None,
        seed: int = 0,
        threads: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.recipe = recipe
        self.target = target
        self.targeted = targeted
        self.structure_score = structure_score
        self.max_parents = max_parents
        self.bins = bins
        self.time_limit = time_limit
        self.seed = seed
        self.threads = threads
        self.options = options

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from `X`, with `y` as one more column.

        Whole weights count each row so many times. Of any others, only the ratios matter.
        """
        self._fit(X, y, sample_weight)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood of each row's filled cells."""
        check_is_fitted(self)
        return self.network_.log_probabilities(self._evidence(X, None))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    @abstractmethod
    def _with_kinds(self, table: pd.DataFrame, options: TableOptions) -> TableOptions:
        """The options, with the kinds of the target and of the columns that predict it."""

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> pd.DataFrame:
        """Learn the network, and return the table that it was learnt from."""
        table, options = self._training_table(X, y), self._learning_options()
        if sample_weight is not None:
            table, weights = weighted(table, sample_weight)
            options |= weights
        reading = {key: options.pop(key) for key in TableOptions.model_fields if key in options}
        if self.target_ is None:
            self.result_ = learn(table, self.recipe, **reading, **options)
        else:
            data = self._prepared(table, TableOptions(**reading))
            self.result_ = (
                learn_to_predict(data, self.target_, self.recipe, options)
                if self.targeted
                else learn(data, self.recipe, **options)
            )
        self.network_ = self.result_.network
        return table

    def _training_table(self, X: Any, y: Any) -> pd.DataFrame:
        table = frame_of(X)
        self.columns_, self.n_features_in_ = table.columns, table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in table.columns):
            self.feature_names_in_ = np.asarray(table.columns, dtype=object)
        self.target_ = self.target
        if y is None:
            return table
        if self.target is None:
            self.target_ = new_name(getattr(y, "name", None) or "y", table)
        return with_column(table, self.target_, y)

    def _learning_options(self) -> dict[str, Any]:
        names = ("max_parents", "bins", "time_limit", "seed", "threads")
        options = {"score": self.structure_score} | {name: getattr(self, name) for name in names}
        return {k: v for k, v in options.items() if v is not None} | (self.options or {})

    def _prepared(self, table: pd.DataFrame, options: TableOptions) -> Dataset:
        if self.target_ not in table.columns:
            raise DataError(unknown("column", self.target_, table.columns))
        if (cells := table[self.target_].dropna()).empty or cells.isin([np.inf, -np.inf]).any():
            raise DataError(f"Input y ({self.target_!r}) contains infinity, or nothing but NaN.")
        if options.keep is not None:
            options = options.replace(keep=(*options.keep, self.target_))
        options = options.replace(independent=True)  # ensembles repeat rows on purpose
        data = prepare(table, **dict(self._with_kinds(table, options)))
        _refuse_left_out(self.target_, data.left_out)
        return replace(data, unit=None)  # a prediction reads no unit, and so has no use for levels

    def _variable(self, name: Hashable) -> Variable:
        check_is_fitted(self)
        name = self.target_ if name is None else name
        if name is None:
            raise DataError("Say what to predict: give `variable` here, `target`, or fit with y.")
        _refuse_left_out(name, self.result_.left_out)
        return self.network_.variables[self.network_.index(name)]

    def _rows(self, X: Any, y: Any = None) -> pd.DataFrame:
        """A frame's columns go by name. An array's are those of `fit`, by position."""
        rows = frame_of(X)
        if not has_names(X):
            if rows.shape[1] != self.n_features_in_:
                raise DataError(
                    f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            rows = rows.set_axis(self.columns_, axis=1)
        return rows if y is None else with_column(rows, self.target_, y)

    def _evidence(self, X: Any, hidden: Hashable) -> Dataset:
        """Code the rows without `hidden`. A state that a fold did not see counts as missing."""
        rows, variables = self._rows(X), self.network_.variables
        optional = {hidden, self.target_} - set(rows.columns)
        given = [v for v in variables if v.name != hidden and v.name not in optional]
        codes = np.full((len(variables), len(rows)), MISSING, dtype=np.int16)
        numbers: Mapping[Hashable, np.ndarray] = {}
        if given:
            places = [self.network_.index(variable.name) for variable in given]
            coded = encode(rows, given, allow_unseen=True)
            codes[places], numbers = coded.codes, coded.numbers
        return Dataset(variables, codes, numbers=numbers)

    def _compared(self, is_known: np.ndarray, sample_weight: Any) -> np.ndarray:
        """The rows' weights in a score. A row without the target has none."""
        weights = is_known * (1 if sample_weight is None else np.asarray(sample_weight))
        if not weights.any():
            raise DataError(f"No row has a value of {self.target_!r} to compare with.")
        return weights


def _refuse_left_out(name: Hashable, left_out: Mapping[Hashable, str]) -> None:
    if name in left_out:
        raise DataError(f"{name!r} was left out: {left_out[name]}.")
