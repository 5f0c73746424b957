"""Optuna over a recipe's settings, judged on seeds that the tuning did not see."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from evobn.components import recipes
from evobn.components.recipes import Recipe
from evobn.errors import EvobnError, PluginError, RecipeError, notify
from evobn.extras import optional
from evobn.files import PathLike
from evobn.options import Options
from evobn.progress import Progress, Report, reporting
from evobn.studies.comparison import Comparison
from evobn.studies.dispatch import MOST_CALLS, started
from evobn.studies.entrants import cell
from evobn.studies.measures import MEASURES, ON_REQUEST, check_measure, prefers_higher, requested
from evobn.studies.ranges import Domain, Interval, point_of, ranges_of, suggested
from evobn.studies.tuned import GIVEN, TUNED, Tuning

RANDOM_TRIALS, BATCH = 8, 4
"""Trials run in batches of a fixed size, so that the number of workers changes nothing."""
FIRST_SEED, FIRST_TEST_SEED = 1 << 30, 1 << 31
"""Far from those of `compare`, so that a later study does not meet the rows of the tuning."""


class Plan(Options):
    """The keyword arguments of `tune`, besides those of `compare`."""

    trials: PositiveInt = Field(40, le=MOST_CALLS)
    """How many combinations of settings are tried."""
    measure: Any = "score"
    """The name of a measure, or a function as `compare` takes one."""
    higher_is_better: bool | None = None
    """Whether a measure of your own is to be raised. By default it is lowered."""
    seeds: PositiveInt = Field(3, le=MOST_CALLS)
    """How many runs of each trial are made on each data set."""
    test_seeds: PositiveInt = Field(5, le=MOST_CALLS)
    """How many other seeds the best trial is then judged on."""
    seed: NonNegativeInt = Field(0, lt=1 << 32)
    """Of Optuna's sampler."""
    progress: Progress = None
    """`True` for a bar, or a function to call with the trials that are over and the trials in
    all."""


def tune(data: Any, recipe: Recipe | PathLike, space: Any = None, **options: Any) -> Recipe:
    """Search a recipe's settings for the best on some data sets, and return that recipe.

    A notice gives the verdict of the unseen seeds, and `tuning` returns the evidence too.

    Args:
        data: The data sets, as `compare` takes them.
        space: A list of the paths of the settings to tune, or a mapping from each to `(low, high)`
            or to a list of values. By default it has every setting of the search whose field
            declares a range.
        options: The fields of `Plan`, and the options of `compare`.
    """
    tuned = tuning(data, recipe, space, **options)
    notify(tuned.verdict)
    return tuned.recipe


def tuning(data: Any, recipe: Recipe | PathLike, space: Any = None, **options: Any) -> Tuning:
    """As `tune`, but return the trials and the study on unseen seeds as well as the recipe.

    Args:
        data, space, options: As in `tune`.
    """
    plan = Plan(**{key: options.pop(key) for key in Plan.model_fields if key in options})
    if options.get("grid") or callable(recipe):
        raise RecipeError("Tuning takes one recipe, and no grid or function. Give a `space`.")
    measure, measures = _measures(plan.measure, options.get("measures"))
    seeds = range(FIRST_SEED, FIRST_SEED + plan.seeds)
    comparison = Comparison(data, {**options, "seeds": seeds, "measures": measures})
    is_higher = prefers_higher(measure, plan.higher_is_better)
    with (
        comparison.catalogue.active(),
        started(comparison.execution, comparison.settings.threads) as comparison.execution,
    ):
        given = comparison.scored(recipes.recipe(recipe))
        ranges = ranges_of(given, space)
        _check_ranges(comparison, given, ranges)
        point, trials = point_of(given, ranges), Trials(comparison, given, measure, is_higher)
        with reporting(plan.progress, "Tuning", "trials") as report:
            trials.search(_optimiser(plan.seed, point), ranges, plan.trials, report)
        best = trials.best()
        tuned = recipes.recipe(given, **best)
        unseen = range(FIRST_TEST_SEED, FIRST_TEST_SEED + plan.test_seeds)
        entrants = {GIVEN: given, TUNED: tuned}
        study = None if trials.is_interrupted else comparison.run(entrants, unseen)
    return Tuning.of(tuned, best, given if point else None, trials.table, study, measure, is_higher)


