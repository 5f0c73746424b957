"""Confidence intervals and paired tests over seeds."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

Method = Literal["t", "wilcoxon"]
DECIMALS = 6
"""Equivalent graphs differ in score by rounding alone, which must count as a tie."""


def interval(values: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """The mean and the ends of its Student's t interval. One value has no interval."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return (float(values[0]) if len(values) else np.nan), np.nan, np.nan
    mean, error = values.mean(), values.std(ddof=1) / np.sqrt(len(values))
    margin = stdtrit(len(values) - 1, (1 + confidence) / 2) * error
    return float(mean), float(mean - margin), float(mean + margin)


def p_value(differences: np.ndarray, method: Method) -> float:
    """The two-sided p-value for paired differences that centre on zero."""
    from scipy.stats import ttest_1samp, wilcoxon  # slow to import

    if len(differences) < 2:
        return np.nan
    if not differences.any():
        return 1.0
    if method == "t" and not np.ptp(differences):
        return 2.0 ** (1 - len(differences))  # the sign test, since t would be infinite
    return float((ttest_1samp(differences, 0) if method == "t" else wilcoxon(differences)).pvalue)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. A NaN is no test, and stays."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def paired_tests(
    table: pd.DataFrame,
    measure: str,
    pairs: Sequence[tuple[str, str]],
    method: Method,
    confidence: float,
) -> pd.DataFrame:
    """For each data set and pair, the first recipe less the second over their common seeds."""
    rows = []
    for data, runs in table.groupby("data", sort=False):
        values = runs.pivot(index="seed", columns="recipe", values=measure).astype(float)
        for recipe, other in pairs:
            differences = (values[recipe] - values[other]).dropna().to_numpy().round(DECIMALS)
            estimate, p = interval(differences, confidence), p_value(differences, method)
            rows.append((data, recipe, other, measure, len(differences), *estimate, p))
    names = ["data", "recipe", "against", "measure", "pairs", "difference", "low", "high", "p"]
    tests = pd.DataFrame(rows, columns=names)
    return tests.assign(p_adjusted=holm(tests["p"].to_numpy(float)))
