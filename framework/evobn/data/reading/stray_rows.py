"""Rows of a file that cannot be data are skipped. Rows that may not be are asked about."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.reading.dialect import MATRIX
from evobn.data.reading.sources import is_path, read_table
from evobn.data.spelling import amount_in, looks_numeric
from evobn.errors import DataError

FEWEST_ROWS = 8
"""In a shorter table, a row that is unlike the rest proves nothing."""
MOST_HEADING_ROWS = 3
MOST_FOOTER_ROWS = 10
SAMPLE_COLUMNS = 40

_UNIT = re.compile(
    r"[(\[].+[)\]]|[-–—:]+|[%$€£]|°\w?|(?i:[kcmµμn]?(g|m|l|s|mol)(/\w+)?|years|days)"
)
_RESULT = re.compile(r"(?i)[<>≤≥].*|n\.?d\.?|bdl|lo[dq]|trace|absent|negative|not detected")
_NOTE = re.compile(r"(?i)(sources?|notes?) ?:|[#*†] ?\w+ ")
FEWEST_UNNAMED = 8
"""Fewer numbers may add up to the next by chance."""

_TOTAL = re.compile(r"(?i)(sum|all|overall)\W*|.*\b(sub)?totals?\b.*")
_MEAN = re.compile(r"(?i)(mean|average|avg)\W*")


def observed_rows(table: Table, columns: list[Column], markers: frozenset[str]) -> np.ndarray:
    """Which rows to learn from, given the table's cleaned columns."""
    kept, vouched = _filled_rows(table), table.vouched
    kept[list(vouched)] = True
    if not kept.all():
        table.notices.append(f"Skipped empty rows: {np.count_nonzero(~kept):,}.")
    rows = _Rows(table, columns, markers, kept)
    filled = np.flatnonzero(kept)
    top = [row for row in filled[:MOST_HEADING_ROWS].tolist() if row not in vouched]
    bottom = [row for row in filled[1:][-MOST_FOOTER_ROWS:].tolist() if row not in vouched]

    for row in top:
        if rows.holds_units(row):
            rows.skip(row, "units")
    if labels := [row for row in top if kept[row] and rows.holds_labels(row)]:
        raise rows.question(labels, "more header", " If the names are there, give --skip-rows.")
    for row in reversed(bottom):
        if rows.is_note(row):
            rows.skip(row, "a note")
        elif rows.may_be_note(row):
            raise rows.question([row], "a note")
        else:
            break
    for row in [*top[:1], *bottom]:
        below = [other for other in bottom if other > row > filled[0] and kept[other]]
        if kept[row] and (signs := rows.sums_up(row, below)):
            if signs == 1 or below:
                raise rows.question([row, *below], "a summary of the others")
            rows.skip(row, "the total of the others")
    totals = [row for row in rows.named_totals() if row not in vouched]
    if totals and rows.sums_up(totals[0], filled[filled > totals[0]], is_named=True) > 1:
        raise rows.question(totals, "a subtotal")
    return kept


def without_stray_rows(source: Any, options: TableOptions) -> tuple[Any, np.ndarray | None]:
    """New rows without a file's units, notes and totals and, if it had some, which rows are left.

    A row that is empty, or only may be one of those, is a row to answer for.
    """
    if not is_path(source):
        return source, None
    table, markers = read_table(source, options), options.markers(in_file=True)
    trial = replace(
        table, notices=[], vouched={*table.vouched, *np.flatnonzero(~_filled_rows(table)).tolist()}
    )
    columns = [column.trimmed(in_file=True).without(markers) for column in table.columns]
    try:
        kept = observed_rows(trial, columns, markers)
    except DataError:
        return table, None
    if kept.all():
        return table, None
    return replace(table.take(np.flatnonzero(kept)), notices=table.notices + trial.notices), kept


