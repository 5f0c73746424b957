"""Where to cut measurements into bins.

A column is first sliced finely. The two borders between slices that say most about other columns
become its cuts, if they say more than the best of so many tries would by chance. If not, its bins
are of equal frequency.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from evobn.data.column import Column
from evobn.data.spelling import text_of
from evobn.data.variable import MISSING

SLICES = 32
BINS = 3
"""More bins need larger tables, and in trials that lost more arcs than it found."""
SPIKE = 0.25
"""A value that holds this share of the cells gets a bin of its own."""
SMALLEST_BIN = 0.03
PARTNERS = 8
MOST_PARTNER_STATES = 20
SCREEN_CELLS = 1 << 23


@dataclass(eq=False)
class Measurement:
    """A column of numbers. A border `b` lies between `values[b - 1]` and `values[b]`."""

    values: np.ndarray
    """The distinct numbers, ascending."""
    ranks: np.ndarray
    """For each row, an index into `values`, or `MISSING`."""
    masses: np.ndarray
    """The weight of the rows that have each value."""

    @classmethod
    def of(cls, column: Column, weights: np.ndarray | None) -> "Measurement":
        """The numbers in a column. Words count as missing."""
        counts = column.counts(weights)
        usable = ~np.isnan(column.numbers) & (counts > 0)
        values, inverse = np.unique(column.numbers[usable], return_inverse=True)
        ranks = np.full(len(counts), MISSING)
        ranks[usable] = inverse
        return cls(values, column.spread(ranks), np.bincount(inverse, counts[usable]))

    @cached_property
    def below(self) -> np.ndarray:
        """The share of the weight below each border."""
        # Rounded, so that ties fall the same way whatever order the weights were added in.
        return np.append(0, self.masses.cumsum() / self.masses.sum()).round(12)

    @cached_property
    def spikes(self) -> list[int]:
        """The borders on either side of each very common value."""
        common = np.flatnonzero(np.diff(self.below) >= SPIKE).tolist()
        sides = {border for value in common for border in (value, value + 1)}
        return sorted(sides - {0, len(self.values)})

    @cached_property
    def plain(self) -> list[int]:
        """Borders that need no other column."""
        if len(self.spikes) != 1:
            return self.spikes or self.even(BINS)
        (spike,) = self.spikes
        rest = (spike, len(self.values)) if spike == 1 else (0, spike)
        return sorted([spike, *self.even(BINS - 1, *rest)])

    def even(self, bins: int, start: int = 0, stop: int | None = None) -> list[int]:
        """Borders that make bins as equal in weight as ties allow."""
        stop = len(self.values) if stop is None else stop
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

    def binned(self, borders: list[int]) -> np.ndarray:
        """Each row's bin."""
        bins = np.searchsorted(borders, np.arange(len(self.values)), side="right")
        return np.append(bins, MISSING).astype(np.int16).take(self.ranks)

    def cuts(self, borders: list[int]) -> tuple[float, ...]:
        """A round number at each border."""
        cuts = (_roundest(*self.values[border - 1 : border + 1].tolist()) for border in borders)
        return tuple(cut for cut in dict.fromkeys(cuts) if math.isfinite(cut))


def bin_names(cuts: tuple[float, ...]) -> list[str]:
    """`<=6`, `(6, 18]`, `>18`."""
    ends = [text_of(cut) for cut in cuts]
    return [f"<={ends[0]}", *(f"({a}, {b}]" for a, b in pairwise(ends)), f">{ends[-1]}"]


def supervised_borders(
    measurements: list[Measurement], others: list[np.ndarray], weights: np.ndarray | None
) -> list[list[int]]:
    """Cut each measurement so as to keep its dependence on the rest and on the coded `others`."""
    if not measurements:
        return []
    # Each is cut against the plain bins of the rest, so that none can bend towards another's noise.
    columns = [measurement.binned(measurement.plain) for measurement in measurements]
    columns += [codes for codes in others if 0 < codes.max() < MOST_PARTNER_STATES]
    partners = _likeliest_partners(columns, len(measurements), weights)
    return [
        _borders(measurement, [columns[index] for index in own], len(columns), weights)
        for measurement, own in zip(measurements, partners, strict=True)
    ]


