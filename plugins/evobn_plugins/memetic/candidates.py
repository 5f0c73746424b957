"""Grows the lists of parent sets, lazily, around the sets that good graphs use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from evobn import Dag, Run
from evobn.kit import Family, Queries, including, without
from evobn_plugins.memetic.kernels import best_entries
from evobn_plugins.memetic.lists import Entries, Lists, by_promise, merged

GRID = 2.0**20
"""Listed scores are rounded to 1/GRID, so that two statements of one score rank the sets alike."""
SLAB = 1 << 17
"""Extensions are scored about this many at a time, to bound the memory."""
WIDTH = 12
"""The most sets kept from the extensions of one set. Single parents are all kept."""
PAIR_WORK = 2e8
"""Every pair of parents is tried only if that takes fewer operations than this."""


@dataclass
class Candidates:
    """The lists, and how far they have been grown. They are run state: a checkpoint saves them."""

    lists: Lists
    explored: set[Family] = field(default_factory=set)
    """Sets whose neighbours have all been tried."""
    extended: set[Family] = field(default_factory=set)
    """Sets to which every variable has been added."""
    pairs_tried: bool = False

    @classmethod
    def of(cls, run: Run) -> Candidates:
        """The run's candidates. After a change of data they regrow from the survivors' graphs."""

        def create() -> Candidates:
            least = list(enumerate(run.constraints.required.parents))
            graphs = [one.graph for one in (run.best, *run.population) if one and one.graph]
            used = [family for graph in graphs for family in enumerate(graph.parents)]
            return cls(merged(len(least), None, _scored(run, least, used)), extended=set(least))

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
            self._gather(run, graph, bases, turned)
        for graph in others:
            if len(bases) >= budget // 2:
                break
            self._gather(run, graph, bases, turned)
        if len(bases) < budget:
            entries = by_promise(self.lists)[: budget + len(self.extended)]
            listed = zip(self.lists.owners[entries].tolist(), self._sets(entries), strict=True)
            fresh = [family for family in listed if family not in self.extended]
            bases.update(fresh[: budget - len(bases)])
        self.grow(run, bases, turned)

    def try_pairs(self, run: Run) -> None:
        """Look for parents that tell nothing apart and much together, as those of XOR do."""
        self.pairs_tried = True
        data, allowed, required = run.data, run.constraints.allowed, run.constraints.required
        if float(data.cardinalities.sum()) ** 3 * (1 + data.rows / 2048) / 2 > PAIR_WORK:
            return
        # Such a trio shows from any of its members, so one direction of each pair is enough.
        one_way = np.argwhere(allowed & ~np.triu(allowed.T)).tolist()
        singles = {(child, (parent,)) for parent, child in one_way if not required.parents[child]}
        if run.constraints.max_parents > 1:
            self.grow(run, singles - self.extended)

    def grow(self, run: Run, bases: set[Family], others: Sequence[Family] = ()) -> None:
        """List `bases`, those of their extensions that beat them, and `others`."""
        if bases or others:
            found = _scored(run, sorted(bases), others)
            self.lists = merged(len(run.data.variables), self.lists, found)
            self.extended |= bases

    def _gather(self, run: Run, graph: Dag, bases: set[Family], turned: list[Family]) -> None:
        """Note the sets that add, drop or swap a parent, or turn an arc round within a family."""
        required, allowed = run.constraints.required.parents, run.constraints.allowed
        for child, own in sorted(set(enumerate(graph.parents)) - self.explored):
            self.explored.add((child, own))
            smaller = {p: without(own, p) for p in own if p not in required[child]}
            bases |= {(child, rest) for rest in (own, *smaller.values())} - self.extended
            for parent, rest in smaller.items():
                theirs = including(rest, child)
                is_allowed = all(allowed.item(member, parent) for member in theirs)
                if is_allowed and set(required[parent]).issubset(theirs):
                    turned.append((parent, theirs))

    def _sets(self, entries: np.ndarray) -> list[tuple[int, ...]]:
        rows = self.lists.parents.take(entries, axis=0)
        sizes = (rows >= 0).sum(axis=1).tolist()
        return [tuple(row[:size]) for row, size in zip(rows.tolist(), sizes, strict=True)]


def _scored(run: Run, bases: Sequence[Family], others: Iterable[Family]) -> list[Entries]:
    plain = sorted({*bases, *others})
    children, parents, _, _ = Queries.of(plain)
    found = [Entries(children, parents, np.array(run.families.many(plain)))]
    step = max(SLAB // len(run.data.variables), 1)
    found += [_improving(run, bases[at : at + step]) for at in range(0, len(bases), step)]
    return [block._replace(scores=np.rint(block.scores * GRID) / GRID) for block in found]


def _improving(run: Run, bases: Sequence[Family]) -> Entries:
    """The sets that beat their base with one more parent."""
    children, parents, _, _ = Queries.of(bases)
    floors = np.array(run.families.many(bases))
    scores = run.families.extensions(bases, run.constraints, floors)
    better = scores > floors[:, None] + 1 / GRID
    crowded = np.flatnonzero(
        (np.count_nonzero(better, axis=1) > WIDTH) & (parents >= 0).any(axis=1)
    )
    if len(crowded):
        cutoffs = np.partition(scores[crowded], -WIDTH)[:, -WIDTH, None]
        better[crowded] &= scores[crowded] >= cutoffs - 1 / GRID
    which, added = np.divmod(np.flatnonzero(better), scores.shape[1])
    extended = np.column_stack([parents[which], added]).astype(np.int16)
    extended.view(np.uint16).sort(axis=1)  # as unsigned, the padding sorts last
    return Entries(children[which], extended, scores[which, added])
