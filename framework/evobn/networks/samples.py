"""Rows drawn from a network."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.limits import check_shape
from evobn.data.preparing.codes import decode
from evobn.errors import DataError
from evobn.networks.cells import configurations
from evobn.networks.model import Model, dataset_of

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
    network: Model,
    rows: int,
    seed: int | list[int],
    only: Iterable[int] | None = None,
    known: Mapping[int, np.ndarray | float] = {},
    fixed: Collection[int] = (),
) -> np.ndarray:
    """`values[variable, row]` from any local models, for `only` some variables and their ancestors.

    The `known` ones are not drawn, and no identity may move those that are `fixed`.
    """
    rng, values = np.random.default_rng(seed), np.zeros((len(network.variables), rows))
    needed = range(len(values)) if only is None else set(network.ancestors(only))
    is_free = ~np.isin(np.arange(len(values)), list(fixed))
    for child in filter(needed.__contains__, network.order):
        if child in known:
            values[child] = known[child]
        else:
            for first in range(0, rows, BLOCK_ROWS):
                block = values[:, first : first + BLOCK_ROWS]
                block[child] = network.local(child).quantile(block, rng.random(block.shape[1:]))
        if child in network.identities:
            keep_identity(network, child, values, is_free)
    return values


def frame_of(network: Model, data: Dataset) -> pd.DataFrame:
    """Drawn rows for the user. A measurement that was in whole numbers has integers."""
    numbers = dict(data.numbers)
    for variable, model in network.regressions.items():
        x = numbers[name := network.names[variable]]
        if model.limits.is_whole and ((x == x.round()) & (np.abs(x) < 2**53)).all():
            numbers[name] = x.astype(np.int64)
    return decode(replace(data, numbers=numbers))


def keep_identity(network: Model, child: int, values: np.ndarray, is_free: np.ndarray) -> None:
    """Solve for the child or, where it is known or meets a bound, for a parent. `values` changes.

    `is_free[variable]` marks the cells that may change, for all the rows or for each.
    """
    intercept, slopes, _ = network.identities[child]
    weights = {child: -1.0} | {v: slopes[v] for v in reversed(slopes) if slopes[v]}
    for member in (v for v in weights if v in network.regressions):
        gap = intercept + sum(weight * values[v] for v, weight in weights.items())
        solved = network.regressions[member].limits.kept(values[member] - gap / weights[member])
        values[member] = np.where(is_free[member] & ~np.isnan(gap), solved, values[member])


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
