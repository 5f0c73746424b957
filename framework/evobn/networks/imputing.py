"""Fills the holes of a user's table, in the table's own terms."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from evobn.data.dataset import MISSING, Dataset
from evobn.data.spelling import number_in, text_of
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.networks.inference import Inference
from evobn.networks.model import Model
from evobn.networks.queries import announce_sampling, impossible_rows, refuse_impossible_rows


def filled_codes(network: Model, data: Dataset, draw: bool, seed: int) -> np.ndarray:
    """Give each hole its most probable state, or a state drawn from the row's posterior."""
    inference = Inference(network.layout, data.codes, seed=seed)
    logs = network.log_tables
    found = inference.draws(logs, 1) if draw else inference.likeliest(logs)
    refuse_impossible_rows(network, data, impossible_rows(network, data, found.log_sums))
    announce_sampling(inference)
    if draw:
        return found.draws[:, 0]
    # States that are each the likeliest may be impossible together. A draw never is.
    codes = found.likeliest
    if len(clashes := impossible_rows(network, replace(data, codes=codes), np.zeros(data.rows))):
        codes[:, clashes] = filled_codes(network, data.take(clashes), True, seed)
    return codes


def filled_frame(frame: pd.DataFrame, data: Dataset, codes: np.ndarray) -> pd.DataFrame:
    """Copy `frame`, which `data` encodes, with the states of `codes` in its holes."""
    filled, places = frame.copy(), {str(name): place for place, name in enumerate(frame.columns)}
    for index in np.flatnonzero(data.has_holes):
        variable, before, after = data.variables[index], data.codes[index], codes[index]
        if (place := places.get(str(variable.name))) is not None:
            filled.isetitem(place, _filled_column(frame.iloc[:, place], variable, before, after))
    return filled


def _filled_column(
    cells: pd.Series, variable: Variable, before: np.ndarray, after: np.ndarray
) -> Any:
    """Keep the column's type, unless it cannot hold a state."""
    holes = np.flatnonzero(before == MISSING)
    # A filled cell is a copy of an observed one, so it is spelt as its neighbours are.
    models = np.full(len(variable.states) + 1, -1)
    models[before] = np.arange(len(before))
    for state in range(len(variable.cuts) + 1 if variable.cuts else 0):
        models[state] = _median_row(cells, np.flatnonzero(before == state))
    sources = np.arange(len(before))
    sources[holes] = models[after[holes]]
    column = cells.array.take(sources, allow_fill=True)
    for state in np.unique(after[sources < 0]).tolist():
        column = _with_value(column, (sources < 0) & (after == state), variable, state)
    return pd.Series(column, cells.index, column.dtype if cells.dtype != object else object)


def _median_row(cells: pd.Series, rows: np.ndarray) -> int:
    """The row with the middle number of a bin, or -1 if the bin is empty."""
    numbers = pd.to_numeric(cells.iloc[rows].to_numpy(object), errors="coerce")
    return int(rows[np.argsort(numbers, kind="stable")[len(rows) // 2]]) if len(rows) else -1


def _with_value(column: Any, rows: np.ndarray, variable: Variable, state: int) -> Any:
    """Write a state that the column shows nowhere."""
    is_categorical = isinstance(column, pd.Categorical)
    kind = column.categories.dtype if is_categorical else column.dtype
    value: Any = _typical_text(variable, state)
    if is_bool_dtype(kind):
        value = {"true": True, "1": True, "false": False, "0": False}.get(value.lower(), value)
    elif is_numeric_dtype(kind) and (number := number_in(value)) is not None:
        value = int(number) if number.is_integer() else number
    if is_categorical:
        for category in column.categories:
            with suppress(DataError):
                value = category if variable.code(category) == state else value
        column = column.add_categories([] if value in column.categories else [value])
    try:
        column[rows] = value
    except (TypeError, ValueError):
        column = pd.array(np.where(rows, np.array(value, object), column.astype(object)), object)
    return column


def _typical_text(variable: Variable, state: int) -> str:
    """A state's name or, for a bin, a number inside it."""
    cuts = variable.cuts
    if not cuts:
        return variable.states[state]
    return text_of(cuts[state] if state < len(cuts) else float(np.floor(cuts[-1]) + 1))
