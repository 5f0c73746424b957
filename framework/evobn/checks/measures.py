"""A table against a network's predictions and samples: each variable, and then each pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy

from evobn.checks.check import ALPHA, PAIRS
from evobn.data.dataset import Dataset
from evobn.networks.cells import set_cells
from evobn.networks.model import values_of
from evobn.networks.network import Network

COPIES = 4
"""Rows drawn for each row of the table."""
SHARES = np.linspace(0.01, 0.99, 25)
DRAWS = 19
"""A number is ranked among so many draws, which gives it one of twenty ranks."""
LEVELS = np.linspace(0, 1, DRAWS + 2)
MOST_CORRELATED, MOST_TESTS, MOST_PAIRS = 1_500, 1_000, 200
MOST_STATES, FEWEST_IN_STATE = 8, 10
"""A category's features are its commonest states, with so many rows in and out of each."""


@dataclass(frozen=True)
class CheckedRows:
    """Rows without holes, as local models read them."""

    values: np.ndarray
    """Each variable's, and then any times."""
    is_given: np.ndarray
    """The cells that no model has to explain: the past, a unit's own, and what was set."""
    weights: np.ndarray
    worth: np.ndarray
    """For each variable, what a row is worth beside an independent one."""

    @classmethod
    def of(cls, data: Dataset, network: Network, worth: np.ndarray) -> Self:
        """Those of a completed table."""
        is_given = np.zeros(data.codes.shape, bool) | data.is_earlier[:, None]
        if network.unit is not None:
            is_given[[*np.flatnonzero(data.is_static), network.unit]] = True
        if (is_set := set_cells(data)) is not None:
            is_given |= is_set
        values = values_of(data, network.sizes == 0)
        values = values if data.ticks is None else np.vstack([values, data.ticks])
        return cls(values, is_given, data.row_weights, worth)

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
    points = np.union1d(*(_quantiles(x) for x, _ in both))
    observed, expected = (_shares_up_to(points, x, w) for x, w in both)
    return Curve(points, observed, expected, size)


def _quantiles(x: np.ndarray) -> np.ndarray:
    """Some distinct values that are spread over the rows."""
    return np.unique(np.sort(x)[(SHARES * len(x)).astype(int)])


def _shares_up_to(points: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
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
    for v, x in enumerate(rows.values[: len(network.variables)]):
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
        calibration = Curve(LEVELS, _shares_up_to(LEVELS, ranks, weights), LEVELS, size)

        centre = np.average(truth, axis=1, weights=weights, keepdims=True)
        error, spread = (((truth - guess) ** 2).sum(axis=0) @ weights for guess in (mean, centre))
        logs = np.where(weights > 0, model.log_density(rows.values, x), 0)
        explained = 1 - error / spread if spread else np.nan
        yield v, (explained, np.average(logs, weights=weights), calibration)


class Feature(NamedTuple):
    """A number for each row of the table, and for each drawn row.

    Correlating these serves numbers and categories alike, and sees a U-shaped curve too.
    """

    variable: int
    name: str
    sides: list[np.ndarray]


def pairs(network: Network, table: CheckedRows, drawn: CheckedRows) -> pd.DataFrame:
    """The pairs that differ most, each by its worst features. Those beyond chance come first."""
    by_variable = (_features(network, v, table, drawn) for v in range(len(network.graph)))
    in_turns = filter(None, chain.from_iterable(zip_longest(*by_variable)))
    features = list(islice(in_turns, MOST_CORRELATED))
    owners = np.array([feature.variable for feature in features], int)
    is_free = ~table.is_given[owners].all(axis=1, keepdims=True)
    is_tested = (owners[:, None] < owners) & (is_free | is_free.T)
    if not (tests := int(is_tested.sum())):
        return pd.DataFrame(columns=PAIRS)

    scores = [_standard(features, side, rows.weights) for side, rows in enumerate((table, drawn))]
    observed, expected = (x @ x.T for x in scores)
    gaps = np.where(is_tested, np.abs(observed - expected), -1)
    most = min(tests, MOST_TESTS)
    a, b = np.unravel_index(np.argpartition(-gaps, most - 1, axis=None)[:most], gaps.shape)

    # Rare states and long tails make a correlation vary more than the usual formula has it.
    spreads = [
        _spread(x[a] * x[b], rows.weights) for x, rows in zip(scores, (table, drawn), strict=True)
    ]
    variance = np.maximum(*spreads) * (1 / evidence(table.weights) + 1 / evidence(drawn.weights))
    variance /= np.minimum(table.worth[owners[a]], table.worth[owners[b]])
    z = gaps[a, b] / np.sqrt(variance + 1e-12)
    p = np.minimum(2 * scipy.special.ndtr(-z) * tests, 1)

    names = [network.names[v] for v in owners]
    rows = [
        (names[i], names[j], features[i].name, features[j].name, observed[i, j], expected[i, j])
        for i, j in zip(a, b, strict=True)
    ]
    worst = pd.DataFrame(rows, None, PAIRS[:-1], object).assign(p=p)
    worst = worst.iloc[np.lexsort([-gaps[a, b], p >= ALPHA])].drop_duplicates(["first", "second"])
    return worst.head(MOST_PAIRS).astype(dict.fromkeys(PAIRS[4:], float)).reset_index(drop=True)


def _features(
    network: Network, v: int, table: CheckedRows, drawn: CheckedRows
) -> Iterator[Feature]:
    variable, x = network.variables[v], table.values[v]
    if not network.sizes[v] or variable.kind == "ordered":
        ranks = [_ranks(rows.values[v], rows.weights) for rows in (table, drawn)]
        yield Feature(v, "rank", ranks)
        if len(_quantiles(x)) > 2:
            yield Feature(v, "extremeness", [np.abs(rank - 0.5) for rank in ranks])
    elif variable.kind != "hidden":
        counts = np.bincount(x.astype(int), minlength=network.sizes[v])
        for state in np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else MOST_STATES]:
            if FEWEST_IN_STATE <= counts[state] <= len(x) - FEWEST_IN_STATE:
                sides = [rows.values[v] == state for rows in (table, drawn)]
                yield Feature(v, f"= {variable.states[state]}", sides)


def _ranks(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted mid-ranks, from 0 to 1."""
    places = np.unique(x, return_inverse=True)[1]
    shares = np.bincount(places, weights) / weights.sum()
    return (shares.cumsum() - shares / 2)[places]


def _standard(features: list[Feature], side: int, weights: np.ndarray) -> np.ndarray:
    """`scores[feature, row]`, scaled so that the product of two adds up to their correlation."""
    shares = weights / weights.sum()
    scores = np.array([feature.sides[side] for feature in features], float)
    scores -= np.einsum("ij,j->i", scores, shares)[:, None]
    scores *= np.sqrt(shares)
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    return (scores / lengths.clip(1e-6)).astype(np.float32)  # a constant correlates with nothing


def _spread(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The variance that one row brings to each correlation, from the terms that add up to it."""
    shares = (weights / weights.sum()).astype(np.float32)
    terms -= terms.sum(axis=1, keepdims=True) * shares
    return np.einsum("ij,ij->i", terms, terms) / np.square(shares).sum()
