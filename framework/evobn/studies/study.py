"""What `compare` found."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import pandas as pd

from evobn.data.writing import csv_text
from evobn.errors import RecipeError, listed, unknown
from evobn.files import PathLike, write_files
from evobn.graphs.named import NamedArc, named_arcs
from evobn.studies.curves import plot_curves
from evobn.studies.dispatching import Outcome, distinct, unfinished
from evobn.studies.metering import Budget
from evobn.studies.significance import DECIMALS, Method, interval, paired_tests

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("runs.csv", "summary.csv", "tests.csv", "curves.csv", "curves.png")
KEYS = ["data", "recipe", "seed"]
QUALITY = ["score", "gap", "held_out", "skeleton_errors", "cpdag_errors", "arcs"]
WORK = ["seconds", "generations", "evaluations", "families"]
MEASURES = [*QUALITY, *WORK, "budget_used"]
COUNTS = ["skeleton_errors", "cpdag_errors", "arcs", "generations", "evaluations", "families"]
FAIR_SHARE = (0.9, 1.25)
"""A run that used less or more of its budget than this is pointed out."""


class Planned(NamedTuple):
    """One run of a study."""

    data: str
    recipe: str
    seed: int
    point: dict[str, Any]
    variables: tuple[Hashable, ...]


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
    judge: str
    notices: list[str]
    is_interrupted: bool
    inputs: tuple[Path, ...] = ()
    """The files that it read, which saving never replaces."""

    @classmethod
    def of(
        cls,
        plan: Sequence[Planned],
        outcomes: Sequence[Outcome | None],
        budget: Budget | None,
        judge: str,
    ) -> Study:
        """Gather the outcomes, in an order that does not depend on how they arrived."""
        rows, points, arcs, notices = [], [], {}, []
        for planned, given in zip(plan, outcomes, strict=True):
            outcome = given or {"error": "The study was interrupted."}
            key = dict(zip(KEYS, planned, strict=False))
            # A setting such as `generations` must not hide the measure of that name.
            point = {f"set {k}" if k in MEASURES else k: v for k, v in planned.point.items()}
            rows.append({**key, **point, **outcome.get("row", {}), "error": outcome.get("error")})
            points += [{**key, **moment} for moment in outcome.get("curve", ())]
            notices += [f"{planned.recipe}: {notice}" for notice in outcome.get("notices", ())]
            if "arcs" in outcome:
                arcs[planned[:3]] = named_arcs(outcome["arcs"], planned.variables)
        table, curves = _tidy(rows), pd.DataFrame(points, columns=[*KEYS, *WORK, "score"])
        best = table.groupby(["data", "seed"])["score"].max().rename("best")
        for frame in (table, curves):
            shortfall = frame.join(best, on=["data", "seed"])["best"] - frame["score"]
            frame["gap"] = shortfall.astype(float).round(DECIMALS)
        notices = [*distinct(notices), *unfinished(outcomes, "runs"), *_unequal(table, budget)]
        return cls(table, curves, arcs, budget, judge, notices, None in outcomes)

    def means(self) -> pd.DataFrame:
        """One row for each data set and recipe: its finished runs, and the mean of each measure."""
        groups = self.table.groupby(["data", "recipe"], sort=False)
        means = groups[self._measured].mean().astype(float)
        return groups["score"].count().to_frame("runs").join(means).reset_index()

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """The mean of each measure over the seeds, and its confidence interval."""
        _check(confidence)
        rows = [
            (*key, measure, len(values), *interval(values, confidence))
            for key, runs in self.table.groupby(["data", "recipe"], sort=False)
            for measure in self._measured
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
        """
        _check(confidence)
        recipes = list(self.table["recipe"].unique())
        if pairs is None and baseline is None:
            pairs = [(later, earlier) for earlier, later in combinations(recipes, 2)]
        elif pairs is None:
            pairs = [(one, str(baseline)) for one in recipes if one != baseline]
        _expect("measure", [measure], MEASURES)
        _expect("method", [method], get_args(Method))
        _expect("recipe", [one for pair in pairs for one in pair], recipes)
        return paired_tests(self.table, measure, pairs, method, confidence)

    def plot(self, by: str | None = None, confidence: float = 0.95) -> Figure:
        """Draw the anytime curves, against the budget's measure unless `by` names another."""
        by = by or (self.budget.measure if self.budget else "seconds")
        _expect("measure of work", [by], WORK)
        _check(confidence)
        return plot_curves(self.curves, by, confidence)

    def save(self, folder: PathLike, baseline: str | None = None) -> None:
        """Write `runs.csv`, `summary.csv`, `tests.csv`, `curves.csv` and `curves.png`."""
        tested = ["score", "held_out", "skeleton_errors", "cpdag_errors", "seconds"]
        tests = pd.concat([self.tests(measure, baseline) for measure in tested])
        tables = {
            "runs": self.table.assign(judge=self.judge, budget=str(self.budget or "")),
            "summary": self.summary(),
            "tests": tests[tests["pairs"] > 0],
            "curves": self.curves,
        }
        picture = BytesIO()
        self.plot().savefig(picture, format="png", dpi=130)
        texts = {Path(folder, f"{name}.csv"): csv_text(table) for name, table in tables.items()}
        files: dict[Path, str | bytes] = {**texts, Path(folder, "curves.png"): picture.getvalue()}
        write_files(files, self.inputs, earlier=lambda: study_files(Path(folder)))

    @property
    def _measured(self) -> list[str]:
        return [measure for measure in MEASURES if self.table[measure].notna().any()]

    @property
    def _terms(self) -> str:
        limit = f"a budget of {self.budget}" if self.budget else "each recipe's own stop rule"
        return f"{len(self.arcs)} of {len(self.table)} runs, under {limit}, judged by {self.judge}"

    def __repr__(self) -> str:
        means = self.means().dropna(axis="columns", how="all")
        return f"Means of {self._terms}:\n" + means.to_string(
            index=False, na_rep="", formatters={name: _formatter(name) for name in MEASURES}
        )


