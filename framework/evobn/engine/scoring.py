"""The score of a graph that the user gives."""

from typing import Any

from evobn.components.fitness import Score
from evobn.components.recipes import score_of
from evobn.counting.counter import Counter
from evobn.data.preparing import prepare
from evobn.engine.families import FamilyScores
from evobn.errors import DataError
from evobn.graphs.named import dag_of


def score(graph: Any, data: Any, name: Score | str | None = None, **table_options: Any) -> float:
    """Score a graph on a table, in natural logs. Columns that it does not mention are isolated."""
    chosen, table = score_of(name), prepare(data, **table_options).sorted()
    if table.has_holes.any():
        column = table.names[table.has_holes.argmax()]
        raise DataError(f"A score needs complete data, and column {column!r} has missing cells.")
    return FamilyScores(chosen, Counter(table)).totals([dag_of(graph, table.names)])[0]
