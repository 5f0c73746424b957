"""Gives the local models of seasonal categories, and of their children, the time.

A category cannot be adjusted as a measurement is, so a network's own models average over the time.
A *tilt* is a regression on such a model and on its family's chances. Without it, a category would
have no season, and its parents would get the credit for the one that they share.

The oldest lag of a drifting series is tilted by the time itself. A query's run-up begins with it,
and so begins near where the series then was.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, cast

import numpy as np
import scipy

from evobn.data.baselines import Baseline
from evobn.data.dataset import Dataset
from evobn.data.timing import Tilt, lag_name
from evobn.data.variable import Variable
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Categorical, Conditional, Numeric
from evobn.models.terms import Equals, Given
from evobn.networks.corrections import errors_of
from evobn.networks.model import AnyModel, Model, Node, nodes_of, rebuilt

PRIOR_SPREAD = 2.5
"""Of the log odds that a feature's standard deviation adds, after Gelman and others (2008)."""
MOST_CELLS = 1 << 18
"""Rows times states, in the fit of one tilt."""
MOST_KNOTS, STEPS_PER_KNOT = 32, 5

TIME = Node(Variable(("the time",), ("any",), kind="measurement"), (), LinearGaussian.of(0, {}, 1))

Clock = Callable[[Given], np.ndarray]
"""Gives each row's time in steps."""


