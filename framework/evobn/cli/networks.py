"""The commands that write what a network gives: rows, or a file for another tool."""

import gzip
from io import BytesIO
from pathlib import Path
from typing import Any

import click

import evobn
from evobn.cli.destinations import check_destinations
from evobn.cli.options import (
    PATH,
    Command,
    defaulted,
    do_option,
    given_option,
    option,
    plugin_option,
    repeated,
)
from evobn.cli.progress import doing, say
from evobn.cli.syntax import (
    assignments,
    evidence_in,
    plan_in,
)
from evobn.cli.tables import table_options
from evobn.errors import FileError, listed, notify
from evobn.files import write_file, write_files

TABLE_ENDINGS = (".csv", ".csv.gz", ".parquet")

file_option = option(
    "--out",
    f"Where to write ({', '.join(TABLE_ENDINGS)}). By default, CSV on standard output.",
    "FILE",
    type=PATH,
)


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK")
@defaulted("--rows -n", 1000, "How many rows to draw.")
@defaulted("--seed", 0, "One seed gives one table.")
@given_option
@do_option
@file_option
@plugin_option
def sample(source: str, rows: int, seed: int, given: Any, do: Any, out: Path | None) -> None:
    """Draw rows from a network, perhaps under evidence or an intervention.

    NETWORK is a saved result or a BIF file.
    """
    network = _network_for(out, source)
    evidence = evidence_in(assignments(given, network.names), network.variables)
    doing("Drawing rows")
    write_table(network.sample(rows, seed, assignments(do, network.names), evidence), out)


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK")
@click.argument("data")
@option("--draw", "Draw the holes at random, not the likeliest.", is_flag=True)
@defaulted("--seed", 0, "For --draw.")
@file_option
@table_options
@plugin_option
def impute(source: str, data: str, draw: bool, seed: int, out: Path | None, **options: Any) -> None:
    """Fill a table's holes, and leave every other cell as it is.

    NETWORK is a saved result or a BIF file.
    """
    from evobn.networks.imputation import imputed

    network = _network_for(out, source)
    doing("Filling the holes")
    write_table(imputed(network, data, draw, seed, options), out)


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK")
@click.argument("data", metavar="HISTORY")
@defaulted("--steps", 1, "How many steps to look ahead.")
@defaulted("--level", 0.95, "The share that an interval holds.")
@repeated("--do", "Set a variable: in all steps, or with a value for each.", "VARIABLE=A[,B,…]")
@defaulted("--paths", 2000, "How many paths to draw.")
@defaulted("--seed", 0, "One seed gives one forecast.")
@option("--adapt/--no-adapt", "Correct levels and spreads by the recent errors.", default=True)
@file_option
@table_options
@plugin_option
def forecast(source: str, data: str, do: Any, out: Path | None, **options: Any) -> None:
    """Forecast the steps that follow a table's last rows.

    NETWORK is a saved result that was learnt with --lags.
    """
    network = _network_for(out, source)
    plan = plan_in(assignments(do, network.names), network)
    doing("Drawing paths")
    write_table(network.forecast(data, do=plan, **options), out)


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK", type=PATH)
@click.argument("files", nargs=-1, required=True, type=PATH)
@plugin_option
def export(source: Path, files: tuple[Path, ...]) -> None:
    """Write a result or a BIF file for other tools, or as a picture.

    \b
    The ending of each of FILES names its format:
      .bif, .bif.gz       R bnlearn, pgmpy and pyAgrum
      .xdsl, .net         GeNIe and Hugin
      .dot, .gv           Graphviz
      .graphml            Gephi, Cytoscape, yEd, igraph
      .gml, .dagitty      DoWhy and dagitty. NETWORK may be a table of arcs
      .svg, .png, .pdf    a picture
      .txt                bnlearn's model string
    """
    from evobn.formats.writers import exported
    from evobn.results.loaders import is_result, read_graph

    check_destinations(files)
    doing("Exporting")
    takes_arcs = {file.suffix for file in files} <= {".gml", ".dagitty"}
    read = evobn.load if is_result(source) else read_graph if takes_arcs else evobn.read_network
    graph = read(source)
    write_files({file: exported(graph, file) for file in files})
    say(f"Wrote {', '.join(map(str, files))}.")


def _network_for(out: Path | None, source: str) -> Any:
    """Open the network, once it is known that its rows can be written."""
    from evobn.results.loaders import open_network

    check_table_file(out)
    return open_network(source)[0]


def check_table_file(out: Path | None) -> None:
    """Refuse, before any work, a file that `write_table` could not or must not write."""
    if out:
        if not out.name.lower().endswith(TABLE_ENDINGS):
            raise FileError(f"Cannot write {out}. The name must end in {', '.join(TABLE_ENDINGS)}.")
        check_destinations([out])


def write_table(table: Any, out: Path | None) -> None:
    """Print a pandas or Arrow table, or write it in the format that the file's ending names."""
    doing("Writing the table")
    ending = out and out.suffix.lower()
    content = _parquet(table) if ending == ".parquet" else _csv(table)
    if out is None:
        doing(None)
        click.echo(content, nl=False)  # as bytes, so it is UTF-8 whatever the pipe's encoding
        return
    write_file(out, gzip.compress(content, 6, mtime=0) if ending == ".gz" else content)
    click.echo(f"Wrote {len(table):,} rows to {out}.", err=True)


def _parquet(table: Any) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if not isinstance(table, pa.Table):
        return table.rename(columns=str).to_parquet(index=False)
    pq.write_table(table, file := BytesIO())
    return file.getvalue()


def _csv(table: Any) -> bytes:
    import pandas as pd

    from evobn.data.csv_text import csv_text, guarded_columns
    from evobn.data.reading.frames import as_frame

    if not isinstance(table, pd.DataFrame):
        table = as_frame(table)
        if any(table.index.names) or not table.index.equals(pd.RangeIndex(len(table))):
            table = table.reset_index(allow_duplicates=True)
    if guarded := guarded_columns(table):
        notify(
            f"Text that a spreadsheet would run got an apostrophe in front, in {listed(guarded)}. "
            "evobn takes it off when it reads the file. Parquet needs none."
        )
    return csv_text(table).encode()
