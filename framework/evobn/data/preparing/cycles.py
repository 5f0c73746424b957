"""Finds a cycle of any length that several series share, as a line in their spectra."""

from collections.abc import Mapping
from functools import cache
from math import log

import numpy as np

from evobn.data.baselines import harmonics
from evobn.data.preparing.autoregressions import MOST_HARMONICS, Autoregression
from evobn.data.preparing.unit_roots import EXACT, slopes

FEWEST_REPEATS = 3
"""How often the table must span a period that is a guess."""
SPECTRUM_SIZE, FINENESS = 1 << 18, 16
"""The most frequencies to try: in all, and from one of Fourier's to the next."""
NEIGHBOURS = 10
"""So many of Fourier's frequencies on either side show the noise around one."""


def shared_line(series: Mapping[Autoregression, Mapping[float, int]]) -> float | None:
    """The period of the wave that stands out most in two series or more.

    Each series comes with the periods that are settled for it, and their numbers of harmonics.
    """
    ticks = next(iter(series)).windows.schedule.ticks
    if not 4 * NEIGHBOURS <= (steps := int(np.ptp(ticks)) + 1) <= SPECTRUM_SIZE // 4:
        return None
    fineness = min(SPECTRUM_SIZE // steps, FINENESS)
    frequencies = np.fft.rfftfreq(fineness * steps)

    @cache
    def is_near(period: float) -> np.ndarray:
        """Where a season that changes a little has lines: at most a tenth of the frequencies."""
        orders = frequencies * period
        return np.asarray(
            abs(orders - orders.round().clip(1, MOST_HARMONICS)) < min(2 * period / steps, 0.05)
        )

    gains, sharers = np.zeros((2, len(frequencies)))
    for y, settled in series.items():
        worth = _heights(y, settled, steps, fineness) - log(steps)  # about a wave's gain in BIC
        for period in settled:
            worth[is_near(period)] = 0
        gains, sharers = gains + worth.clip(0), sharers + (worth > 0)
    gains[(gains < np.roll(gains, 1)) | (gains < np.roll(gains, -1))] = 0  # a slope is no line
    gains[(frequencies < FEWEST_REPEATS / steps) | (sharers < 2)] = 0
    return float(1 / frequencies[gains.argmax()]) if gains.max() > log(steps) else None


def purity(y: Autoregression, period: float) -> float:
    """The share of the variance of a series' changes that one wave has."""
    ticks, changes = y.changes()
    heights = harmonics(ticks, period, 1) @ changes
    return float(2 * heights @ heights / len(ticks) ** 2 / (changes.var() or 1))


def _heights(
    y: Autoregression, settled: Mapping[float, int], steps: int, fineness: int
) -> np.ndarray:
    """The periodogram of its changes, over the noise around each frequency.

    So the broad hump of a swing that dies down, which its lags explain, is no line. The settled
    waves are taken out first, or their side lobes would hide a weaker line.
    """
    ticks, changes = y.changes()
    if waves := [harmonics(ticks, period, count) for period, count in settled.items()]:
        changes = changes - slopes(np.vstack([*waves, changes])) @ np.vstack(waves)
    sums = np.bincount((ticks - y.windows.schedule.ticks.min()).round().astype(int), changes)
    power = abs(np.fft.rfft(sums, fineness * steps)) ** 2
    around = np.pad(power[::fineness], NEIGHBOURS, "reflect")
    noise = np.median(np.lib.stride_tricks.sliding_window_view(around, 2 * NEIGHBOURS + 1), 1)
    noise = np.interp(np.arange(len(power)), np.arange(len(noise)) * fineness, noise) / log(2)
    return np.asarray(power / (noise + EXACT * y.filled.var() * len(ticks)))
