"""Scores under which each variable is a linear function of its parents, plus Gaussian noise."""

from collections.abc import Callable
from math import log, pi

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

import evobn
from evobn import Dataset
from evobn.kit import Moments, Queries
from evobn_plugins.gaussian.columns import numbers_of, require_numbers


def log_likelihoods(squares: np.ndarray, sizes: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Of regressions with these residual sums of squares, at their unbiased variances.

    It is -inf where no row is left over for the variance, or nothing varies.
    """
    freedom = sizes - slopes - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        fits = -sizes / 2 * np.log(2 * pi * squares / freedom) - freedom / 2
    return np.where((freedom > 0) & (squares > 0), fits, -np.inf)


class LinearScore(evobn.DecomposableScore):
    """A score that takes every variable for a number."""

    needs_only_family = True

    def check_data(self, data: Dataset) -> None:
        require_numbers(data, self, "give its order, or use 'cg-bic'")


class GaussianBic(LinearScore):
    """BIC of a linear Gaussian network: R bnlearn's `bic-g`."""

    penalty: NonNegativeFloat = 1.0
    """Multiplies BIC's penalty of ln(rows) / 2 for each slope, intercept and variance."""

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        moments = Moments.of(numbers_of(data), data.weights)
        price = self.penalty * log(data.sample_size) / 2

        def scores(queries: Queries) -> np.ndarray:
            slopes, squares = queries.sizes(), moments.residuals(queries).unexplained[:, 0]
            fits = log_likelihoods(squares, moments.sizes, slopes)
            # A constant is certain, and has no use for parents.
            return np.where((slopes == 0) & (fits == -np.inf), 0, fits - price * (slopes + 2))

        return scores


class Bge(LinearScore):
    """The marginal likelihood under a normal-Wishart prior: R bnlearn's `bge`.

    The prior's mean is the sample's. Its scale is fixed, so the score depends on the units.
    """

    mean_weight: PositiveFloat = 1.0
    """Imaginary rows behind the prior's mean: bnlearn's `iss.mu`."""
    precision_weight: float = Field(2.0, gt=1)
    """Imaginary rows behind its precision: bnlearn's `iss.w`, less the number of variables."""

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        from scipy.special import gammaln  # slow to import

        rows, spare = data.sample_size, self.precision_weight
        scale = self.mean_weight * (spare - 1) / (self.mean_weight + 1)
        sample = Moments.of(numbers_of(data), data.weights)
        posterior = sample._replace(scatter=sample.scatter + scale * np.eye(len(data.variables)))
        # Kuipers, Moffa and Heckerman (2014). All but the determinants depends on the size alone.
        weights = spare + 1 + np.arange(len(data.variables) + 1)
        by_size = (
            (log(self.mean_weight / (self.mean_weight + rows)) - rows * log(pi)) / 2
            + gammaln((rows + weights) / 2)
            - gammaln(weights / 2)
            + (2 * weights - spare - 1) / 2 * log(scale)
        )

        def scores(queries: Queries) -> np.ndarray:
            sizes, left = queries.sizes(), posterior.residuals(queries)
            of_parents = left.log_determinant[:, 0] + np.log(left.added[:, 0])
            of_child = (rows + weights[sizes]) * np.log(left.unexplained[:, 0])
            return by_size[sizes] - (of_parents + of_child) / 2

        return scores
