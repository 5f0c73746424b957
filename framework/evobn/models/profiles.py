"""What is true of one column alone: its heaps, its bounds, and the scale that makes it normal.

None of it but the sign depends on the column's unit or origin.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, e, floor, log, pi
from typing import NamedTuple

import numpy as np

from evobn.data.dataset import Dataset
from evobn.models.conditionals import Limits, normal_scores
from evobn.models.scales import NormalScores, Power, Scale

ROWS_FOR_SHAPE = 20
"""A column with fewer has no shape to speak of."""
END_HEAP, INNER_HEAP = 0.02, 0.1
"""A heap has at least this share of the rows: at an end of the column, and within it."""
COARSE_VALUES = 25
"""A column with no more values, which come ten times each on average, is a scale with ends."""
MARGIN = 0.1
"""Curves go on for this share of the range past its ends, and then stay level."""
ORIGINS = 2.0 ** np.arange(-15, 4)
"""Where to look for the origin of a logarithm, in standard deviations below the least value."""


@dataclass(frozen=True)
class Frequencies:
    """The distinct numbers of a column in order, and the weight of each."""

    values: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, weights: np.ndarray) -> "Frequencies":
        """Sort and count."""
        values, places = np.unique(numbers, return_inverse=True)
        return cls(values, np.bincount(places, weights))

    @cached_property
    def size(self) -> float:
        """The total weight."""
        return float(self.weights.sum())

    @cached_property
    def midranks(self) -> np.ndarray:
        """The share of the rows below each value, with half of its own."""
        return np.asarray((self.weights.cumsum() - self.weights / 2) / self.size)

    def mean(self, numbers: np.ndarray) -> np.ndarray:
        """Over the rows, of numbers that go with the values along the last axis."""
        return np.asarray(numbers @ self.weights / self.size)

    def std(self, numbers: np.ndarray) -> np.ndarray:
        """The same for the standard deviation."""
        return np.sqrt(self.mean((numbers - self.mean(numbers)[..., None]) ** 2))

    def normal_fit(self, numbers: np.ndarray) -> np.ndarray:
        """Their log-likelihood under the best normal distribution."""
        return np.asarray(-self.size * (np.log(self.std(numbers)) + log(2 * pi * e) / 2))


class Normalising(NamedTuple):
    """A scale on which a column is nearer to normal, and the price of choosing it."""

    scale: Scale
    price: float


class Profile:
    """One variable's observed values: numbers, or the codes of states. It is worked out once.

    Args:
        index: The variable's number.
        sample: The rows that its shape is read from.
    """

    def __init__(self, data: Dataset, index: int, sample: np.ndarray, weights: np.ndarray) -> None:
        self.index, self.variable = index, data.variables[index]
        self.is_number = bool(data.is_measurement[index])
        """Whether it has numbers, and not states."""
        self.may_drift = bool(data.timing)
        """Whether it is a series, which may go where it has not been."""
        self.drifts = bool(data.drifts[index])
        """Whether it is like a random walk, and so is bound to go there."""
        x = data.column(index)
        x = x if self.is_number else np.where(x < 0, np.nan, x)
        seen, is_seen = x[~np.isnan(x)], ~np.isnan(x[sample])
        seen = seen if len(seen) else np.arange(len(self.variable.states), dtype=float)
        self.low, self.high = float(seen.min()), float(seen.max())
        self.is_whole = bool((seen == seen.round()).all())
        if is_seen.any():
            self.tally = Frequencies.of(x[sample[is_seen]], weights[is_seen])
        else:
            self.tally = Frequencies.of(seen, np.ones(len(seen)))

    @cached_property
    def is_ordered(self) -> bool:
        """Whether it has three states or more, which are in order or are all numbers."""
        is_ranked = self.variable.kind == "ordered" or self.variable.has_numbers
        return not self.is_number and is_ranked and len(self.variable.states) > 2

    @cached_property
    def heaps(self) -> tuple[float, ...]:
        """The values, such as a floor, that are far commoner than those beside them."""
        values, counts, size = self.tally.values, self.tally.weights, self.tally.size
        if not self.is_number or len(values) < 5:
            return ()
        beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
        least = np.pad(np.full(len(values) - 2, INNER_HEAP), 1, constant_values=END_HEAP)
        stands_out = (counts >= 4 * beside) & (counts >= np.maximum(least * size, 5))
        return tuple(values[stands_out | (counts > size / 2)].tolist())

    @cached_property
    def rest(self) -> Frequencies:
        """The values outside the heaps."""
        outside = ~np.isin(self.tally.values, self.heaps) if self.heaps else slice(None)
        return Frequencies(self.tally.values[outside], self.tally.weights[outside])

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the largest number outside the heaps."""
        low, high = self.rest.values[[0, -1]].tolist()
        low = low if self.low in self.heaps else self.low
        return low, high if self.high in self.heaps else self.high

    @cached_property
    def step(self) -> float:
        """What the numbers were rounded to, or 0 if few of them tie."""
        values = self.rest.values
        return float(np.median(np.diff(values))) if 1 < len(values) < self.rest.size / 2 else 0.0

    @cached_property
    def is_coarse(self) -> bool:
        """Whether it has few values, as grades have, so that its ends are bounds."""
        return len(self.tally.values) <= min(COARSE_VALUES, self.tally.size / 10)

    @cached_property
    def reach(self) -> tuple[float, float]:
        """Its range, with a margin."""
        margin = MARGIN * (self.high - self.low)
        return self.low - margin, self.high + margin

    def limits(self, low: float | None = None, high: float | None = None) -> Limits:
        """With these bounds, if any. Else it keeps its sign, and whole numbers stay whole.

        Args:
            low: A lower bound.
            high: An upper bound.
        """
        low = self.low / 4 if low is None and self.low >= 0 else low
        high = self.high / 4 if high is None and self.high <= 0 else high
        if self.is_whole:
            low, high = low and float(ceil(low)), high and float(floor(high))
        return Limits(low, high, self.is_whole)

    @cached_property
    def normalising(self) -> Normalising | None:
        """A logarithm or the normal scores, if the numbers outside the heaps gain by either."""
        rest = self.rest
        if not self.is_number or self.drifts or rest.size < ROWS_FOR_SHAPE or len(rest.values) < 3:
            return None

        def fit(option: Normalising) -> float:
            scale, price = option
            jacobian = rest.weights @ scale.log_slope(rest.values)
            return float(rest.normal_fit(scale.forward(rest.values)) + jacobian - price)

        best = max(filter(None, [self._logarithm(), self._normal_scores()]), key=fit)
        return best if fit(best) > rest.normal_fit(rest.values) else None

    @property
    def has_logarithm(self) -> bool:
        """Whether its `normalising` scale is one."""
        return self.normalising is not None and isinstance(self.normalising.scale, Power)

    def _logarithm(self) -> Normalising | None:
        """Of the distance from the likeliest origin."""
        rest, price = self.rest, log(self.rest.size)
        deviation = rest.std(rest.values)
        skewness = rest.mean(((rest.values - rest.mean(rest.values)) / deviation) ** 3)
        if skewness * abs(skewness) * rest.size / 12 < price / 4:  # about what it could gain
            return None
        low, gap = self.ends[0], deviation
        for steps in ORIGINS, 2 ** np.linspace(-0.75, 0.75, 7), 2 ** np.linspace(-0.15, 0.15, 5):
            gaps = np.maximum(gap * steps, self.step)
            logs = np.log(rest.values - low + gaps[:, None])
            gap = gaps[(rest.normal_fit(logs) - logs @ rest.weights).argmax()]
        least = max(float(gap), abs(low) * 1e-12)
        return Normalising(Power(0.0, least - low, (low - 0.75 * least, self.reach[1])), price)

    def _normal_scores(self) -> Normalising:
        """The normal quantile of each value's rank, as a broken line through a few of them."""
        rest, scores = self.rest, normal_scores(self.rest.midranks)
        # Knots that lie closer than a few values would only follow the digits that people prefer.
        count = min(int(4 * rest.size**0.25), max(len(scores) // 4, 8))
        wanted = np.linspace(scores[0], scores[-1], count)
        places = np.unique(np.interp(wanted, scores, np.arange(len(scores))).round().astype(int))
        scale = NormalScores(tuple(rest.values[places].tolist()), tuple(scores[places].tolist()))
        return Normalising(scale, len(places) + log(rest.size))
