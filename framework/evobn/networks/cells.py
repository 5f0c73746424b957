"""Where rows of data fall in a network's tables."""

from collections.abc import Iterator, Sequence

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
) -> Iterator[tuple[np.ndarray | slice, np.ndarray]]:
    """For each table, the rows that have its family and did not set its child, and their cells."""
    sizes, has_holes = data.cardinalities.tolist(), data.has_holes.tolist()
    absent = {v for v in np.flatnonzero(data.has_holes) if data.codes[v].max(initial=-1) < 0}
    for child, parents in enumerate(dag.parents):
        # A variable with one state is known even where its cell is empty.
        members = [member for member in (*parents, child) if sizes[member] > 1]
        if absent.intersection(members):  # as in most families of a query
            yield slice(0), np.empty(0, np.int32)
            continue
        gaps = [data.codes[member] < 0 for member in members if has_holes[member]]
        if is_set is not None and is_set[child].any():
            gaps.append(is_set[child])
        rows = np.flatnonzero(~np.any(gaps, axis=0)) if gaps else slice(None)
        yield rows, configurations(data.codes, members, sizes)[rows]


def logarithm(probabilities: np.ndarray) -> np.ndarray:
    """The natural logarithm, which is quietly -inf at 0.

    Args:
        probabilities: An array of them.
    """
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def weighted_sum(values: np.ndarray, data: Dataset) -> float:
    """Add up one value for each row, as often as the row counts."""
    weights = data.row_weights
    return float((values[weights > 0] * weights[weights > 0]).sum())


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
