"""The result of a graph that the user gives, with no search."""

from typing import Any

from evobn.components.fitness import Score
from evobn.components.recipes import Recipe
from evobn.components.stopping import Stop
from evobn.data.preparing import prepare
from evobn.engine.learning import learn
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import dag_of, named_arcs
from evobn.results.result import Result


def assess(graph: Any, data: Any, score: Score | str | None = None, **table_options: Any) -> Result:
    """Score, weigh and fit a graph as it is, so that it saves and reports like a learnt one."""
    table = prepare(data, **table_options)
    dag = dag_of(graph, table.names)
    # As a run that can change nothing, it meets holes in the table just as `learn` does.
    idle = Recipe(name="given", population=1, start=[], stop=Stop(generations=0))
    result = learn(table, idle, score=score, required=named_arcs(dag.arcs, table.names))
    result.cpdag_arcs = named_arcs(cpdag(dag).arcs, table.names)
    result.stopped, result.settings = "the graph was given", {}
    return result
