"""The step between generations in which the lists of parent sets grow."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.run import Run
from evobn.graphs.dag import Dag
from evobn.graphs.equivalence import cpdag
from evobn.scoring import neighbourhoods as near
from evobn.scoring.enumeration import enumerate_sets
from evobn.scoring.lists import Entries, by_promise
from evobn.scoring.neighbourhoods import Sets
from evobn.scoring.parent_sets import scored
from evobn.scoring.set_searches import beam_search, grow_shrink, trio_search
from evobn.statistics.queries import NOBODY

FEW_VARIABLES = 20
"""Up to so many, every variable is a candidate parent of every other."""
FIRST_CANDIDATES, LATER_CANDIDATES = 12, 4
"""The members of so many of a variable's best sets become its candidates."""
WIDE_GENERATION, JOINT_GENERATION = 3, 5
"""When these searches are made at the latest. They wait for a graph that has nearly settled."""
BROAD_GENERATIONS = 8
"""After these, the sets that are left to extend are large, slow to score, and seldom used."""
WORK = 1.5e8
"""What a search that is not sure to pay may spend, in the units of `family_work`."""
BEAM_WIDTH = 12
DENSE = 2
"""Parents for each variable."""


class GrowParentSets(Operator):
    """Score new parent sets around those that the survivors' graphs use."""

    leaders: PositiveInt = 2
    """Sets are sought around this many of the best graphs."""
    breadth: NonNegativeFloat = 2.0
    """Other listed sets extended in a generation, for each variable. It shrinks as time goes on."""
    joint: bool = True
    """Also look, once, for parents that tell little apart and much together."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Leave the individuals as they are. The engine scores them again afterwards."""
        if run.fitness.listed:
            return individuals
        sets, age = run.parent_sets, run.spent_in_round().generations
        ranking = sorted(individuals, key=lambda one: -one.score)
        graphs = list(dict.fromkeys(one.graph for one in ranking if one.graph))
        leaders, found = graphs[: self.leaders], list[Entries]()
        if leaders and (leaders != sets.exhausted or run.stagnation == 1):
            _nominate_listed(run)
            if run.stagnation or age == WIDE_GENERATION:
                found += _by_every_variable(leaders[0], run) + _by_changes(leaders[0], run)
            if (
                self.joint
                and not sets.joint_searched
                and (run.stagnation or age >= JOINT_GENERATION)
            ):
                found += _jointly(leaders[0], run) + _all_pairs(run)
            found += _for_each_order(graphs, run) if self.breadth else []
            found += self._by_candidates(leaders, run)
            found += _grown_and_shrunk(leaders[0], run) if found else []
            sets.exhausted = [] if found else leaders
        sets.add(found, run.families)
        return individuals

    def _by_candidates(self, leaders: list[Dag], run: Run) -> list[Entries]:
        """Extend the sets around the leaders, and those that rank high in their lists."""
        sets, of_leaders = run.parent_sets, list(map(near.families, leaders))
        best, every = of_leaders[0], Sets.joined(*of_leaders)
        sets.nominate(*near.blankets(every))
        rest, dropped = near.less_one(every)
        around = [every, rest, near.turned(rest, dropped), near.behind(best).no_larger_than(6)]
        if run.stagnation or run.spent_in_round().generations <= WIDE_GENERATION:
            around.append(near.in_blankets(best))
        if budget := self._budget(run):
            ranked = by_promise(sets.lists)
            listed = sets.pending(Sets(sets.lists.owners[ranked], sets.lists.parents[ranked]))
            around.append(listed.part(slice(budget)))
        return sets.extend(Sets.joined(*around), run.families, run.constraints)

    def _budget(self, run: Run) -> int:
        thrift = min(max(20_000 / run.data.rows, 0.25), 1)
        thrift *= min(BROAD_GENERATIONS / max(run.spent_in_round().generations, 1), 1) ** 2
        return int(self.breadth * thrift * len(run.data.variables))


def _by_every_variable(graph: Dag, run: Run) -> list[Entries]:
    """Extend the graph's sets by all variables and, where that is cheap, the sets near them."""
    if len(graph) <= FEW_VARIABLES:
        return []
    bases = near.families(graph)
    if len(graph) ** 2 * run.fitness.family_work(run.data) < WORK:
        bases = Sets.joined(bases, near.less_one(bases)[0], near.behind(bases).no_larger_than(3))
    found = run.parent_sets.extend(
        bases, run.families, run.constraints, True, _some_order(graph, run)
    )
    _nominate(found[1:], run)
    return found


def _by_changes(graph: Dag, run: Run) -> list[Entries]:
    """Add two steps of a drifting series at once. Its change may tell what neither does alone."""
    if not len(pairs := run.data.changes):
        return []
    held, series = near.families(graph), run.data.series
    children, places = np.nonzero(
        ~run.data.is_given[:, None] & (series[:, None] != series[pairs[:, 0]])
    )
    sets = Sets.of(children, np.column_stack([held.parents[children], pairs[places]]))
    entries = scored(sets.legal(run.constraints), run.families)
    return [entries.part(entries.scores > run.families.of_arrays(*held)[entries.owners])]


