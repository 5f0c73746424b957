"""`evobn independence`."""

from typing import Any

import click

from evobn import defaults
from evobn.cli.options import plugin_option
from evobn.cli.table_options import table_options


@click.command("independence")
@click.argument("source")
@click.argument("x")
@click.argument("y")
@click.option("--given", multiple=True, metavar="NAME", help="Condition on it. Repeat it.")
@click.option("--graph", is_flag=True, help="SOURCE is a graph. A result or a BIF is one anyway.")
@click.option("--test", default=defaults.TEST, metavar="NAME", help="g, chi-square, fisher-z, …")
@click.option("--alpha", default=0.05, show_default=True, help="The significance level.")
@plugin_option
@table_options
def command(
    source: str,
    x: str,
    y: str,
    given: tuple[str, ...],
    graph: bool,
    test: str,
    alpha: float,
    plugins: tuple[str, ...],
    table: dict[str, Any],
) -> None:
    """Ask whether X and Y are independent.

    If SOURCE is a table, test them. If it is a saved result or a network file, say whether its
    graph d-separates them.
    """
    import evobn
    from evobn.results.loaders import is_result, read_graph

    condition = f" given {', '.join(given)}" if given else ""
    if graph or is_result(source) or source.lower().endswith((".bif", ".bif.gz")):
        apart = evobn.d_separated(read_graph(source), x, y, given)
        click.echo(f"{x} and {y} are {'d-separated' if apart else 'd-connected'}{condition}.")
        return

    with evobn.Catalogue.including(plugins).active():
        found = evobn.independence_test(source, x, y, given, test=test, alpha=alpha, **table)
    if found.p_value < alpha:
        click.echo(f"{x} and {y} are dependent{condition}, at level {alpha:g}.")
    elif found.informative:
        click.echo(f"{x} and {y} show no dependence{condition}, at level {alpha:g}.")
    else:
        click.echo(f"Too few rows vary in both {x} and {y}{condition} for the test to tell.")
    click.echo(
        f"statistic = {found.statistic:.6g}, degrees of freedom = {found.degrees_of_freedom:.0f}, "
        f"p = {found.p_value:.4g}"
    )
