"""Finds the names in a grid of text, or finds that it has none."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.csv_text import unguarded
from evobn.data.options import FILE_MARKERS, TableOptions
from evobn.data.spelling import looks_numeric
from evobn.errors import DataError

MOST_TITLE_ROWS, VOTING_ROWS, VOTING_COLUMNS = 30, 20_000, 200

_YEAR = re.compile(r"(19|20)[0-9][0-9]")
_FOUR_DIGITS = re.compile(r"[0-9]{4}")


def named(grid: Table, options: TableOptions) -> Table:
    """Set titles and the header apart from the rows. Nameless columns become V1, V2, …"""
    columns, notices = grid.columns, grid.notices
    start, header = _first_row(grid, options)
    above = [text for row in range(start) if (text := " ".join(_row(columns, row)).strip())]
    if titles := grid.titles + above:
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
    return Table(kept, True, grid.separator, notices=notices)


def _first_row(grid: Table, options: TableOptions) -> tuple[int, bool]:
    """Where the table begins, and whether with names. Text is a title only above names."""
    columns, header = grid.columns, options.header
    markers = options.markers(in_file=True) | set(FILE_MARKERS)
    sparse = _sparse_rows(columns)
    start = next((row for row, cells in enumerate(sparse) if any(cells)), len(sparse))
    titles = [title for title in grid.titles if not title.startswith("#")]
    if header is False or (header and not sparse and not titles):
        return start, header
    if options.skip_rows is None:
        lone = [cells[0] for cells in sparse[start:] if cells[0] and not any(cells[1:])]
        if header is None or len(lone) == sum(map(any, sparse)):
            titles += lone
            below = _is_header(columns, len(sparse), markers, not titles and start == len(sparse))
            if grid.titles and titles and sum(map(bool, _row(columns, len(sparse)))) < 2:
                below = False  # the title would do as well for a row of one name
            if below or (header and below is None):
                return len(sparse), True
            if header and grid.separator and not titles:
                return 0, True  # names that are all blank
            if titles and (grid.titles or header is None):
                raise DataError(
                    f"{titles[0][:60]!r} could be a title or a row of the table. Say how many "
                    "lines are above the table with --skip-rows, and give --header or --no-header."
                )
    if (header := header or _is_header(columns, start, markers, True)) is None:
        raise DataError(
            f"The first row ({', '.join(_row(columns, start))[:60]}) could be names or data. "
            "Give --header or --no-header (header=True or False)."
        )
    return start, header


def _row(columns: list[Column], row: int) -> list[str]:
    return [column.cell(row).strip() for column in columns]


def _stand_in(position: int, names: list[str]) -> str:
    name = f"V{position}"
    while name in names:
        name += "_"
    return name


def _sparse_rows(columns: list[Column]) -> list[list[str]]:
    """The rows above the first that is over half full. Spreadsheets pad titles to full width."""
    used = [column for column in columns if any(map(str.strip, column.texts))]
    rows: list[list[str]] = []
    for row in range(min(len(columns[0].codes), MOST_TITLE_ROWS) if used else 0):
        cells = _row(used, row)
        if 2 * sum(map(bool, cells)) > len(cells) or (len(cells) == 2 and cells[1]):
            return rows
        rows.append(cells)
    return []


def _header_repeats(columns: list[Column], row: int) -> np.ndarray:
    """Later copies of a row of names, as in joined files, if its cells are nowhere else."""
    copies, none = np.flatnonzero(columns[0].codes == columns[0].codes[row]), np.empty(0, np.intp)
    if not 1 < len(copies) <= len(columns[0].codes) // 10:
        return none
    names = _row(columns, row)
    if len(set(names)) < max(len(names), 2) or any(map(looks_numeric, names)):
        return none
    together = all(np.array_equal(np.flatnonzero(c.codes == c.codes[row]), copies) for c in columns)
    return copies[1:] if together else none


def _is_header(
    whole: list[Column], row: int, markers: frozenset[str], presumed: bool
) -> bool | None:
    """Let each column vote on whether its cell is like those below. `None` if they disagree."""
    rows = np.arange(row, min(row + VOTING_ROWS, len(whole[0].codes)))
    repeats = _header_repeats(whole, row)
    rows = np.setdiff1d(rows, repeats, assume_unique=True)
    columns = [column.take(rows).trimmed(in_file=True) for column in whole[:VOTING_COLUMNS]]
    cast = [(column.cell(0), _vote(column, markers)) for column in columns]
    votes = Counter(vote for _, vote in cast)
    like_names = votes["word"] + votes["new"] + votes["outlier"]
    like_data = votes["recurs"] + votes["number"]
    if len(repeats) > len(rows) / 25 and not votes["word"] and len(whole) < 5:
        return None  # a few words that always go together may be a kind of row
    counting = [int(cell) for cell, _ in cast if cell.isdecimal() and len(cell) < 10]
    if len(counting) >= 3 and all(b == a + 1 for a, b in pairwise(counting)):
        is_index = votes["recurs"] < len(counting) and (counting[0] == 0 or len(counting) > 5)
        return True if is_index or votes["word"] or not like_data else None
    if like_data and len(cast) > 1 and all(_follows(a, b) for (a, _), (b, _) in pairwise(cast)):
        return True if votes["word"] or not votes["recurs"] else None  # A, B, C above A to D
    if not like_names and not like_data:
        return presumed
    if like_names > like_data or (like_names == like_data and votes["word"] > votes["number"]):
        return True if votes["word"] or votes["new"] > votes["outlier"] else None
    return False if like_data >= 4 * like_names and not votes["word"] else None


def _follows(first: str, second: str) -> bool:
    """Whether two words go on as `A`, `B` and `Q1`, `Q2` do."""
    return first[:1].isalpha() and second == first[:-1] + chr(ord(first[-1]) + 1)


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
        if _YEAR.fullmatch(cell) and not any(map(_FOUR_DIGITS.fullmatch, others)):
            return "new"
        return "outlier" if rarely_new and len(column.codes) >= 20 else "number"
    return "new" if rarely_new and others else None
