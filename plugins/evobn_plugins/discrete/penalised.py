"""The maximised likelihood, less a penalty for the size of the table."""

from functools import lru_cache
from math import exp, lgamma, log, log1p, pi, sqrt

import numpy as np

import evobn
from evobn.kit import Tables
from evobn_plugins.discrete.kernels import log_likelihoods


class Aic(evobn.Score):
    """Akaike's criterion: each free parameter costs 1."""

    def cost(self, size: float) -> float:
        """The price of a free parameter in a sample of this size."""
        return 1.0

    def batch(self, tables: Tables) -> np.ndarray:
        parameters = tables.configurations * (tables.states - 1)
        return log_likelihoods(tables) - self.cost(tables.sample_size) * parameters

    def most_configurations(self, states: np.ndarray, size: float, floor: np.ndarray) -> np.ndarray:
        # Even a perfect fit scores no more than minus its penalty.
        return -floor / np.maximum(self.cost(size) * (states - 1), 1e-9)


class Bic(Aic):
    """Schwarz's criterion: each free parameter costs half the logarithm of the sample size."""

    def cost(self, size: float) -> float:
        return log(size) / 2


class Qnml(evobn.Score):
    """Quotient normalised maximum likelihood, which has no parameter to choose."""

    def batch(self, tables: Tables) -> np.ndarray:
        shapes = np.stack([tables.configurations * tables.states, tables.configurations])
        distinct, places = np.unique(shapes, return_inverse=True)
        regrets = np.array([regret(tables.sample_size, cells) for cells in distinct.tolist()])
        of_family, of_parents = regrets[places.reshape(shapes.shape)]
        return log_likelihoods(tables) - (of_family - of_parents)


@lru_cache(1 << 14)
def regret(size: float, categories: float) -> float:
    """The log normaliser of a multinomial's NML: approximated just where R bnlearn's is."""
    if categories == 1:
        return 0.0
    if size <= 1000 and categories <= 100:
        k = np.arange(int(size))
        return log1p(np.cumprod((size - k) / size * (categories - 1 + k) / (k + 1)).sum())
    many = _regret_of_many_categories(size, categories)
    if size <= 1000 or categories > size:
        return many
    return min(many, _regret_of_many_rows(size, categories))


def _regret_of_many_rows(n: float, k: float) -> float:
    """Szpankowski's expansion."""
    ratio = exp(lgamma(k / 2) - lgamma((k - 1) / 2))
    leading = (k - 1) / 2 * log(n / 2) + log(pi) / 2 - lgamma(k / 2)
    second = (3 + k * (k - 2) * (2 * k + 1)) / 36 - (ratio * k / 3) ** 2
    return leading + sqrt(2 / n) * ratio * k / 3 + second / n


def _regret_of_many_categories(n: float, k: float) -> float:
    """Szpankowski and Weinberger's, with C - 1 kept apart because it vanishes beside 1."""
    alpha = k / n
    excess = 2 / alpha / (1 + sqrt(1 + 4 / alpha))
    per_row = log(alpha) + (alpha + 2) * log1p(excess) - 1 / (1 + excess)
    return n * per_row - log1p(excess + 2 / alpha) / 2
