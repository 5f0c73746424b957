"""A measurement that is known to lie in a range."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
import scipy

from evobn.models.conditionals import Categorical, Gaussian, Numeric
from evobn.models.terms import Given


@dataclass(frozen=True)
class Truncated(Numeric):
    """The model `whole`, given that its number lies from `first` to `last`."""

    whole: Numeric
    first: float
    last: float

    @classmethod
    def of(cls, whole: Numeric, first: float, last: float) -> "Truncated":
        """With the limits that this leaves."""
        if whole.limits.is_whole:
            first, last = float(np.ceil(first)), float(np.floor(last))
        low, high = whole.limits.span
        limits = replace(whole.limits, low=max(first, low), high=min(last, high))
        return cls(whole, first, last, limits=limits)

    @property
    def heaps(self) -> tuple[float, ...]:
        return tuple(heap for heap in self.whole.heaps if self.first <= heap <= self.last)

    @property
    def rest(self) -> Numeric:
        return Truncated.of(self.whole.rest, self.first, self.last)

    @property
    def identity(self) -> Gaussian | None:
        return self.whole.identity

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        mass = self.tails(given)[2]
        logs = self.whole.log_density(given, x) - np.where(mass > -inf, mass, 0)
        return np.where((self.first <= x) & (x <= self.last), logs, -inf)

    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError("A variable has one range at most.")

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        sign, below, mass = self.tails(given)
        shares = np.logaddexp(below, mass + scipy.special.log_ndtr(sign * scores)).clip(
            -1e3, -1e-300
        )
        return self.whole.at_scores(given, sign * scipy.special.ndtri_exp(shares))

    def tails(self, given: Given) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sign that puts the range in the lower tail, and the log masses below and within it."""
        ends = np.nextafter(self.first, -inf), self.last
        low, high = np.broadcast_arrays(
            *(self.whole.edge_scores(given, np.array([end])) for end in ends)
        )
        sign = np.where(low > -high, -1.0, 1.0)
        below, up_to = scipy.special.log_ndtr(np.sort([sign * low, sign * high], axis=0))
        with np.errstate(divide="ignore", invalid="ignore"):
            mass = up_to + np.log(-np.expm1(below - up_to))
        return sign, below, np.where(low < high, mass, -inf)


@dataclass(frozen=True)
class Inside(Categorical):
    """Whether a measurement lies in its range, given its parents. The second state says so."""

    model: Truncated

    def log_probabilities(self, given: Given) -> np.ndarray:
        inside = self.model.tails(given)[2].clip(None, 0)
        with np.errstate(divide="ignore"):
            return np.array([np.log(-np.expm1(inside)), inside])
