"""`evobn bootstrap`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import click

import evobn
from evobn import defaults
from evobn.cli.destinations import check_result_folder, folder_option
from evobn.cli.options import search_options
from evobn.cli.progress import Progress, announcing_compilation
from evobn.cli.study_options import execution_options
from evobn.cli.summary import deliver
from evobn.cli.table_options import table_options

SURE = 0.9
MOST_DOUBTS = 10


@click.command("bootstrap", context_settings={"default_map": {"recipe": defaults.QUICK_RECIPE}})
@click.argument("data")
@folder_option(partial(check_result_folder, tables=["strengths"]))
@click.option("--replicates", default=200, show_default=True, help="How many resamples to learn.")
@click.option(
    "--threshold",
    type=float,
    help="The least strength in the consensus: 0.3, or 0.5 with replacement.",
)
@click.option(
    "--with-replacement", is_flag=True, help="Let rows repeat, which can make noise look strong."
)
@execution_options
@search_options
@table_options
def command(
    data: str,
    out: Path,
    recipe: evobn.Recipe,
    search: dict[str, Any],
    execution: dict[str, Any],
    table: dict[str, Any],
    **resampling: Any,
) -> None:
    """Say how sure each arc is, and save the network that resamples of the table agree on.

    The time limit is for each replicate. Ctrl-C keeps the replicates that are finished.
    """
    with announcing_compilation():
        with Progress("Resampling", "replicates") as report:
            result = evobn.bootstrap(
                data, recipe, progress=report, **resampling, **execution, **search, **table
            )
        deliver(result, out)
    _print_doubts(result)
    click.echo(f"Every arc's strength and direction are in {out / 'strengths.csv'}.")


def _print_doubts(result: evobn.Result) -> None:
    """List the weakest arcs of the consensus."""
    kept, rows = set(result.arcs), result.tables["strengths"].itertuples(index=False)
    doubtful = [row for row in rows if row[:2] in kept and row.strength < SURE]
    if doubtful:
        click.echo("\nThe least sure arcs:\n  strength  direction")
    for parent, child, strength, direction in doubtful[::-1][:MOST_DOUBTS]:
        click.echo(f"  {strength:8.2f}  {direction:9.2f}  {parent!r} -> {child!r}")
