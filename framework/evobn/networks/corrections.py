"""Corrects a forecast by the errors that the network has just made on the same series.

The level gets an intercept correction (Clements and Hendry), and the intervals follow the recent
squared errors. Each is shrunk as by James and Stein, and is 0 unless the history clearly needs it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

from evobn.data.baselines import Baseline
from evobn.models.conditionals import Numeric, normal_scores

LEVEL_MEMORY, SPREAD_MEMORY = 0.8, 0.92
"""What an error weighs, against that of one step later."""
SIGNIFICANCE = 0.01
LARGEST_ERROR = 4.0
"""In standard deviations. One mistyped cell must not decide the next forecasts."""
FEWEST_ERRORS, FEWEST_DEPARTED = 30, 8
FAR = 1.5
"""In standard deviations of a series about its trend."""


class Correction(NamedTuple):
    """Of one measurement. The arrays have an entry for each unit."""

    error: np.ndarray
    """The normal score that the next step is expected to have."""
    decay: float
    """What each later step keeps of that."""
    stretch: np.ndarray
    """The factor on the width of the intervals."""

    def expected(self, step: int, units: slice) -> np.ndarray:
        """The errors of some units, so many steps after the next."""
        return self.error[units] * self.decay**step


def departures(
    series: Mapping[int, tuple[Baseline, np.ndarray]], units: np.ndarray, has_levels: bool
) -> dict[int, np.ndarray]:
    """How far each unit's latest adjusted numbers have left their trends, if any has gone far.

    Otherwise the local models would read numbers unlike any that they were fitted to. The trends
    move together, since links may tie them.
    """
    later = units.searchsorted(units, "right") - np.arange(len(units))
    means, is_far = {}, np.zeros(units[-1] + 1, bool)
    for variable, (baseline, x) in series.items():
        away = baseline.away(x)
        if has_levels:  # the network knows them, so they are no departures
            away -= pd.Series(away).groupby(units).transform("mean").to_numpy()
        is_late = (later <= max(baseline.reach / 10, FEWEST_DEPARTED)) & ~np.isnan(away)
        sums, counts = (np.bincount(units, cells * is_late) for cells in (np.nan_to_num(away), 1))
        means[variable] = sums / counts.clip(1) * (counts >= FEWEST_DEPARTED)
        is_far |= abs(means[variable]) > FAR * (baseline.spread or np.inf)
    return {variable: mean * is_far for variable, mean in means.items()}


def errors_of(model: Numeric, parents: Mapping[int, np.ndarray], x: np.ndarray) -> np.ndarray:
    """Each row's normal score or, in a heap, that of the heap's middle. It is NaN at a hole."""
    errors, is_known = np.full(len(x), np.nan), ~np.isnan(x + sum(parents.values()))
    if len(x := x[is_known]):
        given = {v: cells[is_known] for v, cells in parents.items()}
        scores = model.scores(given, x)
        if model.heaps:
            middles = normal_scores(model.cdf(given, x) - np.exp(model.log_density(given, x)) / 2)
            scores = np.where(np.isin(x, model.heaps), middles, scores)
        errors[is_known] = scores.clip(-LARGEST_ERROR, LARGEST_ERROR)
    return errors


def corrections(errors: dict[int, np.ndarray]) -> dict[int, Correction]:
    """From each variable's `errors[step, unit]`."""
    if not errors:
        return {}
    return {
        v: Correction(*_level(errors[v]), np.sqrt(np.maximum(variance, 1)))
        for v, variance in zip(errors, _variances(np.array(list(errors.values()))), strict=True)
    }


def _level(errors: np.ndarray) -> tuple[np.ndarray, float]:
    """Regress each error on the moving average of those before it."""
    is_known, errors = ~np.isnan(errors), np.nan_to_num(errors)
    averages = np.zeros((len(errors) + 1, errors.shape[1]))
    for step, error in enumerate(errors):
        averages[step + 1] = LEVEL_MEMORY * averages[step] + (1 - LEVEL_MEMORY) * error
    x, y, gain = averages[:-1][is_known], errors[is_known], 0.0
    if len(y) >= FEWEST_ERRORS and x @ y > 0:
        gain = x @ y / (x @ x)
        gain = min(gain * _credence(gain * (x @ y) / (np.mean((y - gain * x) ** 2) + 1e-300), 1), 1)
    return gain * averages[-1], LEVEL_MEMORY + (1 - LEVEL_MEMORY) * gain


def _variances(scores: np.ndarray) -> np.ndarray:
    """`[variable, unit]`: the recent mean square of normal scores, which ought to be 1."""
    recency = (1 - SPREAD_MEMORY) * SPREAD_MEMORY ** np.arange(scores.shape[1])[::-1, None]
    weights = recency * ~np.isnan(scores)
    excess = (weights * (np.nan_to_num(scores) ** 2 - 1)).sum(axis=1)
    chance = 2 * (weights**2).sum(axis=1)
    if not (is_seen := chance > 0).any():
        return np.ones_like(excess)
    statistic = is_seen.sum() * (excess**2).sum() / chance.sum()
    return np.asarray(1 + excess * _credence(statistic, is_seen.sum()))


def _credence(statistic: float, degrees: int) -> float:
    """The share of an estimate that is more than chance, given its χ²."""
    return 1 - degrees / statistic if statistic > chdtri(degrees, SIGNIFICANCE) else 0.0
