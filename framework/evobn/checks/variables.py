"""Each variable against the table: by itself, and given its parents on held-out rows."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from evobn.checks.rows import COPIES, CheckedRows, evidence
from evobn.networks.network import Network

SHARES = np.linspace(0.01, 0.99, 25)
DRAWS = 19
"""A number is ranked among so many draws, which gives it one of twenty ranks."""
LEVELS = np.linspace(0, 1, DRAWS + 2)


class Curve(NamedTuple):
    """The share of the rows at or below each point, or in each state, and the network's share."""

    at: Iterable[object]
    observed: np.ndarray
    expected: np.ndarray
    rows: float
    """The difference varies by chance as a share of so many rows does."""

    def test(self, tests: int) -> tuple[float, float]:
        """The largest difference, and Kolmogorov's p-value as one of so many tests."""
        distance = float(np.abs(self.observed - self.expected).max())
        return distance, min(float(scipy.special.kolmogorov(distance * self.rows**0.5)) * tests, 1)


def margin(network: Network, v: int, table: CheckedRows, drawn: CheckedRows) -> Curve:
    """On the cells that are not given."""
    both = [(rows.values[v], rows.weights_of(v)) for rows in (table, drawn)]
    size = evidence(table.weights_of(v)) / (1 + 1 / COPIES)
    if states := network.sizes[v]:
        observed, expected = (np.bincount(x.astype(int), w, states) / w.sum() for x, w in both)
        return Curve(network.variables[v].states, observed, expected, size)
    points = np.union1d(*(quantiles(x) for x, _ in both))
    observed, expected = (shares_up_to(points, x, w) for x, w in both)
    return Curve(points, observed, expected, size)


def quantiles(x: np.ndarray) -> np.ndarray:
    """Some distinct values that are spread over the rows."""
    return np.unique(np.sort(x)[(SHARES * len(x)).astype(int)])


def shares_up_to(points: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted distribution function of `x`."""
    between = np.bincount(points.searchsorted(x), weights, len(points) + 1)
    return between.cumsum()[:-1] / weights.sum()


def predictions(
    network: Network, rows: CheckedRows, fitted_rows: float, rng: np.random.Generator
) -> Iterator[tuple[int, tuple[float, float, Curve]]]:
    """The share explained, log-likelihood and calibration of each variable not always given.

    That share is R² or, for a category, Brier's skill score. The network saw `fitted_rows` others.
    """
    copies = np.tile(rows.values, DRAWS) if not network.sizes.all() else rows.values
    for v, x in enumerate(rows.values):
        if not (weights := rows.weights_of(v)).any():
            continue
        model: Any = network.local(v)
        if states := network.sizes[v]:
            truth = x == np.arange(states)[:, None]
            mean = np.broadcast_to(model.probabilities(rows.values), truth.shape)
            chance = (mean * truth).sum(axis=0)  # states rank from the likeliest down
            below, tied = (
                (mean * (mean > chance)).sum(axis=0),
                chance * (mean == chance).sum(axis=0),
            )
        else:
            truth, mean = x[None], model.mean(rows.values)
            draws = model.quantile(copies, rng.random(copies.shape[1:])).reshape(DRAWS, -1)
            if model.identity:  # its errors are only those of rounding
                draws = np.where(abs(draws - x) < 1e-4 * x.std(), x, draws)
            below, tied = np.array([(draws < x).sum(0), (draws == x).sum(0) + 1]) / (DRAWS + 1)
        # With ties broken at random, a right model's ranks are uniform, even on heaps.
        ranks = np.minimum(below + tied * rng.random(len(x)), 1)
        # The fit has its own chance errors, and more of them for more states.
        size = 1 / (1 / evidence(weights) + max(states - 1, 1) / fitted_rows)
        calibration = Curve(LEVELS, shares_up_to(LEVELS, ranks, weights), LEVELS, size)

        centre = np.average(truth, axis=1, weights=weights, keepdims=True)
        error, spread = (((truth - guess) ** 2).sum(axis=0) @ weights for guess in (mean, centre))
        logs = np.where(weights > 0, model.log_density(rows.values, x), 0)
        explained = 1 - error / spread if spread else np.nan
        yield v, (explained, np.average(logs, weights=weights), calibration)
