"""A genetic algorithm on orderings that K2 turns into graphs, after Larrañaga and others."""

import numpy as np
from pydantic import Field, PositiveInt

import evobn
from evobn import Dag, Individual, Run
from evobn_plugins.memetic.orderings import Ordering, Permutations, as_array
from evobn_plugins.selection import Fittest, fittest_first


class K2Orderings(Permutations):
    """Orderings in which each variable takes the best earlier one as a parent, while that gains."""

    name = "k2-orderings"

    def decode(self, genome: Ordering, run: Run) -> Dag:
        places = np.argsort(as_array(genome, run))
        return run.families.forward_selection(run.constraints, places < places[:, None])


class RankedPair(evobn.Operator):
    """Pick two parents, with chances that fall linearly with their rank, as GENITOR does."""

    bias: float = Field(2.0, ge=1, le=2)
    """How many times likelier the fittest is than the median."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        if len(ranking := fittest_first(run.evaluate(individuals))) < 3:
            return ranking
        chances = np.linspace(self.bias, 2 - self.bias, len(ranking))
        return [ranking[n] for n in run.rng.choice(len(ranking), 2, False, chances / chances.sum())]


class CycleCrossover(evobn.Crossover):
    """Trade all but one cycle of places, so that each variable keeps its place in some parent."""

    genome = Ordering

    def cross(self, first: Ordering, second: Ordering, run: Run) -> tuple[Ordering, Ordering]:
        places, stays = np.argsort(first), np.zeros(len(first), bool)
        place = int(np.not_equal(first, second).argmax())
        while not stays[place]:
            stays[place], place = True, places[second[place]]
        one, other = np.where(stays, [first, second], [second, first]).tolist()
        return Ordering(one), Ordering(other)


class Displace(evobn.Mutation):
    """Move a random stretch of the ordering to a random place."""

    genome = Ordering

    def mutate(self, ordering: Ordering, run: Run) -> Ordering:
        start, end = sorted(run.rng.choice(len(ordering) + 1, 2, replace=False))
        rest = ordering[:start] + ordering[end:]
        place = run.rng.integers(len(rest) + 1)
        return Ordering(rest[:place] + ordering[start:end] + rest[place:])


def k2_ga(population: PositiveInt = 50, mutation: evobn.Probability = 0.1) -> evobn.Recipe:
    """A steady-state genetic algorithm on orderings, each of which K2 turns into a graph.

    Args:
        population: How many orderings it keeps.
        mutation: The share of children in which a stretch is displaced.
    """
    return evobn.Recipe(
        representation=K2Orderings(),
        population=population,
        vary=(RankedPair(), CycleCrossover(), Displace(rate=mutation)),
        survive=(Fittest(distinct=True),),
        stop=evobn.Stop(stagnation=200, generations=5000),
    )
