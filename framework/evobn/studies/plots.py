"""Pictures of a study, and of why one search stalled. It imports Matplotlib, which is slow."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evobn.drawing.picture import ShownFigure
from evobn.engine.credit import ANCESTORS
from evobn.errors import EvobnError
from evobn.extras import optional
from evobn.results.result import Result
from evobn.studies.statistics import friedman

STEPS = 150
RESAMPLES = 1000
DASHES = ("-", "--", ":", "-.")


def mean_curve(runs: pd.DataFrame, by: str, confidence: float) -> pd.DataFrame:
    """The mean gap over seeds and its bootstrap interval, from when every run has a graph.

    A run counts with the last graph that it had reached, so the curve never looks ahead.
    """
    seeds = [run for _, run in runs.groupby("seed")]
    work = runs[by].to_numpy(float)
    first = max(max(run[by].iloc[0] for run in seeds), work[work > 0].min(initial=1))
    grid = np.geomspace(first, max(work.max(), first), STEPS)
    gaps = np.array(
        [run["gap"].to_numpy()[np.searchsorted(run[by], grid, "right") - 1] for run in seeds]
    )
    # Gaps are skewed, so a t interval would reach below zero, where no run has been.
    shares = np.full(len(seeds), 1 / len(seeds))
    means = np.random.default_rng(0).multinomial(len(seeds), shares, RESAMPLES) @ gaps / len(seeds)
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    columns = {"mean": gaps.mean(axis=0), "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(grid, name=by))


def plot_curves(curves: pd.DataFrame, by: str, confidence: float, recipes: list[str]) -> Figure:
    """One panel for each data set, with one line for each recipe."""
    panels = list(curves.dropna(subset="gap").groupby("data", sort=False))
    columns = min(max(len(panels), 1), 4 if len(panels) > 9 or len(panels) % 4 == 0 else 3)
    rows = max(-(-len(panels) // columns), 1)
    figure = ShownFigure((3.8 * columns + 2, 3.1 * rows), layout="constrained")
    lines: dict[str, Artist] = {}
    for place, (data, of_data) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place)
        for recipe, runs in of_data.groupby("recipe", sort=False):
            number = recipes.index(recipe)
            if runs[by].isna().all():  # an outside learner, which counts only seconds
                line: Artist = axes.axhline(runs["gap"].mean(), c=_colour(number), ls=(0, (5, 3)))
            else:
                line = _draw(axes, mean_curve(runs, by, confidence), number)
            lines[_literal(recipe)] = line
        axes.set_yscale("symlog", linthresh=1)
        axes.set(title=_literal(data), xscale="log", xlabel=by, ylabel="score below the best run")
        axes.set_ylim(min(of_data["gap"].min(), 0) - 0.2, max(of_data["gap"].max(), 0.5) * 2)
        axes.grid(alpha=0.25)
    if lines:
        figure.legend(lines.values(), lines, loc="outside right upper", frameon=False)
    return figure


def _draw(axes: Axes, curve: pd.DataFrame, number: int) -> Artist:
    colour, dashes = _colour(number), DASHES[number // 10 % len(DASHES)]
    axes.fill_between(
        curve.index, curve["low"], curve["high"], step="post", color=colour, alpha=0.12, lw=0
    )
    (line,) = axes.step(
        curve.index, curve["mean"], "o", where="post", color=colour, ls=dashes, markevery=[-1], ms=4
    )
    return line


def _colour(number: int) -> str:
    """A recipe's colour, the same in every picture of its study."""
    return f"C{number % 10}"


def _literal(label: object) -> str:
    """Keep Matplotlib from reading a label as a formula."""
    return str(label).replace("$", r"\$")


def plot_ranks(ranks: pd.DataFrame, measure: str, alpha: float) -> Figure:
    """The critical-difference diagram. A bar joins recipes that are not shown to differ."""
    test = friedman(ranks, alpha)
    posthocs = optional("scikit_posthocs", "The critical-difference diagram")
    means = ranks.mean().rename(index=_literal)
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
        color_palette={label: _colour(place) for place, label in enumerate(means.index)},
        text_h_margin=0.04 * len(means),
    )
    axes.set_xticks(range(1, len(means) + 1))
    axes.spines["top"].set_bounds(1, len(means))
    axes.set_title(
        f"Mean rank by {_literal(measure)} on {test.data_sets} data sets; 1 is best\n"
        f"Friedman's p = {test.pvalue:.2g}; critical difference {test.critical_difference:.2f} "
        f"at α = {alpha:g}",
        fontsize=10,
        pad=12,
    )
    return figure


def plot_search(result: Result) -> Figure:
    """Plot the scores, the operators that made the best graph's ancestors, and the diversity.

    Args:
        result: Of a search, with its history.
    """
    if not getattr(result, "generations", None):
        raise EvobnError("This result has no history. A study keeps it with history=True.")
    history = result.history.set_index("generation")
    figure = ShownFigure((8, 7), layout="constrained")
    scores, ancestors, diversity = figure.subplots(3, sharex=True)
    last_best = history.groupby("round")["best"].transform("last")
    for column in ("best", "mean"):
        scores.plot(last_best - history[column], label=column)
    scores.set_yscale("symlog", linthresh=1)
    scores.set(ylabel="score below the final best", ylim=(-0.2, None))
    if not (counts := history.filter(like=ANCESTORS).fillna(0)).empty:
        labels = [_literal(column.removeprefix(ANCESTORS)) for column in counts]
        ancestors.stackplot(history.index, counts.to_numpy().T, labels=labels)
    ancestors.set(ylabel="ancestors of the best graph")
    diversity.plot(history["diversity"], color="black")
    diversity.set(xlabel="generation", ylabel="distinct equivalence classes", ylim=(-0.05, 1.05))
    for axes in (scores, ancestors):
        if axes.has_data():
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure
