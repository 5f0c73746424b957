"""A series on its own lags, and the seasons that pay beside those.

Without the lags, its slow swings would pass for seasons.
"""

from functools import cached_property, lru_cache, partial
from math import log
from typing import NamedTuple

import numpy as np

from evobn.data.baselines import harmonics
from evobn.data.preparing.times import Schedule
from evobn.data.preparing.unit_roots import EXACT, nested_squares, within

FEWEST_WINDOWS, MOST_WINDOWS, MOST_HARMONICS = 12, 20_000, 24
CALENDARS_KEPT = 8


class Waves(NamedTuple):
    """The harmonics of some periods, less their means in each unit."""

    columns: np.ndarray
    gram: np.ndarray
    widths: list[int]
    """How many of the columns each period has."""


class Windows:
    """Each step of a table that has enough steps before it, with those."""

    def __init__(self, schedule: Schedule) -> None:
        order = int(np.clip(np.quantile(schedule.behind, 0.9) ** (1 / 3) - 1, 1, 8))
        (rows,) = np.nonzero(schedule.behind >= order)
        if len(rows) > MOST_WINDOWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, MOST_WINDOWS, replace=False))
        self.places, self.schedule = rows - np.arange(order + 1)[:, None], schedule
        """`[lag, window]`: places in the schedule."""
        self._harmonics: dict[float, np.ndarray] = {}
        self.all_waves = lru_cache(CALENDARS_KEPT)(partial(self.waves, slice(None)))
        """`waves` in every window, which the series without holes share."""

    def waves(self, which: np.ndarray | slice, periods: tuple[float, ...]) -> Waves:
        """In some of the windows: as many harmonics of each period as the rows can bear."""
        ticks, units = self.schedule.ticks[self.places[0]], self.schedule.units[self.places[0]]
        most = int(np.clip(len(ticks) // 6, 1, MOST_HARMONICS))
        for period in set(periods) - self._harmonics.keys():
            self._harmonics[period] = harmonics(ticks, period, min(int(period // 2), most))
        blocks = [self._harmonics[period] for period in periods]
        columns = within(np.vstack([np.empty((0, len(ticks))), *blocks])[:, which], units[which])
        return Waves(columns, columns @ columns.T, list(map(len, blocks)))


class SeasonalFit(NamedTuple):
    """An autoregression with some seasons."""

    score: float
    """The BIC of the recorded numbers."""
    offered: tuple[float, ...]
    counts: dict[float, int]
    """The harmonics of each period that pays."""


class Autoregression:
    """One series, in the schedule's order, as a regression on its own lags."""

    def __init__(self, y: np.ndarray, windows: Windows, is_log: bool = False) -> None:
        self.recorded, self.is_log, self.windows = y, is_log, windows
        changes = np.diff(y[windows.places[:2]], axis=0)[0]
        (self._known,) = np.nonzero(~np.isnan(changes))
        self.is_usable = len(self._known) >= FEWEST_WINDOWS and changes[self._known].any()

    @property
    def places(self) -> np.ndarray:
        """Those of the windows whose last two cells are known."""
        return self.windows.places[:, self._known]

    @cached_property
    def filled(self) -> np.ndarray:
        """With its holes filled by straight lines."""
        (seen,) = np.nonzero(~np.isnan(self.recorded))
        if len(seen) == len(self.recorded):
            return self.recorded
        return np.interp(np.arange(len(self.recorded)), seen, self.recorded[seen])

    def changes(self) -> tuple[np.ndarray, np.ndarray]:
        """The times of its windows, and its last change in each, less the mean of those."""
        now, before = self.places[:2]
        changes = self.filled[now] - self.filled[before]
        return self.windows.schedule.ticks[now], changes - changes.mean()

    def fit(self, periods: tuple[float, ...], rivals: np.ndarray, price: float) -> SeasonalFit:
        """Offer the periods in turn, each at a price, beside a line in time and the `rivals`."""
        places, size, schedule = self.places, len(self._known), self.windows.schedule
        now, units = places[0], schedule.units[places[0]]
        fixed = np.vstack([schedule.ticks[now], rivals[:, now], self.filled[places[1:]]])
        is_whole = size == self.windows.places.shape[1]
        waves = (
            self.windows.all_waves(periods)
            if is_whole
            else self.windows.waves(self._known, periods)
        )
        plain = within(np.vstack([fixed, self.filled[now]]), units)
        mixed = waves.columns @ plain.T
        gram = np.block([[waves.gram, mixed], [mixed.T, plain @ plain.T]])
        free = size - 1 - np.count_nonzero(np.diff(units))

        def scores(columns: list[int]) -> np.ndarray:
            """After 0, 1, 2, … of the columns. The price rises as the rows run out."""
            squares, ranks = nested_squares(gram, columns)
            charges = ranks * log(size) / 2 * size / np.maximum(free - ranks, EXACT)
            return np.asarray(-size / 2 * np.log(squares) - charges)

        ends = np.cumsum([0, *waves.widths])
        chosen, counts = list(range(ends[-1], len(gram) - 1)), {}
        for period, first, end in zip(periods, ends, ends[1:], strict=False):
            tried = scores([*chosen, *range(first, end)])[len(chosen) :: 2]
            tried[1:] -= price
            if count := int(tried.argmax()):
                counts[period] = count
                chosen += range(first, first + 2 * count)
        score = scores(chosen)[-1] - len(counts) * price - self.is_log * self.filled[now].sum()
        return SeasonalFit(score, periods, counts)

    @property
    def is_noiseless(self) -> bool:
        """Whether its lags leave next to nothing of its changes, as those of a sine wave do."""
        now, before, *earlier = self.filled[self.places]
        design = np.vstack([before, *earlier, now - before])
        left = nested_squares(np.cov(design), list(range(len(design) - 1)))[0]
        return bool(left[-1] < left[0] / 1000)
