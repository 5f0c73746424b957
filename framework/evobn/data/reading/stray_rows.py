"""Rows of a file that are no observations: empty ones, units at the top, totals and notes below."""

import re

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.spelling import looks_numeric

FEWEST_ROWS = 10
"""In a shorter table, a row that is unlike the rest proves nothing."""
MOST_FOOTER_ROWS = 10

_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_UNIT = re.compile(r"[^\d<>≤≥][^\d]*\d?[)\]]?")


def observed_rows(table: Table, markers: frozenset[str]) -> np.ndarray:
    """Which rows to learn from. Those that are skipped get a notice."""
    kept = _filled_rows(table)
    if not kept.all():
        table.notices.append(f"Skipped empty rows: {np.count_nonzero(~kept):,}.")
    rows = np.flatnonzero(kept)
    if len(rows) < FEWEST_ROWS:
        return kept

    def skip(row: int, what: str) -> None:
        kept[row] = False
        cells = ", ".join(filter(None, (column.cell(row) for column in table.columns)))
        table.notices.append(f"Skipped row {row + 1} ({cells[:40]}), which looks like {what}.")

    if _holds_units(table.columns, rows[0], markers):
        skip(rows[0], "units")
    for row in rows[:-MOST_FOOTER_ROWS:-1]:
        if not (what := _footer(table.columns, row, markers)):
            break
        skip(row, what)
    return kept


def _filled_rows(table: Table) -> np.ndarray:
    filled = np.zeros(table.rows, dtype=bool)
    for column in table.columns:
        values = column.values
        written = (
            [bool(t.strip()) for t in values] if type(values) is list else [True] * len(values)
        )
        filled |= column.spread(written, False)
        if filled.all():
            break
    return filled


def _is_unique(column: Column, row: int) -> bool:
    return np.count_nonzero(column.codes == column.codes[row]) == 1


def _holds_units(columns: list[Column], row: int, markers: frozenset[str]) -> bool:
    """Whether the row has only words of its own, and several of them above numbers."""
    above_numbers = 0
    for column in columns:
        if (cell := column.cell(row).strip()) in markers:
            continue
        if not _UNIT.fullmatch(cell) or not _is_unique(column, row):
            return False
        others = {text.strip() for text in column.texts[:50]} - markers - {cell}
        above_numbers += bool(others) and all(map(looks_numeric, others))
    return above_numbers >= 2


def _footer(columns: list[Column], row: int, markers: frozenset[str]) -> str | None:
    filled = (column for column in columns if column.cell(row).strip() not in markers)
    if (first := next(filled, None)) is None or not _is_unique(first, row):
        return None
    label, rest = first.cell(row).strip(), [column.cell(row) for column in filled]
    if _TOTAL.fullmatch(label) and rest and all(map(looks_numeric, rest)):
        return "a total"
    return "a note" if not rest and len(columns) > 2 and label.count(" ") >= 2 else None
