"""The default: fill the holes from a generous model, then keep what the observed cells bear out."""

from dataclasses import dataclass, field
from math import ceil, log

import numpy as np
from pydantic import Field, PositiveInt

from evobn import Dag, Round, Run
from evobn.kit import Arc, Fitting, ObservedScore, Tables, cpdag, named_arcs
from evobn_plugins.completion.drawing import completed, fitted
from evobn_plugins.completion.missingness import notice_telling_holes
from evobn_plugins.completion.rounds import Filling, limited, share_of_limits
from evobn_plugins.completion.sampled_em import SampledEm
from evobn_plugins.hill_climb import hill_climb
from evobn_plugins.scores import Aic

STACKED_ROWS = 20_000
MOST_COPIES = 10
CLIMBS = 3
FIRST_SHARE, SHARE = 0.15, 0.3
"""What the first round, and each later step but the last, may use of the limits that are left."""


class Lenient(Aic):
    """A likelihood so lightly penalised that it keeps every arc that might be real."""

    def cost(self, size: float) -> float:
        return 0.5

    def batch(self, tables: Tables) -> np.ndarray:
        return super().batch(tables) - 0.3 * log(tables.variables) * tables.parents


@dataclass
class Course:
    """How the rounds have gone."""

    classes: list[list[Arc]] = field(default_factory=list)
    """The equivalence class of the best graph before each round."""
    is_over: bool = False


class Auto(Filling):
    """Fill the holes from a generous model, then keep only what the observed cells bear out."""

    copies: PositiveInt | None = None
    """Completions of the table in a round that averages. By default 10, or fewer of a long table."""
    rounds: int = Field(12, ge=2)
    """The most rounds."""
    patience: PositiveInt = 3
    """Go to the last round when this many in a row have left the graph's class as it was."""

    def next_round(self, run: Run) -> Round | None:
        if run.round == 1:
            notice_telling_holes(run)
        course = run.state("course of auto", Course, lasting=True)
        if course.is_over or (run.round and share_of_limits(run, 1).get("generations") == 0):
            return None
        graph = run.best_graph or run.constraints.required
        course.classes.append(sorted(cpdag(graph).arcs))
        copies = self.copies or int(np.clip(STACKED_ROWS // run.table.sample_size, 1, MOST_COPIES))

        if run.round == 0:
            model, copies, share = fitted(graph, run), 1, FIRST_SHARE
        elif self._must_end(course, run):
            model, share, course.is_over = _borne_out(graph, run), 1.0, True
        elif run.round == 1:
            model, share = fitted(_generous(graph, copies, run), run), SHARE
        else:  # The noise of a single completion shakes the graph out of mistakes that it confirms.
            model, copies, share = _borne_out(graph, run), 1, SHARE
        data, stop = completed(model, copies, run), run.recipe.stop
        limits = share_of_limits(run, share)
        if not course.is_over and (stagnation := getattr(stop, "stagnation", None)):
            limits["stagnation"] = ceil(stagnation / 4)
        return Round(data, run.recipe.fitness, limited(stop, limits))

    def _must_end(self, course: Course, run: Run) -> bool:
        """Whether the graph has settled, or the limits would not last for two more rounds."""
        is_settled = (
            course.classes[2:][-1 - self.patience :].count(course.classes[-1]) > self.patience
        )
        spent, left = run.spent_in_round()._asdict(), share_of_limits(run, 1)
        is_short = any(amount * SHARE < spent[measure] for measure, amount in left.items())
        return (
            is_settled or is_short or left.get("generations") == 1 or run.round + 1 >= self.rounds
        )


def _generous(graph: Dag, copies: int, run: Run) -> Dag:
    """Climb from `graph` to a dense one. Holes filled from a sparse graph repeat its mistakes."""
    climb, limits = hill_climb(tenure=0), share_of_limits(run, SHARE / CLIMBS)
    limits.pop("generations", None)
    climb = climb.replace(
        fitness=Lenient(),
        start=named_arcs(graph.arcs, run.table.names),
        completion=SampledEm(rounds=CLIMBS, copies=(copies + 1) // 2),
        stop=limited(climb.stop, limits),
    )
    return run.solve_with(climb, SHARE).dag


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
