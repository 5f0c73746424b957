"""Columns from tables in memory: pandas, Polars, Arrow, NumPy, and dicts or lists."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evobn.data.column import Column
from evobn.data.limits import check_shape
from evobn.data.spelling import text_of
from evobn.errors import DataError

MOST_SPELT_NUMBERS = 100


def as_frame(table: Any) -> pd.DataFrame:
    """The table as a pandas frame."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_pandas"):
        return _with_exact_integers(pd.DataFrame(table.to_pandas()), table)
    if not isinstance(table, np.ndarray | pd.Series | Mapping | list | tuple):
        raise DataError(f"A table is a path, a frame or an array, not a {type(table).__name__}.")
    try:
        return pd.DataFrame(table)
    except (ValueError, TypeError) as error:
        raise DataError(f"This {type(table).__name__} is not a table: {error}") from None


def _with_exact_integers(frame: pd.DataFrame, source: Any) -> pd.DataFrame:
    """Undo `to_pandas`, where it made floats of integers because of a null."""
    if np.float64 not in list(frame.dtypes) or not hasattr(source, "__arrow_c_stream__"):
        return frame
    exact = pa.table(source)
    for name, cells in zip(exact.column_names, exact.columns, strict=True):
        if pa.types.is_integer(cells.type) and cells.null_count and name in frame:
            numbers, nulls = cells.fill_null(0).to_numpy(), cells.is_null().to_numpy()
            frame[name] = pd.arrays.IntegerArray(numbers.copy(), nulls.copy())
    return frame


def frame_columns(frame: pd.DataFrame) -> list[Column]:
    """The frame's columns. Only nulls are missing."""
    check_shape(*frame.shape)
    named = zip(frame.columns.tolist(), frame.items(), strict=True)
    return [_column(name, cells.array) for name, (_, cells) in named]


def _categories(cells: pd.Categorical) -> list[Any]:
    held = cells.categories.array
    if isinstance(held, pd.arrays.ArrowStringArray):  # pandas lists these slowly, through NumPy
        return list(held.__arrow_array__().to_pylist())
    return cells.categories.tolist()


def _column(name: Hashable, cells: Any) -> Column:
    if isinstance(cells, pd.Categorical):
        texts = [text_of(value) for value in _categories(cells)]
        return Column(name, texts, cells.codes, True, bool(cells.ordered))
    try:
        codes, values = cells.factorize()
    except (TypeError, NotImplementedError):  # lists and the like, which have no hash
        codes, values = pd.Series(cells, dtype=object).map(str, na_action="ignore").factorize()
    if values.dtype.kind not in "iuf":
        return Column(name, [text_of(value) for value in values.tolist()], codes)
    numbers = np.asarray(values)
    if numbers.dtype.kind == "f" and numbers.itemsize < 8:
        numbers = numbers.astype(str).astype(np.float64)  # so that 0.1 is still 0.1
    if len(numbers) > MOST_SPELT_NUMBERS:
        return Column(name, numbers, codes)
    return Column(name, [text_of(number) for number in numbers.tolist()], codes)
