"""Offers each series a trend and seasons, and asks whether the rest of it drifts.

Every choice is made beside the series' own lags. Otherwise its slow swings would pass for either.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import exp, inf, log, sqrt

import numpy as np

from evobn.data.baselines import Baseline, Season, distances_from_neighbours, harmonics
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.times import Schedule
from evobn.errors import listed

USUAL_PERIODS = 4, 7, 12, 24, 52, 365.25 / 7, 168, 365.25
"""Without dates these are tried: of quarters, days, months, hours and weeks."""
FEWEST_ROWS, MOST_ROWS = 12, 20_000
MOST_HARMONICS = 24
RARE_CHANGES = 4
"""A column that changes no more often in a unit, as a policy does, may pass for a trend."""
SPIKE = 3.0
"""A slip is so many times further from its neighbours than all but a few cells are."""
DRIFT_PRICE, LEVEL_PRICE, TREND_PRICE = 2.0, 3.0, 6.5
"""In natural logs, against a plain random walk, and near Dickey and Fuller's critical values."""
JUMP_PRICE = 3.0
"""If one change of level fits better than a line by so much, the series follows no line."""
HEAP, WORTH_A_HEAP = 0.1, 0.25
"""Adjusting smears a floor that this share of the rows lie on, so it must explain so much."""
EXACT = 1e-9
"""With less than this share of its variance left, a series is a function of time."""


def with_baselines(data: Dataset, schedule: Schedule, options: TableOptions) -> Dataset:
    """The table with each measurement's baseline in its timing, and out of its numbers."""
    finder = _Finder(data, schedule, options)
    series = {
        name: np.where(data.is_set.get(name, False), np.nan, x)[schedule.order]
        for name, x in data.numbers.items()
    }
    found = [own for name, x in series.items() if (own := finder.baseline(name, x))]
    if any(own.slope for own in found):
        # What follows a walk may seem to have a trend, and their link needs both without theirs.
        found = [
            own
            if own.slope or not own.drifts
            else finder.baseline(own.name, series[own.name], True) or own
            for own in found
        ]
    span = float(schedule.ticks.min()), float(schedule.ticks.max())
    timing = replace(schedule.timing, baselines=tuple(found), span=span)
    return data.adjusted(timing, schedule.row_ticks)


def notice_of_baselines(data: Dataset) -> list[str]:
    """Say which series have a trend or a season."""
    having: dict[str, list[object]] = {}
    for own in data.timing.baselines if data.timing else ():
        seasons = [f"a season of {season.period:.5g} steps" for season in own.seasons]
        for part in ["a trend"] * bool(own.slope) + seasons:
            having.setdefault(part, []).append(own.name)
    parts = "; ".join(f"{part} in {listed(names)}" for part, names in having.items())
    return [f"Time explains {parts}. Links are sought in what is left."] * bool(parts)


