"""The mean outcome under a value of a cause, by augmented inverse-propensity weighting.

The outcome's local model is averaged over the rows, and then corrected by a weighted sum of its
residuals. The weights balance each of the model's terms, which undoes any shrinkage in its fit.
For a category they hold inverse propensities too, which makes the estimate doubly robust. Each
row's share of the error follows from the same weights, so no resampling is needed.
"""

from collections.abc import Sequence
from functools import cache
from itertools import count
from math import inf, log
from operator import sub
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evobn.analysis.effects.contrast import Contrast
from evobn.analysis.effects.nuisance import Response, bounded
from evobn.analysis.effects.sample import CAUSE, Sample
from evobn.models.terms import Predictor, Term, design_of

RARE = 0.01
"""A row with a smaller propensity has hardly any like it under that value of the cause."""
ALONE = 0.9
"""With more leverage, a row is fitted all but exactly, so the others must tell of its noise."""
STRIDE, MOST_STRIDES = 1.0, 30
"""A chance is close to a line over so much of its log odds."""


class Estimate(NamedTuple):
    """A number whose error follows Student's t, and the weight of the model that gave it."""

    value: float
    std_error: float
    freedom: float
    weight: float


class Mean(NamedTuple):
    """A mean outcome, or a difference of two."""

    value: float
    influence: np.ndarray
    """The weight of each row's outcome in it."""
    scatter: np.ndarray
    """The rest of each row's share of the error, as from its other variables being a sample."""

    def __sub__(self, other: "Mean") -> "Mean":
        return Mean(*map(sub, self, other))

    def log(self, least: float) -> "Mean":
        """Its logarithm by the delta method, if it is taken to be at `least` so much."""
        value = max(self.value, least, 1e-12)
        return Mean(log(value), self.influence / value, self.scatter / value)


class Propensities:
    """Weights by which the rows in each state of the cause stand for those that are asked about."""

    def __init__(self, sample: Sample, among: float | None) -> None:
        self._sample, self._among, self._column = sample, among, sample.data.column(CAUSE)
        self._chances = cache(self._modelled)
        shares = sample.data.row_weights * sample.is_natural
        shares = shares if among is None else shares * (self._column == among)
        self.shares = shares / shares.sum()
        """Of each row in the average."""

    def inverse(self, value: float) -> np.ndarray:
        """They add up to 1. A measurement has none."""
        if self._sample.data.is_measurement[CAUSE]:
            return np.zeros(len(self.shares))
        weights, size = self._sample.data.row_weights, self._sample.data.sample_size
        inverse = weights * (self._column == value)
        if value != self._among:
            inverse /= bounded(self._chances(value), inverse.sum() / size, size)
            inverse *= 1 if self._among is None else self._chances(self._among)
        return np.asarray(inverse / inverse.sum())

    def unmatched(self, values: Sequence[float]) -> float:
        """The share of the rows for which one of the states is `RARE`."""
        weights, is_rare = self._sample.data.row_weights, np.zeros(len(self.shares), bool)
        for value in () if self._sample.data.is_measurement[CAUSE] else {*values} - {self._among}:
            usual = np.average(self._column == value, weights=weights)
            is_rare |= self._chances(value) < min(RARE, usual / 10)
        return float(self.shares @ is_rare)

    def _modelled(self, value: float) -> np.ndarray:
        data, covariates = self._sample.data, self._sample.covariates
        return Response(data, covariates, 1.0 * (self._column == value), True).chances(covariates)