def refuse_matrix(table: Table) -> None:
    """Refuse a symmetric square of numbers, or one of its triangles, perhaps beside its names."""
    if not 0 <= len(table.columns) - table.rows <= 1 or table.rows < 3:
        return
    square = np.array([c.spread(c.numbers, np.nan) for c in table.columns[-table.rows :]])
    pairs = square[np.triu_indices(table.rows, 1)], square.T[np.triu_indices(table.rows, 1)]
    values = np.fmax(*pairs)
    is_mirrored = np.allclose(*pairs) or any(np.isnan(half).all() for half in pairs)
    # A tiny table of a few codes may be symmetric by chance.
    if is_mirrored and np.isfinite(values).all() and ((values % 1).any() or len(set(values)) > 3):
        raise DataError(MATRIX)


def _filled_rows(table: Table) -> np.ndarray:
    filled = np.zeros(table.rows, dtype=bool)
    for column in table.columns:
        written = np.ones(len(column.values), dtype=bool)
        if isinstance(column.values, list):
            written = np.fromiter(map(str.strip, column.values), bool)
        filled |= column.spread(written, False)
        if filled.all():
            break
    return filled


@dataclass
class _Rows:
    """A table's rows, of which those that are `kept` still count."""

    table: Table
    columns: list[Column]
    markers: frozenset[str]
    kept: np.ndarray

    def skip(self, row: int, what: str) -> None:
        self.kept[row] = False
        number = self.table.row_number(row)
        self.table.notices.append(
            f"Skipped row {number} ({self._shown(row)}), which is {what}. "
            f"--keep-rows {number} keeps it."
        )

    def question(self, rows: list[int], what: str, hint: str = "") -> DataError:
        numbers = ",".join(str(self.table.row_number(row)) for row in rows)
        return DataError(
            f"Row {self.table.row_number(rows[0])} ({self._shown(rows[0])}) could be data or "
            f"{what}. Give --drop-rows {numbers} or --keep-rows {numbers} "
            f"(drop_rows=[{numbers}] or keep_rows=[{numbers}]).{hint}"
        )

    def holds_units(self, row: int) -> bool:
        """Whether each filled cell is a unit found nowhere else, and some stand above numbers."""
        cells = self._cells(row)
        units = all(_UNIT.fullmatch(cell) and column.is_unique(row) for column, cell in cells)
        return units and any(self._holds_numbers(column, cell) for column, cell in cells)

    def holds_labels(self, row: int) -> bool:
        """Whether the row has words of its own in most columns of numbers or of states."""
        cells = self._cells(row)
        own = [(c, cell) for c, cell in cells if not looks_numeric(cell) and c.is_unique(row)]
        if 3 * len(own) <= 2 * len(cells) or len(self.kept) < FEWEST_ROWS:
            return False
        free = [c for c, cell in own if not (self._holds_numbers(c, cell) or _holds_states(c))]
        odd = {cell for c, cell in own if c not in free and not _RESULT.fullmatch(cell)}
        return len(odd) >= 2 and 3 * len(odd) > 2 * (len(cells) - len(free))

    def is_note(self, row: int) -> bool:
        """Whether the row is one phrase, marked as a note or standing below numbers."""
        column, cell = self._lone_phrase(row)
        if not cell or _NOTE.match(cell):
            return bool(cell)
        numbers = np.count_nonzero(column.spread(~np.isnan(column.numbers), False))
        return bool(numbers >= FEWEST_ROWS) and self._holds_numbers(column, cell)

    def may_be_note(self, row: int) -> bool:
        """Whether it is one phrase below states, and set apart or far longer than they are."""
        column, cell = self._lone_phrase(row)
        if not cell or not _holds_states(column):
            return False
        is_long = cell.count(" ") >= 3 and len(cell) > 2 * np.median(list(map(len, column.texts)))
        return bool(is_long or not self.kept[row - 1])

    def named_totals(self) -> list[int]:
        """The rows that a leading column calls a total."""
        named = np.zeros_like(self.kept)
        for column in self.columns[:3]:
            if type(column.values) is list and "total" in "".join(column.values).lower():
                named |= column.spread(["total" in text.lower() for text in column.values], False)
        return np.flatnonzero(named & self.kept).tolist()

    def sums_up(self, row: int, below: list[int] | np.ndarray, is_named: bool = False) -> int:
        """How many signs there are that the row sums up those that count, but for those below."""
        others = self.kept.copy()
        others[row] = others[below] = False
        return _signs_of_summary(self._cells(row), row, others, is_named) * (len(self.columns) > 1)

    def _lone_phrase(self, row: int) -> tuple[Column, str]:
        """A column and its cell, if the row has nothing else and no other row has those words."""
        cells = self._cells(row, len(self.columns), most=2)
        if len(cells) == 1 < len(self.columns) and cells[0][0].is_unique(row):
            cell = cells[0][1]
            if " " in cell and not looks_numeric(cell) and not _RESULT.fullmatch(cell):
                return cells[0]
        return self.columns[0], ""

    def _cells(
        self, row: int, width: int = SAMPLE_COLUMNS, most: int | None = None
    ) -> list[tuple[Column, str]]:
        cells = ((column, column.cell(row).strip()) for column in self.columns[:width])
        return list(islice(((c, cell) for c, cell in cells if cell not in self.markers), most))

    def _holds_numbers(self, column: Column, besides: str) -> bool:
        rows = np.flatnonzero(self.kept[:60])[MOST_HEADING_ROWS:]
        cells = {column.cell(row).strip() for row in rows} - self.markers - {besides}
        return bool(cells) and sum(map(looks_numeric, cells)) >= 0.8 * len(cells)

    def _shown(self, row: int) -> str:
        return ", ".join(cell for _, cell in self._cells(row))[:40]


