"""What the graphs say to adjust for, if the cause comes first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from evobn.analysis.effects.contrast import Subgroup
from evobn.analysis.effects.problem import Problem
from evobn.errors import GraphError, listed, nearest_to
from evobn.graphs.adjustment import (
    adjustment_set,
    ancestors,
    blocks_back_doors,
    causal_nodes,
    front_door,
    in_order,
    instruments,
    with_arc,
)
from evobn.graphs.dag import Dag
from evobn.graphs.weighted import FIRM

SLIGHT = 0.025
"""A smaller share of the graphs, or of the rows, is not worth a word."""

MOST_SETS = 20
"""Of more sets, so many are drawn in proportion to their weights."""


class Adjustment(NamedTuple):
    """A set to adjust for, and the experiments that bear on it."""

    variables: tuple[int, ...]
    cutting: frozenset[int]
    """Rows in which one of these was set are left out, since that cuts the effect."""
    disturbing: frozenset[int]
    """Setting one of these changes the `variables`."""


Weights = dict[Adjustment | None, float]
"""Of each set. None stands for the graphs in which no set will do."""


def adjustments(problem: Problem, subgroup: Subgroup, chosen: set[int] | None) -> Weights:
    """The sets that the graphs give.

    What is known to precede the cause does no harm. So each set has all of that which some graphs
    ask for, and the sets differ only where the order is in doubt. What defines the subgroup can
    confound it too, if it still varies there.
    """
    x, y, targets = problem.cause, problem.outcome, frozenset(problem.data.targets)
    given = subgroup.variables
    before = problem.before | given if problem.is_learnt else None
    graphs = list(_forwards(problem, given))
    sets = [
        adjustment_set(dag, x, y, problem.unmeasured, given, before) if chosen is None else chosen
        for dag, _ in graphs
    ]
    asked = _demand((members or (), w) for members, (_, w) in zip(sets, graphs, strict=True))
    shared = {v for v in problem.before if asked[v] >= 1 - FIRM}
    weights: Weights = defaultdict(float)
    for (dag, weight), members in zip(graphs, sets, strict=True):
        if members is None:
            weights[None] += weight
            continue
        variables = tuple(sorted(members - problem.before | shared | subgroup.ranging))
        cutting = targets and targets & causal_nodes(dag, x, y)
        weights[Adjustment(variables, cutting, targets & ancestors(dag, variables))] += weight
    return weights


def affordable(weights: Weights) -> Weights:
    """All the sets, heaviest first, or a draw of them."""
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    if len(ranked) <= MOST_SETS:
        return {member: weights[member] for member in ranked}
    edges = np.cumsum([weights[member] for member in ranked])
    drawn = Counter(edges.searchsorted((np.arange(MOST_SETS) + 0.5) / MOST_SETS).tolist())
    return {ranked[place]: count / MOST_SETS for place, count in drawn.items()}


def all_first(weights: Weights) -> Adjustment:
    """The set of every variable that more than a slight share of the graphs adjust for.

    A cause that stands in for what some confounders share looks like the parent of all but one,
    since that spares the arcs among them. They may all come first, though no graph says so.
    """
    sets = [x for x in weights if x]
    asked = _demand((member.variables, weights[member]) for member in sets)
    return Adjustment(
        tuple(v for v in sorted(asked) if asked[v] >= SLIGHT),
        max(sets, key=weights.__getitem__).cutting,
        frozenset[int]().union(*(x.disturbing for x in sets)),
    )


def _demand(sets: Iterable[tuple[Iterable[int], float]]) -> defaultdict[int, float]:
    """The weight of the sets that hold each variable."""
    asked = defaultdict[int, float](float)
    for members, weight in sets:
        for variable in members:
            asked[variable] += weight
    return asked


def is_confounded(problem: Problem, fixed: set[int]) -> bool:
    """Whether these variables leave a back-door path open in most of the graphs."""
    x, y = problem.cause, problem.outcome
    return sum(w for dag, w in _forwards(problem) if blocks_back_doors(dag, [x], y, fixed)) < 0.5


def unidentified(problem: Problem) -> GraphError:
    """The refusal where no set will do. It names the method that would, if one would."""
    x, y, names, unmeasured = problem.cause, problem.outcome, problem.names, problem.unmeasured
    dags = (dag for dag, _ in _forwards(problem))
    dag = next((dag for dag in dags if adjustment_set(dag, x, y, unmeasured) is None), None)
    dag = dag or problem.graphs.dags[0]
    ways = [
        f"{way} {listed(names[v] for v in means)}"
        for way, find in (("the front door through", front_door), ("the instrument", instruments))
        if (means := find(dag, x, y, unmeasured))
    ]
    advice = "The graph has no instrument for it, and no front door."
    if ways:
        advice = (
            f"DoWhy can estimate it by {', or by '.join(ways)}. `evobn.to_dowhy` (evobn export "
            "GRAPH graph.gml) writes the graph for it."
        )
    advice = " ".join([advice, *mistyped(problem)])
    hidden = listed(names[v] for v in sorted(unmeasured & ancestors(dag, [x])))
    return GraphError(
        f"No adjustment gives the effect of {names[x]!r} on {names[y]!r}, since the table has no "
        f"cell of {hidden}, on a back-door path between them. {advice}"
    )


def mistyped(problem: Problem) -> Iterator[str]:
    """Name the nodes of a drawn graph that are no columns, but resemble one that it lacks."""
    data, drawn = problem.data, {v for arc in problem.graphs.dags[0].arcs for v in arc}
    spare = [name for v, name in enumerate(data.names) if v not in drawn]
    for name in () if problem.is_learnt else problem.names[len(data.names) :]:
        if name not in data.left_out and (nearest := nearest_to(name, spare)) is not None:
            yield f"{name!r} has no column, so it counts as unmeasured. Did you mean {nearest!r}?"


def _forwards(problem: Problem, given: Collection[int] = ()) -> Iterator[tuple[Dag, float]]:
    """Each graph and its weight. A learnt one gets the order: `given`, the cause, the outcome."""
    x, y = problem.cause, problem.outcome
    for dag, weight in zip(problem.graphs.dags, problem.graphs.weights, strict=True):
        yield with_arc(in_order(dag, {*given}, {x, y}), x, y) if problem.is_learnt else dag, weight
