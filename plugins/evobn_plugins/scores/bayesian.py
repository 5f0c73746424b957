"""Marginal likelihoods under Dirichlet priors, which differ only in the prior's weight."""

from abc import abstractmethod

import numpy as np
from pydantic import Field, PositiveFloat

import evobn
from evobn.kit import Tables
from evobn_plugins.scores.kernels import log_evidences, seen_configurations


class Dirichlet(evobn.Score):
    """The probability of the counts, averaged over every table of probabilities."""

    @abstractmethod
    def row_priors(self, tables: Tables) -> np.ndarray:
        """The imaginary rows of data behind each parent configuration."""

    def batch(self, tables: Tables) -> np.ndarray:
        return log_evidences(tables.cells, tables.starts, tables.states, self.row_priors(tables))


class K2(Dirichlet):
    """Cooper and Herskovits's score: one imaginary row in every cell."""

    def row_priors(self, tables: Tables) -> np.ndarray:
        return tables.states.astype(float)


class Bdeu(Dirichlet):
    """The Dirichlet score that gives equivalent graphs one value."""

    equivalent_sample_size: PositiveFloat = 1.0
    """Imaginary rows, spread over each whole table."""

    def row_priors(self, tables: Tables) -> np.ndarray:
        return self.equivalent_sample_size / tables.configurations


class Bds(Bdeu):
    """BDeu with its prior spread over only the parent configurations that occur."""

    def row_priors(self, tables: Tables) -> np.ndarray:
        seen = seen_configurations(tables.cells, tables.starts, tables.states)
        return self.equivalent_sample_size / np.maximum(seen, 1)


class Adaptive(evobn.Score):
    """BDeu averaged over a weak, a middling and a strong prior, so each family finds its own.

    A weak prior suits a variable that its parents nearly fix, and a strong one suits faint effects.
    No prior is let fall below BDs's, or BDeu would reward parents that only copy each other.
    """

    equivalent_sample_sizes: tuple[PositiveFloat, ...] = Field((1.0, 8.0, 64.0), min_length=1)
    """The priors to average over, in imaginary rows."""

    def batch(self, tables: Tables) -> np.ndarray:
        counts, sizes = (tables.cells, tables.starts, tables.states), self.equivalent_sample_sizes
        least = min(sizes) / np.maximum(seen_configurations(*counts), 1)
        priors = [np.maximum(size / tables.configurations, least) for size in sizes]
        evidences = np.array([log_evidences(*counts, prior) for prior in priors])
        best = evidences.max(axis=0)
        return best + np.log(np.exp((evidences - best).clip(-50)).mean(axis=0))
