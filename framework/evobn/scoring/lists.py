"""For each variable, the parent sets known so far, best first."""

from typing import Any, NamedTuple

import numpy as np

from evobn.compiling import inner_kernel, kernel, subroutine
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag, Parents
from evobn.scoring.neighbourhoods import Sets, piled, ranks_among_equals

GRID = 2.0**20
"""Listed scores are rounded to 1/GRID, so that two statements of one score rank the sets alike."""


class Entries(NamedTuple):
    """Scored parent sets, each of one variable."""

    owners: np.ndarray
    """Each entry's child."""
    parents: np.ndarray
    """One row an entry, ascending, padded with -1."""
    scores: np.ndarray
    """Each entry's score."""

    @property
    def sets(self) -> Sets:
        """Without their scores."""
        return Sets(self.owners, self.parents)

    @classmethod
    def joined(cls, *blocks: "Entries") -> "Entries":
        """Several `blocks` of entries as one."""
        sets = Sets.joined(*(block.sets for block in blocks))
        return cls(*sets, np.concatenate([block.scores for block in blocks]))

    def part(self, which: slice | np.ndarray) -> "Entries":
        """The entries that `which` picks: a slice, a mask or their numbers."""
        return Entries(self.owners[which], self.parents[which], self.scores[which])

    def legal(self, constraints: Constraints) -> "Entries":
        """Those that the constraints allow."""
        return self.part(constraints.admit(self.owners, self.parents))

    def extended(self, values: np.ndarray, is_kept: np.ndarray) -> "Entries":
        """Some of the sets that have one more parent.

        Args:
            values: `[entry, parent]` of scores.
            is_kept: A mask of the same shape.
        """
        rows, added = np.divmod(np.flatnonzero(is_kept), is_kept.shape[1])
        sets = Sets.of(self.owners[rows], np.column_stack([self.parents[rows], added]))
        return Entries(*sets, values[rows, added])


class Lists(NamedTuple):
    """All the lists end to end, with an index from each parent to the entries that mention it."""

    owners: np.ndarray
    """Each entry's child."""
    parents: np.ndarray
    """A row for each entry, padded with `NOBODY`."""
    scores: np.ndarray
    """Each entry's score."""
    starts: np.ndarray
    """The list of `v` is the entries `starts[v]:starts[v + 1]`."""
    mentions: np.ndarray
    """Entries, sorted by a parent that they mention, and then in the lists' order."""
    runs: np.ndarray
    """`mentions[runs[r]:runs[r + 1]]` share that parent, and their owner too."""
    run_starts: np.ndarray
    """The runs that mention `v` are `run_starts[v]:run_starts[v + 1]`."""


def merged(size: int, old: Lists | None, batches: list[Entries], prune: bool = True) -> Lists:
    """Sort new entries into the lists. Pruning drops those that a subset scores as well as."""
    blocks = [Entries(*old[:3]), *batches] if old else batches
    owners = np.concatenate([block.owners for block in blocks]).astype(np.int16)
    scores = np.rint(np.concatenate([block.scores for block in blocks]) * GRID) / GRID
    parents = piled([block.parents for block in blocks], np.int16, least_width=1)

    ranking = np.lexsort((_sizes(parents), -scores, owners))
    is_new = prune & (ranking >= (len(old.owners) if old else 0))
    keep, sketches = np.ones(len(owners), np.bool_), np.zeros(len(owners), np.int64)
    _drop_dominated(Sets(owners[ranking], parents.take(ranking, axis=0)), is_new, sketches, keep)
    kept = ranking[keep]
    parents = parents.take(kept, axis=0)
    width = max(1, _sizes(parents).max())
    return _indexed(size, Entries(owners[kept], parents[:, :width].copy(), scores[kept]))


@kernel
def best_entries(lists: Lists, order: np.ndarray) -> np.ndarray:
    """Give each variable its best parents among those that precede it in `order`.

    Args:
        order: The variables, earliest first.
    """
    places, choices = np.empty_like(order), np.empty_like(order)
    for place in range(len(order)):
        places[order[place]] = place
    for variable in range(len(order)):
        choices[variable] = best_entry(lists, variable, places)
    return choices


@subroutine
def best_entry(lists: Lists, variable: int, places: np.ndarray) -> int:
    """A variable's first entry whose parents all have earlier places."""
    entry = lists.starts[variable]
    while last_place(lists.parents, entry, places, variable) > places[variable]:
        entry += 1
    return int(entry)


