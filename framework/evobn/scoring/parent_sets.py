"""For each variable, the parent sets that have been scored and may be worth having."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evobn.errors import GraphError, RecipeError
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag, Parents
from evobn.parallel import thread_map
from evobn.scoring.families import FamilyScores
from evobn.scoring.lists import (
    GRID,
    Entries,
    Lists,
    best_entries,
    fingerprints,
    first_places,
    graphs_of,
    looked_up,
    merged,
    parents_of,
)
from evobn.scoring.neighbourhoods import Sets, families
from evobn.statistics.queries import Family, Queries

SLAB = 1 << 17
"""Extensions are weighed about this many at a time, to bound the memory."""
FEW_SLABS = 4
WIDTH, LINEAR_WIDTH = 8, 3
"""The most sets kept from the extensions of one set. A linear score's are cheap to find again."""
SINGLES = 48
"""The most single parents kept for a variable."""
EVERY_BATCH = np.iinfo(np.int16).max


@dataclass
class ParentSets:
    """The lists, and how far they have grown. They change only between generations.

    Most sets are extended only by their variable's *candidates*, as in the sparse candidate
    algorithm of Friedman, Nachman and Pe'er. Candidates come in batches, and never leave.
    """

    lists: Lists
    """All the lists as arrays, for a kernel."""
    candidates: Any = None
    """`[child, parent]`: the batch, from 1, in which it became a candidate; or else 0."""
    tried: Any = None
    """The sorted fingerprints of sets, above the last batch that each was extended by."""
    proposed: set[Family] = field(default_factory=set)
    """Sets that wait for the next growth."""
    exhausted: list[Dag] = field(default_factory=list)
    """The leading graphs of the last growth, if that found nothing to try."""
    joint_searched: bool = False
    """Whether the parents that pay only together have been looked for."""

    def __post_init__(self) -> None:
        self.charge: Callable[[int], None] = lambda _: None
        """It is told how many listed sets each call reads. A run puts its clock's here."""

    @classmethod
    def first(
        cls, scores: FamilyScores, constraints: Constraints, graphs: Iterable[Dag]
    ) -> ParentSets:
        """List the required sets, their improving extensions, and the sets of `graphs`.

        Local scores that are given as lists are taken whole.
        """
        required = scored(families(constraints.required), scores)
        if listed := scores.score.listed:
            legal = listed.entries.legal(constraints)
            # Every ordering must decode to something, which no search then keeps if it need not.
            forbidden = -(2 * len(required.owners) + 1) * (np.abs(listed.entries.scores).max() + 1)
            unlisted = required.part(required.scores == -np.inf)
            unlisted.scores[:] = forbidden
            return cls(merged(len(required.owners), None, [legal, unlisted], prune=False))
        for child in np.flatnonzero(required.scores == -np.inf).tolist():
            raise RecipeError(
                f"The score {scores.score.name!r} rules out {constraints.names[child]!r} with just "
                "its required parents, or none. A search starts there, so it needs a finite score."
            )
        sets = cls(merged(len(required.owners), None, [required]))
        for graph in graphs:
            sets.propose(enumerate(graph.parents))
        sets.add(sets.extend(required.sets, scores, constraints, widely=True), scores)
        return sets

    def of(self, child: int) -> dict[Parents, float]:
        """One variable's sets with their scores, best first."""
        entries = np.arange(*self.lists.starts[child : child + 2])
        self.charge(len(entries))
        sets = parents_of(self.lists, entries)
        return dict(zip(sets, self.lists.scores[entries].tolist(), strict=True))

    def best_entries(self, order: np.ndarray) -> np.ndarray:
        """Each variable's first entry in the lists whose parents all precede it in `order`."""
        entries = best_entries(self.lists, order)
        self.charge(int((entries - self.lists.starts[:-1]).sum()) + len(entries))
        return entries

    def best_graph(self, order: Sequence[int] | np.ndarray) -> Dag:
        """The best graph that the lists offer in which every arc follows `order`."""
        return self.best_graphs([order])[0]

    def best_graphs(self, orders: Sequence[Sequence[int] | np.ndarray]) -> list[Dag]:
        """The same for many orderings at once.

        Args:
            orders: The orderings, each with its earliest variable first.
        """
        size = len(self.lists.starts) - 1
        stacked = np.array([one for one in orders if len(one) == size], np.int64).reshape(-1, size)
        if len(stacked) < len(orders) or (np.sort(stacked) != np.arange(size)).any():
            raise GraphError("An ordering holds every variable once.")
        chosen = np.array([self.best_entries(order) for order in stacked], np.int64)
        return graphs_of(self.lists, chosen.reshape(-1, size))

    def propose(self, families: Iterable[Family]) -> None:
        """Have these families listed when the sets next grow."""
        self.proposed.update(families)

    # For the step that grows them

    def nominate(self, children: np.ndarray, parents: np.ndarray) -> None:
        """Make each of `parents` a candidate of its child. The padding is passed over."""
        if self.candidates is None:
            self.candidates = np.zeros((len(self.lists.starts) - 1,) * 2, np.int16)
        is_new = (parents >= 0) & (self.candidates[children, parents] == 0)
        if is_new.any():
            children, parents = children[is_new], parents[is_new]
            self.candidates[children, parents] = self.candidates.max(axis=1)[children] + 1

    def pending(self, sets: Sets, widely: bool = False) -> Sets:
        """The sets, each once, that are yet to be extended by some candidate, or by all.

        Args:
            sets: Entries of the lists.
            widely: Ask about every variable, and not only the candidates.
        """
        sets = sets.part(np.sort(first_places(sets)))
        return sets.part(self._last_batches(sets) < self._due_batches(sets, widely))

    def extend(
        self,
        sets: Sets,
        scores: FamilyScores,
        constraints: Constraints,
        widely: bool = False,
        order: list[int] | None = None,
    ) -> list[Entries]:
        """Score the sets, and their extensions by the untried candidates, or by all variables.

        Return the sets that were legal and due, then the extensions that beat them; or nothing.

        Args:
            sets: Entries of the lists.
            widely: Extend by every variable, and not only by the candidates.
            order: An ordering. The best added parent from each of its beginnings is kept too.
        """
        sets = self.pending(sets, widely).legal(constraints)
        if not len(sets.owners):
            return []
        bases, last = scored(sets, scores), self._last_batches(sets)

        def untried(part: slice) -> Any:
            return widely or self.candidates[sets.owners[part]] > last[part, None]

        found = extensions(bases, untried, scores, constraints, order)
        record = np.stack([fingerprints(*sets), self._due_batches(sets, widely)])
        record = record if self.tried is None else np.hstack([record, self.tried])
        self.tried = record[:, np.unique(record[0], return_index=True)[1]]
        return [bases, *found]

    def add(self, found: list[Entries], scores: FamilyScores) -> None:
        """List these entries and the proposed sets, but for those that a subset beats.

        Args:
            found: The entries.
        """
        if self.proposed:
            found = [*found, scored(Sets(*Queries.of(sorted(self.proposed))[:2]), scores)]
        if any(len(entries.owners) for entries in found):
            self.lists = merged(len(self.lists.starts) - 1, self.lists, found)
        self.proposed = set()

    def _last_batches(self, sets: Sets) -> np.ndarray:
        if self.tried is None:
            return np.zeros(len(sets.owners), np.int16)
        return looked_up(sets, self.tried[0], self.tried[1], 0).astype(np.int16)

    def _due_batches(self, sets: Sets, widely: bool) -> np.ndarray:
        if widely:
            return np.full(len(sets.owners), EVERY_BATCH)
        return self.candidates.max(axis=1)[sets.owners]


