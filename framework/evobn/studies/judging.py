"""The measures of a learnt graph, the same whichever recipe found it."""

from collections.abc import Sequence

from evobn.components.fitness import Score
from evobn.counting.counter import Counter
from evobn.data.dataset import Dataset
from evobn.engine.families import FamilyScores
from evobn.engine.scoring import score
from evobn.graphs.comparing import distance
from evobn.graphs.dag import Dag
from evobn.graphs.named import NamedArc, named_arcs
from evobn.results.result import Result


def scores(graphs: Sequence[Dag], table: Dataset, judge: Score) -> list[float]:
    """Score graphs as `evobn.score` does, which needs no run's own filling of the holes."""
    if not table.has_holes.any():
        return FamilyScores(judge, Counter(table, threads=1)).totals(graphs)
    known = {dag: score(named_arcs(dag.arcs, table.names), table, judge) for dag in set(graphs)}
    return [known[dag] for dag in graphs]


def held_out(result: Result, test: Dataset | None) -> float | None:
    """The mean log-likelihood of a row that the run never saw."""
    return None if test is None else result.network.log_likelihood(test) / test.sample_size


def errors(result: Result, truth: list[NamedArc] | None) -> dict[str, int]:
    """The distances from the true graph, where it is known."""
    if truth is None:
        return {}
    found = distance(result.arcs, truth)
    return {"skeleton_errors": found.skeleton, "cpdag_errors": found.cpdag}
