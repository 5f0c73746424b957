"""The fitted models that files and generators of networks spell out: tables, lines and log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log, pi

import numpy as np
import pandas as pd

from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.models.conditionals import Categorical, Gaussian, Numeric
from evobn.models.descriptions import effects_in_words, in_words
from evobn.models.terms import Given, Line, Predictor, States

LOG_ROOT_TAU = log(2 * pi) / 2
"""The constant of the normal log density."""


@dataclass(frozen=True, eq=False)
class Table(Categorical):
    """A probability table."""

    states: States
    cells: np.ndarray
    """`cells[configuration, state]`."""

    def log_probabilities(self, given: Given) -> np.ndarray:
        return self._logs.take(self.states.configurations(given), axis=0).T

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        return self._logs[self.states.configurations(given), x.astype(np.intp)]

    def quantile(self, given: Given, shares: np.ndarray) -> np.ndarray:
        if self.states.parents:
            return super().quantile(given, shares)
        edges = self.cells[0].cumsum()  # a unit has too many states to compare with every row
        return edges[:-1].searchsorted(shares * edges[-1], "right").astype(float)

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        parents = [variables[parent].name for parent in self.states.parents]
        return f"A table of probabilities{' given ' * bool(parents)}{in_words(parents)}."

    def coefficients(self, variables: Sequence[Variable], child: int) -> pd.DataFrame:
        raise DataError(f"{variables[child].name!r} has a table, and no coefficients. Use `table`.")

    @cached_property
    def _logs(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.cells)


@dataclass(frozen=True)
class LogOdds(Categorical):
    """A category whose log odds are sums of its parents' effects."""

    log_odds: Predictor
    """Of each later state against the first."""
    is_ordinal: bool = False
    """Whether each term moves the log odds of every state against the one before it alike."""
    kind: str = field(default="logistic", kw_only=True)

    def log_probabilities(self, given: Given) -> np.ndarray:
        odds = self.log_odds(given)
        odds = np.concatenate([np.zeros((1, odds.shape[1])), odds])
        odds -= odds.max(axis=0)
        return np.asarray(odds - np.log(np.exp(odds).sum(axis=0)))

    def derivatives(self, given: Given, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = self.probabilities(given)[1:]
        states = np.arange(1, len(chances) + 1)[:, None]
        information = chances * ((states == states.T)[..., None] - chances[:, None])
        return (x == states) - chances, information

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        kind = "An ordinal" if self.is_ordinal else "A"
        return f"{kind} logistic regression{effects_in_words(self.log_odds, variables)}."

    @property
    def predictor(self) -> Predictor:
        return self.log_odds


@dataclass(frozen=True)
class LinearGaussian(Numeric):
    """A sum of its parents' effects, plus normal noise."""

    location: Predictor
    std: float
    kind: str = field(default="linear-gaussian", kw_only=True)

    @classmethod
    def of(cls, intercept: float, slopes: Mapping[int, float], std: float) -> "LinearGaussian":
        """From the slope on each parent's number."""
        return cls(Predictor.of(intercept, {Line(v): slope for v, slope in slopes.items()}), std)

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        return -(self.scores(given, x) ** 2) / 2 - log(self.std) - LOG_ROOT_TAU

    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        return np.asarray((x - self.location(given)[0]) / self.std)

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        return np.asarray(self.location(given)[0] + self.std * scores)

    def derivatives(self, given: Given, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.scores(given, x)[None] / self.std, np.full((1, 1, 1), self.std**-2)

    def gaussian(self, known: Mapping[int, float]) -> Gaussian | None:
        line = self.location.line(known)
        return line and Gaussian(*line, self.std)

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        noise, name = f"is normal, with a spread of {self.std:.3g}.", variables[child].name
        if effects := effects_in_words(self.location, variables):
            return f"A regression of {name}{effects}. The noise {noise}"
        return f"The distribution of {name} {noise}"

    @property
    def predictor(self) -> Predictor:
        return self.location
