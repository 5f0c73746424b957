"""Tests a move of a sampler against a posterior that is known by enumeration."""

from itertools import chain, combinations, product

import numpy as np
from scipy.special import softmax

from evobn import defaults
from evobn.components.individual import Individual
from evobn.components.operators import Move
from evobn.components.recipes import Recipe
from evobn.components.stop_rules import Stop
from evobn.engine.evolution import evolve
from evobn.testing.hosts import small_table

ROWS = 24
"""On so few rows, many of the 25 graphs of three variables have weight."""
LADDERS, TEMPERATURES = 8000, (1.0, 3.0)
MOST_DEVIATIONS = 4.8
"""By chance, one of the 80 or so drifts goes further less than once in 5,000 times."""


def check_balance(move: Move) -> None:
    """Move chains that are drawn from the exact posterior. On average, nothing may change.

    Each chain is compared with itself, so those that stay add no noise.
    """
    table = small_table()[["c", "d", "e"]][:ROWS]
    idle = Recipe(population=1, stop=Stop(generations=0))
    run = evolve(table, idle, score=defaults.BALANCE_SCORE, threads=1).run
    ways = ([(), [(a, b)], [(b, a)]] for a, b in combinations(range(table.shape[1]), 2))
    graphs = list(dict.fromkeys(run.constraints.assemble(chain(*arcs)) for arcs in product(*ways)))
    scores = np.array(run.families.totals(graphs))
    posteriors = softmax(np.outer(np.reciprocal(TEMPERATURES), scores), axis=1)
    before = np.array([run.rng.choice(len(graphs), LADDERS, p=shares) for shares in posteriors])
    chains = [
        Individual(graphs[before[rung, ladder]]).attach(ladder=ladder, temperature=temperature)
        for ladder in range(LADDERS)
        for rung, temperature in enumerate(TEMPERATURES)
    ]
    after, numbers = before.copy(), {dag: number for number, dag in enumerate(graphs)}
    for moved in run.apply(move, chains):
        rung = TEMPERATURES.index(moved.temperature)
        after[rung, moved.attachments["ladder"]] = numbers[moved.genome]

    # A wrong ratio mostly favours more arcs, or a higher score. Any other fault favours some graph.
    traits = np.column_stack([[len(dag.arcs) for dag in graphs], scores, np.eye(len(graphs))])
    changes = traits[after] - traits[before]
    drifts = {f"at temperature {t:g}": changes[rung] for rung, t in enumerate(TEMPERATURES)}
    for place, change in (drifts | {"on the whole": changes.sum(axis=0)}).items():
        if (abs(change.sum(axis=0)) > MOST_DEVIATIONS * np.linalg.norm(change, axis=0)).any():
            raise move.fault(
                f"does not keep the posterior {place}, as exact enumeration shows. "
                "Check the ratio of the chances of proposing the way back and the way there"
            )
