"""Between cells and codes, with states that were decided before."""

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.column import Column, Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.cells import cleaned
from evobn.data.preparing.weights import weights_in
from evobn.data.reading.sources import read_table, with_index
from evobn.data.spelling import text_of
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError, listed, notify


def encode(
    table: Any,
    variables: Sequence[Variable],
    *,
    allow_absent: bool = False,
    allow_unseen: bool | Container[Hashable] = False,
    **options: Any,
) -> Dataset:
    """Code new rows, all of them, with saved variables. Other columns are ignored.

    With `allow_absent`, a variable that has no column is missing in every row. With
    `allow_unseen`, so is a cell that holds none of the variable's states: in any column, or in
    those named. Units that were not seen become further states of the unit, for `with_new_units`.
    """
    variables, chosen = tuple(variables), TableOptions(**options)
    unit = variables[-1] if variables and variables[-1].is_unit else None
    variables = variables[:-1] if unit else variables
    lenient = {v.name for v in variables if allow_unseen is True or v.name in (allow_unseen or ())}
    if isinstance(table, Dataset):
        data = _recoded(table, variables, allow_absent, lenient)
    else:
        table = read_table(table, chosen)
        data = _encoded(table, variables, allow_absent, lenient, chosen)
    return _with_units_of(table, data, unit, chosen).with_unit(unit) if unit else data


def _encoded(
    table: Table,
    variables: tuple[Variable, ...],
    allow_absent: bool,
    lenient: Container[Hashable],
    options: TableOptions,
) -> Dataset:
    names = dict.fromkeys(str(column.name) for column in table.columns)
    needed = [variable.name for variable in variables if variable.kind != "hidden"]
    absent = [name for name in needed if str(name) not in names]
    if absent and (not allow_absent or len(absent) == len(needed)):
        raise DataError(f"The table has no column {listed(absent)}. It has {listed(names)}.")
    table.names_of(options.column_markers.keys() - set(map(str, absent)))

    columns, of_cells = cleaned(variables, table, options)
    data = coded(variables, columns, table.row_number(np.arange(table.rows)), lenient)
    weights, sampled = weights_in(columns, table, options), options.sampling_weights is not None
    notices = (*table.notices, *of_cells, *data.notices)
    for notice in notices:
        notify(notice)
    return replace(data, weights=weights, sampling_weights=sampled, notices=notices)


def coded(
    variables: Sequence[Variable],
    columns: Iterable[Column],
    row_numbers: np.ndarray,
    lenient: Container[Hashable] = (),
) -> Dataset:
    """Cleaned cells as codes. An unseen state is an error, or in a `lenient` variable a hole."""
    by_name, numbers = {str(column.name): column for column in columns}, {}
    codes, unseen = np.full((len(variables), len(row_numbers)), MISSING, np.int16), list[Hashable]()
    for index, variable in enumerate(variables):
        if column := by_name.get(str(variable.name)):
            noted = unseen if variable.name in lenient else None
            codes[index] = _codes_of(column, variable, row_numbers, noted)
        if variable.kind == "measurement":
            is_hole = codes[index] == MISSING
            x = np.where(is_hole, np.nan, column.floats if column else np.nan)
            if np.array_equal(np.isnan(x), is_hole):  # or else it has the bins' names
                numbers[variable.name] = x
    notices = (f"States not seen before count as missing in {listed(unseen)}.",) if unseen else ()
    return Dataset(tuple(variables), codes, notices=notices, numbers=numbers)


def _with_units_of(table: Any, data: Dataset, unit: Variable, options: TableOptions) -> Dataset:
    """Group some rows as their table says. Those without a unit are of one that has no name."""
    name = unit.name if options.unit is None else options.unit
    if not isinstance(table, Dataset):
        if (column := with_index(table).find(name)) is None:
            return data
        states, codes = tuple(column.texts), column.codes
    elif name in table.names:
        states, codes = table.variables[v := table.names.index(name)].states, table.codes[v]
    elif table.unit and table.groups is not None:
        states, codes = table.unit.states, table.groups
    else:
        return data
    return data.grouped(codes.astype(np.int64) + 1, replace(unit, states=("", *states)))


def decode(data: Dataset) -> pd.DataFrame:
    """Turn codes back into a frame of categoricals, with floats for the measurements."""
    columns = dict(data.numbers)
    for variable, codes in zip(data.variables, data.codes, strict=True):
        if variable.name not in columns:
            columns[variable.name] = pd.Categorical.from_codes(codes, pd.Index(variable.states))
    return pd.DataFrame({name: columns[name] for name in data.names})


def number_of(value: object, variable: Variable) -> float | None:
    """The number in one cell of a measurement, or None if the cell is empty."""
    if pd.isna(value) is True:
        return None
    cell = Column(variable.name, [text_of(value)], np.zeros(1, np.int16))
    if not len(numbers := cell.without(frozenset(variable.missing_markers)).numbers):
        return None
    if not isfinite(numbers[0]):
        hint = " To give a bin, ask `network.binned`." * (text_of(value) in variable.states)
        raise DataError(f"{variable.name!r} takes a number, and {value!r} is none.{hint}")
    return float(numbers[0])


def _codes_of(
    column: Column, variable: Variable, row_numbers: np.ndarray, unseen: list[Hashable] | None
) -> np.ndarray:
    """The code of each row's state. An unseen state is an error, unless `unseen` is to note it."""
    if variable.cuts:
        column = column.without(frozenset(variable.missing_markers))
        moves = np.searchsorted(variable.cuts, column.numbers)
        unsettled = np.flatnonzero(np.isnan(column.numbers)).tolist()
    else:
        if not variable.missing_state and tuple(column.texts) == variable.states:
            return column.codes
        index = {state: code for code, state in enumerate(variable.states)}
        moves = np.array([index.get(text, MISSING) for text in column.texts], np.int16)
        unsettled = np.flatnonzero(moves == MISSING).tolist()
    for value in unsettled:
        try:
            moves[value] = variable.code(column.texts[value])
        except DataError as error:
            moves[value] = MISSING
            if not len(rows := np.flatnonzero(column.codes == value)):
                continue  # a category that no row has
            if unseen is None:
                raise DataError(f"Row {row_numbers[rows[0]]}. {error}") from None
            if variable.name not in unseen:
                unseen.append(variable.name)
    return column.spread(moves, variable.empty_code)


def _recoded(
    data: Dataset, variables: tuple[Variable, ...], allow_absent: bool, lenient: set[Hashable]
) -> Dataset:
    if data.variables[: len(variables)] == variables:  # as before a unit
        return data if data.variables == variables else data.select(range(len(variables)))
    cuts = {v.name: v.cuts for v in data.variables if v.cuts and v.name not in data.numbers}
    for variable in (v for v in variables if cuts.get(v.name, v.cuts) != v.cuts):
        raise DataError(f"{variable.name!r} was cut into other bins. Give the table itself.")
    anew = encode(decode(data), variables, allow_absent=allow_absent, allow_unseen=lenient)
    is_set = {name: mask for name, mask in data.is_set.items() if name in anew.names}
    kept = {key: getattr(data, key) for key in ("weights", "sampling_weights", "groups", "unit")}
    return replace(anew, **kept, static=data.static, is_set=is_set)