class Aipw:
    """One form of the outcome's model: its fitted `predictor`, and the `terms` to balance."""

    def __init__(
        self,
        sample: Sample,
        contrast: Contrast,
        propensities: Propensities,
        predictor: Predictor,
        terms: Sequence[Term],
    ) -> None:
        self._sample, self._propensities, self._predictor = sample, propensities, predictor
        self._terms, self._is_binary = list(dict.fromkeys(terms)), contrast.state is not None
        self._weights = weights = sample.data.row_weights
        design = design_of(self._terms, sample.values, len(weights))
        self._centres = np.append(0, design[1:] @ weights / weights.sum())[:, None]
        design -= self._centres
        norms = np.sqrt(design**2 @ weights)
        self._units = np.where(norms > 0, norms, inf)[:, None]  # a cell may have no rows
        design /= self._units
        self._design, self._shift = design, np.zeros(len(design))
        outcomes = contrast.outcomes(sample.outcome)
        errors = self._errors_near_the_fit(outcomes)
        self._step = self._inverse @ (score := design @ (weights * errors))
        self._residuals = errors - self._slopes * (self._step @ design)
        self._variance = float(weights @ self._residuals**2 / weights.sum())
        dispersion = 1 if self._is_binary else self._variance + 1e-300
        reached = weights @ np.log1p(-abs(errors).clip(max=1 - 1e-12)) if self._is_binary else 0
        self.weight = 1.0
        """Among the forms."""
        self.merit = float(reached + self._step @ score / dispersion / 2 - self._rank)
        """Its log-likelihood less Akaike's price, up to a constant."""

    def mean(self, value: float) -> Mean:
        """If the cause were set to `value`."""
        shares, inverse = self._propensities.shares, self._propensities.inverse(value)
        given = self._sample.values | {CAUSE: np.full(len(shares), value)}
        design = design_of(self._terms, given, len(shares))
        design -= self._centres
        design /= self._units
        under, slopes = self._predicted(given, design)
        under = under + slopes * (self._step @ design)
        imbalance = design @ (shares * slopes) - self._design @ (inverse * self._slopes)
        influence = inverse + self._weights * (imbalance @ self._inverse @ self._design)
        mean = float(shares @ under + inverse @ self._residuals)
        mean = min(max(mean, 0), 1) if self._is_binary else mean
        return Mean(mean, influence, shares * (under - shares @ under))

    def errors(self, mean: Mean) -> np.ndarray:
        """Each row's share of its error."""
        return np.asarray(mean.influence * self._residuals + mean.scatter)

    def estimate(self, mean: Mean) -> Estimate:
        """With the sandwich error HC3 or, among blocks, its like, and Satterthwaite's freedom."""
        influence, blocks, repeats = mean.influence, self._sample.blocks, self._sample.repeats
        noise, scatter, squares = influence * self._residuals, mean.scatter, influence**2 / repeats
        leverages, most, floor = self._leverages, self._weights.sum() - self._rank, 0.0
        if self._is_binary:  # a few heavy rows may all agree, so Firth's chances give a floor
            floor = squares @ (self._slopes + leverages * (0.5 - 2 * self._slopes))
        if blocks is not None:
            noise, scatter, squares = (np.bincount(blocks, x) for x in (noise, scatter, squares))
            leverages, most, repeats = self._of_blocks(blocks, influence), blocks.max(), np.ones(1)
        variance = ((noise / (1 - leverages.clip(0, ALONE)) + scatter) ** 2 / repeats).sum()
        variance += self._variance * squares[leverages > ALONE].sum()
        freedom = squares.sum() ** 2 / ((squares**2 / repeats).sum() + 1e-300)
        std_error = float(max(variance, floor)) ** 0.5
        return Estimate(mean.value, std_error, max(min(freedom, most), 1), self.weight)

    def log_ratio(self, first: Mean, second: Mean) -> Estimate:
        """Of two chances. Where no row has the event, one standard error stands for its chance."""
        below, above = (mean.log(self.estimate(mean).std_error) for mean in (first, second))
        return self.estimate(above - below)

    def robustness(self, effect: Mean) -> float:
        """Cinelli and Hazlett's robustness value, in Chernozhukov and others' general form."""
        weights = self._weights
        reach = self._variance * weights.sum() * (effect.influence**2 / weights).sum()
        return float(2 / (1 + (1 + 4 * reach / (effect.value**2 + 1e-300)) ** 0.5))

    def _errors_near_the_fit(self, outcomes: np.ndarray) -> np.ndarray:
        """Linearise the model, where one step along that line can finish its fit.

        From a chance near 0 that step would carry others far past 1. So the log odds are first
        shifted towards Firth's estimate, which is finite even if all of a state's rows agree.
        """
        design, weights = self._design, self._weights
        for strides in count(1):
            fitted, self._slopes = self._predicted(self._sample.values, design)
            information = (design * (weights * self._slopes)) @ design.T
            self._inverse = np.linalg.pinv(information, 1e-11, hermitian=True)
            self._rank = float((information * self._inverse).sum())
            hats = np.einsum("cr,cr->r", design, self._inverse @ design) * self._slopes * weights
            self._leverages = hats / self._sample.repeats.clip(1)
            errors = outcomes - fitted
            if not self._is_binary or strides == MOST_STRIDES:
                break
            step = self._inverse @ (design @ (weights * errors + hats * (0.5 - fitted)))
            if (length := abs(step @ design).max()) < STRIDE:
                break
            self._shift += step * STRIDE / length
        return np.asarray(errors)

    def _of_blocks(self, blocks: np.ndarray, influence: np.ndarray) -> np.ndarray:
        """Each block's leverage on that sum of its own rows which enters the estimate."""
        pulls, pushes = (
            np.array([np.bincount(blocks, column * factors) for column in self._design])
            for factors in (influence, influence * self._weights * self._slopes)
        )
        sizes = np.bincount(blocks, influence**2) + 1e-300
        return np.asarray((pulls * (self._inverse @ pushes)).sum(axis=0) / sizes)

    def _predicted(
        self, given: dict[int, np.ndarray], design: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's mean, and its derivative by the linear predictor."""
        line = self._predictor(given)[0] + self._shift @ design
        if self._is_binary:
            return expit(line), expit(line) * expit(-line)
        return line, np.ones_like(line)
