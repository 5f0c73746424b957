"""Offers each series a trend and seasons.

Every choice is made beside the series' own lags. Otherwise its slow swings would pass for either.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import islice
from math import log

import numpy as np

from evobn.data.baselines import Baseline, Season, distances_from_neighbours, harmonics, powers
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.times import YEAR, Schedule
from evobn.data.preparing.unit_roots import (
    EXACT,
    course_of,
    grows_ever_faster,
    nested_squares,
    slopes,
    within,
)
from evobn.errors import listed

USUAL_CALENDARS: tuple[tuple[float, ...], ...] = (
    (4,),
    (5,),
    (12,),
    (52,),
    (YEAR / 7,),
    (7, YEAR),
    (24, 168),
)
"""Without dates, the steps may be quarters, weekdays, months, weeks, days or hours."""
FEWEST_ROWS, MOST_ROWS = 12, 20_000
MOST_HARMONICS, MOST_STATES = 24, 60
RARE_CHANGES = 4
"""A column that changes no more often in a unit, as a policy does, may pass for a trend."""
SPIKE = 2.5
"""A slip is so many times further from its neighbours than all but a few steps go."""
HEAP, WORTH_A_HEAP = 0.1, 0.25
"""Adjusting smears a floor that this share of the rows lie on, so it must explain so much."""

Harmonics = dict[float, int]
"""How many each period has."""


def with_baselines(data: Dataset, schedule: Schedule, options: TableOptions) -> Dataset:
    """The table with its baselines in its timing, and the measurements' out of their numbers."""
    finder, baselines, chances = _Finder(data, schedule, options), [], []
    series = {}
    for variable, name in enumerate(data.names):
        is_known = (data.codes[variable] >= 0) & np.logical_not(data.is_set.get(name, False))
        series[name] = np.where(is_known, data.column(variable), np.nan)[schedule.order]
    found = {name: finder.baseline(name, series[name]) for name in data.numbers}
    has_trends = any(baseline and baseline.trend for baseline in found.values())
    for name, x in series.items():
        if (baseline := found.get(name)) and baseline.drifts and has_trends and not baseline.trend:
            # What follows a walk may seem to have a trend. Their link needs both without theirs.
            baseline = finder.baseline(name, x, needs_trend=True)
        baselines += [baseline] if baseline else []
        if name not in data.numbers or (baseline and _is_heaped(x)):
            chances += (
                [baseline]
                if baseline and baseline.moves
                else finder.chance(name, x, baseline is not None)
            )
    span = float(schedule.ticks.min()), float(schedule.ticks.max())
    timing = replace(schedule.timing, baselines=tuple(baselines), chances=tuple(chances), span=span)
    return data.adjusted(timing, schedule.row_ticks)


def notice_of_baselines(data: Dataset) -> list[str]:
    """Say which series have a trend or a season."""
    having: dict[str, dict[Hashable, None]] = {}
    for baseline in (*data.timing.baselines, *data.timing.chances) if data.timing else ():
        for part in baseline.parts:
            having.setdefault(part, {})[baseline.name] = None
    parts = "; ".join(f"{part} in {listed(names)}" for part, names in having.items())
    return [f"Time explains {parts}. Links are sought in what is left."] * bool(parts)


