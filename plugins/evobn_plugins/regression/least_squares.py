"""Least squares by the sweep operator, with each term in the form that pays best."""

from math import log
from typing import NamedTuple

import numpy as np

from evobn.kit import ONE, Covariances, Prices, subroutine
from evobn_plugins.loops import vectorised

TERM = np.dtype([(name, int) for name in ("first", "stop", "fewest", "lines", "low", "high")])
"""A term has the features `first:stop`, and now uses `low:high`. An optional interaction has no
`lines`, and may use none."""
EXACT = 1e-10
"""With less than this share of its variance left, a feature is a function of the others."""
DISTINCT = 0.05
"""A feature of a curve or an interaction needs this share of its variance to itself. Else its slope
and others would cancel in the rows, and blow up wherever a sample leaves them."""
MOST_ROUNDS = 3
BLOCK = 512
"""So many rows are summed in single precision, while they are in the cache."""
TILE = 3


class Equations(NamedTuple):
    """One family's features, regressed on those that are members. Feature 0 is the child."""

    factors: np.ndarray
    """Each feature is the product of these two of the table's."""
    means: np.ndarray
    variances: np.ndarray
    is_member: np.ndarray
    swept: np.ndarray
    """The covariances, swept on the members. So row 0 has the members' slopes, and begins with
    the variance that is left."""
    trial: np.ndarray
    """Room for the child and one term, to try that term's forms."""
    block: np.ndarray
    """Room for the features in `BLOCK` rows."""

    @classmethod
    def of(cls, width: int) -> "Equations":
        """With room for so many features."""
        size = width + 3 * TILE
        vectors = np.empty(size), np.empty(size), np.empty(size, bool)
        block = np.zeros((size, BLOCK), np.float32)
        swept, trial = np.empty((2, size, size))
        return cls(np.empty((size, 2), int), *vectors, swept, trial, block)


@subroutine
def gather(
    equations: Equations, width: int, known: Covariances, rows: np.ndarray, weights: np.ndarray
) -> None:
    """Begin without members. Covariances are copied if known, and else summed over the rows."""
    factors, means, variances, is_member, swept, _, block = equations
    copied = 0
    while len(known.means) and copied < width and factors[copied, 1] == ONE:
        means[copied] = known.means[factors[copied, 0]]
        for other in range(copied + 1):
            swept[copied, other] = known.matrix[factors[copied, 0], factors[other, 0]]
        copied += 1
    if copied < width:
        for a in range(copied, width + TILE):
            for b in range(a + TILE):
                swept[a, b] = 0.0
        for start in range(0, len(weights), BLOCK):
            count = _fill_block(block, rows, weights, factors[:width], start)
            for a in range(copied, width + 1, TILE):
                for b in range(0, min(a + TILE, width + 1), TILE):
                    _add_tile(swept, block, a, b, count)
        size = swept[width, width]
        for a in range(copied, width):
            means[a] = swept[width, a] / size
            for b in range(a + 1):
                swept[a, b] = swept[a, b] / size - means[a] * means[b]
    for a in range(width):
        variances[a], is_member[a] = swept[a, a], False
        for b in range(a):
            swept[b, a] = swept[a, b]


@subroutine
def select_forms(equations: Equations, terms: np.ndarray, size: float, prices: Prices) -> bool:
    """Give each term in turn its best form. Say whether that leaves enough rows over."""
    width = width_of(terms)
    for place in range(len(terms)):
        _adopt(equations, terms[place], width)
    for _ in range(MOST_ROUNDS):
        changes = 0
        for place in range(len(terms)):
            if _reform(equations, terms[place], _rank(equations, width), size, prices):
                _adopt(equations, terms[place], width)
                changes += 1
        if changes == 0 or len(terms) == 1:
            break
    return bool(_rank(equations, width) < size / 2 and price_of(terms, prices) < np.inf)


@subroutine
def width_of(terms: np.ndarray) -> int:
    """How many features they have, with the child."""
    return int(terms[-1]["stop"]) if len(terms) else 1


@subroutine
def price_of(terms: np.ndarray, prices: Prices) -> float:
    """Of the terms in their present forms."""
    total = 0.0
    for place in range(len(terms)):
        total += _price(terms[place], terms[place].high - terms[place].low, prices)
    return total


@subroutine
def drop_term(
    equations: Equations, term: np.record, width: int, size: float, prices: Prices, least: float
) -> float:
    """Return a term's gain less its price, and take it out if that is under `least`."""
    exact, high = EXACT * equations.variances[0], term.high
    left, term.high = max(equations.swept[0, 0], exact), term.low
    _adopt(equations, term, width)
    worth = size / 2 * log(max(equations.swept[0, 0], exact) / left)
    worth -= _price(term, high - term.low, prices)
    if worth >= least:
        term.high = high
        _adopt(equations, term, width)
    return worth


