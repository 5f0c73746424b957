"""Answers for every row of a table, in blocks: exact where that is cheap, or with an error."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evobn.errors import DataError, notify
from evobn.models.conditionals import Gaussian
from evobn.networks.identities import keep_identity
from evobn.networks.model import Model
from evobn.networks.numeric.gaussian import GaussianPosterior, linearised
from evobn.networks.numeric.posterior import Posterior
from evobn.networks.numeric.randomness import row_keys
from evobn.networks.samples import drawn_values
from evobn.parallel import thread_map

PARTICLES, SWEEPS = 128, 1
BLOCK_POINTS, BLOCK_CELLS = 1 << 19, 1 << 20
"""A block has about so many particles of holes, and no more cells."""
LOCAL_ROWS = 1 << 14
REPEATS = 32
"""So many sampled rows are worked out again with other random numbers, to measure the error."""

Reader = Callable[[Posterior], np.ndarray]
"""Takes an answer from a posterior, with a column for each row."""


def log_probabilities(network: Model, values: np.ndarray, is_set: np.ndarray | None) -> np.ndarray:
    """The log density of each row's observed cells, less any that were set."""
    logs, is_hole = np.zeros(values.shape[1]), np.isnan(values)
    has_holes = is_hole.any(axis=1).tolist()
    for child, parents in enumerate(network.dag.parents):
        lacks = [is_hole[v] for v in (child, *parents) if has_holes[v]]
        lacks += [] if is_set is None else [is_set[child]]
        rows = (~np.any(lacks, axis=0)).nonzero()[0] if lacks else slice(None)
        if len(observed := values[child, rows]):
            logs[rows] += network.local(child).log_density(
                {v: values[v, rows] for v in parents}, observed
            )
    rows = is_hole.any(axis=0).nonzero()[0]
    if len(rows) and (lines := _lines(network)):
        for block, found in _gaussian(lines, values, is_set, rows):
            logs[block] = found.log_probabilities
    elif len(rows):
        work = _Work(network, values, is_set, (), lambda found: found.log_sums[None])
        logs[rows] += work.answers(rows, "a row's log-likelihood", refuses=False)[0]
    return logs


