"""A spread whose logarithm follows some parents, or the fitted mean itself."""

from math import sqrt

import numpy as np

from evobn.kit import ONE, subroutine
from evobn_plugins.loops import (
    add_multiple,
    add_product,
    dot,
    exponential,
    orthonormalise,
    set_multiple,
    vectorised,
)
from evobn_plugins.regression.layout import Workspace
from evobn_plugins.regression.least_squares import mean_square
from evobn_plugins.score_tests import OPTIMISM, simplest, weigh_residuals

LOCATION = -2
"""Stands for the fitted mean among the features."""
MOST_TERMS = 40
WIDEST = 5.0
"""The log spread departs from its mean by no more."""
LARGEST = 5.0
"""A residual counts for no more, so that a long tail does not pass for a wide spread."""
MOST_STEPS, TOLERANCE = 12, 1e-3


@subroutine
def choose_terms(work: Workspace, family: np.record, parents: np.ndarray) -> float:
    """Forward selection by Glejser's test on the standardised residuals. Return the price.

    Each state of a hidden parent always has a spread of its own.
    """
    features, prices, sizes, location = work.features, family.prices, work.spare[0], work.spare[1]
    family.spread_width, price, ones = 1, 0.0, features.rows[ONE]
    if family.parents == 0:
        return price
    set_multiple(location, 1.0, features.rows[work.factors[0, 0]])
    add_multiple(location, -1.0, work.residuals)
    add_multiple(location, -dot(location, features.weights) / work.size, ones)
    set_multiple(location, 1 / sqrt(mean_square(work, location) + 1e-6), location)
    residual_sizes(work, sizes)
    set_multiple(work.design[0], 1.0, ones)
    work.followed[0] = ONE
    for parent in parents:
        if features.is_hidden[parent]:
            _follow(work, family, simplest(features, parent, 0))
            price += features.fewest[parent] * prices.parameter
    while True:
        best, chosen, width = 0.0, range(0), family.spread_width
        for place in range(len(parents) + 1):
            offered, squares = range(LOCATION, LOCATION + 1), 0.0
            if place < len(parents):
                offered = simplest(features, parents[place], features.main[parents[place]])
            for feature in offered:
                row = location if feature == LOCATION else features.rows[feature]
                squares += dot(sizes, row) ** 2
            charge = len(offered) * prices.parameter + prices.spread
            gain = squares / len(sizes) / 2 - OPTIMISM * charge
            if gain > best + 1e-3 and width + len(offered) <= len(work.design):
                best, chosen = gain, offered
        _follow(work, family, chosen)
        if family.spread_width == width:
            return price
        price += len(chosen) * prices.parameter + prices.spread


@subroutine
def fit_spread(work: Workspace, family: np.record, least: float) -> float:
    """By Fisher's scoring, with `least` added to each square. Return the sum of the log spreads."""
    excesses, ones, total = work.spare[0], work.design[0], 0.0
    set_multiple(work.log_spreads, 0.0, ones)
    set_multiple(work.inverses, 1.0, ones)
    for _ in range(MOST_STEPS):
        _excesses(work, least, excesses)
        gain = 0.0
        for column in range(1, family.spread_width):
            step = dot(excesses, work.design[column]) / work.size / 2
            add_multiple(work.log_spreads, step, work.design[column])
            gain += work.size * step * step
        total = _invert(work.log_spreads, work.features.weights, work.inverses)
        if gain < TOLERANCE:
            break
    return total


@vectorised
def residual_sizes(work: Workspace, out: np.ndarray) -> None:
    """Write the sizes of the standardised residuals, centred and weighed for a score test."""
    residuals, weights = work.standardised, work.features.weights
    for row in range(len(out)):
        out[row] = min(abs(residuals[row]), np.float32(LARGEST))
    add_multiple(out, -dot(out, weights) / work.size, work.features.rows[ONE])
    weigh_residuals(out, out, weights)


@subroutine
def _follow(work: Workspace, family: np.record, features: range) -> None:
    """Append some features to the design, and take them out of the sizes."""
    sizes, location, weights = work.spare[0], work.spare[1], work.features.weights
    for feature in features:
        column = work.design[family.spread_width]
        set_multiple(column, 1.0, location if feature == LOCATION else work.features.rows[feature])
        if orthonormalise(work.design, family.spread_width, weights, work.size):
            add_product(sizes, -dot(sizes, column) / work.size, column, weights)
            work.followed[family.spread_width] = feature
            family.spread_width += 1


@vectorised
def _invert(logs: np.ndarray, weights: np.ndarray, inverses: np.ndarray) -> float:
    total, widest = np.float32(0), np.float32(WIDEST)
    for row in range(len(logs)):
        clipped = min(max(logs[row], -widest), widest)
        inverses[row], total = exponential(-clipped), total + clipped * weights[row]
    return float(total)


@vectorised
def _excesses(work: Workspace, least: float, out: np.ndarray) -> None:
    """Write each row's weighted square, over the mean of those, less 1."""
    residuals, inverses, weights = work.residuals, work.inverses, work.features.weights
    floor, largest = np.float32(least), np.float32(LARGEST * LARGEST)
    for row in range(len(out)):
        out[row] = (residuals[row] * residuals[row] + floor) * inverses[row] * inverses[row]
    unit = np.float32(work.size / dot(out, weights))
    for row in range(len(out)):
        out[row] = (min(out[row] * unit, largest) - np.float32(1)) * weights[row]
