"""The default: fill the holes from a generous model, then keep what the observed cells bear out."""

from math import log

import numpy as np
from pydantic import PositiveInt

from evobn import Dag, Round, Run
from evobn.kit import Fitting, ObservedScore, Tables, named_arcs
from evobn_plugins.completion.drawing import completed, fitted
from evobn_plugins.completion.missingness import notice_telling_holes
from evobn_plugins.completion.rounds import Filling, limited, share_of_limits
from evobn_plugins.completion.sampled_em import SampledEm
from evobn_plugins.hill_climb import hill_climb
from evobn_plugins.scores import Aic

STACKED_ROWS = 20_000
MOST_COPIES = 10
CLIMBS = 3
TIME_SHARE = 0.3
"""Of what is left of the limits, for finding the generous model."""


class Lenient(Aic):
    """A likelihood so lightly penalised that it keeps every arc that might be real."""

    def cost(self, size: float) -> float:
        return 0.5

    def batch(self, tables: Tables) -> np.ndarray:
        return super().batch(tables) - 0.3 * log(tables.variables) * tables.parents


class Auto(Filling):
    """Fill the holes from a generous model, then keep only what the observed cells bear out."""

    copies: PositiveInt | None = None
    """Completions of the table that share each round. By default 10, or fewer of a long table."""
    rounds: PositiveInt = 4
    """The most rounds."""

    def next_round(self, run: Run) -> Round | None:
        if run.round == 1:
            notice_telling_holes(run)
        generations = share_of_limits(run, 1).get("generations", np.inf)
        if run.round >= self.rounds or (run.round and not generations):
            return None
        copies = self.copies or int(np.clip(STACKED_ROWS // run.table.sample_size, 1, MOST_COPIES))
        graph, left = run.best_graph or run.constraints.required, self.rounds - run.round
        if run.round == 0:
            model, copies = fitted(graph, run), 1
        elif run.round == 1 and min(left, generations) > 1:
            model = fitted(_generous(graph, copies, run), run)
        else:
            model = _borne_out(graph, run)
            if run.round > 2 and model.dag == graph:
                return None
        data = completed(model, copies, run)
        return Round(
            data, run.recipe.fitness, limited(run.recipe.stop, share_of_limits(run, 1 / left))
        )


def _generous(graph: Dag, copies: int, run: Run) -> Dag:
    """Climb from `graph` to a dense one. Holes filled from a sparse graph repeat its mistakes."""
    climb, limits = hill_climb(tenure=10), share_of_limits(run, TIME_SHARE / CLIMBS)
    limits.pop("generations", None)
    climb = climb.replace(
        fitness=Lenient(),
        start=named_arcs(graph.arcs, run.table.names),
        completion=SampledEm(rounds=CLIMBS, copies=(copies + 1) // 2),
        stop=limited(climb.stop, limits),
    )
    return run.solve_with(climb, TIME_SHARE).dag


def _borne_out(graph: Dag, run: Run) -> Fitting:
    """Fit `graph` without the arcs that only filled cells speak for."""
    required, doubted = run.constraints.required.parents, range(len(graph))
    while True:
        model = fitted(graph, run)
        observed, weakest = ObservedScore(model, run.recipe.fitness), {}
        for child in doubted:
            worths = {
                parent: observed.worth(parent, child)
                for parent in graph.parents[child]
                if parent not in required[child] and observed.known_worth(parent, child) <= 0
            }
            # One at a time, because two parents may each be needless only beside the other.
            if worths and min(worths.values()) <= 0:
                weakest[child] = min(worths, key=worths.__getitem__)
        if not weakest:
            return model
        for child, parent in weakest.items():
            graph = graph.remove(parent, child)
        doubted = list(weakest)
