"""Optuna over a recipe's settings, judged on seeds that the tuning did not see."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from math import isfinite, nan
from typing import Any

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from evobn.components import recipes
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe
from evobn.errors import EvobnError, PluginError, RecipeError, notify
from evobn.extras import optional
from evobn.files import PathLike
from evobn.options import Options
from evobn.progress import Progress, reporting
from evobn.studies.comparison import Comparison
from evobn.studies.dispatch import MOST_CALLS, local_workers
from evobn.studies.entrants import cell
from evobn.studies.measures import MEASURES, ON_REQUEST, check_measure, prefers_higher, requested
from evobn.studies.ranges import Interval, Range, ranges_of, settings_of
from evobn.studies.tuned import GIVEN, TUNED, Tuning

FIRST_SEED, FIRST_TEST_SEED = 1 << 30, 1 << 31
"""Far from those of `compare`, so that a later study does not meet the rows of the tuning."""
RANDOM_TRIALS, BATCH = 8, 4
"""Trials run in batches of a fixed size, so that the number of workers changes nothing."""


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
    found = tuning(data, recipe, space, **options)
    notify(found.verdict)
    return found.recipe


def tuning(data: Any, recipe: Recipe | PathLike, space: Any = None, **options: Any) -> Tuning:
    """As `tune`, but return the trials and the study on unseen seeds as well as the recipe.

    Args:
        data, space, options: As in `tune`.
    """
    optuna = optional("optuna", "Tuning")
    plan = Plan(**{key: options.pop(key) for key in Plan.model_fields if key in options})
    if options.get("grid") or callable(recipe):
        raise RecipeError("Tuning takes one recipe, and no grid or function. Give a `space`.")
    measure, measures = _measures(plan.measure, options.get("measures"))
    seeds = range(FIRST_SEED, FIRST_SEED + plan.seeds)
    comparison = Comparison(data, {**options, "seeds": seeds, "measures": measures})
    sign = -1 if prefers_higher(measure, plan.higher_is_better) else 1
    with Catalogue.including(comparison.settings.plugins).active(), _kept_workers(comparison):
        given = comparison.scored(recipes.recipe(recipe))
        search = Tuner(comparison, given, ranges_of(given, space), measure, sign)
        with _quiet(optuna), reporting(plan.progress, "Tuning", "trials") as report:
            sampler = optuna.samplers.TPESampler(
                seed=plan.seed, n_startup_trials=RANDOM_TRIALS, constant_liar=True
            )
            for done in search.steps(optuna.create_study(sampler=sampler), plan.trials):
                report(done, plan.trials)
        settings = search.best()
        tuned = recipes.recipe(given, **settings)
        unseen = range(FIRST_TEST_SEED, FIRST_TEST_SEED + plan.test_seeds)
        study = (
            None if search.is_interrupted else comparison.run({GIVEN: given, TUNED: tuned}, unseen)
        )
    fallback = given if search.own_values is not None else None
    return Tuning.of(tuned, settings, fallback, pd.DataFrame(search.rows), study, measure, sign < 0)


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


@contextmanager
def _kept_workers(comparison: Comparison) -> Iterator[None]:
    """Start local workers once, and not for each batch."""
    execution = comparison.execution
    if execution.executor is not None or execution.workers == 0:
        yield
        return
    with closing(local_workers(execution, comparison.settings.threads or 1)) as workers:
        comparison.execution = execution.replace(workers=None, executor=workers)
        yield


@contextmanager
def _quiet(optuna: Any) -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


class Tuner:
    """The trials so far."""

    def __init__(
        self,
        comparison: Comparison,
        given: Recipe,
        ranges: dict[str, Range],
        measure: str,
        sign: int,
    ) -> None:
        self._comparison, self._given, self._ranges = comparison, given, ranges
        self._measure, self._sign = measure, sign
        self._scale: tuple[pd.Series, pd.Series] | None = None
        self._tried: list[dict[str, Any]] = []
        self.rows: list[dict[str, Any]] = []
        self.is_interrupted = False
        values = {
            path: setting.value for path, setting in settings_of(given).items() if path in ranges
        }
        is_inside = all(path in values and values[path] in span for path, span in ranges.items())
        self.own_values = values if is_inside else None
        """The recipe's settings as given, if the ranges allow them."""
        _check(comparison, given, ranges)

    def steps(self, optimiser: Any, trials: int) -> Iterator[int]:
        """Make the trials, the recipe as given first, and yield how many are over."""
        if self.own_values is not None:
            optimiser.enqueue_trial(
                {
                    path: span.index(self.own_values[path])
                    if isinstance(span, list)
                    else self.own_values[path]
                    for path, span in self._ranges.items()
                }
            )
        yield 0
        while len(self.rows) < trials and not self.is_interrupted:
            size = min(BATCH if self.rows else RANDOM_TRIALS, trials - len(self.rows))
            asked = [optimiser.ask() for _ in range(size)]
            self._run([self._suggested(trial) for trial in asked])
            worst = max((row["loss"] for row in self.rows if isfinite(row["loss"])), default=0)
            for trial, row in zip(asked, self.rows[-size:], strict=True):
                # Optuna ignores a failed trial, and would go on trying its like.
                optimiser.tell(trial, row["loss"] if isfinite(row["loss"]) else worst + 1)
            yield len(self.rows)

    def best(self) -> dict[str, Any]:
        """The settings of the first trial with the least loss."""
        losses = pd.Series([row["loss"] for row in self.rows])
        if losses.notna().any():
            return self._tried[int(losses.idxmin())]
        if self.is_interrupted:
            raise KeyboardInterrupt
        raise PluginError(f"Every trial failed. {self.rows[0]['error']}")

    def _suggested(self, trial: Any) -> dict[str, Any]:
        settings = {}
        for path, span in self._ranges.items():
            if isinstance(span, list):  # by number, since Optuna takes only plain values
                settings[path] = span[trial.suggest_categorical(path, range(len(span)))]
            else:
                suggest = trial.suggest_int if span.is_whole else trial.suggest_float
                settings[path] = suggest(path, span.low, span.high, log=span.is_log)
        return settings

    def _run(self, batch: list[dict[str, Any]]) -> None:
        numbered = {f"trial {at}": settings for at, settings in enumerate(batch, len(self.rows))}
        built, errors = {}, {}
        for label, settings in numbered.items():
            try:
                built[label] = recipes.recipe(self._given, **settings)
            except EvobnError as error:
                errors[label] = str(error)
        losses, means = {}, {}
        if built:
            study = self._comparison.run(built)
            self.is_interrupted = study.is_interrupted
            failed = study.table[study.table[self._measure].isna()]
            lacking = " ".join([f"A run has no value of {self._measure!r}.", *study.notices])
            errors |= dict(zip(failed["recipe"], failed["error"].fillna(lacking), strict=True))
            if len(whole := study.table[~study.table["recipe"].isin(errors)]):
                values = whole[self._measure].astype(float)
                by_data = values.groupby([whole["recipe"], whole["data"]]).mean().unstack()
                losses, means = dict(self._losses(by_data)), dict(by_data.mean(axis="columns"))
        self._tried += batch
        for label, settings in numbered.items():
            self.rows.append(
                {"trial": len(self.rows)}
                | {path: cell(value) for path, value in settings.items()}
                | {"mean": means.get(label, nan), "loss": losses.get(label, nan)}
                | {"error": errors.get(label)}
            )

    def _losses(self, by_data: pd.DataFrame) -> pd.Series:
        """Standardised by the first trials, so that no data set counts more for its size."""
        if self._scale is None:
            spread = by_data.std(ddof=0).round(9)
            # Where they all tie, any other data set's unit is as good as another.
            self._scale = by_data.mean(), spread.where(spread > 0, spread.max() or 1)
        centre, spread = self._scale
        return self._sign * ((by_data - centre) / spread).mean(axis="columns")


def _check(comparison: Comparison, given: Recipe, ranges: Mapping[str, Range]) -> None:
    """Refuse a range that cannot matter, or that the recipe takes no part of."""
    for path, span in ranges.items():
        if path.startswith("stop.") and comparison.budget and not comparison.design.own_stop:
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
