"""Rows of a file that cannot be data are skipped. Rows that may not be are asked about."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.reading.dialect import MATRIX
from evobn.data.reading.sources import is_path, read_table
from evobn.data.spelling import amount_in, looks_numeric
from evobn.data.variable import MISSING
from evobn.errors import DataError

TELLING_ROWS = 8
"""Among fewer, a row that is unlike the rest, or is their sum, proves nothing."""
HEADING_ROWS, FOOTER_ROWS, JUDGED_COLUMNS = 3, 10, 40

_UNIT = re.compile(
    r"[(\[].+[)\]]|[-–—:]+|[%$€£]|°\w?|(?i:[kcmµμn]?(g|m|l|s|mol)(/\w+)?|years|days)"
)
_RESULT = re.compile(r"(?i)[<>≤≥].*|n\.?d\.?|bdl|lo[dq]|trace|absent|negative|not detected")
_NOTE = re.compile(r"(?i)(sources?|notes?) ?:|[#*†] ?\w+ ")
_TOTAL = re.compile(r"(?i)(sum|all|overall)\W*|.*\b(sub)?totals?\b.*")
_MEAN = re.compile(r"(?i)(mean|average|avg)\W*")


def observed_rows(table: Table, options: TableOptions, cleaned: Iterable[Column] = ()) -> Any:
    """True in the rows to learn from. Any columns that are `cleaned` already are read so."""
    markers, by_name = options.markers(in_file=True), {column.name: column for column in cleaned}
    columns = [by_name.get(c.name) or c.without(markers) for c in table.columns]
    kept, vouched = ~_empty_rows(table), table.vouched
    kept[list(vouched)] = True
    if not kept.any():
        raise DataError("The table has no rows that hold anything.")
    if not kept.all():
        table.notices.append(f"Skipped empty rows: {np.count_nonzero(~kept):,}.")
    rows, filled = _Rows(table, columns, kept), np.flatnonzero(kept)
    top = [row for row in filled[:HEADING_ROWS].tolist() if row not in vouched]
    bottom = [row for row in filled[1:][-FOOTER_ROWS:].tolist() if row not in vouched]

    for row in filter(rows.holds_units, top):
        rows.skip(row, "units")
    if labels := [row for row in top if kept[row] and rows.holds_labels(row)]:
        raise rows.question(labels, "more header", " If the names are there, give --skip-rows.")
    for row in takewhile(rows.is_note, reversed(bottom)):
        rows.skip(row, "a note")
    for row in [*top[:1], *bottom]:
        below = [other for other in bottom if other > row > filled[0] and kept[other]]
        if kept[row] and (signs := rows.signs_of_summary(row, below)):
            if signs == 1 or below:
                raise rows.question([row, *below], "a summary of the others")
            rows.skip(row, "the total of the others")
    totals = [row for row in rows.named_totals() if row not in vouched]
    if totals and rows.signs_of_summary(totals[0], filled[filled > totals[0]], is_named=True) > 1:
        raise rows.question(totals, "a subtotal")
    return kept


def without_stray_rows(source: Any, options: TableOptions) -> tuple[Any, np.ndarray | None]:
    """New rows without a file's units, notes and totals and, if it had some, which rows are left.

    A row that is empty, or only may be one of those, is a row to answer for.
    """
    if not is_path(source):
        return source, None
    table = read_table(source, options)
    vouched = {*table.vouched, *np.flatnonzero(_empty_rows(table)).tolist()}
    with suppress(DataError):
        trial = replace(table, notices=list(table.notices), vouched=vouched)
        if not (kept := observed_rows(trial, options)).all():
            return trial.take(np.flatnonzero(kept)), kept
    return table, None


def refuse_matrix(table: Table) -> None:
    """Refuse a symmetric square of numbers, or one of its triangles, perhaps beside its names."""
    if not 0 <= len(table.columns) - table.rows <= 1 or table.rows < 3:
        return
    square = np.array([column.floats for column in table.columns[-table.rows :]])
    pairs = square[np.triu_indices(table.rows, 1)], square.T[np.triu_indices(table.rows, 1)]
    values = np.fmax(*pairs)
    is_mirrored = np.allclose(*pairs) or any(np.isnan(half).all() for half in pairs)
    # A tiny table of a few codes may be symmetric by chance.
    if is_mirrored and np.isfinite(values).all() and ((values % 1).any() or len(set(values)) > 3):
        raise DataError(MATRIX)


def _empty_rows(table: Table) -> np.ndarray:
    is_empty = np.ones(table.rows, bool)
    for column in table.columns:
        is_empty &= column.without(frozenset({""})).codes == MISSING
        if not is_empty.any():
            break
    return is_empty


@dataclass
class _Rows:
    """A table's rows, of which those that are `kept` still count."""

    table: Table
    columns: list[Column]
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
        words = [(c, cell) for c, cell in cells if not looks_numeric(cell) and c.is_unique(row)]
        if 3 * len(words) <= 2 * len(cells) or len(self.kept) < TELLING_ROWS:
            return False
        free = [c for c, cell in words if not (self._holds_numbers(c, cell) or _holds_states(c))]
        odd = {cell for c, cell in words if c not in free and not _RESULT.fullmatch(cell)}
        return len(odd) >= 2 and 3 * len(odd) > 2 * (len(cells) - len(free))

    def is_note(self, row: int) -> bool:
        """Whether the row is one phrase, marked as a note or standing below numbers.

        One below states is asked about, if it is set apart or far longer than they are.
        """
        if not len(cells := list(islice(self._filled(row), 2))) == 1 < len(self.columns):
            return False
        ((column, cell),) = cells
        is_phrase = " " in cell and not looks_numeric(cell) and not _RESULT.fullmatch(cell)
        if not (is_phrase and column.is_unique(row)):
            return False
        numbers = column.counts()[~np.isnan(column.numbers)].sum()
        if _NOTE.match(cell) or (numbers >= TELLING_ROWS and self._holds_numbers(column, cell)):
            return True
        is_long = cell.count(" ") >= 3 and len(cell) > 2 * np.median(list(map(len, column.texts)))
        if _holds_states(column) and (is_long or not self.kept[row - 1]):
            raise self.question([row], "a note")
        return False

    def named_totals(self) -> list[int]:
        """The rows that a leading column calls a total."""
        named = np.zeros_like(self.kept)
        for column in self.columns[:3]:
            if type(column.values) is list and "total" in "".join(column.values).lower():
                named |= column.spread(["total" in text.lower() for text in column.values], False)
        return np.flatnonzero(named & self.kept).tolist()

    def signs_of_summary(self, row: int, below: Any, is_named: bool = False) -> int:
        """0 if the row does not sum up the others, but those below; 1 if it may; else more."""
        cells, others = self._cells(row), self.kept.copy()
        others[row] = others[below] = False
        unique = [cell for column, cell in cells if column.is_unique(row)]
        if len(self.columns) == 1 or not (unique or is_named):
            return 0
        is_named = is_named or any(map(_TOTAL.fullmatch, unique))
        is_mean = not is_named and any(map(_MEAN.fullmatch, unique))
        numeric = [(c, c.numbers[c.codes[row]], cell) for c, cell in cells if looks_numeric(cell)]
        largest = sum(c.is_unique(row) and x == np.fmax.reduce(c.numbers) for c, x, _ in numeric)
        if not (is_named or is_mean or 2 * largest >= len(numeric)):
            return 0
        signs = []
        for column, number, cell in numeric:
            numbers = column.floats
            rest = numbers[others & np.isfinite(numbers)]
            if np.count_nonzero(rest) >= (2 if is_named or is_mean else TELLING_ROWS):
                signs.append(_is_mean(cell, rest) if is_mean else _is_sum(number, rest, is_named))
        if not signs:  # a name beside nothing, or beside counts of words
            is_bare = len(unique) == len(cells) == len(numeric) + 1
            return int(is_named and is_bare and np.count_nonzero(others) >= TELLING_ROWS)
        if 2 * np.count_nonzero(signs) < len(signs):
            return 0
        return 1 if is_mean else sum(signs)  # a row of data can be average

    def _filled(self, row: int) -> Iterator[tuple[Column, str]]:
        return ((c, c.cell(row)) for c in self.columns if c.codes[row] != MISSING)

    def _cells(self, row: int) -> list[tuple[Column, str]]:
        return list(islice(self._filled(row), JUDGED_COLUMNS))

    def _holds_numbers(self, column: Column, besides: str) -> bool:
        rows = np.flatnonzero(self.kept[:60])[HEADING_ROWS:]
        cells = set(map(column.cell, rows)) - {"", besides}
        return bool(cells) and sum(map(looks_numeric, cells)) >= 0.8 * len(cells)

    def _shown(self, row: int) -> str:
        return ", ".join(cell for _, cell in self._cells(row))[:40]


def _holds_states(column: Column) -> bool:
    return bool(np.count_nonzero(column.counts() == 1) <= HEADING_ROWS + len(column.codes) / 20)


@np.errstate(all="ignore")
def _is_sum(number: float, rest: np.ndarray, is_named: bool) -> int:
    """As a count of signs. Beside a name such as `Total`, towering over the rest is one."""
    adds_up, towers = np.isclose(number, rest.sum(), rtol=1e-4), number > 2 * np.abs(rest).max()
    return (2 if adds_up else int(towers)) if is_named else int(adds_up and towers)


@np.errstate(all="ignore")
def _is_mean(cell: str, rest: np.ndarray) -> int:
    decimals = len(cell.partition(".")[2][:6])
    return int(abs(rest.mean() - (amount_in(cell) or 0)) < 0.51 / 10**decimals)
