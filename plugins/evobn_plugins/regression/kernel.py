"""The best regression of a measurement: its terms, spread and noise. Score and fit share it."""

from math import e, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from evobn.kit import ONE, Covariances, Features, Prices, inner_kernel, subroutine
from evobn_plugins.loops import (
    add_multiple,
    add_product,
    dot,
    set_multiple,
    set_product,
    weighted_dot,
)
from evobn_plugins.regression import least_squares, noise
from evobn_plugins.regression.layout import add_interaction, drop_unused, keeps_to_line, lay_out
from evobn_plugins.regression.least_squares import Equations, drop_term, price_of, width_of
from evobn_plugins.regression.spread import Spread, choose_terms, fit_spread, residual_sizes
from evobn_plugins.score_tests import MOST_PRODUCTS, interaction_promise, weigh_residuals

FAMILY = np.dtype(
    [
        ("child", int),
        ("parents", int),  # how many
        ("scale", int),  # 0 for the child's own, and 1 for its normalising one
        ("offset", float),  # what takes the score of the child's feature to that of its numbers
        ("step", float),  # what that feature was rounded to
        ("score", float),
        ("price", float),
        ("terms", int),
        ("variance", float),
        ("is_exact", bool),
        ("noise_gain", float),  # of a free shape, less its price; 0 if the noise is normal
        ("noise_price", float),
        ("spread_width", int),  # negated if a spread was tried, and lost
    ]
)
"""One family on one scale. The kernel is given the first five fields, and writes the others."""
HOPELESS = 0.05
"""A scale whose additive model is so far behind, for each row, gets no interactions or spread."""
MOST_INTERACTIONS, ROOM_FOR_PRODUCTS = 8, 2 * MOST_PRODUCTS


class Workspace(NamedTuple):
    """Arrays that serve one family after another, and are left with the last one's model."""

    features: Features
    prices: Prices
    equations: Equations
    terms: np.ndarray
    spread: Spread
    residuals: np.ndarray
    standardised: np.ndarray
    """The residuals, over their spread."""
    spare: np.ndarray
    """Two more such rows."""
    grid: np.ndarray
    promises: np.ndarray
    """Of each two parents' interaction."""
    is_faint: np.ndarray

    @classmethod
    def of(cls, features: Features, prices: Prices, parents: np.ndarray) -> "Workspace":
        """With room for the largest of these parent sets."""
        is_parent, rows, count = parents >= 0, features.rows.shape[1], parents.shape[1]
        widths = (np.diff(features.starts)[parents] * is_parent).sum(axis=1)
        fewest = features.fewest[parents] * is_parent
        of_hidden = (fewest * features.is_hidden[parents]).sum(axis=1)
        width = (widths + of_hidden * fewest.sum(axis=1)).max() + ROOM_FOR_PRODUCTS
        equations, terms = Equations.of(width), np.empty(width + count**2, least_squares.TERM)
        spread, room = Spread.of(of_hidden.max(), rows), np.empty((4, rows), np.float32)
        small = np.empty(noise.GRID), np.empty((count, count)), np.empty(count, bool)
        return cls(features, prices, equations, terms, spread, room[0], room[1], room[2:], *small)


@inner_kernel
def regress(
    work: Workspace, due: np.ndarray, families: np.ndarray, parents: np.ndarray, left: np.ndarray
) -> None:
    """Fill in `families[place, scale]` for each place that is `due`, on the sample's rows.

    If `left` has room, each family's residuals and their sizes go there.
    """
    weights, size = work.features.weights, work.features.sample.size
    for place in due:
        best, rival = -np.inf, -np.inf
        for scale in 1, 0:
            family = families[place, scale]
            family.score, members = -np.inf, parents[place, : family.parents]
            if family.offset == -np.inf:
                continue
            faint = _faint_parents(work, family, members)
            _additive(work, family, members)
            _free_noise(work, family)
            additive = family.score + family.offset + family.noise_gain
            if additive > rival - HOPELESS * size and not family.is_exact:
                _enrich(work, family, members)
            # Lines that lack an interaction use other columns to make up for it.
            family.score += family.offset + (faint if family.terms == len(members) else 0.0)
            if len(left) and family.score > best and not family.is_exact:
                weigh_residuals(left[0, place], work.standardised, weights)
                residual_sizes(left[1, place], work.standardised, weights, size)
            best, rival = max(best, family.score), additive


