"""The default learner: a genetic algorithm on orderings, with every child climbed to a summit."""

from collections.abc import Callable

from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn_plugins.memetic.minimum_fill import MinimumFill
from evobn_plugins.memetic.operators import Climb, OrderCrossover, Relocate
from evobn_plugins.memetic.orderings import Ordering, Orderings
from evobn_plugins.memetic.partition import PartitionCrossover
from evobn_plugins.memetic.regions import RegionMutation
from evobn_plugins.niching import Resample
from evobn_plugins.selection import Brood, Fittest

__all__ = [
    "Climb",
    "MinimumFill",
    "OrderCrossover",
    "Ordering",
    "Orderings",
    "PartitionCrossover",
    "RegionMutation",
    "Relocate",
    "memetic",
]


def memetic(population: PositiveInt = 8, effort: NonNegativeFloat = 2.0) -> evobn.Recipe:
    """Orderings, with mutation of regions, local search and partition crossover. The default.

    Args:
        population: How many orderings it keeps.
        effort: How long the local search goes on with each child: the `effort` of `climb`.
    """
    # Only a run that outlasts the stop rule meets this. It keeps its lists and its best graph.
    restart = evobn.When(evobn.Stagnant(generations=7), Resample())
    return evobn.Recipe(
        representation=Orderings(),
        population=population,
        start=MinimumFill(),
        vary=(Brood(), RegionMutation(), Climb(effort=effort), PartitionCrossover(pooled=True)),
        survive=(Fittest(distinct=True), restart),
        stop=evobn.Stop(stagnation=3, least_gain=0.01),
    )


def memetic_quick() -> evobn.Recipe:
    """A shorter run of `memetic`, for the many runs of a bootstrap."""
    return (
        memetic(population=4)
        .set("vary.brood.most", 1)
        .replace(
            representation=Orderings(leaders=1, breadth=0.5, joint=False),
            start=None,
            survive=(Fittest(distinct=True),),
            stop=evobn.Stop(stagnation=2, least_gain=0.1),
        )
    )


@evobn.hookimpl
def register_representations() -> list[type[evobn.Representation]]:
    return [Orderings]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [RegionMutation, PartitionCrossover, OrderCrossover, Relocate, Climb]


@evobn.hookimpl
def register_starts() -> list[type[evobn.Start]]:
    return [MinimumFill]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [memetic, memetic_quick]
