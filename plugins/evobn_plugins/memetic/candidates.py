"""Grows the lists of parent sets, lazily, around the sets that good graphs use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress

import numpy as np

from evobn import Dag, Run
from evobn.kit import Family, Queries, including, thread_map, without
from evobn_plugins.memetic.kernels import best_entries
from evobn_plugins.memetic.lists import GRID, Entries, Lists, by_promise, fingerprints, merged

SLAB = 1 << 15
"""Extensions are scored about this many at a time, to bound the memory."""
FEW_SLABS = 8
WIDTH = 12
"""The most sets kept from the extensions of one set."""
SINGLES = 128
"""The most single parents kept for a variable."""
PAIR_WORK = 2e8
"""Every pair of parents is tried only if that takes fewer operations than this."""


@dataclass
class Candidates:
    """The lists, and how far they have been grown. They are run state: a checkpoint saves them."""

    lists: Lists
    explored: set[Family] = field(default_factory=set)
    """Sets whose neighbours have all been tried."""
    extended: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The sorted fingerprints of the sets to which every variable has been added."""
    pairs_tried: bool = False

    @classmethod
    def of(cls, run: Run) -> Candidates:
        """The run's candidates. After a change of data they regrow from the survivors' graphs."""

        def create() -> Candidates:
            least = list(enumerate(run.constraints.required.parents))
            graphs = [one.graph for one in (run.best, *run.population) if one and one.graph]
            used = [family for graph in graphs for family in enumerate(graph.parents)]
            candidates = cls(merged(len(least), None, [_plain(run, least)]))
            candidates.grow(run, least, used)
            return candidates

        return run.state("parent sets", create)

    def best_graph(self, order: np.ndarray) -> Dag:
        """The best graph that the lists offer in which every arc follows `order`."""
        return Dag.trusted(tuple(self._sets(best_entries(self.lists, order))))

    def score(self, order: np.ndarray) -> float:
        """The score of `best_graph(order)`."""
        return float(self.lists.scores[best_entries(self.lists, order)].sum())

    def explore(self, run: Run, leaders: Sequence[Dag], others: Iterable[Dag], budget: int) -> None:
        """Try the neighbours of the leaders' sets, and extend up to `budget` sets in all.

        Half of a budget that is left goes to the other graphs, and the rest to the sets that rank
        high in their lists, whether or not any ordering has let them be used yet.
        """
        bases: set[Family] = set()
        turned: list[Family] = []
        for graph in leaders:
            bases.update(self._unextended(self._neighbours(run, graph, turned)))
        for graph in others:
            if len(bases) >= budget // 2:
                break
            bases.update(self._unextended(self._neighbours(run, graph, turned)))
        if len(bases) < budget:
            entries = by_promise(self.lists)[: budget + len(self.extended)]
            owners, parents = self.lists.owners[entries], self.lists.parents.take(entries, axis=0)
            entries = entries[self._is_unextended(owners, parents)][: budget - len(bases)]
            bases.update(zip(self.lists.owners[entries].tolist(), self._sets(entries), strict=True))
        self.grow(run, sorted(bases), turned)

    def try_pairs(self, run: Run) -> None:
        """Look for parents that tell nothing apart and much together, as those of XOR do."""
        self.pairs_tried = True
        data, allowed, required = run.data, run.constraints.allowed, run.constraints.required
        if float(data.cardinalities.sum()) ** 3 * (1 + data.rows / 2048) / 2 > PAIR_WORK:
            return
        # Such a trio shows from any of its members, so one direction of each pair is enough.
        is_free = np.array([not parents for parents in required.parents])
        children, parents = np.nonzero((allowed & ~np.triu(allowed.T) & is_free).T)
        singles = run.families.extensions([(v, ()) for v in range(len(allowed))], run.constraints)
        bases = Entries(children, parents[:, None], singles[children, parents])
        is_new = np.isfinite(bases.scores) & self._is_unextended(bases.owners, bases.parents)
        self._extend(run, bases.part(is_new), [])

    def grow(self, run: Run, bases: Sequence[Family], others: Sequence[Family] = ()) -> None:
        """List `bases`, those of their extensions that beat them, and `others`."""
        if bases or others:
            own = _plain(run, bases)
            self._extend(run, own, [own, _plain(run, sorted(set(others)))])

    def _extend(self, run: Run, bases: Entries, besides: list[Entries]) -> None:
        size = len(run.data.variables)
        step = max(SLAB // size, 1)
        slabs = [bases.part(slice(at, at + step)) for at in range(0, len(bases.owners), step)]
        # With only a few slabs, the threads are better used on the pieces of each.
        threads = run.settings.threads if len(slabs) >= FEW_SLABS else 1
        found = thread_map(partial(_improving, run), slabs, threads)
        self.lists = merged(size, self.lists, [*besides, *found])
        self.extended = np.sort(np.append(self.extended, fingerprints(bases.owners, bases.parents)))

    def _neighbours(self, run: Run, graph: Dag, turned: list[Family]) -> list[Family]:
        """The sets whose extensions add, drop or swap one of a family's parents.

        Those that turn an arc round within its family go to `turned`.
        """
        required, allowed = run.constraints.required.parents, run.constraints.allowed
        new = sorted(set(enumerate(graph.parents)) - self.explored)
        self.explored.update(new)
        bases = list(new)
        for child, own in new:
            for parent in set(own).difference(required[child]):
                bases.append((child, rest := without(own, parent)))
                theirs = including(rest, child)
                is_allowed = all(allowed.item(member, parent) for member in theirs)
                if is_allowed and set(required[parent]).issubset(theirs):
                    turned.append((parent, theirs))
        return bases

    def _unextended(self, families: Sequence[Family]) -> Iterable[Family]:
        return (
            compress(families, self._is_unextended(*Queries.of(families)[:2])) if families else ()
        )

    def _is_unextended(self, owners: np.ndarray, parents: np.ndarray) -> np.ndarray:
        marks = fingerprints(owners, parents)
        return self.extended.take(np.searchsorted(self.extended, marks), mode="clip") != marks

    def _sets(self, entries: np.ndarray) -> list[tuple[int, ...]]:
        rows = self.lists.parents.take(entries, axis=0)
        sizes = (rows >= 0).sum(axis=1).tolist()
        return [tuple(row[:size]) for row, size in zip(rows.tolist(), sizes, strict=True)]


def _plain(run: Run, families: Sequence[Family]) -> Entries:
    children, parents, _, _ = Queries.of(families)
    return Entries(children, parents, np.array(run.families.many(families)))


def _improving(run: Run, bases: Entries) -> Entries:
    """The sets that beat their base with one more parent."""
    children, parents, floors = bases
    scores = run.families.extensions_of(children, parents, run.constraints, floors)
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
