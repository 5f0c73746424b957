"""Hidden variables: columns of holes, which EM fits from several starts."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import scipy

from evobn.clock import Halted
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in, revealed
from evobn.errors import Notice
from evobn.graphs.dag import Dag
from evobn.models.families import Modelling
from evobn.models.rows import PLAIN
from evobn.networks.em import (
    MOST_LISTED_ROWS,
    MOST_SAMPLED_STEPS,
    PARTICLES,
    Em,
    HaltCheck,
    subsample,
)
from evobn.networks.fitter import Fitter, guessed
from evobn.networks.network import Network
from evobn.networks.rows import log_probabilities

STARTS, STARTING_ROWS = 16, 2_000
HEATS = (3, 4), (10, 2), (100, 1)
"""So many steps for each start, after which so many go on."""
MOST_EXACT_STEPS, LONG_STEPS = 300, 8
FINE, ROUGH = 1e-7, 1e-4
"""EM has converged when a step gains less log-likelihood than this for each row."""
MOST_INDICATORS = 10
LEAST_SHARE = 1e-8


def with_hidden_states(
    dag: Dag,
    data: Dataset,
    smoothing: float | None,
    modelling: Modelling,
    check: Callable[[], None],
    start: np.ndarray | None = None,
) -> Network:
    """Race some starts under straight lines, and finish the best under all the models.

    `start[hidden, row]` takes the place of all other starts, and asks only for a rough fit.

    Args:
        smoothing: As in `evobn.fit`.
        modelling: The local models to fit.
        check: A function that may raise `Halted`, which ends EM where it is.
        start: A guess at the states.
    """
    if data.is_stray is not None:
        start = start if start is None else start[:, ~data.is_stray]
        data = data.without_strays()
    hidden, every = hidden_in(data), np.arange(data.rows)
    rows, particles = subsample(data.rows, STARTING_ROWS), int(data.cardinalities[hidden].prod())
    em = _best_start(dag, data, modelling, rows, start, check)

    fitter = Fitter(dag, data, smoothing, modelling)
    dealt = fitter.values.copy()
    dealt[hidden] = every % data.cardinalities[hidden, None]  # any states, to begin with
    network = fitter.refitted(fitter.first(dealt, every), em.families())
    stages = [(rows, MOST_EXACT_STEPS)] + [(every, LONG_STEPS)] * (data.rows > len(rows))
    if holey_parents(dag, data):
        particles, stages = max(particles, PARTICLES), [(x, MOST_SAMPLED_STEPS) for x, _ in stages]
    with suppress(Halted):
        for part, steps in stages:
            later = Em(fitter, network, fitter.values, part, data.row_weights[part], particles)
            later.converge(steps, (FINE if start is None else ROUGH) * later.weights.sum(), check)
            em, network = later, later.network
    for variable in hidden:
        _put_commonest_first(em, variable)
    return fitter.refitted(network, em.families(), MOST_LISTED_ROWS)


def holey_parents(dag: Dag, data: Dataset) -> list[int]:
    """Those whose holes have to be sampled beside the hidden states."""
    return sorted({v for v, _ in dag.arcs if data.has_holes[v]}.difference(hidden_in(data)))


def _best_start(
    dag: Dag,
    data: Dataset,
    modelling: Modelling,
    rows: np.ndarray,
    start: np.ndarray | None,
    check: HaltCheck,
) -> Em:
    """Normal noise finds normal groups best, but rewards any start that splits a skewed column.

    So if its winner leaves a child that is not normal, all race again, each column with its shape.
    """
    lines = replace(modelling, prices=PLAIN._replace(shape=modelling.prices.shape), degree=0)
    shaped, hidden = Fitter(dag, data, None, lines), hidden_in(data)
    combinations, weights = int(data.cardinalities[hidden].prod()), data.row_weights[rows]
    # With the parents' holes guessed, every step is exact and has a likelihood.
    values, holey = shaped.values.copy(), holey_parents(dag, data)
    values[holey] = guessed(values[holey], values[holey])

    def started(fitter: Fitter, states: np.ndarray) -> Em:
        known = values.copy()
        known[np.array(hidden)[:, None], rows] = states
        return Em(fitter, fitter.first(known, rows), values, rows, weights, combinations)

    def winner(fitter: Fitter, first: Em, others: Iterable[np.ndarray]) -> Em:
        racing, tolerance = [first], ROUGH * weights.sum()
        with suppress(Halted):
            for states in others:
                check()
                racing.append(started(fitter, states))
            for steps, kept in HEATS:
                racing = sorted(racing, key=lambda em: -em.converge(steps, tolerance, check))[:kept]
        return racing[0]

    if start is not None:
        return winner(shaped, started(shaped, start[:, rows]), ())
    plain, starts = shaped.plain(), _clusterings(dag, data.take(rows))
    em = winner(plain, started(plain, next(starts)), starts)
    em.fitter, em.network = shaped, shaped.refitted(em.network, em.families())
    children = {child for parent, child in dag.arcs if parent in hidden}
    numbers = children.intersection(models := em.network.regressions)
    is_normal = all(models[v].gaussian(dict.fromkeys(dag.parents[v], 0.0)) for v in numbers)
    return em if is_normal else winner(shaped, em, _clusterings(dag, data.take(rows)))


def _clusterings(dag: Dag, data: Dataset) -> Iterator[np.ndarray]:
    """Guesses at `states[hidden, row]`: the rows clustered by each variable's neighbours.

    Every other start looks at only some of the neighbours, since they may cluster in several ways.
    """
    rng, hidden = np.random.default_rng(0), hidden_in(data)
    is_joined = (dag.matrix() | dag.matrix().T) & (data.codes.max(axis=1) >= 0)
    features = {h: [_features(data, int(v)) for v in np.flatnonzero(is_joined[h])] for h in hidden}
    for turn in range(STARTS):
        states = []
        for h, seen in features.items():
            if seen and turn % 2:
                order = rng.permutation(len(seen))
                seen = [seen[at] for at in order[: rng.integers(len(seen)) + 1]]
            points = np.vstack(seen) if seen else rng.random((1, data.rows))
            states.append(_clusters(points, data.cardinalities[h], rng))
        yield np.array(states)


def _features(data: Dataset, variable: int) -> np.ndarray:
    """A measurement in standard units, or the indicators of the commonest states. Holes are 0."""
    column, is_seen = data.column(variable), data.codes[variable] >= 0
    if data.is_measurement[variable]:
        rows = column[None] / (column[is_seen].std() or 1)
    else:
        commonest = np.argsort(-np.bincount(column[is_seen]))[:MOST_INDICATORS]
        rows = 1.0 * (column == commonest[:, None])
    return np.where(is_seen, rows - rows[:, is_seen].mean(axis=1, keepdims=True), 0)


def _clusters(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's nearest of `count` rows, which are drawn far apart, as k-means++ draws them."""
    distances = np.empty((count, points.shape[1]))
    for cluster in range(count):
        odds = distances[:cluster].min(axis=0) + 1e-12 if cluster else np.ones(points.shape[1])
        centre = points[:, rng.choice(len(odds), p=odds / odds.sum()), None]
        distances[cluster] = ((points - centre) ** 2).sum(axis=0)
    return np.asarray((distances + 1e-9 * rng.random(distances.shape)).argmin(axis=0))


