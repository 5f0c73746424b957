"""The conditional linear Gaussian score, for tables of categories and measurements."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import log

import numpy as np
from pydantic import NonNegativeFloat

import evobn
from evobn import Dataset
from evobn.kit import NOBODY, Moments, Parents, Queries
from evobn_plugins.discrete.penalised import Bic
from evobn_plugins.gaussian.columns import numbers_of, require_finite
from evobn_plugins.gaussian.linear import log_likelihoods

FEW_MEASUREMENTS = 32
"""Up to so many, the moments of all are kept for each set of categories that is asked for."""
MOST_KEPT_CELLS = 1 << 16
KEPT_SETS = 512


class CgBic(evobn.DecomposableScore):
    """BIC of a conditional linear Gaussian network: R bnlearn's `bic-cg`.

    A measurement has a regression on its measured parents for each configuration of its other
    parents. A category has a table, and only categories as parents.
    """

    penalty: NonNegativeFloat = 1.0
    """Multiplies BIC's penalty of ln(rows) / 2 for each parameter."""

    needs_only_family = True

    def check_data(self, data: Dataset) -> None:
        require_finite(data, self)

    def possible_arcs(self, data: Dataset) -> np.ndarray:
        return ~data.is_measurement[:, None] | data.is_measurement

    def family_work(self, data: Dataset) -> float:
        return 100 if data.is_measurement.all() else 1000

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        return _ConditionalFamilies(data, self.penalty)


class _ConditionalFamilies:
    def __init__(self, data: Dataset, penalty: float) -> None:
        self._data, self._price = data, penalty * log(data.sample_size) / 2
        self._tables = Bic().bind(data)
        self._table_surcharge = self._price - log(data.sample_size) / 2
        self._numbers = numbers_of(data, np.flatnonzero(data.is_measurement))
        self._is_measured = np.append(data.is_measurement, False)
        self._places = np.where(self._is_measured, self._is_measured.cumsum() - 1, NOBODY)
        self._states = np.where(self._is_measured, 1.0, np.append(data.cardinalities, 1))
        self._kept = lru_cache(KEPT_SETS)(partial(self._moments, numbers=self._numbers))

    def __call__(self, queries: Queries) -> np.ndarray:
        children, parents = queries.arrays()
        slopes = self._is_measured[parents].sum(axis=1)
        configurations = self._states[parents].prod(axis=1)
        scores = np.full(len(children), -np.inf)

        is_table = ~self._is_measured[children] & (slopes == 0)
        if is_table.any():
            parameters = (configurations * (self._states[children] - 1))[is_table]
            surcharges = self._table_surcharge * parameters
            scores[is_table] = self._tables(queries.part(is_table)) - surcharges

        (regressions,) = self._is_measured[children].nonzero()
        categories = np.sort(np.where(self._is_measured[parents], NOBODY, parents)[regressions])
        for members in _alike(categories):
            due, given = regressions[members], categories[members[0]]
            fits = self._fits(tuple(given[given >= 0].tolist()), children[due], parents[due])
            scores[due] = fits - self._price * configurations[due] * (slopes[due] + 2)
        is_lone = (parents < 0).all(axis=1)
        return np.where(is_lone & (scores == -np.inf), 0, scores)  # a constant is certain

    def _fits(self, categories: Parents, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The log-likelihoods of families whose parents hold these categories, and no others."""
        family = self._places[np.column_stack([children, parents])]
        size, strata = len(self._numbers), self._states[list(categories)].prod()
        is_often_asked = size <= FEW_MEASUREMENTS or len(categories) == 1
        if not categories or (is_often_asked and strata * size**2 <= MOST_KEPT_CELLS):
            moments = self._kept(categories)
        else:
            used = np.unique(family[family >= 0])
            moments = self._moments(categories, self._numbers[used])
            family = np.where(family >= 0, np.searchsorted(used, family), NOBODY)
        left = moments.residuals(Queries.each(family[:, 0].copy(), family[:, 1:].copy()))
        slopes = (family[:, 1:] >= 0).sum(axis=1, keepdims=True)
        return log_likelihoods(left.child, moments.sizes, slopes).sum(axis=1)

    def _moments(self, categories: Parents, numbers: np.ndarray) -> Moments:
        if not categories:
            return Moments.of(numbers, self._data.weights)
        data, strata = self._data, np.zeros(self._data.rows, np.int64)
        for v in categories:  # renumbered each time, so that only those that occur count
            strata = strata * data.cardinalities[v] + data.codes[v]
            strata = ((np.bincount(strata) > 0).cumsum() - 1)[strata]
        return Moments.within(strata, numbers, data.weights)


def _alike(rows: np.ndarray) -> list[np.ndarray]:
    """The places of the rows, in groups of equal ones."""
    if not len(rows):
        return []
    order = np.lexsort(rows.T)
    return np.split(order, np.flatnonzero(np.diff(rows[order], axis=0).any(axis=1)) + 1)