def expectations(
    network: Model, values: np.ndarray, is_set: np.ndarray | None, target: int
) -> np.ndarray:
    """For each row, the target's probabilities or its mean and variance. No row may have it."""
    found = np.empty((values.shape[1], network.sizes[target] or 2))
    parents = list(network.dag.parents[target])
    # Given all its parents, a variable without children needs only its own local model.
    is_local = ~np.isnan(values[parents]).any(axis=0) & (not network.children[target])
    for block in np.array_split(is_local.nonzero()[0], 1 + int(is_local.sum()) // LOCAL_ROWS):
        if len(block):
            given = {v: values[v, block] for v in parents}
            moments = [*network.local(target).expectations(given)]
            moments += (
                [network.regressions[target].variance(given)]
                if len(moments) < found.shape[1]
                else []
            )
            found[block] = np.column_stack(np.broadcast_arrays(*moments))
    if len(rows := (~is_local).nonzero()[0]):
        found[rows] = _inferred(network, values, is_set, target, rows)
    return found


def bin_shares(network: Model, values: np.ndarray, target: int) -> np.ndarray:
    """For each row, the probability of each bin of a measurement that no row has."""

    def read(found: Posterior) -> np.ndarray:
        points, weights = found.weighted(target)
        codes, bins = network.codes_of(target, points), len(network.variables[target].states)
        return np.array([((codes == code) * weights).sum(axis=1) for code in range(bins)])

    work = _Work(network, values, None, [target], read)
    return work.answers(np.arange(values.shape[1]), "a probability").T


def _inferred(
    network: Model, values: np.ndarray, is_set: np.ndarray | None, target: int, rows: np.ndarray
) -> np.ndarray:
    if lines := _lines(network):
        found = _gaussian(lines, values, is_set, rows)
        parts = [[exact.estimates()[target], exact.variances(target)] for _, exact in found]
        return np.concatenate([np.empty((2, 0)), *parts], axis=1).T

    def read(found: Posterior) -> np.ndarray:
        if network.sizes[target]:
            return found.expectations(target).T
        points, weights = found.weighted(target)
        points = points - (points * weights).sum(axis=1, keepdims=True)
        return np.array([found.expectations(target)[:, 0], (points**2 * weights).sum(axis=1)])

    work = _Work(network, values, is_set, [target], read)
    if network.sizes[target]:
        return work.answers(rows, "a probability").T
    return work.answers(rows, "a mean", np.array([[1.0], [np.inf]])).T


def filled(
    network: Model,
    values: np.ndarray,
    is_set: np.ndarray | None,
    wanted: Sequence[int],
    draw: bool,
    seed: int,
    particles: int = PARTICLES,
    check: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """The rows with their `wanted` holes drawn together, or else at their best estimates."""
    filled, is_hole = values.copy(), np.isnan(values)
    rows = is_hole[list(wanted)].any(axis=0).nonzero()[0]
    if lines := _lines(network):
        rng = np.random.default_rng(seed)
        for block, found in _gaussian(lines, values, is_set, rows):
            filled[:, block] = found.drawn(rng) if draw else found.estimates()
    elif len(rows) and draw:
        work = _Work(network, values, is_set, wanted, Posterior.drawn, seed, True, particles, check)
        filled[:, rows] = work.answers(rows, None)
    elif len(rows):
        work = _Work(network, values, is_set, wanted, Posterior.estimates, seed)
        what = "an imputed number, in standard deviations of its column,"
        filled[:, rows] = work.answers(rows, what, deviations(network)[:, None])
    for variable, model in network.regressions.items():
        filled[variable, is_hole[variable]] = model.limits.kept(filled[variable, is_hole[variable]])
    for child in network.identities:
        keep_identity(network, child, filled, is_hole)
    return filled


def deviations(network: Model) -> np.ndarray:
    """Roughly each measurement's standard deviation. A category's is infinite."""
    return np.where(network.sizes, np.inf, drawn_values(network, 500, 0).std(axis=1) + 1e-300)


def _lines(network: Model) -> dict[int, Gaussian] | None:
    return linearised(network, {}, range(len(network.variables)))


def _gaussian(
    lines: dict[int, Gaussian], values: np.ndarray, is_set: np.ndarray | None, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, GaussianPosterior]]:
    step = max(BLOCK_CELLS // len(values) // 4, 1)
    for block in (rows[first : first + step] for first in range(0, len(rows), step)):
        masks = None if is_set is None else is_set[:, block]
        yield block, GaussianPosterior(lines, values[:, block], masks)


@dataclass(frozen=True)
class _Work:
    """One question to many rows."""

    network: Model
    values: np.ndarray
    is_set: np.ndarray | None
    wanted: Sequence[int]
    read: Reader
    seed: int = 0
    is_drawing: bool = False
    particles: int = PARTICLES
    check: Callable[[], None] = lambda: None

    def answers(
        self,
        rows: np.ndarray,
        what: str | None,
        units: np.ndarray | float = 1.0,
        refuses: bool = True,
    ) -> np.ndarray:
        """A column for each row. A notice states the error in `what`, if any row was sampled."""
        answers, log_sums, is_sampled = self._run(rows, rows * self.is_drawing)
        if refuses and len(impossible := rows[log_sums == -np.inf]):
            raise DataError(f"Row {impossible[0] + 1:,} is impossible in this network.")
        is_sampled &= log_sums > -np.inf
        if what and len(sampled := is_sampled.nonzero()[0]):
            places = sampled[np.arange(REPEATS) * len(sampled) // REPEATS]
            again = self._run(rows[places], 1 + np.arange(REPEATS))[0]
            errors = (again - answers[:, places]) / units
            errors = errors[np.isfinite(errors) & (errors != 0)]
            if len(errors):
                notify(
                    f"The answers for {len(sampled):,} of the rows were estimated by sampling. The "
                    f"standard error of {what} is about {np.sqrt(np.mean(errors**2) / 2):.2g}."
                )
        return answers

    def _run(self, rows: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
        """The answers, the evidence's log probabilities, and which rows were sampled."""
        network, is_hole = self.network, np.isnan(self.values[:, rows])
        holes = is_hole.sum(axis=0)
        # A category that is its row's only hole needs a particle for each state, and no more.
        states = np.where(holes == 1, network.sizes[is_hole.argmax(axis=0)], 0)
        sizes, blocks = np.where(states > 0, states, self.particles), []
        wanted = np.isin(np.arange(len(is_hole)), self.wanted)
        for size in np.unique(sizes).tolist():
            alike = (sizes == size).nonzero()[0]
            work = np.maximum(
                holes[alike] * size / BLOCK_POINTS, len(is_hole) / BLOCK_CELLS
            ).cumsum()
            blocks += np.split(alike, np.diff(work.astype(int)).nonzero()[0] + 1)

        def work_on(block: np.ndarray) -> tuple[np.ndarray, ...]:
            self.check()
            values = self.values[:, rows[block]]
            is_set = None if self.is_set is None else self.is_set[:, rows[block]]
            keys, size = row_keys(values, self.seed, places[block]), int(sizes[block[0]])
            found = Posterior(network, values, is_set, wanted, keys, size, SWEEPS)
            return self.read(found), found.log_sums, found.is_sampled

        order = np.concatenate(blocks).argsort()
        parts = zip(*thread_map(work_on, blocks), strict=True)
        return [np.concatenate(part, axis=-1)[..., order] for part in parts]
