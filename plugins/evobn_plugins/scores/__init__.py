"""The textbook scores, and priors on arcs."""

import evobn
from evobn_plugins.discrete.bayesian import K2, Adaptive, Bdeu, Bds
from evobn_plugins.discrete.penalised import Aic, Bic, Qnml
from evobn_plugins.scores.priors import ArcPrior, Sparse, SparseK2

__all__ = ["K2", "Adaptive", "Aic", "ArcPrior", "Bdeu", "Bds", "Bic", "Qnml", "Sparse", "SparseK2"]


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [Sparse, SparseK2, ArcPrior, Adaptive, Bic, Aic, K2, Bdeu, Bds, Qnml]
