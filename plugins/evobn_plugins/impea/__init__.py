"""IMPEA, whose population of independence statements makes one graph together."""

from collections.abc import Callable

import evobn
from evobn.kit import Triplet as Triplet
from evobn_plugins.impea.accumulated import Accumulated as Accumulated
from evobn_plugins.impea.enumeration import Explore as Explore
from evobn_plugins.impea.fitness import LocalFitness as LocalFitness
from evobn_plugins.impea.map_elites import Breed as Breed
from evobn_plugins.impea.operators import AddRemoveMutation as AddRemoveMutation
from evobn_plugins.impea.operators import ContentMutation as ContentMutation
from evobn_plugins.impea.operators import Immortals as Immortals
from evobn_plugins.impea.operators import RobustCrossover as RobustCrossover
from evobn_plugins.impea.operators import SetCrossover as SetCrossover
from evobn_plugins.impea.operators import SetMutation as SetMutation
from evobn_plugins.impea.recipes import c_impea, impea_memetic, impea_paper, p_impea
from evobn_plugins.independence import GuidedTriplets as GuidedTriplets
from evobn_plugins.independence import Triplets as Triplets
from evobn_plugins.independence import Unrefuted as Unrefuted


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [LocalFitness]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [
        ContentMutation,
        AddRemoveMutation,
        RobustCrossover,
        Immortals,
        Explore,
        Breed,
        SetCrossover,
        SetMutation,
    ]


@evobn.hookimpl
def register_solutions() -> list[type[evobn.Solution]]:
    return [Accumulated]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [p_impea, c_impea, impea_paper, impea_memetic]
