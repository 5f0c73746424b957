"""Least squares by the sweep operator, with each term in the form that pays best.

A term is a row of integers. Its features are `FIRST:STOP`, of which it now uses `LOW:HIGH`.
Feature 0 is the child.
"""

from math import log
from typing import NamedTuple

import numpy as np

from evobn.kit import Prices, subroutine
from evobn_plugins.loops import vectorised

FIRST, STOP, FEWEST, LINES, LOW, HIGH = range(6)
"""An optional interaction has no `LINES`, and may use none of its features."""
EXACT = 1e-10
"""With less than this share of its variance left, a feature is a function of the others."""
DISTINCT = 0.05
"""A feature of a curve or an interaction needs this share of its variance to itself. Else its slope
and others would cancel in the rows, and blow up wherever a sample leaves them."""
MOST_ROUNDS = 3


class Fit(NamedTuple):
    """One family's features, regressed on those of them that are members."""

    swept: np.ndarray
    """Their covariances, swept on the members. So row 0 has the members' slopes, and begins with
    the variance that is left."""
    variances: np.ndarray
    is_member: np.ndarray
    block: np.ndarray
    """Room for the child and one term, to try that term's forms."""


@subroutine
def select_forms(fit: Fit, terms: np.ndarray, width: int, size: float, prices: Prices) -> float:
    """Give each term in turn its best form. Return the gain over no parents, less the prices."""
    for place in range(len(terms)):
        _adopt(fit, terms[place], width)
    for _ in range(MOST_ROUNDS):
        changes = 0
        for place in range(len(terms)):
            if _reform(fit, terms[place], _rank(fit, width), size, prices):
                _adopt(fit, terms[place], width)
                changes += 1
        if changes == 0 or len(terms) == 1:
            break
    return _gain(fit, fit.swept[0, 0], _rank(fit, width), size) - price_of(terms, prices)


@subroutine
def price_of(terms: np.ndarray, prices: Prices) -> float:
    """Of the terms in their present forms."""
    total = 0.0
    for place in range(len(terms)):
        total += _price(terms[place], terms[place, HIGH] - terms[place, LOW], prices)
    return total


@subroutine
def drop_term(
    fit: Fit, term: np.ndarray, width: int, size: float, prices: Prices, least: float
) -> float:
    """Return a term's gain less its price, and take it out of the fit if that is under `least`."""
    exact, high = EXACT * fit.variances[0], term[HIGH]
    left, term[HIGH] = max(fit.swept[0, 0], exact), term[LOW]
    _adopt(fit, term, width)
    worth = size / 2 * log(max(fit.swept[0, 0], exact) / left)
    worth -= _price(term, high - term[LOW], prices)
    if worth >= least:
        term[HIGH] = high
        _adopt(fit, term, width)
    return worth


@subroutine
def least_variance(fit: Fit, width: int) -> float:
    """What an identity is given, for lack of any noise.

    It grows with the slopes, so that the likelihood is the same whichever member is the child.
    """
    total = fit.variances[0]
    for feature in range(1, width):
        total += fit.is_member[feature] * fit.swept[0, feature] ** 2 * fit.variances[feature]
    return float(2 * EXACT * total)


@subroutine
def _reform(fit: Fit, term: np.ndarray, rank: int, size: float, prices: Prices) -> bool:
    """Try its forms on a copy of its part of the matrix. Say whether another is best."""
    swept, variances, is_member, block = fit
    first, count = term[FIRST], term[STOP] - term[FIRST]
    for a in range(count + 1):
        for b in range(count + 1):
            block[a, b] = swept[(first + a - 1) * (a > 0), (first + b - 1) * (b > 0)]
    for place in range(1, count + 1):
        if is_member[first + place - 1]:
            _sweep(block, place, count + 1, -1.0)
            rank -= 1

    best, low, high = -np.inf, first, first + term[FEWEST]
    if term[LINES] == 0:
        best, high = _gain(fit, block[0, 0], rank, size), first
    elif term[LINES] == 2 and block[2, 2] > 10 * EXACT:
        left = block[0, 0] - block[0, 2] ** 2 / block[2, 2]
        best, low, high = _gain(fit, left, rank + 1, size) - prices.parameter, first + 1, first + 2
    for used in range(1, count + 1):
        variance = variances[first + used - 1]
        is_optional = used > max(term[FEWEST], term[LINES]) or term[LINES] == 0
        if block[used, used] > 10 * EXACT * variance + 1e-12:
            if is_optional and block[used, used] < DISTINCT * variance:
                break
            _eliminate(block, used, count + 1)
            rank += 1
        if used >= term[FEWEST]:
            gain = _gain(fit, block[0, 0], rank, size) - _price(term, used, prices)
            if gain > best + 1e-9:
                best, low, high = gain, first, first + used
    has_changed = low != term[LOW] or high != term[HIGH]
    term[LOW], term[HIGH] = low, high
    return bool(has_changed)


@subroutine
def _adopt(fit: Fit, term: np.ndarray, width: int) -> None:
    """Make just the features that it uses members, but for those that the others hold already."""
    swept, variances, is_member, _ = fit
    for feature in range(term[FIRST], term[STOP]):
        if is_member[feature] and not term[LOW] <= feature < term[HIGH]:
            _sweep(swept, feature, width, -1.0)
            is_member[feature] = False
    for feature in range(term[LOW], term[HIGH]):
        if (
            not is_member[feature]
            and swept[feature, feature] > 10 * EXACT * variances[feature] + 1e-12
        ):
            _sweep(swept, feature, width, 1.0)
            is_member[feature] = True


@vectorised
def _sweep(matrix: np.ndarray, pivot: int, width: int, sign: float) -> None:
    """Take a feature into the regression or, with a `sign` of -1, out of it."""
    own = matrix[pivot]
    inverse = 1 / own[pivot]
    for a in range(width):
        if a != pivot:
            row, factor = matrix[a], own[a] * inverse
            for b in range(width):
                row[b] -= factor * own[b]
            row[pivot] = sign * factor
    for b in range(width):
        own[b] *= sign * inverse
    own[pivot] = -inverse


@vectorised
def _eliminate(block: np.ndarray, pivot: int, width: int) -> None:
    """As much of a sweep as the child and the later features need."""
    own = block[pivot]
    block[0, 0] -= own[0] ** 2 / own[pivot]
    for a in range(pivot + 1, width):
        row, factor = block[a], own[a] / own[pivot]
        row[0] -= factor * own[0]
        for b in range(a, width):
            row[b] -= factor * own[b]


@subroutine
def _rank(fit: Fit, width: int) -> int:
    rank = 0
    for feature in range(width):
        rank += fit.is_member[feature]
    return rank


@subroutine
def _price(term: np.ndarray, used: int, prices: Prices) -> float:
    if used and term[LINES] == 0:
        return used * prices.parameter + prices.interaction
    return used * prices.parameter + (prices.curve if used > term[FEWEST] else 0.0)


@subroutine
def _gain(fit: Fit, left: float, rank: int, size: float) -> float:
    """A model that leaves few rows over would fit anything."""
    return -size / 2 * log(max(left / fit.variances[0], EXACT)) if rank < size / 2 else -np.inf
