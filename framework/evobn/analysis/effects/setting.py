"""The rows and the graphs that an effect is estimated from, and what is known of their order."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np
from pandas.api.types import is_list_like

from evobn.data.dataset import MISSING, Dataset
from evobn.data.timing import lag_name, meant_by
from evobn.engine.settings import KNOWLEDGE
from evobn.errors import DataError, GraphError
from evobn.findings import Findings
from evobn.graphs.adjustment import alternatives, ancestors, descendants, in_order, with_arc
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag
from evobn.graphs.equivalence import Pdag
from evobn.graphs.named import NamedArc, dag_of, indexer, named_arcs, nodes_and_arcs
from evobn.graphs.weighted import WeightedGraphs
from evobn.networks.model import Model


@dataclass(frozen=True)
class Setting:
    """A table, and graphs over its variables and any others, which come last."""

    data: Dataset
    names: tuple[Hashable, ...]
    cause: int
    outcome: int
    graphs: WeightedGraphs
    is_learnt: bool
    """Whether the graphs may lack weak arcs, and have others the wrong way round."""
    before: set[int]
    """What knowledge, an experiment or time puts before the cause of a learnt graph."""
    after: set[int]

    @classmethod
    def of(
        cls, graph: Any, data: Dataset, cause: Hashable, outcome: Hashable, required: Any
    ) -> Setting:
        """With lags, the graphs are repeated back to the time of the cause."""
        (nodes, arcs), required = nodes_and_arcs(graph), nodes_and_arcs(required)[1]
        present = _names(data, nodes)
        _check_ends(data, present, cause, outcome, _reversible(graph) is not None)
        steps = _Steps.of(data, present[indexer(present)(cause)])
        sampled, weights = _sampled(graph)
        arcs, *sampled = map(steps.unrolled, [arcs, *sampled])
        longer = _with_earlier_lags(data, steps.count) if steps.count else data
        ends = (end for arc in chain(arcs, *sampled) for end in arc)
        names = _names(longer, [*nodes, *ends])
        dag, index, reversible = dag_of(arcs, names), indexer(names), _reversible(graph)
        x, y = index(cause), index(outcome)

        def numbered(arcs: Iterable[NamedArc]) -> list[tuple[int, int]]:
            return [(index(a), index(b)) for a, b in arcs]

        if reversible is None:
            for a, b in set(numbered(required)) - set(dag.arcs):
                raise GraphError(
                    f"The graph that you gave has no arc {names[a]!r} -> {names[b]!r}."
                )
            return cls(longer, names, x, y, WeightedGraphs.of([dag]), False, set(), set())

        dags = [Dag.from_arcs(len(names), numbered(each)) for each in sampled]
        if not dags:
            turned = [(b, a) for a, b in numbered(steps.unrolled(reversible))]
            dags = alternatives(Pdag.from_arcs(len(names), [*dag.arcs, *turned]), x, y)
        known = _order(graph, data, present, steps.series, required)
        before, after = steps.order(*known, names)
        # Tiers let a path lead back through a variable that is in none of them.
        dags = [in_order(in_order(dag, before, {x}), {x}, after) for dag in dags]
        for arc in numbered(steps.unrolled(required)):
            dags = [with_arc(dag, *arc) for dag in dags]
        return cls(longer, names, x, y, WeightedGraphs.of(dags, weights), True, before, after)

    @cached_property
    def unmeasured(self) -> set[int]:
        """The variables that have no column, or nothing in it."""
        is_seen = self.data.codes.max(axis=1) > MISSING
        return set(range(len(self.names))) - set(is_seen.nonzero()[0].tolist())

    def share_leading(self, source: int, target: int) -> float:
        """The weight of the graphs that have a directed path from the one to the other."""
        leads = [dag.leads_to(source, [target]) for dag in self.graphs.dags]
        return round(float(np.dot(self.graphs.weights, leads)), 10)

    def present(self, variable: int) -> Hashable:
        """The name that knowledge calls a variable by, which for a lag is that of its series."""
        name, timing = self.names[variable], self.data.timing
        return timing.sources(self.names).get(name, (name, 0))[0] if timing else name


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
    if isinstance(graph, Findings) and graph.settings:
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
    if any(mark is not None for *_, mark in marked):
        return [(a, b) for a, b, mark in marked if mark]
    return None


def _order(
    graph: Any, data: Dataset, names: Sequence[Hashable], cause: Hashable, required: list[NamedArc]
) -> tuple[list[Hashable], list[Hashable]]:
    """What is known to come before a cause in the present step, and what after it."""
    settings, index = graph.settings if isinstance(graph, Findings) else {}, indexer(names)
    told: dict[str, Any] = {
        key: list(settings.get(key) or ()) for key in KNOWLEDGE if key != "max_parents"
    }
    told["required"] += required
    rules, x = Constraints.from_knowledge(names, [1] * len(names), **told), index(cause)
    allowed = rules.allowed.copy()
    allowed[:, data.is_given.nonzero()[0]] = False
    is_reached = np.arange(len(names)) == x
    while (more := allowed[is_reached].any(axis=0) & ~is_reached).any():
        is_reached |= more
    before = {*(~is_reached).nonzero()[0].tolist(), *ancestors(rules.required, [x])}
    after = descendants(rules.required, [x])
    tiers = {
        index(meant_by(name, names)[0]): place
        for place, tier in enumerate(told["tiers"])
        for name in tier
    }
    before |= {v for v, tier in tiers.items() if tier < tiers.get(x, 0)}
    after |= {v for v, tier in tiers.items() if tier > tiers.get(x, tier)}
    return [names[v] for v in before - {x}], [names[v] for v in after - before]


@dataclass(frozen=True)
class _Steps:
    """From the present back to the step of the cause, which is so many steps earlier."""

    series: Hashable
    count: int
    lags: dict[Hashable, tuple[Hashable, int]]
    static: tuple[Hashable, ...]

    @classmethod
    def of(cls, data: Dataset, cause: Hashable) -> _Steps:
        lags = data.timing.sources(data.names) if data.timing else {}
        return cls(*lags.get(cause, (cause, 0)), lags, data.timing.static if data.timing else ())

    def earlier(self, name: Hashable, steps: int) -> Hashable:
        series, lag = self.lags.get(name, (name, 0))
        return name if name in self.static else lag_name(series, lag + steps)

    def unrolled(self, arcs: list[NamedArc]) -> list[NamedArc]:
        """The arcs in each step. What never changes has acted on the earlier steps too."""
        if self.series in self.static:
            links = nx.DiGraph((self.lags.get(a, (a, 0))[0], b) for a, b in arcs)
            reached = {a: nx.descendants(links, a) for a in self.static if a in links}
            return arcs + [
                (a, b) for a in reached for b in self.lags if self.lags[b][0] in reached[a]
            ]
        steps = range(self.count + 1)
        return [(self.earlier(a, step), self.earlier(b, step)) for a, b in arcs for step in steps]

    def order(
        self, before: list[Hashable], after: list[Hashable], names: Sequence[Hashable]
    ) -> tuple[set[int], set[int]]:
        """An order within the present step, moved to that of the cause. Later steps follow it."""
        later = {self.earlier(name, self.count) for name in after}
        later |= {lag_name(a, step) for a, _ in self.lags.values() for step in range(self.count)}
        if self.series in self.static:
            later |= self.lags.keys()
        earlier = {self.earlier(name, self.count) for name in before} - later
        return (
            {v for v, name in enumerate(names) if name in earlier},
            {v for v, name in enumerate(names) if name in later},
        )


def _with_earlier_lags(data: Dataset, steps: int) -> Dataset:
    """Lag the oldest lags further, and mark the lags that were set. Rows without them go."""
    assert data.timing is not None
    assert data.timeline is not None
    places, oldest = data.timeline[1], data.timing.lags
    row_at = np.full(places.max() + steps + 1, -1)
    row_at[places] = np.arange(data.rows)
    variables, codes = list(data.variables), list(data.codes)
    numbers, is_set, is_known = dict(data.numbers), dict(data.is_set), np.ones(data.rows, bool)
    for step in range(1, steps + 1):
        is_known &= (rows := row_at[places - step]) >= 0
        is_set |= {lag_name(name, step): mask[rows] for name, mask in data.is_set.items()}
        for name, (series, lag) in data.timing.sources(data.names).items():
            if lag == oldest:
                v = data.names.index(name)
                variables.append(replace(variables[v], name=lag_name(series, lag + step)))
                codes.append(data.codes[v, rows])
                if name in data.numbers:
                    numbers[variables[-1].name] = data.numbers[name][rows]
    longer = replace(data, variables=tuple(variables), codes=np.array(codes), numbers=numbers)
    timing = replace(data.timing, lags=oldest + steps)
    return replace(longer, is_set=is_set, timing=timing).take(is_known.nonzero()[0])
