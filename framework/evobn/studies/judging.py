"""The measures of a learnt graph, the same whichever recipe found it."""

from collections.abc import Sequence
from math import isfinite, nan

from evobn.components.scores import DecomposableScore
from evobn.data.dataset import Dataset
from evobn.graphs.dag import Dag
from evobn.graphs.distances import distance
from evobn.graphs.named import NamedArc
from evobn.results.result import Result
from evobn.scoring.graphs import graph_scorer


def scores(graphs: Sequence[Dag], table: Dataset, judge: DecomposableScore) -> list[float]:
    """Score graphs as `evobn.score` does. One that the judge rules out gets NaN."""
    scorer = graph_scorer(table, judge, threads=1)
    known = {dag: scorer.total(dag) for dag in set(graphs)}
    return [known[dag] if isfinite(known[dag]) else nan for dag in graphs]


def held_out(result: Result, test: Dataset | None) -> float | None:
    """The mean log-likelihood of a row that the run never saw."""
    return None if test is None else result.network.log_likelihood(test) / test.sample_size


def errors(result: Result, truth: list[NamedArc] | None) -> dict[str, int]:
    """The distances from the true graph, where it is known."""
    if truth is None:
        return {}
    found = distance(result.arcs, truth)
    return {"skeleton_errors": found.skeleton, "cpdag_errors": found.cpdag}
