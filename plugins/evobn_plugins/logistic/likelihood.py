"""The likelihood of a logistic model, and its maximum.

A level's log odds are its usual ones plus its contrasts times the linear predictors. The first
`dimensions` contrasts have slopes, so one dimension is the adjacent-categories model for ordered
levels. Contrasts and design are both orthonormal, which makes the first step Newton's.
"""

from typing import NamedTuple

import numpy as np

from evobn.kit import Features, Prices, subroutine
from evobn_plugins.loops import add_multiple, dot, exponential, log_sum, set_multiple, vectorised

TOLERANCE, RELATIVE_TOLERANCE = 0.01, 2e-4
MOST_STEPS = 60
VECTORS = 5


class Logit(NamedTuple):
    """The model of one child, and room to fit it."""

    features: Features
    prices: Prices
    codes: np.ndarray
    weights: np.ndarray
    contrasts: np.ndarray
    log_shares: np.ndarray
    dimensions: int
    ridge: float
    """The precision of a prior on the slopes, which keeps them finite."""
    size: float
    """The rows' weight."""
    usual: float
    """The log-likelihood without parents."""
    factors: np.ndarray
    """Each column of the design comes from the product of these two features."""
    design: np.ndarray
    """`[column, row]`. The first is 1 in every row."""
    errors: np.ndarray
    """`[level, row]`: whether the row has the level, less its probability, times its weight."""
    residuals: np.ndarray
    """`[contrast, row]`, for score tests."""
    spare: np.ndarray
    coefficients: np.ndarray
    """Each contrast's intercept, then `dimensions` slopes for each further column."""
    trial: np.ndarray
    room: np.ndarray
    """For the search: `VECTORS` rows, and then a square matrix."""


@subroutine
def maximise(model: Logit, coefficients: np.ndarray, width: int) -> float:
    """Improve the coefficients by the BFGS method, and return the log-likelihood."""
    size, room = model.contrasts.shape[1] + (width - 1) * model.dimensions, model.room
    gradient, step, change = room[0], room[1], room[2]
    trial, before = room[3][:size], room[4][:size]
    inverse = room[VECTORS : VECTORS + size]
    for a in range(size):
        for b in range(size):
            inverse[a, b] = 0.0
        inverse[a, a] = 1 / model.size
    value = _evaluate(model, coefficients[:size], gradient)
    for _ in range(MOST_STEPS):
        slope, length, reached = _multiply(inverse, gradient, step), 1.0, -np.inf
        set_multiple(before, 1.0, gradient)
        while length > 1e-3 and not reached > value - TOLERANCE:
            for a in range(size):
                trial[a] = coefficients[a] + length * step[a]
            length, reached = length / 4, _evaluate(model, trial, gradient)
        if not reached > value - TOLERANCE:
            break
        curvature = 0.0
        for a in range(size):
            step[a], before[a] = trial[a] - coefficients[a], before[a] - gradient[a]
            curvature, coefficients[a] = curvature + step[a] * before[a], trial[a]
        value = reached
        if slope < TOLERANCE + RELATIVE_TOLERANCE * (value - model.usual) or curvature <= 0:
            break
        # Strong effects flatten the likelihood, which the method is slow to learn unless scaled.
        expected = _multiply(inverse, before, change)
        scale = min(max(curvature / expected, 1.0), 4.0)
        stretch = (1 + scale * expected / curvature) / curvature
        for a in range(size):
            for b in range(size):
                across = (change[a] * step[b] + step[a] * change[b]) / curvature
                inverse[a, b] = scale * (inverse[a, b] - across) + stretch * step[a] * step[b]
    return value


@subroutine
def contrast_errors(model: Logit, contrast: int, out: np.ndarray) -> None:
    """Write each row's observed less its expected value of one contrast."""
    set_multiple(out, model.contrasts[0, contrast], model.errors[0])
    for level in range(1, len(model.errors)):
        add_multiple(out, model.contrasts[level, contrast], model.errors[level])


@vectorised
def _multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> float:
    """Write `matrix @ vector`, and return its product with the vector."""
    total = 0.0
    for a in range(len(matrix)):
        entry = 0.0
        for b in range(len(matrix)):
            entry += matrix[a, b] * vector[b]
        out[a], total = entry, total + entry * vector[a]
    return total


@subroutine
def _evaluate(model: Logit, coefficients: np.ndarray, gradient: np.ndarray) -> float:
    contrasts, design = model.contrasts, model.design
    errors, dimensions = model.errors, model.dimensions
    ones, spare, intercepts = design[0], model.spare[0], contrasts.shape[1]
    for level in range(len(errors)):
        usual = model.log_shares[level]
        for contrast in range(intercepts):
            usual += contrasts[level, contrast] * coefficients[contrast]
        set_multiple(errors[level], usual, ones)
    for contrast in range(dimensions):
        set_multiple(spare, 0.0, ones)
        for place in range(intercepts + contrast, len(coefficients), dimensions):
            add_multiple(spare, coefficients[place], design[1 + (place - intercepts) // dimensions])
        for level in range(len(errors)):
            add_multiple(errors[level], contrasts[level, contrast], spare)
    value = _softmax(model.codes, model.weights, errors, spare, model.spare[1])

    for contrast in range(intercepts):
        gradient[contrast] = 0
    for level in range(len(errors)):
        total = dot(errors[level], ones)
        for contrast in range(intercepts):
            gradient[contrast] += contrasts[level, contrast] * total
    for contrast in range(dimensions):
        contrast_errors(model, contrast, spare)
        for place in range(intercepts + contrast, len(coefficients), dimensions):
            column = design[1 + (place - intercepts) // dimensions]
            gradient[place] = dot(spare, column) - model.ridge * coefficients[place]
            value -= model.ridge * coefficients[place] ** 2 / 2
    return value


@vectorised
def _softmax(
    codes: np.ndarray, weights: np.ndarray, logits: np.ndarray, tops: np.ndarray, totals: np.ndarray
) -> float:
    """Turn logits into errors, and return the log-likelihood."""
    one, zero, observed = np.float32(1), np.float32(0), 0.0
    set_multiple(tops, 1.0, logits[0])
    set_multiple(totals, 0.0, tops)
    for level in range(1, len(logits)):
        cells = logits[level]
        for row in range(len(cells)):
            tops[row] = cells[row] if cells[row] > tops[row] else tops[row]
    for level in range(len(logits)):
        cells, part = logits[level], zero
        for row in range(len(cells)):
            below = cells[row] - tops[row]
            part += below * weights[row] if codes[row] == np.int32(level) else zero
            cells[row] = exponential(below if below > np.float32(-20) else np.float32(-20))
        for row in range(len(cells)):
            totals[row] += cells[row]
        observed += float(part)
    for level in range(len(logits)):
        cells = logits[level]
        for row in range(len(cells)):
            has_level = one if codes[row] == np.int32(level) else zero
            cells[row] = (has_level - cells[row] / totals[row]) * weights[row]
    return observed - log_sum(totals, weights)
