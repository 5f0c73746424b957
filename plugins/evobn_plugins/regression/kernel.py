"""The best regression of a measurement: its terms, spread and noise. Score and fit share it."""

from math import e, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from evobn.kit import ONE, Features, Known, Prices, inner_kernel, subroutine
from evobn_plugins.loops import (
    add_multiple,
    add_product,
    dot,
    set_multiple,
    set_product,
    weighted_dot,
)
from evobn_plugins.regression.covariances import BLOCK, TILE, gather
from evobn_plugins.regression.least_squares import (
    Fit,
    drop_term,
    least_variance,
    price_of,
    select_forms,
)
from evobn_plugins.regression.noise import GRID, shape_gain
from evobn_plugins.regression.spread import (
    MOST_TERMS,
    Spread,
    choose_terms,
    fit_spread,
    residual_sizes,
)
from evobn_plugins.regression.terms import (
    ROOM_FOR_PRODUCTS,
    drop_unused,
    keeps_to_line,
    lay_out,
    offer_interactions,
    weigh_pairs,
    width_of,
)
from evobn_plugins.score_tests import weigh_residuals

OUTCOME = np.dtype(
    [
        ("score", float),
        ("price", float),
        ("scale", int),
        ("terms", int),
        ("variance", float),
        ("is_exact", bool),
        ("has_shape", bool),
        ("spread_width", int),
    ]
)
"""Of one family on one scale. The width of a spread that was tried and lost is negated."""
HOPELESS = 0.05
"""A scale whose additive model is so far behind, for each row, gets no interactions or spread."""
RESIDUALS, STANDARD, WEIGHTS, SPARE = range(4)


class Workspace(NamedTuple):
    """Arrays that serve one family after another, and are left with the last one's model."""

    fit: Fit
    terms: np.ndarray
    factors: np.ndarray
    """Each of the family's features is the product of these two of the table's."""
    means: np.ndarray
    rows: np.ndarray
    """Four with an entry for each row of the sample."""
    spread: Spread
    block: np.ndarray
    grid: np.ndarray
    promises: np.ndarray
    is_faint: np.ndarray

    @classmethod
    def of(cls, features: Features, parents: np.ndarray) -> "Workspace":
        """With room for the largest of these parent sets."""
        is_parent, rows = parents >= 0, features.rows.shape[1]
        widths = (np.diff(features.starts)[parents] * is_parent).sum(axis=1)
        fewest = features.fewest[parents] * is_parent
        of_hidden = (fewest * features.is_hidden[parents]).sum(axis=1)
        size = (widths + of_hidden * fewest.sum(axis=1)).max() + ROOM_FOR_PRODUCTS + 3 * TILE
        swept, block = np.empty((2, size, size))
        fit = Fit(swept, np.empty(size), np.empty(size, bool), block)
        height = MOST_TERMS + of_hidden.max()
        design, own, spare = (np.empty((count, rows), np.float32) for count in (height, 3, 4))
        terms, factors = np.empty((size + parents.shape[1] ** 2, 6), int), np.empty((size, 2), int)
        spread = Spread(design, np.empty(height, int), *own)
        room = np.zeros((size, BLOCK), np.float32), np.empty(GRID), np.empty(parents.shape[1] ** 2)
        return cls(fit, terms, factors, np.empty(size), spare, spread, *room, np.empty(size, bool))


