"""Offers each series a trend and seasons."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import islice
from math import log
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from evobn.data.baselines import Baseline, Season, distances_from_neighbours, harmonics, powers
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.autoregressions import Autoregression, SeasonalFit, Windows
from evobn.data.preparing.cycles import FEWEST_REPEATS, purity, shared_line
from evobn.data.preparing.times import YEAR, Schedule
from evobn.data.preparing.unit_roots import EXACT, course_of, grows_ever_faster, slopes, within
from evobn.errors import listed

USUAL_CALENDARS = (4,), (5,), (12,), (52,), (YEAR / 7,), (7, YEAR), (24, 168)
"""Without dates, the steps may be quarters, weekdays, months, weeks, days or hours."""
MOST_CYCLES, MOST_RIVAL_STATES, MOST_CHANCES = 3, 60, 6
MOST_STRETCHES, STEPS_PER_STRETCH = 64, 4
RARE_CHANGES = 4
"""A column that changes no more often in a unit, as a policy does, may pass for a trend."""
SPIKE = 2.5
"""A slip is so many times further from its neighbours than all but a few steps go."""
FLOOR_SHARE, WORTH_A_FLOOR = 0.1, 0.25
"""Adjusting smears a floor that this share of the rows lie on, so it must explain so much."""


def with_baselines(data: Dataset, schedule: Schedule, options: TableOptions) -> Dataset:
    """The table with its baselines in its timing, and the measurements' out of their numbers."""
    finder = _Finder(data, schedule, options)
    measured = [name for name in data.names if name in data.numbers and finder.readings[name]]
    baselines = {name: finder.baseline(name) for name in measured}
    if any(baseline.trend for baseline in baselines.values()):
        # What follows a walk may seem to have a trend. Their link needs both without theirs.
        walks = [name for name, walk in baselines.items() if walk.drifts and not walk.trend]
        baselines |= {name: finder.baseline(name, needs_trend=True) for name in walks}
    chances = [c for name in data.names for c in finder.chances(name, baselines.get(name))]
    span = float(schedule.ticks.min()), float(schedule.ticks.max())
    timing = replace(
        schedule.timing, baselines=tuple(baselines.values()), chances=tuple(chances), span=span
    )
    return data.adjusted(timing, schedule.row_ticks)


def notice_of_baselines(data: Dataset) -> list[str]:
    """Say which series have a trend or a season."""
    having: dict[str, dict[Hashable, None]] = {}
    for baseline in (*data.timing.baselines, *data.timing.chances) if data.timing else ():
        for part in baseline.parts:
            having.setdefault(part, {})[baseline.name] = None
    parts = [f"{part} in {listed(names)}" for part, names in having.items()]
    return [f"Time explains {'; '.join(parts)}. Links are sought in what is left."] * bool(parts)


