"""Lets experiments direct the edges that tests of independence leave open."""

from collections.abc import Sequence
from typing import Any

from evobn.data.dataset import Dataset
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import Pdag
from evobn.scoring.families import FamilyScores
from evobn.scoring.graphs import on_whole_rows
from evobn.statistics.counter import Counter


def directed_by_experiments(
    dag: Dag, cpdag: Sequence[Arc], table: Dataset, score: Any, knowledge: Constraints
) -> tuple[Dag, list[Arc]]:
    """The graph of the class that scores best, by a climb, and the class that is then left.

    A step turns an open edge of which an experiment set one end, and with it what must follow.
    """
    both_ways = set(cpdag)
    edges = [(a, b) for a, b in dag.arcs if (b, a) in both_ways and knowledge.tells_apart(a, b)]
    whole = None if table.has_holes.any() else FamilyScores(score, Counter(table))

    def turned(a: int, b: int) -> Dag:
        pdag = Pdag.from_arcs(len(dag), cpdag)
        pdag.orient(*((b, a) if a in dag.parents[b] else (a, b)))
        pdag.propagate(lambda parent, child: pdag.can_orient(parent, child, knowledge))
        return pdag.to_dag(knowledge, dag.arcs)

    def gain(other: Dag) -> float:
        changed = [v for v in range(len(dag)) if dag.parents[v] != other.parents[v]]
        if not changed or len(other.arcs) < len(dag.arcs):
            return 0.0
        families = [(v, graph.parents[v]) for graph in (other, dag) for v in changed]
        scores = whole.many(families) if whole else on_whole_rows(table, score, families)[0]
        return sum(scores[: len(changed)]) - sum(scores[len(changed) :])

    for _ in edges:  # with holes, each gain is on other rows, so a climb could go round for ever
        before = dag
        for edge in edges:
            if gain(other := turned(*edge)) > score.resolution:
                dag = other
        if dag is before:
            break
    pdag = Pdag.from_arcs(len(dag), cpdag)
    for a, b in edges:
        pdag.orient(*((a, b) if a in dag.parents[b] else (b, a)))
    if edges:
        pdag.propagate(lambda parent, child: parent in dag.parents[child])
    return dag, pdag.arcs
