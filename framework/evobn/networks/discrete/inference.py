"""Inference for every row of a table: exact where it fits, and by sampling where it does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np

from evobn.data.dataset import MISSING
from evobn.networks.discrete.arrays import Inferred, Layout, Task, workspace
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
        self._seed = seed
        self._is_set = np.zeros((0, 0), bool) if is_set is None else np.array(is_set, order="C")

    def log_sums(self, log_tables: np.ndarray) -> Inferred:
        """Sum the holes out."""
        return self._infer(log_tables, ())

    def counts(self, log_tables: np.ndarray, barren: bool = False) -> Inferred:
        """Expect the counts. A hole with nothing known below it adds to them only if `barren`."""
        wanted = range(len(self._codes)) if barren else ()
        return self._infer(log_tables, wanted, counts=True)

    def beliefs(self, log_tables: np.ndarray, wanted: Sequence[int]) -> Inferred:
        """Find the posteriors of `wanted`, side by side. No row may have any of them."""
        return self._infer(log_tables, wanted, beliefs=True)

    def likeliest(self, log_tables: np.ndarray, wanted: Sequence[int] | None = None) -> Inferred:
        """Find each row's most probable states together. Holes not `wanted` are summed out."""
        wanted = range(len(self._codes)) if wanted is None else wanted
        return self._infer(log_tables, wanted, copies=1, seeks_likeliest=True)

    def draws(self, log_tables: np.ndarray, copies: int) -> Inferred:
        """Complete each row `copies` times. The copies are spread evenly over the posterior."""
        return self._infer(log_tables, range(len(self._codes)), copies=copies)

    def independent_draws(
        self, log_tables: np.ndarray, copies: int, wanted: Sequence[int]
    ) -> Inferred:
        """Draw the `wanted` holes `copies` times, each without regard to the others."""
        return self._infer(log_tables, wanted, copies=copies, spreads_draws=False)

    def _infer(
        self,
        log_tables: np.ndarray,
        wanted: Sequence[int],
        counts: bool = False,
        beliefs: bool = False,
        copies: int = 0,
        **how: bool,
    ) -> Inferred:
        sizes, rows = self.layout.cardinalities[list(wanted)], len(self._holes)
        slots = np.full(len(self._codes), -1)
        slots[list(wanted)] = sizes.cumsum() - sizes
        task = Task(self.layout, log_tables, self._codes, self._weights, self._is_set, slots, **how)
        is_certain = (sizes == 1).repeat(sizes if beliefs else 0)  # the kernel sees no hole there
        found = Inferred(
            cells=np.zeros(rows),
            log_sums=np.zeros(rows),
            counts=np.zeros(len(log_tables) if counts else 0),
            beliefs=np.zeros((rows, 1)) + is_certain,
            draws=np.maximum(self._codes[:, None].repeat(copies, axis=1), 0),
        )
        self._pass(task, found, np.flatnonzero(self._holes), SMALL_CELLS, copies)
        large = np.flatnonzero(found.cells > SMALL_CELLS)
        self.sampled = self._finish(task, found, large, copies) if len(large) else 0
        return found

    def _finish(self, task: Task, found: Inferred, large: np.ndarray, copies: int) -> int:
        """Be exact as far as the effort allows. Sample the other large rows, and count those."""
        from evobn.networks.discrete.contraction import contract

        ordering_cost = (self._holes[large] ** 2).sum() * CELLS_PER_HOLE / 8
        if ordering_cost < min(found.cells[large].sum(), self._effort.cells / 8):
            task = task._replace(is_thorough=True)
            self._pass(task, found, large, SMALL_CELLS, copies)
            large = large[found.cells[large] > SMALL_CELLS]
        large = large[np.argsort(found.cells[large], kind="stable")]
        cells = found.cells[large]
        fits = (cells <= MOST_CELLS) & (cells.cumsum() <= self._effort.cells)
        is_left, rest = fits.copy(), large[~fits]
        if not copies and not len(found.counts):
            for at in np.flatnonzero(fits & (cells > LARGE_CELLS)):
                self._effort.between()
                is_left[at] = not contract(task, large[at], self._holes[large[at]], found)
        if is_left.any():
            self._pass(task, found, large[is_left], int(cells[is_left][-1]), copies)
        if len(rest):
            self._sample(task, found, rest, copies)
        return len(rest)

    def _sample(self, task: Task, found: Inferred, rows: np.ndarray, copies: int) -> None:
        """The fewer the holes, the larger the mini-buckets and the more particles each row gets."""
        holes, messages = int(self._holes[rows].sum()), len(self.layout.members)
        clique = max(min(self._effort.cells / holes, MOST_CELLS / messages), SMALLEST_SPLIT)
        particles = min(int(self._effort.draws / holes), MOST_PARTICLES)
        particles = 1 if task.seeks_likeliest else max(particles, FEWEST_PARTICLES, copies)
        cells = len(task.log_tables) + ceil(clique) * messages
        self._pass(task._replace(most_clique_cells=float(clique)), found, rows, cells, particles)

    def _pass(
        self, task: Task, found: Inferred, rows: np.ndarray, cells: int, particles: int
    ) -> None:
        """Work on `rows` in pieces, which never depend on the number of threads."""
        from evobn.networks.discrete.elimination import infer_rows  # only holes need Numba

        holes = self._holes[rows]
        most_holes = int(holes.max(initial=0))

        def work_on(piece: np.ndarray) -> np.ndarray:
            self._effort.between()
            space, shifts = workspace(task, most_holes, cells, particles), np.empty((0, 0))
            if particles:
                rng = np.random.default_rng((self._seed, int(piece[0])))
                if task.spreads_draws:  # a Latin hypercube
                    space.lattice[:] = np.arange(particles) / particles
                    rng.permuted(space.lattice, axis=1, out=space.lattice)
                else:
                    rng.random(out=space.lattice)
                shifts = rng.random((len(piece), most_holes))
            counts = np.zeros(len(found.counts))
            infer_rows(task, piece, shifts, space, found._replace(counts=counts))
            return counts

        work = holes * (CELLS_PER_HOLE + 4 * particles) + np.minimum(found.cells[rows], cells)
        pieces = pieces_of(rows, work / PIECE_WORK)
        at_once = min(PIECES_AT_ONCE, max(2 * MOST_CELLS // cells, 1))
        for first in range(0, len(pieces), at_once):
            for counts in thread_map(work_on, pieces[first:][:at_once], self._effort.threads):
                np.add(found.counts, counts, out=found.counts)


def pieces_of(rows: np.ndarray, work: np.ndarray | float) -> list[np.ndarray]:
    """Cut the rows wherever their `work` adds up to a further 1."""
    done = (np.zeros(len(rows)) + work).cumsum().astype(int)
    cuts = np.flatnonzero(np.diff(done, prepend=-1, append=-1))
    return [rows[first:end] for first, end in pairwise(cuts.tolist())]
