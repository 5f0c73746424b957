"""From a file, a frame or an array to named columns of cells."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from evobn.data import limits
from evobn.data.column import Table
from evobn.data.options import TableOptions
from evobn.data.reading.delimited import read_delimited
from evobn.data.reading.frames import as_frame, frame_columns
from evobn.data.reading.headers import named
from evobn.data.reading.workbooks import read_workbook
from evobn.data.writing import unguarded
from evobn.errors import DataError, FileError

PARQUET = {".parquet", ".pq"}
WORKBOOKS = {".xlsx", ".xlsm"}
UNREAD = {".xls", ".xlsb", ".ods", ".zip", ".json", ".jsonl", ".sav", ".dta", ".rds", ".feather"}


def is_path(source: object) -> bool:
    """Whether a table is given as a file."""
    return isinstance(source, str | os.PathLike)


def read_table(source: Any, options: TableOptions) -> Table:
    """Read the columns, and check that they have rows and names of their own."""
    table = (
        _read_file(source, options) if is_path(source) else Table(frame_columns(as_frame(source)))
    )
    if not table.columns:
        raise DataError("The table has no columns.")
    if not table.rows:
        raise DataError(f"{source if table.in_file else 'The table'} has no rows.")
    names = [str(column.name) for column in table.columns]
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        first = names.index(name)
        raise DataError(
            f"Columns {first + 1} and {names.index(name, first + 1) + 1} are both named {name!r}. "
            "Rename one." + " If the first row is data, give --no-header." * table.in_file
        )
    return table


def read_frame(source: Any, options: TableOptions | None = None) -> pd.DataFrame:
    """Every column and every cell as written, in the rows that `encode` gives.

    The cells of a text file or a workbook come as categoricals of text, in which nothing is null.
    """
    if not is_path(source):
        return as_frame(source)
    if Path(source).suffix.lower() in PARQUET:
        return _read_parquet(Path(source).expanduser())
    columns = read_table(source, options or TableOptions()).columns
    plain = (column.respelt(list(map(unguarded, column.texts))) for column in columns)
    return pd.DataFrame(
        {c.name: pd.Categorical.from_codes(c.codes, pd.Index(c.texts)) for c in plain}
    )


def _read_file(source: Any, options: TableOptions) -> Table:
    path = Path(source).expanduser()
    ending = path.suffix.lower()
    if ending in PARQUET:
        return Table(frame_columns(_read_parquet(path)), in_file=True)
    if ending in UNREAD:
        raise FileError(f"Cannot read {ending} files. Save {path} as CSV, .xlsx or Parquet.")
    try:
        grid = (read_workbook if ending in WORKBOOKS else read_delimited)(path, options)
    except OSError as error:
        raise _unreadable(path, error) from None
    if not grid.rows:
        raise DataError(f"{path} is empty: it has no rows.")
    return named(grid, options)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.check_shape(about.num_rows, len(file.schema_arrow))
            groups = map(about.row_group, range(about.num_row_groups))
            limits.check_bytes(sum(g.total_byte_size for g in groups), limits.MOST_FILE_BYTES)
            frame = file.read().to_pandas()
    except (OSError, pa.ArrowException) as error:
        raise _unreadable(path, error) from None
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def _unreadable(path: Path, error: Exception) -> FileError:
    number = getattr(error, "errno", None)
    return FileError(f"Cannot read {path}: {os.strerror(number) if number else error}.")
