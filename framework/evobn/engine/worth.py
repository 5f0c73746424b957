"""What each arc of a graph adds to its score."""

from typing import Any

import pandas as pd

from evobn.components.fitness import Score
from evobn.components.recipes import score_of
from evobn.counting.counter import Counter
from evobn.data.dataset import Dataset
from evobn.data.preparing import prepare
from evobn.engine.families import FamilyScores
from evobn.engine.scoring import ObservedScore
from evobn.errors import DataError
from evobn.graphs.dag import Dag, without
from evobn.graphs.named import dag_of, named_arcs
from evobn.networks.fitting import Fitting


def arc_worth(
    graph: Any, data: Any, score: Score | str | None = None, **table_options: Any
) -> pd.DataFrame:
    """The score lost by removing each arc, largest first. Below zero, it is better removed."""
    table = prepare(data, **table_options)
    dag = dag_of(graph, table.names)
    weigh = _on_observed_cells if table.has_holes.any() else _on_counts
    worth = pd.DataFrame(named_arcs(dag.arcs, table.names), columns=["from", "to"], dtype=object)
    worth["worth"] = weigh(dag, table, score_of(score))
    return worth.sort_values("worth", ascending=False, kind="stable", ignore_index=True)


def _on_counts(dag: Dag, table: Dataset, score: Score) -> list[float]:
    families = FamilyScores(score, Counter(table))
    whole = families.many(list(enumerate(dag.parents)))
    lacking = families.many([(child, without(dag.parents[child], p)) for p, child in dag.arcs])
    return [whole[child] - less for (_, child), less in zip(dag.arcs, lacking, strict=True)]


def _on_observed_cells(dag: Dag, table: Dataset, score: Score) -> list[float]:
    """Weigh an arc on the rows that have its whole family or, if that leaves a doubt, on all."""
    try:
        observed = ObservedScore(Fitting(dag, table).converge(), score)
    except DataError:  # a table is too large to fit
        return [float("nan")] * len(dag.arcs)
    known = {arc: observed.known_worth(*arc) for arc in dag.arcs}
    return [worth if worth > 0 else observed.worth(*arc) for arc, worth in known.items()]
