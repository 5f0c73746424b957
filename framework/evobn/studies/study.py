"""What `compare` found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

import pandas as pd

from evobn.errors import RecipeError, notify, unknown
from evobn.files import PathLike
from evobn.graphs.named import NamedArc, named_arcs
from evobn.results.result import Result
from evobn.studies.budgets import Budget
from evobn.studies.dispatch import distinct
from evobn.studies.display import study_html, study_text
from evobn.studies.folder import write_samples, write_study
from evobn.studies.further_measures import OptimumSearch, add_measures
from evobn.studies.latex import latex_table
from evobn.studies.measures import (
    UNDONE,
    WORK,
    check_measure,
    decimals_of,
    prefers_higher,
    requested,
)
from evobn.studies.record import Record, cautions, runs_and_curves
from evobn.studies.sources import frame_of
from evobn.studies.statistics import Friedman, Method, friedman, interval, paired_tests, rank_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class Study:
    """The runs of a comparison, and their statistics."""

    table: pd.DataFrame
    """One row for each run. A failed or undone run has an `error`, and no measures."""
    curves: pd.DataFrame
    """The judge's score of each run's graph as the run went on, and the work done by then."""
    arcs: dict[tuple[str, str, int], list[NamedArc]]
    """Each finished run's graph, by data set, recipe and seed."""
    budget: Budget | None
    """What each run was allowed to spend, if there was a limit."""
    judge: str
    """The name of the score that judged every graph."""
    notices: list[str]
    """What the user should know of the runs, in sentences."""
    is_interrupted: bool
    """Whether Ctrl-C left some runs undone."""
    inputs: tuple[Path, ...] = ()
    """The files that it read, which saving never replaces."""
    record: Record | None = None
    """What the tables are made from. A study that version 0.2 saved has only its tables."""

    @classmethod
    def of(cls, record: Record, inputs: tuple[Path, ...] = ()) -> Self:
        """Tabulate the outcomes.

        Args:
            record, inputs: As the attributes of those names.
        """
        table, curves = runs_and_curves(record)
        arcs, of_runs = {}, []
        for place, outcome in record.finished().items():
            planned = record.plan[place]
            arcs[planned[:3]] = named_arcs(outcome["arcs"], record.data[planned.data].names)
            of_runs += [f"{planned.recipe}: {notice}" for notice in outcome["notices"]]
        notices = [*distinct(of_runs), *cautions(table), *record.notices]
        budget, judge, is_interrupted = record.budget, record.judge_name, None in record.outcomes
        return cls(table, curves, arcs, budget, judge, notices, is_interrupted, inputs, record)

    @property
    def terms(self) -> str:
        """What the runs were held to, in words."""
        limit = f"a budget of {self.budget}" if self.budget else "each recipe's own stop rule"
        return limit + " on frozen scores" * bool(self.record and self.record.is_frozen)

    @property
    def measures(self) -> list[str]:
        """The columns of the table that are measures, and that some run has a value of."""
        return [name for name in self._measures if self.table[name].notna().any()]

    @property
    def main_measure(self) -> str:
        """`cpdag_errors` if every data set has a true graph, and `score` otherwise."""
        counts = self.table.groupby("data")[["cpdag_errors", "arcs"]].count()
        has_truth = counts["cpdag_errors"].equals(counts["arcs"]) and counts["arcs"].any()
        return "cpdag_errors" if has_truth else "score"

    def result(self, data: str, recipe: str, seed: int) -> Result:
        """One run's graph and tables, with a network fitted to the run's rows.

        Args:
            data, recipe, seed: The run's labels, as in `table`.
        """
        record = self._record_for("graphs")
        self._expect(data=[data], recipe=[recipe], seed=[seed])
        place = [planned[:3] for planned in record.plan].index((data, recipe, seed))
        if (data, recipe, seed) not in self.arcs:
            why = (record.outcomes[place] or {"error": UNDONE})["error"]
            raise RecipeError(f"That run has no graph. {why}")
        benchmark = record.data[data]
        return record.result(place, benchmark.draw(seed) if benchmark.source else None)

    def sample(self, data: str, seed: int, test: bool = False) -> pd.DataFrame:
        """The training rows of a seed as an outside learner gets them, or its test rows.

        Args:
            data, seed: The sample's labels, as in `table`.
            test: Give the test rows.
        """
        self._expect(data=[data], seed=[seed])
        drawn = self._record_for("rows").data[data].draw(seed)
        if not test:
            return drawn.frame()
        if drawn.test is None:
            raise RecipeError(f"No rows of {data!r} were held out.")
        return frame_of(drawn.test)

    def measure(self, measures: Any, **options: Any) -> Self:
        """Add measures, as `compare` takes them, from the graphs alone. No entrant runs again.

        Args:
            measures: Names, such as `sid` or `auc`, and functions of a result and the true graph.
            options: For finding optima: `timeout`, and the fields of `Execution`.
        """
        record = self._record_for("graphs")
        chosen = requested(measures, self.table.columns.difference(list(record.measured)))
        for notice in add_measures(record, chosen, OptimumSearch(**options)):
            notify(notice)
        remade = self.of(record)
        self.table, self.notices = remade.table, remade.notices
        return self

    def means(self) -> pd.DataFrame:
        """One row for each data set and recipe: its runs, its means, and any `unlike` work."""
        groups = self.table.groupby(["data", "recipe"], sort=False)
        means = groups[self.measures].mean().astype(float)
        means["unlike"] = groups["unlike"].agg(lambda why: "; ".join(filter(None, why.unique())))
        return groups["arcs"].count().astype(int).to_frame("runs").join(means).reset_index()

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """The mean of each measure over the seeds, and its confidence interval."""
        _check_share("confidence", confidence)
        measures = self.measures
        rows = [
            (*key, measure, len(values), *interval(values, confidence))
            for key, runs in self.table.groupby(["data", "recipe"], sort=False)
            for measure in measures
            if len(values := runs[measure].dropna().to_numpy(float))
        ]
        names = ["data", "recipe", "measure", "runs", "mean", "low", "high"]
        return pd.DataFrame(rows, columns=names)

    def tests(
        self,
        measure: str = "score",
        baseline: str | None = None,
        pairs: Sequence[tuple[str, str]] | None = None,
        method: Method = "t",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Test recipes against each other, paired by seed. Holm's method corrects over all rows.

        It tests every pair of recipes, or each against the `baseline`, or the given `pairs`.

        Args:
            method: `t` or `wilcoxon`.
        """
        _check_share("confidence", confidence)
        recipes = list(self.table["recipe"].unique())
        if pairs is None and baseline is None:
            pairs = [(later, earlier) for earlier, later in combinations(recipes, 2)]
        elif pairs is None:
            pairs = [(recipe, str(baseline)) for recipe in recipes if recipe != baseline]
        check_measure(measure, self._measures)
        _among("method", method, get_args(Method))
        self._expect(recipe=[recipe for pair in pairs for recipe in pair])
        return paired_tests(self.table, measure, pairs, method, confidence)

    def rank_table(
        self, measure: str | None = None, higher_is_better: bool | None = None
    ) -> pd.DataFrame:
        """Each recipe's rank on each data set, by its mean over the seeds. 1 is best.

        Lower is better for a measure of your own, unless `higher_is_better`.
        """
        measure = measure or self.main_measure
        check_measure(measure, self._measures)
        return rank_table(self.table, measure, prefers_higher(measure, higher_is_better))

    def ranks(self, measure: str | None = None, higher_is_better: bool | None = None) -> pd.Series:
        """Each recipe's mean rank over the data sets, best first."""
        means = self.rank_table(measure, higher_is_better).mean()
        return means.sort_values(kind="stable").rename("mean rank")

    def friedman(self, measure: str | None = None, alpha: float = 0.05) -> Friedman:
        """Test whether the recipes' ranks over the data sets differ by more than chance."""
        _check_share("alpha", alpha)
        return friedman(self.rank_table(measure), alpha)

    def plot_ranks(
        self, measure: str | None = None, higher_is_better: bool | None = None, alpha: float = 0.05
    ) -> Figure:
        """Draw the critical-difference diagram."""
        from evobn.studies.plots import plot_ranks

        _check_share("alpha", alpha)
        ranks = self.rank_table(measure, higher_is_better)
        return plot_ranks(ranks, measure or self.main_measure, alpha)

    def to_latex(
        self,
        measure: str | None = None,
        higher_is_better: bool | None = None,
        decimals: int | None = None,
    ) -> str:
        """A `tabular` of means and standard deviations, with the best in bold, and mean ranks.

        Args:
            decimals: How many decimal places to show.
        """
        measure = measure or self.main_measure
        ranks = self.rank_table(measure, higher_is_better)
        if decimals not in (None, *range(16)):
            raise RecipeError(f"`decimals` is {decimals!r}, and must be a whole number, 0 to 15.")
        decimals = decimals_of(measure) if decimals is None else int(decimals)
        is_higher = prefers_higher(measure, higher_is_better)
        return latex_table(self.table, ranks, measure, is_higher, decimals, self.terms)

    def plot(self, by: str | None = None, confidence: float = 0.95) -> Figure:
        """Draw the anytime curves, against the budget's measure unless `by` names another."""
        from evobn.studies.plots import plot_curves

        by = by or (self.budget.measure if self.budget else "seconds")
        _among("measure of work", by, WORK)
        _check_share("confidence", confidence)
        return plot_curves(self.curves, by, confidence, list(self.table["recipe"].unique()))

    def save(
        self,
        folder: PathLike,
        baseline: str | None = None,
        measure: str | None = None,
        higher_is_better: bool | None = None,
    ) -> None:
        """Write the tables, the pictures and `study.json`, from which `load_study` opens it.

        The ranks, their diagram and the LaTeX table are those of `measure`.

        Args:
            baseline: The recipe that `tests.csv` compares the others with. By default it has every
                pair.
        """
        check_measure(measure := measure or self.main_measure, self._measures)
        write_study(self, Path(folder), baseline, measure, higher_is_better)

    def save_samples(self, folder: PathLike) -> None:
        """Write each seed's training rows as `DATA-seed-N.csv`, for a program outside Python."""
        write_samples(self, Path(folder))

    @property
    def _measures(self) -> list[str]:
        return list(self.table.loc[:, "score":"budget_used"].columns)

    def _record_for(self, what: str) -> Record:
        if self.record is None:
            raise RecipeError(f"evobn 0.2 saved this study without its {what}. Make it again.")
        return self.record

    def _expect(self, **labels: Sequence[object]) -> None:
        for key, values in labels.items():
            valid = self.table[key].unique().tolist()
            for value in values:
                _among("data set" if key == "data" else key, value, valid)

    def __repr__(self) -> str:
        return study_text(self)

    def _repr_html_(self) -> str:
        return study_html(self)


def _among(what: str, name: object, valid: Sequence[object]) -> None:
    if name not in valid:
        raise RecipeError(unknown(what, name, valid))


def _check_share(what: str, share: float) -> None:
    if not 0 < share < 1:
        raise RecipeError(f"The {what} is {share}, and must lie between 0 and 1.")
