"""Entrants × data sets × seeds, on equal terms; and a recipe against its own ablations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, recipe_with_score, score_of
from evobn.components.recipes import recipe as recipe_of
from evobn.engine.assessment import FROZEN_PARENTS, refuse_holes
from evobn.engine.settings import KNOWLEDGE, Settings
from evobn.errors import EvobnError, RecipeError, notify
from evobn.files import PathLike
from evobn.options import Options
from evobn.studies.budgets import FAIR_SHARE, Budget
from evobn.studies.dispatch import MOST_CALLS, Call, Execution, dispatch
from evobn.studies.entrants import Variant, by_label, files_among, labelled, variants
from evobn.studies.further_measures import TIMEOUT, Measuring, Timeout, take
from evobn.studies.learners import close_idle_workers
from evobn.studies.measures import requested
from evobn.studies.record import DataSet, Planned, Record
from evobn.studies.runs import Terms, for_workers, learner_run, recipe_run, sort_options
from evobn.studies.sources import NetworkSource, source_of
from evobn.studies.study import Study

Seeds = tuple[NonNegativeInt, ...]


class Design(Options):
    """The keyword arguments of `compare`, besides those of `Execution` and of `learn`."""

    seeds: Seeds = Field(tuple(range(5)), min_length=1)
    """A number of seeds, or the seeds themselves."""
    grid: dict[str, Sequence[Any]] = Field(default_factory=dict)
    """Settings to try in every combination. `ga:mutation` is for the entrant `ga` alone."""
    evaluations: PositiveInt | None = None
    """A budget of genomes evaluated."""
    families: PositiveInt | None = None
    """A budget of family scores and tests asked for, by any call. It counts all the work."""
    freeze: bool = False
    """Work out each sample's local scores first, up to `max_parents`, for all to search."""
    history: bool = False
    """Keep each run's history."""
    own_stop: bool = False
    """Let a recipe's own limits end a run before its budget is spent."""
    timeout: Timeout | None = None
    """Seconds after which an outside learner, or the search for an optimum, is ended."""
    judge: Any = None
    """The score that judges every graph: `score`, or the default one, unless it is given."""
    measures: Any = ()
    """Further measures: names, such as `sid` or `auc`, and functions of a result and the truth."""
    rows: tuple[Annotated[int, Field(gt=0, le=10_000_000)], ...] = Field((5000,), min_length=1)
    """The training rows that each seed draws from a network: a number, or several."""
    holes: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = Field((0.0,), min_length=1)
    """The share of the training cells that each seed empties at random: one, or several."""
    holdout: float = Field(0.2, ge=0, lt=1)
    """The share of a table's rows that each seed holds out."""
    test: Any = None
    """Rows to hold out instead: a table, or one for each of some data sets, by name."""
    truth: Any = None
    """The true graph of a table, or one for each of some data sets, by name."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_out(cls, seeds: Any) -> Any:
        return range(min(seeds, MOST_CALLS + 1)) if isinstance(seeds, int) else _distinct(seeds)

    @field_validator("rows", "holes", mode="before")
    @classmethod
    def _allow_one(cls, given: Any) -> Any:
        return _distinct(
            given if isinstance(given, Iterable) and type(given) is not str else [given]
        )


def _distinct(given: Any) -> Any:
    try:
        return list(dict.fromkeys(given))
    except TypeError:  # which validation then explains
        return given


def compare(data: Any, recipes: Any, **options: Any) -> Study:
    """Run each entrant on each data set under each seed, and judge all the graphs alike.

    The budget of a run is `families`, `evaluations` or neither, with or without a `time_limit`.
    Ctrl-C returns the runs that are finished.

    Args:
        data: Tables, networks, local scores, their files, or the names of standard networks: one,
            a list, or a mapping from the labels to show.
        recipes: Names, `.toml` files, `Recipe`s, or functions from a frame to a graph, given in the
            same ways.
        options: The fields of `Design` and `Execution`, and the options of `learn`.
    """
    study = Comparison(data, options).run(recipes)
    for notice in study.notices:
        notify(notice)
    return study


class Comparison:
    """The data sets and the terms of a study, on which entrants can be run more than once."""

    def __init__(self, data: Any, options: dict[str, Any]) -> None:
        design, self.execution, self.settings, table_options = sort_options(options, Design)
        self.design, self.budget = design, _budget(design, self.settings)
        with Catalogue.including(self.settings.plugins).active():
            self.judge = score_of(design.judge or self.settings.score)
            self.score = self.settings.score and score_of(self.settings.score)
        if design.freeze and self.settings.max_parents is None:
            self.settings = self.settings.replace(max_parents=FROZEN_PARENTS)
        self._measures = requested(design.measures, ["source", "rows", "holes", *design.grid])
        given = labelled(data, "data")
        self._inputs = files_among([given, design.test, design.truth])
        self._data: dict[str, DataSet] = {}
        self._points: dict[str, dict[str, Any]] = {}
        tests, truths = by_label(design.test, given), by_label(design.truth, given)
        for name, one in given.items():
            arguments = design.holdout, tests.get(name), truths.get(name), table_options
            self._add(name, source_of(one, design.rows[0], *arguments))
        if len(design.rows) > 1 and not any("rows" in point for point in self._points.values()):
            raise RecipeError(
                "`rows` is how many to draw from a network, and there are only tables."
            )

    def run(self, recipes: Any, seeds: Sequence[int] | None = None) -> Study:
        """Make the runs of some entrants, under the design's seeds or others."""
        design, seeds = self.design, seeds or self.design.seeds
        with Catalogue.including(self.settings.plugins).active():
            lifts_limits = bool(self.budget) and not design.own_stop
            entrants = variants(labelled(recipes, "recipe"), design.grid, lifts_limits)
            entrants = {
                label: (self.scored(one) if isinstance(one, Recipe) else one, point)
                for label, (one, point) in entrants.items()
            }
        if len(seeds) * len(self._data) * len(entrants) > MOST_CALLS:
            raise RecipeError(f"A study has at most {MOST_CALLS:,} runs.")
        # Seed by seed, so that a study that stops early still has whole pairs.
        plan = [
            Planned(name, label, seed, self._points[name] | entrants[label][1])
            for seed, name, label in product(seeds, self._data, entrants)
        ]
        try:
            outcomes = dispatch(
                self._calls(plan, entrants), self.execution, self.settings.threads or 1
            )
        finally:
            close_idle_workers()
        described = {
            label: one.describe() if isinstance(one, Recipe) else {"name": label}
            for label, (one, _) in entrants.items()
        }
        knowledge = {key: getattr(self.settings, key) for key in KNOWLEDGE}
        record = Record(
            dict(self._data), described, plan, outcomes, self.budget, self.judge, knowledge
        )
        record.is_frozen = design.freeze
        measures = {
            name: measure
            for name, measure in self._measures.items()
            if measure != "optimum_gap" or None not in outcomes  # Ctrl-C starts no more searches
        }
        take(record, measures, Measuring(**dict(self.execution), timeout=design.timeout or TIMEOUT))
        return Study.of(record, self._inputs)

    def scored(self, given: Recipe) -> Recipe:
        """The recipe as it is run, with the study's score in place of its own."""
        return recipe_with_score(given, self.score, {})

    def _add(self, name: str, source: Any) -> None:
        """One data set for each size and each share of holes."""
        design, is_network = self.design, isinstance(source, NetworkSource)
        axes: dict[str, Sequence[Any]] = {"rows": design.rows} if is_network else {}
        axes["holes"] = design.holes
        for values in product(*axes.values()):
            point = dict(zip(axes, values, strict=True))
            varied = {key: value for key, value in point.items() if len(axes[key]) > 1}
            label = " ".join([name, *(f"{key}={value:.10g}" for key, value in varied.items())])
            if label in self._data:
                raise RecipeError(f"Two data sets have the label {label!r}.")
            self._data[label] = DataSet.of(name, replace(source, **point), design.seeds[0])
            is_crossed = len(design.rows) * len(design.holes) > 1
            self._points[label] = {"source": name, **point} if is_crossed else {}

    def _calls(self, plan: list[Planned], entrants: dict[str, Variant]) -> list[Call]:
        first = next((one for one, _ in entrants.values() if isinstance(one, Recipe)), None)
        samples = [data.draw(plan[0].seed) for data in self._data.values()]
        tables = [sample.scores or sample.train for sample in samples]
        if self.design.freeze:
            for sample in samples:
                refuse_holes(sample.train)
            searched = {one.fitness.name for one, _ in entrants.values() if isinstance(one, Recipe)}
            if not self.score and (searched | {self.judge.name}) != {score_of(None).name}:
                notify("With `freeze` and no `score`, every recipe searches the default score.")
        settings = for_workers(self.settings, tables, first or recipe_of())
        inside = Terms(
            settings, self.budget, self.design.own_stop, self.design.freeze, self.design.history
        )
        outside = self.budget, _timeout(self.design, self.settings, self.execution)
        return [
            (recipe_run, source, entrant, planned.seed, inside, self.judge)
            if isinstance(entrant, Recipe)
            else (learner_run, source, entrant, planned.seed, *outside, self.judge)
            for planned in plan
            for source, entrant in [(self._data[planned.data].source, entrants[planned.recipe][0])]
        ]


