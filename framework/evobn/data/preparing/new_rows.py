"""Codes new rows as the training table was: with its lags, and with any cells that were set."""

from collections.abc import Container, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.cleaning import names_in
from evobn.data.preparing.encoding import encode
from evobn.data.preparing.experiments import with_experiments
from evobn.data.preparing.lagging import with_lags
from evobn.data.preparing.times import Schedule, check_direction
from evobn.data.reading.opening import read_table, with_index
from evobn.data.reading.stray_rows import observed_rows
from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.errors import DataError


def encode_rows(
    table: Any,
    variables: Sequence[Variable],
    timing: Timing | None,
    *,
    allow_absent: bool = False,
    allow_unseen: bool | Container[Hashable] = False,
    **options: Any,
) -> Dataset:
    """As `encode`. Lags that have no column come from the earlier rows, or else are holes."""
    allowed: dict[str, Any] = {"allow_absent": allow_absent, "allow_unseen": allow_unseen}
    chosen = TableOptions(**options)
    if isinstance(table, Dataset) or (timing is None and chosen.interventions is None):
        return encode(table, variables, **allowed, **options)
    found = read_table(table, chosen)
    lags = timing.sources(own.name for own in variables) if timing else {}
    if timing is None or any(column.name in lags for column in found.columns):
        data = encode(found, variables, **allowed, **options)
    else:
        data = encode(found, [v for v in variables if v.name not in lags], **allowed, **options)
        data = with_lags(data, schedule_of(found, timing, chosen))
        data = data.select([data.names.index(own.name) for own in variables])
    if chosen.interventions is None:
        return data
    (name,) = names_in(found, [chosen.interventions])
    return with_experiments(data, name, found, chosen, np.arange(found.rows))


def read_history(source: Any, options: TableOptions) -> Table:
    """The rows that a forecast goes on from. A file's empty rows, notes and totals are no steps."""
    table = read_table(source, options)
    if not table.in_file:
        return table
    markers = options.markers(in_file=True)
    columns = [column.trimmed(in_file=True).without(markers) for column in table.columns]
    if not (kept := observed_rows(table, columns, markers)).any():
        raise DataError("The table has no rows that hold anything.")
    return table.take(np.flatnonzero(kept))


def schedule_of(table: Table, timing: Timing, options: TableOptions) -> Schedule:
    """Order all of a table's rows by the saved columns, unless the options name others."""
    given = {key: name for key in ("time", "unit") if (name := getattr(options, key)) is not None}
    timing, table = replace(timing, **given), with_index(table)
    if timing.time is None:
        check_direction(table, options, timing.unit)
    return Schedule.of(table, np.arange(table.rows), timing, find_step="time" in given)
