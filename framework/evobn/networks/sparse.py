"""Tables that have far more cells than the data has rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evobn.networks.pseudo_counts import smoothed

MOST_DENSE_CELLS = 1 << 12
"""A larger table is sparse if under a quarter of its cells have data."""


@dataclass(frozen=True)
class SparseTable:
    """The counts that are not 0, and the prior, from which the probabilities follow."""

    height: int
    cells: np.ndarray
    """Each is `configuration * states + state`."""
    counts: np.ndarray
    prior: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """Configurations and states."""
        return self.height, len(self.prior)

    @property
    def size(self) -> int:
        """How many cells it stands for."""
        return self.height * len(self.prior)


Stored = np.ndarray | SparseTable


@dataclass(frozen=True)
class Expanded(Sequence[np.ndarray]):
    """An array for each variable. That of a sparse table is built when asked for, and not kept."""

    stored: tuple[Stored, ...]
    is_support: bool = False

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, place: Any) -> Any:
        stored = self.stored[place]
        if isinstance(stored, tuple):
            return Expanded(stored, self.is_support)
        if not isinstance(stored, SparseTable):
            return stored
        if self.is_support:
            return np.bincount(stored.cells // len(stored.prior), stored.counts, stored.height)
        counts = np.bincount(stored.cells, stored.counts, stored.size).reshape(stored.shape)
        return smoothed(counts, stored.prior)


def expanded(stored: Sequence[Stored], is_support: bool = False) -> Sequence[np.ndarray]:
    """A plain tuple, unless a table is sparse."""
    dense = tuple(table for table in stored if isinstance(table, np.ndarray))
    return dense if len(dense) == len(stored) else Expanded(tuple(stored), is_support)


def stored_forms(counts: np.ndarray, prior: np.ndarray) -> tuple[Stored, Stored]:
    """A table's probabilities and its support, as arrays or as one sparse table."""
    if counts.size <= MOST_DENSE_CELLS or counts.size <= 4 * np.count_nonzero(counts):
        return smoothed(counts, prior), counts.sum(axis=1)
    cells = np.flatnonzero(counts).astype(np.int32)
    return (table := SparseTable(len(counts), cells, counts.take(cells), prior)), table
