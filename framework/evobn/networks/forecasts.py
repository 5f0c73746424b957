"""Forecasts: from a history and a plan to a table of means, intervals and probabilities."""

import itertools
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.baselines import Baseline, distances_from_neighbours
from evobn.data.column import Table
from evobn.data.limits import MOST_CELLS
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.new_rows import adjusted, encode_rows, read_history, schedule_of
from evobn.data.preparing.times import Schedule
from evobn.data.timing import Timing
from evobn.errors import DataError, listed, notify
from evobn.networks.corrections import departures
from evobn.networks.levels import with_new_units
from evobn.networks.model import Model, values_of
from evobn.networks.paths import Step, Stepper
from evobn.networks.places import limits_of
from evobn.networks.queries.evidence import Assignment, read
from evobn.networks.queries.question import Question

RUN_UP = 20
"""How many steps earlier the paths begin, if the last rows have holes."""
ADAPTING_STEPS = 1000
"""The errors of so many steps may correct a forecast."""
CELLS_AT_ONCE = 1 << 22
MOST_PATHS = 1_000_000
LARGEST = 1e100
"""Beyond this, the next step's products may overflow."""


def forecast(
    network: Model,
    history: Any,
    steps: int,
    level: float,
    do: Assignment | None,
    paths: int,
    seed: int,
    adapt: bool,
    table_options: dict[str, Any],
) -> pd.DataFrame:
    """A row for each unit, step and measurement, or state of a category."""
    if (timing := network.timing) is None:
        raise DataError("Only a network with lags can forecast. Learn it with --lags (lags=).")
    _check(steps, level, paths)
    history = read_history(history, TableOptions(**table_options))
    if network.unit is not None:
        rows = encode_rows(history, network.variables, timing, **table_options)
        network = with_new_units(network, rows)
    stepper, plan = Stepper(network, timing), _plan(network, do, steps, seed)
    for lag in plan[0].keys() - set(stepper.series):
        raise DataError(f"{network.names[lag]!r} is in the past, which `do` cannot set.")
    values, schedule = _history(network, stepper, history, table_options)
    moving = {
        v: source[0] for v in stepper.shown if (source := timing.moving.get(network.names[v]))
    }
    trends = {v: baseline for v, baseline in moving.items() if adapt and baseline.trend}
    offsets = _followed(
        trends, dict(zip(stepper.series, values, strict=True)), schedule, network.unit is not None
    )
    recent = _recent(values, schedule, stepper.is_recorded)
    span = min(ADAPTING_STEPS, 4 * CELLS_AT_ONCE // recent[0].size) if adapt else 0
    ends = schedule.ticks[np.flatnonzero(np.diff(schedule.units, append=-1))]
    corrected = stepper.corrections(_last(values, schedule, timing.lags, span), ends)
    outcomes = [
        (network.names[v], state)
        for v in stepper.shown
        for state in (network.variables[v].states if network.sizes[v] else (None,))
    ]
    if (units := recent.shape[2]) * steps * len(outcomes) > MOST_CELLS // 20:
        raise DataError(f"A forecast of {steps:,} steps would be too long a table. Ask for fewer.")

    rng, parts = np.random.default_rng(seed), []
    at_once = max(CELLS_AT_ONCE // (paths * len(network.variables)), 1)
    for first in range(0, units, at_once):
        part = slice(first, first + at_once)
        future = []
        for step, forced in zip(range(steps), itertools.cycle(plan)):
            ticks = ends[part] + step + 1
            shifts = {v: baseline.at(ticks) for v, baseline in moving.items()}
            shifts |= {v: shifts[v] + offset[part] for v, offset in offsets.items()}
            held = {v: np.full(len(ticks), float(value)) for v, value in forced.items()}
            held |= {v: moving[v].removed(held[v], shifts[v]) for v in held.keys() & moving.keys()}
            errors = {v: correction.expected(step, part) for v, correction in corrected.items()}
            future.append(Step(ticks, shifts, held, errors))
        drawn = stepper.paths(recent[..., part], future, paths, rng)
        stretches = {v: correction.stretch[part] for v, correction in corrected.items()}
        summaries = [
            [_summary(network, v, each[v], step, stretches.get(v), level) for v in stepper.shown]
            for step, each in zip(future, drawn, strict=True)
        ]
        parts.append(np.stack(list(map(np.hstack, summaries)), axis=1))
    figures = np.concatenate(parts).reshape(-1, 4)

    found = pd.DataFrame(outcomes * (units * steps), columns=["variable", "state"], dtype=object)
    found[["probability", "mean", "low", "high"]] = figures
    found.insert(0, "step", np.tile(np.arange(1, steps + 1).repeat(len(outcomes)), units))
    if schedule.unit_names:
        found.insert(0, "unit", np.repeat(schedule.unit_names, steps * len(outcomes)))
    return found.dropna(axis=1, how="all")


def _check(steps: object, level: object, paths: object) -> None:
    for name, count in ("steps", steps), ("paths", paths):
        if not isinstance(count, Integral) or not 1 <= int(count) <= MOST_PATHS:
            raise DataError(f"`{name}` is {count!r}. Give a whole number from 1 to {MOST_PATHS:,}.")
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise DataError(f"`level` is {level!r}. Give a share between 0 and 1, such as 0.95.")


def _plan(network: Model, do: Assignment | None, steps: int, seed: int) -> list[dict[int, float]]:
    """What is set in each step. One that sets the same in all has a single entry."""
    plans: list[Any] = [do]
    if do is not None and hasattr(do, "items"):
        planned = {
            name: list(value) for name, value in do.items() if pd.api.types.is_list_like(value)
        }
        for name in (name for name, values in planned.items() if len(values) != steps):
            raise DataError(
                f"`do` has {len(planned[name]):,} values for {name!r}, and `steps` is {steps:,}. "
                "Give one value, or one for each step."
            )
        rows = zip(*planned.values(), strict=True)
        plans = [dict(do.items()) | dict(zip(planned, row, strict=True)) for row in rows] or plans
    for caution in Question(replace(network, timing=None), None, plans[0], seed).cautions([]):
        notify(caution)
    return [dict(read(network, settings, "do")[0]) for settings in plans]


def _history(
    network: Model, stepper: Stepper, table: Table, table_options: dict[str, Any]
) -> tuple[np.ndarray, Schedule]:
    """Adjusted `values[series, row]`. A static column is known from any row of its unit."""
    assert network.timing is not None
    options = TableOptions(**table_options)
    schedule = schedule_of(table, network.timing, options)
    recorded = list(itertools.compress(stepper.series, stepper.is_recorded))
    data = encode(table, [network.variables[v] for v in sorted(recorded)], **table_options)
    data = data.select(np.argsort(np.argsort(recorded)).tolist())
    data = adjusted(data, network.timing, schedule.row_ticks)
    assert data.ticks is not None
    values = np.full((len(stepper.series), data.rows), np.nan)
    values[stepper.is_recorded] = values_of(data, network.sizes[recorded] == 0)
    for static in np.flatnonzero(stepper.is_static):
        by_unit = pd.Series(values[static, schedule.order]).groupby(schedule.units)
        values[static, schedule.order] = by_unit.transform("last")
    _drop_slips(network.timing, [network.names[v] for v in stepper.series], values, schedule)
    return values, schedule._replace(ticks=data.ticks[schedule.order])


def _drop_slips(timing: Timing, names: list[Any], values: np.ndarray, schedule: Schedule) -> None:
    """Make a hole of each cell that is far from its neighbours, as a mistyped one is."""
    has_neighbours = np.bincount(schedule.units)[schedule.units] > 2
    is_start = np.append(schedule.units[timing.lags :], [-1] * timing.lags)[: len(has_neighbours)]
    is_start, lost = is_start != schedule.units, []
    for baseline in timing.baselines:
        if baseline.spread and baseline.spike and baseline.name in set(names) - set(timing.targets):
            x = values[names.index(baseline.name)]
            distances = distances_from_neighbours(baseline.away(x[schedule.order]))
            x[schedule.order[is_slip := has_neighbours & (distances > baseline.spike)]] = np.nan
            lost += [baseline.name] * bool((is_slip & is_start).any())
    if lost:
        notify(
            f"The history ends with a cell of {listed(lost)} that lies far from those before it, "
            "as a mistyped one does. The forecast takes it as missing, until more rows agree."
        )


def _followed(
    trends: dict[int, Baseline], values: dict[int, np.ndarray], schedule: Schedule, has_levels: bool
) -> dict[int, np.ndarray]:
    """Each unit's departure from each trend, which is also taken out of the `values`."""
    order, units = schedule.order, schedule.units
    offsets = departures(
        {v: (baseline, values[v][order]) for v, baseline in trends.items()}, units, has_levels
    )
    for v, baseline in trends.items():
        values[v][order] = baseline.removed(values[v][order], offsets[v][units])
    return offsets


def _last(values: np.ndarray, schedule: Schedule, lags: int, steps: int) -> np.ndarray:
    """`[step, series, unit]`: each unit's last `steps` rows, if it has as many, after their lags.

    What lies beyond a gap is a hole.
    """
    (ends,) = np.nonzero(np.diff(schedule.units, append=-1))
    back = np.arange(lags + min(steps, int(schedule.behind[ends].max())))[::-1, None]
    cells = values[:, schedule.order[(ends - back).clip(0)]]
    return np.where(back <= schedule.behind[ends], cells, np.nan).transpose(1, 0, 2)


def _recent(values: np.ndarray, schedule: Schedule, is_recorded: np.ndarray) -> np.ndarray:
    """The rows that the paths begin with."""
    last = _last(values, schedule, schedule.timing.lags, 0)
    if not (holes := np.isnan(last[:, is_recorded]).sum()):
        return last
    notify(
        f"The history lacks {holes:,} of the cells that the forecast starts from. "
        "Those were drawn from the steps before them."
    )
    return _last(values, schedule, schedule.timing.lags, RUN_UP)


def _summary(
    network: Model, variable: int, x: np.ndarray, step: Step, stretch: Any, level: float
) -> np.ndarray:
    """`[unit, outcome, figure]`: a state's probability, or a mean and an interval's ends."""
    (units, count), size, name = x.shape, int(network.sizes[variable]), network.names[variable]
    block = np.full((units, max(size, 1), 4), np.nan)
    if size:
        cells = (np.arange(units)[:, None] * size + x).astype(np.intp).ravel()
        block[..., 0] = np.bincount(cells, None, units * size).reshape(units, size) / count
        return block
    limits = network.regressions[variable].limits
    if network.timing and (known := network.timing.moving.get(name)):
        limits = limits_of(known[0])
        with np.errstate(over="ignore", invalid="ignore"):
            x = limits.kept(known[0].restored(x, step.shifts[variable][:, None]))
    if not abs(x).max() < LARGEST:
        raise DataError(
            f"{name!r} grows without bound, beyond what a number holds. Ask for fewer steps."
        )
    # The rival paths only widen the interval. A few of them could decide the mean of a long tail.
    block[:, 0, 1] = mean = x[:, count // 2 :].mean(axis=1)
    ends = np.quantile(x, [(1 - level) / 2, (1 + level) / 2], axis=1)
    block[:, 0, 2:] = np.where(stretch > 1, limits.bounded(mean + (ends - mean) * stretch), ends).T
    return block
