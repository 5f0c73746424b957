"""Paired tests over seeds; and, after Demšar, ranks and Friedman's test over data sets."""

from collections.abc import Sequence
from math import sqrt
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from evobn.errors import RecipeError
from evobn.studies.measures import DECIMALS, UNDONE

Method = Literal["t", "wilcoxon"]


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


class Friedman(NamedTuple):
    """Whether the recipes' ranks differ by more than chance."""

    statistic: float
    """Friedman's χ², corrected for ties."""
    pvalue: float
    """The chance of so large a statistic if the recipes were all alike."""
    critical_difference: float
    """Two mean ranks that differ by more than this differ by Nemenyi's test."""
    data_sets: int
    """How many data sets were ranked."""


def comparable(table: pd.DataFrame) -> pd.DataFrame:
    """The runs of the samples that every recipe was tried on."""
    is_undone = table["error"].eq(UNDONE).groupby([table["data"], table["seed"]]).transform("any")
    return table[~is_undone]


def rank_table(table: pd.DataFrame, measure: str, higher_is_better: bool) -> pd.DataFrame:
    """Each recipe's rank on each data set, by its mean over the seeds. Equals share their ranks.

    A mean that lacks the runs that failed would flatter, so a recipe with fewer values ranks
    below one with more. One that finished runs and never has the measure is left out.
    """
    counted = table.groupby("recipe")[[measure]].transform("count")[measure]
    finished = table["error"].isna().groupby(table["recipe"]).transform("any")
    runs = comparable(table)
    runs = runs[((counted > 0) | ~finished)[runs.index]]
    groups = runs[measure].astype(float).groupby([runs["data"], runs["recipe"]], sort=False)
    losses = groups.mean().round(DECIMALS).fillna(0) * (-1 if higher_is_better else 1)
    counts = groups.count()
    recipes = pd.Index(runs["recipe"].unique(), name="recipe")
    places = losses.groupby("data", sort=False).rank() - counts * len(recipes)
    ranks = places.groupby("data", sort=False).rank()
    measured = [data for data in runs["data"].unique() if counts[data].any()]
    if not measured:
        raise RecipeError(f"No run has a value of {measure!r}, so there is nothing to rank.")
    return ranks.unstack().loc[measured, recipes]


def friedman(ranks: pd.DataFrame, alpha: float) -> Friedman:
    """Friedman's χ² test, corrected for ties, on a row of ranks for each data set."""
    from scipy import stats

    blocks, recipes = ranks.shape
    if min(blocks, recipes) < 2:
        raise RecipeError(
            "Friedman's test needs at least two recipes and two data sets. On one data set, "
            "study.tests() pairs the runs by seed."
        )
    # SciPy's own function refuses two recipes, and gives NaN where all tie.
    centred = ranks.to_numpy() - (recipes + 1) / 2
    spread = float((centred**2).sum())
    statistic = (recipes - 1) * float((centred.sum(axis=0) ** 2).sum()) / spread if spread else 0.0
    quantile = stats.studentized_range.ppf(1 - alpha, recipes, np.inf) / sqrt(2)
    difference = float(quantile) * sqrt(recipes * (recipes + 1) / (6 * blocks))
    return Friedman(statistic, float(stats.chi2.sf(statistic, recipes - 1)), difference, blocks)
