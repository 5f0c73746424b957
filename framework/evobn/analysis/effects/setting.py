"""The rows and the graph that an effect is estimated from."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.design import ROLES
from evobn.data.preparing.encoding import encode
from evobn.data.preparing.pipeline import prepare, prepare_as
from evobn.data.timing import lag_name
from evobn.errors import DataError, GraphError
from evobn.findings import Findings
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag
from evobn.graphs.equivalence import Pdag
from evobn.graphs.named import NamedArc, dag_of, indexer, nodes_and_arcs
from evobn.networks.model import Model

Lags = dict[Hashable, tuple[Hashable, int]]


@dataclass(frozen=True)
class Setting:
    """A table, and a graph over its variables and any others, which come last."""

    data: Dataset
    names: tuple[Hashable, ...]
    dag: Dag
    pdag: Pdag
    """The same with its reversible arcs undirected."""
    is_learnt: bool
    """Whether it may lack weak arcs."""
    knowledge: Constraints | None = None
    """What the search was told, if the graph is a result's and can be learnt again."""

    @classmethod
    def of(
        cls, graph: Any, data: Dataset, cause: Hashable, required: Iterable[NamedArc]
    ) -> Setting:
        """With lags, the graph is repeated back to the time of the cause."""
        nodes, arcs = nodes_and_arcs(graph)
        reversible, required, steps = _reversible(graph), nodes_and_arcs(required)[1], 0
        is_static = False
        if data.timing:
            lags = data.timing.sources(data.names)
            steps = lags.get(data.names[indexer(data.names)(cause)], (None, 0))[1]
            data = _with_earlier_lags(data, steps)
            static = data.timing.static if data.timing else ()
            unrolled = partial(_unrolled, lags=lags, static=static, steps=steps)
            arcs, required = unrolled(arcs), unrolled(required)
            reversible = None if reversible is None else unrolled(reversible)
            if is_static := str(cause) in map(str, static):
                arcs = [*arcs, *_arcs_into_lags(arcs, lags, static)]
        known = set(map(str, data.names))
        ends = dict.fromkeys([*nodes, *(end for arc in arcs for end in arc)])
        names = (*data.names, *(node for node in ends if str(node) not in known))
        dag, index = dag_of(arcs, names), indexer(names)
        pdag = Pdag.from_arcs(
            len(names), [*dag.arcs, *((index(b), index(a)) for a, b in reversible or ())]
        )
        for a, b in dag_of(required, names, "The required arcs").arcs:
            if a not in pdag.undirected[b] | pdag.parents[b]:
                raise GraphError(
                    f"No equivalent graph has the arc {names[a]!r} -> {names[b]!r}. "
                    "Learn again with it required."
                )
            pdag.orient(a, b)
            pdag.propagate()
            if any(
                parent not in dag.parents[v] for v, own in enumerate(pdag.parents) for parent in own
            ):
                dag = pdag.to_dag(ranking=dag.arcs)
        knowledge = None
        is_searched = isinstance(graph, Findings) and graph.settings and not (steps or is_static)
        if (
            is_searched
            and names == data.names
            and not any(v.kind == "hidden" for v in data.variables)
        ):
            told = {
                key: graph.settings.get(key) or ()
                for key in ("required", "forbidden", "tiers", "forbid_within")
            }
            told["required"] = [*told["required"], *required]
            knowledge = Constraints.from_knowledge(
                names, [1] * len(names), max_parents=graph.settings.get("max_parents"), **told
            ).for_design(data)
        return cls(data, names, dag, pdag, reversible is not None, knowledge)

    @property
    def unmeasured(self) -> set[int]:
        """The variables that have no column, or nothing in it."""
        is_seen = self.data.codes.max(axis=1) > MISSING
        return set(range(len(self.names))) - set(is_seen.nonzero()[0].tolist())


def rows_for(graph: Any, table: Any, options: dict[str, Any]) -> Dataset:
    """Read a table as the graph's own was read, with its weights, experiments and lags."""
    if table is None:
        if not isinstance(graph, Findings) or (training := graph.training_data()) is None:
            raise DataError("Give a table: this graph has no training table on record.")
        return prepare(training, **options)
    if isinstance(table, Dataset) or not isinstance(graph, Findings | Model):
        return prepare(table, **options)
    timing, inherited = graph.timing, dict[str, Any]()
    lags = timing.sources(own.name for own in graph.variables) if timing else {}
    variables = [v for v in graph.variables if v.name not in lags and v.kind != "hidden"]
    if timing:
        inherited = {"lags": timing.lags, "time": timing.time, "unit": timing.unit}
    if "drop" not in options:
        inherited["keep"] = [own.name for own in variables]
    if isinstance(graph, Findings):
        if (known := graph.data) and known.targets and not options and not known.origin:
            # What the codes of a frame's experiments stood for is on record nowhere else.
            given = encode(table, variables).codes
            if np.array_equal(
                given, known.codes[list(map(known.names.index, (v.name for v in variables)))]
            ):
                return known
        inherited |= _design_of(graph, table, options)
    return prepare_as(variables, table, **inherited | options)


def _design_of(result: Findings, table: Any, options: dict[str, Any]) -> dict[str, Any]:
    weighing = {"frequency_weights", "sampling_weights"}
    if origin := result.origin:
        is_same = isinstance(table, str | Path) and Path(table).absolute() == Path(origin.path)
        shared = {*weighing, "interventions", "targets", "missing"}
        found = {key: own for key, own in origin.options.items() if is_same or key in shared}
    else:
        is_survey = result.data is not None and result.data.sampling_weights
        keys = {
            ROLES["interventions"]: "interventions",
            "the rows' weights": "sampling_weights" if is_survey else "frequency_weights",
        }
        found = {keys[why]: name for name, why in result.left_out.items() if why in keys}
    replaced = weighing if weighing & options.keys() else set()
    return {key: own for key, own in found.items() if key not in replaced}


def _reversible(graph: Any) -> list[NamedArc] | None:
    """The arcs that a search could not direct, or None for a graph that is the user's own."""
    if isinstance(graph, Findings):
        return list(graph.reversible)
    if isinstance(graph, Model):
        return [(graph.names[a], graph.names[b]) for a, b in graph.reversible] or None
    marked = list(graph.edges(data="reversible")) if hasattr(graph, "edges") else []
    return (
        [(a, b) for a, b, mark in marked if mark]
        if any(m is not None for *_, m in marked)
        else None
    )


def _unrolled(
    arcs: Iterable[NamedArc], lags: Lags, static: Collection[Hashable], steps: int
) -> list[NamedArc]:
    def earlier(name: Hashable, step: int) -> Hashable:
        series, lag = lags.get(name, (name, 0))
        return name if name in static else lag_name(series, lag + step)

    return [(earlier(a, step), earlier(b, step)) for a, b in arcs for step in range(steps + 1)]


def _arcs_into_lags(
    arcs: Iterable[NamedArc], lags: Lags, static: Collection[Hashable]
) -> list[NamedArc]:
    """What never changes has acted on the earlier steps too, so they carry a part of its effect."""
    links = nx.DiGraph((lags.get(a, (a, 0))[0], b) for a, b in arcs)
    reached = {own: nx.descendants(links, own) for own in static if own in links}
    return [(a, b) for a in reached for b, (series, _) in lags.items() if series in reached[a]]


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
        is_set |= {lag_name(name, step): own[rows] for name, own in data.is_set.items()}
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
