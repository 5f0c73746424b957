"""A prior over graphs."""

from math import log

import numpy as np
from pydantic import Field, NonNegativeFloat

import evobn
from evobn.kit import Tables
from evobn_plugins.scores.bayesian import Bdeu


class Sparse(evobn.Score):
    """Any score, less a charge for each arc."""

    score: evobn.Score = Field(default_factory=Bdeu)
    charge: NonNegativeFloat | None = None
    """ln(variables) by default: the cost of naming one parent among them all."""

    def batch(self, tables: Tables) -> np.ndarray:
        charge = log(tables.variables) if self.charge is None else self.charge
        with self.score.blamed():
            return np.asarray(self.score.batch(tables) - charge * tables.parents)

    def most_configurations(self, states: np.ndarray, size: float, floor: np.ndarray) -> np.ndarray:
        return self.score.most_configurations(states, size, floor)
