"""Questions about many rows: their likelihoods, a variable's posteriors, and their holes filled."""

from dataclasses import replace

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.variable import MISSING
from evobn.errors import DataError, notify
from evobn.networks.cells import known_cells, set_cells
from evobn.networks.descriptions import spelled
from evobn.networks.discrete.arrays import Inferred
from evobn.networks.discrete.inference import Inference
from evobn.networks.levels import with_new_units
from evobn.networks.model import Model, dataset_of
from evobn.networks.numeric.blocks import NumericRows
from evobn.networks.tilts import with_time


def log_probabilities(network: Model, data: Dataset) -> np.ndarray:
    """The log probability of each row's observed cells. It is given the past, and the unit."""
    given = [] if network.unit is None else [network.names[network.unit]]
    if network.timing:
        given += [*network.timing.sources(data.names), *network.timing.static]
    is_given = {name: data.codes[network.index(name)] >= 0 for name in given if name in data.names}
    data = replace(data, is_set={**data.is_set, **is_given})
    network, data = with_time(with_new_units(network, data), data)
    if network.models:
        logs = NumericRows(network, data).log_probabilities()
        for name, shifts in data.shifts.items():  # a factor stretches the density
            if data.timing and data.timing.moving[name][0].is_factor:
                logs -= shifts * ~(np.isnan(data.numbers[name]) | data.is_set.get(name, False))
        return logs
    logs = known_logs(network, data)
    if data.has_holes.any():
        logs += (inference := _inference(network, data)).log_sums(network.log_tables).log_sums
        announce_sampling(inference)
    return logs


def posteriors(network: Model, data: Dataset, target: int) -> np.ndarray:
    """For each row, the probabilities of `target`, which all lack, or its mean and variance."""
    network, data = with_time(with_new_units(network, data), data)
    if network.models:
        return NumericRows(network, data).moments(target)
    found = (inference := _inference(network, data)).beliefs(network.log_tables, [target])
    _refuse_impossible(network, data, _impossible(network, data, found))
    announce_sampling(inference)
    return found.beliefs


def completed(
    network: Model, data: Dataset, draw: bool, seed: int, wanted: list[int] | None = None
) -> Dataset:
    """The rows with the holes of the `wanted` variables filled, or else all of them.

    A row's holes are drawn together, or get the states that are likeliest together.
    """
    wanted = np.flatnonzero(data.has_holes).tolist() if wanted is None else wanted
    timed, rows = with_time(network := with_new_units(network, data), data)
    if timed.models:
        values = NumericRows(timed, rows, seed).filled(wanted, draw)[: len(network.variables)]
        filled = dataset_of(network.variables, network.sizes == 0, values)
        return replace(data, codes=filled.codes, numbers=filled.numbers)
    inference, logs = _inference(network, data, seed), network.log_tables
    found = inference.draws(logs, 1) if draw else inference.likeliest(logs, wanted)
    codes, impossible = (
        found.draws[:, 0] if draw else found.likeliest,
        _impossible(network, data, found),
    )
    if draw or not inference.sampled:
        _refuse_impossible(network, data, impossible)
        announce_sampling(inference)
    else:
        notify(
            f"Exact inference for {inference.sampled:,} of the rows is too large, so their states "
            "are likely together, but may not be the likeliest."
        )
        if len(impossible):  # where a split bucket led into a dead end
            codes[:, impossible] = completed(network, data, True, seed).codes[:, impossible]
    return replace(data, codes=codes, numbers={})


def without_cells(data: Dataset, variable: int) -> Dataset:
    """With nothing but holes in one variable."""
    codes = data.codes.copy()
    codes[variable] = MISSING
    numbers = {name: x for name, x in data.numbers.items() if name != data.names[variable]}
    return replace(data, codes=codes, numbers=numbers)


def known_logs(network: Model, data: Dataset) -> np.ndarray:
    """For each row, the log of the product of the tables in which it has no hole."""
    logs, starts = np.zeros(data.rows), network.layout.table_starts
    for child, (rows, cells) in enumerate(known_cells(data, network.dag, set_cells(data))):
        logs[rows] += network.log_tables[starts[child] :].take(cells)
    return logs


def announce_sampling(inference: Inference) -> None:
    """Tell the user if an answer is an estimate."""
    if inference.sampled:
        rows = f" for {inference.sampled:,} rows" if inference.sampled > 1 else ""
        notify(f"Exact inference{rows} is too large, so it was estimated by importance sampling.")


def _inference(network: Model, data: Dataset, seed: int = 0) -> Inference:
    return Inference(network.layout, data.codes, data.weights, seed=seed, is_set=set_cells(data))


def _impossible(network: Model, data: Dataset, found: Inferred) -> np.ndarray:
    """The rows of probability 0, given what inference found of their holes."""
    logs = found.log_sums + known_logs(network, data) if network.has_zeros else found.log_sums
    return np.flatnonzero(logs == -np.inf)


def _refuse_impossible(network: Model, data: Dataset, rows: np.ndarray) -> None:
    """Name the first of some impossible rows, and a cell to blame if one table rules it out."""
    if not len(rows):
        return
    row, blame = data.take(rows[:1]), ""
    for child, (_, cells) in enumerate(known_cells(row, network.dag)):
        if not network.tables[child].take(cells).all():
            family = {v: int(row.codes[v, 0]) for v in (child, *network.dag.parents[child])}
            blame = f" It never has {spelled(network, family)}."
    others = f" So are {len(rows) - 1:,} more." if len(rows) > 1 else ""
    raise DataError(f"Row {rows[0] + 1:,} is impossible in this network.{blame}{others}")
