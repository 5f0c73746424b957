"""Leans: directions that independence leaves open, and that the shape of the data favours."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from math import inf
from typing import Any

import networkx as nx
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.graphs.dag import Arc, Dag, Parents
from evobn.scoring.graphs import on_whole_rows
from evobn.statistics.queries import Family

LEAST_MARGIN = 3.0
"""Odds of 20 to 1."""
MOST_TURNED = 100
FEWEST_WHOLE_ROWS = 10

Scores = Callable[[list[Family]], list[float]]


def leans(
    dag: Dag, cpdag: Collection[Arc], table: Dataset, score: Any, scores: Scores | None
) -> pd.DataFrame:
    """Each open edge's better direction, and by how much it beats the best rival with the other.

    Without `scores`, each group of edges is judged on the rows that have all its variables.
    """
    found: list[tuple[int, int, float]] = []
    open_arcs = nx.DiGraph(sorted(set(dag.arcs) & {(b, a) for a, b in cpdag}))
    for group in nx.weakly_connected_components(open_arcs):
        if table.is_measurement[list(group)].sum() < 2:
            continue
        rivals = list(_rivals(dag, open_arcs.subgraph(group).copy()))
        families = [(v, dag.parents[v]) for v in group] + [f for r in rivals for f in r.items()]
        values, rows = (scores(families), inf) if scores else on_whole_rows(table, score, families)
        if rows >= FEWEST_WHOLE_ROWS:
            found += _margins(dag, rivals, dict(zip(families, values, strict=True)))
    # A logistic and a regression differ in more than the shape of the data.
    found = [(a, b, margin) for a, b, margin in found if table.is_measurement[[a, b]].all()]
    named = [(table.names[a], table.names[b], margin) for a, b, margin in found]
    frame = pd.DataFrame(named, columns=["from", "to", "margin"], dtype=object)
    frame = frame.astype({"margin": float})
    return frame.sort_values("margin", ascending=False, kind="stable", ignore_index=True)


def _margins(
    dag: Dag, rivals: list[dict[int, Parents]], known: dict[Family, float]
) -> Iterator[tuple[int, int, float]]:
    gains = [sum(known[v, new] - known[v, dag.parents[v]] for v, new in r.items()) for r in rivals]
    turning: dict[Arc, list[int]] = defaultdict(list)
    for place, rival in enumerate(rivals):
        for child, parents in rival.items():
            for parent in set(dag.parents[child]).difference(parents):
                turning[parent, child].append(place)
    better = [place for place, gain in enumerate(gains) if gain > 0]
    for (a, b), places in turning.items():
        kept = max((gains[place] for place in better if place not in places), default=0.0)
        margin = kept - max(gains[place] for place in places)
        if LEAST_MARGIN <= abs(margin) < inf:
            yield (a, b, margin) if margin > 0 else (b, a, -margin)


def _rivals(dag: Dag, open_arcs: nx.DiGraph) -> Iterator[dict[int, Parents]]:
    """Equivalent graphs, as their changed parents: with another root, or one covered arc turned."""
    places = {v: place for place, v in enumerate(nx.lexicographical_topological_sort(open_arcs))}
    orders = [[b, a] for a, b in open_arcs.edges if {*dag.parents[a], a} == set(dag.parents[b])]
    for root in open_arcs:
        if 0 < len(above := nx.ancestors(open_arcs, root)) <= MOST_TURNED:
            orders.append(
                _maximum_cardinality_order(dag, root, sorted(above, key=places.__getitem__))
            )
    for order in orders:
        turned = [(a, b) for i, a in enumerate(order) for b in order[:i] if a in dag.parents[b]]
        if all(open_arcs.has_edge(*arc) for arc in turned):
            parents = {v: set(dag.parents[v]) for arc in turned for v in arc}
            for a, b in turned:
                parents[b].remove(a)
                parents[a].add(b)
            yield {v: tuple(sorted(members)) for v, members in parents.items()}


def _maximum_cardinality_order(dag: Dag, root: int, others: list[int]) -> list[int]:
    """Directing a chordal graph by such an order makes no collider."""
    order, neighbours = [root], dict.fromkeys(others, 0)
    while neighbours:
        for other in neighbours:
            neighbours[other] += other in dag.parents[order[-1]] or order[-1] in dag.parents[other]
        order.append(max(neighbours, key=neighbours.__getitem__))
        del neighbours[order[-1]]
    return order
