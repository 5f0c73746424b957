"""A network for people: its models in words and as curves, its identities, and its states."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from evobn.data.spelling import text_of
from evobn.errors import DataError, notify
from evobn.models.descriptions import in_words
from evobn.models.terms import Equals
from evobn.networks.model import Model
from evobn.networks.samples import drawn_values

CURVE_POINTS, CURVE_ROWS = 41, 400
MOST_SPELLED = 12


def description(network: Model, child: int) -> str:
    """The form of a variable's local model, in a few sentences."""
    model = network.local(child)
    form = model.describe(network.variables, child)
    timed = network.timing.baseline_of.get(network.names[child]) if network.timing else None
    parts = timed[0].describe() if timed else "", form, guesswork(network, child, model.unseen)
    return " ".join(filter(None, parts))


def guesswork(network: Model, child: int, unseen: Sequence[Equals]) -> str:
    """Say which of its parents' states no row had beside it, if any."""
    if not unseen:
        return ""
    states = [spelled(network, {state.parent: state.value}) for state in unseen]
    if len(states) > 5:
        states[5:] = [f"{len(states) - 5} more states"]
    return f"At {in_words(states)}, {network.names[child]} rests on no rows, and is only a guess."


def identities_in_words(network: Model) -> list[str]:
    """A notice for each."""
    notices = []
    for child, (intercept, slopes, std) in network.identities.items():
        terms = [
            (f"{abs(b):.5g} × ".removeprefix("1 × ") + str(network.names[v]), b)
            for v, b in slopes.items()
        ]
        terms = [(f"{abs(intercept):.5g}", intercept)] * (abs(intercept) > std) + terms
        formula = "".join(
            f" {'−' if sign < 0 else '+'} {text}" for text, sign in terms
        ).removeprefix(" +")
        notices.append(
            f"An identity holds in every row: {network.names[child]} ={formula}. "
            "Drawn and filled cells keep it."
        )
    return notices


def spelled(network: Model, values: Mapping[int, float]) -> str:
    """Write coded states and numbers as `a = yes, b = 1.5`."""
    pairs = [
        f"{network.names[v]} = "
        + (text_of(x) if v in network.regressions else network.variables[v].states[int(x)])
        for v, x in values.items()
    ]
    rest = f" and {len(pairs) - MOST_SPELLED} more" if len(pairs) > MOST_SPELLED else ""
    return ", ".join(pairs[:MOST_SPELLED]) + rest


def curve(network: Model, child: int, parent: int) -> pd.DataFrame:
    """The child's mean or probabilities at each value of one parent, averaged over the others."""
    if parent not in network.dag.parents[child]:
        raise DataError(f"{network.names[parent]!r} is no parent of {network.names[child]!r}.")
    if unseen := [state for state in network.local(child).unseen if state.parent == parent]:
        notify(guesswork(network, child, unseen))
    values = drawn_values(network, CURVE_ROWS, 0, network.dag.parents[child])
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
    means, rows = network.local(child).expectations(given), max(map(len, given.values()))
    return np.broadcast_to(means, (len(means), rows)).reshape(len(means), points, -1).mean(axis=2)
