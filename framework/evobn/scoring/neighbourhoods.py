"""The parent sets that are worth extending, given a good graph. Each comes as rows of arrays."""

from typing import NamedTuple

import numpy as np

from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag
from evobn.statistics.queries import NOBODY, ascending, padded

CORE = 8
"""How many members of a Markov blanket are tried in every pair."""


class Sets(NamedTuple):
    """Parent sets, each of one variable."""

    owners: np.ndarray
    parents: np.ndarray
    """One row a set, ascending, padded with `NOBODY`."""

    @classmethod
    def of(cls, owners: np.ndarray, members: np.ndarray) -> "Sets":
        """From rows in any order, in which a variable may stand twice."""
        parents = ascending(members)
        if (is_double := (parents[:, 1:] == parents[:, :-1]) & (parents[:, 1:] >= 0)).any():
            parents[:, 1:][is_double] = NOBODY
            parents = ascending(parents)
        return cls(owners.astype(np.int64), parents)

    @classmethod
    def joined(cls, *blocks: "Sets") -> "Sets":
        """Several lots of sets as one."""
        owners = np.concatenate([block.owners for block in blocks]).astype(np.int64)
        return cls(owners, piled([block.parents for block in blocks]))

    def part(self, which: slice | np.ndarray) -> "Sets":
        """Some of the sets."""
        return Sets(self.owners[which], self.parents[which])

    def no_larger_than(self, size: int) -> "Sets":
        """Those with at most so many members."""
        is_small = (self.parents >= 0).sum(axis=1) <= size
        return Sets(self.owners[is_small], self.parents[is_small, :size])

    def legal(self, constraints: Constraints) -> "Sets":
        """Those that the constraints allow."""
        return self.part(constraints.admit(self.owners, self.parents))


def piled(blocks: list[np.ndarray], dtype: type = np.int64, least_width: int = 0) -> np.ndarray:
    """Blocks of padded rows, one below another, padded to the widest."""
    width = max(least_width, *(block.shape[1] for block in blocks))
    rows: np.ndarray = np.full((sum(map(len, blocks)), width), NOBODY, dtype)
    end = 0
    for block in blocks:
        start, end = end, end + len(block)
        rows[start:end, : block.shape[1]] = block
    return rows


def ranks_among_equals(keys: np.ndarray) -> np.ndarray:
    """For each of the sorted keys, how many equal ones come before it."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def families(graph: Dag) -> Sets:
    """The graph's own sets. Extending one adds a parent."""
    return Sets(np.arange(len(graph)), padded(graph.parents))


def less_one(sets: Sets) -> tuple[Sets, np.ndarray]:
    """Each set without each of its members, and those members. Extending one swaps a parent."""
    rows, slots = np.nonzero(sets.parents >= 0)
    rest = sets.parents[rows]
    rest[np.arange(len(rows)), slots] = NOBODY
    return Sets.of(sets.owners[rows], rest), sets.parents[rows, slots]


def turned(rest: Sets, dropped: np.ndarray) -> Sets:
    """Each arc turned round: the child and its other parents become the parent's parents."""
    return Sets.of(dropped, np.column_stack([rest.parents, rest.owners]))


def behind(sets: Sets) -> Sets:
    """Each parent replaced by its own parents, for it may be only a summary of them."""
    rest, dropped = less_one(sets)
    return Sets.of(rest.owners, np.column_stack([rest.parents, sets.parents[dropped]]))


def blankets(sets: Sets) -> tuple[np.ndarray, np.ndarray]:
    """Each variable with each member of its Markov blanket, once for each shared family."""
    members = np.column_stack(sets)
    one, other = np.nonzero(~np.eye(members.shape[1], dtype=bool))
    first, second = members[:, one].ravel(), members[:, other].ravel()
    is_pair = (first >= 0) & (second >= 0)
    return first[is_pair], second[is_pair]


def in_blankets(sets: Sets) -> Sets:
    """Each one and each two of every Markov blanket, whatever they are worth by themselves."""
    size, (first, second) = len(sets.owners), blankets(sets)
    pairs, shared = np.unique(first * size + second, return_counts=True)
    owners, members = np.divmod(pairs[np.lexsort((-shared, pairs // size))], size)
    ranks = ranks_among_equals(owners)
    core, is_core = np.full((size, CORE + 1), NOBODY), ranks < CORE
    core[owners[is_core], ranks[is_core]] = members[is_core]
    one, other = np.triu_indices(CORE + 1, 1)  # the last slot stays empty, and makes the singles
    owners, slots = np.nonzero((core[:, one] >= 0) & ((core[:, other] >= 0) | (other == CORE)))
    return Sets.of(owners, np.column_stack([core[owners, one[slots]], core[owners, other[slots]]]))
