"""Writes states and numbers into the holes of a user's table, in the table's own terms."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from evobn.data.spelling import amount_in, number_in, text_of
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError

_DRESSED = re.compile(r"([^\d<>≤≥+−.,-]*)[+−-]?[\d.,]*\d(\D*)")


@dataclass(frozen=True)
class Filled:
    """One variable's codes, before and after its holes were filled."""

    variable: Variable
    before: np.ndarray
    after: np.ndarray
    medians: tuple[float, ...] = ()
    """Of the training rows in each bin, where those are known."""
    numbers: np.ndarray | None = None
    """A measurement's numbers after, if the network has more than its bins."""

    def text(self, state: int) -> str:
        """A state's name or, for a bin, a number inside it."""
        cuts = self.variable.cuts
        if not cuts or state > len(cuts):
            return self.variable.states[state]
        if self.medians and np.isfinite(self.medians[state]):
            return text_of(self.medians[state])
        return text_of(cuts[state] if state < len(cuts) else float(np.floor(cuts[-1]) + 1))


def filled_table(table: Any, columns: dict[int, Filled]) -> Any:
    """A copy of a pandas, Arrow or Polars table. Its other columns are never converted."""
    if isinstance(table, pd.DataFrame):
        table = table.copy()
        for place, column in columns.items():
            table.isetitem(place, _filled_column(table.iloc[:, place], column))
    elif isinstance(table, pa.Table):
        for place, column in columns.items():
            array = _filled_array(table.column(place), column)
            table = table.set_column(place, table.field(place).with_type(array.type), array)
    else:
        import polars as pl

        for place, column in columns.items():
            cells = table.to_series(place)
            series = pl.Series(cells.name, _filled_array(cells.to_arrow(), column))
            with suppress(pl.exceptions.PolarsError):  # an `Enum` may lack the state
                series = series.cast(cells.dtype) if cells.dtype == pl.Enum else series
            table = table.with_columns(series)
    return table


def _filled_array(cells: pa.Array | pa.ChunkedArray, filled: Filled) -> pa.ChunkedArray:
    if pa.types.is_null(cells.type):  # a column of nothing but holes has no type yet
        cells = cells.cast(pa.float64() if filled.variable.cuts else pa.string())
    is_coded = pa.types.is_dictionary(cells.type)
    before = cells.to_pandas() if is_coded else pd.Series(pd.arrays.ArrowExtensionArray(cells))
    series = _filled_column(before, filled)
    if series.dtype == object:  # the column's type cannot hold a state, and Arrow mixes no types
        values = series.dropna().tolist()
        is_numeric = all(isinstance(value, int | float) for value in values)
        series = series.map(float if is_numeric else str, na_action="ignore")
    array = pa.array(series)
    with suppress(pa.ArrowException):
        array = array.cast(cells.type) if is_coded else array
    return array


def _filled_column(cells: pd.Series, filled: Filled) -> pd.Series:
    """Keep the column's type, unless it cannot hold a state."""
    before, after, variable = filled.before, filled.after, filled.variable
    holes = np.flatnonzero(before == MISSING)
    if filled.numbers is not None:
        return _with_numbers(cells, holes, filled.numbers)
    # A filled cell is a copy of an observed one, so it is spelt as its neighbours are.
    examples = np.full(len(variable.states) + 1, -1)
    examples[before] = np.arange(len(before))
    if variable.cuts:
        is_plain = bool(filled.medians) and _has_plain_numbers(cells[before != MISSING])
        for state in range(len(variable.cuts) + 1):
            examples[state] = (
                -1 if is_plain else _median_row(cells, np.flatnonzero(before == state))
            )
    sources = np.arange(len(before))
    sources[holes] = examples[after[holes]]
    # A hole stays until its state is written, since a null would make floats of ints.
    column = cells.array.take(np.where(sources < 0, np.arange(len(sources)), sources))
    for state in np.unique(after[sources < 0]).tolist():
        column = _with_value(column, (sources < 0) & (after == state), filled, state)
    return pd.Series(column, cells.index, column.dtype if cells.dtype != object else object)