class _Finder:
    """The series of one table, in the schedule's order, and the periods that they are offered."""

    def __init__(self, data: Dataset, schedule: Schedule, options: TableOptions) -> None:
        self._data, self._schedule, self._may_trend = data, schedule, options.trend
        self._windows, self._series = Windows(schedule), {}
        for variable, name in enumerate(data.names):
            is_known = (data.codes[variable] >= 0) & np.logical_not(data.is_set.get(name, False))
            self._series[name] = np.where(is_known, data.column(variable), np.nan)[schedule.order]
        self.readings = {name: self._readings(name) for name in data.names}
        """A measurement and any logarithm, or the indicator of a category's commonest state."""
        self._calendars = _calendars(data, schedule, options.period)
        periods = {period for calendar in self._calendars for period in calendar}
        self._rivals, self._price = _rivals(data, schedule, periods), log(len(periods) or 1)
        changes = _changes(self._rivals, schedule)
        self._has_stages = bool(((changes > 1) & (changes <= RARE_CHANGES)).any())
        self._fits: WeakKeyDictionary[Autoregression, SeasonalFit] = WeakKeyDictionary()
        self._cycles: list[float] = []
        if options.period is None:
            self._add_cycles()

    def _readings(self, name: Hashable) -> list[Autoregression]:
        x = self._series[name]
        if name not in self._data.numbers:
            return list(self._indicators(x, 1).values())
        scales = [x, np.log(x)] if np.fmin.reduce(x) > 0 else [x]
        is_slip = np.any([distances_from_neighbours(y) > _spike(y) for y in scales], 0)
        readings = [
            Autoregression(np.where(is_slip, np.nan, y), self._windows, y is not x) for y in scales
        ]
        return readings if readings[0].is_usable else []

    def _indicators(self, x: np.ndarray, most: int) -> dict[float, Autoregression]:
        """Of the commonest values."""
        values, counts = np.unique_counts(x[~np.isnan(x)])
        indicators = {
            value: Autoregression(np.where(np.isnan(x), np.nan, x == value), self._windows)
            for value in values[np.argsort(-counts, stable=True)][:most].tolist()
        }
        return {value: y for value, y in indicators.items() if y.is_usable}

    def _fit(self, y: Autoregression) -> SeasonalFit:
        """With the best calendar, and the cycles that have been found."""
        if y not in self._fits:
            fits = (y.fit(calendar, self._rivals, self._price) for calendar in self._calendars)
            self._fits[y] = max(fits, key=lambda fit: fit.score)
            for cycle in self._cycles:
                self._fits[y] = self._with_cycle(y, cycle)
        return self._fits[y]

    def _with_cycle(self, y: Autoregression, cycle: float) -> SeasonalFit:
        before = self._fit(y)
        after = y.fit((cycle, *before.offered), self._rivals, self._price)
        return after if cycle in after.counts and after.score > before.score else before

    def _add_cycles(self) -> None:
        """Take each shared line that pays its price.

        A frequency is known to n^-3/2, so BIC charges it as three parameters.
        A whole number of steps is cheaper.
        """
        readings = filter(None, self.readings.values())
        series = [max(scales, key=lambda y: self._fit(y).score) for scales in readings]
        price = log(self._windows.places.shape[1] or 1) / 2
        tried: dict[float, int] = {}
        for _ in range(MOST_CYCLES if len(series) > 1 else 0):
            line = shared_line({y: tried | self._fit(y).counts for y in series})
            if line is None:
                return
            tried[line] = 1
            profits = {line: self._gain(series, line) - 3 * price}
            if abs(1 / (whole := float(round(line))) - 1 / line) * np.ptp(self._schedule.ticks) < 1:
                profits[whole] = self._gain(series, whole) - 2 * price
            if profits[cycle := max(profits, key=profits.__getitem__)] > 0:
                self._fits |= {y: self._with_cycle(y, cycle) for y in self._fits}
                self._cycles.append(cycle)

    def _gain(self, series: list[Autoregression], cycle: float) -> float:
        """It is none if the cycle may be one column's, which the others follow.

        That column, a stimulus or a series that swings by itself, must keep its links.
        """
        behind = self._schedule.behind
        for y in series:
            if _repeats(y.filled, behind, cycle) or (y.is_noiseless and purity(y, cycle) > 0.5):
                return 0
        gains = {y: self._with_cycle(y, cycle).score - self._fit(y).score for y in series}
        takers = sorted(filter(gains.get, series), key=lambda y: -purity(y, cycle))
        if not any(self._pays_beside(takers[0], y, cycle) for y in takers[1:]):
            return 0
        return sum(gains.values())

    def _pays_beside(self, leader: Autoregression, y: Autoregression, cycle: float) -> bool:
        """Whether a series is best with the cycle, if it may take the `leader` or its lags too."""
        lags = [np.roll(leader.filled, lag) for lag in range(len(self._windows.places))]
        offered = (cycle, *self._fit(y).offered)
        fits = (
            y.fit(offered, np.vstack([self._rivals, *taken]), self._price)
            for taken in ([], *([lag] for lag in lags), lags)
        )
        return cycle in max(fits, key=lambda fit: fit.score).counts

    def baseline(self, name: Hashable, needs_trend: bool = False) -> Baseline:
        """Of a measurement."""
        x, readings = self._series[name], self.readings[name]
        fits = list(map(self._fit, readings))
        plain, units = readings[0], self._schedule.units[readings[0].places[0]]
        is_factor = len(fits) > 1 and bool(
            fits[1].score > fits[0].score + 1
            or grows_ever_faster(plain.filled[plain.places], units)
        )
        baseline = self._fitted(name, readings[is_factor], needs_trend)
        y, seen = readings[is_factor].recorded, x[~np.isnan(x)]
        rest = y - baseline.at(self._schedule.ticks)
        if self._has_stages and baseline.trend and np.nanvar(rest) > np.nanvar(y):
            # It rises within the stages and falls back between them, so it leads nowhere.
            baseline = replace(baseline, trend=())
            rest = y - baseline.at(self._schedule.ticks)
        if _has_floor(x) and np.nanvar(rest) > (1 - WORTH_A_FLOOR) * np.nanvar(y):
            baseline, rest = replace(baseline, trend=(), seasons=()), y
        spread, adjusted = float(np.nanstd(rest)), np.exp(rest) if is_factor else rest
        return replace(
            baseline,
            is_factor=is_factor,
            level=float(np.nanmean(adjusted)),
            path=_path(adjusted, self._schedule.ticks) if baseline.drifts else (),
            spread=spread if spread > 10 * EXACT * np.nanstd(y) else 0.0,
            spike=_spike(rest),
            is_whole=bool((seen == seen.round()).all()),
            is_never_negative=bool(seen.min() >= 0),
        )

    def chances(self, name: Hashable, baseline: Baseline | None) -> list[Baseline]:
        """The baselines that move: of a category's commonest states, or of a heap."""
        x, is_number = self._series[name], name in self._data.numbers
        if is_number and not (baseline and _has_floor(x)):
            return []
        if baseline and baseline.moves:
            return [baseline]
        chances = []
        for state, y in self._indicators(x, 1 if is_number else MOST_CHANCES).items():
            if (chance := self._fitted(name, y)).moves:
                chance = replace(chance, level=float(y.filled.mean()), spread=float(y.filled.std()))
                chances.append(chance if is_number else replace(chance, state=int(state)))
        return chances

    def _fitted(self, name: Hashable, y: Autoregression, needs_trend: bool = False) -> Baseline:
        """By least squares. The seasons of a series that drifts are read from its changes."""
        ticks, units, counts = self._schedule.ticks, self._schedule.units, self._fit(y).counts
        places, at = np.unique(y.places, return_inverse=True)
        middle = float(ticks.max() + ticks.min()) / 2
        trends = powers(ticks[places], middle, reach := float(ticks.max() - middle), 3)
        waves = [harmonics(ticks[places], period, count) for period, count in counts.items()]
        others = np.vstack([self._rivals[:, places], *waves, y.filled[places]])
        known = np.unique(at[:2])

        def on_levels(terms: int) -> np.ndarray:
            design = np.vstack([trends[:terms], others])[:, known]
            return slopes(within(design, units[places[known]]))

        rest = others[-1] - on_levels(1)[1:] @ others[:-1]
        course = course_of(rest[at], trends[: 3 * self._may_trend, at[0]], units[y.places[0]])
        trend, effects = np.split(on_levels(terms := max(course.terms, needs_trend)), [terms])
        if course.drift > 0.5:
            changes = others[:, at[0]] - others[:, at[1]]
            effects = slopes(np.vstack([np.ones(len(at[0])), changes]))[1:]
        pairs = iter(map(tuple, effects[len(self._rivals) :].reshape(-1, 2).tolist()))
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


