"""Adds the hidden variables that the user declares, as columns with no observed cell."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from evobn.data.dataset import MISSING, Dataset
from evobn.data.variable import Variable
from evobn.errors import DataError, listed

MOST_CONFIGURATIONS = 256


def with_hidden(data: Dataset, hidden: Mapping[Hashable, int]) -> Dataset:
    """Each has the states 1, 2, … A column of the same name must have been left out."""
    if not hidden:
        return data
    for name in hidden:
        if str(name) in map(str, data.names):
            raise DataError(
                f"{name!r} is a column of the table, so it cannot be hidden. Give the hidden "
                "variable another name, or drop the column."
            )
    if (count := np.prod(list(hidden.values()), dtype=float)) > MOST_CONFIGURATIONS:
        raise DataError(
            f"The hidden {listed(hidden)} have {count:,.0f} combinations of states, and the limit "
            f"is {MOST_CONFIGURATIONS}."
        )
    for name, states in hidden.items():
        if states > data.sample_size:
            raise DataError(f"The hidden {name!r} has {states} states, and the table fewer rows.")
    added = [
        Variable(name, tuple(str(state + 1) for state in range(states)), kind="hidden")
        for name, states in hidden.items()
    ]
    return replace(
        data,
        variables=(*data.variables, *added),
        codes=np.vstack([data.codes, np.full((len(added), data.rows), MISSING, np.int16)]),
        left_out={name: why for name, why in data.left_out.items() if name not in hidden},
    )


def hidden_in(data: Dataset) -> list[int]:
    """The numbers of the hidden variables, unless their states have been drawn."""
    kinds = (variable.kind for variable in data.variables)
    return [v for v, kind in enumerate(kinds) if kind == "hidden" and data.has_holes[v]]


def revealed(data: Dataset, states: np.ndarray | int) -> Dataset:
    """With states in the hidden columns.

    Args:
        states: `[hidden, row]`, or one state for all.
    """
    codes = data.codes.copy()
    codes[hidden_in(data)] = states
    return replace(data, codes=codes)
