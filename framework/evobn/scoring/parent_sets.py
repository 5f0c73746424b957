"""For each variable, the parent sets that have been scored and may be worth having."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from evobn.errors import GraphError, RecipeError
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag, Parents
from evobn.parallel import thread_map
from evobn.scoring.families import FamilyScores
from evobn.scoring.lists import GRID, Entries, Lists, best_entries, fingerprints, merged
from evobn.statistics.queries import Family, Queries

SLAB = 1 << 15
"""Extensions are scored about this many at a time, to bound the memory."""
FEW_SLABS = 8
WIDTH = 12
"""The most sets kept from the extensions of one set."""
SINGLES = 128
"""The most single parents kept for a variable."""


@dataclass
class ParentSets:
    """The lists, and how far they have grown. They change only between generations."""

    lists: Lists
    explored: set[Family] = field(default_factory=set)
    """Sets whose neighbours have all been tried."""
    extended: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The sorted fingerprints of the sets to which every variable has been added."""
    pairs_tried: bool = False
    proposed: set[Family] = field(default_factory=set)
    """Sets that wait for the next growth."""

    @classmethod
    def first(
        cls, scores: FamilyScores, constraints: Constraints, graphs: Iterable[Dag]
    ) -> ParentSets:
        """List the required sets, their improving extensions, and the sets of `graphs`."""
        least = list(enumerate(constraints.required.parents))
        required = scored(least, scores)
        for child in np.flatnonzero(required.scores == -np.inf).tolist():
            raise RecipeError(
                f"The score {scores.score.name!r} rules out the required parents of "
                f"{constraints.names[child]!r}."
            )
        sets = cls(merged(len(least), None, [required]))
        for graph in graphs:
            sets.propose(enumerate(graph.parents))
        sets.grow(required, scores, constraints)
        return sets

    def of(self, child: int) -> dict[Parents, float]:
        """One variable's sets with their scores, best first."""
        entries = np.arange(*self.lists.starts[child : child + 2])
        return dict(zip(self.parents(entries), self.lists.scores[entries].tolist(), strict=True))

    def best_graph(self, order: Sequence[int] | np.ndarray) -> Dag:
        """The best graph that the lists offer in which every arc follows `order`."""
        order = np.asarray(order, np.int64)
        if not np.array_equal(np.sort(order), np.arange(len(self.lists.starts) - 1)):
            raise GraphError("An ordering holds every variable once.")
        return Dag.trusted(tuple(self.parents(best_entries(self.lists, order))))

    def propose(self, families: Iterable[Family]) -> None:
        """Have these families listed when the sets next grow."""
        self.proposed.update(families)

    def parents(self, entries: np.ndarray) -> list[Parents]:
        """The sets at some places of the lists."""
        rows = self.lists.parents.take(entries, axis=0)
        sizes = (rows >= 0).sum(axis=1).tolist()
        return [tuple(row[:size]) for row, size in zip(rows.tolist(), sizes, strict=True)]

    def is_unextended(self, owners: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Which of these sets have not yet been tried with one more parent."""
        marks = fingerprints(owners, parents)
        return self.extended.take(np.searchsorted(self.extended, marks), mode="clip") != marks

    def grow(self, bases: Entries, scores: FamilyScores, constraints: Constraints) -> None:
        """List the proposed sets, `bases`, and the extensions of each base that beat it."""
        if not (len(bases.owners) or self.proposed):
            return
        size = len(constraints.names)
        step = max(SLAB // size, 1)
        slabs = [bases.part(slice(at, at + step)) for at in range(0, len(bases.owners), step)]
        # With only a few slabs, the threads are better used on the pieces of each.
        threads = scores.threads if len(slabs) >= FEW_SLABS else 1
        found = thread_map(partial(_improving, scores, constraints), slabs, threads)
        proposed = scored(sorted(self.proposed), scores)
        self.lists = merged(size, self.lists, [bases, proposed, *found])
        self.extended = np.sort(np.append(self.extended, fingerprints(bases.owners, bases.parents)))
        self.proposed = set()


def scored(families: Sequence[Family], scores: FamilyScores) -> Entries:
    """Families as entries for the lists."""
    children, parents, _, _ = Queries.of(families)
    return Entries(children, parents, np.array(scores.many(families)))


def _improving(families: FamilyScores, constraints: Constraints, bases: Entries) -> Entries:
    """The sets that beat their base with one more parent."""
    children, parents, floors = bases
    scores = families.extensions_of(children, parents, constraints, floors)
    better = scores > floors[:, None] + 1 / GRID
    found, is_empty = np.count_nonzero(better, axis=1), (parents < 0).all(axis=1)
    for concerned, width in ((is_empty, SINGLES), (~is_empty, WIDTH)):
        if len(crowded := np.flatnonzero(concerned & (found > width))):
            cutoffs = np.partition(scores[crowded], -width)[:, -width, None]
            better[crowded] &= scores[crowded] >= cutoffs - 1 / GRID
    which, added = np.divmod(np.flatnonzero(better), scores.shape[1])
    extended = np.column_stack([parents[which], added]).astype(np.int16)
    extended.view(np.uint16).sort(axis=1)  # as unsigned, the padding sorts last
    return Entries(children[which], extended, scores[which, added])
