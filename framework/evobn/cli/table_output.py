"""How a command hands over a table: on standard output, or in a file."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evobn.errors import FileError
from evobn.files import write_file

if TYPE_CHECKING:
    import pandas as pd

ENDINGS = (".csv", ".csv.gz", ".parquet")


def _known_ending(_context: object, _option: object, given: Path | None) -> Path | None:
    if given and not given.name.lower().endswith(ENDINGS):
        raise FileError(f"Cannot write {given}. The name must end in {', '.join(ENDINGS)}.")
    return given


table_out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    callback=_known_ending,
    help=f"Where to write ({', '.join(ENDINGS)}). By default, CSV on standard output.",
)


def hand_over(frame: pd.DataFrame, out: Path | None) -> None:
    """Print the table, or write it in the format that the file's ending names."""
    from evobn.data.writing import csv_text

    if out is None:
        click.echo(csv_text(frame), nl=False, color=True)  # or click would strip cells of escapes
    elif out.suffix.lower() == ".parquet":
        write_file(out, frame.rename(columns=str).to_parquet(index=False))
    elif out.suffix.lower() == ".gz":
        write_file(out, gzip.compress(csv_text(frame).encode(), compresslevel=6, mtime=0))
    else:
        write_file(out, csv_text(frame))
