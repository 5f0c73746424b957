"""`evobn forecast`."""

from pathlib import Path
from typing import Any

import click

from evobn.cli.assignments import assignments, plan_in
from evobn.cli.options import models_option, repeated
from evobn.cli.progress import doing
from evobn.cli.table_options import table_options
from evobn.cli.table_output import hand_over, table_out_option


@click.command("forecast")
@click.argument("source", metavar="NETWORK")
@click.argument("data", metavar="HISTORY")
@click.option("--steps", default=1, show_default=True, help="How many steps to look ahead.")
@click.option("--level", default=0.95, show_default=True, help="The share that an interval holds.")
@repeated("--do", "Set a variable: in all steps, or with a value for each.", "VARIABLE=A[,B,…]")
@click.option("--paths", default=2000, show_default=True, help="How many paths to draw.")
@click.option("--seed", default=0, show_default=True, help="One seed gives one forecast.")
@click.option(
    "--adapt/--no-adapt", default=True, help="Correct levels and spreads by the recent errors."
)
@table_out_option
@table_options
@models_option
def command(
    source: str, data: str, do: tuple[str, ...], out: Path | None, table: dict[str, Any], **how: Any
) -> None:
    """Forecast the steps that follow a table's last rows.

    NETWORK is a saved result that was learnt with --lags.
    """
    from evobn.results.loaders import open_network

    network = open_network(source)
    doing("Drawing paths")
    plan = plan_in(assignments(do, network.names), network)
    hand_over(network.forecast(data, do=plan, **how, **table), out)