def _calendars(
    data: Dataset, schedule: Schedule, wanted: tuple[float, ...] | None
) -> list[tuple[float, ...]]:
    """Rival sets of periods. The more one is a guess, the more often the table must span it."""
    if wanted is not None:
        calendars, repeats = [wanted], 1
    elif schedule.periods:
        calendars, repeats = [schedule.periods], 2
    else:
        categories, behind = data.codes[~data.is_measurement][:, schedule.order], schedule.behind
        shown = [c for c in USUAL_CALENDARS if any(_repeats(x, behind, c[0]) for x in categories)]
        calendars, repeats = [*(shown or USUAL_CALENDARS)], FEWEST_REPEATS
    longest = (np.ptp(schedule.ticks) + 1.5) / repeats
    return [
        tuple(sorted({float(p) for p in periods if 2 <= p <= longest})) for periods in calendars
    ]


def _rivals(data: Dataset, schedule: Schedule, periods: set[float]) -> np.ndarray:
    """The columns whose effects time would steal: numbers, or an indicator of each state."""
    most, rivals = min(RARE_CHANGES, (data.rows / (schedule.units.max() + 1) - 1) / 10), []
    for variable in np.flatnonzero(~data.has_holes).tolist():
        x = data.column(variable)[schedule.order]
        is_rare = 0 < _changes(x, schedule) <= most
        if data.is_measurement[variable]:
            rivals += [x - x.mean()] * bool(is_rare)
        elif is_rare or any(_repeats(x, schedule.behind, period) for period in periods):
            rivals += list(x == np.unique(x)[1:MOST_RIVAL_STATES, None])
    return np.array(rivals, np.float32).reshape(-1, data.rows)


def _changes(x: np.ndarray, schedule: Schedule) -> np.ndarray:
    """How often a series, or each of several, changes in a unit on average."""
    is_change = (np.diff(x) != 0) & (np.diff(schedule.units) == 0)
    return np.asarray(is_change.sum(axis=-1) / (schedule.units.max() + 1))


def _repeats(x: np.ndarray, behind: np.ndarray, period: float) -> bool:
    """Whether a category comes round with a period, as the hour or the month does."""
    (rows,) = np.nonzero(behind >= (steps := round(period)))
    return len(rows) > steps and np.mean(x[rows] != x[rows - steps]) < np.mean(x[1:] != x[:-1]) / 4


def _has_floor(x: np.ndarray) -> bool:
    """Whether many cells heap at its least or its greatest value."""
    seen = x[~np.isnan(x)]
    return bool(max(np.mean(seen == seen.min()), np.mean(seen == seen.max())) > FLOOR_SHARE)


def _path(x: np.ndarray, ticks: np.ndarray) -> tuple[float, ...]:
    """The mean in each stretch of time. A stretch without a cell lies between its neighbours."""
    count = min(int(np.ptp(ticks)) // STEPS_PER_STRETCH + 2, MOST_STRETCHES)
    means = pd.Series(x).groupby(pd.cut(ticks, count), observed=False).mean()
    return tuple(pd.Series(means.to_numpy()).interpolate(limit_direction="both").tolist())


def _spike(y: np.ndarray) -> float:
    """If no more than a few cells change at all, none is a slip."""
    ranked = np.sort(np.append(abs(np.diff(y[~np.isnan(y)])), 0))[::-1]
    return float(SPIKE * (ranked[min(max(len(ranked) // 50, 4), len(ranked) - 1)] or ranked[0]))
