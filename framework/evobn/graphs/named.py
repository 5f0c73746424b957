"""Between the user's graphs, whose nodes have names, and `Dag`s, whose nodes have numbers."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.timing import Timing, series_of
from evobn.errors import GraphError, unknown
from evobn.graphs.dag import Dag, parent_sets, topological_order

NamedArc = tuple[Hashable, Hashable]


def indexer(names: Sequence[Hashable]) -> Callable[[Hashable], int]:
    """Make a function that finds a variable by its name, or by its name as text."""
    places: dict[Hashable, int] = {str(name): place for place, name in enumerate(names)}
    places |= {name: place for place, name in enumerate(names)}

    def index(name: Hashable) -> int:
        place = places.get(name, places.get(str(name))) if isinstance(name, Hashable) else None
        if place is None:
            if (series := series_of(name)) and series in places:
                raise GraphError(
                    f"{name!r} is a lag of {series!r}. Give --lags (lags=) large enough to make "
                    "it. A column that never changes within a unit has no lags."
                )
            raise GraphError(unknown("variable", name, names))
        return place

    return index


def nodes_and_arcs(graph: Any) -> tuple[list[Hashable], list[NamedArc]]:
    """Read a graph of networkx or pyAgrum, a list of arcs, or anything whose `.graph` is one."""
    if hasattr(graph, "idFromName") and hasattr(graph, "variable"):  # pyAgrum numbers its nodes
        names = {node: graph.variable(node).name() for node in sorted(graph.nodes())}
        return list(names.values()), [(names[a], names[b]) for a, b in sorted(graph.arcs())]
    if not hasattr(graph, "edges"):
        graph = getattr(graph, "graph", graph)
    if hasattr(graph, "to_directed"):
        return list(graph.nodes), list(graph.to_directed(as_view=True).edges())
    arcs = list(graph) if isinstance(graph, Iterable) else [graph]
    if any(not isinstance(arc, tuple | list) or len(arc) != 2 for arc in arcs):
        raise GraphError(f"Expected a networkx.DiGraph or (from, to) pairs, not {graph!r:.60}.")
    return list(dict.fromkeys(end for arc in arcs for end in arc)), [(a, b) for a, b in arcs]


def with_nodes(graph: Any) -> tuple[Any, list[Hashable]]:
    """The graph, in a form that can be read again, and its nodes."""
    graph = list(graph) if isinstance(graph, Iterator) else graph
    return graph, nodes_and_arcs(graph)[0]


def dag_of(graph: Any, names: Sequence[Hashable], what: str = "The arcs") -> Dag:
    """Number the user's graph by `names`. Variables that it does not mention are isolated.

    Args:
        what: How an error about a cycle names the arcs.
    """
    index = indexer(names)
    nodes, arcs = nodes_and_arcs(graph)
    places = {node: index(node) for node in nodes}
    parents = parent_sets(len(names), [(places[a], places[b]) for a, b in arcs])
    topological_order(parents, names, what)
    return Dag(parents)


def named_arcs(arcs: Iterable[tuple[int, int]], names: Sequence[Hashable]) -> list[NamedArc]:
    """Give numbered arcs their names back."""
    return [(names[parent], names[child]) for parent, child in arcs]


def digraph(names: Iterable[Hashable], arcs: Iterable[NamedArc]) -> Any:
    """Build a `networkx.DiGraph`."""
    import networkx as nx  # slow to import, and the command can do without it

    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    graph.add_edges_from(arcs)
    return graph


def matrix_of(arcs: Iterable[NamedArc], names: Sequence[Hashable]) -> np.ndarray:
    """1 at `[parent, child]` for each arc, and 0 elsewhere."""
    index, matrix = indexer(names), np.zeros((len(names),) * 2)
    for parent, child in arcs:
        matrix[index(parent), index(child)] = 1
    return matrix


def links(arcs: Iterable[NamedArc], names: Iterable[Hashable], timing: Timing) -> pd.DataFrame:
    """A row for each arc: the series that it leaves, how many steps earlier, and the child."""
    sources = timing.sources(names)
    rows = [(*sources.get(parent, (parent, 0)), child) for parent, child in arcs]
    return pd.DataFrame(rows, columns=["from", "lag", "to"], dtype=object).astype({"lag": int})