@inner_kernel
def regress(
    features: Features,
    prices: Prices,
    work: Workspace,
    children: np.ndarray,
    scales: np.ndarray,
    parents: np.ndarray,
    outcomes: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """An outcome for each child, padded row of parents and scale, on the sample's rows.

    `scales[family, scale]` has what takes a feature's score to its measurement's, and the feature's
    rounding. If there is room for `residuals`, each family gets them and their sizes.
    """
    size = features.sample.size
    for family, child in enumerate(children):
        count = 0
        while count < parents.shape[1] and parents[family, count] >= 0:
            count += 1
        own, best, best_additive = parents[family, :count], -np.inf, -np.inf
        for scale in 1, 0:
            outcome, offset, step = (
                outcomes[family, scale],
                scales[family, scale, 0],
                scales[family, scale, 1],
            )
            outcome.score = -np.inf
            if offset == -np.inf:
                continue
            faint = _faint_parents(features, prices, work, child, scale, own)
            _additive(features, prices, work, child, scale, own, outcome)
            shape, of_shape = _noise(features, prices, work, step, outcome)
            additive = outcome.score + offset + shape
            if additive > best_additive - HOPELESS * size and not outcome.is_exact:
                _enrich(features, prices, work, child, own, step, shape, of_shape, outcome)
            # Lines that lack an interaction lean on other columns to make up for it.
            outcome.score += offset + (faint if outcome.terms == count else 0.0)
            if len(residuals) and outcome.score > best and not outcome.is_exact:
                weigh_residuals(residuals[0, family], work.rows[STANDARD], features.weights, 1e-9)
                residual_sizes(
                    residuals[1, family],
                    work.rows[STANDARD],
                    features.weights,
                    features.sample.size,
                )
            best, best_additive = max(best, outcome.score), additive


@subroutine
def _faint_parents(
    features: Features, prices: Prices, work: Workspace, child: int, scale: int, parents: np.ndarray
) -> float:
    """What the score gains if parents that pay only in all the rows take their worth from those.

    The others keep the sample's: likelihoods of different rows differ by chance by far more than an
    arc costs.
    """
    size, whole, terms = features.sample.size, features.whole.size, work.terms[: len(parents)]
    if whole < 1.01 * size or _has_hidden(features, parents):
        return 0.0
    lay_out(features, child, scale, parents, work.terms, work.factors)
    _select(features, prices, work, features.sample, features.weights, len(terms))
    width, sampled, worth = width_of(terms), 0.0, 0.0
    for place in range(len(terms)):
        own = drop_term(work.fit, terms[place], width, size, prices, 0.0)
        work.is_faint[place], sampled = own < 0, sampled + min(own, 0.0)
    lay_out(features, child, scale, parents, work.terms, work.factors)
    _select(features, prices, work, features.whole, features.weights, len(terms))
    for place in range(len(terms)):
        if work.is_faint[place]:
            worth += drop_term(work.fit, terms[place], width, whole, prices, np.inf)
    return worth * size / whole - sampled if worth > 0 else 0.0


@subroutine
def _additive(
    features: Features,
    prices: Prices,
    work: Workspace,
    child: int,
    scale: int,
    parents: np.ndarray,
    outcome: np.record,
) -> None:
    """Lines and curves with even, normal noise."""
    count, known = (
        lay_out(features, child, scale, parents, work.terms, work.factors),
        features.sample,
    )
    outcome.scale, outcome.terms, outcome.spread_width = scale, count, 0
    gain = _select(features, prices, work, known, features.weights, count)
    _leave_residuals(features, work, outcome, len(known.means) > 0 and count == len(parents))
    outcome.price = price_of(work.terms[:count], prices)
    score = -known.size / 2 * log(2 * pi * e * outcome.variance) - outcome.price
    outcome.score = score if gain > -np.inf else gain


@subroutine
def _enrich(
    features: Features,
    prices: Prices,
    work: Workspace,
    child: int,
    parents: np.ndarray,
    step: float,
    shape: float,
    of_shape: float,
    outcome: np.record,
) -> None:
    """Add the interactions, the spread and the noise that pay."""
    if (
        len(parents) > 1
        and prices.interaction < np.inf
        and _interact(features, prices, work, child, parents, outcome)
    ):
        shape, of_shape = _noise(features, prices, work, step, outcome)
    outcome.spread_width = (
        1 if outcome.is_exact else _spread_terms(features, prices, work, parents)[0]
    )
    if outcome.spread_width > 1:
        uneven, price = _reweigh(features, prices, work, parents, step, outcome)
        if uneven > shape or _has_hidden(features, parents):
            shape, of_shape = uneven, price
        else:
            outcome.spread_width *= -1
    outcome.score += shape
    outcome.price += of_shape


@subroutine
def _interact(
    features: Features,
    prices: Prices,
    work: Workspace,
    child: int,
    parents: np.ndarray,
    outcome: np.record,
) -> bool:
    """Whether interactions pay. If not, the workspace keeps the additive model."""
    count, weights, sample = outcome.terms, features.weights, features.sample
    weigh_residuals(work.rows[WEIGHTS], work.rows[STANDARD], weights, 1e-9)
    if (
        weigh_pairs(features, prices, parents, work.rows[WEIGHTS:], work.promises)
        > prices.interaction / 2
    ):
        for pair in range(len(parents) ** 2):
            for parent in parents[pair % len(parents)], parents[pair // len(parents)]:
                if keeps_to_line(features, child, outcome.scale, parent):
                    work.promises[pair] = -np.inf
        drop_unused(work.terms[:count], work.factors)
        terms = offer_interactions(
            features, prices, parents, work.promises, work.terms, count, work.factors
        )
        before = -sample.size / 2 * log(outcome.variance) - outcome.price
        _select(features, prices, work, sample, weights, terms)
        outcome.terms, price = terms, price_of(work.terms[:terms], prices)
        _leave_residuals(features, work, outcome, False)
        gain = -sample.size / 2 * log(outcome.variance) - price - before
        if gain > 1e-2:
            outcome.score, outcome.price = outcome.score + gain, price
            return True
        score, has_shape = outcome.score, outcome.has_shape
        _additive(features, prices, work, child, outcome.scale, parents, outcome)
        outcome.score, outcome.has_shape = score, has_shape
    return False


@subroutine
def _reweigh(
    features: Features,
    prices: Prices,
    work: Workspace,
    parents: np.ndarray,
    step: float,
    outcome: np.record,
) -> tuple[float, float]:
    """Fit the spread, the terms under it, and the spread again. Return the gain, and its price."""
    weights, size, spread, terms = (
        features.weights,
        features.sample.size,
        work.spread,
        work.terms[: outcome.terms],
    )
    residuals, standard, precisions = work.rows[RESIDUALS], work.rows[STANDARD], work.rows[WEIGHTS]
    even = _mean_square(residuals, features)
    least = step**2 / 12 + 1e-6 * even
    fit_spread(spread, outcome.spread_width, residuals, weights, size, least)
    set_product(precisions, 1.0, spread.inverses, spread.inverses)
    set_product(precisions, 1.0, precisions, weights)
    drop_unused(terms, work.factors)
    _select(features, prices, work, Known(work.means[:0], work.grid, size), precisions, len(terms))
    _leave_residuals(features, work, outcome, False)

    outcome.spread_width, price = _spread_terms(features, prices, work, parents)
    log_spreads = fit_spread(spread, outcome.spread_width, residuals, weights, size, least)
    set_product(standard, 1.0, residuals, spread.inverses)
    outcome.variance = _mean_square(standard, features)
    set_multiple(standard, 1 / sqrt(outcome.variance), standard)
    shape, of_shape = _noise(features, prices, work, step, outcome)
    price += price_of(terms, prices) - outcome.price
    return size / 2 * log(even / outcome.variance) - log_spreads - price + shape, price + of_shape


@subroutine
def _spread_terms(
    features: Features, prices: Prices, work: Workspace, parents: np.ndarray
) -> tuple[int, float]:
    if len(parents) == 0:
        return 1, 0.0
    location = work.rows[SPARE]
    set_multiple(location, 1.0, features.rows[work.factors[0, 0]])
    add_multiple(location, -1.0, work.rows[RESIDUALS])
    add_multiple(
        location, -dot(location, features.weights) / features.sample.size, features.rows[ONE]
    )
    set_multiple(location, 1 / sqrt(_mean_square(location, features) + 1e-6), location)
    return choose_terms(features, prices, work.spread, parents, work.rows[STANDARD], location)


@subroutine
def _noise(
    features: Features, prices: Prices, work: Workspace, step: float, outcome: np.record
) -> tuple[float, float]:
    """What a free shape of noise adds to the score, if anything, and then its price."""
    size, copy = features.sample.size, work.rows[WEIGHTS]
    gain, price = 0.0, np.inf
    if prices.shape < np.inf and not outcome.is_exact:
        set_multiple(copy, 1.0, work.rows[STANDARD])
        rounding = step / sqrt(outcome.variance)
        gain, price = shape_gain(
            copy, features.weights, size, rounding, outcome.terms, work.rows[SPARE], work.grid
        )
    price += prices.shape
    outcome.has_shape = gain > price
    return (gain - price, price) if gain > price else (0.0, 0.0)


@subroutine
def _select(
    features: Features,
    prices: Prices,
    work: Workspace,
    known: Known,
    weights: np.ndarray,
    terms: int,
) -> float:
    width = width_of(work.terms[:terms])
    gather(known, features.rows, weights, work.factors[:width], work.means, work.fit, work.block)
    return float(select_forms(work.fit, work.terms[:terms], width, known.size, prices))


@subroutine
def _leave_residuals(
    features: Features, work: Workspace, outcome: np.record, is_precise: bool
) -> None:
    """Write them, plain and standardised. Their variance is the fit's own if that `is_precise`."""
    rows, fit, factors, out = features.rows, work.fit, work.factors, work.rows[RESIDUALS]
    width, intercept = width_of(work.terms[: outcome.terms]), work.means[0]
    set_multiple(out, 1.0, rows[factors[0, 0]])
    for feature in range(1, width):
        if fit.is_member[feature]:
            add_product(
                out, -fit.swept[0, feature], rows[factors[feature, 0]], rows[factors[feature, 1]]
            )
            intercept -= fit.swept[0, feature] * work.means[feature]
    add_multiple(out, -intercept, rows[ONE])
    least = least_variance(fit, width)
    variance = fit.swept[0, 0] if is_precise else _mean_square(out, features)
    outcome.variance, outcome.is_exact = max(variance, least), variance <= least
    set_multiple(work.rows[STANDARD], 1 / sqrt(outcome.variance), out)


@subroutine
def _mean_square(values: np.ndarray, features: Features) -> float:
    return float(weighted_dot(values, values, features.weights) / features.sample.size + 1e-30)


@subroutine
def _has_hidden(features: Features, parents: np.ndarray) -> bool:
    found = False
    for parent in parents:
        found |= features.is_hidden[parent]
    return found
