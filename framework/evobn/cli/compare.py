"""`evobn compare`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evobn
from evobn.cli.destinations import check_destinations, folder_option
from evobn.cli.options import setting, settings_options
from evobn.cli.progress import Progress, announcing_compilation, doing
from evobn.cli.study_options import INTERRUPTED, execution_options
from evobn.cli.table_options import table_options

if TYPE_CHECKING:
    from evobn.studies.study import Study


def _check_folder(folder: Path) -> None:
    from evobn.studies.study import FILES, study_files

    check_destinations([folder / name for name in FILES], study_files(folder))


@click.command("compare")
@click.argument("data", nargs=-1, required=True)
@folder_option(_check_folder)
@click.option(
    "--recipe",
    "recipes",
    multiple=True,
    default=("hill-climb", "memetic"),
    show_default=True,
    metavar="NAME_OR_TOML",
    help="An algorithm to compare. Repeat it. The others are tested against the first.",
)
@click.option(
    "--grid",
    "--set",
    "axes",
    multiple=True,
    metavar="[RECIPE:]KEY=A,B,…",
    help="Try each value, in every recipe or in the one named.",
)
@click.option("--seeds", default=5, show_default=True, help="Runs of each recipe on each data set.")
@click.option("--evaluations", type=int, help="A budget of genomes evaluated.")
@click.option("--families", type=int, help="A budget of tables counted and scored.")
@click.option("--own-stop", is_flag=True, help="Let a recipe stop before its budget is spent.")
@click.option("--judge", metavar="NAME", help="The score that judges all graphs, if not --score.")
@click.option("--rows", default=5000, show_default=True, help="Rows to draw from a BIF file.")
@click.option("--holdout", default=0.2, show_default=True, help="The share of a table to hold out.")
@click.option("--test", metavar="FILE", help="Rows to hold out instead.")
@click.option("--truth", metavar="GRAPH", help="A table's true graph: a result, arcs.csv or BIF.")
@execution_options
@settings_options
@table_options
def command(
    data: tuple[str, ...],
    out: Path,
    recipes: tuple[str, ...],
    axes: tuple[str, ...],
    search: dict[str, Any],
    execution: dict[str, Any],
    table: dict[str, Any],
    **design: Any,
) -> None:
    """Compare recipes on tables or BIF files, over several seeds.

    The budget of a run is one of --time-limit, --evaluations and --families. Finished runs are
    kept in the --out folder, so the same command with the same --out resumes a stopped study.
    """
    execution["journal"] = execution["journal"] or out / "journal"
    options = {"grid": dict(map(_axis, axes)), **design, **execution, **search, **table}
    with announcing_compilation(), Progress("Comparing", "runs") as report:
        study = evobn.compare(data, recipes, progress=report, **options)
    baseline = study.table["recipe"].iloc[0]
    try:
        doing("Saving")
        study.save(out, baseline)
    finally:
        doing(None)
        _print(study, baseline)
    click.echo(f"\nSaved in {out}.")
    if study.is_interrupted:
        click.echo(f"To resume, give the same command with --out {out}.", err=True)
        raise SystemExit(INTERRUPTED)
    if len(study.arcs) < len(study.table):
        raise SystemExit(1 if study.arcs else 2)


def _axis(text: str) -> tuple[str, list[Any]]:
    """Split `KEY=A,B`. Values that hold commas themselves are written as TOML."""
    key, _ = setting(text)
    written = text.partition("=")[2]
    _, values = setting(f"{key}=[{written}]")
    if isinstance(values, list):
        return key, values
    return key, [setting(f"{key}={value}")[1] for value in written.split(",")]


def _print(study: Study, baseline: str) -> None:
    click.echo(study)
    tests = study.tests(baseline=baseline).dropna()
    if not tests.empty:
        click.echo(f"\nScore less that of {baseline}, with 95% intervals and Holm's correction:")
        shown = tests[["data", "recipe", "difference", "low", "high", "p_adjusted"]]
        formats = {"p_adjusted": "{:.2g}".format}
        click.echo(shown.to_string(index=False, float_format="{:,.1f}".format, formatters=formats))
