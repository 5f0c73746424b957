"""Gives a network of series its time as a variable, so that it answers in recorded numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from evobn.data.baselines import Baseline
from evobn.models.conditionals import Conditional, Limits
from evobn.models.placed import Placed, PlacedNumber, Reader
from evobn.models.terms import Given
from evobn.networks.model import Model, Node, nodes_of, rebuilt
from evobn.networks.tilts import TIME, tilted


def limits_of(baseline: Baseline) -> Limits:
    """What a series' recorded numbers keep to."""
    return Limits(0.0 if baseline.is_never_negative else None, None, baseline.is_whole)


def placed(network: Model, ticks: np.ndarray, tilts: Mapping[int, Conditional]) -> Model:
    """With one more variable, if any model needs it: one of these times, each as likely."""
    assert network.timing is not None
    moving, place, nodes = network.timing.moving, len(network.variables), nodes_of(network)
    heights = {
        v: (moving[name][0], moving[name][0].at(ticks - moving[name][1]))
        for v, name in enumerate(network.names)
        if name in moving and v in network.regressions
    }
    if not (heights or tilts):
        return network
    for child, parents in enumerate(network.dag.parents):
        shifted = {v: heights[v] for v in (child, *parents) if v in heights}
        if shifted or child in tilts:
            model = network.local(child)
            if child in tilts:
                model = tilted(network, child, tilts[child], lambda x: _at(ticks, x[place]))
            timed = Placed.of(_Reader(place, child, parents, shifted), model)
            if child in heights and isinstance(timed, PlacedNumber):
                timed = replace(timed, limits=limits_of(heights[child][0]))
            nodes[child] = Node(network.variables[child], (*parents, place), timed)
    return rebuilt(network, [*nodes, TIME])


def _at(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A time is the normal score of its place among the values."""
    return values.take((scipy.special.ndtr(times) * len(values)).astype(np.intp), mode="clip")


@dataclass(frozen=True)
class _Reader(Reader):
    """Takes the baselines out of one family."""

    place: int
    child: int
    family: tuple[int, ...]
    shifted: Mapping[int, tuple[Baseline, np.ndarray]]
    """Each baseline, with its shift at every time."""

    def shifts(self, given: Given, variable: int) -> np.ndarray:
        return _at(self.shifted[variable][1], given[self.place])

    @property
    def moves_child(self) -> bool:  # type: ignore[override]
        return self.child in self.shifted

    def parents(self, given: Given) -> dict[int, np.ndarray]:
        return {v: self._removed(given, v, given[v]) for v in (*self.family, self.place)}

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
