"""Who breeds and who survives, for any genome."""

from math import sqrt
from operator import attrgetter

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import wheel_slices

_rank = attrgetter("fitness.wvalues")


def fittest_first(individuals: list[Individual]) -> list[Individual]:
    """Sort by what selection sees. Among equals the order stays, so parents precede children."""
    return sorted(individuals, key=_rank, reverse=True)


class Tournament(evobn.Selection):
    """Fill each place with the fittest of a few individuals drawn at random."""

    size: PositiveInt = 3
    """How many compete for each place."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        if not individuals:
            return []
        ranking = fittest_first(run.evaluate(individuals))
        entrants = run.rng.integers(len(ranking), size=(run.places(individuals), self.size))
        return [ranking[winner] for winner in entrants.min(axis=1).tolist()]


class Roulette(evobn.Selection):
    """Draw individuals in proportion to how far their fitness lies above the worst."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        if not individuals:
            return []
        fitness = np.array([_rank(individual)[0] for individual in run.evaluate(individuals)])
        slices = wheel_slices(fitness)
        drawn = run.rng.choice(len(slices), run.places(individuals), p=slices / slices.sum())
        return [individuals[place] for place in drawn]


class Shuffle(evobn.Operator):
    """Put the individuals in random order, so that a crossover pairs them at random."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        return [individuals[place] for place in run.rng.permutation(len(individuals))]


class Brood(evobn.Operator):
    """Repeat each individual, more often the more variables there are, for mutation to vary."""

    variables: PositiveInt = 48
    """A table of k² times so many variables gets k copies."""
    most: PositiveInt = 3
    """The most copies."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        copies = round(sqrt(len(run.data.variables) / self.variables))
        return individuals * min(max(copies, 1), self.most)

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        if recipe.representation.makes_graphs or recipe.fitness.needs_data:
            return None
        return (
            f"it counts a table's variables, and the fitness {recipe.fitness.name!r} has no table"
        )


class Fittest(evobn.Operator):
    """Keep the fittest of parents and children together."""

    cuts_back = True
    distinct: bool = False
    """Put last whoever ties in score with an earlier individual, as equivalent graphs do."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        firsts: list[Individual] = []
        repeats: list[Individual] = []
        for one in run.evaluate(individuals):
            is_repeat = self.distinct and any(
                abs(one.score - other.score) <= run.fitness.resolution for other in firsts
            )
            (repeats if is_repeat else firsts).append(one)
        return (fittest_first(firsts) + repeats)[: run.recipe.population]


class Elitism(evobn.Operator):
    """Let the children replace their parents, but for the few fittest parents."""

    cuts_back = True
    elites: NonNegativeInt = 1
    """How many parents stay."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        ranking = fittest_first(run.evaluate(individuals))
        parents = [one for one in ranking if one.born < run.generation]
        children = [one for one in ranking if one.born == run.generation]
        elites = min(self.elites, max(run.recipe.population - 1, 0))
        return [*parents[:elites], *children, *parents[elites:]][: run.recipe.population]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [Tournament, Roulette, Shuffle, Brood, Fittest, Elitism]
