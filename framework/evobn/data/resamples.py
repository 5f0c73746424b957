"""Draws of rows that keep each experiment's share, and keep together the rows that belong so."""

from collections.abc import Callable

import numpy as np

MOST_SINGLE_DRAWS = 10_000_000
MANY_UNITS = 10
"""A panel of so many is drawn unit by unit."""
SMALLEST_STRATUM = 5
"""Smaller experiments are drawn from as one, since each alone would hardly vary."""


def stratified(
    draw: Callable[[np.ndarray], np.ndarray],
    blocks: np.ndarray,
    masks: list[np.ndarray],
    frequencies: np.ndarray | None,
) -> np.ndarray:
    """How often each row is drawn, when each experiment's blocks are drawn from by themselves.

    Args:
        draw: From the frequencies of some blocks to how often each is drawn.
        blocks: The block of each row, numbered from 0.
        masks: Blocks are of one experiment if the same of these are true somewhere in them.
        frequencies: How many observations each block stands for, if not one.
    """
    experiments = np.zeros(blocks.max(initial=-1) + 1, np.int64)
    for mask in masks:
        experiments = renumbered(2 * experiments + (np.bincount(blocks, mask) > 0))
    times = np.ones(len(experiments)) if frequencies is None else frequencies.astype(float)
    experiments[(np.bincount(experiments, times) < SMALLEST_STRATUM)[experiments]] = -1
    for experiment in np.unique(experiments):
        times[experiments == experiment] = draw(times[experiments == experiment])
    return times[blocks]


def with_replacement(rng: np.random.Generator, frequencies: np.ndarray) -> np.ndarray:
    """Draw as many observations as there are."""
    size = max(round(frequencies.sum()), 1)
    if size > MOST_SINGLE_DRAWS or (frequencies % 1).any():
        return rng.multinomial(size, frequencies / frequencies.sum())
    drawn = _owners(frequencies)[rng.integers(size, size=size)]
    return np.bincount(drawn, minlength=len(frequencies))


def random_share(share: float, rng: np.random.Generator, frequencies: np.ndarray) -> np.ndarray:
    """Draw a share of the observations. The frequencies must be whole."""
    if (size := int(frequencies.sum())) > MOST_SINGLE_DRAWS:
        return rng.binomial(frequencies.astype(np.int64), share)
    is_drawn = rng.permutation(size) < round(share * size)
    return np.bincount(_owners(frequencies), is_drawn, len(frequencies))


def renumbered(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without a gap."""
    return np.asarray(((np.bincount(groups) > 0).cumsum() - 1)[groups])


def has_many_units(units: np.ndarray) -> bool:
    """Whether there are enough units for a draw of whole ones."""
    return int(np.count_nonzero(np.bincount(units))) >= MANY_UNITS


def blocks_in_time(timeline: np.ndarray, lags: int, rng: np.random.Generator) -> np.ndarray:
    """Number each row's block: its unit if there are many, or else a stretch of its unit's steps.

    A stretch has the cube root of the rows, the usual rate for a block bootstrap.
    """
    units, steps = timeline
    if not has_many_units(units):
        length = max(round(len(steps) ** (1 / 3)), lags + 1)
        stretches = (steps + rng.integers(length)) // length
        units = units * (stretches.max() + 1) + stretches
    return np.unique(units, return_inverse=True)[1]


def latest(timeline: np.ndarray, share: float) -> np.ndarray:
    """True for that share of each unit's rows which comes last."""
    units, steps = timeline
    order, sizes = np.lexsort((-steps, units)), np.bincount(units)
    from_last = np.empty(len(units), int)
    from_last[order] = np.arange(len(units)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.asarray(from_last < (share * sizes).round()[units])


def _owners(frequencies: np.ndarray) -> np.ndarray:
    """The block of each observation, so that a table with repeated rows gets the same draws."""
    return np.arange(len(frequencies)).repeat(frequencies.astype(np.int64))
