"""Rows drawn from a network."""

from __future__ import annotations

from collections.abc import Collection
from numbers import Integral

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.limits import check_shape
from evobn.errors import DataError
from evobn.networks.cells import configurations
from evobn.networks.identities import keep_identity
from evobn.networks.model import Model
from evobn.networks.values import dataset_of

BLOCK_ROWS = 1 << 15
"""Rows are drawn this many at a time, so that the work stays in the cache."""
FEW_STATES = 8


def sample(network: Model, rows: int, seed: int) -> Dataset:
    """Draw each variable after its parents."""
    check_whole("number of rows", rows)
    check_whole("seed", seed)
    check_shape(max(rows, 1), len(network.variables))
    if network.models:
        return dataset_of(network.variables, network.sizes == 0, drawn_values(network, rows, seed))
    rng, sizes = np.random.default_rng(seed), [table.shape[1] for table in network.stored]
    codes = np.zeros((len(sizes), rows), dtype=np.int16)
    for child in network.dag.order():
        edges = network.tables[child].cumsum(axis=1)
        edges /= edges[:, -1:]  # exactly 1 from the last state that is possible
        for first in range(0, rows, BLOCK_ROWS):
            block = codes[:, first : first + BLOCK_ROWS]
            given = configurations(block, network.dag.parents[child], sizes).astype(np.intp)
            block[child] = _states(edges, given, rng.random(len(given)))
    return Dataset(network.variables, codes)


def drawn_values(
    network: Model, rows: int, seed: int, only: Collection[int] | None = None
) -> np.ndarray:
    """`values[variable, row]` from any local models. `only` must hold its members' parents."""
    rng, values = np.random.default_rng(seed), np.zeros((len(network.variables), rows))
    for child in network.order if only is None else filter(set(only).__contains__, network.order):
        for first in range(0, rows, BLOCK_ROWS):
            block = values[:, first : first + BLOCK_ROWS]
            block[child] = network.local(child).quantile(block, rng.random(block.shape[1:]))
        if child in network.identities:
            keep_identity(network, child, values, np.ones(len(values), bool))
    return values


def check_whole(what: str, number: object) -> None:
    """Refuse anything but 0, 1, 2, …"""
    if not isinstance(number, Integral) or number < 0:
        raise DataError(f"The {what} is {number!r}. It must be a whole number, 0 or more.")


def _states(edges: np.ndarray, given: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """How many edges, in the `given` row, each quantile has passed."""
    size = edges.shape[1]
    if size <= FEW_STATES:
        states = np.zeros(len(given), np.int8)
        for column in edges.T[:-1]:
            states += (quantiles >= column.take(given)).view(np.int8)
        return states
    first = given * size
    places, left = first.copy(), size
    while left > 1:  # a binary search in every row at once
        half = left // 2
        places += half * (quantiles >= edges.take(places + (half - 1)))
        left -= half
    return places - first