def _likeliest_partners(
    columns: list[np.ndarray], first: int, weights: np.ndarray | None
) -> list[list[int]]:
    """For each of the `first` columns, the few others with the largest χ² against it."""
    if len(columns) <= PARTNERS + 1:
        return [[other for other in range(len(columns)) if other != own] for own in range(first)]
    sizes = np.array([max(codes.max() + 1, 1) for codes in columns], dtype=np.int64)
    rows = slice(None, None, 1 + len(columns[0]) // max(SCREEN_CELLS // sizes.sum(), 1000))
    mass = np.ones(len(columns[0][rows])) if weights is None else weights[rows]
    heights = np.maximum(sizes - 1, 1)
    starts = heights.cumsum() - heights
    contrasts = np.empty((heights.sum(), len(mass)))
    for codes, start, height in zip(columns, starts, heights, strict=True):
        contrasts[start : start + height] = _contrasts(codes[rows], height + 1, mass)
    partners = []
    for block in np.array_split(np.arange(first), 1 + first // 100):
        top, bottom = starts[block[0]], starts[block[-1]] + heights[block[-1]]
        squares = np.add.reduceat((contrasts[top:bottom] @ contrasts.T) ** 2, starts, axis=1)
        chi_squares = mass.sum() * np.add.reduceat(squares, starts[block] - top)
        freedom = np.maximum(np.outer(sizes[block] - 1, sizes - 1), 1)
        surprise = ((chi_squares - freedom) / np.sqrt(freedom)).round(6)
        surprise[np.arange(len(block)), block] = -np.inf
        partners += [_highest(row) for row in surprise]
    return partners


def _contrasts(codes: np.ndarray, states: int, mass: np.ndarray) -> np.ndarray:
    """A row for each state but one. The squares of two columns' products add up to χ² / rows."""
    own = (codes == np.arange(states)[:, None]).astype(np.float64)
    totals = (own @ mass)[:, None] + 1e-12
    shares = totals / totals.sum()
    centred = (own - shares) * (codes != MISSING) * np.sqrt(mass / totals)
    # Centring made one row redundant. A Householder reflection turns it into zeros.
    return np.asarray(centred[1:] - np.sqrt(shares[1:]) / (1 + np.sqrt(shares[0])) * centred[0])


def _highest(surprise: np.ndarray) -> list[int]:
    """The best few, with those that tie with them, so that the order of columns cannot matter."""
    chosen = np.flatnonzero(surprise >= np.partition(surprise, -PARTNERS)[-PARTNERS])
    return chosen[np.argsort(-surprise[chosen], kind="stable")][: 4 * PARTNERS].tolist()


def _borders(
    measurement: Measurement, partners: list[np.ndarray], rivals: int, weights: np.ndarray | None
) -> list[int]:
    """The borders that keep most of what the column says about the partners that depend on it."""
    fine = sorted({*measurement.even(SLICES), *measurement.spikes})
    if not partners or len(fine) < BINS or len(measurement.spikes) >= BINS - 1:
        return measurement.plain
    ends = np.array([0, *fine, len(measurement.values)])
    below = _counts_below(measurement.binned(fine), len(ends), partners, weights)

    shares = measurement.below[ends]
    low, high = _pairs(len(ends))
    allowed = np.min([shares[low], shares[high] - shares[low], 1 - shares[high]], 0) >= SMALLEST_BIN
    for spike in measurement.spikes:
        allowed &= (ends[low] == spike) | (ends[high] == spike)
    if not allowed.any():
        return measurement.plain
    low, high = low[allowed], high[allowed]
    # Each partner's log-likelihood in the rows below an end, above it, and between two.
    under, over = _likelihood(below), _likelihood(below[:, -1:] - below)
    between = _likelihood(below.take(high, axis=1) - below.take(low, axis=1))
    by_one = under[1:-1] + over[1:-1] - under[-1]
    by_two = under[low] + between + over[high] - under[-1]

    # A partner must repay BIC's price for each cut, and the price of so many tries.
    states = np.count_nonzero(below[:, -1], axis=0)
    price = (states - 1) * np.log(max(measurement.masses.sum(), 2)) / 2
    dependent = by_one.max(axis=0) > price + np.log(len(by_one) * rivals)
    dependent |= by_two.max(axis=0) > 2 * price + np.log(len(by_two) * rivals)
    if not dependent.any():
        return measurement.plain
    best = by_two[:, dependent].sum(axis=1).round(6).argmax()
    return [int(ends[low[best]]), int(ends[high[best]])]


def _counts_below(
    slices: np.ndarray, ends: int, partners: list[np.ndarray], weights: np.ndarray | None
) -> np.ndarray:
    """`[state, end, partner]`: the weight of the rows below each end."""
    width = max(int(codes.max()) for codes in partners) + 2
    offsets = (slices.astype(np.intp) + 1) * width + 1  # missing cells land in row or column 0
    below = np.zeros((width - 1, ends, len(partners)))
    for index, codes in enumerate(partners):
        table = np.bincount(offsets + codes, weights, ends * width).reshape(ends, width)
        below[:, 1:, index] = table[1:, 1:].cumsum(axis=0).T
    return below


@cache
def _pairs(ends: int) -> tuple[np.ndarray, np.ndarray]:
    """Every two inner ends, the lower first."""
    low, high = np.triu_indices(ends - 2, 1)
    return low + 1, high + 1


def _likelihood(counts: np.ndarray) -> np.ndarray:
    """The log-likelihood of counts under their own frequencies, along the first axis."""
    totals = counts.sum(axis=0)
    return (counts * np.log(np.maximum(counts, 1e-300) / np.maximum(totals, 1e-300))).sum(axis=0)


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
