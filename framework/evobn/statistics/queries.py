"""Batches of families to score, or of triplets to test."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

NOBODY = -1
"""Pads a row of variables, and stands for "no variable"."""

Family = tuple[int, tuple[int, ...]]
"""A child and its parents, in ascending order."""


class Queries(NamedTuple):
    """Families, in groups that share a child and a base of parents.

    Family `f` is `children[g]` given `bases[g]` and `added[f]`, where `g` is `groups[f]`.
    The families of a group follow one another, so the work on their base is done only once.
    """

    children: np.ndarray
    """Each group's child."""
    bases: np.ndarray
    """Each group's parents, as a row padded with `NOBODY`."""
    groups: np.ndarray
    """Each family's group."""
    added: np.ndarray
    """Each family's further parent, or `NOBODY`."""

    @classmethod
    def of(cls, families: Sequence[Family], added: Sequence[int] | None = None) -> Self:
        """Ask for each family, with one more parent each if `added` is given."""
        return cls(
            np.array([child for child, _ in families], dtype=np.int64),
            padded([parents for _, parents in families]),
            np.arange(len(families)),
            np.array([NOBODY] * len(families) if added is None else added, dtype=np.int64),
        )

    @classmethod
    def each(cls, children: np.ndarray, parents: np.ndarray) -> Self:
        """A family for each child and its row of parents, among which `NOBODY` may stand."""
        each = np.arange(len(children))
        return cls(children, ascending(parents), each, np.full_like(each, NOBODY))

    def part(self, which: slice | np.ndarray) -> Self:
        """Some of the families.

        Args:
            which: A slice, a mask or the families' numbers.
        """
        return type(self)(self.children, self.bases, self.groups[which], self.added[which])

    def only(self, which: np.ndarray) -> Self:
        """As `part`, but without the groups that those families do not use.

        Args:
            which: A mask or the families' numbers.
        """
        used, groups = np.unique(self.groups[which], return_inverse=True)
        return type(self)(self.children[used], self.bases[used], groups, self.added[which])

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Each family's child, and a row of its parents among which `NOBODY` may stand."""
        return self.children[self.groups], np.column_stack([self.bases[self.groups], self.added])

    def families(self) -> list[Family]:
        """Each family as a child and its sorted parents."""
        children, parents = self.arrays()
        sets = (tuple(sorted(set(row) - {NOBODY})) for row in parents.tolist())
        return list(zip(children.tolist(), sets, strict=True))

    def sizes(self) -> np.ndarray:
        """How many parents each family has."""
        return (self.bases >= 0).sum(axis=1)[self.groups] + (self.added >= 0)


def ascending(rows: np.ndarray) -> np.ndarray:
    """Rows of variables, each in order, with no more padding than the longest needs."""
    rows = np.array(rows, np.int64, order="C")
    rows.view(np.uint64).sort(axis=1)  # as unsigned, the padding sorts last
    return np.ascontiguousarray(rows[:, : (rows >= 0).any(axis=0).sum()])


def for_kernels(queries: Queries) -> Queries:
    """In one type and layout, since a kernel is compiled anew for each that it meets."""
    return Queries(*(np.ascontiguousarray(field, np.int64) for field in queries))


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Stack rows of variables, filling the short ones with `NOBODY`.

    Args:
        rows: Sequences of variables, of any lengths.
    """
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    is_filled = np.arange(sizes.max(initial=0)) < sizes[:, None]
    stacked = np.full(is_filled.shape, NOBODY, np.int64)
    stacked[is_filled] = np.fromiter(chain.from_iterable(rows), np.int64)
    return stacked
