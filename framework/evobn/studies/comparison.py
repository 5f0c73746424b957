"""Entrants × data sets × seeds, on equal terms; and a recipe against its own ablations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Any

import numpy as np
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
from evobn.studies.dispatch import MOST_CALLS, dispatch
from evobn.studies.entrants import files_among, for_each, labelled, variants
from evobn.studies.further_measures import TIMEOUT, OptimumSearch, Timeout, add_measures
from evobn.studies.learners import Learner, close_idle_workers
from evobn.studies.measures import requested
from evobn.studies.record import Benchmark, PlannedRun, Record
from evobn.studies.runs import Terms, for_workers, make_run, sort_options
from evobn.studies.sources import Source, source_of
from evobn.studies.study import Study


class Design(Options):
    """The keyword arguments of `compare`, besides those of `Execution` and of `learn`."""

    seeds: tuple[NonNegativeInt, ...] = Field(tuple(range(5)), min_length=1)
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
        return range(min(seeds, MOST_CALLS + 1)) if isinstance(seeds, int) else seeds

    @field_validator("rows", "holes", mode="before")
    @classmethod
    def _allow_one(cls, values: Any) -> Any:
        return values if np.iterable(values) and not isinstance(values, str) else [values]

    @field_validator("seeds", "rows", "holes")
    @classmethod
    def _drop_repeats(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(dict.fromkeys(values))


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
        self.lifts_limits = bool(self.budget) and not design.own_stop
        self.catalogue = Catalogue.including(self.settings.plugins)
        with self.catalogue.active():
            self.judge = score_of(design.judge or self.settings.score)
        if design.freeze and self.settings.max_parents is None:
            self.settings = self.settings.replace(max_parents=FROZEN_PARENTS)
        self._measures = requested(design.measures, ["source", "rows", "holes", *design.grid])
        data = labelled(data, "data")
        tests, truths = for_each(design.test, data), for_each(design.truth, data)
        self._inputs = files_among([*data.values(), *tests.values(), *truths.values()])
        self._benchmarks: dict[str, Benchmark] = {}
        self._points: dict[str, dict[str, Any]] = {}
        for name, content in data.items():
            split = design.holdout, tests.get(name), truths.get(name)
            self._add(name, source_of(content, design.rows[0], *split, table_options))
        if len(design.rows) > 1 and not any("rows" in point for point in self._points.values()):
            raise RecipeError(
                "`rows` is how many to draw from a network, and there are only tables."
            )

    def run(self, recipes: Any, seeds: Sequence[int] | None = None) -> Study:
        """Make the runs of some entrants, under the design's seeds or others."""
        design, benchmarks, seeds = self.design, self._benchmarks, seeds or self.design.seeds
        with self.catalogue.active():
            grid = variants(labelled(recipes, "recipe"), design.grid, self.lifts_limits)
            entrants = {label: self._entrant(variant) for label, (variant, _) in grid.items()}
        if len(seeds) * len(benchmarks) * len(entrants) > MOST_CALLS:
            raise RecipeError(f"A study has at most {MOST_CALLS:,} runs.")
        # Seed by seed, so that a study that stops early still has whole pairs.
        plan = [
            PlannedRun(name, label, seed, self._points[name] | grid[label][1])
            for seed, name, label in product(seeds, benchmarks, entrants)
        ]
        searches = {label: e for label, e in entrants.items() if isinstance(e, Recipe)}
        terms = self._terms(list(searches.values()), seeds[0])
        calls = [
            (make_run, benchmarks[run.data].source, entrants[run.recipe], run.seed, terms)
            for run in plan
        ]
        try:
            outcomes = dispatch(calls, self.execution, self.settings.threads)
        finally:
            close_idle_workers()
        described = {label: {"name": label} for label in entrants}
        described |= {label: recipe.describe() for label, recipe in searches.items()}
        knowledge = {key: getattr(self.settings, key) for key in KNOWLEDGE}
        record = Record(benchmarks, described, plan, outcomes, self.budget, self.judge, knowledge)
        record.is_frozen = design.freeze
        measures = self._measures
        if None in outcomes:  # after Ctrl-C, no more searches are started
            measures = {name: m for name, m in measures.items() if m != "optimum_gap"}
        timeout = design.timeout or TIMEOUT
        add_measures(record, measures, OptimumSearch(**dict(self.execution), timeout=timeout))
        return Study.of(record, self._inputs)

    def scored(self, recipe: Recipe) -> Recipe:
        """The recipe as it is run, with the study's score in place of its own."""
        return recipe_with_score(recipe, self.settings.score, {})

    def _entrant(self, variant: Any) -> Recipe | Learner:
        if isinstance(variant, Recipe):
            return self.scored(variant)
        timeout = self.design.timeout or (self.settings.time_limit or 0) * FAIR_SHARE[1]
        return Learner(variant, timeout or (None if self.execution.workers == 0 else TIMEOUT))

    def _add(self, name: str, source: Source) -> None:
        """One data set for each size and each share of holes."""
        design, seed = self.design, self.design.seeds[0]
        axes: dict[str, Sequence[Any]] = {"rows": design.rows} if source.rows else {}
        axes["holes"] = design.holes
        for values in product(*axes.values()):
            point = dict(zip(axes, values, strict=True))
            varied = {key: value for key, value in point.items() if len(axes[key]) > 1}
            label = " ".join([name, *(f"{key}={value:.10g}" for key, value in varied.items())])
            if label in self._benchmarks:
                raise RecipeError(f"Two data sets have the label {label!r}.")
            self._benchmarks[label] = Benchmark.of(name, replace(source, **point), seed)
            is_crossed = len(design.rows) * len(design.holes) > 1
            self._points[label] = {"source": name, **point} if is_crossed else {}

    def _terms(self, recipes: list[Recipe], seed: int) -> Terms:
        design = self.design
        samples = [benchmark.draw(seed) for benchmark in self._benchmarks.values()]
        if design.freeze:
            for sample in samples:
                refuse_holes(sample.train)
            scores = {self.judge.name, *(recipe.fitness.name for recipe in recipes)}
            if not self.settings.score and scores != {score_of(None).name}:
                notify("With `freeze` and no `score`, every recipe searches the default score.")
        tables = [sample.scores or sample.train for sample in samples]
        settings = for_workers(self.settings, tables, recipes[0] if recipes else recipe_of())
        flags = design.own_stop, design.freeze, design.history
        return Terms(settings, self.budget, self.judge, *flags)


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
    entrants = {"whole": whole}
    names = [step.name for step in (*whole.vary, *whole.survive)]
    for role in ("vary", "survive"):
        steps = getattr(whole, role)
        for place, step in enumerate(steps):
            rest = steps[:place] + steps[place + 1 :]
            if role == "survive" and not any(other.cuts_back for other in rest):
                continue  # the population would double in each generation
            name = step.name if names.count(step.name) == 1 else f"{step.name} ({role}.{place})"
            try:
                entrants[f"without {name}"] = whole.replace(**{role: rest})
            except EvobnError as error:
                notify(f"The ablation keeps {name!r} in. {error}")
    if len(entrants) == 1:
        raise RecipeError(f"The recipe {whole.name!r} has no operator that can be left out.")
    return entrants
