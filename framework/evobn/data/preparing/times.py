"""Puts the rows of a table in order of time, and finds the gaps between them."""

import re
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.preparing.dates import fields_of, full_years, holds_dates, readings, year_in
from evobn.data.spelling import natural_order
from evobn.data.timing import YEARS, Timing
from evobn.data.variable import MISSING
from evobn.errors import DataError

SLACK = 0.25
"""How far from one step two neighbouring times may be: months differ, and clocks are changed."""
FORTNIGHT, YEAR = 14, 365.25
_LABEL = re.compile(r"([^\W\d_]+)[ _]?(\d+)")
_DURATION = re.compile(r"-?\d{1,5} days \+?\d\d:[0-5]\d:[0-5]\d(\.\d+)?")
_YEAR_NAME = re.compile(r"(?i)year|^yr$")
_CYCLES = "quarter|month|week|day|hour|minute|second"
_TIME_NAME = re.compile(
    r"(?i)(^|[\W_])(t|(date|time)(time|stamp|step)?|year|yr|step|period|wave|visit|elapsed"
    rf"|{_CYCLES})s?($|[\W_])"
)


class Schedule(NamedTuple):
    """The rows by unit, and within each by time."""

    order: np.ndarray
    units: np.ndarray
    """For each row in that order, the number of its unit."""
    behind: np.ndarray
    """For each row in that order, how many rows lead up to it without a gap."""
    unit_names: list[str]
    timing: Timing
    ticks: np.ndarray
    """For each row in that order, its time in steps."""
    periods: tuple[float, ...] | None
    """With dates, how many steps make a day, a week and a year."""

    @classmethod
    def of(cls, table: Table, rows: np.ndarray, timing: Timing, find_step: bool) -> "Schedule":
        """Order some rows of a table. With `find_step`, their times decide what a step is."""
        numbers = table.row_number(rows)
        units, unit_names = units_in(table, rows, timing.unit)
        if timing.time is None:
            times, is_dated = _row_times(units, numbers), False
        else:
            column = _cells(table, timing.time, rows)
            times, is_dated = _times(column, numbers)
        order = np.lexsort((times, units))
        units, times = units[order], times[order]
        is_within = units[1:] == units[:-1]
        if len(repeats := np.flatnonzero(is_within & (times[1:] == times[:-1]))):
            raise _repeated(column, order[repeats[0] :][:2], numbers, timing)

        if find_step and is_dated:
            timing = replace(timing, skips_weekends=_are_weekdays(times, is_within))
        if timing.skips_weekends:
            times = _in_weekdays(times)
        intervals = np.diff(times)
        if find_step and timing.time is not None and is_within.any():
            timing = replace(timing, step=_step(intervals[is_within]))
        follows = np.append(False, is_within & _is_one_step(intervals, timing.step))
        places = np.arange(len(order))
        behind = places - np.maximum.accumulate(np.where(follows, 0, places))
        ticks, periods = _calendar(times, timing) if is_dated else (times / timing.step, None)
        if timing.time is not None and not is_dated and _are_years(times):
            periods = (round(1 / timing.step, 4),)
        if timing.time is None:
            ticks = ticks - ticks[units.searchsorted(units)]
        return cls(order, units, behind, unit_names, timing, ticks, periods)

    @property
    def row_ticks(self) -> np.ndarray:
        """The `ticks` in the order of the table."""
        return self.ticks[np.argsort(self.order)]

    @property
    def gaps(self) -> int:
        """How often a unit's next row is not one step later."""
        return int(np.count_nonzero(self.behind == 0)) - len(np.unique(self.units))


def time_column(table: Table, options: TableOptions, taken: Collection[Hashable]) -> Hashable:
    """The column that orders a series when none is named, or None if the rows are in order.

    That is the one column of dates, or else the first that counts years or steps.
    """
    columns = list(_candidates(table, options, taken))
    if len(dates := [column.name for column in columns if holds_dates(column)]) == 1:
        return dates[0]
    states = set(map(str, (*options.discrete, *options.ordered)))
    for column in sorted(columns, key=lambda column: column.name not in dates):
        if str(column.name) not in states and tells_of_time(column):
            with suppress(DataError):  # its values repeat, or are no times
                if _counts_steps(table, column, options.unit):
                    return column.name
    check_direction(table, options, options.unit)
    return None


