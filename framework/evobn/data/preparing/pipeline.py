"""From a file or a frame to a `Dataset`."""

import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.cells import Normaliser
from evobn.data.preparing.codes import encode
from evobn.data.preparing.common_steps import names_in, weight_column, weights_in
from evobn.data.preparing.design import Design
from evobn.data.preparing.latent import with_hidden
from evobn.data.preparing.notices import notices_of
from evobn.data.preparing.variables import Wishes, treat
from evobn.data.reading.delimited import STANDARD_INPUT
from evobn.data.reading.sources import read_table
from evobn.data.reading.stray_rows import observed_rows, refuse_matrix
from evobn.data.variable import Variable
from evobn.errors import DataError, Notice, listed, notify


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
    return _prepared(table, TableOptions(**options), {}, nodes)


def prepare_as(variables: Sequence[Variable], table: Any, **options: Any) -> Dataset:
    """Read a training table again, with the variables that were made of it before."""
    if isinstance(table, Dataset):
        return encode(table, variables)
    known = {own.name: own for own in variables if not own.is_unit}
    with warnings.catch_warnings(action="ignore", category=Notice):
        return _prepared(table, TableOptions(**options), known)


def _prepared(
    table: Any,
    chosen: TableOptions,
    known: dict[Hashable, Variable],
    nodes: Collection[Hashable] = (),
) -> Dataset:
    found = read_table(table, chosen)
    refuse_matrix(found)
    wishes = replace(Wishes.of(chosen, found), known=known)
    weigher = weight_column(found, chosen)
    dropped = _dropped(found, chosen, weigher)
    design = Design.of(found, chosen, {*dropped, *known, *nodes, *wishes.told, weigher})
    dropped |= design.left_out

    normaliser = Normaliser(found, chosen, wishes)
    columns = normaliser.cleaned([c for c in found.columns if c.name not in dropped])
    columns, weights, rows = _counted_rows(columns, found, weigher, chosen)
    columns = normaliser.settled(columns)

    sampled = chosen.sampling_weights is not None
    variables, codes, useless = treat(columns, wishes, weights, sampled)
    left_out = useless | dropped | ({} if weigher is None else {weigher: "the rows' weights"})
    if not variables:
        reasons = listed(f"{name}: {reason}" for name, reason in left_out.items())
        raise DataError(f"No column is left to learn from ({reasons}). --discrete keeps a column.")
    measured = {variable.name for variable in variables if variable.kind == "measurement"}
    data = Dataset(
        tuple(variables),
        np.array(codes, dtype=np.int16),
        weights,
        left_out=left_out,
        sampling_weights=sampled,
        origin=_origin(table, chosen) if found.in_file and Path(table) != STANDARD_INPUT else None,
        numbers={c.name: c.spread(c.numbers, np.nan) for c in columns if c.name in measured},
    )
    used = [column for column in columns if column.name not in useless]
    decisions = notices_of(data, used, sorted(normaliser.markers_met), wishes.told)
    data, of_design = design.applied(data, rows)
    notices = (*found.notices, *of_design, *decisions, *normaliser.routine_notices)
    for notice in notices:
        notify(notice)
    return replace(with_hidden(data, chosen.hidden), notices=notices)


def _dropped(table: Table, options: TableOptions, weigher: Hashable) -> dict[Hashable, str]:
    unwanted = set(names_in(table, options.drop))
    if options.keep is not None:
        unwanted |= {column.name for column in table.columns} - set(names_in(table, options.keep))
    if weigher is not None:
        unwanted.discard(weigher)
    return {column.name: "dropped" for column in table.columns if column.name in unwanted}


def _counted_rows(
    columns: list[Column], table: Table, weigher: Hashable, options: TableOptions
) -> tuple[list[Column], np.ndarray | None, np.ndarray]:
    """Take out the weights. Leave out rows that weigh nothing or are no observations.

    Also say which rows are left.
    """
    kept, weights = np.ones(table.rows, dtype=bool), None
    if table.in_file:
        cleaned = {column.name: column for column in columns}
        every = [cleaned.get(column.name, column) for column in table.columns]
        kept = observed_rows(table, every, options.markers(in_file=True))
    if not kept.any():
        raise DataError("The table has no rows that hold anything.")
    if weigher is not None:
        weights = weights_in(next(c for c in columns if c.name == weigher), options, kept)
        kept = weights > 0
        columns, weights = [c for c in columns if c.name != weigher], weights[kept]
    columns = columns if kept.all() else [column.take(kept) for column in columns]
    return columns, weights, np.flatnonzero(kept)


def _origin(path: Any, options: TableOptions) -> tuple[str, dict[str, Any]]:
    given = options.model_dump(mode="json", exclude_defaults=True)
    return str(Path(path).expanduser().absolute()), given
