"""`evobn compare`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import evobn
from evobn import defaults
from evobn.cli.destinations import folder_option
from evobn.cli.options import setting, settings_options
from evobn.cli.progress import Progress, announcing_compilation
from evobn.cli.study import check_ranking, check_study_folder, deliver_study
from evobn.cli.study_options import (
    INTERRUPTED,
    design_options,
    execution_options,
    function_at,
    report_options,
    values,
)
from evobn.cli.table_options import table_options
from evobn.errors import RecipeError


@click.command("compare")
@click.argument("data", nargs=-1, required=True)
@folder_option(check_study_folder)
@click.option(
    "--recipe",
    "recipes",
    multiple=True,
    metavar="NAME_OR_TOML",
    help="An algorithm to compare. Repeat it. The others are tested against the first. "
    f"By default {' and '.join(defaults.COMPARED_RECIPES)}.",
)
@click.option(
    "--learner",
    "learners",
    multiple=True,
    metavar="FILE.py:FUNCTION",
    help="An outside learner: a function from a frame to a graph. Repeat it.",
)
@click.option("--ablate", is_flag=True, help="Leave each operator of one recipe out in turn.")
@click.option(
    "--grid",
    "--set",
    "axes",
    multiple=True,
    metavar="[RECIPE:]KEY=A,B,…",
    help="Try each value, in every recipe or in the one named.",
)
@click.option("--seeds", default=5, show_default=True, help="Runs of each recipe on each data set.")
@design_options
@report_options
@execution_options
@settings_options
@table_options
def command(
    data: tuple[str, ...],
    out: Path,
    recipes: tuple[str, ...],
    learners: tuple[str, ...],
    ablate: bool,
    axes: tuple[str, ...],
    samples: bool,
    ranking: dict[str, Any],
    design: dict[str, Any],
    search: dict[str, Any],
    execution: dict[str, Any],
    table: dict[str, Any],
    **others: Any,
) -> None:
    """Compare recipes and outside learners on tables, networks or .jkl files of local scores.

    The budget of a run is --families or --evaluations, a --time-limit, or both. Finished runs are
    kept in the --out folder, so the same command with the same --out resumes a stopped study.
    """
    if ablate and (len(recipes) > 1 or learners):
        raise RecipeError("--ablate takes one --recipe, and no --learner.")
    check_ranking(ranking["measure"], others["measures"])
    execution["journal"] = execution["journal"] or out / "journal"
    options = {"grid": dict(map(_axis, axes)), **others, **design, **execution, **search, **table}
    entrants = [*(recipes or defaults.COMPARED_RECIPES), *map(function_at, learners)]
    with announcing_compilation(), Progress("Comparing", "runs") as report:
        if ablate:
            study = evobn.ablate(
                data, (recipes or [defaults.RECIPE])[0], progress=report, **options
            )
        else:
            study = evobn.compare(data, entrants, progress=report, **options)
    deliver_study(study, out, ranking, samples)
    if study.is_interrupted:
        click.echo(f"To resume, give the same command with --out {out}.", err=True)
        raise SystemExit(INTERRUPTED)
    if len(study.arcs) < len(study.table):
        raise SystemExit(1 if study.arcs else 2)


def _axis(text: str) -> tuple[str, list[Any]]:
    """Split `KEY=A,B`."""
    return setting(text)[0], values(text.partition("=")[2])
