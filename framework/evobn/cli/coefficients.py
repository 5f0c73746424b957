"""`evobn coefficients`."""

from typing import Any

import click

from evobn.cli.options import models_option
from evobn.cli.summary import shown
from evobn.cli.table_options import table_options


@click.command("coefficients")
@click.argument("source", metavar="NETWORK")
@click.argument("variable")
@click.option("--data", metavar="FILE", help="The training table, if it has moved.")
@table_options
@models_option
def command(source: str, variable: str, data: str | None, table: dict[str, Any]) -> None:
    """Show the model of VARIABLE, and its coefficients with their standard errors."""
    from evobn.analysis.coefficients import coefficients
    from evobn.results.loaders import is_result, load, open_network

    result = load(source) if is_result(source) else None
    network = result.network if result else open_network(source)
    found = coefficients(result or network, data, variable, **table)
    for line in (
        network.describe(variable),
        *found.to_string(float_format="{:.4g}".format).splitlines(),
    ):
        click.echo(shown(line))
