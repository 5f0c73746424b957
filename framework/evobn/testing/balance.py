"""Tests a move of a sampler against a posterior that is known by enumeration."""

from contextlib import suppress
from itertools import combinations, product

import numpy as np
import pandas as pd

from evobn import defaults
from evobn.components.individual import Individual
from evobn.components.operators import Move
from evobn.components.recipes import Recipe
from evobn.components.stop_rules import Stop
from evobn.engine.evolution import evolve
from evobn.errors import GraphError
from evobn.graphs.dag import Dag
from evobn.testing.short_runs import small_table

VARIABLES, ROWS = 3, 24
"""On so few rows, many of the 25 graphs have weight."""
LADDERS, STEPS, TEMPERATURES = 400, 4, (1.0, 3.0)
FALSE_ALARMS = 1e-5


def check_balance(move: Move) -> None:
    """Chains that are drawn from the exact posterior must still follow it after some moves."""
    from scipy.stats import chisquare

    table = small_table()[["c", "d", "e"]][:ROWS]
    evolution = evolve(
        table,
        Recipe(population=1, stop=Stop(generations=0)),
        score=defaults.BALANCE_SCORE,
        threads=1,
    )
    run, graphs = evolution.run, every_graph(VARIABLES)
    scores = np.array(run.families.totals(graphs))
    weights = np.exp(np.outer(np.reciprocal(TEMPERATURES), scores - scores.max()))
    weights /= weights.sum(axis=1, keepdims=True)
    chains = [
        Individual(graphs[run.rng.choice(len(graphs), p=shares)]).attach(
            ladder=ladder, temperature=heat
        )
        for ladder in range(LADDERS)
        for heat, shares in zip(TEMPERATURES, weights, strict=True)
    ]
    for _ in range(STEPS):
        chains = run.apply(move, chains)

    for heat, expected in zip(TEMPERATURES, LADDERS * weights, strict=True):
        held = [graphs.index(one.genome) for one in chains if one.temperature == heat]
        groups = np.where(expected < 5, -1, np.arange(len(graphs)))  # the rare ones count as one
        counts = pd.DataFrame({"seen": np.bincount(held, minlength=len(graphs)), "due": expected})
        seen, due = counts.groupby(groups).sum().to_numpy().T
        if chisquare(seen, due).pvalue < FALSE_ALARMS:
            raise move.fault(
                f"does not keep the posterior at temperature {heat:g}, as exact enumeration shows. "
                "Check the ratio of the chances of proposing the way back and the way there"
            )


def every_graph(size: int) -> list[Dag]:
    """All the acyclic graphs on a few variables."""
    graphs = []
    for arcs in product(*([(), ((a, b),), ((b, a),)] for a, b in combinations(range(size), 2))):
        with suppress(GraphError):
            graphs.append(Dag.from_arcs(size, sum(arcs, ())))
    return graphs
