"""From a file or a frame to a `Dataset`."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.cleaning import (
    markers_in,
    names_in,
    weight_column,
    weights_in,
    with_plain_numbers,
)
from evobn.data.preparing.markers import check_sentinels, placeholders
from evobn.data.preparing.notices import notices_of
from evobn.data.preparing.treating import Wishes, treat
from evobn.data.reading.delimited import STANDARD_INPUT
from evobn.data.reading.opening import read_table
from evobn.data.reading.stray_rows import observed_rows
from evobn.errors import DataError, listed, notify


def prepare(table: Any, **options: Any) -> Dataset:
    """Read `table`, a path, a frame or an array, and decide the states of its columns.

    The options are the fields of `TableOptions`.
    """
    if isinstance(table, Dataset):
        if options:
            raise DataError(f"A Dataset is already prepared. Give {listed(options)} to prepare().")
        return table
    chosen = TableOptions(**options)
    found = read_table(table, chosen)
    wishes = Wishes.of(chosen, found)
    weigher = weight_column(found, chosen)
    dropped = _dropped(found, chosen, weigher)

    columns, met, routine = _cleaned(found, dropped, wishes, chosen)
    columns, weights = _counted_rows(columns, found, weigher, chosen)
    written = [_without_signs(column, found, wishes, chosen, met) for column in columns]
    columns = [_whole(column, wishes) for column in written]
    if merged := [
        a.name for a, b in zip(written, columns, strict=True) if len(b.values) < len(a.values)
    ]:
        found.notices.append(
            f"Spellings such as 1 and 1.0 were taken as one number in {listed(merged)}. "
            "If they are different codes, give --discrete."
        )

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
    notices = (*found.notices, *notices_of(data, used, sorted(met - {""}), wishes.told), *routine)
    for notice in notices:
        notify(notice)
    return replace(data, notices=notices)


def _dropped(table: Table, options: TableOptions, weigher: Hashable) -> dict[Hashable, str]:
    unwanted = set(names_in(table, options.drop))
    if options.keep is not None:
        unwanted |= {column.name for column in table.columns} - set(names_in(table, options.keep))
    if weigher is not None:
        unwanted.discard(weigher)
    return {column.name: "dropped" for column in table.columns if column.name in unwanted}


def _cleaned(
    table: Table, dropped: Collection[Hashable], wishes: Wishes, options: TableOptions
) -> tuple[list[Column], set[str], list[str]]:
    """The wanted columns with holes and plain numbers, the markers met, and routine notices."""
    columns, met = [], set[str]()
    for column in (c.trimmed(table.in_file) for c in table.columns if c.name not in dropped):
        markers = markers_in(column, table, options)
        if markers and type(column.values) is list:
            met |= markers.intersection(column.values)
        columns.append(column.without(markers))
    guessed = [c for c in columns if options.decimal or c.name not in wishes.discrete]
    plain, notices = with_plain_numbers(guessed, table, options)
    return [plain.get(column.name, column) for column in columns], met, notices


def _without_signs(
    column: Column, table: Table, wishes: Wishes, options: TableOptions, met: set[str]
) -> Column:
    """Make holes of a `.` or `*` among numbers, and ask about a -999, unless the user has said."""
    name = column.name
    are_states = column.ordered or name in wishes.discrete or wishes.ordered.get(name)
    if are_states or options.settles_markers(name):
        return column
    if signs := placeholders(column, table.in_file):
        column = column.without(frozenset(signs))
        wishes.markers[name] += signs
        met.update(signs)
    check_sentinels(column)
    return column


def _whole(column: Column, wishes: Wishes) -> Column:
    """Read `1.0` as `1`, but keep `250` and `250.0` apart where the user says they are states."""
    if column.name in wishes.discrete and len({t.partition(".")[2] for t in column.texts}) > 1:
        return column
    return column.whole()


def _counted_rows(
    columns: list[Column], table: Table, weigher: Hashable, options: TableOptions
) -> tuple[list[Column], np.ndarray | None]:
    """Take out the weights. Leave out rows that weigh nothing or are no observations."""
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
    return columns if kept.all() else [column.take(kept) for column in columns], weights


def _origin(path: Any, options: TableOptions) -> tuple[str, dict[str, Any]]:
    given = options.model_dump(mode="json", exclude_defaults=True)
    return str(Path(path).expanduser().absolute()), given
