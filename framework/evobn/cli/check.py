"""`evobn check`."""

from typing import Any

import click

import evobn
from evobn.cli.options import models_option
from evobn.cli.progress import announcing_compilation, doing
from evobn.cli.summary import MOST_LINES, print_problems, shown
from evobn.cli.table_options import table_options


@click.command("check")
@click.argument("source", metavar="NETWORK")
@click.argument("data", required=False)
@click.option("--seed", default=0, show_default=True, help="One seed gives one answer.")
@table_options
@models_option
def command(source: str, data: str | None, seed: int, table: dict[str, Any]) -> None:
    """Say where a network is unlike a table.

    NETWORK is a saved result or a BIF file. A result needs no DATA while its training file is
    still there.
    """
    from evobn.results.loaders import is_result, load, open_network

    network = load(source) if is_result(source) else open_network(source)
    doing("Checking the network")
    with announcing_compilation():
        found = evobn.check(network, data, seed=seed, **table)
    doing(None)
    variables = found.variables.rename(index=shown).rename_axis(None)
    click.echo(variables.to_string(max_rows=MOST_LINES, float_format="{:.3f}".format) + "\n")
    print_problems(found.problems, MOST_LINES)
