"""IMPEA, whose population of independence statements makes one graph together, and PC."""

from collections.abc import Callable

import evobn
from evobn.kit import Triplet
from evobn_plugins.impea.archives import Immortals
from evobn_plugins.impea.fitness import LocalFitness
from evobn_plugins.impea.operators import AddRemoveMutation, ContentMutation, RobustCrossover
from evobn_plugins.impea.recipes import c_impea, impea_memetic, impea_paper, p_impea, pc
from evobn_plugins.impea.searches import Explore, NextLevel
from evobn_plugins.impea.solutions import Accumulated, Unrefuted
from evobn_plugins.impea.triplets import GuidedTriplets, Triplets

__all__ = [
    "Accumulated",
    "AddRemoveMutation",
    "ContentMutation",
    "Explore",
    "GuidedTriplets",
    "Immortals",
    "LocalFitness",
    "NextLevel",
    "RobustCrossover",
    "Triplet",
    "Triplets",
    "Unrefuted",
]


@evobn.hookimpl
def register_representations() -> list[type[evobn.Representation]]:
    return [Triplets, GuidedTriplets]


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [LocalFitness]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [ContentMutation, AddRemoveMutation, RobustCrossover, Immortals, Explore, NextLevel]


@evobn.hookimpl
def register_solutions() -> list[type[evobn.Solution]]:
    return [Unrefuted, Accumulated]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [p_impea, c_impea, impea_paper, pc, impea_memetic]
