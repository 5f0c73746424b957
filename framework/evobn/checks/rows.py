"""The rows that a network is checked on, and the rows that it draws in their place."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.resamples import MANY_UNITS, has_many_units, latest
from evobn.models.deviations import Deviations
from evobn.networks.cells import set_cells
from evobn.networks.model import values_of
from evobn.networks.network import Network

FEWEST_CHECKED, MOST_CHECKED, CHECKED_CELLS = 500, 5_000, 700_000
"""More rows would show only differences that are too small to matter."""
HELD_OUT = 1 / 3
COPIES = 4
"""Rows drawn for each row of the table."""


def most_rows(variables: int) -> int:
    """How many rows of a table so wide are checked."""
    return min(max(CHECKED_CELLS // variables, FEWEST_CHECKED), MOST_CHECKED)


def thinned(data: Dataset, rng: np.random.Generator) -> Dataset:
    """A sample of the observations, each in a row of its own if the weights count them."""
    most = most_rows(len(data.variables))
    are_counts = data.weights is not None and not (data.weights % 1).any()
    if are_counts and not data.sampling_weights and data.timeline is None:
        return data.split(min(most / data.sample_size, 1), rng)[1].repeated()
    if data.groups is not None and has_many_units(data.groups) and data.rows > most:
        data = data.split(max(most / data.rows, MANY_UNITS / (data.groups.max() + 1)), rng)[1]
    return data.take(np.sort(rng.choice(data.rows, min(most, data.rows), replace=False)))


def held_out(data: Dataset, network: Network, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """Rows to fit to and rows to test on. A network that knows its units is tested within them."""
    if network.unit is None or data.groups is None:
        return data.hold_out(HELD_OUT, rng)
    order = rng.permutation(data.rows) if data.timeline is None else data.timeline[1]
    is_held = latest(np.array([data.groups, order]), HELD_OUT)
    return data.take(np.flatnonzero(~is_held)), data.take(np.flatnonzero(is_held))


def worth_of_rows(data: Dataset, network: Network) -> np.ndarray:
    """For each variable, what a row is worth beside an independent one, given any levels."""
    if data.groups is None:
        return np.ones(len(data.variables))
    worths = Deviations(data.select(range(len(network.graph)))).worths
    return worths if network.unit is None else np.append(worths, 1)


@dataclass(frozen=True)
class CheckedRows:
    """Rows without holes, as local models read them."""

    values: np.ndarray
    is_given: np.ndarray
    """The cells that no model has to explain: the past, a unit's own, and what was set."""
    weights: np.ndarray
    worth: np.ndarray
    """As `worth_of_rows` gives it."""

    @classmethod
    def of(cls, data: Dataset, network: Network, worth: np.ndarray) -> Self:
        """Those of a completed table."""
        is_given = np.zeros(data.codes.shape, bool) | data.is_earlier[:, None]
        if network.unit is not None:
            is_given[[*np.flatnonzero(data.is_static), network.unit]] = True
        if (is_set := set_cells(data)) is not None:
            is_given |= is_set
        return cls(values_of(data, network.sizes == 0), is_given, data.row_weights, worth)

    def redrawn(self, network: Network, rng: np.random.Generator) -> Self:
        """Copies in which the given cells stay, and the network draws all others."""
        values, is_given = np.tile(self.values, COPIES), np.tile(self.is_given, COPIES)
        for v in network.dag.order():
            drawn = network.local(v).quantile(values, rng.random(values.shape[1:]))
            values[v] = np.where(is_given[v], values[v], drawn)
        return type(self)(values, is_given, np.tile(self.weights, COPIES), self.worth)

    def weights_of(self, variable: int) -> np.ndarray:
        """The weights, by their worth, and with 0 where the variable is given."""
        return self.weights * self.worth[variable] * ~self.is_given[variable]


def evidence(weights: np.ndarray) -> float:
    """How many independent rows the weights are worth: at most Kish's effective size."""
    total = float(weights.sum())
    return total and min(total, total**2 / float(np.square(weights).sum()))
