"""How far one graph is from another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from evobn.errors import GraphError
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
    deleted: int
    reversed: int


def distance(graph: Any, truth: Any) -> Distance:
    """Compare two graphs, results or networks. One with two-way arcs is taken as a CPDAG."""
    names, found, true = aligned(graph, truth)
    added, deleted = len(_pairs(found) - _pairs(true)), len(_pairs(true) - _pairs(found))
    differing = len(_pairs(set(found) ^ set(true)))
    return Distance(
        cpdag=len(_pairs(equivalence_class(found, names) ^ equivalence_class(true, names))),
        dag=differing,
        skeleton=added + deleted,
        added=added,
        deleted=deleted,
        reversed=differing - added - deleted,
    )


def aligned(graph: Any, truth: Any) -> tuple[list[Hashable], list[NamedArc], list[NamedArc]]:
    """The variables of two graphs, and the arcs of each, under one spelling of the names."""
    (nodes, found), (true_nodes, true) = nodes_and_arcs(graph), nodes_and_arcs(truth)
    if nodes and true_nodes and set(map(str, nodes)).isdisjoint(map(str, true_nodes)):
        raise GraphError(f"The graphs share no variable: {nodes[0]!r} against {true_nodes[0]!r}.")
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
