"""A series' baseline: what its time explains. Learners and local models see only the rest."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import expm1, tau
from typing import Annotated

import numpy as np
from pydantic import Field

FADING = 0.3
"""A bend goes on for about this share of half the table's length."""

Finite = Annotated[float, Field(allow_inf_nan=False)]


@dataclass(frozen=True)
class Season:
    """A pattern that repeats, as a sum of waves."""

    period: Annotated[Finite, Field(ge=2)]
    """In steps."""
    waves: tuple[tuple[Finite, Finite], ...]
    """The coefficients of the cosine and the sine of each harmonic, from the first on."""

    def at(self, ticks: np.ndarray) -> np.ndarray:
        """Its height at each time."""
        phases, places = np.unique(ticks % self.period, return_inverse=True)
        heights = np.ravel(self.waves) @ harmonics(phases, self.period, len(self.waves))
        return np.asarray(heights[places])


def harmonics(ticks: np.ndarray, period: float, count: int) -> np.ndarray:
    """`[wave, row]`: the cosine, and then the sine, of each of the first harmonics."""
    angles = np.arange(1, count + 1)[:, None] * (ticks % period * (tau / period))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(2 * count, len(ticks))
    return waves * (abs(waves) > 1e-9)  # a wave of two steps has a sine of exactly 0


def powers(ticks: np.ndarray, middle: float, reach: float, count: int) -> np.ndarray:
    """`[term, row]`: a line in time, which goes on, and two bends, which fade beyond `reach`."""
    line = (ticks - middle) / reach
    bent = (inside := line.clip(-1, 1)) + FADING * np.tanh((line - inside) / FADING)
    return np.array([line, bent**2 - 1 / 3, bent**3 - bent])[:count]


@dataclass(frozen=True)
class Baseline:
    """A trend and seasons, whose sum is each row's *shift*. That is about 0 on average."""

    name: Hashable
    level: Finite = 0.0
    """The mean of the adjusted numbers, or of a state's indicator."""
    spread: Finite = 0.0
    """Their standard deviation, on the scale of the shifts."""
    spike: Finite = 0.0
    """A cell that is further than this from its neighbours, on that scale, is taken for a slip."""
    is_factor: bool = False
    """Whether the shift is the logarithm of a factor, and not an amount that is added."""
    trend: tuple[Finite, ...] = ()
    """The coefficients of the `powers` of time."""
    middle: Finite = 0.0
    reach: Annotated[Finite, Field(gt=0)] = 1.0
    """The steps from the `middle` of the training table to either end."""
    seasons: tuple[Season, ...] = ()
    drift: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The probability that the rest has a unit root, and so no level to return to."""
    luck: Finite = 0.0
    """The mean step of a walk that shows no trend. A forecast does not go on with it."""
    hint: Annotated[Finite, Field(ge=0)] = 0.0
    """How strongly the rows speak for one more term of the trend, in standard errors."""
    path: tuple[Finite, ...] = ()
    """If it drifts, the mean of its adjusted numbers in each of some equal stretches of time."""
    is_whole: bool = False
    is_never_negative: bool = False
    state: int | None = None
    """If it is the baseline of a category's chance: of which state."""

    @property
    def moves(self) -> bool:
        """Whether it has a trend or a season."""
        return bool(self.trend or self.seasons)

    @property
    def parts(self) -> list[str]:
        """What it has, in a few words each."""
        seasons = [f"a season of {season.period:.5g} steps" for season in self.seasons]
        return ["a trend"] * bool(self.trend) + seasons

    @property
    def drifts(self) -> bool:
        """Whether the series is more like a random walk than not."""
        return self.drift > 0.5

    def at(self, ticks: np.ndarray) -> np.ndarray:
        """The shift at each time."""
        trend = np.zeros(len(ticks))
        if self.trend:
            trend = np.array(self.trend) @ powers(ticks, self.middle, self.reach, len(self.trend))
        return np.asarray(sum((season.at(ticks) for season in self.seasons), trend))

    def on_path(self, ticks: np.ndarray) -> np.ndarray:
        """About where a drifting series was at each time."""
        places = ((ticks - self.middle) / self.reach + 1) / 2 * len(self.path) - 0.5
        return np.interp(places, np.arange(len(self.path)), self.path)

    def removed(self, x: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """The adjusted numbers, which keep the column's unit."""
        rest = self.restored(x, -shifts)
        if self.spread:
            return rest
        # Time explains it all, and what rounding leaves would pass for a series.
        return np.where(abs(rest - self.level) <= 1e-7 * (abs(x) + abs(shifts)), self.level, rest)

    def restored(self, x: np.ndarray | float, shifts: np.ndarray) -> np.ndarray:
        """The inverse of `removed`."""
        return np.asarray(x * np.exp(shifts) if self.is_factor else x + shifts)

    def away(self, x: np.ndarray) -> np.ndarray:
        """The shifts that take the level to these numbers, or codes. A hole gives NaN."""
        if self.state is not None:
            return np.where(x < 0, np.nan, (x == self.state) - self.level)
        return np.log(np.where(x > 0, x, np.nan) / self.level) if self.is_factor else x - self.level

    def describe(self) -> str:
        """In a sentence or two, or nothing."""

        def size(shift: float) -> str:
            return f"{100 * expm1(shift):+.3g}%" if self.is_factor else f"{shift:+.3g}"

        kind = "a curved trend that averages" if self.trend[1:] else "a trend of"
        parts = [f"{kind} {size(slope / self.reach)} a step" for slope in self.trend[:1]]
        for season in self.seasons:
            heights = season.at(self.middle // 1 + np.arange(min(season.period, 10_000)))
            reach = f"from {size(heights.min())} to {size(heights.max())}"
            parts.append(f"a season of {season.period:.5g} steps ({reach})")
        taken = f"{self.name} has {' and '.join(parts)}, and the models read it without that. "
        return (taken * self.moves + "It drifts, as a random walk does." * self.drifts).strip()


def distances_from_neighbours(x: np.ndarray) -> np.ndarray:
    """How far each cell is from the median of the five around it, as in Hampel's filter."""
    distances, seen = np.zeros(len(x)), x[is_seen := ~np.isnan(x)]
    if len(seen):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(seen, 2, "reflect"), 5)
        distances[is_seen] = abs(seen - np.median(windows, axis=1))
    return distances
