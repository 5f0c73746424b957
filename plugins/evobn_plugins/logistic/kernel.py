"""The logistic model of a category: lines first, and then the curves and interactions that pay."""

from math import sqrt

import numpy as np

from evobn.kit import ONE, by_reference, inner_kernel, subroutine
from evobn_plugins.logistic.likelihood import Logit, contrast_errors, maximise
from evobn_plugins.loops import orthonormalise, set_multiple, set_product, vectorised
from evobn_plugins.score_tests import OPTIMISM, curve_promise, interaction_promise, simplest

MOST_SLOPES = 128
"""A model gets no curve or interaction that would take it past these."""


@inner_kernel
def best_logistic(logit: Logit, parents: np.ndarray) -> tuple[float, float, int]:
    """The gain over no parents, the price, and the design's width."""
    model = by_reference(logit)
    features, slope = model.features, model.dimensions * model.prices.parameter
    width, price = 1, 0.0
    for place, b in enumerate(parents):
        width = _widened(model, width, range(ONE, 0), simplest(features, b, features.main[b]))
        price += features.fewest[b] * slope  # a redundant parent still pays
        for a in parents[:place]:
            if features.is_hidden[a] or features.is_hidden[b]:
                width = _widened(model, width, simplest(features, a, 0), simplest(features, b, 0))
                price += features.fewest[a] * features.fewest[b] * slope
    best = _refitted(model, width, -np.inf)
    for are_curves in True, False:
        wider, charges = _promising(model, parents, width, are_curves)
        if wider > width:
            charges += (wider - width) * slope
            value = _refitted(model, wider, best + charges)
            if value > best + charges:
                best, width, price = value, wider, price + charges
    return best - model.usual, price, width


@subroutine
def _promising(model: Logit, parents: np.ndarray, width: int, curves: bool) -> tuple[int, float]:
    """Append such curves, or else interactions. Return the new width, and their charges."""
    features, prices, residuals = model.features, model.prices, model.residuals[: model.dimensions]
    charges, charge = 0.0, prices.curve if curves else prices.interaction
    hurdle, most = OPTIMISM * prices.parameter, MOST_SLOPES // model.dimensions - 1
    for place, b in enumerate(parents):
        for a in parents[place : place + 1] if curves else parents[:place]:
            gain, firsts, seconds = -np.inf, simplest(features, a, 0), simplest(features, b, 0)
            if not curves:
                gain = interaction_promise(features, residuals, a, b, hurdle, model.spare[0])
            elif seconds.stop < features.starts[b + 1]:
                bends = range(seconds.start + 1 - features.main[b], features.starts[b + 1])
                gain, stop = curve_promise(features, residuals, bends, hurdle)
                firsts, seconds = range(ONE, 0), range(bends.start, stop)
            if gain > OPTIMISM * charge and width + len(firsts) * len(seconds) < most:
                before, width = width, _widened(model, width, firsts, seconds)
                charges += charge if width > before else 0.0
    return width, charges


@subroutine
def _widened(model: Logit, width: int, firsts: range, seconds: range) -> int:
    """Append the products of these features, made orthonormal. Return the new width."""
    rows = model.features.rows
    for a in firsts:
        for b in seconds:
            if width < len(model.design):
                model.factors[width, 0], model.factors[width, 1] = b, a
                set_product(model.design[width], 1.0, rows[b], rows[a])
                width += orthonormalise(model.design, width, model.weights, model.size)
    return width


@subroutine
def _refitted(model: Logit, width: int, floor: float) -> float:
    """The log-likelihood. Coefficients and residuals change if it beats the floor."""
    set_multiple(model.trial, 1.0, model.coefficients)
    value = maximise(model, model.trial, width)
    if value > floor:
        set_multiple(model.coefficients, 1.0, model.trial)
        for contrast in range(len(model.residuals)):
            errors = model.residuals[contrast]
            contrast_errors(model, contrast, errors)
            squares = _squares(errors, model.weights) + 1e-3 * model.size
            set_multiple(errors, sqrt(len(errors) / squares), errors)
    return value


@vectorised
def _squares(weighted: np.ndarray, weights: np.ndarray) -> float:
    """The weighted sum of the squares of errors that have been multiplied by their weights."""
    total = np.float32(0)
    for row in range(len(weights)):
        total += weighted[row] * weighted[row] / (weights[row] + np.float32(1e-30))
    return float(total)