def scored(sets: Sets, scores: FamilyScores) -> Entries:
    """The sets as entries for the lists."""
    return Entries(*sets, scores.of_arrays(*sets))


def slabs(count: int, cells_each: int) -> list[slice]:
    """Cut so many rows into parts of about `SLAB` cells."""
    step = max(SLAB // cells_each, 1)
    return [slice(at, at + step) for at in range(0, count, step)]


def extensions(
    bases: Entries,
    among: Callable[[slice], Any],
    scores: FamilyScores,
    constraints: Constraints,
    order: list[int] | None = None,
) -> list[Entries]:
    """The sets that beat their base with one more parent, from those that `among` marks.

    Only the best few are kept, and a variable's descendants tend to be those. So each parent
    that beats all before it in `order` is kept as well: some place in that order has no better.
    """
    most = LINEAR_WIDTH if scores.is_linear else WIDTH

    def improving(part: slice) -> Entries:
        _, parents, floors = slab = bases.part(part)
        values = scores.extensions_of(*slab.sets, constraints, floors, among(part))
        better = values > floors[:, None] + 1 / GRID
        spared = False if order is None else better & _records(values, order)
        found, is_empty = np.count_nonzero(better, axis=1), (parents < 0).all(axis=1)
        for concerned, width in ((is_empty, SINGLES), (~is_empty, most)):
            if len(crowded := np.flatnonzero(concerned & (found > width))):
                cutoffs = np.partition(values[crowded], -width)[:, -width, None]
                better[crowded] &= values[crowded] >= cutoffs - 1 / GRID
        return slab.extended(values, better | spared)

    parts = slabs(len(bases.owners), len(constraints.names))
    # With only a few slabs, the threads are better used on the pieces of each.
    return thread_map(improving, parts, scores.threads if len(parts) >= FEW_SLABS else 1)


def _records(values: np.ndarray, order: list[int]) -> np.ndarray:
    so_far = np.maximum.accumulate(values[:, order], axis=1)[:, np.argsort(order)]
    return values >= so_far - 1 / GRID
