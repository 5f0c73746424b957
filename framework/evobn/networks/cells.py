"""Where rows of data fall in a network's tables."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from evobn.data.dataset import Dataset
from evobn.graphs.dag import Dag


def configurations(codes: np.ndarray, members: Sequence[int], sizes: Sequence[int]) -> np.ndarray:
    """Number each row's configuration of `members`, with the last varying fastest."""
    index = np.zeros(codes.shape[1], dtype=np.int32)
    for member in members:
        index *= sizes[member]
        index += codes[member]
    return index


def known_cells(
    data: Dataset, dag: Dag, is_set: np.ndarray | None = None
) -> Iterator[tuple[int, np.ndarray | slice, np.ndarray]]:
    """For each table: its variable, the rows that have all its members, and their cells.

    A row in which the variable `is_set` is left out.
    """
    sizes, has_holes = data.cardinalities.tolist(), data.has_holes.tolist()
    is_absent = data.has_holes.copy()
    is_absent[is_absent] = data.codes[is_absent].max(axis=1, initial=-1) < 0
    for child, parents in enumerate(dag.parents):
        # A variable with one state is known even where its cell is empty.
        members = [member for member in (*parents, child) if sizes[member] > 1]
        if any(has_holes[member] and is_absent[member] for member in members):
            continue
        rows: np.ndarray | slice = slice(None)
        if holey := [member for member in members if has_holes[member]]:
            rows = np.flatnonzero(data.codes[holey].min(axis=0) >= 0)
        if is_set is not None and is_set[child].any():
            rows = np.arange(data.rows)[rows][~is_set[child, rows]]
        yield child, rows, configurations(data.codes, members, sizes)[rows]


def known_counts(data: Dataset, dag: Dag) -> Iterator[np.ndarray]:
    """Count each table in turn, on the rows that have all its members."""
    sizes, known = (
        data.cardinalities.tolist(),
        known_cells(data, dag, set_cells(data, for_fitting=True)),
    )
    counted = next(known, None)
    for child, size in enumerate(table_sizes(data, dag)):
        if counted and counted[0] == child:
            _, rows, cells = counted
            counts = np.bincount(cells, None if data.weights is None else data.weights[rows], size)
            counted = next(known, None)
        else:
            counts = np.zeros(size, int)
        yield counts.astype(float).reshape(-1, sizes[child])


def table_sizes(data: Dataset, dag: Dag) -> list[int]:
    """How many cells each table has."""
    sizes = data.cardinalities.tolist()
    return [prod(sizes[v] for v in (*parents, child)) for child, parents in enumerate(dag.parents)]


def logarithm(probabilities: np.ndarray) -> np.ndarray:
    """The natural logarithm, which is quietly -inf at 0.

    Args:
        probabilities: An array of them.
    """
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def weighted_sum(values: np.ndarray, data: Dataset) -> float:
    """Add up one value for each row, as often as the row counts."""
    if data.weights is None:
        return float(values.sum())
    return float((values[data.weights > 0] * data.weights[data.weights > 0]).sum())


def set_cells(data: Dataset, for_fitting: bool = False) -> np.ndarray | None:
    """`is_set[variable, row]`, if any cell was set by experiment.

    A variable that was set wherever it is seen, as a randomised treatment is, is still fitted.

    Args:
        for_fitting: Leave unmarked the variables that would otherwise have no row to be fitted on.
    """
    if not data.targets:
        return None
    is_set = np.zeros(data.codes.shape, bool)
    for target in data.targets:
        is_seen = data.codes[target] >= 0
        was_set = data.is_set[data.names[target]] & is_seen
        is_set[target] = was_set & (not for_fitting or (was_set != is_seen).any())
    return is_set
