"""Questions about many rows: their likelihoods, and the posterior of a variable in each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.spelling import text_of
from evobn.errors import DataError, notify
from evobn.networks.cells import known_cells, set_cells
from evobn.networks.discrete.inference import Inference
from evobn.networks.levels import with_new_units
from evobn.networks.model import Model
from evobn.networks.values import values_of


def log_probabilities(network: Model, data: Dataset) -> np.ndarray:
    """The log probability of each row's observed cells. It is given the past, and the unit."""
    if network.unit is not None:
        is_known = {network.names[-1]: data.codes[-1] >= 0}
        network, data = (
            with_new_units(network, data),
            replace(data, is_set={**data.is_set, **is_known}),
        )
    if network.timing:
        marks = np.ones(data.rows, bool)
        earlier = [*network.timing.sources(data.names), *network.timing.static]
        data = replace(data, is_set={**data.is_set, **dict.fromkeys(earlier, marks)})
    if network.models:
        from evobn.networks.numeric import blocks

        values, is_set = values_of(data, network.sizes == 0), set_cells(data)
        logs = blocks.log_probabilities(network, values, is_set)
        for name, shifts in data.shifts.items():  # a factor stretches the density
            if data.timing and data.timing.moving[name][0].is_factor:
                logs -= shifts * ~(np.isnan(data.numbers[name]) | data.is_set.get(name, False))
        return logs
    logs = known_logs(network, data)
    if data.has_holes.any():
        inference = Inference(network.layout, data.codes, is_set=set_cells(data))
        logs += inference.log_sums(network.log_tables).log_sums
        announce_sampling(inference)
    return logs


def known_logs(network: Model, data: Dataset) -> np.ndarray:
    """For each row, the log of the product of the tables in which it has no hole."""
    logs, starts = np.zeros(data.rows), network.layout.table_starts
    for child, rows, cells in known_cells(data, network.dag, set_cells(data)):
        logs[rows] += network.log_tables[starts[child] :].take(cells)
    return logs


def impossible_rows(network: Model, data: Dataset, log_sums: np.ndarray) -> np.ndarray:
    """The rows of probability 0, given what inference found of their holes."""
    logs = log_sums + known_logs(network, data) if network.has_zeros else log_sums
    return np.flatnonzero(logs == -np.inf)


def refuse_impossible_rows(network: Model, data: Dataset, rows: np.ndarray) -> None:
    """Name the first of some impossible rows, and a cell to blame if one table rules it out."""
    if not len(rows):
        return
    row, blame = data.take(rows[:1]), ""
    for child, _, cells in known_cells(row, network.dag):
        if not network.tables[child].take(cells).all():
            family = {v: int(row.codes[v, 0]) for v in (child, *network.dag.parents[child])}
            blame = f" It never has {spelled(network, family)}."
    others = f" So are {len(rows) - 1:,} more." if len(rows) > 1 else ""
    raise DataError(f"Row {rows[0] + 1:,} is impossible in this network.{blame}{others}")


def posteriors(network: Model, data: Dataset, target: int) -> np.ndarray:
    """For each row, the distribution of `target`, which they all lack.

    That of a number is given by its mean and its variance.
    """
    network = with_new_units(network, data)
    if network.models:
        from evobn.networks.numeric import blocks

        return blocks.expectations(
            network, values_of(data, network.sizes == 0), set_cells(data), target
        )
    inference = Inference(network.layout, data.codes, is_set=set_cells(data))
    found = inference.beliefs(network.log_tables, [target])
    refuse_impossible_rows(network, data, impossible_rows(network, data, found.log_sums))
    announce_sampling(inference)
    return found.beliefs


def spelled(network: Model, values: Mapping[int, float], most: int = 12) -> str:
    """Write coded states and numbers as `a = yes, b = 1.5`."""
    pairs = [
        f"{network.names[v]} = "
        + (text_of(own) if v in network.regressions else network.variables[v].states[int(own)])
        for v, own in values.items()
    ]
    rest = f" and {len(pairs) - most} more" if len(pairs) > most else ""
    return ", ".join(pairs[:most]) + rest


def announce_sampling(inference: Inference) -> None:
    """Tell the user if an answer is an estimate."""
    if inference.sampled:
        rows = f" for {inference.sampled:,} rows" if inference.sampled > 1 else ""
        notify(f"Exact inference{rows} is too large, so it was estimated by importance sampling.")
