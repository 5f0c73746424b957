"""Families of local models, and the columns of a table as those see them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import inf, log, pi
from typing import Any, ClassVar

import numpy as np
from pydantic import TypeAdapter

from evobn.data.dataset import Dataset
from evobn.graphs.dag import Parents
from evobn.models.conditionals import Conditional
from evobn.models.profiles import ROWS_FOR_SHAPE, Profile
from evobn.models.rows import MOST_FEATURES, PLAIN, USUAL, Prices, Rows
from evobn.statistics.queries import Queries

MOST_ROWS = 16_384
"""All but lines and curves are read from no more rows than this."""
MOST_SAMPLED_CELLS = 1 << 27
_adapter = cache(TypeAdapter)


class ModelFamily(ABC):
    """What the score and the fit ask of a family. Plugins subclass `LocalModel`."""

    fitted: ClassVar[type[Conditional]]
    """The class of its fitted models."""

    @abstractmethod
    def suits(self, profile: Profile) -> bool:
        """Whether it can model a variable."""

    @abstractmethod
    def fit(self, rows: Rows, child: int, parents: Parents) -> Conditional:
        """The best model of one family, with its `price`."""

    def scores(self, rows: Rows, queries: Queries) -> np.ndarray:
        """Each family's log-likelihood under its fitted model, less the price. Write it for speed.

        A score of -inf leaves a family to the other models.
        """

        def score(child: int, parents: Parents) -> float:
            model = self.fit(rows, child, parents)
            logs = model.log_density(rows.given(parents), rows.values(child))
            return float(rows.thinning * (logs @ rows.weights) - model.price)

        return np.array([score(*family) for family in queries.families()])

    def screen(self, rows: Rows, queries: Queries) -> np.ndarray:
        """Guess what each added parent gains, so that only the best few need be scored.

        By default it is what a line gains in least squares.
        """
        left = rows.moments.residuals(queries)
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = rows.size / 2 * np.log(left.child / left.unexplained)
        return np.asarray(np.nan_to_num(gains[:, 0]) - rows.prices.parameter)

    def restored(self, fields: Mapping[str, Any]) -> Conditional:
        """A fitted model from its saved fields. Write it to migrate those of an earlier version.

        Args:
            fields: Plain data. What is damaged must raise a `ValueError`.
        """
        return validated(self.fitted, fields)

    def blamed(self) -> AbstractContextManager[None]:
        """Turn an exception raised inside into an error that names this family."""
        return nullcontext()

    def signed(self, model: Conditional) -> Conditional:
        """The `model`, marked so that it can be opened again."""
        return model


def validated(kind: type[Conditional], fields: Mapping[str, Any]) -> Conditional:
    """A fitted model from plain data, of which each field is checked.

    Args:
        kind: Its class.
        fields: What `saved` gave.
    """
    return _adapter(kind).validate_python(fields)


@dataclass(frozen=True)
class Modelling:
    """The families that compete for each variable, and on what terms."""

    families: Sequence[ModelFamily]
    """Each variable gets the best model of those that suit it."""
    prices: Prices = USUAL
    """That of a parameter is in units of BIC's, which is ln(rows) / 2."""
    degree: int | None = None
    """The most terms that a curve adds to a line. By default the table's size decides."""

    def plain(self) -> "Modelling":
        """With lines and normal noise alone."""
        return replace(self, prices=PLAIN, degree=0)

    def suiting(self, profile: Profile) -> list[ModelFamily]:
        """Those that compete for a variable. Where shapes are ruled out, the first serves."""
        suited = [family for family in self.families if family.suits(profile)]
        return suited[:1] if self.prices.shape == inf else suited

    def fit(self, rows: Rows, child: int, parents: Parents) -> Conditional:
        """The model that earns a family its score."""
        first, *others = suited = self.suiting(rows.profiles[child])
        asked, best = Queries.of([(child, parents)]), first
        rivals = [family.scores(rows, asked)[0] for family in others]
        if max(rivals, default=-inf) > -inf:
            best = suited[np.argmax([first.scores(rows, asked)[0], *rivals])]
        with best.blamed():
            return best.signed(best.fit(rows, child, parents))


