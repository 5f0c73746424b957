"""`evobn tune`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import evobn
from evobn.cli.destinations import check_destinations, folder_option
from evobn.cli.options import search_options, setting
from evobn.cli.progress import Progress, announcing_compilation, doing
from evobn.cli.study import check_study_folder
from evobn.cli.study_options import (
    INTERRUPTED,
    design_options,
    direction_option,
    execution_options,
    measures_in,
    values,
)
from evobn.cli.table_options import table_options
from evobn.files import check_writable


def _check_folder(folder: Path) -> None:
    from evobn.studies.tuned import FILES, STUDY_FOLDER, tuning_files

    paths = [folder / name for name in FILES]
    check_destinations(paths, tuning_files(folder))
    check_writable(paths, [click.get_current_context().params["recipe"]])
    check_study_folder(folder / STUDY_FOLDER)


@click.command("tune")
@click.argument("data", nargs=-1, required=True)
@folder_option(_check_folder)
@click.option(
    "--range",
    "ranges",
    multiple=True,
    metavar="KEY[=LOW:HIGH|=A,B,…]",
    help="A setting to tune. Repeat it. By default, all whose fields declare a range.",
)
@click.option("--trials", default=40, show_default=True, help="How many settings to try.")
@click.option(
    "--measure",
    default="score",
    show_default=True,
    help="A measure to tune for, or FILE.py:FUNCTION.",
)
@direction_option
@click.option("--seeds", default=3, show_default=True, help="Runs of each trial on each data set.")
@click.option(
    "--test-seeds", default=5, show_default=True, help="Unseen seeds that judge the best."
)
@design_options
@execution_options
@search_options
@table_options
def command(
    data: tuple[str, ...],
    out: Path,
    recipe: evobn.Recipe,
    ranges: tuple[str, ...],
    measure: str,
    design: dict[str, Any],
    search: dict[str, Any],
    execution: dict[str, Any],
    table: dict[str, Any],
    **plan: Any,
) -> None:
    """Tune a recipe's settings on tables or networks, and save it as tuned.toml.

    Give a budget: --time-limit, --evaluations or --families. The same command with the same
    --out resumes a stopped tuning.
    """
    execution["journal"] = execution["journal"] or out / "journal"
    (plan["measure"],) = measures_in([measure])
    options = {**plan, **design, **execution, **search, **table}
    with announcing_compilation(), Progress("Tuning", "trials") as report:
        found = evobn.tuning(
            data, recipe, dict(map(_range, ranges)) or None, progress=report, **options
        )
    try:
        doing("Saving")
        found.save(out)
    finally:
        doing(None)
        click.echo(f"{found.study}\n\n{found.verdict}" if found.study else found.verdict)
    click.echo(f"\nSaved in {out}. Use it with --recipe {out / 'tuned.toml'}")
    if found.study is None:
        click.echo(f"To resume, give the same command with --out {out}.", err=True)
        raise SystemExit(INTERRUPTED)


def _range(text: str) -> tuple[str, Any]:
    key, equals, written = text.partition("=")
    if not equals:
        return key.strip(), None
    ends = tuple(setting(f"{key}={end}")[1] for end in written.split(":"))
    is_interval = len(ends) == 2 and all(isinstance(end, int | float) for end in ends)
    return key.strip(), ends if is_interval else values(written)
