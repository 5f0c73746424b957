"""A local model for people: in words, and as a curve."""

import numpy as np
import pandas as pd

from evobn.errors import DataError, notify
from evobn.models.descriptions import in_words
from evobn.models.terms import Equals
from evobn.networks.model import Model
from evobn.networks.samples import drawn_values

CURVE_POINTS, CURVE_ROWS = 41, 400


def description(network: Model, child: int) -> str:
    """The form of a variable's local model, in a few sentences."""
    model = network.local(child)
    form = model.describe(network.variables, child)
    timed = network.timing.baseline_of.get(network.names[child]) if network.timing else None
    parts = timed[0].describe() if timed else "", form, guesswork(network, child, model.unseen)
    return " ".join(filter(None, parts))


def guesswork(network: Model, child: int, unseen: tuple[Equals, ...]) -> str:
    """Say which of its parents' states no row had beside it, if any."""
    states = [
        f"{network.names[own.parent]} = {network.variables[own.parent].states[int(own.value)]}"
        for own in unseen
    ]
    named = in_words([*states[:5], *[f"{len(states) - 5} more states"] * (len(states) > 5)])
    return f"At {named}, {network.names[child]} rests on no rows, and is only a guess." * bool(
        states
    )


def curve(network: Model, child: int, parent: int) -> pd.DataFrame:
    """The child's mean or probabilities at each value of one parent, averaged over the others."""
    if parent not in network.dag.parents[child]:
        raise DataError(f"{network.names[parent]!r} is no parent of {network.names[child]!r}.")
    if unseen := tuple(own for own in network.local(child).unseen if own.parent == parent):
        notify(guesswork(network, child, unseen))
    values = drawn_values(network, CURVE_ROWS, 0, network.ancestors(network.dag.parents[child]))
    grid, given = sweep(network, child, parent, values)
    is_number = parent in network.regressions
    index = (
        pd.Index(grid, name=network.names[parent]) if is_number else network.state_indexes[parent]
    )
    columns = pd.Index(["mean"]) if child in network.regressions else network.state_indexes[child]
    return pd.DataFrame(averages(network, child, given, len(grid)).T, index, columns)


def sweep(
    network: Model, child: int, parent: int, values: np.ndarray
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Points along one parent, and for each point all the drawn `values` of the other parents."""
    if parent in network.regressions:
        low, high = np.quantile(values[parent], [0.01, 0.99]).tolist()
        grid = np.linspace(low, high, CURVE_POINTS)
    else:
        grid = np.arange(float(network.sizes[parent]))
    given = {v: np.tile(values[v], len(grid)) for v in network.dag.parents[child]}
    return grid, given | {parent: grid.repeat(values.shape[1])}


def averages(network: Model, child: int, given: dict[int, np.ndarray], points: int) -> np.ndarray:
    """`means[state, point]` of a sweep. A measurement has one row, its mean."""
    each, rows = network.local(child).expectations(given), max(map(len, given.values()))
    return np.broadcast_to(each, (len(each), rows)).reshape(len(each), points, -1).mean(axis=2)
