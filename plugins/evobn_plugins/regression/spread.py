"""A spread whose logarithm follows some parents, or the fitted mean itself."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from evobn.kit import ONE, Features, Prices, subroutine
from evobn_plugins.loops import (
    add_multiple,
    add_product,
    dot,
    exponential,
    orthonormalise,
    set_multiple,
    set_product,
    vectorised,
    weighted_dot,
)

LOCATION = -2
"""Stands for the fitted mean among the features."""
MOST_TERMS = 40
WIDEST = 5.0
"""The log spread departs from its mean by no more."""
LARGEST_SQUARE = 25.0
"""A residual counts for no more, so that a long tail does not pass for a wide spread."""
OPTIMISM = 0.8
MOST_STEPS, TOLERANCE = 12, 1e-3


class Spread(NamedTuple):
    """Room to fit it. Each array but `followed` has an entry for each row of the sample."""

    design: np.ndarray
    followed: np.ndarray
    """The feature behind each row of the design."""
    logs: np.ndarray
    """The log spread, of mean 0."""
    inverses: np.ndarray
    """One over the spread."""
    sizes: np.ndarray
    location: np.ndarray
    """The fitted mean, standardised."""

    @classmethod
    def of(cls, hidden: int, rows: int) -> "Spread":
        """With room for so many contrasts of hidden parents too."""
        design = np.empty((MOST_TERMS + hidden, rows), np.float32)
        return cls(design, np.empty(len(design), int), *np.empty((4, rows), np.float32))


@subroutine
def choose_terms(
    spread: Spread, features: Features, prices: Prices, parents: np.ndarray, residuals: np.ndarray
) -> tuple[int, float]:
    """Forward selection by Glejser's test on standardised residuals. Return the width and price.

    Each state of a hidden parent always has a spread of its own.
    """
    set_multiple(spread.design[0], 1.0, features.rows[ONE])
    residual_sizes(spread.sizes, residuals, features.weights, features.sample.size)
    spread.followed[0], width, price = ONE, 1, 0.0
    for parent in parents:
        if features.is_hidden[parent]:
            count = features.fewest[parent]
            width = _follow(spread, features, features.starts[parent], count, width)
            price += count * prices.parameter
    while True:
        best, best_first, best_count = 0.0, LOCATION, 0
        for place in range(len(parents) + 1):
            first, count, squares = LOCATION, 1, 0.0
            if place < len(parents):
                first = features.starts[parents[place]] + features.main[parents[place]]
                count = features.fewest[parents[place]]
            for feature in range(first, first + count):
                row = spread.location if feature == LOCATION else features.rows[feature]
                squares += dot(spread.sizes, row) ** 2
            charge = count * prices.parameter + prices.spread
            gain = squares / len(residuals) / 2 - OPTIMISM * charge
            if gain > best + 1e-3 and width + count <= len(spread.design):
                best, best_first, best_count = gain, first, count
        wider = _follow(spread, features, best_first, best_count, width)
        if wider == width:
            return width, price
        width, price = wider, price + best_count * prices.parameter + prices.spread


@subroutine
def fit_spread(
    spread: Spread, features: Features, width: int, residuals: np.ndarray, least: float
) -> float:
    """By Fisher's scoring, with `least` added to each square. Return the sum of the log spreads."""
    logs, errors, weights, size = spread.logs, spread.sizes, features.weights, features.sample.size
    set_multiple(logs, 0.0, weights)
    total = _invert(logs, weights, spread.inverses)
    for _ in range(MOST_STEPS):
        _excesses(spread, residuals, weights, size, least)
        gain = 0.0
        for column in range(1, width):
            step = dot(errors, spread.design[column]) / size / 2
            add_multiple(logs, step, spread.design[column])
            gain += size * step * step
        total = _invert(logs, weights, spread.inverses)
        if gain < TOLERANCE:
            break
    return total


@vectorised
def residual_sizes(
    out: np.ndarray, residuals: np.ndarray, weights: np.ndarray, size: float
) -> None:
    """The sizes of standardised residuals, centred and scaled as `weigh_residuals` does."""
    largest = np.float32(sqrt(LARGEST_SQUARE))
    for row in range(len(out)):
        out[row] = min(abs(residuals[row]), largest)
    mean = np.float32(dot(out, weights) / size)
    for row in range(len(out)):
        out[row] -= mean
    set_product(out, sqrt(len(out) / (weighted_dot(out, out, weights) + 1e-9)), out, weights)


@subroutine
def _follow(spread: Spread, features: Features, first: int, count: int, width: int) -> int:
    """Append some features to the design, and take them out of the sizes. Return the new width."""
    design, sizes = spread.design, spread.sizes
    weights, size = features.weights, features.sample.size
    for feature in range(first, first + count):
        row = spread.location if feature == LOCATION else features.rows[feature]
        set_multiple(design[width], 1.0, row)
        if orthonormalise(design, width, weights, size):
            add_product(sizes, -dot(sizes, design[width]) / size, design[width], weights)
            spread.followed[width], width = feature, width + 1
    return width


@vectorised
def _invert(logs: np.ndarray, weights: np.ndarray, inverses: np.ndarray) -> float:
    total, widest = np.float32(0), np.float32(WIDEST)
    for row in range(len(logs)):
        clipped = min(max(logs[row], -widest), widest)
        inverses[row], total = exponential(-clipped), total + clipped * weights[row]
    return float(total)


@vectorised
def _excesses(
    spread: Spread, residuals: np.ndarray, weights: np.ndarray, size: float, least: float
) -> None:
    """Write into the sizes each row's weighted square, over the mean of those, less 1."""
    out, inverses, floor = spread.sizes, spread.inverses, np.float32(least)
    for row in range(len(out)):
        out[row] = (residuals[row] * residuals[row] + floor) * inverses[row] * inverses[row]
    unit = np.float32(size / dot(out, weights))
    for row in range(len(out)):
        out[row] = (min(out[row] * unit, np.float32(LARGEST_SQUARE)) - np.float32(1)) * weights[row]