@dataclass(frozen=True)
class Seasons:
    """What the time tells of one family, and the states of its parents that go with that."""

    chances: tuple[tuple[Baseline, int], ...]
    """Each with how many steps back it is read."""
    states: tuple[Equals, ...]
    knots: tuple[float, ...] = ()
    """The times between which a drifting series is taken to move in straight lines."""

    @classmethod
    def of(cls, network: Model, child: int) -> "Seasons":
        """They are in the same order in every step that a network is repeated for."""
        timing, names = network.timing, network.names
        assert timing is not None
        lags = timing.sources(names)
        family = {
            v: lags.get(names[v], (names[v], 0)) for v in (child, *network.dag.parents[child])
        }
        (series, lag), (first, last) = family[child], timing.span
        is_root = lag and all(names[v] in timing.static for v in network.dag.parents[child])
        if is_root and any(known.name == series and known.drifts for known in timing.baselines):
            count = min(int(last - first) // STEPS_PER_KNOT + 2, MOST_KNOTS)
            return cls((), (), tuple(np.linspace(first + lag, last + lag, count).tolist()))
        members = [
            (chance, lag, Equals(v, chance.state))
            for chance in timing.chances
            for v, (series, lag) in sorted(family.items(), key=lambda member: member[1][1])
            if chance.name == series and chance.state is not None
        ]
        return cls(
            tuple((chance, lag) for chance, lag, _ in members),
            tuple(state for _, _, state in members if state.parent != child),
        )

    def features(self, given: Given, ticks: np.ndarray) -> np.ndarray:
        """`[feature, row]`: those of the time, the states, and 1."""
        times, places = np.unique(ticks, return_inverse=True)
        courses = [np.interp(times, self.knots, peak) for peak in np.eye(len(self.knots))[1:]]
        courses += [chance.at(times - lag) for chance, lag in self.chances]
        states = (given[state.parent] == state.value for state in self.states)
        return np.array(np.broadcast_arrays(*np.take(courses, places, axis=1), *states, 1.0))


def with_tilts(network: AnyModel, data: Dataset) -> AnyModel:
    """With those that pay under BIC."""
    if network.timing is None or not (network.timing.chances or data.drifts.any()):
        return network
    oldest = {lag_name(name, network.timing.lags) for name in data.names}
    is_start = data.drifts & [name in oldest for name in data.names]
    children = np.flatnonzero(is_start | ~data.is_earlier).tolist()
    data = (data.with_unit(network.variables[-1]) if network.unit else data).without_strays()
    tilts = {network.names[v]: tilt for v in children if (tilt := _fitted(network, v, data))}
    return replace(network, tilts=tilts)


def _fitted(network: Model, child: int, data: Dataset) -> Tilt | None:
    """To the rows that have the whole family. A shift of normal scores would move a heap."""
    seasons, model = Seasons.of(network, child), network.local(child)
    courses = len(seasons.chances) + len(seasons.knots[1:])
    if not courses or (isinstance(model, Numeric) and (model.heaps or model.identity)):
        return None
    family = (child, *network.dag.parents[child])
    data, size = data.having(family).not_setting([child]), max(network.sizes[child], 2)
    data = data.take(np.random.default_rng(0).permutation(data.rows)[: MOST_CELLS // size])
    if data.ticks is None or data.rows <= 2 * (courses + len(seasons.states)):
        return None
    given, weights = {v: data.column(v).astype(float) for v in family}, data.row_weights
    features, x = seasons.features(given, data.ticks), given[child]
    if isinstance(model, Numeric):
        slopes, scale = _least_squares(errors_of(model, given, x), features, weights)
    else:
        logs = _floored(cast(Categorical, model).log_probabilities(given))
        slopes, scale = _logistic(logs, x.astype(np.intp), features, weights)
    tilt = Tilt(tuple(map(tuple, slopes.tolist())), float(scale))
    timed = tilted(network, child, tilt, lambda _: np.asarray(data.ticks))
    gain = (timed.log_density(given, x) - model.log_density(given, x)) @ weights
    parameters = np.linalg.matrix_rank(features[:courses]) * (size - 1)
    return tilt if gain > parameters * np.log(data.sample_size) / 2 else None


def _least_squares(y: np.ndarray, features: np.ndarray, weights: np.ndarray) -> tuple[Any, float]:
    roots = np.sqrt(weights)
    slopes = np.linalg.lstsq((features * roots).T, y * roots, rcond=1e-6)[0]
    return slopes[None], np.sqrt((y - slopes @ features) ** 2 @ weights / (y**2 @ weights))


def _logistic(
    logs: np.ndarray, states: np.ndarray, features: np.ndarray, weights: np.ndarray
) -> tuple[Any, float]:
    """The posterior's mode. The prior is centred on the model as it is."""
    spreads = features.std(axis=1, keepdims=True)
    spreads[spreads < 1e-9] = 1
    features, is_seen = features / spreads, np.arange(len(logs))[:, None] == states

    def cost(changes: np.ndarray) -> tuple[float, np.ndarray]:
        odds = (1 + changes[0]) * logs + changes[1:].reshape(len(logs), -1) @ features
        tilted = scipy.special.log_softmax(odds, axis=0)
        errors = (np.exp(tilted) - is_seen) * weights
        gradient = np.append((errors * logs).sum(), errors @ features.T)
        pull = changes / PRIOR_SPREAD**2
        return changes @ pull / 2 - (tilted * is_seen).sum(axis=0) @ weights, gradient + pull

    start = np.zeros(1 + len(logs) * len(features))
    changes = scipy.optimize.minimize(cost, start, jac=True, method="L-BFGS-B").x
    return changes[1:].reshape(len(logs), -1) / spreads.T, 1 + changes[0]


def _floored(logs: np.ndarray) -> np.ndarray:
    """Without smoothing, a state may have no chance at all."""
    return logs.clip(-100)


def tilted(network: Model, child: int, tilt: Tilt | None, clock: Clock) -> Conditional:
    """A variable's local model at the times that a clock tells."""
    model = network.local(child)
    if tilt is None:
        return model
    parts = model, tilt, Seasons.of(network, child), clock
    if isinstance(model, Numeric):
        return _TiltedNumber(*parts, limits=model.limits, unseen=model.unseen)
    return _TiltedCategory(*parts, unseen=model.unseen)


def with_tilted_models(network: AnyModel) -> AnyModel:
    """Its present step's models read the time in one more row of values than it has variables."""
    lags = network.timing.sources(network.names) if network.timing else {}
    clock = itemgetter(len(network.names))
    tilts = {network.index(name): tilt for name, tilt in network.tilts.items() if name not in lags}
    models = {v: tilted(network, v, tilt, clock) for v, tilt in tilts.items()}
    return replace(network, models={**network.models, **models}, tilts={}) if models else network


def with_time(network: Model, data: Dataset) -> tuple[Model, Dataset]:
    """Both with the rows' time as one more variable, which is given, if any model can use it."""
    if data.ticks is None or (timed := with_tilted_models(network)) is network:
        return network, data
    nodes = nodes_of(timed)
    for v, model in timed.models.items():
        if isinstance(model, _Tilted):
            nodes[v] = nodes[v]._replace(parents=(*nodes[v].parents, len(nodes)))
    return rebuilt(timed, [*nodes, TIME]), replace(
        data,
        variables=(*data.variables, TIME.variable),
        codes=np.pad(data.codes, ((0, 1), (0, 0))),
        numbers={**data.numbers, TIME.variable.name: data.ticks},
        is_set={**data.is_set, TIME.variable.name: np.ones(data.rows, bool)},
    )


@dataclass(frozen=True)
class _Tilted(Conditional):
    model: Any
    tilt: Tilt
    seasons: Seasons
    clock: Clock

    def shifts(self, given: Given) -> np.ndarray:
        return np.array(self.tilt.slopes) @ self.seasons.features(given, self.clock(given))


@dataclass(frozen=True)
class _TiltedCategory(_Tilted, Categorical):
    def log_probabilities(self, given: Given) -> np.ndarray:
        logs = self.tilt.scale * _floored(self.model.log_probabilities(given))
        return np.asarray(scipy.special.log_softmax(logs + self.shifts(given), axis=0))


@dataclass(frozen=True)
class _TiltedNumber(_Tilted, Numeric):
    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        return np.asarray((self.model.scores(given, x) - self.shifts(given)[0]) / self.tilt.scale)

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        return self.model.at_scores(given, self.shifts(given)[0] + self.tilt.scale * scores)

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        ratios = (self.model.scores(given, x) ** 2 - self.scores(given, x) ** 2) / 2
        return np.asarray(self.model.log_density(given, x) + ratios - np.log(self.tilt.scale))
