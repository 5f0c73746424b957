"""How a command hands over a table: on standard output, or in a file."""

from __future__ import annotations

import gzip
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evobn.cli.destinations import check_destinations
from evobn.cli.options import bundled
from evobn.cli.progress import doing
from evobn.errors import FileError, listed, notify
from evobn.files import write_file

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

ENDINGS = (".csv", ".csv.gz", ".parquet")


def check_table_file(out: Path | None) -> None:
    """Refuse, before any work, a file that `hand_over` could not or must not write."""
    if out:
        if not out.name.lower().endswith(ENDINGS):
            raise FileError(f"Cannot write {out}. The name must end in {', '.join(ENDINGS)}.")
        check_destinations([out])


_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help=f"Where to write ({', '.join(ENDINGS)}). By default, CSV on standard output.",
)
table_out_option = bundled([_option], lambda arguments: check_table_file(arguments["out"]))


def hand_over(table: pd.DataFrame | pa.Table, out: Path | None) -> None:
    """Print the table, or write it in the format that the file's ending names."""
    doing("Writing the table")
    is_parquet = out is not None and out.suffix.lower() == ".parquet"
    content = _parquet(table) if is_parquet else _csv(table)
    if out is None:
        doing(None)
        click.echo(content, nl=False)  # as bytes, so it is UTF-8 whatever the pipe's encoding
        return
    is_zipped = out.suffix.lower() == ".gz"
    write_file(out, gzip.compress(content, compresslevel=6, mtime=0) if is_zipped else content)
    click.echo(f"Wrote {len(table):,} rows to {out}.", err=True)


def _parquet(table: pd.DataFrame | pa.Table) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if not isinstance(table, pa.Table):
        return table.rename(columns=str).to_parquet(index=False)
    pq.write_table(table, file := BytesIO())
    return file.getvalue()


def _csv(table: pd.DataFrame | pa.Table) -> bytes:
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
