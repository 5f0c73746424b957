"""Lays out one family's terms: a parent's lines and curve, and the products of two parents."""

import numpy as np

from evobn.kit import ONE, Features, Prices, subroutine
from evobn_plugins.regression.least_squares import FIRST, HIGH, LINES, LOW, STOP
from evobn_plugins.score_tests import MOST_PRODUCTS, interaction_promise

MOST_INTERACTIONS = 8
ROOM_FOR_PRODUCTS = 2 * MOST_PRODUCTS


@subroutine
def keeps_to_line(features: Features, child: int, scale: int, parent: int) -> bool:
    """A logged series' lags do, since any other form may hold a forecast at a record."""
    return bool(scale and features.series[parent] == features.series[child])


@subroutine
def lay_out(
    features: Features,
    child: int,
    scale: int,
    parents: np.ndarray,
    terms: np.ndarray,
    factors: np.ndarray,
) -> int:
    """Make each parent a term, at first a line on the child's scale. Return the count of terms.

    Each state of a hidden parent always has slopes of its own.
    """
    factors[0, 0], factors[0, 1], width = features.starts[child] + scale, ONE, 1
    for place, parent in enumerate(parents):
        first, start, stop = width, features.starts[parent], features.starts[parent + 1]
        fewest, lines = features.fewest[parent], features.lines[parent]
        if keeps_to_line(features, child, scale, parent):
            start += lines - 1
            stop, fewest, lines = start + 1, 1, 1
        for feature in range(start, stop):
            factors[width, 0], factors[width, 1], width = feature, ONE, width + 1
        low = first + min(scale, lines - 1)
        _set(terms[place], (first, width, fewest, lines, low, low + fewest))
    count = len(parents)
    for place, b in enumerate(parents):
        for a in parents[:place]:
            if features.is_hidden[a] or features.is_hidden[b]:
                _add_product(features, a, b, 1, terms, count, factors)
                count += 1
    return count


@subroutine
def weigh_pairs(
    features: Features,
    prices: Prices,
    parents: np.ndarray,
    residuals: np.ndarray,
    promises: np.ndarray,
) -> float:
    """Write each pair's promise, and return the largest. The second row of `residuals` is spare."""
    best = -np.inf
    for later, b in enumerate(parents):
        for place, a in enumerate(parents):
            own = -np.inf
            if place < later:
                own = interaction_promise(
                    features, residuals[:1], a, b, prices.parameter / 2, residuals[1]
                )
            promises[later * len(parents) + place], best = own, max(own, best)
    return best


@subroutine
def offer_interactions(
    features: Features,
    prices: Prices,
    parents: np.ndarray,
    promises: np.ndarray,
    terms: np.ndarray,
    count: int,
    factors: np.ndarray,
) -> int:
    """Add an optional term for each of the pairs of most promise. Return the new count."""
    pairs, most = len(parents) ** 2, width_of(terms[:count]) + ROOM_FOR_PRODUCTS
    for _ in range(MOST_INTERACTIONS):
        best = 0
        for pair in range(pairs):
            best = pair if promises[pair] > promises[best] else best
        if promises[best] <= prices.interaction / 2:
            break
        a, b, promises[best] = parents[best % len(parents)], parents[best // len(parents)], -np.inf
        if width_of(terms[:count]) + features.fewest[a] * features.fewest[b] <= most:
            _add_product(features, a, b, 0, terms, count, factors)
            count += 1
    return count


@subroutine
def drop_unused(terms: np.ndarray, factors: np.ndarray) -> None:
    """Close up the features beyond each term's present ones, to spare the work on them."""
    width = 1
    for place in range(len(terms)):
        term = terms[place]
        first, shift = term[FIRST], term[FIRST] - width
        for feature in range(first, min(max(term[HIGH], first + term[LINES]), term[STOP])):
            factors[width, 0], factors[width, 1], width = (
                factors[feature, 0],
                factors[feature, 1],
                width + 1,
            )
        term[FIRST], term[STOP], term[LOW], term[HIGH] = (
            first - shift,
            width,
            term[LOW] - shift,
            term[HIGH] - shift,
        )


@subroutine
def width_of(terms: np.ndarray) -> int:
    """How many features they have, with the child."""
    return int(terms[-1, STOP]) if len(terms) else 1


@subroutine
def _add_product(
    features: Features,
    a: int,
    b: int,
    lines: int,
    terms: np.ndarray,
    count: int,
    factors: np.ndarray,
) -> None:
    """Without `lines` it is optional, and begins unused."""
    starts, fewest = features.starts, features.fewest
    first = width = width_of(terms[:count])
    for one in range(starts[a], starts[a] + fewest[a]):
        for other in range(starts[b], starts[b] + fewest[b]):
            factors[width, 0], factors[width, 1], width = one, other, width + 1
    _set(terms[count], (first, width, width - first, lines, first, width if lines else first))


@subroutine
def _set(term: np.ndarray, fields: tuple[int, ...]) -> None:
    for place in range(len(fields)):
        term[place] = fields[place]
