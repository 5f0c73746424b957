"""Finds the names in a grid of text, or finds that it has none."""

from collections import Counter
from itertools import pairwise

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.options import FILE_MARKERS, TableOptions
from evobn.data.reading.dialect import is_title
from evobn.data.spelling import amount_in, looks_numeric
from evobn.data.writing import unguarded
from evobn.errors import DataError

MOST_TITLE_ROWS = 30
SAMPLE_ROWS = 20_000
SAMPLE_COLUMNS = 200


def named(grid: Table, options: TableOptions) -> Table:
    """Set titles and the header apart from the rows. Nameless columns become V1, V2, …"""
    columns, titles, notices = grid.columns, grid.titles, grid.notices
    start = _below_titles(columns) if options.skip_rows is None else 0
    header = options.header
    if header is None:
        header = _is_header(_sample(columns, start), options.markers(in_file=True))
    above = [text for row in range(start) if (text := " ".join(_row(columns, row)).strip())]
    if header:
        titles = titles + above
    elif above:
        start = 0  # rows of data with many holes
    if titles and options.header is None and not header:
        raise _question(_row(columns, start), f"Below the title {titles[0][:60]!r}, the first row")
    if titles:
        notices.append(f"Skipped the text above the table, from {titles[0][:60]!r} on.")
    if not header and options.header is None:
        notices.append(
            "The first row looks like data, so the columns are named V1, V2, … "
            "If it holds names, give --header."
        )

    names = _row(columns, start) if header else [""] * len(columns)
    rows: slice | np.ndarray = slice(start + header, None)
    if header and len(repeats := _header_repeats(columns, start)):
        rows = np.setdiff1d(np.arange(start + 1, grid.rows), repeats)
        notices.append(f"Skipped rows that repeat the header: {len(repeats)}.")
    kept = []
    for position, (name, whole) in enumerate(zip(names, columns, strict=True), 1):
        column = whole.take(rows)
        column.name = unguarded(name) or _stand_in(position, names)
        if name or not header or any(map(str.strip, column.texts)):
            kept.append(column)
    return Table(kept, True, grid.separator, titles, notices)


def _row(columns: list[Column], row: int) -> list[str]:
    return [column.cell(row).strip() for column in columns]


def _stand_in(position: int, names: list[str]) -> str:
    name = f"V{position}"
    while name in names:
        name += "_"
    return name


def _below_titles(columns: list[Column]) -> int:
    """The first row that is full enough to be a header. Spreadsheets pad titles to full width."""
    used = [column for column in columns if any(map(str.strip, column.texts))]
    for row in range(min(len(columns[0].codes), MOST_TITLE_ROWS) if used else 0):
        cells = _row(used, row)
        filled = sum(map(bool, cells))
        names_an_index = len(cells) == 2 and cells[1]
        if 2 * filled > len(cells) or names_an_index or not is_title(cells, len(cells)):
            return row
    return 0


def _sample(columns: list[Column], start: int) -> list[Column]:
    rows = slice(start, start + SAMPLE_ROWS)
    return [column.take(rows).trimmed(in_file=True) for column in columns[:SAMPLE_COLUMNS]]


def _header_repeats(columns: list[Column], row: int) -> np.ndarray:
    """Later copies of a row of names, as in joined files, if its cells are nowhere else."""
    names, none = _row(columns, row), np.empty(0, dtype=np.intp)
    if len(set(names)) < max(len(names), 3) or any(map(looks_numeric, names)):
        return none
    copies = np.flatnonzero(columns[0].codes == columns[0].codes[row])
    if not 1 < len(copies) <= len(columns[0].codes) // 10:
        return none
    together = all(np.array_equal(np.flatnonzero(c.codes == c.codes[row]), copies) for c in columns)
    return copies[1:] if together else none


def _is_header(columns: list[Column], markers: frozenset[str]) -> bool:
    """Let each column vote on whether its first cell is like the cells below."""
    first = _row(columns, 0)
    if len(_header_repeats(columns, 0)):
        return True
    votes = Counter(_vote(column, markers | set(FILE_MARKERS)) for column in columns)
    numbers = [amount_in(cell) for cell in first if looks_numeric(cell)]
    steps = {b - a for a, b in pairwise(number or 0.0 for number in numbers)}
    if len(numbers) >= 3 and steps == {1}:  # 0, 1, 2 or 2019, 2020, 2021
        if votes["recurs"] == len(first):
            raise _question(first)
        return True
    like_names, like_data = votes["word"] + votes["new"], votes["recurs"] + votes["number"]
    if like_names >= like_data:
        return True
    if like_data >= 4 * like_names and not votes["word"]:
        return False
    raise _question(first)


def _vote(column: Column, markers: frozenset[str]) -> str | None:
    cell, counts = column.cell(0), column.counts()
    if cell in markers:
        return None
    if counts[column.codes[0]] > 1:
        return "recurs"
    others = [text for text in column.texts[:50] if text != cell and text not in markers]
    rarely_new = np.count_nonzero(counts == 1) - 1 < len(column.codes) / 20
    if all(map(looks_numeric, others)) and (others or looks_numeric(cell)):
        if not looks_numeric(cell):
            return "word"
        return "new" if rarely_new and len(column.codes) >= 20 else "number"
    return "new" if rarely_new and others else None


def _question(cells: list[str], subject: str = "The first row") -> DataError:
    shown = ", ".join(cells)[:60]
    return DataError(
        f"{subject} ({shown}) could be names or data. Give --header or --no-header "
        "(header=True or False)."
    )
