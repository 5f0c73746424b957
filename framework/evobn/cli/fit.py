"""`evobn fit`."""

from pathlib import Path
from typing import Any

import click

import evobn
from evobn.cli.destinations import out_option
from evobn.cli.options import arc_option, models_option
from evobn.cli.progress import announcing_compilation, doing
from evobn.cli.summary import deliver
from evobn.cli.table_options import table_options

Arcs = tuple[tuple[str, str], ...]


@click.command("fit")
@click.argument("graph")
@click.argument("data")
@arc_option("--remove", "remove", "Leave an arc out.")
@arc_option("--add", "add", "Put an arc in.")
@click.option("--score", metavar="NAME", help="The score that the arcs are weighed by.")
@click.option("--linear", is_flag=True, help="Fit plain lines with normal noise, and no curves.")
@out_option
@table_options
@models_option
def command(
    graph: str,
    data: str,
    remove: Arcs,
    add: Arcs,
    score: str | None,
    linear: bool,
    out: Path,
    table: dict[str, Any],
) -> None:
    """Fit a given graph, edited or not, and show what each arc is worth.

    GRAPH is a saved result, a BIF file, or a table with the columns `from` and `to`.
    """
    from evobn.errors import GraphError, unknown
    from evobn.graphs.named import nodes_and_arcs
    from evobn.results.loaders import read_graph

    arcs = {f"{a} -> {b}": (a, b) for a, b in nodes_and_arcs(read_graph(graph))[1]}
    for name in (f"{a} -> {b}" for a, b in remove):
        if arcs.pop(name, None) is None:
            raise GraphError(unknown("arc", name, arcs))
    with announcing_compilation():
        doing("Reading the table")
        result = evobn.assess([*arcs.values(), *add], data, score, linear=linear, **table)
        deliver(result, out)
    click.echo("\nScore lost by removing each arc:")
    click.echo(result.worth.to_string(index=False, max_rows=60, float_format="{:,.2f}".format))
