"""Batches of contingency tables: what to count, and what was counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

NOBODY = -1
"""Pads a row of variables, and stands for "no variable"."""

Family = tuple[int, tuple[int, ...]]
"""A child and its parents, in ascending order."""


class Queries(NamedTuple):
    """Tables to count, in groups that share a child and a base of parents.

    Table `t` is `children[g]` given `bases[g]` and `added[t]`, where `g` is `groups[t]`.
    The tables of a group follow one another, and the rows are split by their base only once.
    """

    children: np.ndarray
    bases: np.ndarray
    groups: np.ndarray
    added: np.ndarray

    @classmethod
    def of(cls, families: Sequence[Family], added: Sequence[int] | None = None) -> Self:
        """Ask for one table a family, with one more parent each if `added` is given."""
        return cls(
            np.array([child for child, _ in families], dtype=np.int64),
            padded([parents for _, parents in families]),
            np.arange(len(families)),
            np.array([NOBODY] * len(families) if added is None else added, dtype=np.int64),
        )


@dataclass(frozen=True)
class Tables:
    """Counts laid end to end. Each table has a column for each state of its child.

    A row is a configuration of the parents, with the added one varying fastest. Configurations
    of the base that no data row shows may be left out, so no table is much larger than the data.
    """

    cells: np.ndarray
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
    variables: int
    """How many variables the data has."""

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, table: int) -> np.ndarray:
        return self.cells[self.starts[table] : self.starts[table + 1]].reshape(
            -1, self.states[table]
        )

    def where(self, chosen: np.ndarray) -> Self:
        """The tables that a mask picks out."""
        lengths = np.diff(self.starts)[chosen]
        starts = np.append(0, lengths.cumsum())
        places = np.arange(starts[-1]) + (self.starts[:-1][chosen] - starts[:-1]).repeat(lengths)
        shapes = ("states", "added_states", "configurations", "parents")
        own = {shape: getattr(self, shape)[chosen] for shape in shapes}
        return replace(self, cells=self.cells[places], starts=starts, **own)


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Stack rows of variables, filling the short ones with `NOBODY`."""
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    is_filled = np.arange(sizes.max(initial=0)) < sizes[:, None]
    stacked = np.full(is_filled.shape, NOBODY, np.int64)
    stacked[is_filled] = np.fromiter(chain.from_iterable(rows), np.int64)
    return stacked
