"""Gives a series' local model the time, where taking out the baselines is not enough.

A *tilt* is a second model of one family, which is kept if it scores better. It reads the numbers
with their seasons, and has the family's *courses* in time as further parents. So a category has a
season, a parent gets no credit for one that it only shares, and heat can act past a fixed level.

The oldest lag of a drifting series is tilted by that series' path. A query's run-up begins with
it, and so begins near where the series then was.
"""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log, prod
from operator import itemgetter

import numpy as np

from evobn.clock import Halted
from evobn.data.baselines import Baseline
from evobn.data.dataset import Dataset
from evobn.data.timing import lag_name
from evobn.data.variable import Variable
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Conditional
from evobn.models.families import Columns, Modelling
from evobn.models.placed import Levels, Placed, PlacedNumber, Reader
from evobn.models.terms import Given
from evobn.networks.model import AnyModel, Model, Node, dataset_of, nodes_of, rebuilt

TIME = Node(Variable(("the time",), ("any",), kind="measurement"), (), LinearGaussian.of(0, {}, 1))
ROWS_PER_PARENT = 5

Clock = Callable[[Given], np.ndarray]
"""Gives each row's time in steps."""
Course = tuple[Callable[[np.ndarray], np.ndarray], int]
"""A function of the time, and how many steps back it is read."""


@dataclass(frozen=True)
class _Inputs(Reader):
    """A tilt's parents, numbered from 0: the family's own, any levels, and then the courses."""

    child: int
    family: list[int]
    """The parents, in the same order in every step that a network is repeated for."""
    seasons: Mapping[int, tuple[Baseline, int]]
    """Of the measurements that get theirs back, with their lags."""
    levels: Levels | None
    courses: list[Course]
    clock: Clock

    @classmethod
    def of(cls, network: Model, child: int, clock: Clock) -> "_Inputs":
        timing, names, parents = network.timing, network.names, network.dag.parents[child]
        assert timing is not None
        sources, known = network.series_and_lags, timing.baseline_of
        family = [v for v in parents if not network.variables[v].is_unit]
        family.sort(key=lambda v: (str(sources[v][0]), sources[v][1]))
        seasons, courses = {}, list[Course]()
        for v in child, *family:
            series, lag = sources[v]
            chances = [(chance.at, lag) for chance in timing.chances if chance.name == series]
            if names[v] in known and (baseline := known[names[v]][0]).seasons:
                seasons[v] = replace(baseline, trend=()), lag
                courses.append((seasons[v][0].at, lag))
            elif v == child or network.sizes[v]:  # the chances of all the states add up
                courses += chances[: max(network.sizes[v] - 1, 1)]
        if names[child] in known and (baseline := known[names[child]][0]).path:
            seasons, courses = {}, [] if family else [(baseline.on_path, sources[child][1])]
        reader = getattr(network.local(child), "reader", None)
        return cls(child, family, seasons, reader, courses, clock)

    @property
    def moves_child(self) -> bool:  # type: ignore[override]
        return self.child in self.seasons

    def parents(self, given: Given) -> dict[int, np.ndarray]:
        times, places = np.unique(self.clock(given), return_inverse=True)
        columns = [self._moved(given, v, given[v]) for v in self.family]
        if self.levels:
            columns += [*self.levels.array[:, given[self.levels.parent].astype(np.intp)]]
        columns += [course(times - lag)[places] for course, lag in self.courses]
        return dict(enumerate(np.broadcast_arrays(*columns)))

    def removed(self, given: Given, x: np.ndarray) -> np.ndarray:
        return self._moved(given, self.child, x)

    def restored(self, given: Given, x: np.ndarray) -> np.ndarray:
        return self._moved(given, self.child, x, -1)

    def log_stretch(self, given: Given) -> np.ndarray | float:
        is_factor = self.moves_child and self.seasons[self.child][0].is_factor
        return np.log(self.restored(given, np.ones(1))) if is_factor else 0.0

    def _moved(self, given: Given, variable: int, x: np.ndarray, sign: int = 1) -> np.ndarray:
        if variable not in self.seasons:
            return x
        baseline, lag = self.seasons[variable]
        return baseline.restored(x, sign * baseline.at(self.clock(given) - lag))