def _for_each_order(graphs: list[Dag], run: Run) -> list[Entries]:
    """On a dense table, extend the sets of every survivor by all variables.

    So many sets pay there that the best few, around the best graphs, suit no other ordering.
    """
    found, size = list[Entries](), len(graphs[0])
    if len(graphs[0].arcs) < DENSE * size or not run.fitness.reads_counts:
        return found
    affordable = WORK / run.fitness.family_work(run.data) / size
    for graph in graphs:
        rest, dropped = near.less_one(held := near.families(graph))
        bases = run.parent_sets.pending(Sets.joined(held, rest, near.turned(rest, dropped)), True)
        if (affordable := affordable - len(bases.owners)) < 0:
            break
        order = _some_order(graph, run)
        found += run.parent_sets.extend(bases, run.families, run.constraints, True, order)
    return found


def _some_order(graph: Dag, run: Run) -> list[int]:
    """A random ordering in which each variable follows its parents."""
    keys = run.rng.random(len(graph))
    for child in (order := graph.order()):
        keys[child] = max(keys[v] for v in (child, *graph.parents[child]))
    return sorted(order, key=keys.item)


def _grown_and_shrunk(graph: Dag, run: Run) -> list[Entries]:
    """The best sets for the graph's order, and for orders in which some arc is turned round.

    A regression can afford many parents, and would need a generation for each.
    """
    if not run.families.is_linear:
        return []
    held, usable = near.families(graph), ~_descendants(graph)
    rest, parents = near.less_one(held)
    chosen = run.rng.permutation(len(parents))[: len(graph)]
    (children, others), parents = rest.part(chosen), parents[chosen]
    after_child = Sets.of(parents, np.column_stack([others, children, held.parents[parents]]))
    before_parent = Sets.of(children, np.where(usable[parents[:, None], others], others, NOBODY))
    sets, places = (
        Sets.joined(held, after_child, before_parent),
        np.r_[held.owners, children, parents],
    )
    is_legal = run.constraints.admit(*sets)
    sets, pools = sets.part(is_legal), usable[places[is_legal]]
    if len(graph) ** 2 * run.fitness.family_work(run.data) > WORK / 50:
        pools &= (run.parent_sets.candidates > 0)[sets.owners]
    return grow_shrink(sets, pools, run.families, run.constraints)


def _descendants(graph: Dag) -> np.ndarray:
    """True at `[a, b]` where a path leads from `a` to `b`."""
    reached = np.eye(len(graph), dtype=bool)
    for child in graph.order()[::-1]:
        for parent in graph.parents[child]:
            reached[parent] |= reached[child]
    return reached


def _jointly(graph: Dag, run: Run) -> list[Entries]:
    """The sets that pay only as a whole, each also with its arcs turned round."""
    sets, scores, constraints = run.parent_sets, run.families, run.constraints
    sets.joint_searched = True
    affordable = WORK / run.fitness.family_work(run.data)
    # A variable with such parents has no others in the graph, or none that must point its way.
    roots = np.flatnonzero([not parents for parents in cpdag(graph, constraints).parents])
    width = min(int(affordable / 8 / (len(roots) * len(graph))), BEAM_WIDTH)
    found = beam_search(roots, width, scores, constraints) if width else []
    found += trio_search(
        _trio_members(graph, roots, affordable, run), sets.lists, scores, constraints
    )

    alone = scores.of_arrays(*near.families(constraints.required))
    paying = [entries.part(entries.scores > alone[entries.owners]) for entries in found]
    if not any(len(entries.owners) for entries in paying):
        return []
    turned = near.turned(*near.less_one(Sets.joined(*(entries.sets for entries in paying))))
    return [*paying, scored(turned.legal(constraints), scores)]


def _all_pairs(run: Run) -> list[Entries]:
    """Among few variables, every set of one or two parents, which no shortcut then passes over."""
    size = len(run.data.variables)
    if size > FEW_VARIABLES or size**3 * run.fitness.family_work(run.data) > WORK / 8:
        return []
    limited = replace(run.constraints, max_parents=min(run.constraints.max_parents, 2))
    return [enumerate_sets(run.families, limited, run.counter)]


def _trio_members(graph: Dag, roots: np.ndarray, affordable: float, run: Run) -> np.ndarray:
    """All variables if their trios are cheap, or else the roots, or else the unjoined ones."""
    varying, most = np.flatnonzero(~run.data.is_constant), int((6 * affordable) ** (1 / 3))
    if len(varying) ** 3 < most**3 / 2:
        return varying
    if len(members := np.intersect1d(varying, roots)) > most:
        members = np.setdiff1d(varying, np.array(graph.arcs, int))
    if len(members) > most:
        run.notice(
            f"{len(members):,} variables are joined to nothing. Parents that tell nothing apart, "
            f"as in XOR, were sought among only {most} of them."
        )
    return members[:most]


def _nominate_listed(run: Run) -> None:
    sets, size = run.parent_sets, len(run.data.variables)
    if size <= FEW_VARIABLES:
        sets.nominate(*np.indices((size, size)).reshape(2, -1))
        return
    lists, most = sets.lists, FIRST_CANDIDATES if sets.candidates is None else LATER_CANDIDATES
    is_best = np.arange(len(lists.owners)) - lists.starts[lists.owners] < most
    _nominate([Entries(*lists[:3]).part(is_best)], run)


def _nominate(found: Iterable[Entries], run: Run) -> None:
    """The members of these sets become their variable's candidates, and it becomes theirs."""
    if sets := [entries.sets for entries in found]:
        owners, parents = Sets.joined(*sets)
        rows, slots = np.nonzero(parents >= 0)
        ends = owners[rows], parents[rows, slots]
        run.parent_sets.nominate(np.concatenate(ends), np.concatenate(ends[::-1]))