@subroutine
def last_place(parents: np.ndarray, entry: int, places: np.ndarray, ignored: int) -> int:
    """The place of an entry's latest parent, other than `ignored`.

    Args:
        parents: The `parents` of some `Lists`.
        entry: The entry's number.
        ignored: A variable to pass over.
    """
    last = -1
    for slot in range(parents.shape[1]):
        parent = parents[np.uint64(entry), slot]
        if parent < 0:
            break
        if parent != ignored:
            last = max(last, places[np.uint64(parent)])
    return last


def parents_of(lists: Lists, entries: np.ndarray) -> list[Parents]:
    """Some entries' sets, as tuples."""
    rows = lists.parents.take(entries, axis=0)
    sizes = (rows >= 0).sum(axis=1).tolist()
    return [tuple(row[:size]) for row, size in zip(rows.tolist(), sizes, strict=True)]


def graphs_of(lists: Lists, chosen: np.ndarray) -> list[Dag]:
    """The graphs that rows of entries stand for.

    Args:
        chosen: `[graph, variable]` of entries that close no cycle.
    """
    # Similar graphs have mostly the same entries, and spelling those out is the slow part.
    entries, places = np.unique(chosen, return_inverse=True)
    parents = parents_of(lists, entries).__getitem__
    rows: Any = places.reshape(chosen.shape).tolist()
    return [Dag.trusted(tuple(map(parents, row))) for row in rows]


def by_promise(lists: Lists) -> np.ndarray:
    """The entries, by their rank among their owner's sets of one size. Small sets come sooner."""
    sizes = _sizes(lists.parents)
    grouped = np.lexsort((sizes, lists.owners))
    groups = lists.owners[grouped].astype(np.int64) << 16 | sizes[grouped]
    ranks = ranks_among_equals(groups)
    return grouped[np.argsort((ranks + 1) * sizes[grouped], kind="stable")]


def fingerprints(owners: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each entry, whatever its padding, so that NumPy can look sets up.

    Args:
        owners: Each entry's child.
        parents: A row for each, in ascending order.
    """
    marks = owners.astype(np.int64) + 1
    for column in parents.T:
        marks = np.where(column >= 0, marks * 6364136223846793005 + column + 1, marks)
    return marks


def looked_up(sets: Sets, known: np.ndarray, values: np.ndarray, default: float) -> np.ndarray:
    """Each set's value, if its fingerprint is among the sorted `known` ones."""
    marks = fingerprints(*sets)
    places = np.searchsorted(known, marks).clip(max=len(known) - 1)
    return np.where(known[places] == marks, values[places], default)


def first_places(sets: Sets) -> np.ndarray:
    """Where each distinct set first stands, in the order of their fingerprints."""
    return np.unique(fingerprints(*sets), return_index=True)[1]


def _sizes(parents: np.ndarray) -> np.ndarray:
    return np.add.reduce([column >= 0 for column in parents.T], dtype=np.int16)


def _indexed(size: int, entries: Entries) -> Lists:
    owners, parents, _ = entries
    slots = np.flatnonzero(parents >= 0)
    slots = slots[np.argsort(parents.ravel()[slots], kind="stable")]
    mentioned, mentions = parents.ravel()[slots], (slots // parents.shape[1]).astype(np.int32)
    pairs = mentioned.astype(np.int64) * size + owners[mentions]
    runs = np.flatnonzero(np.diff(pairs, prepend=-1))
    everyone = np.arange(size + 1)
    return Lists(
        *entries,
        starts=np.searchsorted(owners, everyone),
        mentions=mentions,
        runs=np.append(runs, len(mentions)),
        run_starts=np.searchsorted(mentioned[runs], everyone),
    )


@inner_kernel
def _drop_dominated(sets: Sets, is_new: np.ndarray, sketches: np.ndarray, keep: np.ndarray) -> None:
    """Drop each new entry that has a subset earlier in its list.

    A sketch has a bit for each parent, modulo 64. It rules out most other sets at a glance.
    """
    owners, parents = sets
    first = 0
    for entry in range(len(owners)):
        if owners[entry] != owners[first]:
            first = entry
        for slot in range(parents.shape[1]):
            if parents[entry, slot] >= 0:
                sketches[entry] |= 1 << (parents[entry, slot] & 63)
        if is_new[entry]:
            outside = ~sketches[entry]
            for earlier in range(entry - 1, first - 1, -1):
                is_possible = sketches[np.uint64(earlier)] & outside == 0
                if is_possible and _is_subset(parents, earlier, entry):
                    keep[entry] = False
                    break


@subroutine
def _is_subset(parents: np.ndarray, small: int, large: int) -> bool:
    matched = 0
    for slot in range(parents.shape[1]):
        if parents[small, matched] == parents[large, slot]:
            matched += 1
    return matched == parents.shape[1] or parents[small, matched] < 0
