"""IMPEA as published and as improved, PC on the same tests, and a hybrid."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

import evobn
from evobn import ConditionalTest, Recipe, Stop
from evobn_plugins.impea.archives import Immortals
from evobn_plugins.impea.fitness import LocalFitness
from evobn_plugins.impea.operators import AddRemoveMutation, ContentMutation, RobustCrossover
from evobn_plugins.impea.searches import Explore, NextLevel
from evobn_plugins.impea.solutions import Accumulated, Unrefuted
from evobn_plugins.impea.triplets import GuidedTriplets, Triplets
from evobn_plugins.independence import ChiSquare, G
from evobn_plugins.memetic import memetic
from evobn_plugins.niching import PartialRestart, Sharing
from evobn_plugins.selection import Elitism, Tournament

Level = Annotated[float, Field(gt=0, lt=1)]
PAPER_TEST = ChiSquare(freedom="nominal", rows_per_degree=0)
DEFAULT_TEST = G()


def _at_level(test: ConditionalTest, alpha: float | None) -> ConditionalTest:
    return test if alpha is None else test.replace(alpha=alpha)


def impea_paper(
    population: PositiveInt = 200,
    generations: NonNegativeInt = 100,
    test: ConditionalTest = PAPER_TEST,
    alpha: Level | None = None,
    max_nodes: NonNegativeInt = 4,
    edges: NonNegativeInt | None = None,
) -> Recipe:
    """IMPEA as Barrière, Lutton and Wuillemin published it; C-IMPEA if `edges` is given."""
    solution = Unrefuted() if edges is None else Accumulated(edges=edges)
    return Recipe(
        representation=Triplets(max_nodes=(0, -(-max_nodes // 2), max_nodes, max_nodes)),
        fitness=LocalFitness(test=_at_level(test, alpha)),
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
    """Evolve independence statements about the edges that stand, and keep the edges that last."""
    return Recipe(
        representation=GuidedTriplets(),
        fitness=LocalFitness(test=_at_level(test, alpha)),
        population=population,
        vary=(
            Sharing(),
            Tournament(size=3),
            RobustCrossover(rate=0.1, swap_z=1),
            ContentMutation(),
            AddRemoveMutation(rate=0.5, adding=(0.75,)),
            Explore(),
        ),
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
    """The search of `p-impea`, and the `edges` pairs with the least evidence of independence."""
    search = p_impea(population, test, alpha).set("survive.immortals.proof", 0.5)
    return search.replace(solution=Accumulated(edges=edges))


def pc(
    test: ConditionalTest = DEFAULT_TEST,
    alpha: Level | None = None,
    max_nodes: NonNegativeInt = 8,
    patience: PositiveInt = 500,
) -> Recipe:
    """PC-stable: each generation conditions on one more neighbour."""
    return Recipe(
        representation=GuidedTriplets(min_nodes=(0,), max_nodes=(max_nodes,), lenient=True),
        fitness=_at_level(test, alpha),
        population=0,
        vary=(NextLevel(patience=patience),),
        survive=(),
        solution=Unrefuted(second_look=0),
        stop=Stop(),
    )


def impea_memetic(alpha: Level = 0.2) -> Recipe:
    """The hybrid: `memetic` tries as parents only the neighbours in the skeleton of `p-impea`."""
    return memetic().replace(start=evobn.FromRecipe(recipe=p_impea(alpha=alpha), use="skeleton"))
