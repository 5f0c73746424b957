"""Between cells and codes, with states that were decided before."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.cleaning import weight_column, weights_in, with_plain_numbers
from evobn.data.column import Column
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.reading import read_table
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError, listed, notify


def encode(
    table: Any, variables: Sequence[Variable], *, allow_absent: bool = False, **options: Any
) -> Dataset:
    """Code new rows, all of them, with saved variables. Other columns are ignored.

    With `allow_absent`, a variable that has no column is missing in every row.
    """
    variables = tuple(variables)
    if isinstance(table, Dataset):
        return _recoded(table, variables, allow_absent)
    chosen = TableOptions(**options)
    found = read_table(table, chosen)
    by_name = {str(column.name): column for column in found.columns}
    present = [variable for variable in variables if str(variable.name) in by_name]
    if not present or (len(present) < len(variables) and not allow_absent):
        absent = (variable.name for variable in variables if str(variable.name) not in by_name)
        raise DataError(f"The table has no column {listed(absent)}. It has {listed(by_name)}.")

    markers = chosen.markers(found.in_file)
    declared = frozenset(chosen.declared_markers)
    columns = {
        name: by_name[name].trimmed(found.in_file).without(markers.difference(v.states) | declared)
        for v in present
        for name in [str(v.name)]
    }
    if (weigher := weight_column(found, chosen)) is not None:
        columns[str(weigher)] = by_name[str(weigher)].trimmed(found.in_file)
    known = {str(v.name) for v in present if {*columns[str(v.name)].texts[:100]} <= {*v.states}}
    doubtful = [column for name, column in columns.items() if name not in known]
    columns |= {str(c.name): c for c in with_plain_numbers(doubtful, found, chosen)}

    codes = np.full((len(variables), found.rows), MISSING, dtype=np.int16)
    for index, variable in enumerate(variables):
        if column := columns.get(str(variable.name)):
            codes[index] = codes_of(column, variable)
    weights = None if weigher is None else weights_in(columns[str(weigher)], chosen)
    for notice in found.notices:
        notify(notice)
    sampled = chosen.sampling_weights is not None
    return Dataset(variables, codes, weights, tuple(found.notices), sampling_weights=sampled)


def decode(data: Dataset) -> pd.DataFrame:
    """Turn codes back into a frame of categoricals."""
    columns = zip(data.variables, data.codes, strict=True)
    return pd.DataFrame(
        {v.name: pd.Categorical.from_codes(c, pd.Index(v.states)) for v, c in columns}
    )


def codes_of(column: Column, variable: Variable) -> np.ndarray:
    """The code of each row's state."""
    if variable.cuts:
        column = column.without(frozenset(variable.missing_markers))
        moves = np.searchsorted(variable.cuts, column.numbers)
        unsettled = np.flatnonzero(np.isnan(column.numbers)).tolist()
    else:
        if not variable.missing_state and tuple(column.texts) == variable.states:
            return column.codes
        index = {state: code for code, state in enumerate(variable.states)}
        found = [index.get(text, MISSING) for text in column.texts]
        unsettled = [value for value, code in enumerate(found) if code == MISSING]
        moves = np.array(found, dtype=np.int16)
    for value in unsettled:
        try:
            moves[value] = variable.code(column.texts[value])
        except DataError as error:
            if len(rows := np.flatnonzero(column.codes == value)):  # else declared, but unused
                raise DataError(f"Row {rows[0] + 1}. {error}") from None
    return column.spread(moves, variable.empty_code)


def _recoded(data: Dataset, variables: tuple[Variable, ...], allow_absent: bool) -> Dataset:
    if data.variables == variables:
        return data
    own = dict(zip(data.names, data.variables, strict=True))
    for variable in variables:
        if variable.name in own and own[variable.name].cuts not in ((), variable.cuts):
            raise DataError(f"{variable.name!r} was cut into other bins. Give the table itself.")
    codes = encode(decode(data), variables, allow_absent=allow_absent).codes
    return Dataset(variables, codes, data.weights, sampling_weights=data.sampling_weights)
