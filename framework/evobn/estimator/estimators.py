"""Networks as a scikit-learn classifier and regressor. Every prediction is a query."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evobn import defaults
from evobn.data.dataset import MISSING, Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.kinds import FEW_VALUES
from evobn.data.preparing.pipeline import prepare
from evobn.data.spelling import amount_in
from evobn.data.variable import Variable
from evobn.engine.evolution import learn
from evobn.errors import DataError, unknown
from evobn.estimator.inputs import (
    frame_of,
    has_names,
    new_name,
    weighted,
    with_column,
    with_quantities,
)
from evobn.estimator.target import learn_to_predict
from evobn.networks.numeric.blocks import NumericRows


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
        elif self.targeted:
            data = self._prepared(table, reading)
            self.result_ = learn_to_predict(data, self.target_, self.recipe, options)
        else:
            self.result_ = learn(self._prepared(table, reading), self.recipe, **options)
        self.network_ = self.result_.network
        return table

    def _training_table(self, X: Any, y: Any) -> pd.DataFrame:
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. Give y, "
                "or name a column as `target`."
            )
        table = frame_of(X)
        self.columns_, self.n_features_in_ = table.columns, table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in table.columns):
            self.feature_names_in_ = np.asarray(table.columns, dtype=object)
        self.target_ = self.target
        if self.target is None and y is not None:
            self.target_ = new_name(getattr(y, "name", None) or "y", table)
        return table if y is None else with_column(table, self.target_, y)

    def _learning_options(self) -> dict[str, Any]:
        names = ("max_parents", "bins", "time_limit", "seed", "threads")
        options = {"score": self.structure_score} | {name: getattr(self, name) for name in names}
        return {k: v for k, v in options.items() if v is not None} | (self.options or {})

    def _prepared(self, table: pd.DataFrame, reading: dict[str, Any]) -> Dataset:
        if self.target_ not in table.columns:
            raise DataError(unknown("column", self.target_, table.columns))
        if (cells := table[self.target_].dropna()).empty or cells.isin([np.inf, -np.inf]).any():
            raise DataError(f"Input y ({self.target_!r}) contains infinity, or nothing but NaN.")
        options = TableOptions(**reading).replace(independent=True)  # ensembles repeat rows
        if options.keep is not None:
            options = options.replace(keep=(*options.keep, self.target_))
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

    def _with_kinds(self, table: pd.DataFrame, options: TableOptions) -> TableOptions:
        options = options.replace(continuous=(*options.continuous, self.target_))
        return with_quantities(table, options, most_ordered=2)