@subroutine
def _faint_parents(work: Workspace, family: np.record, parents: np.ndarray) -> float:
    """What the score gains if parents that pay only in all the rows take their worth from those.

    The others keep the sample's: likelihoods of different rows differ by chance by far more than an
    arc costs.
    """
    features, prices, equations = work.features, work.prices, work.equations
    size, whole, terms = features.sample.size, features.whole.size, work.terms[: len(parents)]
    if whole < 1.01 * size or _has_hidden(features, parents):
        return 0.0
    lay_out(features, family, parents, work.terms, equations.factors)
    _select(work, len(terms), features.sample, features.weights)
    width, sampled, worth = width_of(terms), 0.0, 0.0
    for place in range(len(terms)):
        gain = drop_term(equations, terms[place], width, size, prices, 0.0)
        work.is_faint[place], sampled = gain < 0, sampled + min(gain, 0.0)
    lay_out(features, family, parents, work.terms, equations.factors)
    _select(work, len(terms), features.whole, features.weights)
    for place in range(len(terms)):
        if work.is_faint[place]:
            worth += drop_term(equations, terms[place], width, whole, prices, np.inf)
    return worth * size / whole - sampled if worth > 0 else 0.0


@subroutine
def _additive(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Lines and curves with even, normal noise."""
    sample = work.features.sample
    count = lay_out(work.features, family, parents, work.terms, work.equations.factors)
    family.terms, family.spread_width = count, 0
    has_rows_over = _select(work, count, sample, work.features.weights)
    _leave_residuals(work, family, len(sample.means) > 0 and count == len(parents))
    family.price = price_of(work.terms[:count], work.prices)
    score = -sample.size / 2 * log(2 * pi * e * family.variance) - family.price
    family.score = score if has_rows_over else -np.inf


@subroutine
def _enrich(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Add the interactions, the spread and the noise that pay."""
    if len(parents) > 1 and work.prices.interaction < np.inf:
        _interact(work, family, parents)
    gain, price = family.noise_gain, family.noise_price
    family.spread_width = 1 if family.is_exact else _spread_terms(work, parents)[0]
    if family.spread_width > 1:
        uneven_gain, uneven_price = _reweigh(work, family, parents)
        if uneven_gain > gain or _has_hidden(work.features, parents):
            gain, price = uneven_gain, uneven_price
        else:
            family.spread_width *= -1
    family.score += gain
    family.price += price


@subroutine
def _interact(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Offer the pairs of most promise. If none pays, go back to the additive model."""
    features, prices = work.features, work.prices
    factors, count = work.equations.factors, family.terms
    weigh_residuals(work.spare[0], work.standardised, features.weights)
    for later, b in enumerate(parents):
        for place, a in enumerate(parents[:later]):
            work.promises[later, place] = -np.inf
            if not (keeps_to_line(features, family, a) or keeps_to_line(features, family, b)):
                work.promises[later, place] = interaction_promise(
                    features, work.spare[:1], a, b, prices.parameter / 2, work.spare[1]
                )
    a, b = _best_pair(work, parents)
    if a == b:
        return
    drop_unused(work.terms[:count], factors)
    most = width_of(work.terms[:count]) + ROOM_FOR_PRODUCTS
    for _ in range(MOST_INTERACTIONS):
        if (
            a != b
            and width_of(work.terms[:count]) + features.fewest[a] * features.fewest[b] <= most
        ):
            count += 1
            add_interaction(features, a, b, work.terms[:count], factors)
        a, b = _best_pair(work, parents)

    variance, family.terms = family.variance, count
    _select(work, count, features.sample, features.weights)
    _leave_residuals(work, family, False)
    price = price_of(work.terms[:count], prices)
    gain = features.sample.size / 2 * log(variance / family.variance) - price + family.price
    if gain > 1e-2:
        family.score, family.price = family.score + gain, price
        _free_noise(work, family)
    else:
        _additive(work, family, parents)


@subroutine
def _best_pair(work: Workspace, parents: np.ndarray) -> tuple[int, int]:
    """Strike off the pair of most promise. If none has enough, one parent comes twice."""
    best, first, second = work.prices.interaction / 2, 0, 0
    for later in range(len(parents)):
        for place in range(later):
            if work.promises[later, place] > best:
                best, first, second = work.promises[later, place], place, later
    work.promises[second, first] = -np.inf
    return parents[first], parents[second]


@subroutine
def _reweigh(work: Workspace, family: np.record, parents: np.ndarray) -> tuple[float, float]:
    """Fit the spread, the terms under it, and the spread again. Return the gain, and its price."""
    features, spread, precisions = work.features, work.spread, work.spare[0]
    terms, size = work.terms[: family.terms], features.sample.size
    even = _mean_square(work.residuals, features)
    least = family.step**2 / 12 + 1e-6 * even
    fit_spread(spread, features, family.spread_width, work.residuals, least)
    set_product(precisions, 1.0, spread.inverses, spread.inverses)
    set_product(precisions, 1.0, precisions, features.weights)
    drop_unused(terms, work.equations.factors)
    _select(work, len(terms), Covariances(work.equations.means[:0], work.grid, size), precisions)
    _leave_residuals(work, family, False)

    family.spread_width, price = _spread_terms(work, parents)
    log_spreads = fit_spread(spread, features, family.spread_width, work.residuals, least)
    set_product(work.standardised, 1.0, work.residuals, spread.inverses)
    family.variance = _mean_square(work.standardised, features)
    set_multiple(work.standardised, 1 / sqrt(family.variance), work.standardised)
    _free_noise(work, family)
    price += price_of(terms, work.prices) - family.price
    gain = size / 2 * log(even / family.variance) - log_spreads - price
    return gain + family.noise_gain, price + family.noise_price


@subroutine
def _spread_terms(work: Workspace, parents: np.ndarray) -> tuple[int, float]:
    if len(parents) == 0:
        return 1, 0.0
    features, location = work.features, work.spread.location
    set_multiple(location, 1.0, features.rows[work.equations.factors[0, 0]])
    add_multiple(location, -1.0, work.residuals)
    mean = dot(location, features.weights) / features.sample.size
    add_multiple(location, -mean, features.rows[ONE])
    set_multiple(location, 1 / sqrt(_mean_square(location, features) + 1e-6), location)
    return choose_terms(work.spread, features, work.prices, parents, work.standardised)


@subroutine
def _free_noise(work: Workspace, family: np.record) -> None:
    """Note what a free shape of noise adds to the score, if anything, and its price."""
    family.noise_gain = family.noise_price = 0.0
    if work.prices.shape < np.inf and not family.is_exact:
        set_multiple(work.spare[0], 1.0, work.standardised)
        step = family.step / sqrt(family.variance)
        gain, price = noise.shape_gain(work.features, work.spare, step, family.terms, work.grid)
        price += work.prices.shape
        if gain > price:
            family.noise_gain, family.noise_price = gain - price, price


@subroutine
def _select(work: Workspace, count: int, known: Covariances, weights: np.ndarray) -> bool:
    terms = work.terms[:count]
    least_squares.gather(work.equations, width_of(terms), known, work.features.rows, weights)
    return least_squares.select_forms(work.equations, terms, known.size, work.prices)


@subroutine
def _leave_residuals(work: Workspace, family: np.record, is_precise: bool) -> None:
    """Write them, plain and standardised. The equations give their variance if `is_precise`."""
    factors, means, variances, is_member, swept, _, _ = work.equations
    rows, residuals = work.features.rows, work.residuals
    intercept, magnitude = means[0], variances[0]
    set_multiple(residuals, 1.0, rows[factors[0, 0]])
    for feature in range(1, width_of(work.terms[: family.terms])):
        if is_member[feature]:
            slope = swept[0, feature]
            add_product(residuals, -slope, rows[factors[feature, 0]], rows[factors[feature, 1]])
            intercept -= slope * means[feature]
            magnitude += slope**2 * variances[feature]
    add_multiple(residuals, -intercept, rows[ONE])
    # An identity's variance grows with the slopes, so that any member may be the child.
    least = 2 * least_squares.EXACT * magnitude
    variance = swept[0, 0] if is_precise else _mean_square(residuals, work.features)
    family.variance, family.is_exact = max(variance, least), variance <= least
    set_multiple(work.standardised, 1 / sqrt(family.variance), residuals)


@subroutine
def _mean_square(values: np.ndarray, features: Features) -> float:
    return float(weighted_dot(values, values, features.weights) / features.sample.size + 1e-30)


@subroutine
def _has_hidden(features: Features, parents: np.ndarray) -> bool:
    count = 0
    for parent in parents:
        count += features.is_hidden[parent]
    return count > 0