@subroutine
def _reform(equations: Equations, term: np.record, rank: int, size: float, prices: Prices) -> bool:
    """Try its forms on a copy of its part of the matrix. Say whether another is best."""
    _, _, variances, is_member, swept, trial, _ = equations
    first, count = term.first, term.stop - term.first
    for a in range(count + 1):
        for b in range(count + 1):
            trial[a, b] = swept[(first + a - 1) * (a > 0), (first + b - 1) * (b > 0)]
    for place in range(1, count + 1):
        if is_member[first + place - 1]:
            _sweep(trial, place, count + 1, -1.0)
            rank -= 1

    best, low, high = -np.inf, first, first + term.fewest
    if term.lines == 0:
        best, high = _gain(trial[0, 0] / variances[0], rank, size), first
    elif term.lines == 2 and trial[2, 2] > 10 * EXACT:
        left = (trial[0, 0] - trial[0, 2] ** 2 / trial[2, 2]) / variances[0]
        best, low, high = _gain(left, rank + 1, size) - prices.parameter, first + 1, first + 2
    for used in range(1, count + 1):
        variance = variances[first + used - 1]
        is_optional = used > max(term.fewest, term.lines) or term.lines == 0
        if trial[used, used] > 10 * EXACT * variance + 1e-12:
            if is_optional and trial[used, used] < DISTINCT * variance:
                break
            _eliminate(trial, used, count + 1)
            rank += 1
        if used >= term.fewest:
            gain = _gain(trial[0, 0] / variances[0], rank, size) - _price(term, used, prices)
            if gain > best + 1e-9:
                best, low, high = gain, first, first + used
    has_changed = low != term.low or high != term.high
    term.low, term.high = low, high
    return bool(has_changed)


@subroutine
def _adopt(equations: Equations, term: np.record, width: int) -> None:
    """Make just the features that it uses members, but for those that the others hold already."""
    _, _, variances, is_member, swept, _, _ = equations
    for feature in range(term.first, term.stop):
        if is_member[feature] and not term.low <= feature < term.high:
            _sweep(swept, feature, width, -1.0)
            is_member[feature] = False
    for feature in range(term.low, term.high):
        is_new = swept[feature, feature] > 10 * EXACT * variances[feature] + 1e-12
        if is_new and not is_member[feature]:
            _sweep(swept, feature, width, 1.0)
            is_member[feature] = True


@vectorised
def _sweep(matrix: np.ndarray, pivot: int, width: int, sign: float) -> None:
    """Take a feature into the regression or, with a `sign` of -1, out of it."""
    pivots = matrix[pivot]
    inverse = 1 / pivots[pivot]
    for a in range(width):
        if a != pivot:
            row, factor = matrix[a], pivots[a] * inverse
            for b in range(width):
                row[b] -= factor * pivots[b]
            row[pivot] = sign * factor
    for b in range(width):
        pivots[b] *= sign * inverse
    pivots[pivot] = -inverse


@vectorised
def _eliminate(matrix: np.ndarray, pivot: int, width: int) -> None:
    """As much of a sweep as the child and the later features need."""
    pivots = matrix[pivot]
    matrix[0, 0] -= pivots[0] ** 2 / pivots[pivot]
    for a in range(pivot + 1, width):
        row, factor = matrix[a], pivots[a] / pivots[pivot]
        row[0] -= factor * pivots[0]
        for b in range(a, width):
            row[b] -= factor * pivots[b]


@subroutine
def _rank(equations: Equations, width: int) -> int:
    rank = 0
    for feature in range(width):
        rank += equations.is_member[feature]
    return rank


@subroutine
def _price(term: np.record, used: int, prices: Prices) -> float:
    if used and term.lines == 0:
        return used * prices.parameter + prices.interaction
    return used * prices.parameter + (prices.curve if used > term.fewest else 0.0)


@subroutine
def _gain(share_left: float, rank: int, size: float) -> float:
    """A model that leaves few rows over would fit anything."""
    return -size / 2 * log(max(share_left, EXACT)) if rank < size / 2 else -np.inf


@vectorised
def _fill_block(
    block: np.ndarray, rows: np.ndarray, weights: np.ndarray, factors: np.ndarray, start: int
) -> int:
    """Write each feature, and then 1, times the roots of the weights. Return how many rows."""
    roots, weights = block[len(factors)][: min(BLOCK, len(weights) - start)], weights[start:]
    for row in range(len(roots)):
        roots[row] = np.sqrt(weights[row])
    for feature in range(len(factors)):
        a, b = rows[factors[feature, 0]][start:], rows[factors[feature, 1]][start:]
        out = block[feature]
        for row in range(len(roots)):
            out[row] = a[row] * b[row] * roots[row]
    return len(roots)


@vectorised
def _add_tile(sums: np.ndarray, block: np.ndarray, a: int, b: int, count: int) -> None:
    """Nine sums of products at once, for which six features are read."""
    a0, a1, a2 = block[a], block[a + 1], block[a + 2]
    b0, b1, b2 = block[b], block[b + 1], block[b + 2]
    s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = np.float32(0)
    for row in range(count):
        x, y, z, u, v, w = a0[row], a1[row], a2[row], b0[row], b1[row], b2[row]
        s00, s01, s02 = s00 + x * u, s01 + x * v, s02 + x * w
        s10, s11, s12 = s10 + y * u, s11 + y * v, s12 + y * w
        s20, s21, s22 = s20 + z * u, s21 + z * v, s22 + z * w
    for place, total in enumerate((s00, s01, s02, s10, s11, s12, s20, s21, s22)):
        sums[a + place // TILE, b + place % TILE] += total
