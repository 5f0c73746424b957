"""Reads a sheet of an Excel or OpenDocument workbook into a grid of text."""

import datetime
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evobn.data import limits
from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.spelling import text_of
from evobn.errors import DataError, FileError, listed, unknown


def read_workbook(path: Path, options: TableOptions) -> Table:
    """Read every row of the sheet that holds the table, the header too."""
    import python_calamine as calamine

    merges = path.suffix.lower() != ".ods"  # the library cannot find them there
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            limits.check_bytes(size, limits.MOST_WORKBOOK_BYTES)
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            shown = calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
            if options.sheet is not None and options.sheet not in book.sheet_names:
                raise DataError(unknown("sheet", options.sheet, book.sheet_names))
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=merges)
                for name in ([options.sheet] if options.sheet else names)
            }
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise FileError(f"{path} is not a workbook that can be read: {error}.") from None
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items() if sheet.height}
    if not sizes:
        return Table([], True)
    largest = max(sizes, key=sizes.__getitem__)
    if largest != next(iter(sizes)) and sizes[largest] < 0.8 * sum(sizes.values()):
        raise DataError(f"{path} has the sheets {listed(sizes)}. Choose one with --sheet.")
    table = Table(list(map(_column, _grid(sheets[largest], merges)[options.skip_rows :].T)), True)
    if len(sizes) > 1:
        table.notices.append(f"Read the sheet {largest!r} of {listed(sizes)}. --sheet chooses.")
    return table


def _grid(sheet: Any, merges: bool) -> np.ndarray:
    """The cells from A1 on. One that is merged down a column stands in each of its rows."""
    limits.check_shape(sheet.end[0], sheet.end[1] + 1, limits.MOST_WORKBOOK_CELLS)
    grid = np.array(sheet.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right:
            grid[top : bottom + 1, left : left + 1] = grid[top : top + 1, left : left + 1]
    return grid


def _text(value: object) -> str:
    """A cell as Excel shows it, which is to 15 digits."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return text_of(float(f"{value:.15g}") if isinstance(value, float) else value)


def _column(cells: np.ndarray) -> Column:
    codes, values = pd.factorize(np.array(list(map(_text, cells)), dtype=object))
    return Column(None, values.tolist(), codes)
