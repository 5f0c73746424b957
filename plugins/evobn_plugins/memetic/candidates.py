"""Grows the lists of parent sets, lazily, around the sets that good graphs use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from evobn import Dag, Run
from evobn.kit import Family, Queries, without
from evobn_plugins.memetic.kernels import start_walk
from evobn_plugins.memetic.lists import Lists, merged

GRID = 2.0**20
"""Listed scores are rounded to 1/GRID, so that two statements of one score rank the sets alike."""
SLAB = 1 << 16
"""Extensions are scored about this many at a time, to bound the memory."""
WIDTH = 64
"""The most sets kept from the extensions of one set."""
PAIR_WORK = 3e8
"""Every pair of parents is tried only if that takes fewer operations than this."""


@dataclass
class Candidates:
    """The lists, and how far they have been grown. They are run state: a checkpoint saves them."""

    lists: Lists
    explored: set[Family] = field(default_factory=set)
    """Sets whose neighbours, by one parent added, dropped or swapped, have all been tried."""
    extended: set[Family] = field(default_factory=set)
    """Sets to which every variable has been added."""
    pairs_tried: bool = False

    @classmethod
    def of(cls, run: Run) -> Candidates:
        """The run's candidates. After a change of data they regrow from the survivors' graphs."""

        def create() -> Candidates:
            nothing = np.empty(0, np.int16)
            size = len(run.data.variables)
            candidates = cls(merged(size, nothing, nothing.reshape(0, 1), np.empty(0), 0))
            survivors = [one.graph for one in (run.best, *run.population) if one and one.graph]
            candidates.grow(run, list(enumerate(run.constraints.required.parents)), survivors)
            return candidates

        return run.state("parent sets", create)

    def best_graph(self, order: np.ndarray) -> Dag:
        """The best graph that the lists offer in which every arc follows `order`."""
        chosen = self.lists.parents[start_walk(self.lists, order).choices]
        sizes = (chosen >= 0).sum(axis=1).tolist()
        return Dag.trusted(
            tuple([tuple(row[:n]) for row, n in zip(chosen.tolist(), sizes, strict=True)])
        )

    def score(self, order: np.ndarray) -> float:
        """The score of `best_graph(order)`."""
        return float(self.lists.scores[start_walk(self.lists, order).choices].sum())

    def explore(self, run: Run, graphs: Iterable[Dag]) -> bool:
        """Try the neighbours of the graphs' parent sets. Return whether any was new."""
        families = {
            family for graph in graphs for family in enumerate(graph.parents)
        } - self.explored
        required = run.constraints.required.parents
        smaller = {(v, without(own, p)) for v, own in families for p in own if p not in required[v]}
        bases = sorted((families | smaller) - self.extended)
        if bases:
            self.grow(run, bases)
        self.explored |= families
        return bool(bases)

    def try_pairs(self, run: Run) -> None:
        """Look for parents that tell nothing apart and much together, as those of XOR do."""
        self.pairs_tried = True
        data, allowed, required = (
            run.data,
            run.constraints.allowed,
            run.constraints.required.parents,
        )
        if float(data.cardinalities.sum()) ** 3 * (1 + data.rows / 2048) / 2 > PAIR_WORK:
            return
        # Such a trio shows from any of its members, so one direction of each pair is enough.
        one_way = allowed & ~np.triu(allowed.T)
        singles = {
            (child, (parent,))
            for parent, child in np.argwhere(one_way).tolist()
            if not required[child]
        }
        if run.constraints.max_parents > 1 and (bases := sorted(singles - self.extended)):
            self.grow(run, bases)

    def grow(self, run: Run, bases: Sequence[Family], graphs: Iterable[Dag] = ()) -> None:
        """List `bases`, those of their extensions that beat them, and the families of `graphs`."""
        plain = sorted(
            {*bases, *(family for graph in graphs for family in enumerate(graph.parents))}
        )
        queries = Queries.of(plain)
        found = [
            self.lists[1:4],
            (queries.children, queries.bases, np.array(run.families.many(plain))),
        ]
        step = max(SLAB // len(run.data.variables), 1)
        found += [_improving(run, bases[at : at + step]) for at in range(0, len(bases), step)]

        owners, parents, scores = zip(*found, strict=True)
        width = max(block.shape[1] for block in parents)
        stacked = np.full((sum(map(len, owners)), width), -1, np.int16)
        for block, end in zip(parents, np.cumsum([len(block) for block in parents]), strict=True):
            stacked[end - len(block) : end, : block.shape[1]] = block
        self.lists = merged(
            len(run.data.variables),
            np.concatenate(owners).astype(np.int16),
            stacked,
            np.rint(np.concatenate(scores) * GRID) / GRID,
            old=len(self.lists.scores),
        )
        self.extended.update(bases)


def _improving(run: Run, bases: Sequence[Family]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The owners, parents and scores of the sets that beat their base with one more parent."""
    floors = np.array(run.families.many(bases))
    scores = run.families.extensions(bases, run.constraints, floors)
    better = scores > floors[:, None] + 1 / GRID
    crowded = np.flatnonzero(better.sum(axis=1) > WIDTH)
    if len(crowded):
        better[crowded] &= scores[crowded] >= np.partition(scores[crowded], -WIDTH)[:, -WIDTH, None]
    which, added = np.nonzero(better)
    queries = Queries.of(bases)
    parents = np.column_stack([queries.bases[which], added]).astype(np.int16)
    parents.view(np.uint16).sort(axis=1)  # as unsigned, the padding sorts last
    return queries.children[which], parents, scores[which, added]
