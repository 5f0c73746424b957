"""IMPEA as published and as improved, and a hybrid."""

from pydantic import NonNegativeInt, PositiveInt

import evobn
from evobn import ConditionalTest, Recipe, Stop
from evobn_plugins.impea.accumulated import Accumulated
from evobn_plugins.impea.enumeration import Explore
from evobn_plugins.impea.fitness import LocalFitness
from evobn_plugins.impea.map_elites import Breed
from evobn_plugins.impea.operators import (
    AddRemoveMutation,
    ContentMutation,
    Immortals,
    RobustCrossover,
)
from evobn_plugins.independence import ChiSquare, Unrefuted
from evobn_plugins.independence.model import Level, at_level
from evobn_plugins.independence.triplets import GuidedTriplets, Triplets
from evobn_plugins.memetic import memetic
from evobn_plugins.mixed import MixedTest
from evobn_plugins.niching import PartialRestart, Sharing
from evobn_plugins.selection import Elitism, Tournament

PAPER_TEST = ChiSquare(freedom="nominal", rows_per_degree=0)
DEFAULT_TEST = MixedTest()


def impea_paper(
    population: PositiveInt = 200,
    generations: NonNegativeInt = 100,
    test: ConditionalTest = PAPER_TEST,
    alpha: Level | None = None,
    max_nodes: NonNegativeInt = 4,
    edges: NonNegativeInt | None = None,
) -> Recipe:
    """IMPEA as Barrière, Lutton and Wuillemin published it; C-IMPEA if `edges` is given.

    Args:
        population: How many independence statements it keeps: the paper's Ninds.
        generations: When the search ends: the paper's MaxGens.
        test: The independence test, or its name.
        alpha: The significance level, in place of the test's own.
        max_nodes: The most variables that a statement conditions on, by the end of the run.
        edges: How many edges the graph has. By default, as many as no statement removes.
    """
    # The paper has only categories. On bins, its test takes most dependences for chance.
    stand_in = DEFAULT_TEST if test is PAPER_TEST else None
    solution = Unrefuted() if edges is None else Accumulated(edges=edges)
    return Recipe(
        representation=Triplets(max_nodes=(0, -(-max_nodes // 2), max_nodes, max_nodes)),
        fitness=LocalFitness(test=at_level(test, alpha), for_measurements=stand_in),
        population=population,
        vary=(
            Sharing(level_peaks=True),
            Tournament(size=2),
            RobustCrossover(),
            ContentMutation(),
            AddRemoveMutation(adding=(0.75, 0.5)),
            PartialRestart(max_redundant=2),
        ),
        survive=(Immortals(rules="paper"), Elitism(elites=0)),
        solution=solution.replace(drop_redundant=False, second_look=0),
        stop=Stop(generations=generations),
    )


def p_impea(
    population: PositiveInt = 200,
    test: ConditionalTest = DEFAULT_TEST,
    alpha: Level | None = None,
) -> Recipe:
    """Enumerate small separating sets, breed large ones, and keep the edges that last.

    Evolution works only on edges whose ends both have many neighbours. In a sparse network there
    are few, and the result is that of the enumeration.

    Args:
        population: How many independence statements it keeps.
        test: The independence test, or its name.
        alpha: The significance level, in place of the test's own.
    """
    return Recipe(
        representation=GuidedTriplets(max_nodes=(12,)),
        fitness=LocalFitness(test=at_level(test, alpha)),
        population=population,
        vary=(Explore(), Breed()),
        survive=(Immortals(size=population), Elitism(elites=0)),
        solution=Unrefuted(),
        stop=Stop(),
    )


def c_impea(
    edges: NonNegativeInt | None = None,
    population: PositiveInt = 200,
    test: ConditionalTest = DEFAULT_TEST,
    alpha: Level | None = None,
) -> Recipe:
    """The search of `p-impea`, and the `edges` pairs with the least evidence of independence.

    Args:
        edges: How many edges the graph has. By default, as many as no statement removes.
        population, test, alpha: As in `p-impea`.
    """
    search = p_impea(population, test, alpha).set("survive.immortals.proof", 0.5)
    return search.replace(solution=Accumulated(edges=edges))


def impea_memetic(alpha: Level = 0.2) -> Recipe:
    """The hybrid: `memetic` tries as parents only the neighbours in the skeleton of `p-impea`.

    Args:
        alpha: The significance level of the tests. A higher one leaves more edges to the search.
    """
    return memetic().replace(start=evobn.FromRecipe(recipe=p_impea(alpha=alpha), use="skeleton"))
