"""A prior over graphs."""

from math import log

import numpy as np
from pydantic import Field, NonNegativeFloat

import evobn
from evobn.kit import Tables
from evobn_plugins.scores.bayesian import Adaptive


class Sparse(evobn.Score):
    """Any score, less a charge for each arc. With its defaults, it is the default score."""

    score: evobn.Score = Field(default_factory=Adaptive)
    """The score to charge."""
    charge: NonNegativeFloat | None = None
    """1.5 ln(variables) by default: the more pairs there are, the more look joined by chance."""

    def batch(self, tables: Tables) -> np.ndarray:
        with self.score.blamed():
            return np.asarray(self.score.batch(tables) - self._charge(tables) * tables.parents)

    def promising(self, tables: Tables, charge: float = 0.0) -> np.ndarray | None:
        return self.score.promising(tables, charge + self._charge(tables))

    def most_configurations(self, states: np.ndarray, size: float, floor: np.ndarray) -> np.ndarray:
        return self.score.most_configurations(states, size, floor)

    def _charge(self, tables: Tables) -> float:
        return 1.5 * log(tables.variables) if self.charge is None else self.charge
