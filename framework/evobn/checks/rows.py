"""The rows that a network is checked on, and the rows that it draws in their place."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evobn.data.dataset import Dataset
from evobn.networks.cells import set_cells
from evobn.networks.network import Network
from evobn.networks.values import values_of

FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 500, 5_000, 700_000
"""More rows would show only differences that are too small to matter."""
COPIES = 4
"""Rows drawn for each row of the table."""


def most_rows(variables: int) -> int:
    """How many rows of a table so wide are checked."""
    return min(max(MOST_CELLS // variables, FEWEST_ROWS), MOST_ROWS)


def thinned(data: Dataset, rng: np.random.Generator) -> Dataset:
    """A sample of the observations, each in a row of its own if the weights count them."""
    most = most_rows(len(data.variables))
    are_counts = data.weights is not None and not (data.weights % 1).any()
    if are_counts and not data.sampling_weights and data.timeline is None:
        return data.split(min(most / data.sample_size, 1), rng)[1].repeated()
    return data.take(np.sort(rng.choice(data.rows, min(most, data.rows), replace=False)))


@dataclass(frozen=True)
class Rows:
    """Rows without holes, as local models read them."""

    values: np.ndarray
    is_given: np.ndarray
    """The cells that no model has to explain: the past, and what an experiment set."""
    weights: np.ndarray

    @classmethod
    def of(cls, data: Dataset, network: Network) -> Self:
        """Those of a completed table."""
        is_given = np.zeros(data.codes.shape, bool) | data.is_earlier[:, None]
        if (is_set := set_cells(data)) is not None:
            is_given |= is_set
        return cls(values_of(data, network.sizes == 0), is_given, data.row_weights)

    def redrawn(self, network: Network, rng: np.random.Generator) -> Self:
        """Copies in which the given cells stay, and the network draws all others."""
        values, is_given = np.tile(self.values, COPIES), np.tile(self.is_given, COPIES)
        for v in network.dag.order():
            drawn = network.local(v).quantile(values, rng.random(values.shape[1:]))
            values[v] = np.where(is_given[v], values[v], drawn)
        return type(self)(values, is_given, np.tile(self.weights, COPIES))

    def weights_of(self, variable: int) -> np.ndarray:
        """The weights, with 0 where the variable is given."""
        return self.weights * ~self.is_given[variable]


def evidence(weights: np.ndarray) -> float:
    """How many independent rows the weights are worth: at most Kish's effective size."""
    total = float(weights.sum())
    return total and min(total, total**2 / float(np.square(weights).sum()))
