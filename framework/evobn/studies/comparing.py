"""Recipes × data sets × seeds, on equal terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, recipe, score_of
from evobn.components.stopping import Stop
from evobn.engine.settings import Settings
from evobn.errors import RecipeError, notify, unknown
from evobn.options import Options
from evobn.studies.arguments import for_workers, sort_options
from evobn.studies.dispatching import MOST_CALLS, dispatch
from evobn.studies.metering import Budget
from evobn.studies.sources import Source, files_among, labelled, source_of
from evobn.studies.study import Planned, Study
from evobn.studies.trials import Terms, trial

Variant = tuple[Recipe, dict[str, Any]]
"""A recipe, and the point of the grid that made it."""


class Design(Options):
    """The keyword arguments of `compare`, besides those of `Execution` and of `learn`."""

    seeds: tuple[NonNegativeInt, ...] = Field(tuple(range(5)), min_length=1)
    """A number of seeds, or the seeds themselves."""
    grid: dict[str, Sequence[Any]] = Field(default_factory=dict)
    """Settings to try in every combination. `ga:mutation` is for the recipe `ga` alone."""
    evaluations: PositiveInt | None = None
    """A budget of genomes evaluated."""
    families: PositiveInt | None = None
    """A budget of tables counted and scored."""
    own_stop: bool = False
    """Let a recipe's own limits end a run before its budget is spent."""
    judge: Any = None
    """The score that judges every graph: `score`, or the default one, unless it is given."""
    rows: PositiveInt = Field(5000, le=10_000_000)
    """The training rows that each seed draws from a network."""
    holdout: float = Field(0.2, ge=0, lt=1)
    """The share of a table's rows that each seed holds out."""
    test: Any = None
    """Rows to hold out instead: a table, or one for each of some data sets, by name."""
    truth: Any = None
    """The true graph of a table, or one for each of some data sets, by name."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_out(cls, seeds: Any) -> Any:
        if isinstance(seeds, int):
            return range(min(seeds, MOST_CALLS + 1))
        return list(dict.fromkeys(seeds)) if isinstance(seeds, Iterable) else seeds


def compare(data: Any, recipes: Any, **options: Any) -> Study:
    """Run each recipe on each data set under each seed, and judge all the graphs alike.

    `data` are tables, networks or BIF files. `recipes` are names, `.toml` files or `Recipe`s.
    Each is a list, or a mapping from the labels to show. The budget of a run is one of
    `time_limit`, `evaluations` and `families`. The other options are the fields of `Design`
    and `Execution`, and those of `learn`. Ctrl-C returns the runs that are finished.
    """
    design, execution, settings, table_options = sort_options(options, Design)
    budget = _budget(design, settings)
    with Catalogue.including(settings.plugins).active():
        variants = _variants(labelled(recipes, "recipe"), design, budget)
        judge = score_of(design.judge or settings.score)
    given = labelled(data, "data")
    sources = _sources(given, design, table_options)
    if len(design.seeds) * len(sources) * len(variants) > MOST_CALLS:
        raise RecipeError(f"A study has at most {MOST_CALLS:,} runs.")

    tables = {label: source.draw(design.seeds[0]).train for label, source in sources.items()}
    first = next(iter(variants.values()))[0]
    terms = Terms(for_workers(settings, list(tables.values()), first), budget, design.own_stop)

    # Seed by seed, so that a study that stops early still has whole pairs.
    plan = [
        Planned(name, label, seed, variants[label][1], tables[name].names)
        for seed, name, label in product(design.seeds, sources, variants)
    ]
    calls = [(trial, sources[p.data], variants[p.recipe][0], p.seed, terms, judge) for p in plan]
    outcomes = dispatch(calls, execution, settings.threads or 1)
    study = Study.of(plan, outcomes, budget, judge.name)
    study.inputs = files_among([given, design.test, design.truth])
    for notice in study.notices:
        notify(notice)
    return study


def _budget(design: Design, settings: Settings) -> Budget | None:
    amounts: dict[Any, float | None] = {
        "seconds": settings.time_limit,
        "evaluations": design.evaluations,
        "families": design.families,
    }
    given = [Budget(measure, amount) for measure, amount in amounts.items() if amount]
    if len(given) > 1:
        raise RecipeError(f"A study has one budget, not {' and '.join(map(str, given))}.")
    return given[0] if given else None


def _variants(recipes: dict[str, Any], design: Design, budget: Budget | None) -> dict[str, Variant]:
    axes: dict[str, dict[str, Sequence[Any]]] = {label: {} for label in recipes}
    for key, values in design.grid.items():
        owner, _, setting = key.rpartition(":")
        if owner and owner not in recipes:
            raise RecipeError("In the grid: " + unknown("recipe", owner, recipes))
        if not values:
            raise RecipeError(f"The grid has no value for {key!r}.")
        if budget and not design.own_stop and setting.removeprefix("stop.") in Stop.model_fields:
            raise RecipeError(f"The budget takes the place of {key!r}, unless own_stop is set.")
        for label in [owner] if owner else recipes:
            axes[label][setting] = values

    variants = {}
    for label, source in recipes.items():
        for values in product(*axes[label].values()):
            point = dict(zip(axes[label], values, strict=True))
            shown = {key: _shown(value) for key, value in point.items()}
            varied = [f"{key}={shown[key]}" for key in point if len(axes[label][key]) > 1]
            name = " ".join([label, *varied])
            if name in variants:
                raise RecipeError(f"The grid makes {name!r} twice.")
            variants[name] = recipe(source, **point), shown
    return variants


def _shown(value: Any) -> Any:
    """A grid's value, as a cell of the table."""
    if hasattr(value, "describe"):
        changed = value.model_dump(exclude_defaults=True)
        return value.name + (str(changed) if changed else "")
    return value if isinstance(value, str | int | float) else str(value)


def _sources(data: dict[str, Any], design: Design, options: dict[str, Any]) -> dict[str, Source]:
    def by_label(given: Any) -> Mapping[str, Any]:
        if not isinstance(given, Mapping):
            return dict.fromkeys(data, given)
        for label in given:
            if label not in data:
                raise RecipeError(unknown("data set", label, data))
        return given

    tests, truths = by_label(design.test), by_label(design.truth)
    return {
        name: source_of(
            one, design.rows, design.holdout, tests.get(name), truths.get(name), options
        )
        for name, one in data.items()
    }