def _holds_states(column: Column) -> bool:
    singles = np.count_nonzero(column.counts() == 1)
    return bool(singles <= MOST_HEADING_ROWS + len(column.codes) / 20)


def _signs_of_summary(
    cells: list[tuple[Column, str]], row: int, others: np.ndarray, is_named: bool = False
) -> int:
    """0 if a row's filled cells do not sum up the `others`, 1 if they may, more if they do."""
    unique = [cell for column, cell in cells if column.is_unique(row)]
    if not unique and not is_named:
        return 0
    is_named = is_named or any(map(_TOTAL.fullmatch, unique))
    is_mean = not is_named and any(map(_MEAN.fullmatch, unique))
    numeric = [(column, cell) for column, cell in cells if looks_numeric(cell)]
    if not (
        is_named or is_mean or 2 * sum(_is_largest(c, row) for c, _ in numeric) >= len(numeric)
    ):
        return 0
    signs = []
    for column, cell in numeric:
        numbers = column.spread(column.numbers, np.nan)
        own, rest = float(numbers[row]), numbers[others & np.isfinite(numbers)]
        if np.count_nonzero(rest) >= (2 if is_named or is_mean else FEWEST_UNNAMED):
            with np.errstate(all="ignore"):
                signs.append(
                    _rounds_to(rest.mean(), cell) if is_mean else _signs_of_sum(own, rest, is_named)
                )
    if not signs:  # a name beside nothing, or beside counts of words
        is_bare = len(unique) == len(cells) == len(numeric) + 1
        return int(is_named and is_bare and np.count_nonzero(others) >= FEWEST_UNNAMED)
    if 2 * np.count_nonzero(signs) < len(signs):
        return 0
    return 1 if is_mean else sum(signs)  # a row of data can be average


def _signs_of_sum(own: float, rest: np.ndarray, is_named: bool) -> int:
    is_sum, towers = np.isclose(own, rest.sum(), rtol=1e-4), own > 2 * np.abs(rest).max()
    return (2 if is_sum else int(towers)) if is_named else int(is_sum and towers)


def _rounds_to(number: float, cell: str) -> int:
    decimals = len(cell.partition(".")[2][:6])
    return int(abs(number - (amount_in(cell) or 0)) < 0.51 / 10**decimals)


def _is_largest(column: Column, row: int) -> bool:
    if not column.is_unique(row):
        return False
    return bool(column.numbers[column.codes[row]] == np.fmax.reduce(column.numbers))
