"""Hidden variables: columns of holes, which EM fits from several starts."""

import warnings
from collections.abc import Callable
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
from evobn.networks.clusters import clusterings
from evobn.networks.em import MOST_LISTED_ROWS, PARTICLES, Em, converge, subsample
from evobn.networks.fitter import Fitter, guessed
from evobn.networks.model import values_of
from evobn.networks.network import Network
from evobn.networks.rows import log_probabilities

STARTS, STARTING_ROWS = 16, 2_000
HEATS = (3, 4), (10, 2), (100, 1)
"""So many steps for each start, after which so many go on."""
MOST_EXACT_STEPS, SAMPLED_STEPS, LONG_STEPS = 300, 12, 8
ROW_TOLERANCE = 1e-7
"""EM has converged when a step gains less log-likelihood than this for each row."""
LEAST_SHARE = 1e-8


def with_hidden_states(
    dag: Dag,
    data: Dataset,
    smoothing: float | None,
    modelling: Modelling,
    check: Callable[[], None],
    start: np.ndarray | None = None,
) -> Network:
    """Race some starts under plain lines, and finish the best under all the models.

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
    hidden, values = hidden_in(data), values_of(data, data.is_measurement)
    combinations = int(data.cardinalities[hidden].prod())
    holey_parents = sorted({v for v, _ in dag.arcs if data.has_holes[v]}.difference(hidden))
    rows, weights = subsample(data.rows, STARTING_ROWS), data.row_weights
    whole = values.copy()
    whole[holey_parents] = guessed(values[holey_parents], values[holey_parents])
    plain = Fitter(dag, data, None, modelling.plain())

    def started(states: np.ndarray) -> Em:
        known = whole.copy()
        known[np.array(hidden)[:, None], rows] = states
        return Em(plain, plain.first(known, rows), whole, rows, weights[rows], combinations)

    def run(em: Em, steps: int, tolerance: float, size: float = weights[rows].sum()) -> float:
        return converge(em.steps(check, steps), steps, lambda _: tolerance * size, check)

    starts = clusterings(dag, data.take(rows), STARTS) if start is None else iter([start[:, rows]])
    racing, tolerance = (
        [started(next(starts))],
        ROW_TOLERANCE if start is None else 1e3 * ROW_TOLERANCE,
    )
    best = racing[0]
    with suppress(Halted):
        for states in starts:
            check()
            racing.append(started(states))
        for steps, kept in HEATS:
            racing = sorted(racing, key=lambda em: -run(em, steps, 1e3 * ROW_TOLERANCE))[:kept]
            best = racing[0]

    fitter, every = Fitter(dag, data, smoothing, modelling), np.arange(data.rows)
    dealt = revealed(data, every % data.cardinalities[hidden, None])  # any states, to begin with
    untouched = fitter.first(values_of(dealt, data.is_measurement), every)
    network = fitter.refitted(untouched, best.completed())
    size = max(combinations, PARTICLES) if holey_parents else combinations
    with suppress(Halted):
        for part, steps in (rows, MOST_EXACT_STEPS), (every, LONG_STEPS * (data.rows > len(rows))):
            if steps:
                em = Em(fitter, network, values, part, weights[part], size)
                run(em, SAMPLED_STEPS if holey_parents else steps, tolerance, weights[part].sum())
                best, network = em, em.network
    return fitter.refitted(network, _commonest_first(best, hidden).completed(), MOST_LISTED_ROWS)


def _commonest_first(em: Em, hidden: list[int]) -> Em:
    """Renumber the states in the particles."""
    cloud = em.cloud
    for variable in hidden:
        holes = np.flatnonzero(cloud.variables == variable)
        states = cloud.points[holes].astype(np.intp)
        weights = cloud.weights[cloud.components[holes]] * em.weights[cloud.rows[holes], None]
        shares = np.bincount(states.ravel(), weights.ravel(), cloud.network.sizes[variable])
        cloud.points[holes] = np.argsort(np.argsort(-shares, kind="stable"))[states]
    return em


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
