"""The dependence between two variables, in the table and in the network's samples.

Each variable is read through a few features, and those of two variables are correlated. So one
measure serves numbers and categories, and sees a U-shaped curve as well as a rising one.
"""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from evobn.checks.check import ALPHA, PAIRS
from evobn.checks.rows import CheckedRows, evidence
from evobn.checks.variables import quantiles
from evobn.networks.network import Network

MOST_CORRELATED, MOST_TESTS, MOST_PAIRS = 1_500, 1_000, 200
MOST_STATES, FEWEST_IN_STATE = 8, 10
"""A category's features are its commonest states, with so many rows in and out of each."""


class Feature(NamedTuple):
    """A number for each row of the table, and for each drawn row."""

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
        if len(quantiles(x)) > 2:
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
