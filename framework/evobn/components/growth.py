"""The step between generations in which the lists of parent sets grow."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.run import Run
from evobn.graphs.dag import Dag, including, without
from evobn.scoring.lists import Entries, by_promise
from evobn.scoring.parent_sets import ParentSets, scored
from evobn.statistics.queries import Family, Queries

BROAD_GENERATIONS = 8
"""After these, the sets that are left to extend are large, slow to score, and seldom used."""
PAIR_WORK = 2e8
"""Every pair of parents is tried only if that takes fewer operations than this."""


class GrowParentSets(Operator):
    """Score new parent sets around those that the survivors' graphs use."""

    leaders: PositiveInt = 2
    """The neighbours of the sets in this many of the best graphs are always tried."""
    breadth: NonNegativeFloat = 2.0
    """Sets extended in each generation, for each variable. It shrinks late, and on long tables."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Leave the individuals as they are. The engine scores them again afterwards."""
        sets = run.parent_sets
        ranking = sorted(individuals, key=lambda one: -one.score)
        graphs = [one.graph for one in ranking if one.graph]
        bases = self._bases(graphs, run) if graphs else []
        sets.grow(scored(bases, run.families), run.families, run.constraints)
        if run.stagnation and not sets.pairs_tried:
            _try_pairs(run)
        return individuals

    def _bases(self, graphs: Sequence[Dag], run: Run) -> list[Family]:
        """The sets to extend: all that the leaders call for, and more while the budget lasts.

        Half of a budget that is left goes to the other graphs, and the rest to the sets that rank
        high in their lists, whether or not any ordering has let them be used yet.
        """
        sets, budget = run.parent_sets, self._budget(run)
        bases: set[Family] = set()
        for rank, graph in enumerate(dict.fromkeys(graphs)):
            if rank >= self.leaders and len(bases) >= budget // 2:
                break
            bases.update(_unextended(sets, _neighbours(graph, run)))
        if len(bases) < budget:
            lists = sets.lists
            entries = by_promise(lists)[: budget + len(sets.extended)]
            is_new = sets.is_unextended(lists.owners[entries], lists.parents.take(entries, axis=0))
            entries = entries[is_new][: budget - len(bases)]
            bases.update(zip(lists.owners[entries].tolist(), sets.parents(entries), strict=True))
        return sorted(bases)

    def _budget(self, run: Run) -> int:
        thrift = min(max(20_000 / run.data.rows, 0.25), 1)
        thrift *= min(BROAD_GENERATIONS / max(run.spent_in_round().generations, 1), 1) ** 2
        return int(self.breadth * thrift * len(run.data.variables))


def _neighbours(graph: Dag, run: Run) -> list[Family]:
    """The sets whose extensions add, drop or swap one of a family's parents.

    Those that turn an arc round within its family are proposed as they are.
    """
    sets, required, allowed = run.parent_sets, run.constraints.required, run.constraints.allowed
    new = sorted(set(enumerate(graph.parents)) - sets.explored)
    sets.explored.update(new)
    bases, turned = list(new), []
    for child, own in new:
        for parent in set(own).difference(required.parents[child]):
            bases.append((child, rest := without(own, parent)))
            theirs = including(rest, child)
            is_allowed = all(allowed.item(member, parent) for member in theirs)
            if is_allowed and set(required.parents[parent]).issubset(theirs):
                turned.append((parent, theirs))
    sets.propose(turned)
    return bases


def _unextended(sets: ParentSets, families: Sequence[Family]) -> Iterable[Family]:
    return compress(families, sets.is_unextended(*Queries.of(families)[:2])) if families else ()


def _try_pairs(run: Run) -> None:
    """Look for parents that tell nothing apart and much together, as those of XOR do."""
    sets, constraints, size = run.parent_sets, run.constraints, len(run.data.variables)
    sets.pairs_tried = True
    if size**3 / 2 * run.fitness.family_work(run.data) > PAIR_WORK:
        return
    # Such a trio shows from any of its members, so one direction of each pair is enough.
    allowed = constraints.allowed
    is_free = np.array([not parents for parents in constraints.required.parents])
    children, parents = np.nonzero((allowed & ~np.triu(allowed.T) & is_free).T)
    singles = run.families.extensions([(v, ()) for v in range(size)], constraints)
    bases = Entries(children, parents[:, None], singles[children, parents])
    is_new = np.isfinite(bases.scores) & sets.is_unextended(bases.owners, bases.parents)
    sets.grow(bases.part(is_new), run.families, constraints)
