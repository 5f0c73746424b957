"""What each arc of a graph adds to its score."""

from typing import Any

import pandas as pd

from evobn.components.fitness import Score
from evobn.components.recipes import score_of
from evobn.counting.counter import Counter
from evobn.data.preparing import prepare
from evobn.engine.families import FamilyScores
from evobn.graphs.dag import without
from evobn.graphs.named import dag_of, named_arcs


def arc_worth(
    graph: Any, data: Any, score: Score | str | None = None, **table_options: Any
) -> pd.DataFrame:
    """The score lost by removing each arc, largest first. Below zero, the graph is better without."""
    table = prepare(data, **table_options)
    dag = dag_of(graph, table.names)
    families = FamilyScores(score_of(score), Counter(table))
    whole = families.many(list(enumerate(dag.parents)))
    lacking = families.many([(child, without(dag.parents[child], p)) for p, child in dag.arcs])
    worth = pd.DataFrame(named_arcs(dag.arcs, table.names), columns=["from", "to"], dtype=object)
    worth["worth"] = [
        whole[child] - less for (_, child), less in zip(dag.arcs, lacking, strict=True)
    ]
    return worth.sort_values("worth", ascending=False, kind="stable", ignore_index=True)
