"""The logistic model of a category: lines first, and then the curves and interactions that pay."""

from math import sqrt

import numpy as np

from evobn.kit import ONE, Features, Prices, inner_kernel, subroutine
from evobn_plugins.logistic.likelihood import Logit, contrast_errors, maximise
from evobn_plugins.loops import orthonormalise, set_multiple, set_product, vectorised
from evobn_plugins.score_tests import curve_promise, interaction_promise

MOST_SLOPES = 128
"""A model gets no curve or interaction that would take it past these."""
OPTIMISM = 0.8
"""A term is fitted if its score test promises this share of its price."""


@inner_kernel
def best_logistic(
    model: Logit,
    features: Features,
    prices: Prices,
    parents: np.ndarray,
    coefficients: np.ndarray,
    residuals: np.ndarray,
) -> tuple[float, float, int]:
    """The gain over no parents, the price, and the design's width.

    It leaves the residuals, and the first row of the coefficients. The second is for trials.
    """
    width, price, slope = 1, 0.0, model.dimensions * prices.parameter
    for place, b in enumerate(parents):
        width = _with_product(model, features, ONE, b, width)
        price += features.fewest[b] * slope  # a redundant parent still pays
        for a in parents[:place]:
            if features.is_hidden[a] or features.is_hidden[b]:
                width = _with_product(model, features, a, b, width)
                price += features.fewest[a] * features.fewest[b] * slope
    best = _refitted(model, coefficients, residuals, width, -np.inf)
    simplest = residuals[: model.dimensions]

    hurdle = OPTIMISM * prices.parameter
    for is_curves in (True, False):
        wider, charges, charge = width, 0.0, prices.curve if is_curves else prices.interaction
        for place, b in enumerate(parents):
            for a in parents[place : place + 1] if is_curves else parents[:place]:
                room, before = MOST_SLOPES // model.dimensions - 1 - wider, wider
                if is_curves and features.starts[a + 1] - features.starts[a] > features.fewest[a]:
                    first, stop = features.starts[a] + 1 - features.main[a], features.starts[a + 1]
                    gain, stop = curve_promise(features.rows, simplest, first, stop, hurdle)
                    if gain > OPTIMISM * charge and stop - first < room:
                        for feature in range(first, stop):
                            wider = _widened(model, wider, features.rows, feature, ONE)
                elif not is_curves and features.fewest[a] * features.fewest[b] < room:
                    gain = interaction_promise(features, simplest, a, b, hurdle, model.spare[0])
                    if gain > OPTIMISM * charge:
                        wider = _with_product(model, features, a, b, wider)
                charges += charge if wider > before else 0.0
        if wider > width:
            charges += (wider - width) * slope
            value = _refitted(model, coefficients, residuals, wider, best + charges)
            if value > best + charges:
                best, width, price = value, wider, price + charges
    return best - model.usual, price, width


@subroutine
def _with_product(model: Logit, features: Features, a: int, b: int, width: int) -> int:
    """Append the simplest form of `b`, times that of `a` unless it is `ONE`."""
    starts, fewest = features.starts, features.fewest
    first, count = (ONE, 1) if a == ONE else (starts[a], fewest[a])
    first_of_b = starts[b] + (features.main[b] if a == ONE else 0)
    for of_a in range(first, first + count):
        for of_b in range(first_of_b, first_of_b + fewest[b]):
            width = _widened(model, width, features.rows, of_b, of_a)
    return width


@subroutine
def _widened(model: Logit, width: int, rows: np.ndarray, a: int, b: int) -> int:
    """Append the product of two features, made orthonormal. Return the new width."""
    if width == len(model.design):
        return width
    set_product(model.design[width], 1.0, rows[a], rows[b])
    model.factors[width, 0], model.factors[width, 1] = a, b
    return width + int(orthonormalise(model.design, width, model.weights, model.size))


@subroutine
def _refitted(
    model: Logit, coefficients: np.ndarray, residuals: np.ndarray, width: int, floor: float
) -> float:
    """The log-likelihood. Coefficients and residuals change if it beats the floor."""
    kept, trial = coefficients[0], coefficients[1]
    for place in range(len(kept)):
        trial[place] = kept[place]
    value = maximise(model, trial, width)
    if value > floor:
        for place in range(len(kept)):
            kept[place] = trial[place]
        for contrast in range(len(residuals)):
            errors = residuals[contrast]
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