def check_direction(table: Table, options: TableOptions, unit: Hashable) -> None:
    """Refuse to take the rows as they stand, if a column shows that the newest come first."""
    units = owners.codes if (owners := table.find(unit)) else np.zeros(table.rows)
    order = np.argsort(units, kind="stable")

    def falls(times: np.ndarray, is_time: bool) -> bool:
        steps = np.diff(times)[(np.diff(units[order]) == 0) & np.isfinite(np.diff(times))]
        if is_time:  # months rise once a year even so
            return bool((steps < 0).sum() > 3 * (steps > 0).sum())
        # Other whole numbers tell only if they count the rows down.
        return len(steps) > FORTNIGHT and (steps == -1).mean() > 0.7 and not times[0] % 1 > 0

    for column in _candidates(table, options, [unit]):
        is_time = tells_of_time(column)
        ways = _label_ranks(column) or [_rough_times(column) if is_time else column.numbers]
        if any(falls(column.spread(way, np.nan)[order], is_time) for way in ways):
            raise DataError(
                f"{column.name!r} falls from row to row, so the newest rows may come first. Name "
                "the column of times with --time (time=), or sort the rows from the oldest. If "
                f"they are in order, give --drop or --continuous {column.name!r}."
            )


def _candidates(
    table: Table, options: TableOptions, taken: Collection[Hashable]
) -> Iterator[Column]:
    others = set(map(str, (*options.drop, *options.continuous, *taken)))
    for column in table.columns:
        if str(column.name) not in others:
            yield column.without(options.markers(table.in_file))


def tells_of_time(column: Column) -> bool:
    """Whether it has such a name, or holds dates, years, or years among words, as `FY2020` does."""
    if _TIME_NAME.search(str(column.name)) or holds_dates(column):
        return True
    if np.isnan(column.numbers).all():
        return None not in map(year_in, column.texts)
    return _are_years(column.numbers)


def _are_years(numbers: np.ndarray) -> bool:
    return bool(((numbers >= YEARS.start) & (numbers < YEARS.stop)).all())


def _counts_steps(table: Table, column: Column, unit: Hashable) -> bool:
    """Whether it has even steps. A month or a day must also not begin again within a unit."""
    rows = np.flatnonzero(column.codes != MISSING)
    if not len(rows) or (column.ordered and np.isnan(column.numbers).any()):
        return False
    schedule = Schedule.of(table, rows, Timing(1, column.name, unit), find_step=True)
    turns = np.sign(np.diff(schedule.order))[np.diff(schedule.units) == 0]
    is_cycle = re.search(_CYCLES, str(column.name).lower()) and not holds_dates(column)
    return 4 * schedule.gaps < len(turns) and not (is_cycle and len(set(turns)) > 1)


def _label_ranks(column: Column) -> list[np.ndarray]:
    """The ranks of labels such as `01/65`, which are no known dates, read from either end."""
    if holds_dates(column) or not np.isnan(column.numbers).all():
        return []
    if not column.texts or len(fields_of(column.texts[0])) < 2:
        return []
    fields = list(map(fields_of, column.texts))
    return [pd.Series([label[::way] for label in fields]).rank().to_numpy() for way in (1, -1)]


def _rough_times(column: Column) -> np.ndarray:
    """For each value of a column that tells of time, a number that mostly rises with it."""
    if holds_dates(column) and (ways := readings(column.texts)):
        return max(ways, key=_regularity)
    if np.isfinite(column.numbers).any():
        return column.numbers
    if None not in (years := list(map(year_in, column.texts))):
        return np.array(years, float)
    if not column.ordered and not all(re.search(r"\d", text) for text in column.texts):
        return column.numbers  # words have no order
    order = column.texts if column.ordered else sorted(column.texts, key=natural_order)
    return pd.Index(order).get_indexer(column.texts).astype(float)


def units_in(
    table: Table, rows: np.ndarray, name: object, is_whole: bool = True
) -> tuple[np.ndarray, list[str]]:
    """The number of each row's unit, and the units' names. Without a column, all are of one.

    Args:
        is_whole: Whether every row must name its unit. If not, one that names none is its own.
    """
    if name is None:
        return np.zeros(len(rows), np.int64), []
    column = _cells(table, name, rows, is_whole)
    names = sorted(compress(column.texts, column.counts()), key=natural_order)
    ranks = {unit: rank for rank, unit in enumerate(names)}
    units = column.spread([ranks.get(text, MISSING) for text in column.texts]).astype(np.int64)
    (alone,) = np.nonzero(units == MISSING)
    units[alone] = len(names) + np.arange(len(alone))
    return units, names + [f"(row {row})" for row in table.row_number(rows[alone])]


def _cells(table: Table, name: object, rows: np.ndarray, is_whole: bool = True) -> Column:
    if (column := table.find(name)) is None:
        raise DataError(f"The table has no column {name!r}, which the rows are ordered by.")
    column = column.take(rows).without(frozenset({""}))
    if is_whole and len(empty := table.row_number(rows[column.codes == MISSING])):
        raise DataError(f"Row {empty[0]} has nothing in {name!r}. Fill or drop it.")
    return column


