"""Between cells and codes, with states that were decided before."""

from collections.abc import Container, Hashable, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.column import Column, Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.common_steps import (
    as_known,
    markers_in,
    weight_column,
    weights_in,
    with_plain_numbers,
)
from evobn.data.preparing.markers import infinity_notice, uncensored, without_infinities
from evobn.data.reading.sources import read_table, with_index
from evobn.data.spelling import text_of
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError, listed, notify, unknown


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
    if variables and (unit := variables[-1]).is_unit:
        allowed: Any = {"allow_absent": allow_absent, "allow_unseen": allow_unseen}
        table = table if isinstance(table, Dataset) else read_table(table, chosen)
        data = encode(table, variables[:-1], **allowed, **options)
        return _with_units_of(table, data, unit, chosen).with_unit(unit)
    if isinstance(table, Dataset):
        return _recoded(table, variables, allow_absent=allow_absent, allow_unseen=allow_unseen)
    found = read_table(table, chosen)
    own = {str(column.name): column for column in found.columns}
    needed = [variable.name for variable in variables if variable.kind != "hidden"]
    absent = [name for name in needed if str(name) not in own]
    if absent and (not allow_absent or len(absent) == len(needed)):
        raise DataError(f"The table has no column {listed(absent)}. It has {listed(own)}.")

    wanted = {str(v.name): v for v in variables if str(v.name) in own}
    for name in chosen.column_markers.keys() - own.keys() - {str(name) for name in absent}:
        raise DataError(unknown("column", name, own))
    if (weigher := weight_column(found, chosen)) is not None:
        wanted.setdefault(str(weigher), Variable(weigher, ()))
    columns = _cleaned(found, wanted, chosen)
    codes = np.full((len(variables), found.rows), MISSING, dtype=np.int16)
    unseen: list[Hashable] = []
    numbers = {v.name: np.full(found.rows, np.nan) for v in variables if v.kind == "measurement"}
    for index, variable in enumerate(variables):
        if column := columns.get(str(variable.name)):
            allows = allow_unseen is True or variable.name in (allow_unseen or ())
            codes[index] = codes_of(column, variable, unseen if allows else None)
            if variable.name in numbers:
                is_seen = codes[index] != MISSING
                numbers[variable.name][is_seen] = column.numbers[column.codes[is_seen]]
                if np.isnan(numbers[variable.name][is_seen]).any():  # it has the bins' names
                    del numbers[variable.name]
    if unseen:
        found.notices.append(f"States not seen before count as missing in {listed(unseen)}.")

    weights = None if weigher is None else weights_in(columns[str(weigher)], chosen)
    for notice in found.notices:
        notify(notice)
    sampled = chosen.sampling_weights is not None
    return Dataset(
        variables, codes, weights, tuple(found.notices), sampling_weights=sampled, numbers=numbers
    )


def _with_units_of(table: Any, data: Dataset, unit: Variable, options: TableOptions) -> Dataset:
    """Group some rows as their table says. Those without a unit are of one that has no name."""
    name = unit.name if options.unit is None else options.unit
    if not isinstance(table, Dataset):
        columns = (own for own in with_index(table).columns if str(own.name) == str(name))
        if (column := next(columns, None)) is None:
            return data
        column = column.trimmed(table.in_file)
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
    return pd.DataFrame(
        {
            v.name: data.numbers[v.name]
            if v.name in data.numbers
            else pd.Categorical.from_codes(codes, pd.Index(v.states))
            for v, codes in zip(data.variables, data.codes, strict=True)
        }
    )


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


def codes_of(
    column: Column, variable: Variable, unseen: list[Hashable] | None = None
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
        found = [index.get(text, MISSING) for text in column.texts]
        unsettled = [value for value, code in enumerate(found) if code == MISSING]
        moves = np.array(found, dtype=np.int16)
    for value in unsettled:
        try:
            moves[value] = variable.code(column.texts[value])
        except DataError as error:
            moves[value] = MISSING
            if not len(rows := np.flatnonzero(column.codes == value)):
                continue  # a category that no row has
            if unseen is None:
                raise DataError(f"Row {rows[0] + 1}. {error}") from None
            if variable.name not in unseen:
                unseen.append(variable.name)
    return column.spread(moves, variable.empty_code)


def _cleaned(
    table: Table, variables: dict[str, Variable], options: TableOptions
) -> dict[str, Column]:
    """The columns of these variables. What spells a state stays one, be it `NA` or `1,2`."""
    columns, doubtful = {}, []
    for written in table.columns:
        if (variable := variables.get(name := str(written.name))) is None:
            continue
        column, states = written.trimmed(table.in_file), frozenset(variable.states)
        markers = markers_in(column, table, options, states.union(variable.missing_markers))
        column = column.without((markers - states).union(options.declared_markers(name)))
        columns[name] = column = as_known(column, table, variable)
        keeps_commas = not variable.cuts and any("," in state for state in states)
        if type(column.values) is list and not (states.issuperset(column.values) or keeps_commas):
            doubtful.append(column)
    plain, notices = with_plain_numbers(doubtful, table, options)
    table.notices += notices
    columns |= {str(name): column for name, column in plain.items()}
    return {name: _as_numbers(own, variables[name], table.notices) for name, own in columns.items()}


def _as_numbers(column: Column, variable: Variable, notices: list[str]) -> Column:
    """`<=6` is a limit, unless the column holds the names of the measurement's bins."""
    if variable.kind != "measurement":
        return column
    is_binned = isinstance(column.values, list) and set(column.values) <= set(variable.states)
    limited = column if is_binned else uncensored(column)
    finite = without_infinities(limited)
    notices += infinity_notice([column.name] * (finite is not limited))
    return finite


def _recoded(data: Dataset, variables: tuple[Variable, ...], **allowed: Any) -> Dataset:
    if data.variables[: len(variables)] == variables:  # as before a unit
        return data if data.variables == variables else data.select(range(len(variables)))
    own = dict(zip(data.names, data.variables, strict=True))
    for variable in variables:
        is_binned = variable.name in own and variable.name not in data.numbers
        if is_binned and own[variable.name].cuts not in ((), variable.cuts):
            raise DataError(f"{variable.name!r} was cut into other bins. Give the table itself.")
    found = encode(decode(data), variables, **allowed)
    is_set = {name: own for name, own in data.is_set.items() if name in found.names}
    kept = {key: getattr(data, key) for key in ("weights", "sampling_weights", "groups", "unit")}
    return replace(found, **kept, static=data.static, is_set=is_set)
