"""`evobn impute`."""

from pathlib import Path
from typing import Any

import click

from evobn.cli.options import models_option
from evobn.cli.progress import announcing_compilation, doing
from evobn.cli.table_options import table_options
from evobn.cli.table_output import hand_over, table_out_option


@click.command("impute")
@click.argument("source", metavar="NETWORK")
@click.argument("data")
@click.option("--draw", is_flag=True, help="Draw the holes at random, not the likeliest.")
@click.option("--seed", default=0, show_default=True, help="For --draw.")
@table_out_option
@table_options
@models_option
def command(
    source: str, data: str, draw: bool, seed: int, out: Path | None, table: dict[str, Any]
) -> None:
    """Fill a table's holes, and leave every other cell as it is.

    NETWORK is a saved result or a BIF file.
    """
    from evobn.networks.imputation import imputed
    from evobn.results.loaders import open_network

    network = open_network(source)
    doing("Filling the holes")
    with announcing_compilation():
        filled = imputed(network, data, draw, seed, table)
    hand_over(filled, out)
