"""Scores and a test for linear Gaussian networks, on moments that are computed once."""

import evobn
from evobn_plugins.gaussian.conditional import CgBic
from evobn_plugins.gaussian.fisher import FisherZ
from evobn_plugins.gaussian.linear import Bge, GaussianBic

__all__ = ["Bge", "CgBic", "FisherZ", "GaussianBic"]


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [GaussianBic, Bge, CgBic, FisherZ]
