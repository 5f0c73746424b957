"""Fills the holes of a user's table with states and numbers, in the table's own terms."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype, is_object_dtype

from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import decode
from evobn.data.preparing.new_rows import encode_rows
from evobn.data.reading.frames import is_parquet, parquet_table
from evobn.data.reading.sources import is_path, read_frame
from evobn.data.reading.stray_rows import without_stray_rows
from evobn.data.spelling import amount_in, number_in, text_of
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError
from evobn.networks.experiments import with_unrecorded_filled
from evobn.networks.model import Model
from evobn.networks.places import limits_of
from evobn.networks.rows import completed
from evobn.networks.samples import check_whole

_DRESSED = re.compile(r"([^\d<>≤≥+−.,-]*)[+−-]?[\d.,]*\d(\D*)")


def imputed(network: Model, rows: Any, draw: bool, seed: int, options: dict[str, Any]) -> Any:
    """The filled table, of the kind that was given. That of a Parquet file is an Arrow table."""
    check_whole("seed", seed)
    source, kept = without_stray_rows(rows, TableOptions(**options))
    data = encode_rows(source, network.variables, network.timing, allow_absent=True, **options)
    settled = with_unrecorded_filled(network, data, draw, seed)
    if isinstance(rows, Dataset):
        return decode(_as_recorded(completed(network, settled, draw, seed)))

    table = _typed_table(rows)
    if table is None or len(table) != data.rows:  # an option may leave rows out
        table = read_frame(rows, TableOptions(**options), network.variables)
    names = table.column_names if isinstance(table, pa.Table) else table.columns
    places = {str(name): place for place, name in enumerate(names)}
    wanted = [v for v in np.flatnonzero(data.has_holes).tolist() if str(data.names[v]) in places]
    whole, columns = _as_recorded(completed(network, settled, draw, seed, wanted)), {}
    for v in wanted:
        medians, numbers = network.medians.get(v, ()), whole.numbers.get(name := data.names[v])
        filling = _Filling(data.variables[v], data.codes[v], whole.codes[v], medians, numbers)
        columns[places[str(name)]] = filling
    if kept is None:
        return _filled_table(table, columns)
    # Units, notes and totals stay in their places, as they are.
    parts = [_filled_table(table[kept], columns), table[~kept]]
    return pd.concat(parts).iloc[np.argsort(~kept, kind="stable").argsort()]


def _typed_table(rows: Any) -> Any:
    """The Arrow or Polars table, if it is one. A way through pandas would change its types."""
    if not is_path(rows):
        is_polars = type(rows).__module__.startswith("polars.dataframe")
        return rows if is_polars or isinstance(rows, pa.Table) else None
    return parquet_table(path) if is_parquet(path := Path(rows).expanduser()) else None


def _as_recorded(data: Dataset) -> Dataset:
    """With the baselines put back, and within the limits of the recorded numbers."""
    recorded, moving = data.unadjusted(), data.timing.moving if data.timing else {}
    kept = {name: limits_of(moving[name][0]).kept(recorded.numbers[name]) for name in data.shifts}
    return replace(recorded, numbers={**recorded.numbers, **kept})


@dataclass(frozen=True)
class _Filling:
    """One variable's codes, before and after its holes were filled."""

    variable: Variable
    before: np.ndarray
    after: np.ndarray
    medians: tuple[float, ...]
    """Of the training rows in each bin, where those are known."""
    numbers: np.ndarray | None
    """A measurement's numbers after, if the network has more than its bins."""

    def series(self, cells: pd.Series) -> pd.Series:
        """Each hole gets a copy of an observed cell with its state, or else a new cell."""
        is_hole, sources = self.before == MISSING, np.arange(len(cells))
        categories = cells.cat.categories if isinstance(cells.dtype, pd.CategoricalDtype) else None
        kind = cells.dtype if categories is None else categories.dtype
        if self.numbers is None:
            examples = self._examples(cells)
            unshown = np.unique(self.after[is_hole & (examples[self.after] < 0)])
            examples[unshown] = len(cells) + np.arange(len(unshown))
            sources[is_hole] = examples[self.after[is_hole]]
            new = [self._state_cell(state, kind, categories) for state in unshown.tolist()]
        else:
            sources[is_hole] = len(cells) + np.arange(is_hole.sum())
            new = _number_cells(
                self.numbers[is_hole], kind, cells[~is_hole], self.numbers[~is_hole]
            )
        return _followed_by(cells, new).take(sources).set_axis(cells.index)

    def array(self, cells: pa.Array | pa.ChunkedArray) -> pa.Array:
        """The same in Arrow."""
        if pa.types.is_null(cells.type):  # a column of nothing but holes has no type yet
            cells = cells.cast(pa.float64() if self.variable.cuts else pa.string())
        is_coded = pa.types.is_dictionary(cells.type)
        series = self.series(cells.to_pandas(types_mapper=None if is_coded else pd.ArrowDtype))
        if series.dtype == object:  # the type cannot hold a state, and Arrow mixes no types
            is_numeric = all(isinstance(value, int | float) for value in series.dropna().tolist())
            series = series.map(float if is_numeric else str, na_action="ignore")
        array = pa.array(series)
        with suppress(pa.ArrowException):
            array = array.cast(cells.type) if is_coded else array
        return array

    def _examples(self, cells: pd.Series) -> np.ndarray:
        """A row with each state, or -1. That of a bin has the bin's middle number."""
        examples = np.full(len(self.variable.states) + 1, -1)
        examples[self.before] = np.arange(len(cells))
        for state in range(len(self.variable.cuts) + 1 if self.variable.cuts else 0):
            if len(rows := np.flatnonzero(self.before == state)):
                numbers = [amount_in(text_of(x).replace(",", ".")) or 0 for x in cells.iloc[rows]]
                examples[state] = rows[np.argsort(numbers, kind="stable")[len(rows) // 2]]
        return examples

    def _state_cell(self, state: int, kind: Any, categories: pd.Index | None) -> Any:
        """A state's name or, for a bin, a number inside it, as the column's type has that."""
        cuts, text = self.variable.cuts, self.variable.states[state]
        if cuts and state <= len(cuts):
            edge = (*cuts, float(np.floor(cuts[-1]) + 1))[state]
            has_median = self.medians and np.isfinite(self.medians[state])
            text = text_of(self.medians[state] if has_median else edge)
        for category in () if cuts or categories is None else categories:
            with suppress(DataError):
                if self.variable.code(category) == state:
                    return category
        if is_bool_dtype(kind):
            return {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text)
        if (number := number_in(text)) is None or not is_numeric_dtype(kind):
            return text
        if kind.type is Decimal:
            return round(Decimal(text), kind.pyarrow_dtype.scale)
        is_whole = number.is_integer() or (kind.kind in "iu" and cuts)
        return round(Decimal(text)) if is_whole else number


def _filled_table(table: Any, columns: dict[int, _Filling]) -> Any:
    """A copy of a pandas, Arrow or Polars table. Its other columns are never converted."""
    if isinstance(table, pd.DataFrame):
        table = table.copy()
        for place, filling in columns.items():
            table.isetitem(place, filling.series(table.iloc[:, place]))
    elif isinstance(table, pa.Table):
        for place, filling in columns.items():
            array = filling.array(table.column(place))
            table = table.set_column(place, table.field(place).with_type(array.type), array)
    else:
        import polars as pl

        for place, filling in columns.items():
            cells = table.to_series(place)
            series = pl.Series(cells.name, filling.array(cells.to_arrow()))
            with suppress(pl.exceptions.PolarsError):  # an `Enum` may lack the state
                series = series.cast(cells.dtype) if cells.dtype == pl.Enum else series
            table = table.with_columns(series)
    return table


def _number_cells(new: np.ndarray, kind: Any, seen: pd.Series, numbers: np.ndarray) -> list[Any]:
    """As the `seen` cells write their `numbers`: in text, with a decimal comma, or as `$7`."""
    if kind.type is Decimal:
        return [round(Decimal(number), kind.pyarrow_dtype.scale) for number in new.tolist()]
    if kind.kind in "iu" and not (new % 1).any():
        return list(map(int, new))
    has_text = len(seen) and isinstance(seen.iloc[0], str)
    if is_numeric_dtype(kind) or (is_object_dtype(kind) and not has_text):
        return list(new.tolist())
    texts = list(map(str, seen.iloc[:200]))
    has_comma = any(
        "," in text and amount_in(text.replace(".", "").replace(",", ".")) == number
        for text, number in zip(texts, numbers, strict=False)
    )
    dressings = Counter(match.groups() for text in texts if (match := _DRESSED.fullmatch(text)))
    before, after = dressings.most_common(1)[0][0] if dressings else ("", "")

    def spelled(number: float) -> str:
        digits = max(7, len(f"{abs(number):.0f}") + 2)
        text = np.format_float_positional(number, digits, fractional=False, trim="-")
        return before + (text.replace(".", ",") if has_comma else text) + after

    return list(map(spelled, new.tolist()))


def _followed_by(cells: pd.Series, new: list[Any]) -> pd.Series:
    """Keep the type, unless it cannot hold the new cells. Whole numbers give way to floats."""
    if not new:
        return cells
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories(pd.Index(new).difference(cells.cat.categories))
    elif cells.dtype.kind in "iu" and float in set(map(type, new)):
        is_arrow = isinstance(cells.dtype, pd.ArrowDtype)
        cells = cells.astype("double[pyarrow]" if is_arrow else "Float64")
    try:
        return pd.concat([cells, pd.Series(new, dtype=cells.dtype)])
    except (TypeError, ValueError, OverflowError, pa.ArrowException):
        return pd.concat([cells.astype(object), pd.Series(new, dtype=object)])
