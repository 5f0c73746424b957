"""Sums of squares and products, from which a regression costs the same on any number of rows."""

from math import log, sqrt
from typing import NamedTuple, Self

import numpy as np

from evobn.compiling import inner_kernel, subroutine
from evobn.statistics.queries import Queries, for_kernels

COLLINEAR = 1e-12
"""A variable with less than this share of its variance left is a linear function of others."""
BLOCK_CELLS = 1 << 20


class Residuals(NamedTuple):
    """What a regression on each family's base leaves, as arrays indexed `[family, stratum]`."""

    child: np.ndarray
    """The child's sum of squares."""
    added: np.ndarray
    """The added parent's sum of squares; 1 where there is none, or nothing is left of it."""
    product: np.ndarray
    """The sum of their products."""
    log_determinant: np.ndarray
    """Of the base's own sums of squares and products."""

    @property
    def unexplained(self) -> np.ndarray:
        """The child's sum of squares once the added parent has joined the regression."""
        return np.maximum(self.child - self.product**2 / self.added, COLLINEAR * self.child)


class Moments(NamedTuple):
    """The second moments of some columns, within each stratum of the rows."""

    sizes: np.ndarray
    """The weight of the rows in each stratum."""
    scatter: np.ndarray
    """`[stratum, a, b]`: the weighted sum of the products of two columns, about their means."""

    @classmethod
    def of(cls, columns: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """The moments of `columns[variable, row]`, as one stratum."""
        size, rows = columns.shape
        means = np.average(columns, axis=1, weights=weights)
        # Rounding must not make a constant look as if it varied.
        means = np.where(np.ptp(columns, axis=1) == 0, columns[:, 0], means)[:, None]
        scatter, step = np.zeros((size, size)), max(BLOCK_CELLS // max(size, 1), 1024)
        for first in range(0, rows, step):
            block = columns[:, first : first + step] - means
            if weights is not None:
                block *= np.sqrt(weights[first : first + step])
            scatter += block @ block.T
        return cls(np.array([rows if weights is None else weights.sum()], float), scatter[None])

    @classmethod
    def within(cls, strata: np.ndarray, columns: np.ndarray, weights: np.ndarray | None) -> Self:
        """The moments within each stratum. `strata` numbers the rows from 0, skipping no number.

        Args:
            columns: The numbers, as `[variable, row]`.
        """
        weights = np.ones(len(strata)) if weights is None else weights
        count, size = strata.max(initial=-1) + 1, len(columns)
        moments = cls(np.zeros(count), np.zeros((count, size, size)))
        room = np.zeros((count, size)), np.empty(size)
        _add_rows(moments, strata, np.ascontiguousarray(columns.T), weights, room)
        return moments

    def residuals(self, queries: Queries) -> Residuals:
        """Regress each child, and each added parent, on the base."""
        width, found = queries.bases.shape[1], np.empty((4, len(queries.added), len(self.scatter)))
        room = np.empty((width + 2, width + 1)), np.empty(width, np.int64)
        _regress(self.scatter, for_kernels(queries), room, found)
        return Residuals(*found)


@inner_kernel
def _add_rows(
    moments: Moments, strata: np.ndarray, rows: np.ndarray, weights: np.ndarray, room: tuple
) -> None:
    (seen, scatter), (means, deviations) = moments, room
    size = rows.shape[1]
    for row in range(len(rows)):  # Welford's update, under which a constant has no variance at all
        stratum, weight = strata[row], weights[row]
        seen[stratum] += weight
        share = weight / seen[stratum] if weight else 0.0
        for a in range(size):
            deviations[a] = rows[row, a] - means[stratum, a]
            means[stratum, a] += share * deviations[a]
        for a in range(size):
            for b in range(size):
                scatter[stratum, a, b] += weight * (1 - share) * (deviations[a] * deviations[b])


@inner_kernel
def _regress(scatter: np.ndarray, queries: Queries, room: tuple, found: np.ndarray) -> None:
    """Factorise each base once by Cholesky's method, and extend the factor by each added parent."""
    (children, bases, groups, added), (factor, members) = queries, room
    for stratum in range(len(scatter)):
        sums = scatter[stratum]
        rank, child, left, log_determinant = 0, 0, 0.0, 0.0
        for family in range(len(added)):
            group, extra = groups[family], added[family]
            if family == 0 or group != groups[family - 1]:
                rank, child, log_determinant = 0, children[group], 0.0
                for parent in bases[group]:
                    if parent >= 0:
                        pivot = _project(sums, factor, members, rank, parent, rank)
                        if pivot > COLLINEAR * sums[parent, parent]:
                            factor[rank, rank], members[rank] = sqrt(pivot), parent
                            rank, log_determinant = rank + 1, log_determinant + log(pivot)
                left = _project(sums, factor, members, rank, child, rank)
                left = max(left, COLLINEAR * sums[child, child])
            of_added, product = 1.0, 0.0
            if extra >= 0:
                pivot = _project(sums, factor, members, rank, extra, rank + 1)
                if pivot > COLLINEAR * sums[extra, extra]:
                    of_added, product = pivot, sums[child, extra]
                    for slot in range(rank):
                        product -= factor[rank, slot] * factor[rank + 1, slot]
            found[0, family, stratum], found[1, family, stratum] = left, of_added
            found[2, family, stratum], found[3, family, stratum] = product, log_determinant


@subroutine
def _project(
    sums: np.ndarray, factor: np.ndarray, members: np.ndarray, rank: int, variable: int, row: int
) -> float:
    """Write a variable's row of the Cholesky factor, and return its residual sum of squares."""
    left = sums[variable, variable]
    for slot in range(rank):
        entry = sums[members[slot], variable]
        for earlier in range(slot):
            entry -= factor[slot, earlier] * factor[row, earlier]
        factor[row, slot] = entry / factor[slot, slot]
        left -= factor[row, slot] ** 2
    return float(left)
