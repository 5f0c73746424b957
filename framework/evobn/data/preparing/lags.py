"""Gives each row of a table of series the values that came before it."""

from dataclasses import replace

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.limits import check_shape
from evobn.data.preparing.times import Schedule
from evobn.data.timing import lag_name
from evobn.data.variable import MISSING
from evobn.errors import DataError, listed

FEWEST_ROWS = 2


def with_lags(data: Dataset, schedule: Schedule) -> Dataset:
    """Add each variable's lags, with its own states and bins. A lag across a gap is a hole."""
    timing = schedule.timing
    places = np.argsort(schedule.order)
    variables, codes, numbers = list(data.variables), [data.codes], dict(data.numbers)
    series = data.select([v for v, name in enumerate(data.names) if name not in timing.static])
    is_stray = data.is_stray
    for lag in range(1, timing.lags + 1):
        earlier, is_known = schedule.order[(places - lag).clip(0)], schedule.behind[places] >= lag
        variables += [
            replace(variable, name=lag_name(variable.name, lag)) for variable in series.variables
        ]
        codes.append(np.where(is_known, series.codes.take(earlier, axis=1), MISSING))
        for name, x in series.numbers.items():
            numbers[lag_name(name, lag)] = np.where(is_known, x.take(earlier), np.nan)
        if data.is_stray is not None:
            is_stray = is_stray | is_known & data.is_stray.take(earlier)
    lagged = replace(data, variables=tuple(variables), codes=np.concatenate(codes), numbers=numbers)
    timeline = np.array([schedule.units[places], places])
    return replace(lagged, timing=timing, timeline=timeline, is_stray=is_stray)


def check_lags(data: Dataset, schedule: Schedule) -> None:
    """Refuse lags that the table is too short or too wide for, or whose names it has."""
    timing = schedule.timing
    if (rows := np.count_nonzero(schedule.behind >= timing.lags)) < FEWEST_ROWS:
        where = "" if timing.unit is None else f" within one {timing.unit!r}"
        raise DataError(
            f"There are too few rows for lags={timing.lags}. The longest stretch without a gap"
            f"{where} has {schedule.behind.max() + 1:,}, and its first rows only serve as lags."
        )
    check_shape(int(rows), len(data.variables) * (timing.lags + 1))
    for clash, (series, _) in timing.sources(data.names).items():
        raise DataError(f"{clash!r} is the name of a lag of {series!r}. Rename it, or drop it.")


def lagged_for_learning(data: Dataset, schedule: Schedule) -> Dataset:
    """Just the rows that have all their lags, in order of time."""
    timing = data.timing or schedule.timing
    rows = schedule.order[schedule.behind >= timing.lags]
    if len(data.static) == len(data.names):
        raise DataError(f"No column changes within a {timing.unit!r}, so there is nothing to lag.")
    timing = replace(timing, static=data.static, targets=tuple(data.is_set), rows=len(rows))
    lagged = with_lags(data, schedule._replace(timing=timing))
    return lagged.take(rows)


def notice_of_lags(data: Dataset, schedule: Schedule) -> str:
    """Say how the rows were ordered, and how many can be learnt from."""
    timing = schedule.timing
    order = (
        "The rows were taken to be in order of time, one step apart (--time names their times)"
        if timing.time is None
        else f"The rows were ordered by {timing.time!r}"
    )
    facts = [
        f"{len(schedule.unit_names):,} units" * (len(schedule.unit_names) > 1),
        "no weekends" * timing.skips_weekends,
        {0: "", 1: "1 gap"}.get(schedule.gaps, f"{schedule.gaps:,} gaps"),
    ]
    remarks = f", with {' and '.join(filter(None, facts))}" if any(facts) else ""
    static = f" Static columns get none: {listed(data.static)}." * bool(data.static)
    usable = f"{data.rows:,} of {len(schedule.order):,} have all their lags"
    return f"{order}{remarks}. {usable}.{static}"
