"""Codes new rows as the training table was: with its lags, and with any cells that were set."""

from collections.abc import Container, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.experiments import with_experiments
from evobn.data.preparing.lags import with_lags
from evobn.data.preparing.times import Schedule, check_direction
from evobn.data.reading.sources import read_table, with_index
from evobn.data.reading.stray_rows import observed_rows
from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.errors import notify

LOCATING_ROWS = 2000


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
    if isinstance(table, Dataset) and timing:
        is_adjusted = table.timing and table.timing.baselines == timing.baselines
        if is_adjusted and table.variables == tuple(v for v in variables if not v.is_unit):
            return replace(encode(table, variables), timing=timing)
        return adjusted(encode(table.unadjusted(), variables, **allowed), timing, table.ticks)
    if isinstance(table, Dataset) or (timing is None and chosen.interventions is None):
        return encode(table, variables, **allowed, **options)
    written = read_table(table, chosen)
    lags = timing.sources(variable.name for variable in variables) if timing else {}
    if timing is None or any(column.name in lags for column in written.columns):
        data, ticks = encode(written, variables, **allowed, **options), None
        if timing and (timing.moving or timing.chances) and written.find(timing.time):
            ticks = schedule_of(written, timing, chosen).row_ticks
    else:
        data = encode(written, [v for v in variables if v.name not in lags], **allowed, **options)
        data = with_lags(data, schedule := schedule_of(written, timing, chosen))
        data = data.select([data.names.index(variable.name) for variable in variables])
        ticks = schedule.row_ticks
    data = adjusted(data, timing, ticks) if timing else data
    if chosen.interventions is None:
        return data
    return with_experiments(data, written, chosen, np.arange(written.rows))


def adjusted(data: Dataset, timing: Timing, ticks: np.ndarray | None) -> Dataset:
    """Recorded rows without a network's baselines."""
    if ticks is None and timing.moving:
        notify("These rows have no times, so no trend or season was taken out of them.")
    elif ticks is not None and (timing.moving or timing.chances) and timing.time is None:
        ticks = ticks + _start(data, timing, ticks)
    return data.adjusted(timing, ticks)


def _start(data: Dataset, timing: Timing, ticks: np.ndarray) -> int:
    """When rows without times begin: where they fit the baselines best.

    They most likely begin with the training table, or end with it, or follow it.
    """
    rows = np.argsort(-ticks, kind="stable")[:LOCATING_ROWS]
    steps, end = ticks[rows].astype(int), int(timing.span[1])
    costs = np.zeros(2 * end + 2)
    for baseline in (*timing.baselines, *(c for c in timing.chances if c.state is not None)):
        if baseline.moves and baseline.name in data.names:
            x = baseline.away(data.column(data.names.index(baseline.name))[rows])
            first, is_seen = steps.min(), ~np.isnan(x)
            sums, counts = (np.bincount(steps - first, w) for w in (np.nan_to_num(x), is_seen))
            heights = baseline.at(np.arange(len(costs) + len(sums) - 1.0) + first)
            squares = np.correlate(heights**2, counts) - 2 * np.correlate(heights, sums)
            costs += squares / (baseline.spread or heights.std() / 100 or 1) ** 2 / 2
    costs[[0, max(end - steps[0], 0), end + 1 - timing.lags, end + 1]] -= np.log(len(costs)) + 2
    costs[0] -= 1
    return int(costs.argmin())


def read_history(source: Any, options: TableOptions) -> Table:
    """The rows that a forecast goes on from. A file's empty rows, notes and totals are no steps."""
    table = read_table(source, options)
    return table.take(np.flatnonzero(observed_rows(table, options))) if table.in_file else table


def schedule_of(table: Table, timing: Timing, options: TableOptions) -> Schedule:
    """Order all of a table's rows by the saved columns, unless the options name others."""
    named = {key: name for key in ("time", "unit") if (name := getattr(options, key)) is not None}
    timing, table = replace(timing, **named), with_index(table)
    if timing.time is None:
        check_direction(table, options, timing.unit)
    return Schedule.of(table, np.arange(table.rows), timing, find_step="time" in named)
