"""Marginal likelihoods under Dirichlet priors, which differ only in the prior's weight."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

import evobn
from evobn.kit import Counter, Queries, Tables
from evobn_plugins.discrete.ceilings import adaptive_ceilings
from evobn_plugins.discrete.kernels import added_gains, log_evidences

FEW_CONFIGURATIONS = 2048
LONG_SHOTS = 12
"""So many of the best extensions of a set are scored even if they are unlikely to gain."""


class K2(evobn.Score):
    """Cooper and Herskovits's score: one imaginary row in every cell."""

    def batch(self, tables: Tables) -> np.ndarray:
        return _log_evidence(tables, tables.states.astype(float))


class Bdeu(evobn.Score):
    """The Dirichlet score that gives equivalent graphs one value."""

    equivalent_sample_size: PositiveFloat = 1.0
    """Imaginary rows, spread over each whole table."""

    def batch(self, tables: Tables) -> np.ndarray:
        return _log_evidence(tables, self.equivalent_sample_size / tables.configurations)


class Bds(Bdeu):
    """BDeu with its prior spread over only the parent configurations that occur."""

    def batch(self, tables: Tables) -> np.ndarray:
        size = self.equivalent_sample_size
        return _log_evidence(tables, size / tables.configurations, least=size)


def _log_evidence(tables: Tables, row_priors: np.ndarray, least: float = 0.0) -> np.ndarray:
    return log_evidences(tables, row_priors[None], least=least)[0][0]


class Adaptive(evobn.Score):
    """The marginal likelihood averaged over several priors, so that each family finds its own.

    A weak prior suits a child that its parents nearly fix, and a strong one suits faint effects.
    """

    even: tuple[PositiveFloat, ...] = Field((1.0, 8.0, 64.0), min_length=1)
    """Equivalent sample sizes of priors like BDeu's."""
    centred: tuple[PositiveFloat, ...] = (0.1, 1.0, 8.0)
    """Imaginary rows, per parent configuration, of priors that expect the child's usual states."""

    def batch(self, tables: Tables) -> np.ndarray:
        even = np.array(self.even)[:, None] / tables.configurations
        # Never below BDs's prior, or BDeu would reward parents that only copy each other.
        evidences, seen = log_evidences(tables, even, np.array(self.centred), min(self.even))
        # The usual states are read from the same counts. That has a price, and needs rows to pool.
        price = (tables.states - 1) / 2 * np.log1p(seen)
        evidences[len(even) :] -= np.where(seen > 1, price, np.inf)
        best = evidences.max(axis=0)
        return best + np.log(np.exp(np.maximum(evidences - best, -50)).mean(axis=0))

    def ceiling(self, counter: Counter) -> Callable[[Queries], np.ndarray] | None:
        return adaptive_ceilings(counter, self.even, self.centred)

    def useful_configurations(self, size: float) -> float:
        # Only rows that share a configuration can gain from it, and past this few do.
        return max(size, FEW_CONFIGURATIONS)

    def promising(self, tables: Tables, charge: Any = 0.0) -> np.ndarray:
        # A marginal likelihood seldom gains more than the likelihood does above chance, which is
        # ½ for each parameter, and nearly always less than by Akaike's criterion, which asks 1.
        (gains, parameters), bar = added_gains(tables), np.minimum(charge / 2, charge)
        margins, promising = gains - parameters / 2 - bar, gains - parameters > bar
        promising[shortlist(margins, tables.queries.groups, LONG_SHOTS)] = True
        return promising


def shortlist(margins: np.ndarray, groups: np.ndarray, most: int | np.ndarray) -> np.ndarray:
    """The places, in order, of each group's `most` largest margins above 0.

    `most` is one number, or one for each group.
    """
    (hopeful,) = np.nonzero(margins > 0)
    hopeful = hopeful[np.lexsort((-margins[hopeful], groups[hopeful]))]
    owners = groups[hopeful]
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    return np.sort(hopeful[ranks < (most if isinstance(most, int) else most[owners])])
