"""The effect under each adjustment set that the graphs ask for, and the interval of them all."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from evobn.analysis.effects.adjustments import SLIGHT, Adjustment
from evobn.analysis.effects.fit import Reading
from evobn.analysis.effects.intervals import Mixture, interval
from evobn.data.resamples import renumbered

Mixtures = Mapping[Adjustment, Mixture]


class Ensemble:
    """Weighted sets, in groups that agree on the variables which move the estimate."""

    def __init__(
        self, weights: dict[Adjustment, float], readings: dict[Adjustment, Reading], level: float
    ) -> None:
        self.weights, self.readings, self.level = weights, readings, level
        self.slight = min(SLIGHT, (1 - level) / 2)
        self.best, self.deciding = self.median(weights), self._deciding()
        groups = defaultdict(list)
        for member in weights:
            groups[tuple(v in member.variables for v in self.deciding)].append(member)
        ranked = sorted(groups.values(), key=self.weight, reverse=True)
        self.groups = [group for group in ranked if self.weight(group) >= self.slight]

    def weight(self, group: Iterable[Adjustment]) -> float:
        """That of some sets together."""
        return sum(self.weights[member] for member in group)

    def median(self, group: Iterable[Adjustment]) -> Adjustment:
        """The set whose estimate is in the middle, by weight."""
        ranked = sorted(group, key=lambda member: self.readings[member].estimate)
        edges = np.cumsum([self.weights[member] for member in ranked])
        return ranked[edges.searchsorted(edges[-1] / 2)]

    def interval(
        self, mixtures: Mixtures, group: Iterable[Adjustment], level: float
    ) -> tuple[float, float]:
        """Of a number that each set of one group estimates."""
        parts = ((self.weights[member] * w, x) for member in group for w, x in mixtures[member])
        return interval(parts, level)

    def span(self, mixtures: Mixtures, *also: float) -> tuple[float, float]:
        """The interval of all the sets, stretched until it holds whichever group is right.

        A group at one end can miss on that side alone, so its bound is one-sided, as in Imbens
        and Manski's interval.
        """
        ends = [*self.interval(mixtures, self.weights, self.level), *also]
        ends.append(mixtures[self.best][0][1].value)
        for group in self.groups:
            ends += self.interval(mixtures, group, max(2 * self.level - 1, 0))
            ends.append(mixtures[self.median(group)][0][1].value)
        return min(ends), max(ends)

    def _deciding(self) -> list[int]:
        """The variables that move the estimate by a standard error, by forward selection."""
        sets, weights = [x.variables for x in self.weights], np.array([*self.weights.values()])
        values, errors, _ = np.array([x.difference[0][1] for x in self.readings.values()]).T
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
