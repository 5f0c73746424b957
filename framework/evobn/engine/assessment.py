"""Scores with no search: of a given graph, of its arcs, and of every parent set."""

from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

import pandas as pd

from evobn.components.recipes import Recipe, score_of
from evobn.components.scores import DecomposableScore
from evobn.components.stop_rules import Stop
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare, prepare_for
from evobn.engine.evolution import evolve, learn, table_and_score
from evobn.engine.posterior import Sampler
from evobn.errors import DataError
from evobn.given_graphs import fit
from evobn.graphs.constraints import Constraints
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import dag_of, named_arcs, with_nodes
from evobn.results.result import Result
from evobn.scoring.enumeration import enumerate_sets
from evobn.scoring.graphs import score_graph, weigh_arcs
from evobn.scoring.leans import leans
from evobn.scoring.local_scores import LocalScores

AnyScore = DecomposableScore | str | None
FROZEN_PARENTS = 3


def score(graph: Any, data: Any, score: AnyScore = None, **table_options: Any) -> float:
    """Score a graph on a table, in natural logs. Columns that it does not mention are isolated.

    With holes, only the observed cells are evidence.
    """
    data, score = table_and_score(data, score)
    graph, nodes = with_nodes(graph)
    chosen, table = score_of(score), prepare_for(nodes, data, table_options).sorted()
    return score_graph(graph, table, chosen.for_data(table))


def arc_worth(graph: Any, data: Any, score: AnyScore = None, **table_options: Any) -> pd.DataFrame:
    """The score lost by removing each arc, largest first. Below zero, it is better removed."""
    graph, nodes = with_nodes(graph)
    chosen, table = score_of(score), prepare_for(nodes, data, table_options)
    return weigh_arcs(graph, table, chosen.for_data(table))


def local_scores(
    data: Any,
    score: AnyScore = None,
    max_parents: int = FROZEN_PARENTS,
    prune: bool = True,
    **options: Any,
) -> LocalScores:
    """Score every parent set of a table that the knowledge allows.

    Args:
        prune: Leave out the sets that a subset scores as well as. No best graph has one.
    """
    evolution = evolve(data, Recipe(), score=score, max_parents=max_parents, **options)
    run, source = evolution.run, evolution.search.problem.observed.source
    refuse_holes(source)
    entries = enumerate_sets(run.families, run.constraints, run.counter, prune)
    inputs = source.origin[:1] if source.origin else ()
    return LocalScores(source.names, entries.part(entries.scores > -inf), inputs)


def refuse_holes(table: Dataset) -> None:
    """Local scores stand for a whole table."""
    if table.has_holes.any():
        raise DataError(
            "With holes, no score is a sum over families. Fill them, or make missing a state."
        )


def assess(
    graph: Any, data: Any, score: AnyScore = None, *, linear: bool = False, **table_options: Any
) -> Result:
    """Score, weigh and fit a graph as it is, so that it saves and reports like a learnt one.

    Args:
        linear: Keep every regression a plain line with normal noise, as in `fit`.
    """
    table = prepare(data, **table_options)
    dag = dag_of(graph, table.names)
    # As a run that can change nothing, it meets holes in the table just as `learn` does.
    idle = Recipe(name="given", population=1, start=[], stop=Stop(generations=0))
    result = learn(table, idle, score=score, required=named_arcs(dag.arcs, table.names))
    design = Constraints.from_knowledge(table.names, table.cardinalities).for_design(table)
    directions = cpdag(dag, design).arcs
    result.cpdag_arcs = named_arcs(directions, table.names)
    assert isinstance(result.sample_graphs, Sampler)
    free = result.sample_graphs.settings.replace(required=())
    result.sample_graphs = replace(result.sample_graphs, settings=free, was_searched=False)
    if "leans" in result.tables:  # in the run, every arc was required
        found = leans(dag, directions, table, score_of(score).for_data(table), None)
        result.tables = {**result.tables, "leans": found}
    if linear:
        result.fit_network = partial(fit, result.arcs, table, linear=True)
        result.modelling = result.modelling.plain()
    result.stopped, result.settings = "the graph was given", {}
    return result
