"""Counts many tables at once, in pieces that fit the cache, on several threads."""

from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.errors import GraphError
from evobn.parallel import thread_map
from evobn.statistics.contingency import PackedColumns, Shapes, count_tables, measure_tables
from evobn.statistics.queries import NOBODY, Queries, for_kernels
from evobn.statistics.tables import Tables

PIECE_WORK = 1 << 20
"""The work in one piece, in cells: about a millisecond, and a few megabytes at most."""


class Counter:
    """Contingency tables of one dataset. A row counts in a table if it has all its variables.

    Args:
        charge: It is told how many tables each batch has, and may raise.
    """

    def __init__(
        self,
        data: Dataset,
        threads: int | None = None,
        between: Callable[[], None] = lambda: None,
        charge: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.data, self.threads, self.between, self.charge = data, threads, between, charge
        self.bound: dict[Hashable, Any] = {}
        """What tests have made of the data, each under its own key."""

    def of(self, data: Dataset) -> "Counter":
        """A counter of other rows, whose work goes to the same account."""
        return Counter(data, self.threads, self.between, self.charge)

    def reduce(self, queries: Queries, summary: Callable[[Tables], np.ndarray]) -> np.ndarray:
        """Count the tables, and join what `summary` makes of them: one entry or row a table."""
        columns, data, queries = self._columns, self.data, self._checked(queries)
        shapes = measure_tables(columns, queries)

        def count(part: slice) -> np.ndarray:
            asked, shape = queries.part(part), Shapes(*(field[part] for field in shapes))
            cells, starts = count_tables(columns, asked, shape)
            states = columns.cardinalities[asked.children[asked.groups]]
            sizes = states, columns.cardinalities[asked.added], shape.configurations, shape.parents
            return summary(Tables(cells, starts, *sizes, data.sample_size, data.names, asked))

        cells = shapes.most_cells
        work = np.where(shapes.by_bitsets, cells * (2 + data.rows // 8192), cells + data.rows // 2)
        return self._in_pieces(count, work, self.threads)

    def map(
        self,
        queries: Queries,
        function: Callable[[Queries], np.ndarray],
        work: float,
        on_threads: bool = True,
    ) -> np.ndarray:
        """The same for a function that needs no tables, and takes `work` for each family.

        Args:
            function: It takes some of the queries, and returns an entry or a row for each.
            on_threads: Whether the pieces may be shared among threads.
        """
        queries = self._checked(queries)
        works, threads = np.full(len(queries.added), work), self.threads if on_threads else 1
        return self._in_pieces(lambda part: function(queries.part(part)), works, threads)

    @cached_property
    def _columns(self) -> PackedColumns:
        return PackedColumns.of(self.data)

    def _checked(self, queries: Queries) -> Queries:
        """No kernel may get a variable that does not exist."""
        size = len(self.data.variables)
        children, bases, _, added = queries
        for named, lowest in (children, 0), (bases, NOBODY), (added, NOBODY):
            if named.size and not lowest <= named.min() <= named.max() < size:
                raise GraphError(f"Variables are numbered from 0 to {size - 1}.")
        return for_kernels(queries)

    def _in_pieces(
        self, function: Callable[[slice], np.ndarray], work: np.ndarray, threads: int | None
    ) -> np.ndarray:
        def piece(part: slice) -> np.ndarray:
            self.between()
            return function(part)

        self.charge(len(work))
        return np.concatenate(thread_map(piece, _pieces(work), threads))


def python_work(data: Dataset) -> float:
    """The work of a plain NumPy function that reads a few columns."""
    return 30_000 + 20 * data.rows


def _pieces(work: np.ndarray) -> list[slice]:
    """Cut the tables into runs of equal work. The cuts never depend on the number of threads."""
    done = np.cumsum(work)
    total = int(work.sum())
    pieces = 1 if total < PIECE_WORK // 8 else 2 * ceil(total / PIECE_WORK / 2)
    cuts = np.searchsorted(done, np.arange(1, pieces) * (total / pieces)).tolist()
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(work)}))] or [slice(0)]
