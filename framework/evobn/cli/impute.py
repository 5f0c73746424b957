"""`evobn impute`."""

from pathlib import Path
from typing import Any

import click

from evobn.cli.progress import announcing_compilation
from evobn.cli.table_options import table_options
from evobn.cli.table_output import hand_over, table_out_option
from evobn.errors import FileError


@click.command("impute")
@click.argument("source", metavar="NETWORK")
@click.argument("data")
@click.option("--draw", is_flag=True, help="Draw each hole at random, in place of its likeliest.")
@click.option("--seed", default=0, show_default=True, help="For --draw.")
@table_out_option
@table_options
def command(
    source: str, data: str, draw: bool, seed: int, out: Path | None, table: dict[str, Any]
) -> None:
    """Fill a table's holes, and leave every other cell as it is.

    NETWORK is a saved result or a BIF file.
    """
    from evobn.results.reopening import open_network

    if out and out.exists() and Path(data).exists() and out.samefile(data):
        raise FileError(f"--out is {data} itself, and which cells were missing would be lost.")
    network = open_network(source)
    with announcing_compilation():
        filled = network.impute(data, draw, seed, **table)
    hand_over(filled, out)
    if out:
        click.echo(f"Wrote {len(filled):,} rows to {out}.", err=True)
