"""The default learner: a genetic algorithm on orderings, with every child climbed to a summit."""

from collections.abc import Callable

from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn_plugins.memetic.operators import Climb, OrderCrossover, Relocate
from evobn_plugins.memetic.orderings import Ordering, Orderings
from evobn_plugins.selection import Fittest, Shuffle

__all__ = ["Climb", "OrderCrossover", "Ordering", "Orderings", "Relocate", "memetic"]


def memetic(population: PositiveInt = 8, effort: NonNegativeFloat = 10.0) -> evobn.Recipe:
    """Orderings with local search. The default.

    `effort` is how long each child is climbed.
    """
    return evobn.Recipe(
        representation=Orderings(),
        population=population,
        vary=(Shuffle(), OrderCrossover(), Climb(effort=effort)),
        survive=(Fittest(distinct=True),),
        stop=evobn.Stop(stagnation=6, least_gain=0.1),
    )


def memetic_quick() -> evobn.Recipe:
    """`memetic` in about a third of the time, for the many runs of a bootstrap."""
    return memetic(population=4, effort=5).replace(
        representation=Orderings(leaders=1, breadth=0.5),
        stop=evobn.Stop(stagnation=2, least_gain=0.1),
    )


@evobn.hookimpl
def register_representations() -> list[type[evobn.Representation]]:
    return [Orderings]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [OrderCrossover, Relocate, Climb]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [memetic, memetic_quick]
