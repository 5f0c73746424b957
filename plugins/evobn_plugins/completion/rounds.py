"""What the schemes share: their limits, and what they can work with."""

from math import inf

import evobn
from evobn import Run, Stop, StopRule


class HoleFilling(evobn.Completion):
    """A completion that fills the holes."""

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        if isinstance(recipe.fitness, evobn.DecomposableScore):
            return None
        return (
            f"the fitness {recipe.fitness.name!r} is no decomposable score, and would take filled "
            "cells for evidence. It needs no completion"
        )


def share_of_limits(run: Run, share: float) -> dict[str, float]:
    """That share of what is left of the time limit, and of each limit of the recipe's `Stop`."""
    left = {"seconds": run.clock.remaining}
    if isinstance(stop := run.recipe.stop, Stop):
        for measure, limit in stop.limits.items():
            left[measure] = min(limit - getattr(run.spent(), measure), left.get(measure, inf))
    least = {"generations": 0, "evaluations": 1, "families": 1, "seconds": 1e-6}
    shares = {measure: amount * share for measure, amount in left.items() if amount < inf}
    return {
        measure: max(amount if measure == "seconds" else int(amount), least[measure])
        for measure, amount in shares.items()
    }


def limited(stop: StopRule, limits: dict[str, float]) -> StopRule:
    """The rule with these limits. One of another kind is kept whole for each round."""
    return stop.replace(**limits) if isinstance(stop, Stop) else stop
