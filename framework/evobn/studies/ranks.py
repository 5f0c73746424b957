"""Statistics across data sets, after Demšar: mean ranks, Friedman's test and Nemenyi's."""

from __future__ import annotations

from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from evobn.errors import RecipeError
from evobn.extras import optional
from evobn.studies.plots import colour_of, literal
from evobn.studies.significance import DECIMALS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNDONE = "The study was interrupted."
"""The error of a run that was never made."""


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


def plot_ranks(ranks: pd.DataFrame, measure: str, alpha: float) -> Figure:
    """The critical-difference diagram. A bar joins recipes that are not shown to differ."""
    from evobn.drawing.picture import ShownFigure

    test = friedman(ranks, alpha)
    posthocs = optional("scikit_posthocs", "The critical-difference diagram")
    means = ranks.mean().rename(index=literal)
    apart = np.abs(np.subtract.outer(*[means.to_numpy()] * 2)) > test.critical_difference
    # The library reads p-values. Pairs are tested only once Friedman's test has rejected.
    joined = pd.DataFrame(1.0 - (apart & (test.pvalue < alpha)), means.index, means.index)
    width = 5 + 0.17 * max(map(len, means.index))
    figure = ShownFigure((width + 1.2, 1.7 + 0.22 * len(means)), layout="constrained")
    axes = figure.add_subplot()
    posthocs.critical_difference_diagram(
        means,
        joined,
        ax=axes,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        color_palette={label: colour_of(place) for place, label in enumerate(means.index)},
        text_h_margin=0.04 * len(means),
    )
    axes.set_xticks(range(1, len(means) + 1))
    axes.spines["top"].set_bounds(1, len(means))
    axes.set_title(
        f"Mean rank by {literal(measure)} on {test.data_sets} data sets; 1 is best\n"
        f"Friedman's p = {test.pvalue:.2g}; critical difference {test.critical_difference:.2f} "
        f"at α = {alpha:g}",
        fontsize=10,
        pad=12,
    )
    return figure
