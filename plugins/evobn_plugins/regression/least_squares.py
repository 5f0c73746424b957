"""Least squares by the sweep operator, with each term in the form that pays best."""

from math import log, sqrt

import numpy as np

from evobn.kit import ONE, Covariances, subroutine
from evobn_plugins.loops import add_multiple, add_product, set_multiple, vectorised, weighted_dot
from evobn_plugins.regression.layout import Workspace

EXACT = 1e-10
"""With less than this share of its variance left, a feature is a function of the others."""
DISTINCT = 0.05
"""A feature of a curve or an interaction needs this share of its variance to itself. Else its slope
and others would cancel in the rows, and blow up wherever a sample leaves them."""
MOST_ROUNDS = 3
BLOCK = 512
"""So many rows are summed in single precision, while they are in the cache."""
TILE = 3


@subroutine
def select_forms(
    work: Workspace, family: np.record, known: Covariances, weights: np.ndarray
) -> float:
    """Regress afresh, and give each term in turn its best form. Return the price of those."""
    _gather(work, family.width, known, weights)
    family.rank, price = 0, 0.0
    for place in range(family.terms):
        _adopt(work, family, work.terms[place])
    for _ in range(MOST_ROUNDS):
        changes, price = 0, 0.0
        for place in range(family.terms):
            term = work.terms[place]
            if _reform(work, family, term, known.size):
                _adopt(work, family, term)
                changes += 1
            price += _price(family, term, term.high - term.low)
        if changes == 0 or family.terms == 1:
            break
    return price


@subroutine
def drop_term(
    work: Workspace, family: np.record, term: np.record, size: float, least: float
) -> float:
    """Return a term's gain less its price, and take it out if that is under `least`."""
    exact, high = EXACT * work.variances[0], term.high
    left, term.high = max(work.swept[0, 0], exact), term.low
    _adopt(work, family, term)
    worth = size / 2 * log(max(work.swept[0, 0], exact) / left)
    worth -= _price(family, term, high - term.low)
    if worth >= least:
        term.high = high
        _adopt(work, family, term)
    return worth


@subroutine
def leave_residuals(work: Workspace, family: np.record, is_precise: bool) -> None:
    """Write them, plain and standardised. The equations give their variance if `is_precise`."""
    rows, factors, residuals = work.features.rows, work.factors, work.residuals
    intercept, magnitude = work.means[0], work.variances[0]
    set_multiple(residuals, 1.0, rows[factors[0, 0]])
    for feature in range(1, family.width):
        if work.is_member[feature]:
            slope = work.swept[0, feature]
            add_product(residuals, -slope, rows[factors[feature, 0]], rows[factors[feature, 1]])
            intercept -= slope * work.means[feature]
            magnitude += slope * slope * work.variances[feature]
    add_multiple(residuals, -intercept, rows[ONE])
    # An identity's variance grows with the slopes, so that any member may be the child.
    least = 2 * EXACT * magnitude
    variance = work.swept[0, 0] if is_precise else mean_square(work, residuals)
    family.variance, family.is_exact = max(variance, least), variance <= least
    set_multiple(work.standardised, 1 / sqrt(family.variance), residuals)


@subroutine
def mean_square(work: Workspace, values: np.ndarray) -> float:
    """Over the sample's rows. It is never quite 0."""
    return weighted_dot(values, values, work.features.weights) / work.size + 1e-30


@subroutine
def _gather(work: Workspace, width: int, known: Covariances, weights: np.ndarray) -> None:
    """Begin without members. Covariances are copied if known, and else summed over the rows."""
    factors, means, swept = work.factors, work.means, work.swept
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
            count = _fill_block(work, width, weights[start:], start)
            for a in range(copied, width + 1, TILE):
                for b in range(0, min(a + TILE, width + 1), TILE):
                    _add_tile(swept, work.block, a, b, count)
        size = swept[width, width]
        for a in range(copied, width):
            means[a] = swept[width, a] / size
            for b in range(a + 1):
                swept[a, b] = swept[a, b] / size - means[a] * means[b]
    for a in range(width):
        work.variances[a], work.is_member[a] = swept[a, a], False
        for b in range(a):
            swept[b, a] = swept[a, b]


@subroutine
def _reform(work: Workspace, family: np.record, term: np.record, size: float) -> bool:
    """Try its forms on a copy of its part of the matrix. Say whether another is best."""
    variances, is_member, swept, trial = work.variances, work.is_member, work.swept, work.trial
    first, count, rank = term.first, term.stop - term.first, family.rank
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
        best, low, high = (
            _gain(left, rank + 1, size) - family.prices.parameter,
            first + 1,
            first + 2,
        )
    for used in range(1, count + 1):
        variance = variances[first + used - 1]
        is_optional = used > max(term.fewest, term.lines) or term.lines == 0
        if trial[used, used] > 10 * EXACT * variance + 1e-12:
            if is_optional and trial[used, used] < DISTINCT * variance:
                break
            _eliminate(trial, used, count + 1)
            rank += 1
        if used >= term.fewest:
            gain = _gain(trial[0, 0] / variances[0], rank, size) - _price(family, term, used)
            if gain > best + 1e-9:
                best, low, high = gain, first, first + used
    has_changed = low != term.low or high != term.high
    term.low, term.high = low, high
    return has_changed


@subroutine
def _adopt(work: Workspace, family: np.record, term: np.record) -> None:
    """Make just the features that it uses members, but for those that the others hold already."""
    for feature in range(term.first, term.stop):
        if work.is_member[feature] and not term.low <= feature < term.high:
            _sweep(work.swept, feature, family.width, -1.0)
            work.is_member[feature], family.rank = False, family.rank - 1
    for feature in range(term.low, term.high):
        is_new = work.swept[feature, feature] > 10 * EXACT * work.variances[feature] + 1e-12
        if is_new and not work.is_member[feature]:
            _sweep(work.swept, feature, family.width, 1.0)
            work.is_member[feature], family.rank = True, family.rank + 1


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
def _price(family: np.record, term: np.record, used: int) -> float:
    prices = family.prices
    if used and term.lines == 0:
        return used * prices.parameter + prices.interaction
    return used * prices.parameter + (prices.curve if used > term.fewest else 0.0)


@subroutine
def _gain(share_left: float, rank: int, size: float) -> float:
    """A model that leaves few rows over would fit anything."""
    return -size / 2 * log(max(share_left, EXACT)) if rank < size / 2 else -np.inf


@vectorised
def _fill_block(work: Workspace, width: int, weights: np.ndarray, start: int) -> int:
    """Write each feature, and then 1, times the roots of the weights. Return how many rows."""
    rows, factors, roots = work.features.rows, work.factors, work.block[width]
    count = min(BLOCK, len(weights))
    for row in range(count):
        roots[row] = np.sqrt(weights[row])
    for feature in range(width):
        a, b = rows[factors[feature, 0]][start:], rows[factors[feature, 1]][start:]
        out = work.block[feature]
        for row in range(count):
            out[row] = a[row] * b[row] * roots[row]
    return count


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