def _timeout(design: Design, settings: Settings, execution: Execution) -> float | None:
    """When an outside learner is ended. With no limit and no workers, a debugger can reach it."""
    if design.timeout:
        return design.timeout
    if settings.time_limit:
        return settings.time_limit * FAIR_SHARE[1]
    return None if execution.workers == 0 else TIMEOUT


def _budget(design: Design, settings: Settings) -> Budget | None:
    if design.evaluations and design.families:
        raise RecipeError("A study has one budget of work: evaluations or families, not both.")
    if amount := design.evaluations or design.families:
        return Budget("families" if design.families else "evaluations", amount, settings.time_limit)
    return Budget("seconds", settings.time_limit) if settings.time_limit else None


def ablate(data: Any, recipe: Recipe | PathLike, **options: Any) -> Study:
    """Compare a recipe, as `whole`, with each `without NAME`. The options are `compare`'s.

    Args:
        data: The data sets, as `compare` takes them.
        options: Those of `compare`.
    """
    if callable(recipe):
        raise RecipeError("A function has no operators to leave out.")
    plugins = Settings(plugins=options.get("plugins", ())).plugins
    return compare(data, ablations(recipe_of(recipe, plugins=plugins)), **options)


def ablations(whole: Recipe) -> dict[str, Recipe]:
    """The recipe, and each that lacks one of its steps."""
    found = {"whole": whole}
    names = [step.name for step in (*whole.vary, *whole.survive)]
    for role in ("vary", "survive"):
        steps = getattr(whole, role)
        for place, step in enumerate(steps):
            rest = steps[:place] + steps[place + 1 :]
            if role == "survive" and not any(other.cuts_back for other in rest):
                continue  # the population would double in each generation
            name = step.name if names.count(step.name) == 1 else f"{step.name} ({role}.{place})"
            try:
                found[f"without {name}"] = whole.replace(**{role: rest})
            except EvobnError as error:
                notify(f"The ablation keeps {name!r} in. {error}")
    if len(found) == 1:
        raise RecipeError(f"The recipe {whole.name!r} has no operator that can be left out.")
    return found
