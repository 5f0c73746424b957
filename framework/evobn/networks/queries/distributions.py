"""The answer to a query about a measurement."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from evobn.models.conditionals import UNLIMITED, Limits


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(ABC):
    """A measurement's distribution, with the method names of SciPy's frozen distributions."""

    name: Hashable
    """The measurement's name."""
    _mean: float
    _variance: float
    error: float
    """The standard error of `mean()` that comes from sampling; 0 if it is exact."""

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Any:
        """The probability of `x` or less."""

    @abstractmethod
    def ppf(self, q: ArrayLike) -> Any:
        """The quantile: the least number at which `cdf` reaches `q`."""

    @abstractmethod
    def pdf(self, x: ArrayLike) -> Any:
        """The density.

        Args:
            x: A number, or an array of them.
        """

    def mean(self) -> float:
        """The mean."""
        return self._mean

    def var(self) -> float:
        """The variance."""
        return self._variance

    def std(self) -> float:
        """The standard deviation."""
        return float(self._variance**0.5)

    def median(self) -> float:
        """The median."""
        return float(self.ppf(0.5))

    def sf(self, x: ArrayLike) -> Any:
        """The probability of more than `x`."""
        return 1 - self.cdf(x)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The range that holds so much of the probability, with equal tails."""
        return float(self.ppf((1 - confidence) / 2)), float(self.ppf((1 + confidence) / 2))

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        """Random draws.

        Args:
            size: How many, or the shape of the array. By default it is one number.
            random_state: A seed or a NumPy generator.
        """
        return self.ppf(np.random.default_rng(random_state).random(size))

    def __repr__(self) -> str:
        error = f" (± {self.error:.1g} from sampling)" if self.error else ""
        return f"<Distribution of {self.name}: mean {self._mean:.6g}{error}, std {self.std():.4g}>"


@dataclass(frozen=True, eq=False, repr=False)
class Normal(Distribution):
    """A normal distribution, whose numbers may be rounded."""

    limits: Limits = UNLIMITED

    def cdf(self, x: ArrayLike) -> Any:
        return scipy.special.ndtr(self._scores(self.limits.edge(np.asarray(x, float))))

    def ppf(self, q: ArrayLike) -> Any:
        return self.limits.kept(self._mean + self.std() * scipy.special.ndtri(q))

    def pdf(self, x: ArrayLike) -> Any:
        return np.exp(-(self._scores(x) ** 2) / 2) / (2 * np.pi * self._variance) ** 0.5

    def _scores(self, x: ArrayLike) -> np.ndarray:
        return (np.asarray(x, float) - self._mean) / self.std()


class Weighted(Distribution):
    """Many points, each with a weight. The `mean` may be more accurate than theirs."""

    def __init__(
        self, name: Hashable, points: np.ndarray, weights: np.ndarray, mean: float, error: float
    ) -> None:
        points, places = np.unique(points[weights > 0], return_inverse=True)
        weights = np.bincount(places, weights[weights > 0]) / weights.sum()
        super().__init__(name, mean, float((points - points @ weights) ** 2 @ weights), error)
        edges = np.append(0, weights.cumsum())
        self._points, self._edges = points, edges / edges[-1]

    def cdf(self, x: ArrayLike) -> Any:
        shares = self._edges[self._points.searchsorted(np.asarray(x, float), "right")]
        return np.where(np.isnan(x), np.nan, shares)[()]

    def ppf(self, q: ArrayLike) -> Any:
        q = np.asarray(q, float)
        numbers = self._points[self._edges[1:-1].searchsorted(q)]
        return np.where((q >= 0) & (q <= 1), numbers, np.nan)[()]

    def pdf(self, x: ArrayLike) -> Any:
        """The slope of `cdf` over a quarter of a standard deviation, or a whole number's chance."""
        is_whole = not (self._points % 1).any()
        width, x = 1.0 if is_whole else self.std() / 4 or 1.0, np.asarray(x, float)
        return (self.cdf(x + width / 2) - self.cdf(x - width / 2)) / width
