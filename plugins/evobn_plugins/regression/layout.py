"""Lays out one family's terms: a parent's lines and curve, and the products of two parents."""

import numpy as np

from evobn.kit import ONE, Features, subroutine
from evobn_plugins.regression.least_squares import width_of


@subroutine
def keeps_to_line(features: Features, family: np.record, parent: int) -> bool:
    """A logged series' lags do, since any other form may hold a forecast at a record."""
    return bool(family.scale and features.series[parent] == features.series[family.child])


@subroutine
def lay_out(
    features: Features,
    family: np.record,
    parents: np.ndarray,
    terms: np.ndarray,
    factors: np.ndarray,
) -> int:
    """Make each parent a term, at first a line on the child's scale. Return the count of terms.

    Each state of a hidden parent always has slopes of its own.
    """
    factors[0, 0], factors[0, 1], width = features.starts[family.child] + family.scale, ONE, 1
    for place, parent in enumerate(parents):
        term, start, stop = terms[place], features.starts[parent], features.starts[parent + 1]
        term.first, term.fewest, term.lines = width, features.fewest[parent], features.lines[parent]
        if keeps_to_line(features, family, parent):
            start += term.lines - 1
            stop, term.fewest, term.lines = start + 1, 1, 1
        for feature in range(start, stop):
            factors[width, 0], factors[width, 1], width = feature, ONE, width + 1
        term.low = term.first + min(family.scale, term.lines - 1)
        term.high, term.stop = term.low + term.fewest, width
    count = len(parents)
    for place, b in enumerate(parents):
        for a in parents[:place]:
            if features.is_hidden[a] or features.is_hidden[b]:
                add_interaction(features, a, b, terms[: count + 1], factors)
                terms[count].lines, terms[count].high = 1, terms[count].stop
                count += 1
    return count


@subroutine
def add_interaction(
    features: Features, a: int, b: int, terms: np.ndarray, factors: np.ndarray
) -> None:
    """Make the last term the products of two parents' simplest forms: optional, and unused."""
    starts, fewest, term = features.starts, features.fewest, terms[-1]
    term.first = term.low = term.high = width = width_of(terms[: len(terms) - 1])
    for of_a in range(starts[a], starts[a] + fewest[a]):
        for of_b in range(starts[b], starts[b] + fewest[b]):
            factors[width, 0], factors[width, 1], width = of_a, of_b, width + 1
    term.stop, term.fewest, term.lines = width, width - term.first, 0


@subroutine
def drop_unused(terms: np.ndarray, factors: np.ndarray) -> None:
    """Close up the features beyond each term's present ones, to spare the work on them."""
    width = 1
    for place in range(len(terms)):
        term = terms[place]
        shift = term.first - width
        for feature in range(term.first, min(max(term.high, term.first + term.lines), term.stop)):
            factors[width, 0], factors[width, 1] = factors[feature, 0], factors[feature, 1]
            width += 1
        term.first, term.stop = term.first - shift, width
        term.low, term.high = term.low - shift, term.high - shift
