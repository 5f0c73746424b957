"""The completion of Wang, Zhang, Du and Liu's BNSL-ID-CCSA."""

from math import inf

from pydantic import PositiveInt

from evobn import Dag, Round, Run
from evobn_plugins.completion.imputation import completed, completed_by_models, fitted
from evobn_plugins.completion.missingness import notice_holes_not_at_random
from evobn_plugins.completion.rounds import HoleFilling, limited, share_of_limits

FEWEST_TIMED_ROUNDS = 3


class SampledEm(HoleFilling):
    """Fit the best graph by EM, draw the holes from it, search, and go round again."""

    patience: PositiveInt = 5
    """Stop when this many rounds in a row have left the best graph as it was: the paper's ω."""
    rounds: PositiveInt = 20
    """The most rounds. Each has the recipe's whole stop rule."""
    copies: PositiveInt = 1
    """Completions of the table that share each round, under a score over counts."""

    def next_round(self, run: Run) -> Round | None:
        if run.round == 1:
            notice_holes_not_at_random(run)
        graph = run.best_graph or run.constraints.required
        graphs: list[Dag] = run.state(self, list, lasting=True)
        if run.round >= self.rounds or graphs[-self.patience :].count(graph) == self.patience:
            return None
        if run.recipe.fitness.reads_counts:
            data = completed(fitted(graph, run), self.copies, run)
        else:
            data = completed_by_models(graph, run)
        graphs.append(graph)
        stop = run.recipe.stop
        if run.clock.remaining < inf and getattr(stop, "seconds", None) is None:
            share = 1 / min(self.rounds - run.round, FEWEST_TIMED_ROUNDS)
            stop = limited(stop, {"seconds": share_of_limits(run, share)["seconds"]})
        return Round(data, run.recipe.fitness, stop)
