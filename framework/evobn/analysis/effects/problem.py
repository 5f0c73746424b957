"""The rows and the graphs that an effect is estimated from, and what is known of their order."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from evobn.analysis.effects.steps import Steps
from evobn.data.dataset import MISSING, Dataset
from evobn.data.timing import meant_by
from evobn.engine.settings import KNOWLEDGE
from evobn.errors import DataError, GraphError
from evobn.findings import Findings
from evobn.graphs.adjustment import alternatives, ancestors, descendants, in_order, with_arc
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import Pdag
from evobn.graphs.named import NamedArc, dag_of, indexer, named_arcs, nodes_and_arcs
from evobn.graphs.weighted import WeightedGraphs
from evobn.networks.model import Model


class Problem:
    """A table, and graphs over its variables and any others, which come last.

    With lags, the graphs are repeated back to the time of the cause.
    """

    def __init__(
        self, graph: Any, data: Dataset, cause: Hashable, outcome: Hashable, required: Any
    ) -> None:
        (nodes, arcs), required = nodes_and_arcs(graph), nodes_and_arcs(required)[1]
        present, reversible = _names(data, nodes), _reversible(graph)
        self.is_learnt = reversible is not None
        """Whether the graphs may lack weak arcs, and have others the wrong way round."""
        _check_ends(data, present, cause, outcome, self.is_learnt)
        steps = Steps(data, present[indexer(present)(cause)])
        sampled, weights = _sampled(graph)
        arcs, *sampled = map(steps.unrolled, [arcs, *sampled])
        self.data = steps.table()
        self.names = names = _names(self.data, chain(nodes, *arcs, *chain(*sampled)))
        dag, index = dag_of(arcs, names), indexer(names)
        self.cause, self.outcome = x, y = index(cause), index(outcome)
        seen = np.flatnonzero(self.data.codes.max(axis=1) > MISSING).tolist()
        self.unmeasured = set(range(len(names))).difference(seen)
        """The variables that have no column, or nothing in it."""
        self.before, self.after = set[int](), set[int]()
        """What knowledge, an experiment or time puts before and after a learnt graph's cause."""

        def numbered(arcs: Iterable[NamedArc]) -> list[Arc]:
            return [(index(a), index(b)) for a, b in arcs]

        if reversible is None:
            for a, b in named_arcs(set(numbered(required)) - set(dag.arcs), names):
                raise GraphError(f"The graph that you gave has no arc {a!r} -> {b!r}.")
            self.graphs = WeightedGraphs.of([dag])
            return
        dags = [Dag.from_arcs(len(names), numbered(each)) for each in sampled]
        if not dags:
            turned = [(b, a) for a, b in numbered(steps.unrolled(reversible))]
            dags = alternatives(Pdag.from_arcs(len(names), [*dag.arcs, *turned]), x, y)
        known = _order(graph, data, present, steps.series, required)
        self.before, self.after = steps.order(*known, names)
        # Tiers let a path lead back through a variable that is in none of them.
        dags = [in_order(in_order(dag, self.before, {x}), {x}, self.after) for dag in dags]
        for arc in numbered(steps.unrolled(required)):
            dags = [with_arc(dag, *arc) for dag in dags]
        self.graphs = WeightedGraphs.of(dags, weights)

    def share_leading(self, source: int, target: int) -> float:
        """The weight of the graphs that have a directed path from the one to the other."""
        leads = [dag.leads_to(source, [target]) for dag in self.graphs.dags]
        return round(float(np.dot(self.graphs.weights, leads)), 10)

    def present(self, variable: int) -> Hashable:
        """The name that knowledge calls a variable by, which for a lag is that of its series."""
        return Steps(self.data, self.names[variable]).series


def _names(data: Dataset, nodes: Iterable[Hashable]) -> tuple[Hashable, ...]:
    known = set(map(str, data.names))
    return *data.names, *(node for node in dict.fromkeys(nodes) if str(node) not in known)


