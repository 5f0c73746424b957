"""The fitted models of a measurement: a regression, and one with heaps beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd

from evobn import Variable
from evobn.kit import (
    IDENTITY,
    LOG_ROOT_TAU,
    MASSES,
    NODES,
    Gaussian,
    Given,
    Limits,
    LogOdds,
    Numeric,
    Parents,
    Power,
    Predictor,
    Rows,
    Scale,
    effects_in_words,
    in_words,
    normal_scores,
    on_scale,
)

OUTER_SCORE, OUTER_STRETCH = 4.5, 20
"""Past this normal score, a free noise spreads so many times wider. Else one mistyped cell of a new
row would be explained by dragging that row's holes far out of range."""
MISSED_ROWS = 7.0
"""An end of a column is a bound if the model expects so many rows beyond it."""


@dataclass(frozen=True)
class LocationScale(Numeric):
    """`scale(x) = location + exp(log_spread) * noise`."""

    location: Predictor
    log_spread: Predictor
    scale: Scale = IDENTITY
    noise: Scale = IDENTITY
    """What makes the noise a standard normal."""
    is_exact: bool = False
    """Whether the rows left no noise. The spread is then only as wide as a density needs."""

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        log_spread = self.log_spread(given)[0]
        residuals = (self.scale.forward(x) - self.location(given)[0]) * np.exp(-log_spread)
        slopes = self.scale.log_slope(x) + self.noise.log_slope(residuals) - log_spread
        return np.asarray((slopes - LOG_ROOT_TAU) - self.noise.forward(residuals) ** 2 / 2)

    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        residuals = self.scale.forward(x) - self.location(given)[0]
        return self.noise.forward(residuals * np.exp(-self.log_spread(given)[0]))

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        if self.noise != IDENTITY:  # the room for outliers is there for densities, not for draws
            scores = np.clip(scores, -OUTER_SCORE, OUTER_SCORE)
        noise = np.exp(self.log_spread(given)[0]) * self.noise.inverse(scores)
        return self.scale.inverse(self.location(given)[0] + noise)

    def mean(self, given: Given) -> np.ndarray:
        if self.scale == IDENTITY:
            location, spread = self.location(given)[0], np.exp(self.log_spread(given)[0])
            (low, high), ends = self.limits.span, location + spread * self._noises[[[4], [-5]]]
            if low <= ends[0].min() and ends[1].max() <= high:
                return np.asarray(location + spread * round(self._noises @ MASSES, 12))
        return super().mean(given)

    def outcomes(self, given: Given) -> Iterator[tuple[float, np.ndarray]]:
        location, spread = self.location(given)[0], np.exp(self.log_spread(given)[0])
        for noise, mass in zip(self._noises, MASSES, strict=True):
            yield mass, self.limits.bounded(self.scale.inverse(location + spread * noise))

    def derivatives(self, given: Given, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precisions = np.exp(-2 * self.log_spread(given))
        return (self.scale.forward(x) - self.location(given)) * precisions, precisions[None]

    @property
    def identity(self) -> Gaussian | None:
        return self.gaussian({}) if self.is_exact else None

    def gaussian(self, known: Mapping[int, float]) -> Gaussian | None:
        if self.scale == self.noise == IDENTITY and self.log_spread.parents <= known.keys():
            line, spread = self.location.line(known), self.log_spread.line(known)
            return line and spread and Gaussian(*line, float(np.exp(spread[0])))
        return None

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        name = on_scale(self.scale, variables[child].name)
        effects = effects_in_words(self.location, variables)
        if self.is_exact:
            return f"A function of its parents, with no noise: a regression of {name}{effects}."
        subject = f"A regression of {name}{effects}. The noise"
        noise = f"{subject if effects else f'The distribution of {name}'} is {_shape(self.noise)}"
        if followed := [variables[parent].name for parent in sorted(self.log_spread.parents)]:
            return f"{noise}, and its spread depends on {in_words(followed)}."
        return f"{noise}, with a spread of {np.exp(self.log_spread.intercepts[0]):.3g}."

    def coefficients(self, variables: Sequence[Variable], child: int) -> pd.Series:
        name = on_scale(self.scale, variables[child].name)
        return super().coefficients(variables, child).rename(name)

    @property
    def predictor(self) -> Predictor:
        return self.location

    @cached_property
    def _noises(self) -> np.ndarray:
        """The noise at each node or, where it may jump between two, its mean about the node."""
        if self.noise == IDENTITY:
            return NODES
        scores = NODES[:, None] + (NODES[1] - NODES[0]) * np.linspace(-0.48, 0.48, 25)
        noises = self.noise.inverse(scores.clip(-OUTER_SCORE, OUTER_SCORE))
        return np.average(noises, axis=1, weights=np.exp(-(scores**2) / 2))


@dataclass(frozen=True)
class Heaped(Numeric):
    """A hurdle model: a few values that many rows share exactly, and a regression for the rest."""

    values: tuple[float, ...]
    """In order."""
    chances: LogOdds
    """Its first state is the rest, and the others are the values."""
    regression: LocationScale

    def __post_init__(self) -> None:
        if len(self.chances.log_odds.intercepts) != len(self.values):
            raise ValueError("each heap needs a chance")

    @property
    def heaps(self) -> tuple[float, ...]:
        return self.values

    @property
    def rest(self) -> LocationScale:
        return self.regression

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        outside, *inside = self.chances.log_probabilities(given)
        logs = outside + self.rest.log_density(given, x)
        return np.select([x == value for value in self.values], inside, logs)

    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        outside, *inside = self.chances.probabilities(given)
        passed = sum(p * (x >= value) for p, value in zip(inside, self.values, strict=True))
        return normal_scores(passed + outside * self.rest.cdf(given, x))

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        from scipy.special import ndtr

        (outside, *inside), shares, landed = self.chances.probabilities(given), ndtr(scores), []
        for chance, value in zip(inside, self.values, strict=True):
            below = outside * self.rest.cdf(given, np.array([value]))
            landed.append((below <= shares) & (shares < below + chance))
            shares = np.where(shares >= below + chance, shares - chance, np.minimum(shares, below))
        others = self.rest.quantile(given, shares / np.maximum(outside, 1e-300))
        return np.select(landed, self.values, others)

    def outcomes(self, given: Given) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        outside, *inside = self.chances.probabilities(given)
        yield from zip(inside, np.array(self.values)[:, None], strict=True)
        yield from ((outside * mass, x) for mass, x in self.rest.outcomes(given))

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        values = in_words(f"{value:g}" for value in self.values)
        chances = f"A logistic regression gives the chance{'s' * (len(self.values) > 1)}"
        return f"{self.rest.describe(variables, child)} {chances} of exactly {values}."

    def coefficients(self, variables: Sequence[Variable], child: int) -> pd.Series:
        return self.rest.coefficients(variables, child)


def with_limits(model: LocationScale, rows: Rows, child: int, parents: Parents) -> LocationScale:
    """Straight lines go on for ever, unless the column shows a bound. Others keep to its range."""
    profile = rows.profiles[child]
    if rows.prices.shape == inf:
        return replace(model, limits=Limits(is_whole=profile.is_whole))
    if model.is_exact:
        return replace(model, limits=profile.limits())
    (low, high), given, half = profile.ends, rows.given(parents), profile.step / 2
    x = rows.values(child)  # EM's draws may lie beyond all that was observed
    low = low if x.min() >= profile.low else float(x.min())
    high = high if x.max() <= profile.high else float(x.max())
    below, up_to = (model.cdf(given, np.array([end])) for end in (low - half, high + half))
    has_floor, has_ceiling = (
        profile.is_coarse
        or end in profile.heaps
        or rows.thinning * (beyond * rows.weights).sum() > MISSED_ROWS
        for end, beyond in ((profile.low, below), (profile.high, 1 - up_to))
    )
    is_straight = model.scale == IDENTITY and model.location.is_straight
    if not (profile.may_drift or (is_straight and (parents or model.noise == IDENTITY))):
        has_long_tail = isinstance(model.scale, Power) and model.scale != IDENTITY
        high = max(high, profile.reach[1]) if has_long_tail and not has_ceiling else high
        has_floor = has_ceiling = True
    limits = profile.limits(low if has_floor else None, high if has_ceiling else None)
    return replace(model, limits=limits)


def _shape(noise: Scale) -> str:
    if noise == IDENTITY:
        return "normal"
    scores = np.linspace(-1.5, 1.5, 301)
    logs = noise.log_slope(noise.inverse(scores)) - scores**2 / 2
    peaks = np.minimum(np.maximum.accumulate(logs), np.maximum.accumulate(logs[::-1])[::-1])
    if (peaks - logs).max() > np.log(4):
        return "split into several modes"
    far_low, low, middle, high, far_high = noise.inverse(np.array([-2.2, -0.7, 0, 0.7, 2.2]))
    if abs(skew := (far_high + far_low - 2 * middle) / (far_high - far_low)) > 0.15:
        return f"skewed to the {'right' if skew > 0 else 'left'}"
    tails = (far_high - far_low) / (high - low) / (2.2 / 0.7)
    return "heavy-tailed" if tails > 1.1 else "light-tailed" if tails < 0.9 else "not normal"
