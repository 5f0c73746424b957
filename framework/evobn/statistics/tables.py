"""A batch of contingency tables, and their degrees of freedom."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evobn.compiling import inner_kernel
from evobn.statistics.queries import Queries


@dataclass(frozen=True)
class Tables:
    """Counts laid end to end. Each table has a column for each state of its child.

    A row is a configuration of the parents, with the added one varying fastest. Configurations
    of the base that no data row shows may be left out, so no table is much larger than the data.
    """

    cells: np.ndarray
    """The counts of all the tables."""
    starts: np.ndarray
    """Table `t` is `cells[starts[t]:starts[t + 1]]`."""
    states: np.ndarray
    """How many states each table's child has."""
    added_states: np.ndarray
    """How many states each table's added parent has; 1 where there is none."""
    configurations: np.ndarray
    """How many configurations the parents have, seen or not, as floats."""
    parents: np.ndarray
    """How many parents each table has."""
    sample_size: float
    """The total weight of the data's rows, those with holes included."""
    names: tuple[Hashable, ...]
    """The names of the data's variables."""
    queries: Queries
    """Which child and parents each table has."""

    @property
    def variables(self) -> int:
        """How many variables the data has."""
        return len(self.names)

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, table: int) -> np.ndarray:
        cells = self.cells[self.starts[table] : self.starts[table + 1]]
        return cells.reshape(-1, self.states[table])

    def where(self, chosen: np.ndarray) -> Self:
        """The tables that a mask picks out.

        Args:
            chosen: The mask, with an entry for each table.
        """
        sizes = np.diff(self.starts)[chosen]
        starts = np.append(0, sizes.cumsum())
        shifts = self.starts[:-1][chosen] - starts[:-1]
        cells = self.cells.take(np.arange(starts[-1]) + shifts.repeat(sizes))
        shapes = ("states", "added_states", "configurations", "parents")
        kept = {shape: getattr(self, shape)[chosen] for shape in shapes}
        queries = self.queries.part(chosen)
        return replace(self, cells=cells, starts=starts, queries=queries, **kept)


def adjusted_freedom(
    cells: np.ndarray, starts: np.ndarray, heights: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """For each table: the degrees of freedom of its strata, and the rows in those that have any.

    A stratum is a `height` by `width` block, and is taken without its empty rows and columns.
    """
    found = np.zeros((2, len(widths)))
    _add_freedom((cells, starts, heights, widths), np.zeros(widths.max(initial=0)), found)
    return found


@inner_kernel
def _add_freedom(tables: tuple, column_sums: np.ndarray, found: np.ndarray) -> None:
    cells, starts, heights, widths = tables
    for table in range(len(widths)):
        height, width = heights[table], widths[table]
        for stratum in range(starts[table], starts[table + 1], height * width):
            rows, columns, total = 0, 0, 0.0
            for row in range(height):
                row_sum = 0.0
                for column in range(width):
                    count = cells[np.uint64(stratum + row * width + column)]
                    row_sum += count
                    column_sums[column] += count
                rows += row_sum > 0
                total += row_sum
            for column in range(width):
                columns += column_sums[column] > 0
                column_sums[column] = 0.0
            if rows > 1 and columns > 1:
                found[0, table] += (rows - 1) * (columns - 1)
                found[1, table] += total