def _check_ends(
    data: Dataset, names: Sequence[Hashable], cause: Hashable, outcome: Hashable, is_learnt: bool
) -> None:
    for name in cause, outcome:
        if is_list_like(name) and not (isinstance(name, tuple) and name in names):
            raise DataError(
                "An effect has one cause and one outcome. To set several variables at once, ask "
                "the network: query(outcome, do={cause: value, other: value})."
            )
        if why := data.left_out.get(name):
            raise DataError(f"{name!r} was left out of the table: {why}.")
    ends = list(map(indexer(names), (cause, outcome)))
    if ends[0] == ends[1]:
        raise DataError(f"{cause!r} is both the cause and the outcome.")
    for end in ends:
        if end >= len(data.names) or data.codes[end].max() == MISSING:
            raise DataError(
                f"The table has no cell of {names[end]!r}, so no adjustment, instrument or front "
                "door can show this effect. For a hidden variable, ask the network instead: "
                "query(outcome, do={cause: value})."
            )
        if data.is_constant[end]:
            raise DataError(f"{names[end]!r} has one value, so the table can show no effect.")
    if is_learnt and (data.is_earlier & ~data.is_lag)[ends].all():
        raise DataError(
            f"Neither {cause!r} nor {outcome!r} changes within a unit, so no arc was sought "
            "between them. Learn without lags from a table with one row for each unit."
        )


def _sampled(graph: Any) -> tuple[list[list[NamedArc]], Sequence[float] | None]:
    """The weighted graphs of a search's result, if it has several or can still sample them."""
    if isinstance(graph, Findings) and not graph.is_given:
        with suppress(DataError):
            found, names = graph.weighted or graph.weigh(), graph.sorted_names
            if len(found.dags) > 1:
                return [named_arcs(dag.arcs, names) for dag in found.dags], found.weights
    return [], None


def _reversible(graph: Any) -> list[NamedArc] | None:
    """The arcs that a search could not direct, or None for a graph that the user drew."""
    if isinstance(graph, Model):
        return named_arcs(graph.reversible, graph.names) if graph.is_learnt else None
    if isinstance(graph, Findings):
        return list(graph.reversible)
    marked = list(graph.edges(data="reversible")) if hasattr(graph, "edges") else []
    is_learnt = any(mark is not None for *_, mark in marked)
    return [(a, b) for a, b, mark in marked if mark] if is_learnt else None


def _order(
    graph: Any, data: Dataset, names: Sequence[Hashable], cause: Hashable, required: list[NamedArc]
) -> tuple[list[Hashable], list[Hashable]]:
    """What is known to come before a cause in the present step, and what after it."""
    settings, index = graph.settings if isinstance(graph, Findings) else {}, indexer(names)
    keys = [key for key in KNOWLEDGE if key != "max_parents"]
    told: dict[str, Any] = {key: list(settings.get(key) or ()) for key in keys}
    told["required"] += required
    rules, x = Constraints.from_knowledge(names, [1] * len(names), **told), index(cause)
    allowed = rules.allowed.copy()
    allowed[:, data.is_given.nonzero()[0]] = False
    is_reached = np.arange(len(names)) == x
    while (more := allowed[is_reached].any(axis=0) & ~is_reached).any():
        is_reached |= more
    before = {*(~is_reached).nonzero()[0].tolist(), *ancestors(rules.required, [x])}
    after = descendants(rules.required, [x])
    tiers: dict[int, int] = {}
    for place, members in enumerate(told["tiers"]):
        tiers |= {index(meant_by(name, names)[0]): place for name in members}
    before |= {v for v, tier in tiers.items() if tier < tiers.get(x, 0)}
    after |= {v for v, tier in tiers.items() if tier > tiers.get(x, tier)}
    return [names[v] for v in before - {x}], [names[v] for v in after - before]
