"""The parent sets that a sampler needs: those that are best, and those that are nearly as good."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from math import comb

import numpy as np

from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag
from evobn.scoring.enumeration import enumerate_sets
from evobn.scoring.families import FamilyScores
from evobn.scoring.lists import Entries, Lists, fingerprints, first_places, looked_up, merged
from evobn.scoring.neighbourhoods import Sets, families, less_one, turned
from evobn.scoring.parent_sets import scored, slabs
from evobn.statistics.counter import Counter
from evobn.statistics.queries import padded

WIDTH = 24
"""The most sets kept from the extensions of one set."""
MOST_SETS, SETS_PER_VARIABLE = 60_000, 300
"""Lists stop growing once they pass both, since every draw reads through one."""
MOST_EXTENSIONS = 500_000
"""One growth scores no more, or up to four times as many for two sets of each variable."""
WORK_PER_VARIABLE, LEAST_WORK = 1e6, 100
"""What one growth may spend, and what a family costs at least, in units of `family_work`."""
FITTING = 4
"""`family_work` is that of a small family, and a fitted model of a usual one is so much dearer."""
RULED_OUT = -1e9
"""Stands for a score of -inf, which a chain may start from, and never returns to."""


@dataclass
class PlausibleSets:
    """Lists that keep the sets which a subset narrowly beats, for a posterior has weight there."""

    lists: Lists
    """All the lists as arrays, for a kernel."""
    is_whole: bool
    """Whether no plausible set is missing."""
    extended: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The fingerprints of the sets whose extensions have been scored."""

    @classmethod
    def first(cls, scores: FamilyScores, constraints: Constraints) -> PlausibleSets:
        """The required sets. Local scores that are given as lists are taken whole."""
        required = _finite(scored(families(constraints.required), scores))
        sets = cls(merged(len(constraints.names), None, [required]), bool(scores.score.listed))
        if listed := scores.score.listed:
            sets._add(listed.entries.legal(constraints))
        return sets

    def entries_of(self, graphs: Sequence[Dag], scores: FamilyScores) -> np.ndarray:
        """`[graph, variable]`: the entry of each family, which is listed if it was not yet."""
        size = len(self.lists.starts) - 1
        owners = np.tile(np.arange(size), len(graphs))
        sets = Sets(owners, padded([parents for graph in graphs for parents in graph.parents]))
        if ((entries := self._find(sets)) < 0).any():
            self._add(_finite(scored(sets.part(self._unlisted(sets)), scores)))
            entries = self._find(sets)
        return entries.reshape(-1, size)

    def grow(
        self,
        visits: np.ndarray,
        slack: float,
        effort: float,
        scores: FamilyScores,
        constraints: Constraints,
        counter: Counter,
    ) -> None:
        """List the neighbours of the sets that were visited most, or every set if there are few.

        Args:
            visits: `[graph, variable]` of entries.
            slack: A set is listed unless a subset beats it by this much.
            effort: Multiplies the work that it may do.
        """
        if self.is_whole:
            return
        size = len(constraints.names)
        work = max(scores.score.family_work(scores.data), LEAST_WORK)
        if work > LEAST_WORK and not scores.score.reads_counts:
            work *= FITTING
        affordable = effort * WORK_PER_VARIABLE * size / work
        choices = constraints.allowed.sum(axis=0).tolist()
        counts = (comb(n, k) for n in choices for k in range(min(constraints.max_parents, n) + 1))
        if all(total <= affordable for total in accumulate(counts)):
            self._add(enumerate_sets(scores, constraints, counter, slack=slack))
            self.is_whole = True
        elif len(self.lists.owners) < max(MOST_SETS, SETS_PER_VARIABLE * size) * max(effort, 1):
            most = max(int(min(affordable, MOST_EXTENSIONS) / size), 2 * size)
            self._grow_around(visits, slack, most, scores, constraints)

    def _grow_around(
        self,
        visits: np.ndarray,
        slack: float,
        most: int,
        scores: FamilyScores,
        constraints: Constraints,
    ) -> None:
        """List the sets that dropping or turning an arc needs, and extend so many of them all."""
        size, (entries, times) = len(constraints.names), np.unique(visits, return_counts=True)
        held = Sets(*self.lists[:2]).part(entries[np.argsort(-times, kind="stable")])
        held = self._unextended(held).part(slice(most // 2))
        rest, dropped = less_one(held)
        of_dropped = self.lists.parents[visits[0, dropped]]
        gaining = Sets.of(dropped, np.column_stack([of_dropped, rest.owners]))
        # A child that is nearly a copy of its parent may take that one's place.
        heirs = Sets.of(rest.owners, np.column_stack([rest.parents, of_dropped]))
        copies = Sets.of(dropped, rest.owners[:, None])
        near = Sets.joined(held, rest, gaining, turned(rest, dropped), heirs, copies)
        near = near.legal(constraints)
        found = [scored(near.part(self._unlisted(near)), scores)]

        most = min(most, 4 * MOST_EXTENSIONS // size)  # else the work grows with the pairs
        bases = scored(self._unextended(near).part(slice(most)), scores)
        self.extended = np.append(self.extended, fingerprints(*bases.sets))
        for part in slabs(len(bases.owners), size):
            slab = bases.part(part)
            values = scores.extensions_of(*slab.sets, constraints, slab.scores - slack)
            is_best = values >= np.sort(values)[:, -min(WIDTH, size), None]
            found.append(slab.extended(values, is_best & (values > slab.scores[:, None] - slack)))
        self._add(Entries.joined(*found))

    def _unextended(self, sets: Sets) -> Sets:
        sets = sets.part(np.sort(first_places(sets)))
        return sets.part(~np.isin(fingerprints(*sets), self.extended))

    def _unlisted(self, sets: Sets) -> np.ndarray:
        """The place of one of each that the lists lack."""
        firsts = first_places(sets)
        return firsts[self._find(sets.part(firsts)) < 0]

    def _add(self, entries: Entries) -> None:
        entries = entries.part(entries.scores > -np.inf)
        if len(new := self._unlisted(entries.sets)):
            size = len(self.lists.starts) - 1
            self.lists = merged(size, self.lists, [entries.part(new)], prune=False)
            del self._index

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        marks = fingerprints(*self.lists[:2])
        order = np.argsort(marks)
        return marks[order], order

    def _find(self, sets: Sets) -> np.ndarray:
        """Each set's entry, or -1."""
        return looked_up(sets, *self._index, -1)


def _finite(entries: Entries) -> Entries:
    return Entries(*entries.sets, np.nan_to_num(entries.scores, neginf=RULED_OUT))
