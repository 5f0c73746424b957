"""Holes, for a sampler."""

from pydantic import PositiveInt

from evobn import Round, Run
from evobn_plugins.completion.imputation import completed_by_models
from evobn_plugins.completion.rounds import HoleFilling, limited, share_of_limits


class Imputations(HoleFilling):
    """Draw the holes afresh for each round, so that a sampler's graphs carry the doubt about them.

    The first draw follows the recipe's start, and each later one the graph of the first chain.
    """

    rounds: PositiveInt = 4
    """How many completions are sampled from. They share the time limit."""

    def next_round(self, run: Run) -> Round | None:
        if run.round >= self.rounds:
            return None
        graphs = [one.graph for one in run.population if one.graph]
        if not graphs and run.recipe.start:
            graphs = list(run.recipe.start.begin(run).seeds)
        data = completed_by_models(graphs[0] if graphs else run.constraints.required, run)
        stop = run.recipe.stop
        seconds = share_of_limits(run, 1 / (self.rounds - run.round)).get("seconds")
        return Round(
            data, run.recipe.fitness, limited(stop, {"seconds": seconds}) if seconds else stop
        )