def _row_times(units: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A row that was left out is a gap, unless units take turns and it may be any one's."""
    if np.count_nonzero(np.diff(units)) < len(np.unique(units)):
        return numbers
    return np.argsort(np.argsort(units, kind="stable"))


def _times(column: Column, numbers: np.ndarray) -> tuple[np.ndarray, bool]:
    """Each row's time, and whether it is a date, in days."""
    is_number = np.isfinite(column.numbers)
    if (not is_number.all() or holds_dates(column)) and (ways := readings(column.texts)):
        # 01/02 may be in January or in February. The reading with the fewest gaps is meant.
        return max((days[column.codes] for days in ways), key=_regularity), True
    if is_number.all():
        times = column.numbers[column.codes]
        wraps = (
            _YEAR_NAME.search(str(column.name)) and 0 <= times.min() < 10 < 90 < times.max() < 100
        )
        return np.array(full_years(times.tolist())) if wraps else times, False
    if column.ordered:
        return column.codes.astype(float), False
    if (counted := _counted(column.texts)) is not None:
        return counted[column.codes], False
    is_fit = (bool(readings([t])) for t in column.texts) if holds_dates(column) else iter(is_number)
    odd = (value for value, fits in enumerate(is_fit) if not fits)
    if (value := next(odd, None)) is None:
        raise DataError(f"The dates in {column.name!r} differ in form. Write them as 2024-01-31.")
    raise DataError(
        f"Row {numbers[(column.codes == value).argmax()]} has {column.texts[value]!r} in "
        f"{column.name!r}. The times must all be numbers, or all be dates such as 2024-01-31."
    )


def _counted(texts: list[str]) -> np.ndarray | None:
    """The numbers in labels such as `wave 2`, if all have the same word, or durations' seconds."""
    if all(map(_DURATION.fullmatch, texts)):
        return np.asarray(pd.to_timedelta(texts).total_seconds())
    labels = [match for text in texts if (match := _LABEL.fullmatch(text))]
    if len(labels) < len(texts) or len({label[1].lower() for label in labels}) > 1:
        return None
    return np.array([float(label[2]) for label in labels])


def _step(intervals: np.ndarray) -> float:
    """A low quantile, so that neither many gaps nor a few odd times decide it."""
    return float(np.quantile(intervals, 0.25, method="lower"))


def _is_one_step(intervals: np.ndarray, step: float) -> np.ndarray:
    return abs(intervals - step) <= SLACK * step


def _regularity(times: np.ndarray) -> tuple[int, int]:
    """How many of the dates are a step apart and, to settle a tie, how well they are in order."""
    dates, in_order = np.unique(times), abs(int(np.sign(np.diff(times)).sum()))
    if len(dates) < 2:
        return 0, in_order
    intervals = np.diff(_in_weekdays(dates) if _are_weekdays(dates, slice(None)) else dates)
    return int(_is_one_step(intervals, _step(intervals)).sum()), in_order


def _days(times: np.ndarray) -> np.ndarray:
    return np.floor(times).astype(np.int64).astype("datetime64[D]")


def _calendar(days: np.ndarray, timing: Timing) -> tuple[np.ndarray, tuple[float, ...]]:
    """Dates as steps, and the calendar's periods. Months count alike, whatever their lengths."""
    months = round(timing.step / (YEAR / 12))
    if months and abs(timing.step - months * YEAR / 12) < 3:
        return _days(days).astype("datetime64[M]").astype(float) // months, (12 / months,)
    week = 5 if timing.skips_weekends else 7
    periods = tuple(round(length / timing.step, 4) for length in (1, week, YEAR * week / 7))
    return days / timing.step, periods


def _in_weekdays(times: np.ndarray) -> np.ndarray:
    return np.busday_count(np.datetime64(0, "D"), _days(times))


def _are_weekdays(times: np.ndarray, is_within: np.ndarray | slice) -> bool:
    """Whether they are daily, at whatever hour, for some weeks, and never fall on a weekend."""
    days = _days(times)
    intervals = np.diff(days).astype(int)[is_within]
    if len(np.unique(days)) < FORTNIGHT or not len(intervals):
        return False
    return bool(intervals.min() == _step(intervals) == 1 and np.is_busday(days).all())


def _repeated(column: Column, rows: np.ndarray, numbers: np.ndarray, timing: Timing) -> DataError:
    first, second = numbers[rows]
    advice = (
        "If they are of different series, name the column that says so with --unit (unit=)."
        if timing.unit is None
        else f"They are of the same {timing.unit!r}, which can have only one row for a time."
    )
    return DataError(
        f"Rows {first} and {second} both have the time {column.cell(rows[0])!r} in "
        f"{column.name!r}. {advice}"
    )
