"""The effect under each adjustment set that the graphs ask for, and the interval of them all."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from evobn.analysis.effects.adjustments import SLIGHT
from evobn.analysis.effects.fit import Mixture, Reading
from evobn.data.resamples import renumbered

Quantity = Callable[[Reading], Mixture]
"""Takes from a reading its estimates of one number."""


def difference(reading: Reading) -> Mixture:
    """The effect, as a `Quantity`."""
    return reading.difference


def weight(readings: Sequence[Reading]) -> float:
    """Of them all."""
    return sum(reading.weight for reading in readings)


def median(readings: Sequence[Reading]) -> Reading:
    """The one whose estimate is in the middle, by weight."""
    ranked = sorted(readings, key=lambda reading: reading.estimate)
    edges = np.cumsum([reading.weight for reading in ranked])
    return ranked[edges.searchsorted(edges[-1] / 2)]


def interval(readings: Sequence[Reading], level: float, of: Quantity) -> tuple[float, float]:
    """Turek and Fletcher's model-averaged tail areas: each end leaves out as much on average."""
    parts = [(reading.weight, *estimate) for reading in readings for estimate in of(reading)]
    of_sets, values, errors, freedoms, of_forms = np.transpose(parts)
    weights, shares = of_sets * of_forms, np.array([[1 - level], [1 + level]]) / 2
    ends = values + errors * stdtrit(freedoms, shares)
    low, high = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
    for _ in range(40 * (len(weights) > 1)):
        middle = (low + high) / 2
        areas = stdtr(freedoms, (middle - values) / errors.clip(1e-150))
        is_short = areas @ weights[:, None] < shares * weights.sum()
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return low.item(0), high.item(1)


class Ensemble:
    """Readings, in groups whose sets agree on the variables that move the estimate."""

    def __init__(self, readings: list[Reading], level: float) -> None:
        self.readings, self.level, self.slight = readings, level, min(SLIGHT, (1 - level) / 2)
        self.best, self.deciding = median(readings), self._deciding()
        groups = defaultdict(list)
        for reading in readings:
            groups[tuple(v in reading.adjustment.variables for v in self.deciding)].append(reading)
        ranked = sorted(groups.values(), key=weight, reverse=True)
        self.groups = [group for group in ranked if weight(group) >= self.slight]
        self.ends = self.span(difference)
        """Of the effect's interval, if the cause comes first."""

    def span(self, of: Quantity) -> tuple[float, float]:
        """The interval of all the sets, stretched until it holds whichever group is right.

        A group at one end can miss on that side alone, so its bound is one-sided, as in Imbens
        and Manski's interval.
        """
        ends = [*interval(self.readings, self.level, of), of(self.best)[0].value]
        for group in self.groups:
            ends += [*interval(group, max(2 * self.level - 1, 0), of), of(median(group))[0].value]
        return min(ends), max(ends)

    def _deciding(self) -> list[int]:
        """The variables that move the estimate by a standard error, by forward selection."""
        sets = [reading.adjustment.variables for reading in self.readings]
        weights = np.array([reading.weight for reading in self.readings])
        values, errors, *_ = np.transpose([reading.difference[0] for reading in self.readings])
        splits = {v: np.array([v in x for x in sets]) for v in sorted(set().union(*sets))}
        splits = {v: x for v, x in splits.items() if min(weights @ x, weights @ ~x) >= self.slight}
        found, groups = [], np.zeros(len(sets), int)
        while splits:
            means = np.bincount(groups, weights * values) / np.bincount(groups, weights)
            left = weights * (values - means[groups])
            gaps = {v: left @ (x / (weights @ x) - ~x / (weights @ ~x)) for v, x in splits.items()}
            best = max(gaps, key=lambda v: abs(gaps[v]))
            if abs(gaps[best]) <= np.average(errors, weights=weights) + 1e-9 * abs(values).max():
                break
            found.append(best)
            groups = renumbered(2 * groups + splits.pop(best))
        return found
