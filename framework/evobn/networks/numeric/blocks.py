"""Answers for every row of a table, in blocks: exact where that is cheap, or with an error."""

from collections.abc import Callable, Iterator, Sequence
from operator import methodcaller
from typing import Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.errors import DataError, notify
from evobn.networks.cells import set_cells
from evobn.networks.discrete.inference import pieces_of
from evobn.networks.model import Model, values_of
from evobn.networks.numeric.gaussian import GaussianPosterior, linearised
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.posterior import Posterior, known_log_densities
from evobn.networks.numeric.randomness import row_keys
from evobn.networks.samples import drawn_values, keep_identity
from evobn.parallel import thread_map

ROW_PARTICLES, ROW_SWEEPS = 128, 1
BLOCK_POINTS, BLOCK_CELLS, GAUSSIAN_CELLS = 1 << 19, 1 << 20, 1 << 18
"""A block has about so many particles of holes, and no more cells; or so many, if it is exact."""
LOCAL_ROWS = 1 << 14
REPEATS, NOISIEST = 32, 4
"""The error is measured on so many sampled rows at a time, and at last on so few of the worst."""

Readout = Callable[[GaussianPosterior | Posterior], np.ndarray]
"""Takes an answer from a block's posterior, with a column for each row."""


class NumericRows:
    """Some rows under a network that has regressions or logistics."""

    def __init__(
        self,
        network: Model,
        data: Dataset,
        seed: int = 0,
        particles: int = ROW_PARTICLES,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._network, self._data = network, data
        self._values, self._is_set = values_of(data, network.sizes == 0), set_cells(data)
        self._is_hole = np.isnan(self._values)
        self._seed, self._particles, self._check = seed, particles, check

    def log_probabilities(self) -> np.ndarray:
        """The log density of each row's observed cells, less any that were set."""
        logs = known_log_densities(self._network, self._values, self._is_set)
        if len(rows := np.flatnonzero(self._is_hole.any(axis=0))):
            what = "a row's log-likelihood"
            logs[rows] = self._answers(rows, (), lambda block: block.log_probabilities, what)
        return logs

    def moments(self, target: int) -> np.ndarray:
        """For each row, the target's probabilities or its mean and variance. No row may have it."""
        network, parents = self._network, list(self._network.dag.parents[target])
        states = network.sizes[target]
        moments = np.empty((states or 2, self._data.rows))
        # Given all its parents, a variable without children needs only its own local model.
        is_local = ~self._is_hole[parents].any(axis=0) & (not network.children[target])
        if self._is_set is not None:
            is_local &= ~self._is_set[target]
        for rows in pieces_of(np.flatnonzero(is_local), 1 / LOCAL_ROWS):
            given = {v: self._values[v, rows] for v in parents}
            moments[:, rows] = network.local(target).expectations(given)
            if not states:
                moments[1, rows] = network.regressions[target].variance(given)
        if len(rows := np.flatnonzero(~is_local)):
            what, units = ("a probability", 1.0) if states else ("a mean", [[1.0], [np.inf]])
            read = methodcaller("moments", target)
            moments[:, rows] = self._answers(rows, [target], read, what, units)
        return moments.T

    def bin_shares(self, target: int) -> np.ndarray:
        """For each row, the probability of each bin of a measurement that no row has."""
        rows, cuts = np.arange(self._data.rows), self._network.variables[target].cuts
        read = methodcaller("bin_shares", target, cuts)
        return self._answers(rows, [target], read, "a probability").T

    def filled(self, wanted: Sequence[int], draw: bool) -> np.ndarray:
        """The rows with their `wanted` holes drawn together, or else at their best estimates."""
        network = self._network

        def read(block: GaussianPosterior | Posterior) -> np.ndarray:
            values, is_hole = block.drawn() if draw else block.estimates(), np.isnan(block.values)
            for v, model in network.regressions.items():
                values[v, is_hole[v]] = model.limits.kept(values[v, is_hole[v]])
            for child in network.identities:
                keep_identity(network, child, values, is_hole)
            return values

        values, rows = self._values.copy(), np.flatnonzero(self._is_hole[list(wanted)].any(axis=0))
        if len(rows) and draw:
            values[:, rows] = self._answers(rows, wanted, read, "")
        elif len(rows):
            spreads = drawn_values(network, 500, 0).std(axis=1) + 1e-300
            units = np.where(network.sizes, np.inf, spreads)[:, None]
            what = "an imputed number, in standard deviations of its column,"
            values[:, rows] = self._answers(rows, wanted, read, what, units)
        return values

    def _answers(
        self, rows: np.ndarray, wanted: Sequence[int], read: Readout, what: str, units: Any = 1
    ) -> np.ndarray:
        """A notice states the error in `what`, if any row was sampled. Draws have none."""
        answers, is_possible, is_sampled = self._run(rows, rows * (not what), wanted, read)
        if wanted and not is_possible.all():
            raise DataError(f"Row {rows[~is_possible][0] + 1:,} is impossible in this network.")
        if what and len(sampled := np.flatnonzero(is_sampled & is_possible)):
            usual, worst = self._errors(rows[sampled], answers[..., sampled], wanted, read, units)
            if worst:
                notify(
                    f"The answers for {len(sampled):,} of the rows were estimated by sampling. The "
                    f"standard error of {what} is about {usual:.2g}, and about {worst:.2g} in the "
                    "worst rows."
                )
        return answers

    def _errors(
        self,
        rows: np.ndarray,
        answers: np.ndarray,
        wanted: Sequence[int],
        read: Readout,
        units: Any,
    ) -> tuple[float, float]:
        """The usual standard error and the worst, from working rows out with other random numbers.

        The worst is sought also among the rows whose holes can take the most values together.
        """
        sizes, has_children = self._network.sizes, list(map(bool, self._network.children))
        breadths = np.log(np.where(sizes, sizes, self._particles)) * has_children
        broadest = np.argsort(-breadths @ self._is_hole[:, rows], kind="stable")[:REPEATS]
        places = np.append(np.arange(REPEATS) * len(rows) // REPEATS, broadest)
        again = self._run(rows[places], 1 + np.arange(len(places)), wanted, read)[0]
        gaps = np.atleast_2d((again - answers[..., places]) / units)
        squares = np.nan_to_num(gaps**2 / 2, posinf=0)
        usual = np.sqrt(squares[:, :REPEATS].sum() / max(np.count_nonzero(squares[:, :REPEATS]), 1))
        noisiest = rows[places[squares.max(axis=0).argsort()[-NOISIEST:]]].repeat(REPEATS // 2)
        runs = self._run(noisiest, len(places) + 1 + np.arange(len(noisiest)), wanted, read)[0]
        runs = np.where(np.isfinite(runs), runs, np.nan) / units
        spreads = runs.reshape(-1, REPEATS // 2).std(axis=1, ddof=1)
        return usual, np.nan_to_num(spreads).max(initial=usual) if squares.any() else 0

    def _run(
        self, rows: np.ndarray, salts: np.ndarray, wanted: Sequence[int], read: Readout
    ) -> list[np.ndarray]:
        """The answers, which rows are possible, and which were sampled."""
        network, width = self._network, len(self._values)
        lines = linearised(network, np.full((width, 1), np.nan), range(width))

        def work_on(block: tuple[np.ndarray, int]) -> tuple[np.ndarray, ...]:
            self._check()
            places, particles = block
            values = self._values[:, rows[places]]
            is_set = None if self._is_set is None else self._is_set[:, rows[places]]
            if lines:
                exact = GaussianPosterior(lines, values, is_set, (self._seed, places[0]))
                return read(exact), np.ones(len(places), bool), np.zeros(len(places), bool)
            keys = row_keys(values, self._seed, salts[places])
            holes = Posterior(Cloud(network, values, is_set, wanted, keys, particles), ROW_SWEEPS)
            return read(holes), holes.log_sums != -np.inf, holes.is_sampled

        blocks = list(self._blocks(rows, bool(lines)))
        order = np.concatenate([places for places, _ in blocks]).argsort()
        parts = zip(*thread_map(work_on, blocks), strict=True)
        return [np.concatenate(part, axis=-1)[..., order] for part in parts]

    def _blocks(self, rows: np.ndarray, is_linear: bool) -> Iterator[tuple[np.ndarray, int]]:
        """The places among `rows` of those that are worked on together, and their particles."""
        is_hole, width = self._is_hole[:, rows], len(self._values)
        holes = is_hole.sum(axis=0)
        # A category that is its row's only hole needs a particle for each state, and no more.
        states = np.where(holes == 1, self._network.sizes[is_hole.argmax(axis=0)], 0)
        sizes = np.where(states > 0, states, self._particles)
        work = np.maximum(holes * sizes / BLOCK_POINTS, width / BLOCK_CELLS)
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            for places in pieces_of(alike, width / GAUSSIAN_CELLS if is_linear else work[alike]):
                yield places, size
