"""The best regression of a measurement: its terms, spread and noise. Score and fit share it."""

from math import e, log, pi, sqrt

import numpy as np

from evobn.kit import Covariances, Features, by_reference, inner_kernel, subroutine
from evobn_plugins.loops import set_multiple, set_product
from evobn_plugins.regression import least_squares, noise, spread
from evobn_plugins.regression.layout import (
    TERM,
    Workspace,
    add_interaction,
    drop_unused,
    keeps_to_line,
    lay_out,
)
from evobn_plugins.regression.least_squares import leave_residuals, mean_square, select_forms
from evobn_plugins.score_tests import MOST_PRODUCTS, interaction_promise, weigh_residuals

HOPELESS = 0.05
"""A scale whose additive model is so far behind, for each row, gets no interactions or spread."""
MOST_INTERACTIONS, ROOM_FOR_PRODUCTS = 8, 2 * MOST_PRODUCTS


def workspace_for(features: Features, parents: np.ndarray) -> Workspace:
    """With room for the largest of these parent sets."""
    is_parent, rows, count = parents >= 0, features.rows.shape[1], parents.shape[1]
    widths = (np.diff(features.starts)[parents] * is_parent).sum(axis=1)
    fewest = features.fewest[parents] * is_parent
    of_hidden = (fewest * features.is_hidden[parents]).sum(axis=1)
    width = (widths + of_hidden * fewest.sum(axis=1)).max() + ROOM_FOR_PRODUCTS
    width, followed = width + 3 * least_squares.TILE, spread.MOST_TERMS + of_hidden.max()
    terms = np.empty(width + count**2, TERM), np.empty((width, 2), int), np.empty(width, bool)
    sums = *np.empty((2, width)), *np.empty((2, width, width))
    block = np.zeros((width, least_squares.BLOCK), np.float32)
    small = block, np.empty((count, count)), np.empty(noise.GRID), np.empty(followed, int)
    long = (np.empty(shape, np.float32) for shape in [(followed, rows), (2, rows), *[rows] * 4])
    return Workspace._make([features, features.sample.size, *terms, *sums, *small, *long])


@inner_kernel
def regress(room: Workspace, families: np.ndarray, parents: np.ndarray, left: np.ndarray) -> None:
    """Fill in `families[place, scale]`, on the sample's rows.

    If `left` has room, each family's residuals and their sizes go there.
    """
    work = by_reference(room)
    for place in range(len(families)):
        best, rival = -np.inf, -np.inf
        for scale in 1, 0:
            family = families[place, scale]
            family.score, members = -np.inf, parents[place, : family.parents]
            if family.offset == -np.inf:
                continue
            _fit_additive(work, family, members)
            noise.fit_noise(work, family)
            additive = family.score + family.noise_gain
            if additive > rival - HOPELESS * work.size and not family.is_exact:
                _enrich(work, family, members)
            if len(left) and family.score > best and not family.is_exact:
                weigh_residuals(left[0, place], work.standardised, work.features.weights)
                spread.residual_sizes(work, left[1, place])
            best, rival = max(best, family.score), additive


@inner_kernel
def drop_parents(
    room: Workspace, known: Covariances, families: np.ndarray, parents: np.ndarray, out: np.ndarray
) -> None:
    """Write each parent's gain less its price, and drop it if that is under what `out` held."""
    work = by_reference(room)
    for place in range(len(families)):
        family, gains = families[place], out[place]
        lay_out(work, family, parents[place, : family.parents])
        select_forms(work, family, by_reference(known), work.features.weights)
        for slot in range(family.parents):
            term = work.terms[slot]
            gains[slot] = least_squares.drop_term(work, family, term, known.size, gains[slot])


@subroutine
def _fit_additive(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Lines and curves with even, normal noise. They must leave half of the rows over."""
    sample = work.features.sample
    lay_out(work, family, parents)
    family.price, family.spread_width = select_forms(work, family, sample, work.features.weights), 0
    leave_residuals(work, family, len(sample.means) > 0 and family.terms == family.parents)
    score = family.offset - work.size / 2 * log(2 * pi * e * family.variance) - family.price
    family.score = score if family.rank < work.size / 2 else -np.inf


@subroutine
def _enrich(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Add the interactions, the spread and the noise that pay."""
    if family.parents > 1 and family.prices.interaction < np.inf:
        _interact(work, family, parents)
    gain, price = family.noise_gain, family.noise_price
    if not family.is_exact:
        spread.choose_terms(work, family, parents)
    if family.spread_width > 1:
        uneven_gain, uneven_price = _reweigh(work, family, parents)
        if uneven_gain > gain or family.has_hidden:
            gain, price = uneven_gain, uneven_price
        else:
            family.spread_width *= -1
    family.score += gain
    family.price += price


@subroutine
def _interact(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Offer the pairs of most promise. If none pays, go back to the additive model."""
    features, hurdle, products = work.features, family.prices.parameter / 2, 0
    weigh_residuals(work.spare[0], work.standardised, features.weights)
    for later, b in enumerate(parents):
        for place, a in enumerate(parents[:later]):
            promise = -np.inf
            if not (keeps_to_line(features, family, a) or keeps_to_line(features, family, b)):
                promise = interaction_promise(features, work.spare[:1], a, b, hurdle, work.spare[1])
            work.promises[later, place] = promise
    for _ in range(MOST_INTERACTIONS):
        a, b = _best_pair(work.promises, parents, family.prices.interaction / 2)
        if a != b and products + features.fewest[a] * features.fewest[b] <= ROOM_FOR_PRODUCTS:
            if products == 0:
                drop_unused(work, family)
            products += add_interaction(work, family, a, b).fewest
    if products == 0:
        return

    variance, price = family.variance, select_forms(work, family, features.sample, features.weights)
    leave_residuals(work, family, False)
    gain = work.size / 2 * log(variance / family.variance) - price + family.price
    if gain > 1e-2:
        family.score, family.price = family.score + gain, price
        noise.fit_noise(work, family)
    else:
        _fit_additive(work, family, parents)


@subroutine
def _best_pair(promises: np.ndarray, parents: np.ndarray, least: float) -> tuple[int, int]:
    """Strike off the pair of most promise. If none has enough, one parent comes twice."""
    first, second = 0, 0
    for later in range(len(parents)):
        for place in range(later):
            if promises[later, place] > least:
                least, first, second = promises[later, place], place, later
    promises[second, first] = -np.inf
    return parents[first], parents[second]


@subroutine
def _reweigh(work: Workspace, family: np.record, parents: np.ndarray) -> tuple[float, float]:
    """Fit the spread, the terms under it, and the spread again. Return the gain, and its price."""
    even, precisions = mean_square(work, work.residuals), work.spare[0]
    least = family.step**2 / 12 + 1e-6 * even
    spread.fit_spread(work, family, least)
    set_product(precisions, 1.0, work.inverses, work.inverses)
    set_product(precisions, 1.0, precisions, work.features.weights)
    drop_unused(work, family)
    unknown = by_reference(Covariances(work.means[:0], work.swept, work.size))
    price = select_forms(work, family, unknown, precisions) - family.price
    leave_residuals(work, family, False)

    price += spread.choose_terms(work, family, parents)
    log_spreads = spread.fit_spread(work, family, least)
    set_product(work.standardised, 1.0, work.residuals, work.inverses)
    family.variance = mean_square(work, work.standardised)
    set_multiple(work.standardised, 1 / sqrt(family.variance), work.standardised)
    noise.fit_noise(work, family)
    gain = work.size / 2 * log(even / family.variance) - log_spreads - price
    return gain + family.noise_gain, price + family.noise_price
