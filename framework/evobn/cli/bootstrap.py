"""`evobn bootstrap`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import evobn
from evobn.cli.options import search_options
from evobn.cli.progress import announcing_compilation
from evobn.cli.study_options import counting, execution_options
from evobn.cli.summary import deliver, out_option
from evobn.cli.table_options import table_options


@click.command("bootstrap", context_settings={"default_map": {"recipe": "memetic-quick"}})
@click.argument("data")
@out_option
@click.option("--replicates", default=200, show_default=True, help="How many resamples to learn.")
@click.option(
    "--threshold", default=0.5, show_default=True, help="The least strength in the consensus."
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
        with counting("Resampling", "replicates") as report:
            result = evobn.bootstrap(
                data, recipe, progress=report, **resampling, **execution, **search, **table
            )
        deliver(result, out)
    click.echo(f"Each arc's strength and direction are in {out / 'strengths.csv'}.")