def study_files(folder: Path) -> set[Path]:
    """The files of the study in a folder, which is known by the header of its `runs.csv`."""
    with suppress(OSError), (folder / "runs.csv").open(encoding="utf-8", errors="replace") as runs:
        if {*KEYS, "budget_used", "judge"} <= set(re.findall(r"\w+", runs.readline(1 << 16))):
            return {folder / name for name in FILES}
    return set()


def _formatter(measure: str) -> Any:
    decimals = {"held_out": ".4f", "seconds": ".2f", "budget_used": ".0%"}
    return f"{{:,{decimals.get(measure, '.0f' if measure in WORK else '.1f')}}}".format


def _tidy(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    last = [*MEASURES, "stopped", "error"]
    table = table.reindex(columns=[*table.columns.difference(last, sort=False), *last])
    types = {**dict.fromkeys(MEASURES, float), **dict.fromkeys(COUNTS, "Int64")}
    ranks = pd.DataFrame({key: pd.factorize(table[key])[0] for key in KEYS})
    return table.astype(types).loc[ranks.sort_values(KEYS).index].reset_index(drop=True)


def _unequal(table: pd.DataFrame, budget: Budget | None) -> list[str]:
    least, most = FAIR_SHARE
    cases = {
        f"ended with less than {least:.0%}": table["budget_used"] < least,
        f"spent more than {most:.0%}": table["budget_used"] > most,
    }
    return [
        f"Runs of {listed(table['recipe'][chosen].unique())} {what} of the budget of {budget}."
        for what, chosen in cases.items()
        if chosen.any()
    ]


def _expect(what: str, given: Sequence[str], valid: Sequence[str]) -> None:
    for name in given:
        if name not in valid:
            raise RecipeError(unknown(what, name, valid))


def _check(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise RecipeError(f"The confidence is {confidence}, and must lie between 0 and 1.")
