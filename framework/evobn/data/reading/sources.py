"""From a file, a frame or an array to named columns of cells."""

import errno
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evobn.data.column import Table
from evobn.data.csv_text import unguarded
from evobn.data.options import TableOptions
from evobn.data.reading import frames
from evobn.data.reading.delimited import read_delimited
from evobn.data.reading.headers import named
from evobn.data.reading.workbooks import read_workbook
from evobn.data.timing import YEARS
from evobn.data.variable import Variable
from evobn.errors import DataError, FileError

LABELLED = {".dta", ".sav", ".zsav"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
UNREAD = {".xlsb", ".zip", ".json", ".jsonl", ".sas7bdat", ".xpt", ".rds", ".rdata", ".feather"}


def is_path(source: object) -> bool:
    """Whether a table is given as a file."""
    return isinstance(source, str | os.PathLike)


def read_table(source: Any, options: TableOptions) -> Table:
    """Read the columns, without spaces around their cells. They have rows, and distinct names."""
    if isinstance(source, Table):  # standard input can be read only once
        return source
    table, codebook = _opened(source, options)
    if isinstance(table, pd.DataFrame):
        table = Table(frames.frame_columns(table), is_path(source), index=table.index)
    table.columns = [column.trimmed(table.in_file) for column in table.columns]
    for column in table.columns:
        column.labels = codebook.get(column.name)
    return _checked(table, source, options)


def read_frame(
    source: Any, options: TableOptions | None = None, known: Sequence[Variable] = ()
) -> pd.DataFrame:
    """Every cell as written, or a labelled one as `known`, in the rows that `encode` gives.

    The cells of a text file or a workbook come as categoricals of text, in which nothing is null.
    """
    options = options or TableOptions()
    table, _ = _opened(source, options, known)
    if isinstance(table, pd.DataFrame):
        return table.iloc[_undropped(len(table), options)] if options.drop_rows else table
    columns = _checked(table, source, options).columns
    plain = (column.respelt(list(map(unguarded, column.texts))) for column in columns)
    return pd.DataFrame(
        {c.name: pd.Categorical.from_codes(c.codes, pd.Index(c.texts)) for c in plain}
    )


def with_index(table: Table) -> Table:
    """Add the named levels of a frame's index as columns, and bare times as `index`."""
    if table.index is None:
        return table
    taken, levels = {str(column.name) for column in table.columns}, {}
    for number in range(table.index.nlevels):
        level = table.index.get_level_values(number)
        level = level.to_timestamp() if isinstance(level, pd.PeriodIndex) else level
        # Row numbers say nothing of time: reversing a frame reverses them too.
        is_bare = level.name is None and (level.dtype.kind != "i" or level.isin(YEARS).all())
        if (name := "index" if is_bare else level.name) is not None and str(name) not in taken:
            levels[name] = level if table.kept_rows is None else level[table.kept_rows]
    added = [column.trimmed(False) for column in frames.frame_columns(pd.DataFrame(levels))]
    return replace(table, columns=table.columns + added, index=None)


def _indices(numbers: Sequence[int], rows: int) -> list[int]:
    """Where the rows are that a user counts from 1, or back from -1."""
    for number in numbers:
        if not 0 < abs(number) <= rows:
            raise DataError(f"There is no row {number}. The rows are numbered from 1 to {rows:,}.")
    return [number - 1 if number > 0 else rows + number for number in numbers]


def _opened(
    source: Any, options: TableOptions, known: Sequence[Variable] = ()
) -> tuple[Table | pd.DataFrame, frames.Codebook]:
    if not is_path(source):
        return frames.as_frame(source), {}
    path = Path(source).expanduser()
    ending = path.suffix.lower()
    if ending in UNREAD:
        raise FileError(f"Cannot read {ending} files. Save {path} as CSV, .xlsx or Parquet.")
    try:
        if frames.is_parquet(path):
            frame = frames.as_frame(frames.parquet_table(path))
            return frame.reset_index([n for n in frame.index.names if n and n not in frame]), {}
        if ending in LABELLED:
            return frames.read_labelled(path, known)
        grid = (read_workbook if ending in WORKBOOKS else read_delimited)(path, options)
    except (OSError, pa.ArrowException) as error:
        code = errno.ENOENT if isinstance(error, FileNotFoundError) else getattr(error, "errno", 0)
        raise FileError(f"Cannot read {path}: {os.strerror(code) if code else error}.") from None
    if not grid.rows:
        raise DataError(f"{path} is empty: it has no rows.")
    return named(grid, options), {}


def _undropped(rows: int, options: TableOptions) -> np.ndarray:
    return np.delete(np.arange(rows), _indices(options.drop_rows, rows))


def _checked(table: Table, source: Any, options: TableOptions) -> Table:
    if options.drop_rows or options.keep_rows:
        rows, vouched = _undropped(table.rows, options), _indices(options.keep_rows, table.rows)
        if not np.isin(vouched, rows).all():
            raise DataError("Give a row only one of drop_rows and keep_rows.")
        table = replace(table.take(rows), vouched=rows.searchsorted(vouched).tolist())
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
            "Rename one."
            + " If that row is data, give --no-header; if the names are lower, --skip-rows."
            * table.in_file
        )
    return table