def _put_commonest_first(em: Em, variable: int) -> None:
    """Renumber its states in the particles."""
    cloud, holes = em.cloud, np.flatnonzero(em.cloud.variables == variable)
    states = cloud.points[holes].astype(np.intp)
    weights = cloud.weights[cloud.components[holes]] * em.weights[cloud.rows[holes], None]
    shares = np.bincount(states.ravel(), weights.ravel(), cloud.network.sizes[variable])
    cloud.points[holes] = np.argsort(np.argsort(-shares, kind="stable"))[states]


class HiddenStates:
    """Each row's probability of each combination of the hidden variables' states.

    Args:
        network: One that was fitted to the table.
    """

    def __init__(self, network: Network, data: Dataset) -> None:
        self._data, sizes = data, data.cardinalities[hidden_in(data)].tolist()
        self._states = np.indices(sizes).reshape(len(sizes), -1)
        with warnings.catch_warnings(action="ignore", category=Notice):
            tables = (revealed(data, states[:, None]) for states in self._states.T)
            logs = np.array([log_probabilities(network, table) for table in tables])
        self._shares = scipy.special.softmax(logs.clip(-1e300), axis=0)

    def drawn(self, rng: np.random.Generator) -> np.ndarray:
        """`states[hidden, row]`."""
        edges = self._shares.cumsum(axis=0)[:-1]
        return self._states[:, (rng.random(self._data.rows) > edges).sum(axis=0)]

    def expected(self) -> Dataset:
        """The table with each row split among the combinations, in their shares."""
        combinations, rows = (self._shares > LEAST_SHARE).nonzero()
        weights = self._data.row_weights[rows] * self._shares[combinations, rows]
        stacked = replace(self._data.take(rows), weights=weights, sampling_weights=False)
        return revealed(stacked, self._states[:, combinations])

    @property
    def entropy(self) -> float:
        """With it, the likelihood of `expected` is that of the observed cells."""
        return float(scipy.special.entr(self._shares).sum(axis=0) @ self._data.row_weights)

    def overlap(self, hidden: int) -> float:
        """The share of a hidden variable's entropy that is left once its row is seen.

        Args:
            hidden: Its place among the hidden variables.
        """
        states, weights = self._states[hidden], self._data.row_weights / self._data.sample_size
        shares = (states == np.unique(states)[:, None]) @ self._shares
        left, whole = scipy.special.entr(shares) @ weights, scipy.special.entr(shares @ weights)
        return float(left.sum() / max(whole.sum(), LEAST_SHARE))