def with_tilts(
    network: AnyModel, data: Dataset, modelling: Modelling, check: Callable[[], None]
) -> AnyModel:
    """With those that pay, as far as there is time to try them."""
    if (timing := network.timing) is None or data.ticks is None:
        return network
    starts = {lag_name(b.name, timing.lags) for b in timing.baselines if b.path}
    # A walk is forecast by its own model, and a heap that was adjusted is smeared for good.
    barred = {b.name for b in timing.baselines if b.path or b in timing.chances}
    barred |= {network.names[v] for v in network.identities}
    present = {data.names[v] for v in np.flatnonzero(~data.is_earlier)}
    data = (data.with_unit(network.variables[-1]) if network.unit else data).without_strays()
    tilts: dict[Hashable, Conditional] = {}
    with suppress(Halted):
        for name in filter((starts | present - barred).__contains__, network.names):
            if tilt := _fitted(network, network.index(name), data, modelling, check):
                tilts[name] = tilt
    return replace(network, tilts=tilts)


def _fitted(
    network: Model, child: int, data: Dataset, modelling: Modelling, check: Callable[[], None]
) -> Conditional | None:
    """To the rows that have the whole family."""
    inputs, family = _Inputs.of(network, child, itemgetter(-1)), network.dag.parents[child]
    # If no other series has a season, the child's baseline has seen to its own.
    if len(inputs.courses) == sum(data.series[v] == child for v in inputs.seasons):
        return None
    check()
    data = data.having([child, *family]).not_setting([child])
    if data.ticks is None or data.rows < ROWS_PER_PARENT * (len(family) + len(inputs.courses)):
        return None
    given = {v: data.column(v).astype(float) for v in (child, *family)} | {-1: data.ticks}
    values = np.array([*inputs.parents(given).values(), inputs.removed(given, given[child])])
    added = [replace(TIME.variable, name=k) for k in range(len(values) - len(inputs.family) - 1)]
    variables = (*(network.variables[v] for v in inputs.family), *added, network.variables[child])
    is_number = np.array([v.name not in data.names or v.name in data.numbers for v in variables])
    rows = replace(dataset_of(variables, is_number, values), weights=data.weights)
    last = len(values) - 1
    tilt = modelling.fit(Columns(rows, modelling).rows, last, tuple(range(last)))

    plain = network.local(child)
    logs = Placed.of(inputs, tilt).log_density(given, given[child])
    gain = (logs - plain.log_density(given, given[child])) @ data.row_weights
    price = getattr(plain, "model", plain).price
    if child not in network.models:
        cells = prod(network.sizes[list(family)].tolist()) * (network.sizes[child] - 1)
        price = cells * log(data.sample_size) / 2
    return tilt if gain > max(tilt.price - price, 0) else None


def tilted(network: Model, child: int, tilt: Conditional, clock: Clock) -> Conditional:
    """A variable's tilt, as a model of the adjusted numbers at the times that a clock tells."""
    plain, timed = network.local(child), Placed.of(_Inputs.of(network, child, clock), tilt)
    if isinstance(timed, PlacedNumber):
        timed = replace(timed, limits=network.regressions[child].limits)
    return replace(timed, unseen=plain.unseen)


def with_tilted_models(network: AnyModel) -> AnyModel:
    """Its present step's models read the time in one more row of values than it has variables."""
    clock = itemgetter(len(network.names))
    models = {v: tilted(network, v, tilt, clock) for v, tilt in _present_tilts(network).items()}
    return replace(network, models={**network.models, **models}, tilts={}) if models else network


def with_time(network: Model, data: Dataset) -> tuple[Model, Dataset]:
    """Both with the rows' time as one more variable, which is given, if any model can use it."""
    if data.ticks is None or not (tilts := _present_tilts(network)):
        return network, data
    nodes = nodes_of(network := with_tilted_models(network))
    for v in tilts:
        nodes[v] = nodes[v]._replace(parents=(*nodes[v].parents, len(nodes)))
    return rebuilt(network, [*nodes, TIME]), replace(
        data,
        variables=(*data.variables, TIME.variable),
        codes=np.pad(data.codes, ((0, 1), (0, 0))),
        numbers={**data.numbers, TIME.variable.name: data.ticks},
        is_set={**data.is_set, TIME.variable.name: np.ones(data.rows, bool)},
    )


def _present_tilts(network: Model) -> dict[int, Conditional]:
    tilts = {network.index(name): tilt for name, tilt in network.tilts.items()}
    return {v: tilt for v, tilt in tilts.items() if network.series_and_lags[v][1] == 0}
