"""A fitted local model: the distribution of a category, or of a number, given its parents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.models.descriptions import effects_in_words, labelled_coefficients
from evobn.models.terms import Equals, Given, Predictor

NODES = np.linspace(-5, 5, 41)
"""The normal scores at which `MASSES` lie."""
MASSES = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
"""The trapezoid rule for a mean over a standard normal."""
LEAST_SHARE = 1e-15


@dataclass(frozen=True, kw_only=True)
class Conditional(ABC):
    """A frozen dataclass of plain fields, which are saved with the network.

    Its methods answer for many rows at once. Without parents, one row may stand for all. It keeps
    its parents' numbers only in fields named `parent` or `parents`, as a `Predictor` does.
    """

    price: float = field(default=0.0, compare=False)
    """What the score takes off its log-likelihood."""
    kind: str = ""
    """The name of the family that can open it again. evobn fills it in."""
    plugin: str = ""
    """The plugin that has that family. evobn fills it in."""
    unseen: tuple[Equals, ...] = ()
    """The parents' states that none of its rows had. evobn fills it in."""

    @abstractmethod
    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        """The log density of each row's value or, for a state or a heap, its log probability."""

    @abstractmethod
    def quantile(self, given: Given, shares: np.ndarray) -> np.ndarray:
        """The value at each share of its row's distribution. Uniform shares give draws."""

    @abstractmethod
    def expectations(self, given: Given) -> np.ndarray:
        """`[state, row]` of probabilities or, for a number, one row of means."""

    @property
    def predictor(self) -> Predictor | None:
        """The sum of the parents' effects, if it has one, for its words and coefficients."""
        return None

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        """Its form, in a few sentences."""
        effects = effects_in_words(self.predictor, variables) if self.predictor else ""
        return f"A {self.kind} model{effects}."

    def coefficients(self, variables: Sequence[Variable], child: int) -> pd.Series | pd.DataFrame:
        """A Series for a number. For a category, a column for each state after the first."""
        variable = variables[child]
        if self.predictor is None:
            raise DataError(f"The model of {variable.name!r} has no coefficients.")
        table = labelled_coefficients(self.predictor, variables)
        if variable.kind == "measurement":
            return table[0].rename(str(variable.name))
        return table.set_axis(pd.Index(variable.states[1:], name=variable.name), axis=1)

    def derivatives(self, given: Given, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For standard errors: the fit's scores `[output, row]` by the `predictor`'s outputs, and
        their information `[output, output, row]`."""
        raise DataError(f"A {self.kind} model has no standard errors.")

    def saved(self) -> dict[str, Any]:
        """Its fields as plain data."""
        return asdict(self)

    def renumbered(self, number: Callable[[int], int]) -> Self:
        """The same model, reading other variables.

        Args:
            number: Gives each parent's new number.
        """
        return _renumbered(self, number)


class Categorical(Conditional):
    """The fitted model of a category. Write `log_probabilities`."""

    @abstractmethod
    def log_probabilities(self, given: Given) -> np.ndarray:
        """`logs[state, row]`."""

    def probabilities(self, given: Given) -> np.ndarray:
        """`probabilities[state, row]`."""
        return np.exp(self.log_probabilities(given))

    def expectations(self, given: Given) -> np.ndarray:
        return self.probabilities(given)

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        logs = self.log_probabilities(given)
        return logs[x.astype(np.intp), np.arange(logs.shape[1])]

    def quantile(self, given: Given, shares: np.ndarray) -> np.ndarray:
        edges = self.probabilities(given).cumsum(axis=0)
        return (shares * edges[-1] >= edges[:-1]).sum(axis=0).astype(float)


@dataclass(frozen=True)
class Limits:
    """What a number keeps to. A draw that would lie beyond a bound lies on it."""

    low: float | None = None
    """The least that it can be."""
    high: float | None = None
    """The most that it can be."""
    is_whole: bool = False
    """Whether it is rounded to a whole number."""

    @property
    def span(self) -> tuple[float, float]:
        """The bounds, with infinity for none."""
        return -inf if self.low is None else self.low, inf if self.high is None else self.high

    def kept(self, x: np.ndarray) -> np.ndarray:
        """The nearest numbers that keep to them."""
        return self.bounded(x.round() + 0.0 if self.is_whole else x)  # adding 0 turns -0 into 0

    def bounded(self, x: np.ndarray) -> np.ndarray:
        """The nearest numbers within the bounds, whole or not."""
        return x if self.low is None and self.high is None else np.clip(x, self.low, self.high)

    def edge(self, x: np.ndarray) -> np.ndarray:
        """The largest number that is `kept` as `x` or less."""
        (low, high), inside = self.span, np.floor(x) + 0.5 if self.is_whole else x
        return np.where(x < low, -inf, np.where(x >= high, inf, inside))


UNLIMITED = Limits()


class Gaussian(NamedTuple):
    """A number that is a sum of lines in its parents, plus normal noise."""

    intercept: float
    slopes: dict[int, float]
    std: float


@dataclass(frozen=True, kw_only=True)
class Numeric(Conditional):
    """The fitted model of a measurement. Write `log_density`, `scores` and `at_scores`.

    Those know nothing of `limits`. Every answer applies them alike, through the other methods.
    """

    limits: Limits = UNLIMITED
    """The bounds of its numbers, and whether they are whole."""

    @abstractmethod
    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        """The normal score of each row's number: the normal quantile of its cumulative share."""

    @abstractmethod
    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        """The inverse: the number that has each row's normal score."""

    @property
    def heaps(self) -> tuple[float, ...]:
        """The values that have a probability of their own, beside a density."""
        return ()

    @property
    def rest(self) -> "Numeric":
        """The model of the numbers outside the `heaps`."""
        return self

    @property
    def identity(self) -> Gaussian | None:
        """The sum that it equals exactly, if it has no noise."""
        return None

    def gaussian(self, known: Mapping[int, float]) -> Gaussian | None:
        """Its form in the other parents, if that is linear Gaussian, for exact inference.

        Args:
            known: The values of some parents.
        """
        return None

    def cdf(self, given: Given, x: np.ndarray) -> np.ndarray:
        """The probability of each row's number or less."""
        from scipy.special import ndtr

        return ndtr(self.edge_scores(given, x))

    def edge_scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        """The same as a normal score, which stays precise far out in both tails."""
        edges = self.limits.edge(x)
        inside = self.scores(given, np.where(is_finite := np.isfinite(edges), edges, 0))
        return np.where(is_finite, inside, edges)

    def quantile(self, given: Given, shares: np.ndarray) -> np.ndarray:
        return self.limits.kept(self.at_scores(given, normal_scores(shares)))

    def mean(self, given: Given) -> np.ndarray:
        """Each row's mean."""
        return np.asarray(sum(mass * x for mass, x in self.outcomes(given)))

    def variance(self, given: Given) -> np.ndarray:
        """Each row's variance."""
        mean = self.mean(given)
        return np.asarray(sum(mass * (x - mean) ** 2 for mass, x in self.outcomes(given)))

    def outcomes(self, given: Given) -> Any:
        """Pairs of a probability and each row's number, which stand for the distribution."""
        for score, mass in zip(NODES[:, None], MASSES, strict=True):
            yield mass, self.limits.bounded(self.at_scores(given, score))

    def expectations(self, given: Given) -> np.ndarray:
        return self.mean(given)[None]


def normal_scores(shares: np.ndarray) -> np.ndarray:
    """The standard normal's quantiles, which stay finite at 0 and 1."""
    from scipy.special import ndtri

    return np.asarray(ndtri(np.clip(shares, LEAST_SHARE, 1 - LEAST_SHARE)))


def _renumbered(part: Any, number: Callable[[int], int]) -> Any:
    if isinstance(part, tuple) and part and not isinstance(part[0], float):
        return tuple(_renumbered(member, number) for member in part)
    if not is_dataclass(part) or isinstance(part, type):
        return part
    values = {field.name: _renumbered(getattr(part, field.name), number) for field in fields(part)}
    if "parent" in values:
        values["parent"] = number(values["parent"])
    if "parents" in values:
        values["parents"] = tuple(map(number, values["parents"]))
    return replace(part, **values)
