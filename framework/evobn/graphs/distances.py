"""How far one graph is from another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from evobn.errors import GraphError, listed, notify
from evobn.extras import optional
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import NamedArc, dag_of, indexer, named_arcs, nodes_and_arcs


@dataclass(frozen=True)
class Distance:
    """The errors of a graph against the truth, each counted once for a pair of variables."""

    cpdag: int
    """Pairs that differ between the two equivalence classes."""
    dag: int
    """Added, deleted and reversed arcs together."""
    skeleton: int
    """Added and deleted arcs together."""
    added: int
    """Edges that the truth lacks."""
    deleted: int
    """True edges that the graph lacks."""
    reversed: int
    """Edges that both have, with different directions."""
    precision: float
    """The share of the graph's edges that the truth has, whatever their direction."""
    recall: float
    """The share of the true edges that the graph has."""
    f1: float
    """The harmonic mean of `precision` and `recall`."""
    direction_precision: float
    """The share of the directed arcs in the graph's class that are directed so in the true one."""
    direction_recall: float
    """The share of the directed arcs in the true class that are directed so in the graph's."""
    direction_f1: float
    """The harmonic mean of `direction_precision` and `direction_recall`."""


def distance(graph: Any, truth: Any) -> Distance:
    """Compare two graphs, results or networks. One with two-way arcs is taken as a CPDAG."""
    names, found, true = aligned(graph, truth)
    added, deleted = len(_pairs(found) - _pairs(true)), len(_pairs(true) - _pairs(found))
    differing = len(_pairs(set(found) ^ set(true)))
    found_class, true_class = equivalence_class(found, names), equivalence_class(true, names)
    return Distance(
        len(_pairs(found_class ^ true_class)),
        differing,
        added + deleted,
        added,
        deleted,
        differing - added - deleted,
        *_retrieval(_pairs(found), _pairs(true)),
        *_retrieval(_directed(found_class), _directed(true_class)),
    )


def sid(graph: Any, truth: Any) -> int:
    """Peters and Bühlmann's structural intervention distance, between two acyclic graphs.

    It counts the ordered pairs of variables for which adjusting for the cause's parents in
    `graph` would give a wrong effect.
    """
    gadjid = optional("gadjid", "The structural intervention distance")
    names, found, true = aligned(graph, truth)
    guess, real = (dag_of(arcs, names).matrix().astype("int8") for arcs in (found, true))
    return gadjid.sid(real, guess, "from row to column")[1] if len(names) > 1 else 0


def _retrieval(found: set[Any], true: set[Any]) -> tuple[float, float, float]:
    """Precision, recall and F1. Two empty sets agree, and one empty set gets nothing right."""
    if not (found and true):
        agreement = float(found == true)
        return agreement, agreement, agreement
    hits = len(found & true)
    return hits / len(found), hits / len(true), 2 * hits / (len(found) + len(true))


def _directed(arcs: set[NamedArc]) -> set[NamedArc]:
    return {(a, b) for a, b in arcs if (b, a) not in arcs}


def aligned(graph: Any, truth: Any) -> tuple[list[Hashable], list[NamedArc], list[NamedArc]]:
    """The variables of two graphs, and the arcs of each, under one spelling of the names."""
    (nodes, found), (true_nodes, true) = nodes_and_arcs(graph), nodes_and_arcs(truth)
    if nodes and true_nodes and set(map(str, nodes)).isdisjoint(map(str, true_nodes)):
        raise GraphError(f"The graphs share no variable: {nodes[0]!r} against {true_nodes[0]!r}.")
    if all(hasattr(g, "nodes") or hasattr(g, "graph") for g in (graph, truth)):
        ours, theirs = set(map(str, nodes)), set(map(str, true_nodes))
        if ours - theirs and theirs - ours:
            notify(
                f"Only the graph has {listed(sorted(ours - theirs))}, and only the truth has "
                f"{listed(sorted(theirs - ours))}. They count as different variables."
            )
    names = list({str(node): node for node in (*nodes, *true_nodes)}.values())
    index = indexer(names)
    found, true = (named_arcs([(index(a), index(b)) for a, b in g], names) for g in (found, true))
    return names, found, true


def _pairs(arcs: Sequence[NamedArc] | set[NamedArc]) -> set[frozenset[Hashable]]:
    return set(map(frozenset, arcs))


def equivalence_class(arcs: list[NamedArc], names: list[Hashable]) -> set[NamedArc]:
    """The CPDAG's arcs. A graph with two-way arcs is a CPDAG already."""
    is_partly_directed = len(_pairs(arcs)) < len(set(arcs))
    return set(arcs if is_partly_directed else named_arcs(cpdag(dag_of(arcs, names)).arcs, names))
