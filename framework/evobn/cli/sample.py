"""`evobn sample`."""

from pathlib import Path

import click

from evobn.cli.assignments import assignments, do_option, evidence_in, given_option
from evobn.cli.options import models_option
from evobn.cli.progress import doing
from evobn.cli.table_output import hand_over, table_out_option


@click.command("sample")
@click.argument("source", metavar="NETWORK")
@click.option("--rows", "-n", default=1000, show_default=True, help="How many rows to draw.")
@click.option("--seed", default=0, show_default=True, help="One seed gives one table.")
@given_option
@do_option
@table_out_option
@models_option
def command(
    source: str, rows: int, seed: int, given: tuple[str, ...], do: tuple[str, ...], out: Path | None
) -> None:
    """Draw rows from a network, perhaps under evidence or an intervention.

    NETWORK is a saved result or a BIF file.
    """
    from evobn.results.loaders import open_network

    network = open_network(source)
    evidence = evidence_in(assignments(given, network.names), network.variables)
    doing("Drawing rows")
    hand_over(network.sample(rows, seed, assignments(do, network.names), evidence), out)
