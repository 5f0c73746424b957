"""The textbook scores, and a prior that charges for each arc."""

import evobn
from evobn_plugins.scores.bayesian import K2, Adaptive, Bdeu, Bds
from evobn_plugins.scores.penalised import Aic, Bic, Qnml
from evobn_plugins.scores.sparse import Sparse

__all__ = ["K2", "Adaptive", "Aic", "Bdeu", "Bds", "Bic", "Qnml", "Sparse"]


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [Sparse, Adaptive, Bic, Aic, K2, Bdeu, Bds, Qnml]
