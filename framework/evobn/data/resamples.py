"""Draws of rows that keep each experiment's share, and keep together the rows that belong so."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

MOST_SINGLE_DRAWS = 10_000_000
MANY_UNITS = 10
"""A panel of so many is drawn unit by unit."""
SMALLEST_STRATUM = 5
"""Smaller experiments are drawn from as one, since each alone would hardly vary."""


@dataclass(frozen=True)
class Strata:
    """The blocks of a table, which are drawn whole, and the experiment that each is part of."""

    blocks: np.ndarray
    """The block of each row, numbered from 0."""
    experiments: np.ndarray
    """The experiment of each block."""
    frequencies: np.ndarray | None
    """How many observations each block stands for, if not one."""

    @classmethod
    def of(
        cls, blocks: np.ndarray, masks: list[np.ndarray], frequencies: np.ndarray | None = None
    ) -> "Strata":
        """Blocks are of one experiment if the same `masks` are true somewhere in them."""
        experiments = np.zeros(blocks.max(initial=-1) + 1, np.int64)
        for mask in masks:
            experiments = renumbered(2 * experiments + (np.bincount(blocks, mask) > 0))
        is_small = np.bincount(experiments, frequencies) < SMALLEST_STRATUM
        return cls(blocks, np.where(is_small[experiments], -1, experiments), frequencies)

    def with_replacement(self, rng: np.random.Generator) -> np.ndarray:
        """How often each row is drawn, when each experiment gives as many blocks as it has."""
        times = np.zeros(len(self.experiments))
        for members, own in self._each():
            size = max(round(own.sum()), 1)
            if size <= MOST_SINGLE_DRAWS and not (own % 1).any():
                drawn = _owners(own)[rng.integers(size, size=size)]
                times[members] = np.bincount(drawn, minlength=len(own))
            else:
                times[members] = rng.multinomial(size, own / own.sum())
        return times[self.blocks]

    def share(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """How often each row is in a random share of each experiment. Frequencies must be whole."""
        times = np.zeros(len(self.experiments))
        for members, own in self._each():
            if (size := int(own.sum())) <= MOST_SINGLE_DRAWS:
                is_drawn = rng.permutation(size) < round(share * size)
                times[members] = np.bincount(_owners(own), is_drawn, len(own))
            else:
                times[members] = rng.binomial(own.astype(np.int64), share)
        return times[self.blocks]

    def _each(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for experiment in np.unique(self.experiments):
            (members,) = np.nonzero(self.experiments == experiment)
            own = np.ones(len(members)) if self.frequencies is None else self.frequencies[members]
            yield members, own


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
