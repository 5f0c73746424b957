"""From a file or a frame to a `Dataset`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.options import Options


class TableOptions(Options):
    """How to read a table and what to make of its columns."""

    header: bool | None = None


def prepare(table: Any, **options: Any) -> Dataset:
    """Read `table`, a path or a frame, and decide the states of its columns."""
    if isinstance(table, Dataset):
        return table
    frame = _frame(table, TableOptions(**options))
    columns = {name: pd.Categorical(column) for name, column in frame.items()}
    variables = tuple(Variable(name, tuple(map(str, c.categories))) for name, c in columns.items())
    return Dataset(variables, np.array([c.codes for c in columns.values()], dtype=np.int16))


def encode(table: Any, variables: Sequence[Variable], **options: Any) -> Dataset:
    """Code new rows with states that were decided before."""
    found = prepare(table, **options)
    codes = np.empty((len(variables), found.rows), dtype=np.int16)
    for index, variable in enumerate(variables):
        column = found.names.index(variable.name)
        states = found.variables[column].states
        if strangers := set(states) - set(variable.states):
            raise DataError(f"{variable.name!r} has no state {min(strangers)!r}.")
        codes[index] = np.array([*map(variable.states.index, states), -1])[found.codes[column]]
    return Dataset(tuple(variables), codes, found.weights)


def decode(data: Dataset) -> pd.DataFrame:
    """Turn codes back into a frame of categoricals."""
    columns = zip(data.variables, data.codes, strict=True)
    return pd.DataFrame(
        {v.name: pd.Categorical.from_codes(c, pd.Index(v.states)) for v, c in columns}
    )


def _frame(table: Any, options: TableOptions) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    header = None if options.header is False else 0
    return pd.read_csv(table, dtype=str, keep_default_na=False, na_values=["", "?"], header=header)
