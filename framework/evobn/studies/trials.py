"""The trials of a tuning, each batch of which is a study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isfinite, nan
from typing import Any

import pandas as pd

from evobn.components import recipes
from evobn.components.recipes import Recipe
from evobn.errors import EvobnError, PluginError, RecipeError, notify
from evobn.studies.comparison import Comparison
from evobn.studies.entrants import cell
from evobn.studies.ranges import Domain, Interval, settings_of
from evobn.studies.tuned import GIVEN, TUNED, Tuning

RANDOM_TRIALS, BATCH = 8, 4
"""Trials run in batches of a fixed size, so that the number of workers changes nothing."""


@dataclass
class Trial:
    """One combination of settings, and how it fared."""

    settings: dict[str, Any]
    mean: float = nan
    loss: float = nan
    error: str | None = None


@dataclass
class Tuner:
    """A search for the settings of the `given` recipe."""

    comparison: Comparison
    given: Recipe
    ranges: dict[str, Domain]
    measure: str
    higher_is_better: bool

    def __post_init__(self) -> None:
        _check_ranges(self.comparison, self.given, self.ranges)
        self._trials: list[Trial] = []
        self._is_interrupted = False
        self._scale: tuple[pd.Series, pd.Series] | None = None
        self._first = self._given_point()

    def search(self, optimiser: Any, count: int) -> Iterator[int]:
        """Make the trials, the recipe as given first, and yield how many are over."""
        trials = self._trials
        if self._first:
            optimiser.enqueue_trial(self._first)
        yield 0
        while len(trials) < count and not self._is_interrupted:
            size = min(BATCH if trials else RANDOM_TRIALS, count - len(trials))
            asked = [optimiser.ask() for _ in range(size)]
            batch = [Trial(self._suggested(proposal)) for proposal in asked]
            self._run({f"trial {n}": trial for n, trial in enumerate(batch, len(trials))})
            trials += batch
            worst = max((trial.loss for trial in trials if isfinite(trial.loss)), default=0)
            for proposal, trial in zip(asked, batch, strict=True):
                # Optuna ignores a failed trial, and would go on trying its like.
                optimiser.tell(proposal, trial.loss if isfinite(trial.loss) else worst + 1)
            yield len(trials)

    def conclude(self, unseen: range) -> Tuning:
        """Weigh the first trial with the least loss against the recipe as it was given."""
        table = pd.DataFrame(
            {"trial": number}
            | {path: cell(value) for path, value in trial.settings.items()}
            | {"mean": trial.mean, "loss": trial.loss, "error": trial.error}
            for number, trial in enumerate(self._trials)
        )
        if not table["loss"].count():
            if self._is_interrupted:
                raise KeyboardInterrupt
            raise PluginError(f"Every trial failed. {self._trials[0].error}")
        settings = self._trials[table["loss"].idxmin()].settings
        tuned = recipes.recipe(self.given, **settings)
        entrants = {GIVEN: self.given, TUNED: tuned}
        study = None if self._is_interrupted else self.comparison.run(entrants, unseen)
        fallback = self.given if self._first else None
        return Tuning.of(
            tuned, settings, fallback, table, study, self.measure, self.higher_is_better
        )

    def _given_point(self) -> dict[str, Any] | None:
        """The recipe's own settings as Optuna has them, if the ranges allow them."""
        settings, point = settings_of(self.given), {}
        for path, span in self.ranges.items():
            if path not in settings or (value := settings[path].value) not in span:
                return None
            point[path] = span.index(value) if isinstance(span, list) else value
        return point

    def _suggested(self, proposal: Any) -> dict[str, Any]:
        settings = {}
        for path, span in self.ranges.items():
            if isinstance(span, list):  # by number, since Optuna takes only plain values
                settings[path] = span[proposal.suggest_categorical(path, range(len(span)))]
            else:
                suggest = proposal.suggest_int if span.is_whole else proposal.suggest_float
                settings[path] = suggest(path, span.low, span.high, log=span.is_log)
        return settings

    def _run(self, batch: dict[str, Trial]) -> None:
        """Give each trial its mean and loss, or its error."""
        entrants = {}
        for label, trial in batch.items():
            try:
                entrants[label] = recipes.recipe(self.given, **trial.settings)
            except EvobnError as error:
                trial.error = str(error)
        if not entrants:
            return
        study = self.comparison.run(entrants)
        self._is_interrupted, runs = study.is_interrupted, study.table
        failed = runs[runs[self.measure].isna()]
        no_value = " ".join([f"A run has no value of {self.measure!r}.", *study.notices])
        for label, why in zip(failed["recipe"], failed["error"].fillna(no_value), strict=True):
            batch[label].error = why
        if len(runs := runs[~runs["recipe"].isin(failed["recipe"])]):
            means = runs.pivot_table(self.measure, "recipe", "data")
            for label, loss in self._losses(means).items():
                batch[label].mean, batch[label].loss = means.loc[label].mean(), loss

    def _losses(self, means: pd.DataFrame) -> pd.Series:
        """Standardised by the first trials, so that no data set counts more for its size."""
        if self._scale is None:
            spread = means.std(ddof=0).round(9)
            # Where they all tie, any other data set's unit is as good as another.
            self._scale = means.mean(), spread.where(spread > 0, spread.max() or 1)
        centre, spread = self._scale
        return ((means - centre) / spread).mean(axis=1) * (-1 if self.higher_is_better else 1)


def _check_ranges(comparison: Comparison, given: Recipe, ranges: Mapping[str, Domain]) -> None:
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
