"""Sorts a study's keyword arguments by whom they are for."""

from typing import Any, TypeVar

from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, score_of
from evobn.data.options import TableOptions
from evobn.engine.evolution import evolve
from evobn.engine.settings import Settings
from evobn.errors import RecipeError, unknown
from evobn.options import Options
from evobn.studies.execution.dispatching import Execution
from evobn.studies.execution.parcels import portable

Own = TypeVar("Own", bound=Options)


def sort_options(
    options: dict[str, Any], own: type[Own]
) -> tuple[Own, Execution, Settings, dict[str, Any]]:
    """The study's own options, where it runs, each run's settings, and the table's options."""
    for_runs = [key for key in Settings.model_fields if key not in ("seed", "checkpoint")]
    shelves = [own.model_fields, Execution.model_fields, for_runs, TableOptions.model_fields]
    known = [key for shelf in shelves for key in shelf]
    if "checkpoint" in options:
        raise RecipeError("A study resumes from a journal, not from a checkpoint.")
    for key in options:
        if key not in known:
            raise RecipeError(unknown("option", key, known))
    left = dict(options)
    mine, where, settings, table = (
        {key: left.pop(key) for key in shelf if key in left} for shelf in shelves
    )
    # The cores go to whole runs, which gain more from them than threads within a run do.
    settings["threads"] = settings.get("threads") or 1
    return own(**mine), Execution(**where), Settings(**settings), table


def for_workers(settings: Settings, data: list[Any], recipe: Recipe) -> dict[str, Any]:
    """The settings as any worker can use them. What no run could accept is refused here, once."""
    given = {key: value for key, value in settings if key not in ("seed", "time_limit")}
    for table in data:
        start = evolve(table, recipe, **given).run.recipe.start
    with Catalogue.including(settings.plugins).active():
        given["score"] = None if settings.score is None else score_of(settings.score)
    given["start"] = None if settings.start is None else start
    given["plugins"] = tuple(map(portable, settings.plugins))
    return given
