"""Tests of independence, and what the searches by tests share: triplets, a model, orientation."""

import evobn
from evobn_plugins.independence.chi_square import ChiSquare, G
from evobn_plugins.independence.oracle import Oracle
from evobn_plugins.independence.triplets import GuidedTriplets, Triplets
from evobn_plugins.independence.unrefuted import Unrefuted

__all__ = ["ChiSquare", "G", "GuidedTriplets", "Oracle", "Triplets", "Unrefuted"]


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [ChiSquare, G, Oracle]


@evobn.hookimpl
def register_representations() -> list[type[evobn.Representation]]:
    return [Triplets, GuidedTriplets]


@evobn.hookimpl
def register_solutions() -> list[type[evobn.Solution]]:
    return [Unrefuted]
