"""Reads a sheet of an Excel workbook into a grid of text."""

import datetime
import warnings
import zipfile
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evobn.data import limits
from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.spelling import text_of
from evobn.errors import DataError, EvobnError, FileError, listed, unknown

Rows = list[list[str]]


def read_workbook(path: Path, options: TableOptions) -> Table:
    """Read every row of the sheet that holds the table, the header too."""
    try:
        sheets = _sheets(path, options)
    except (EvobnError, OSError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise FileError(f"{path} is not an Excel workbook that can be read: {error}.") from None
    sizes = {name: sum(map(len, rows)) for name, rows in sheets.items() if rows}
    if not sizes:
        return Table([], True)
    largest = max(sizes, key=sizes.__getitem__)
    if largest != next(iter(sizes)) and sizes[largest] < 0.8 * sum(sizes.values()):
        raise DataError(f"{path} has the sheets {listed(sizes)}. Choose one with --sheet.")
    rows = sheets[largest]
    table = Table([_column(cells) for cells in zip_longest(*rows, fillvalue="")], True)
    if len(sizes) > 1:
        table.notices.append(f"Read the sheet {largest!r} of {listed(sizes)}. --sheet chooses.")
    return table


def _sheets(path: Path, options: TableOptions) -> dict[str, Rows]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(size, limits.MOST_WORKBOOK_BYTES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            if options.sheet is None:
                names = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
            elif options.sheet in sheets:
                names = [options.sheet]
            else:
                raise DataError(unknown("sheet", options.sheet, sheets))
            return {name: _rows(sheets[name], options.skip_rows or 0) for name in names}


def _rows(sheet: Any, skipped: int) -> Rows:
    sheet.reset_dimensions()  # some programs state a wrong size
    rows: Rows = []
    width = 0
    for values in sheet.iter_rows(min_row=skipped + 1, values_only=True):
        cells = [_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            width = max(width, len(cells))
            limits.check_shape(len(rows), width, limits.MOST_WORKBOOK_CELLS)
        rows.append(cells)
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _text(value: object) -> str:
    """A cell as Excel would write it to CSV."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return text_of(value)


def _column(cells: tuple[str, ...]) -> Column:
    codes, values = pd.factorize(np.array(cells, dtype=object))
    return Column(None, values.tolist(), codes)