@dataclass
class Trials:
    """The settings of the `given` recipe that have been tried. Each batch of them is a study."""

    comparison: Comparison
    given: Recipe
    measure: str
    higher_is_better: bool
    settings: list[dict[str, Any]] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)
    means: list[pd.DataFrame] = field(default_factory=list)
    """For each batch, the measure of each trial that has no error, on each data set."""
    is_interrupted: bool = False

    def search(self, optimiser: Any, ranges: dict[str, Domain], count: int, report: Report) -> None:
        """Make the trials that Optuna proposes, and tell it their losses."""
        report(0, count)
        while (done := len(self.settings)) < count and not self.is_interrupted:
            size = min(BATCH if done else RANDOM_TRIALS, count - done)
            proposals = [optimiser.ask() for _ in range(size)]
            self.settings += [suggested(proposal, ranges) for proposal in proposals]
            self._run(range(done, done + size))
            losses = self.table["loss"]
            # Optuna ignores a failed trial, and would go on trying its like.
            losses = losses.fillna(losses.max() + 1).fillna(1)
            for proposal in proposals:
                optimiser.tell(proposal, losses[proposal.number])
            report(done + size, count)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each trial."""
        table = pd.DataFrame([{k: cell(v) for k, v in one.items()} for one in self.settings])
        errors = [self.errors.get(number) for number in table.index]
        table = table.assign(mean=np.nan, loss=np.nan, error=errors).reset_index(names="trial")
        if self.means:
            # Standardised by the first trials, so that no data set counts more for its size.
            # Where they all tie, any other data set's unit is as good as another.
            first, means = self.means[0], pd.concat(self.means)
            spread = first.std(ddof=0).round(9)
            standardised = (means - first.mean()) / spread.where(spread > 0, spread.max() or 1)
            table["mean"] = means.mean(axis=1)
            table["loss"] = standardised.mean(axis=1) * (-1 if self.higher_is_better else 1)
        return table

    def best(self) -> dict[str, Any]:
        """The settings of the first trial with the least loss."""
        if (losses := self.table["loss"]).count():
            return self.settings[losses.idxmin()]
        if self.is_interrupted:
            raise KeyboardInterrupt
        raise PluginError(f"Every trial failed. {self.errors.get(0)}")

    def _run(self, batch: range) -> None:
        entrants, numbers = {}, {f"trial {number}": number for number in batch}
        for label, number in numbers.items():
            try:
                entrants[label] = recipes.recipe(self.given, **self.settings[number])
            except EvobnError as error:
                self.errors[number] = str(error)
        if not entrants:
            return
        study = self.comparison.run(entrants)
        runs = study.table.assign(trial=study.table["recipe"].map(numbers))
        failed = runs[~np.isfinite(runs[self.measure])]
        no_value = " ".join([f"A run has no value of {self.measure!r}.", *study.notices])
        self.errors.update(zip(failed["trial"], failed["error"].fillna(no_value), strict=True))
        if len(runs := runs[~runs["trial"].isin(self.errors)]):
            self.means.append(runs.pivot_table(self.measure, "trial", "data"))
        self.is_interrupted = study.is_interrupted


def _optimiser(seed: int, first: dict[str, Any] | None) -> Any:
    """An Optuna study, made without a word. It proposes the settings `first` before any others."""
    optuna = optional("optuna", "Tuning")
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # that the constant liar is experimental
        tpe = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=RANDOM_TRIALS, constant_liar=True
        )
    optimiser = optuna.create_study(sampler=tpe)
    optuna.logging.set_verbosity(verbosity)
    if first:
        optimiser.enqueue_trial(first)
    return optimiser


def _measures(measure: Any, others: Any) -> tuple[str, dict[str, Any]]:
    """The name of the measure to tune for, and the further measures that the studies need."""
    measures = requested(others)
    if callable(measure):
        name = getattr(measure, "__name__", "<lambda>").replace("<lambda>", "measure")
        return name, measures | {name: measure}
    check_measure(measure, [*MEASURES, *ON_REQUEST, *measures])
    if measure in ON_REQUEST:
        measures.setdefault(measure, measure)
    # A gap is to the best of one batch, and orders the trials as their scores do.
    return "score" if measure == "gap" else measure, measures


def _check_ranges(comparison: Comparison, given: Recipe, ranges: dict[str, Domain]) -> None:
    """Refuse a range that cannot matter, or that the recipe takes no part of."""
    for path, span in ranges.items():
        if comparison.lifts_limits and path.startswith("stop."):
            raise RecipeError(f"The budget takes the place of {path!r}, unless own_stop is set.")
        if path.partition(".")[0] == "fitness" and comparison.settings.score is not None:
            raise RecipeError(f"`score` takes the place of {path!r}. Give it as `judge` instead.")
        refusals = []
        for value in (ends := [span.low, span.high] if isinstance(span, Interval) else span):
            try:
                given.set(path, value)
            except EvobnError as error:
                refusals.append(error)
        if len(refusals) == len(ends):
            raise refusals[0]
    if not comparison.budget:
        notify("With no budget, tuning favours the settings that work longest. Give one.")
