"""What the schemes share: their limits, and what they can work with."""

import math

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
        for measure, spent in run.spent()._asdict().items():
            if (limit := getattr(stop, measure)) is not None:
                left[measure] = min(limit - spent, left.get(measure, math.inf))
    least = {"generations": 0, "evaluations": 1, "families": 1, "seconds": 1e-6}
    return {
        measure: max(
            amount * share if measure == "seconds" else int(amount * share), least[measure]
        )
        for measure, amount in left.items()
        if amount < math.inf
    }


def limited(stop: StopRule, limits: dict[str, float]) -> StopRule:
    """The rule with these limits. One of another kind is kept whole for each round."""
    return stop.replace(**limits) if isinstance(stop, Stop) else stop
