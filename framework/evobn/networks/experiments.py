"""Cells that an experiment set, but that nobody recorded. Their own models say nothing of them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evobn.data.dataset import MISSING, Dataset
from evobn.errors import DataError
from evobn.graphs.adjustment import descendants
from evobn.graphs.dag import Dag
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Limits
from evobn.networks.model import Model, Node, nodes_of, rebuilt
from evobn.networks.rows import completed
from evobn.networks.samples import drawn_values


def without_unrecorded_effects(dag: Dag, data: Dataset) -> Dataset:
    """For a fit: with holes below such cells, so that EM has no need to guess them."""
    if not (is_unrecorded := _unrecorded(data)).any():
        return data
    is_hole = data.codes == MISSING
    for target, rows in zip(data.targets, is_unrecorded, strict=True):
        if not data.is_given[target]:  # or else its model is that of the values that were set
            is_hole[list(descendants(dag, [target]))] |= rows
    is_hole &= ~is_hole.all(axis=1, keepdims=True)  # a column must keep some cells
    numbers = {
        name: np.where(is_hole[data.names.index(name)], np.nan, x)
        for name, x in data.numbers.items()
    }
    return replace(data, codes=np.where(is_hole, MISSING, data.codes), numbers=numbers)


def with_unrecorded_filled(network: Model, data: Dataset, draw: bool, seed: int) -> Dataset:
    """Fill just those cells, from their effects and from the values set in other rows."""
    if not _unrecorded(data).any():
        return data
    codes, numbers = data.codes.copy(), {name: x.copy() for name, x in data.numbers.items()}
    for rows, targets, as_set in _parts(network, data):
        with suppress(DataError):  # an impossible row is named when the whole table is filled
            filled = completed(as_set, data.take(rows), draw, seed + 1, targets)
            codes[np.array(targets)[:, None], rows] = filled.codes[targets]
            for name in (data.names[v] for v in targets if v in network.regressions):
                numbers[name][rows] = filled.numbers[name]
    return replace(data, codes=codes, numbers=numbers)


def for_each_row(
    answer: Callable[[Model, Dataset], np.ndarray], network: Model, data: Dataset
) -> np.ndarray:
    """The rows' answers, each by the network as that row's unrecorded settings have left it."""
    answers = answer(network, data)
    for rows, _, as_set in _parts(network, data):
        answers[rows] = answer(as_set, data.take(rows))
    return answers


def _parts(network: Model, data: Dataset) -> Iterator[tuple[np.ndarray, list[int], Model]]:
    """The rows that lack the same settings, those targets, and the network that suits them."""
    if not (is_unrecorded := _unrecorded(data)).any():
        return
    for pattern in np.unique(is_unrecorded[:, is_unrecorded.any(axis=0)].T, axis=0):
        targets, nodes = np.compress(pattern, data.targets).tolist(), nodes_of(network)
        for target in targets:
            nodes[target] = _as_set(network, data, target)
        tilts = {name: x for name, x in network.tilts.items() if network.index(name) not in targets}
        rows = np.flatnonzero((pattern == is_unrecorded.T).all(axis=1))
        yield rows, targets, replace(rebuilt(network, nodes), tilts=tilts)


def _unrecorded(data: Dataset) -> np.ndarray:
    """`[target, row]`."""
    return np.array([data.is_set[data.names[v]] & (data.codes[v] == MISSING) for v in data.targets])


def _as_set(network: Model, data: Dataset, target: int) -> Node:
    """Without parents, and distributed as its recorded settings, with one vague row besides."""
    variable = network.variables[target]
    is_recorded = data.is_set[variable.name] & (data.codes[target] != MISSING)
    if target not in network.regressions:
        size = len(variable.states)
        counts = np.bincount(data.codes[target, is_recorded], minlength=size) + 1 / size
        return Node(variable, (), counts[None] / counts.sum())
    recorded, usual = data.column(target)[is_recorded], drawn_values(network, 500, 0, [target])
    weights = np.append(np.ones(len(recorded)), np.full(500, 1 / 500))
    mean = np.average(cells := np.append(recorded, usual[target]), weights=weights)
    std = np.average((cells - mean) ** 2, weights=weights) ** 0.5
    limits = network.regressions[target].limits
    limits = limits if (limits.kept(recorded) == recorded).all() else Limits()
    return Node(variable, (), replace(LinearGaussian.of(mean, {}, std or 1.0), limits=limits))
