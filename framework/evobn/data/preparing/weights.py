"""Reads a column of frequency weights or of sampling weights."""

from collections.abc import Hashable

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.errors import DataError


def weight_column(table: Table, options: TableOptions) -> Hashable:
    """The name of the column of weights, or `None`."""
    names = [n for n in (options.frequency_weights, options.sampling_weights) if n is not None]
    if len(names) > 1:
        raise DataError("Give frequency weights or sampling weights, not both.")
    return table.names_of(names)[0] if names else None


def weights_in(
    columns: list[Column], table: Table, options: TableOptions, counted: np.ndarray | bool = True
) -> np.ndarray | None:
    """What each row adds to a count, if a column says so: nothing, unless the row is `counted`."""
    if (name := weight_column(table, options)) is None:
        return None
    (column,) = (column for column in columns if column.name == name)
    weights = np.where(counted, column.floats, 0.0)
    if len(wrong := np.flatnonzero(~((weights >= 0) & (weights < 1e15)))):
        raise DataError(
            f"Row {table.row_number(wrong[0])} has the weight {column.cell(wrong[0])!r} in "
            f"{name!r}. A weight is a number from 0 to 1e15."
        )
    if not weights.any():
        raise DataError(f"Every weight in {name!r} is 0.")
    if options.sampling_weights is None:
        return weights
    # Single precision forgets the rounding that differs between weights and 100 times them.
    ratios = (weights / weights.max()).astype(np.float32).astype(np.float64)
    # Uneven weights hold less evidence than their rows: they add up to Kish's effective size.
    return ratios * (ratios.sum() / (ratios @ ratios))