class _Finder:
    """What the series of one table share: the rows that have enough before them, and the waves."""

    def __init__(self, data: Dataset, schedule: Schedule, options: TableOptions) -> None:
        ticks, self._has_trend = schedule.ticks, options.trend
        order = int(np.clip(np.quantile(schedule.behind, 0.9) ** (1 / 3) - 1, 1, 8))
        (rows,) = np.nonzero(schedule.behind >= order)
        if len(rows) > MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
        self._windows = rows - np.arange(order + 1)[:, None]
        """`[lag, row]`: places in the schedule."""
        self._ticks, self._units, self._middle = ticks, schedule.units, float(ticks.mean())
        self._steps = np.array([*_steps(data, schedule)]).reshape(-1, len(ticks))

        periods, cycles = options.period, 1
        if periods is None:
            periods, cycles = (schedule.periods, 2) if schedule.periods else (USUAL_PERIODS, 3)
        periods = [own for own in periods if 2 <= own <= (np.ptp(ticks) + 1.5) / cycles]
        most = max(min(MOST_HARMONICS, len(rows) // 6), 1)
        self._waves = {
            float(own): harmonics(ticks[rows], own, min(int(own // 2), most)) for own in periods
        }

    def baseline(self, name: object, x: np.ndarray, needs_trend: bool = False) -> Baseline | None:
        """Of one series, in the schedule's order, if it has enough rows that change."""
        is_positive = np.fmin.reduce(x) > 0
        scales = [x, np.log(x)] if is_positive else [x]
        is_slip = np.any([(own := distances_from_neighbours(y)) > _spike(own) for y in scales], 0)
        scales = [np.where(is_slip, np.nan, y) for y in scales]
        is_whole = ~np.isnan(scales[0][self._windows]).any(axis=0)
        windows = self._windows[:, is_whole]
        if is_whole.sum() < FEWEST_ROWS or not np.diff(scales[0][windows], axis=0).any():
            return None
        waves = {period: own[:, is_whole] for period, own in self._waves.items()}
        choices = [self._seasons(y, windows, waves) for y in scales]
        is_factor = is_positive and (
            choices[1][0] - scales[1][windows[0]].sum() > choices[0][0] + 1
            or self._grows_ever_faster(scales[0], windows)
        )
        y, (_, counts) = scales[int(is_factor)], choices[int(is_factor)]
        baseline = replace(
            self._fitted(name, y, windows, counts, needs_trend), is_factor=bool(is_factor)
        )
        rest, seen = y - baseline.at(self._ticks), x[~np.isnan(x)]
        level, spread = float(np.nanmean(rest)), float(np.nanstd(rest))
        is_exact = spread <= 10 * EXACT * np.nanstd(y)
        is_heaped = max(np.mean(seen == seen.min()), np.mean(seen == seen.max())) > HEAP
        if is_heaped and spread**2 > (1 - WORTH_A_HEAP) * np.nanvar(y):
            baseline = replace(baseline, slope=0.0, seasons=())
        return replace(
            baseline,
            level=exp(level) if is_factor else level,
            spread=0.0 if is_exact else spread,
            spike=_spike(distances_from_neighbours(rest)),
            is_whole=bool((seen == seen.round()).all()),
            is_never_negative=bool(seen.min() >= 0),
        )

    def _seasons(
        self, y: np.ndarray, windows: np.ndarray, waves: dict[float, np.ndarray]
    ) -> tuple[float, dict[float, int]]:
        """The BIC of an autoregression, and the harmonics of each period that pay in it."""
        now, size = windows[0], windows.shape[1]
        fixed = [self._ticks[now], *self._steps[:, now], *y[windows[1:]]]
        design = self._within(np.vstack([*fixed, *waves.values(), y[now]]), now)
        gram = design @ design.T
        ends = np.cumsum([len(fixed), *map(len, waves.values())])
        blocks = {
            period: list(range(a, b)) for period, a, b in zip(waves, ends, ends[1:], strict=False)
        }
        chosen, counts = list(range(len(fixed))), dict[float, int]()

        def scores(block: list[int]) -> np.ndarray:
            """With no harmonic of the block, with one, with two, and so on."""
            squares, ranks = _nested(gram, chosen + block)
            spare = np.maximum(size - len(np.unique(self._units[now])) - ranks, 0)
            own = -size / 2 * np.log(squares) - ranks * log(size) / 2 * size / (spare + 1e-9)
            return np.asarray(own[len(chosen) :: 2])

        best = float(scores([])[0])
        while blocks:
            tried = {period: scores(block)[1:] for period, block in blocks.items()}
            period = max(tried, key=lambda own: tried[own].max().round(6))
            if tried[period].max() - log(len(waves)) <= best:
                break
            counts[period] = int(tried[period].argmax()) + 1
            chosen += blocks.pop(period)[: 2 * counts[period]]
            best = tried[period].max()
        return best, counts

    def _fitted(
        self,
        name: object,
        y: np.ndarray,
        windows: np.ndarray,
        counts: dict[float, int],
        needs_trend: bool,
    ) -> Baseline:
        """By least squares. The seasons of a series that drifts are read from its changes."""
        places, at = np.unique(windows, return_inverse=True)
        ticks = self._ticks[places] - self._middle
        waves = [harmonics(self._ticks[places], period, count) for period, count in counts.items()]
        design = np.vstack([ticks, *waves, self._steps[:, places], y[places]])
        levels, changes = self._within(design, places), design[:, at[0]] - design[:, at[1]]
        rest = design[-1] - _slopes(levels)[1:] @ design[1:-1]
        has_trend, drift = self._hypothesis(rest[at], ticks[at[0]], windows[0])
        slopes, first = np.zeros(len(design) - 1), int(not (has_trend or needs_trend))
        slopes[first:] = _slopes(levels[first:])
        if drift > 0.5:
            slopes[1:] = _slopes(changes)[1:]
        pairs = np.split(slopes[1:], np.cumsum([len(own) for own in waves], dtype=int))
        seasons = tuple(
            Season(period, tuple(map(tuple, own.reshape(-1, 2).tolist())))
            for period, own in zip(counts, pairs, strict=False)
        )
        return Baseline(name, 0, 0, 0, False, float(slopes[0]), self._middle, seasons, drift)

    def _hypothesis(self, y: np.ndarray, ticks: np.ndarray, now: np.ndarray) -> tuple[bool, float]:
        """Whether `y[lag, row]` has a trend, and the probability of a unit root.

        The four cases are weighed by augmented Dickey-Fuller regressions.
        """
        change, *earlier = y[:-1] - y[1:]
        line = self._within(np.vstack([ticks, y[0]]), now)
        if (own := _nested(line @ line.T, [0])[0])[1] <= 2 * EXACT * own[0]:
            return self._has_trend and own[0] > EXACT * (y[0] @ y[0]), 0.0
        # Each further unit's mean pulls the statistic down by so much (Levin, Lin and Chu).
        pull = 1.22 * (sqrt(len(np.unique(self._units[now]))) - 1)

        def returning(*terms: np.ndarray) -> float:
            t = _t(self._within(np.vstack([*terms, *earlier, y[1], change]), now))
            return min(t + pull, 0) ** 2 / 2

        drifting = _t(np.vstack([*earlier, np.ones(len(now)), change])) ** 2 / 2
        level = returning() - LEVEL_PRICE
        walk, trend = drifting - DRIFT_PRICE, drifting + returning(ticks) - TREND_PRICE
        if len(now) / 2 * log(own[1] / _after_a_jump(*line)) > JUMP_PRICE:
            trend = -inf
        has_trend = self._has_trend and max(walk, trend) > max(0, level)
        odds = trend - walk if has_trend else level
        return has_trend, round(1 / (1 + exp(min(odds, 50))), 3)

    def _grows_ever_faster(self, y: np.ndarray, windows: np.ndarray) -> bool:
        """Its lags could mimic that on its own scale, but only by exploding."""
        change, *earlier = y[windows[:-1]] - y[windows[1:]]
        return _t(self._within(np.vstack([*earlier, y[windows[1]], change]), windows[0])) > 3

    def _within(self, columns: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Less their means in each unit."""
        (firsts,) = np.nonzero(np.diff(self._units[places], prepend=-1))
        sizes = np.diff(firsts, append=len(places))
        return columns - (np.add.reduceat(columns, firsts, axis=1) / sizes).repeat(sizes, axis=1)


def _steps(data: Dataset, schedule: Schedule) -> Iterator[np.ndarray]:
    """The columns that seldom change: numbers as they are, and an indicator of each state."""
    is_within = np.diff(schedule.units) == 0
    most = min(RARE_CHANGES * (schedule.units.max() + 1), is_within.sum() / 10)
    for variable in np.flatnonzero(~data.has_holes).tolist():
        x = data.column(variable)[schedule.order]
        if 0 < np.count_nonzero(np.diff(x)[is_within]) <= most:
            yield from [x] if data.is_measurement[variable] else x == np.unique(x)[1:8, None]


def _spike(distances: np.ndarray) -> float:
    """From the cells that are off their neighbours at all. Where few are, none is a slip."""
    ranked = np.sort(distances)[::-1]
    usual = ranked[min(max(len(ranked) // 100, 3), len(ranked) - 1)]
    return float(SPIKE * (usual or ranked[0]))


def _after_a_jump(ticks: np.ndarray, y: np.ndarray) -> float:
    """The squares that the best single change of level leaves of a centred series."""
    before = np.arange(1, len(y))
    sums = y[np.argsort(ticks, kind="stable")].cumsum()[:-1]
    return float(max(y @ y - (sums**2 * len(y) / (before * (len(y) - before))).max(), 1e-300))


def _nested(gram: np.ndarray, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The last column's residual squares and the rank, after 0, 1, 2, … of the `columns`."""
    own = gram[np.ix_(kept := [*columns, -1], kept)]
    ridge = EXACT * np.diag(own) + 1e-12 * (np.diag(own) < 1e-12)
    factor = np.linalg.cholesky(own + np.diag(ridge))
    is_new = np.diag(factor)[:-1] ** 2 > 1e3 * ridge[:-1]
    return np.cumsum(factor[-1, ::-1] ** 2)[::-1], np.cumsum([0, *is_new])


def _slopes(columns: np.ndarray) -> np.ndarray:
    """Of the last column on the others."""
    return np.asarray(np.linalg.lstsq(columns[:-1].T, columns[-1], rcond=1e-9)[0])


def _t(columns: np.ndarray) -> float:
    """The root of the likelihood-ratio statistic of the last regressor, with its slope's sign."""
    *_, without, with_it = _nested(columns @ columns.T, list(range(len(columns) - 1)))[0]
    return float(np.sign(_slopes(columns)[-1]) * sqrt(columns.shape[1] * log(without / with_it)))