def _with_numbers(cells: pd.Series, holes: np.ndarray, numbers: np.ndarray) -> pd.Series:
    """Write numbers as the column's type has them. Whole ones give way to floats if they must."""
    is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    kind = cells.cat.categories.dtype if is_categorical else cells.dtype
    seen = np.delete(np.arange(len(cells)), holes)
    new: list[Any] = numbers[holes].tolist()
    if kind.type is Decimal:
        new = [round(Decimal(number), kind.pyarrow_dtype.scale) for number in new]
    elif kind.kind in "iu" and not (numbers[holes] % 1).any():
        new = list(map(int, new))
    elif kind.kind in "iu" and not is_categorical:
        cells = cells.astype("double[pyarrow]" if isinstance(kind, pd.ArrowDtype) else "Float64")
    elif not is_numeric_dtype(kind) and len(seen) and isinstance(cells.iloc[seen[0]], str):
        new = list(map(_spelling(cells.iloc[seen[:200]].tolist(), numbers[seen[:200]]), new))
    elif not is_numeric_dtype(kind) and not pd.api.types.is_object_dtype(kind):
        new = list(map(_spelling([], numbers[:0]), new))
    if is_categorical:
        cells = cells.cat.add_categories(sorted(set(new).difference(cells.cat.categories)))
    column = cells.array.copy()
    try:
        column[holes] = new if is_categorical else pd.array(new, cells.dtype)
    except (TypeError, ValueError, OverflowError, pa.ArrowException):
        (column := np.array(cells.astype(object)))[holes] = new
    return pd.Series(column, cells.index, column.dtype if cells.dtype != object else object)


def _spelling(texts: list[Any], numbers: np.ndarray) -> Callable[[float], str]:
    """Writes a number as these cells write theirs: with a decimal comma, or dressed as `$7`."""
    plain = [(str(text), number) for text, number in zip(texts, numbers.tolist(), strict=True)]
    has_comma = any(
        "," in text and amount_in(text.replace(".", "").replace(",", ".")) == number
        for text, number in plain
    )
    dressings = Counter(match.groups() for text, _ in plain if (match := _DRESSED.fullmatch(text)))
    before, after = dressings.most_common(1)[0][0] if dressings else ("", "")

    def spell(number: float) -> str:
        digits = max(7, len(f"{abs(number):.0f}") + 2)
        text = np.format_float_positional(number, digits, fractional=False, trim="-")
        return before + (text.replace(".", ",") if has_comma else text) + after

    return spell


def _has_plain_numbers(cells: pd.Series) -> bool:
    """Whether the cells are numbers, or spell them as Python does and not as `7,25` or `$7`."""
    return is_numeric_dtype(cells) or all(number_in(text_of(c)) is not None for c in cells.unique())


def _median_row(cells: pd.Series, rows: np.ndarray) -> int:
    """The row with the middle number of a bin, or -1 if the bin is empty."""
    numbers = [amount_in(text_of(cell).replace(",", ".")) or 0 for cell in cells.iloc[rows]]
    return int(rows[np.argsort(numbers, kind="stable")[len(rows) // 2]]) if len(rows) else -1


def _with_value(column: Any, rows: np.ndarray, filled: Filled, state: int) -> Any:
    """Write a state that is copied from no other cell."""
    is_categorical = isinstance(column, pd.Categorical)
    kind = column.categories.dtype if is_categorical else column.dtype
    value: Any = filled.text(state)
    if is_bool_dtype(kind):
        value = {"true": True, "1": True, "false": False, "0": False}.get(value.lower(), value)
    elif kind.type is Decimal and number_in(value) is not None:
        value = round(Decimal(value), kind.pyarrow_dtype.scale)
    elif is_numeric_dtype(kind) and (number := number_in(value)) is not None:
        is_whole = number.is_integer() or (kind.kind in "iu" and bool(filled.variable.cuts))
        value = round(Decimal(value)) if is_whole else number
    if is_categorical:
        for category in () if filled.variable.cuts else column.categories:
            with suppress(DataError):
                value = category if filled.variable.code(category) == state else value
        column = column.add_categories([] if value in column.categories else [value])
    try:
        column[rows] = value
    except (TypeError, ValueError, OverflowError, pa.ArrowException):
        column = pd.array(np.where(rows, np.array(value, object), column.astype(object)), object)
    return column
