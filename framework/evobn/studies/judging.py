"""The measures of a learnt graph, the same whichever recipe found it."""

from collections.abc import Sequence
from math import log

from evobn.components.fitness import Score
from evobn.counting.counter import Counter
from evobn.data.dataset import Dataset
from evobn.engine.families import FamilyScores
from evobn.graphs.comparing import distance
from evobn.graphs.dag import Dag
from evobn.graphs.named import NamedArc, named_arcs
from evobn.networks.fitting import fit
from evobn.results.result import Result


def scores(graphs: Sequence[Dag], table: Dataset, judge: Score) -> list[float]:
    """Score graphs. Where there are holes, each run fills them its own way, so none is filled."""
    if not table.has_holes.any():
        return FamilyScores(judge, Counter(table, threads=1)).totals(graphs)
    known = {graph: _observed_bic(graph, table) for graph in set(graphs)}
    return [known[graph] for graph in graphs]


def _observed_bic(graph: Dag, table: Dataset) -> float:
    network = fit(named_arcs(graph.arcs, table.names), table)
    parameters = sum(own.size - len(own) for own in network.tables)
    return network.log_likelihood(table) - parameters * log(table.sample_size) / 2


def held_out(result: Result, test: Dataset | None) -> float | None:
    """The mean log-likelihood of a row that the run never saw."""
    return None if test is None else result.network.log_likelihood(test) / test.sample_size


def errors(result: Result, truth: list[NamedArc] | None) -> dict[str, int]:
    """The distances from the true graph, where it is known."""
    if truth is None:
        return {}
    found = distance(result.arcs, truth)
    return {"skeleton_errors": found.skeleton, "cpdag_errors": found.cpdag}
