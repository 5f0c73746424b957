"""Inference for every row of a table: exact where it fits, and by sampling where it does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import as_strided

from evobn.data.dataset import MISSING
from evobn.networks.discrete.arrays import Findings, Layout, Task, workspace
from evobn.networks.discrete.contraction import Tensor, contract
from evobn.parallel import thread_map

SMALL_CELLS = 1 << 12
"""Nearly every row needs fewer cells than this, and is done at the first attempt."""
LARGE_CELLS = 1 << 17
"""Past this, products of matrices are quicker than the kernel."""
MOST_CELLS = 1 << 26
"""No row is worked out exactly in more, which take about 1 GB at most."""
SMALLEST_SPLIT = 256
"""A row that is sampled may always have cliques of this many cells."""
FEWEST_PARTICLES, MOST_PARTICLES = 40, 20_000
PIECE_WORK = 1 << 19
"""The work in one piece, in cells: some ten milliseconds."""
CELLS_PER_HOLE = 32
PIECES_AT_ONCE = 16


@dataclass(frozen=True)
class Effort:
    """What one pass over a table may spend."""

    cells: float = 2.0**30
    """For all the rows that are not small. The largest are sampled until the rest fit."""
    draws: float = 2.0**24
    """Holes drawn, in all the sampled rows together."""
    threads: int | None = None
    """How many threads share the rows: all cores by default."""
    between: Callable[[], None] = lambda: None
    """Called before each piece of work; it may raise to abandon the pass."""


class Inference:
    """The holes of some rows under one graph. Each method takes its tables' logs, end to end.

    Args:
        layout: The graph as the kernels read it, such as `Network.layout`.
        codes: The rows, as `[variable, row]`, with `MISSING` for a hole.
        is_set: True at `[variable, row]` where an experiment set the cell.
    """

    def __init__(
        self,
        layout: Layout,
        codes: np.ndarray,
        weights: np.ndarray | None = None,
        effort: Effort | None = None,
        seed: int = 0,
        is_set: np.ndarray | None = None,
    ) -> None:
        self.layout = layout
        self.sampled = 0
        """How many rows the last pass had to sample."""
        self._codes = np.require(codes, np.int16, ["C", "W"])
        self._weights = np.ones(codes.shape[1]) if weights is None else np.array(weights, float)
        self._holes = (self._codes == MISSING).sum(axis=0)
        self._effort = effort or Effort()
        self._seed, self._spreads_evenly = seed, True
        self._is_set = np.zeros((0, 0), bool) if is_set is None else np.array(is_set, order="C")

    def log_sums(self, log_tables: np.ndarray) -> Findings:
        """Sum the holes out."""
        return self._infer(log_tables, ())

    def counts(self, log_tables: np.ndarray, barren: bool = False) -> Findings:
        """Expect the counts. A hole with nothing known below it adds to them only if `barren`."""
        wanted = range(len(self._codes)) if barren else ()
        return self._infer(log_tables, wanted, counts=np.zeros(len(log_tables)))

    def beliefs(self, log_tables: np.ndarray, wanted: Sequence[int]) -> Findings:
        """Find the posteriors of `wanted`, side by side. No row may have any of them."""
        states = self.layout.cardinalities[list(wanted)].sum()
        return self._infer(log_tables, wanted, beliefs=np.ones((len(self._holes), states)))

    def likeliest(self, log_tables: np.ndarray, wanted: Sequence[int] | None = None) -> Findings:
        """Find each row's most probable states together. Holes not `wanted` are summed out."""
        wanted = range(len(self._codes)) if wanted is None else wanted
        return self._infer(log_tables, wanted, likeliest=self._codes.clip(0))

    def draws(self, log_tables: np.ndarray, copies: int) -> Findings:
        """Complete each row `copies` times. The copies are spread evenly over the posterior."""
        self._spreads_evenly = True
        draws = np.repeat(self._codes.clip(0)[:, None], copies, axis=1)
        return self._infer(log_tables, range(len(self._codes)), draws=draws)

    def independent_draws(
        self, log_tables: np.ndarray, copies: int, wanted: Sequence[int]
    ) -> Findings:
        """Draw the `wanted` holes `copies` times, each without regard to the others."""
        self._spreads_evenly = False
        draws = np.repeat(self._codes.clip(0)[:, None], copies, axis=1)
        return self._infer(log_tables, wanted, draws=draws)

    def _infer(self, log_tables: np.ndarray, wanted: Sequence[int], **room: np.ndarray) -> Findings:
        sizes = self.layout.cardinalities[list(wanted)]
        slots = np.full(len(self._codes), -1)
        slots[list(wanted)] = sizes.cumsum() - sizes
        found = Findings(
            cells=np.zeros(len(self._holes)),
            log_sums=np.zeros(len(self._holes)),
            counts=room.get("counts", np.empty(0)),
            beliefs=room.get("beliefs", np.empty((0, sizes.sum()))),
            likeliest=room.get("likeliest", np.empty((0, 0), np.int16)),
            draws=room.get("draws", np.empty((0, 0, 0), np.int16)),
        )
        posteriors = "counts" in room or "beliefs" in room
        task = Task(
            self._codes, self._weights, slots, posteriors, self._is_set, "likeliest" in room
        )
        task, rows = self._exactly(log_tables, task, found)
        self.sampled = len(rows)
        if self.sampled:
            self._by_sampling(log_tables, task, found, rows)
        return found

    def _exactly(
        self, log_tables: np.ndarray, task: Task, found: Findings
    ) -> tuple[Task, np.ndarray]:
        """Do the small rows, then the large ones that the effort allows. Return the rest."""
        copies = 1 if task.seeks_likeliest else found.draws.shape[1]
        self._pass(log_tables, task, found, np.flatnonzero(self._holes), SMALL_CELLS, copies)
        large = np.flatnonzero(found.cells > SMALL_CELLS)
        if not len(large):
            return task, large
        ordering_cost = (self._holes[large] ** 2).sum() * CELLS_PER_HOLE / 8
        if ordering_cost < min(found.cells[large].sum(), self._effort.cells / 8):
            task = task._replace(is_thorough=True)
            self._pass(log_tables, task, found, large, SMALL_CELLS, copies)
            large = large[found.cells[large] > SMALL_CELLS]
        large = large[np.argsort(found.cells[large], kind="stable")]
        cells = found.cells[large]
        fits = (cells <= MOST_CELLS) & (cells.cumsum() <= self._effort.cells)
        is_left = fits.copy()
        if not copies and not len(found.counts):
            for at in np.flatnonzero(fits & (cells > LARGE_CELLS)):
                self._effort.between()
                is_left[at] = not self._by_contraction(log_tables, task, found, large[at])
        if is_left.any():
            self._pass(log_tables, task, found, large[is_left], int(cells[is_left][-1]), copies)
        return task, large[~fits]

    def _by_contraction(
        self, log_tables: np.ndarray, task: Task, found: Findings, row: int
    ) -> bool:
        """Sum out one row's holes and find its beliefs, unless only logarithms can."""
        from evobn.networks.discrete.elimination import infer_rows

        # With no room for a clique, the kernel only slices the tables and orders the holes.
        space = workspace(self.layout, log_tables, int(self._holes[row]), 0, 0)
        holes, factors = space.holes, space.factors
        holes.order[:] = factors.widths[:] = -1
        infer_rows(self.layout, task, np.array([row]), space, found)
        tensors = []
        for at, width in enumerate(factors.widths[factors.widths >= 0].tolist()):
            scope, strides = factors.scopes[at, :width], factors.strides[at, :width]
            first = log_tables[factors.offsets[at] :]
            logs = as_strided(first, holes.sizes[scope], strides * first.itemsize)
            tensors.append(Tensor(np.exp(logs), tuple(scope.tolist())))
        order = holes.order[holes.order >= 0].tolist()
        slots = {h: slot for h in order if (slot := task.slots[holes.variables[h]]) >= 0}
        if (contracted := contract(tensors, order, slots)) is None:
            return False
        found.log_sums[row], posteriors = contracted
        for hole, posterior in posteriors.items():
            found.beliefs[row, slots[hole] :][: len(posterior)] = posterior
        return True

    def _by_sampling(
        self, log_tables: np.ndarray, task: Task, found: Findings, rows: np.ndarray
    ) -> None:
        """The fewer the holes, the larger the mini-buckets and the more particles each row gets."""
        holes, messages = int(self._holes[rows].sum()), len(self.layout.members)
        clique = max(min(self._effort.cells / holes, MOST_CELLS / messages), SMALLEST_SPLIT)
        particles = min(int(self._effort.draws / holes), MOST_PARTICLES)
        particles = max(particles, FEWEST_PARTICLES, found.draws.shape[1])
        task = task._replace(most_clique_cells=float(clique))
        cells = len(log_tables) + ceil(clique) * messages
        self._pass(log_tables, task, found, rows, cells, 1 if task.seeks_likeliest else particles)

    def _pass(
        self,
        log_tables: np.ndarray,
        task: Task,
        found: Findings,
        rows: np.ndarray,
        cells: int,
        particles: int,
    ) -> None:
        """Work on `rows` in pieces, which never depend on the number of threads."""
        from evobn.networks.discrete.elimination import infer_rows  # only holes need Numba

        holes = self._holes[rows]
        most_holes = int(holes.max(initial=0))

        def work_on(part: slice) -> np.ndarray:
            self._effort.between()
            local = found._replace(counts=np.zeros(len(found.counts)))
            if not len(found.beliefs):
                local = local._replace(beliefs=np.ones((1, found.beliefs.shape[1])))
            drawing = task
            if particles:
                seed = (self._seed, int(rows[part.start]))
                shape = most_holes, particles, len(rows[part])
                lattice, shifts = _quantiles(*shape, seed, self._spreads_evenly)
                drawing = task._replace(lattice=lattice, shifts=shifts)
            space = workspace(self.layout, log_tables, most_holes, cells, particles)
            infer_rows(self.layout, drawing, rows[part], space, local)
            return local.counts

        work = holes * (CELLS_PER_HOLE + 4 * particles) + np.minimum(found.cells[rows], cells)
        cuts = np.flatnonzero(np.diff(work.cumsum() // PIECE_WORK, prepend=-1, append=-1)).tolist()
        pieces = [slice(*ends) for ends in pairwise(cuts)]
        at_once = min(PIECES_AT_ONCE, max(2 * MOST_CELLS // cells, 1))
        for first in range(0, len(pieces), at_once):
            for counts in thread_map(work_on, pieces[first:][:at_once], self._effort.threads):
                np.add(found.counts, counts, out=found.counts)


def _quantiles(
    holes: int, particles: int, rows: int, seed: tuple[int, ...], is_even: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A Latin hypercube over the holes, or random points, and a random shift for each row."""
    rng = np.random.default_rng(seed)
    if not is_even:
        return rng.random((holes, particles)), rng.random((rows, holes))
    steps = np.tile(np.arange(particles) / particles, (holes, 1))
    return rng.permuted(steps, axis=1), rng.random((rows, holes))
