"""Where to cut a measurement into bins of equal frequency."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from evobn.data.column import Column
from evobn.data.spelling import text_of

FEWEST_BINS, MOST_BINS = 3, 12
HEAP = 0.25
"""A value that holds this share of the cells gets a bin of its own."""
SLIVER = 0.2
"""A bin with less than this part of an even share joins its neighbour."""


@dataclass(eq=False)
class Measurement:
    """A column of numbers. A border `b` lies between `values[b - 1]` and `values[b]`."""

    values: np.ndarray
    """The distinct numbers, ascending."""
    masses: np.ndarray
    """The weight of the rows that have each value."""

    @classmethod
    def of(cls, column: Column, weights: np.ndarray | None) -> "Measurement":
        """The numbers in a column. Words count as missing."""
        if weights is None:  # sorting is ten times quicker than finding an order
            cells = column.floats
            return cls(*np.unique(cells[~np.isnan(cells)], return_counts=True))
        counts = column.counts(weights)
        usable = ~np.isnan(column.numbers) & (counts > 0)
        values, inverse = np.unique(column.numbers[usable], return_inverse=True)
        return cls(values, np.bincount(inverse, counts[usable]))

    @cached_property
    def below(self) -> np.ndarray:
        """The share of the weight below each border."""
        # Rounded, so that ties fall the same way whatever order the weights were added in.
        return np.append(0, self.masses.cumsum() / self.masses.sum()).round(12)

    def cuts(self, bins: int | None = None) -> tuple[float, ...]:
        """Round numbers that make at most so many bins. By default, more rows get more."""
        if bins is None:
            bins = int(np.clip(round(self.masses.sum() ** 0.2), FEWEST_BINS, MOST_BINS))
            borders = self._around_heaps(bins)
        else:
            borders = self._even(bins, 0, len(self.values))
            has_slivers = borders != self._without_slivers(borders, SLIVER / bins)
            if has_slivers and len(around := self._around_heaps(bins)) < bins:
                borders = around
        borders = self._without_slivers(borders, SLIVER / bins)
        cuts = (_roundest(*self.values[border - 1 : border + 1].tolist()) for border in borders)
        return tuple(cut for cut in dict.fromkeys(cuts) if math.isfinite(cut))

    def _around_heaps(self, bins: int) -> list[int]:
        """Set each very common value apart, and share the other bins among the rest."""
        shares = np.diff(self.below)
        heaps = np.flatnonzero(shares >= HEAP).tolist()
        ends = sorted({0, len(self.values), *heaps, *(heap + 1 for heap in heaps)})
        density = max(bins - len(heaps), 1) / max(1 - shares[heaps].sum(), 1e-12)
        borders = ends[1:-1]
        for start, stop in pairwise(ends):
            share = round(density * (self.below[stop] - self.below[start]))
            borders += self._even(min(share, bins), start, stop)
        return sorted(borders)

    def _without_slivers(self, borders: list[int], least: float) -> list[int]:
        """Merge each sliver with its smaller neighbour, but leave two bins."""
        ends = [0, *borders, len(self.values)]
        while len(ends) > 3 and (shares := np.diff(self.below[ends])).min() < least:
            sliver, beside = int(shares.argmin()), np.pad(shares, 1, constant_values=np.inf)
            del ends[sliver + int(beside[sliver + 2] < beside[sliver])]
        return ends[1:-1]

    def _even(self, bins: int, start: int, stop: int) -> list[int]:
        """Borders that make bins as equal in weight as ties allow."""
        below, borders = self.below, []
        for left in range(bins, 1, -1):
            if stop - start < 2:
                break
            target = below[start] + (below[stop] - below[start]) / left
            border = int(below.searchsorted(target))
            border -= bool(target - below[border - 1] <= below[border] - target)
            # Leave a value for each bin to come, where a heavy tie at the top would swallow them.
            start = max(min(border, stop - left + 1), start + 1)
            borders.append(start)
        return borders


def bin_names(cuts: tuple[float, ...]) -> list[str]:
    """`<=6`, `(6, 18]`, `>18`."""
    ends = [text_of(cut) for cut in cuts]
    return [f"<={ends[0]}", *(f"({a}, {b}]" for a, b in pairwise(ends)), f">{ends[-1]}"]


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and less than `high`."""
    if low <= 0 < high:
        return 0.0
    if low == -math.inf:
        return high - max(abs(high), 1)
    for digits in range(17):
        for near in (low, low / 2 + high / 2):
            if low <= (cut := float(f"{near:.{digits}e}")) < high:
                return cut
    return low
