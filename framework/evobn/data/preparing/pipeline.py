"""From a file or a frame to a `Dataset`."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.cells import cleaned
from evobn.data.preparing.codes import coded, encode
from evobn.data.preparing.design import Design
from evobn.data.preparing.kinds import Kind
from evobn.data.preparing.notices import notices_of
from evobn.data.preparing.variables import Treatment
from evobn.data.preparing.weights import weight_column, weights_in
from evobn.data.reading.delimited import STANDARD_INPUT
from evobn.data.reading.sources import is_path, read_table
from evobn.data.reading.stray_rows import observed_rows, refuse_matrix
from evobn.data.variable import Variable
from evobn.errors import DataError, listed, notify


def prepare(table: Any, **options: Any) -> Dataset:
    """Read `table`, a path, a frame or an array, and decide the states of its columns.

    Args:
        table: A file, a pandas, Polars or Arrow table, or an array.
        options: The fields of `TableOptions`.
    """
    return prepare_for((), table, options)


def prepare_for(nodes: Collection[Hashable], table: Any, options: dict[str, Any]) -> Dataset:
    """The same for the user's graph, none of whose `nodes` is guessed to be the unit."""
    if isinstance(table, Dataset):
        if options:
            raise DataError(f"A Dataset is already prepared. Give {listed(options)} to prepare().")
        return table
    chosen = TableOptions(**options)
    written = read_table(table, chosen)
    refuse_matrix(written)
    treatment = Treatment(written, chosen)
    design = Design(written, chosen, {*nodes, *treatment.told})
    wanted = [Variable(c.name, ()) for c in written.columns if c.name not in design.unread]
    columns, of_commas = cleaned(wanted, written, chosen)
    columns, weights, rows = _counted_rows(columns, written, chosen)

    treated = [treatment.applied(column, weights) for column in columns]
    useless = {column.name: kind.value for column, kind in treated if isinstance(kind, Kind)}
    used = {column: variable for column, variable in treated if isinstance(variable, Variable)}
    data = _dataset(used, written.row_number(rows), weights, useless | design.left_out, chosen)
    decisions = notices_of(data, list(used), treatment.told)
    data, of_design = design.applied(data, rows)
    notices = (*written.notices, *treatment.notices, *of_design, *decisions, *of_commas)
    for notice in notices:
        notify(notice)
    return replace(data, notices=notices, origin=_origin(table, chosen))


def prepare_as(variables: Sequence[Variable], table: Any, **options: Any) -> Dataset:
    """Read a training table again, with the variables that were made of it before."""
    if isinstance(table, Dataset):
        return encode(table, variables)
    known = {variable.name: variable for variable in variables if not variable.is_unit}
    chosen = TableOptions(**options)
    written = read_table(table, chosen)
    design = Design(written, chosen, known)
    wanted = [known[name] for name in known.keys() - design.left_out.keys()]
    columns, weights, rows = _counted_rows(cleaned(wanted, written, chosen)[0], written, chosen)
    others = {column.name: "dropped" for column in written.columns if column.name not in known}
    used = {column: known[column.name] for column in columns if column.name in known}
    data = _dataset(used, written.row_number(rows), weights, others | design.left_out, chosen)
    data, notices = design.applied(data, rows)
    return replace(data, notices=tuple(notices), origin=_origin(table, chosen))


def _counted_rows(
    columns: list[Column], table: Table, options: TableOptions
) -> tuple[list[Column], np.ndarray | None, np.ndarray]:
    """The columns and weights of the rows that are observations and weigh anything, and those."""
    kept = observed_rows(table, options, columns) if table.in_file else np.ones(table.rows, bool)
    if (weights := weights_in(columns, table, options, kept)) is not None:
        kept, weigher = weights > 0, weight_column(table, options)
        columns, weights = [column for column in columns if column.name != weigher], weights[kept]
    columns = columns if kept.all() else [column.take(kept) for column in columns]
    return columns, weights, np.flatnonzero(kept)


def _dataset(
    variables: dict[Column, Variable],
    row_numbers: np.ndarray,
    weights: np.ndarray | None,
    left_out: dict[Hashable, str],
    options: TableOptions,
) -> Dataset:
    if not variables:
        reasons = listed(f"{name}: {reason}" for name, reason in left_out.items())
        raise DataError(f"No column is left to learn from ({reasons}). --discrete keeps a column.")
    data = coded(list(variables.values()), variables, row_numbers)
    sampled = options.sampling_weights is not None
    return replace(data, weights=weights, sampling_weights=sampled, left_out=left_out)


def _origin(source: Any, options: TableOptions) -> tuple[str, dict[str, Any]] | None:
    if not is_path(source) or Path(source) == STANDARD_INPUT:
        return None
    path = Path(source).expanduser().absolute()
    return str(path), options.model_dump(mode="json", exclude_defaults=True)
