"""Gives a network with baselines its time as a variable, so that it answers in recorded numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from evobn.data.baselines import Baseline
from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Limits
from evobn.models.placed import Placed, PlacedNumber, Reader
from evobn.models.terms import Given
from evobn.networks.model import Model, Node, nodes_of, rebuilt


def limits_of(baseline: Baseline) -> Limits:
    """What a series' recorded numbers keep to."""
    return Limits(0.0 if baseline.is_never_negative else None, None, baseline.is_whole)


def placed(network: Model, timing: Timing, lagged: Mapping[int, tuple[Baseline, int]]) -> Model:
    """With one more variable: a time of the training table, each as likely as any other.

    `lagged` has the baseline of each variable that has one, and how many steps back it is read.
    """
    if not lagged:
        return network
    time = Variable(("the time", timing.time), ("any",), kind="measurement")
    place, nodes = len(network.variables), nodes_of(network)
    ticks = np.arange(timing.span[0] + timing.lags, timing.span[1] + 0.5)
    heights = {v: (baseline, baseline.at(ticks - lag)) for v, (baseline, lag) in lagged.items()}
    for child, model in network.models.items():
        parents = network.dag.parents[child]
        if shifted := {v: heights[v] for v in (child, *parents) if v in lagged}:
            timed = Placed.of(_Reader(place, child, parents, shifted), model)
            if child in lagged and isinstance(timed, PlacedNumber):
                timed = replace(timed, limits=limits_of(lagged[child][0]))
            nodes[child] = Node(network.variables[child], (*parents, place), timed)
    return rebuilt(network, [*nodes, Node(time, (), LinearGaussian.of(0, {}, 1))])


@dataclass(frozen=True)
class _Reader(Reader):
    """Takes the baselines out of one family. The time is given as a normal score."""

    place: int
    child: int
    family: tuple[int, ...]
    shifted: Mapping[int, tuple[Baseline, np.ndarray]]
    """Each baseline, with its shift at every time."""

    def shifts(self, given: Given, variable: int) -> np.ndarray:
        heights = self.shifted[variable][1]
        places = scipy.special.ndtr(given[self.place]) * len(heights)
        return heights.take(places.astype(np.intp), mode="clip")

    @property
    def moves_child(self) -> bool:  # type: ignore[override]
        return self.child in self.shifted

    def parents(self, given: Given) -> dict[int, np.ndarray]:
        return {v: self._removed(given, v, given[v]) for v in self.family}

    def removed(self, given: Given, x: np.ndarray) -> np.ndarray:
        return self._removed(given, self.child, x)

    def restored(self, given: Given, x: np.ndarray) -> np.ndarray:
        if not self.moves_child:
            return x
        return self.shifted[self.child][0].restored(x, self.shifts(given, self.child))

    def log_stretch(self, given: Given) -> np.ndarray | float:
        is_factor = self.moves_child and self.shifted[self.child][0].is_factor
        return self.shifts(given, self.child) if is_factor else 0.0

    def _removed(self, given: Given, variable: int, x: np.ndarray) -> np.ndarray:
        if variable not in self.shifted:
            return x
        return self.shifted[variable][0].removed(x, self.shifts(given, variable))