class Columns:
    """A table's variables, each with a profile that is worked out once."""

    def __init__(self, data: Dataset, modelling: Modelling) -> None:
        self.data, prices = data, modelling.prices
        self._degree = degree_for(data) if modelling.degree is None else modelling.degree
        price = prices.parameter * log(max(data.sample_size, 2)) / 2
        if data.sample_size < ROWS_FOR_SHAPE:
            prices, self._degree = PLAIN, 0
        self._prices = prices._replace(parameter=price)
        self._profiles: dict[int, Profile] = {}

    def profile(self, variable: int) -> Profile:
        """Of its observed cells."""
        if variable not in self._profiles:
            self._profiles[variable] = Profile(self.data, variable, *self._sample)
        return self._profiles[variable]

    @cached_property
    def rows(self) -> Rows:
        """All the variables in all the rows, if the table has no holes."""
        data, everyone = self.data, range(len(self.data.variables))
        profiles, columns = list(map(self.profile, everyone)), list(map(data.column, everyone))
        return Rows(profiles, columns, data.row_weights, self._prices, self._degree, *self._sample)

    def part(self, values: Mapping[int, np.ndarray], weights: np.ndarray, most: int) -> Rows:
        """Some variables in rows of their own, such as those that EM has completed.

        Args:
            values: Each variable's numbers or codes, without holes.
            most: The most rows of the sample.
        """
        profiles, sample = list(map(self.profile, values)), _sample(weights, most)
        return Rows(profiles, list(values.values()), weights, self._prices, self._degree, *sample)

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        data = self.data
        most = MOST_SAMPLED_CELLS // (len(data.variables) * (self._degree + 2))
        return sample_of(data, min(most, MOST_ROWS))


def degree_for(data: Dataset) -> int:
    """How many terms a curve may have: more on a long table, and fewer on a very wide one."""
    affordable = MOST_FEATURES // len(data.variables) - 2
    if data.targets:  # each regime of the experiments has its own features
        cells = len(set(data.regimes)) * len(data.variables) * min(data.rows, MOST_ROWS)
        affordable = min(affordable, MOST_SAMPLED_CELLS // cells - 2)
    return int(max(min(1.2 * data.sample_size**0.25, 12, affordable), 3))


def sample_of(data: Dataset, most: int = MOST_ROWS) -> tuple[np.ndarray, np.ndarray]:
    """Some rows and their weights, the same however the table orders or repeats them.

    Args:
        most: A longer table gives so many, in proportion to their weights.
    """
    key, factors = np.zeros(data.rows), np.random.default_rng(0).uniform(1, 2, len(data.names))
    for variable, factor in zip(np.argsort(list(map(str, data.names))), factors, strict=True):
        column = data.column(variable)
        low, high = np.fmin.reduce(column), np.fmax.reduce(column)
        key += np.nan_to_num((column - low) * (factor / (high - low or 1)), nan=-factor / pi)
    key += 0 if data.groups is None else data.groups * (2 * len(data.names) + pi)
    order = np.argsort(key)
    firsts = np.flatnonzero(np.diff(key[order], prepend=-inf))
    places, weights = _sample(np.add.reduceat(data.row_weights[order], firsts), most)
    rows = order[firsts[places]]
    order = np.random.default_rng(0).permutation(len(rows))
    return rows[order], weights[order]


def unweighted_sample(data: Dataset, most: int = MOST_ROWS) -> np.ndarray:
    """The same with a row for each observation, so that a heavy row is repeated.

    Args:
        most: The most rows to give.
    """
    (rows, weights), count = sample_of(data, most), min(max(round(data.sample_size), 2), most)
    return rows[_systematic(weights, count)]


def _systematic(weights: np.ndarray, count: int) -> np.ndarray:
    return weights.cumsum().searchsorted((np.arange(count) + 0.5) * (weights.sum() / count))


def _sample(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    return _systematic(weights, most), np.full(most, min(weights.sum() / most, 1))
