"""The island model: several searches side by side, which now and then trade their best graphs."""

from collections.abc import Callable
from typing import Any

from deap import tools
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

import evobn
from evobn import Individual, Recipe, Run
from evobn_plugins.memetic import memetic
from evobn_plugins.selection import Fittest


class Islands(evobn.Operator):
    """Take each island through a generation of its own recipe, and return each one's best graph.

    Migrants go round a ring, by DEAP's `migRing`, in place of the next island's worst.
    """

    genome = evobn.Dag
    recipes: tuple[Recipe, ...] = Field(min_length=1)
    """One for each island, or its name. All search by this run's fitness, and stop with it."""
    migrants: NonNegativeInt = 1
    """How many of its best each island sends."""
    interval: PositiveInt = 3
    """The generations from one migration to the next."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        islands = [run.scope((self, n), recipe=recipe) for n, recipe in enumerate(self.recipes)]
        for island in islands:
            is_new = not island.population
            island.advance()
            if is_new and run.best and (run.recipe.start or run.round > 1):
                island.population[-1:] = _landed([run.best], island)
        if self.migrants and len(islands) > 1 and run.generation % self.interval == 0:
            self._migrate(islands)
        return [Individual(island.best_graph) for island in islands]

    def _migrate(self, islands: list[Run]) -> None:
        populations = [list(island.population) for island in islands]
        count = min(self.migrants, *map(len, populations))
        tools.migRing(populations, count, tools.selBest, tools.selWorst)
        for island, mixed in zip(islands, populations, strict=True):
            natives = [one for one in mixed if one in island.population]
            migrants = [one for one in mixed if one not in natives]
            island.population[:] = natives + _landed(migrants, island)

    def conflict(self, recipe: Recipe) -> str | None:
        for island in self.recipes:
            if not (island.representation.makes_graphs and island.representation.encodes_graphs):
                return (
                    f"migrants are graphs, and the genomes of {island.name!r} cannot stand for one"
                )
            if island.names_its_fitness and island.fitness != recipe.fitness:
                return f"all islands share one fitness, and {island.name!r} names its own"
            if not island.population:
                return f"the island {island.name!r} has a population of 0"
            try:
                island.replace(fitness=recipe.fitness)
            except evobn.RecipeError as error:
                return f"on the island {island.name!r}: {error}".removesuffix(".")
        return super().conflict(recipe)

    @field_validator("recipes", mode="before")
    @classmethod
    def _allow_one(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple) else [given]


def _landed(migrants: list[Individual], island: Run) -> list[Individual]:
    """The migrants' graphs in the island's own genome."""
    encode = island.recipe.representation.encode
    return island.evaluate([Individual(encode(one.graph, island)) for one in migrants])


def islands(
    recipes: tuple[Any, ...] = (),
    count: PositiveInt = 3,
    migrants: NonNegativeInt = 1,
    interval: PositiveInt = 3,
) -> Recipe:
    """Islands in a ring: one for each of `recipes`, or else `count` small ones of `memetic`.

    Args:
        recipes: One for each island, or its name.
        count: How many islands there are, if no recipes are given.
        migrants: How many of its best each island sends to the next.
        interval: The generations from one migration to the next.
    """
    small = memetic(4).replace(name="memetic", start=None, survive=Fittest(distinct=True))
    members = recipes or (small,) * count
    return Recipe(
        population=len(members),
        vary=(Islands(recipes=members, migrants=migrants, interval=interval),),
        survive=(Fittest(),),
        stop=evobn.Stop(stagnation=6, least_gain=0.01),
    )


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [Islands]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., Recipe]]:
    return [islands]