class _Finder:
    """What the series of one table share. Each is given in the schedule's order."""

    def __init__(self, data: Dataset, schedule: Schedule, options: TableOptions) -> None:
        self._ticks, self._units, self._may_trend = schedule.ticks, schedule.units, options.trend
        order = int(np.clip(np.quantile(schedule.behind, 0.9) ** (1 / 3) - 1, 1, 8))
        (rows,) = np.nonzero(schedule.behind >= order)
        if len(rows) > MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
        self._windows = rows - np.arange(order + 1)[:, None]
        """`[lag, row]`: places in the schedule."""

        self._calendars = _calendars(data, schedule, options)
        most = int(np.clip(len(rows) // 6, 1, MOST_HARMONICS))
        self._waves = {
            period: harmonics(self._ticks[rows], period, min(int(period // 2), most))
            for calendar in self._calendars
            for period in calendar
        }
        rivals = [*_rivals(data, schedule, list(self._waves))]
        self._rivals = np.array(rivals, np.float32).reshape(-1, len(self._ticks))

    def baseline(self, name: Hashable, x: np.ndarray, needs_trend: bool = False) -> Baseline | None:
        """Of a measurement, if it has enough rows that change."""
        scales = [x, np.log(x)] if np.fmin.reduce(x) > 0 else [x]
        is_slip = np.any([distances_from_neighbours(y) > _spike(y) for y in scales], 0)
        scales, seen = [np.where(is_slip, np.nan, y) for y in scales], x[~np.isnan(x)]
        if (rows := self._usable(scales[0])) is None:
            return None
        windows, filled = self._windows[:, rows], list(map(_interpolated, scales))
        (plain, *logged), now = (self._seasons(y, rows) for y in filled), windows[0]
        is_factor = bool(logged) and bool(
            logged[0][0] - filled[1][now].sum() > plain[0] + 1
            or grows_ever_faster(filled[0][windows], self._units[now])
        )
        y, (_, counts) = scales[is_factor], logged[0] if is_factor else plain
        found = self._fitted(name, filled[is_factor], windows, counts, needs_trend)
        rest = y - found.at(self._ticks)
        if _is_heaped(x) and np.nanvar(rest) > (1 - WORTH_A_HEAP) * np.nanvar(y):
            found, rest = replace(found, trend=(), seasons=()), y
        spread = float(np.nanstd(rest))
        return replace(
            found,
            is_factor=is_factor,
            level=float(np.nanmean(np.exp(rest) if is_factor else rest)),
            spread=spread if spread > 10 * EXACT * np.nanstd(y) else 0.0,
            spike=_spike(rest),
            is_whole=bool((seen == seen.round()).all()),
            is_never_negative=bool(seen.min() >= 0),
        )

    def chance(self, name: Hashable, x: np.ndarray, is_number: bool) -> list[Baseline]:
        """The baseline of the chance of a heap, or of one of a category's commonest states."""
        values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
        tried = 1 if is_number else min(len(values) - 1, 3)
        for value in values[np.argsort(-counts, stable=True)][:tried]:
            y = np.where(np.isnan(x), np.nan, x == value)
            if (rows := self._usable(y)) is not None:
                y = _interpolated(y)
                found = self._fitted(name, y, self._windows[:, rows], self._seasons(y, rows)[1])
                if found.moves:
                    return [found]
        return []

    def _usable(self, y: np.ndarray) -> np.ndarray | None:
        """The windows whose last two cells are known, unless they are few or all level."""
        changes = np.diff(y[self._windows[:2]], axis=0)[0]
        (rows,) = np.nonzero(~np.isnan(changes))
        return rows if len(rows) >= FEWEST_ROWS and changes[rows].any() else None

    def _seasons(self, y: np.ndarray, rows: np.ndarray) -> tuple[float, Harmonics]:
        """The BIC of an autoregression, with the harmonics that pay in it."""
        windows, size = self._windows[:, rows], len(rows)
        now, price = windows[0], log(size) / 2
        fixed = np.vstack([self._ticks[now], self._rivals[:, now], y[windows[1:]]])
        free = size - len(np.unique(self._units[now]))

        def scores(gram: np.ndarray, columns: list[int]) -> np.ndarray:
            """After 0, 1, 2, … of the columns. The price rises as the rows run out."""
            squares, ranks = nested_squares(gram, columns)
            charges = ranks * price * size / np.maximum(free - ranks, EXACT)
            return np.asarray(-size / 2 * np.log(squares) - charges)

        def best_of(periods: list[float]) -> tuple[float, Harmonics]:
            waves = [self._waves[period][:, rows] for period in periods]
            design = within(np.vstack([fixed, *waves, y[now]]), self._units[now])
            gram, ends = design @ design.T, np.cumsum([len(fixed), *map(len, waves)])
            chosen, counts = list(range(len(fixed))), Harmonics()
            for period, first, end in zip(periods, ends, ends[1:], strict=False):
                tried = scores(gram, [*chosen, *range(first, end)])[len(chosen) :: 2]
                tried[1:] -= log(len(self._waves))
                if count := int(tried.argmax()):
                    counts[period] = count
                    chosen += range(first, first + 2 * count)
            return scores(gram, chosen)[-1] - len(counts) * log(len(self._waves) or 1), counts

        return max(map(best_of, self._calendars), key=lambda scored: scored[0])

    def _fitted(
        self,
        name: Hashable,
        y: np.ndarray,
        windows: np.ndarray,
        counts: Harmonics,
        needs_trend: bool = False,
    ) -> Baseline:
        """By least squares. The seasons of a series that drifts are read from its changes."""
        places, at = np.unique(windows, return_inverse=True)
        ticks, middle = self._ticks[places], float(self._ticks.max() + self._ticks.min()) / 2
        trends = powers(ticks, middle, reach := float(self._ticks.max() - middle), 3)
        waves = [harmonics(ticks, period, count) for period, count in counts.items()]
        others = np.vstack([self._rivals[:, places], *waves, y[places]])
        known = np.unique(at[:2])

        def on_levels(terms: int) -> np.ndarray:
            design = np.vstack([trends[:terms], others])[:, known]
            return slopes(within(design, self._units[places[known]]))

        rest = others[-1] - on_levels(1)[1:] @ others[:-1]
        course = course_of(rest[at], trends[: 3 * self._may_trend, at[0]], self._units[windows[0]])
        trend, found = np.split(on_levels(terms := max(course.terms, needs_trend)), [terms])
        if course.drift > 0.5:
            found = slopes(np.vstack([np.ones(len(at[0])), others[:, at[0]] - others[:, at[1]]]))[
                1:
            ]
        pairs = iter(map(tuple, found[len(self._rivals) :].reshape(-1, 2).tolist()))
        return Baseline(
            name,
            trend=tuple(trend.tolist()),
            middle=middle,
            reach=reach,
            seasons=tuple(Season(p, tuple(islice(pairs, count))) for p, count in counts.items()),
            drift=course.drift,
            luck=course.luck,
            hint=course.hint,
        )


def _calendars(data: Dataset, schedule: Schedule, options: TableOptions) -> list[list[float]]:
    """Rival sets of periods. The more one is a guess, the more often the table must span it."""
    if options.period is not None:
        calendars, cycles = [options.period], 1
    elif schedule.periods:
        calendars, cycles = [schedule.periods], 2
    else:
        categories = data.codes[~data.is_measurement][:, schedule.order]
        shown = [
            c
            for c in USUAL_CALENDARS
            if any(_repeats(x, schedule.behind, c[0]) for x in categories)
        ]
        calendars, cycles = shown or list(USUAL_CALENDARS), 3
    longest = (np.ptp(schedule.ticks) + 1.5) / cycles
    return [sorted({float(p) for p in periods if 2 <= p <= longest}) for periods in calendars]


def _repeats(x: np.ndarray, behind: np.ndarray, period: float) -> bool:
    """Whether a category comes round with a period, as the hour or the month does."""
    (rows,) = np.nonzero(behind >= (steps := round(period)))
    return len(rows) > steps and np.mean(x[rows] != x[rows - steps]) < np.mean(x[1:] != x[:-1]) / 4


def _rivals(data: Dataset, schedule: Schedule, periods: list[float]) -> Iterator[np.ndarray]:
    """The columns whose effects time would steal: numbers, or an indicator of each state."""
    is_within = np.diff(schedule.units) == 0
    most = min(RARE_CHANGES * (schedule.units.max() + 1), is_within.sum() / 10)
    for variable in np.flatnonzero(~data.has_holes).tolist():
        x = data.column(variable)[schedule.order]
        is_rare = 0 < np.count_nonzero(np.diff(x)[is_within]) <= most
        if data.is_measurement[variable]:
            yield from [x - x.mean()] if is_rare else ()
        elif is_rare or any(_repeats(x, schedule.behind, period) for period in periods):
            yield from x == np.unique(x)[1:MOST_STATES, None]


def _is_heaped(x: np.ndarray) -> bool:
    seen = x[~np.isnan(x)]
    return bool(max(np.mean(seen == seen.min()), np.mean(seen == seen.max())) > HEAP)


def _interpolated(y: np.ndarray) -> np.ndarray:
    (seen,) = np.nonzero(~np.isnan(y))
    return np.interp(np.arange(len(y)), seen, y[seen])


def _spike(y: np.ndarray) -> float:
    """If no more than a few cells change at all, none is a slip."""
    ranked = np.sort(np.append(abs(np.diff(y[~np.isnan(y)])), 0))[::-1]
    return float(SPIKE * (ranked[min(max(len(ranked) // 50, 4), len(ranked) - 1)] or ranked[0]))
