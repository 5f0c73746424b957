"""Counts many tables at once, in pieces that fit the cache, on several threads."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil
from threading import Lock

import numpy as np

from evobn.counting import kernels
from evobn.counting.tables import NOBODY, Queries, Tables
from evobn.data.dataset import Dataset
from evobn.errors import GraphError
from evobn.parallel import thread_map

MOST_BITSET_STATES = 32
PIECE_WORK = 1 << 20
"""The work in one piece, in cells: about a millisecond, and a few megabytes at most."""


class Counter:
    """Contingency tables of one dataset. A row counts in a table if it has all its variables."""

    def __init__(
        self, data: Dataset, threads: int | None = None, between: Callable[[], None] = lambda: None
    ) -> None:
        """Call `between` before each piece of work; it may raise to abandon the batch."""
        self.data = data
        self.counted = 0
        self._counting = Lock()
        self._threads = threads
        self._between = between
        self._columns = _columns(data)

    def reduce(self, queries: Queries, summary: Callable[[Tables], np.ndarray]) -> np.ndarray:
        """Count the tables, and join what `summary` makes of them: one entry or row a table."""
        children, bases, groups, added = queries
        columns, data = self._columns, self.data
        for named, lowest in ((children, 0), (bases, NOBODY), (added, NOBODY)):
            if named.size and not lowest <= named.min() <= named.max() < len(data.variables):
                raise GraphError(f"Variables are numbered from 0 to {len(data.variables) - 1}.")
        configurations, parents, by_bitsets, most_cells = kernels.measure_tables(columns, *queries)

        def count(part: slice) -> np.ndarray:
            self._between()
            cells, starts = kernels.count_tables(
                columns,
                children,
                bases,
                groups[part],
                added[part],
                by_bitsets[part],
                most_cells[part],
            )
            states = columns.cardinalities[children[groups[part]]]
            added_states = columns.cardinalities[added[part]]
            shapes = (states, added_states, configurations[part], parents[part])
            return summary(Tables(cells, starts, *shapes, data.sample_size, len(data.variables)))

        work = np.where(
            by_bitsets, most_cells * (2 + data.rows // 8192), most_cells + data.rows // 2
        )
        summaries = thread_map(count, _pieces(work), self._threads)
        with self._counting:
            self.counted += len(added)
        return np.concatenate(summaries)


def _pieces(work: np.ndarray) -> list[slice]:
    """Cut the tables into runs of equal work. The cuts never depend on the number of threads."""
    done = np.cumsum(work)
    total = int(work.sum())
    pieces = 1 if total < PIECE_WORK // 8 else 2 * ceil(total / PIECE_WORK / 2)
    cuts = np.searchsorted(done, np.arange(1, pieces) * (total / pieces)).tolist()
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(work)}))] or [slice(0)]


def _columns(data: Dataset) -> kernels.Columns:
    weights = np.ones(1) if data.weights is None else np.asarray(data.weights, dtype=np.float64)
    even = bool((weights == weights[0]).all())
    bitset_counts = np.where(
        even & (data.cardinalities <= MOST_BITSET_STATES), data.cardinalities, 0
    )
    first_bitset = np.where(bitset_counts > 0, np.cumsum(bitset_counts) - bitset_counts, -1)
    stride = 32 if data.rows > 1024 else 8  # the words that a vectorised loop takes at once
    words = min(ceil(data.rows / 64 / stride) * stride, kernels.BLOCK_WORDS)
    blocks, height = ceil(data.rows / 64 / words), int(bitset_counts.sum())
    bitsets = kernels.aligned_rows(blocks * height, words).reshape(blocks, height, words)
    bitsets[:] = 0
    codes = np.require(data.codes, np.int16, ["C", "W"])
    kernels.pack_bitsets(codes, first_bitset, bitsets)
    return kernels.Columns(
        codes=codes,
        weights=np.empty(0) if even else weights.copy(),
        unit=float(weights[0]),
        cardinalities=np.append(data.cardinalities, 1),
        has_holes=np.append(data.has_holes, False),
        bitsets=bitsets,
        first_bitset=np.append(first_bitset, 0),
    )
