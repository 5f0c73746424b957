"""The default learner: a genetic algorithm on orderings, with every child climbed to a summit."""

from collections.abc import Callable

import evobn
from evobn_plugins.memetic.operators import Climb, OrderCrossover, Relocate
from evobn_plugins.memetic.orderings import Ordering, Orderings
from evobn_plugins.selection import Fittest, Shuffle

__all__ = ["Climb", "OrderCrossover", "Ordering", "Orderings", "Relocate", "memetic"]


def memetic(population: int = 8) -> evobn.Recipe:
    """Orderings with local search. The default."""
    return evobn.Recipe(
        representation=Orderings(),
        population=population,
        vary=(Shuffle(), OrderCrossover(), Climb()),
        survive=(Fittest(distinct=True),),
        stop=evobn.Stop(stagnation=6),
    )


@evobn.hookimpl
def register_representations() -> list[type[evobn.Representation]]:
    return [Orderings]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [OrderCrossover, Relocate, Climb]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [memetic]
