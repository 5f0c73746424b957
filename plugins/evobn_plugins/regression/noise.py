"""A free shape of noise: a kernel estimate of the residuals' density.

The residuals are first squeezed into (-1, 1), so that one bandwidth suits both the peak and long
tails. Each is shared between two nodes of a grid, and the nodes are smoothed.
"""

from math import e, exp, log, pi, sqrt

import numpy as np

from evobn.kit import NormalScores, normal_scores
from evobn_plugins.loops import log_sum, vectorised
from evobn_plugins.regression.fitted import OUTER_SCORE, OUTER_STRETCH
from evobn_plugins.regression.layout import Workspace

NODES = 128
REACH = 24
"""The smoothing kernel is cut off after so many nodes."""
HALF = (NODES - 1) / 2
GRID = (2, NODES + 2 * REACH + 1)
"""The nodes' masses; then the kernel's weights, its bandwidth, and the width of the squeeze."""
BANDWIDTH = 0.24
"""Times rows ** -0.2, on the interval from -1 to 1. Half of that is tried too."""
LUCK = 3.0
"""Under noise with sharp edges, a needless term may gain so much by mending least squares."""


def free_noise(residuals: np.ndarray, size: float, grid: np.ndarray) -> NormalScores:
    """The estimate that `fit_noise` left in the grid, as the map that makes residuals normal."""
    bandwidth, width = grid[1, -2:]
    offsets = np.arange(-REACH, REACH + 1) / bandwidth
    kernel = np.exp(-(offsets**2) / 2) * (abs(offsets) <= 3.5)
    masses = np.convolve(grid[0], kernel, "same")[REACH : REACH + NODES]
    edges = (np.arange(NODES + 1) - 0.5) / HALF - 1
    room = 2 * bandwidth / HALF * width
    low, high = residuals.min() - room, residuals.max() + room
    inner, far = edges[1:-1] / np.sqrt(1 - edges[1:-1] ** 2), 2.0 ** np.arange(3.5, 15, 0.5)
    knots = np.concatenate([-far[::-1], inner, far]) * width
    knots = np.array([low, *knots[(low + room / 8 < knots) & (knots < high - room / 8)], high])
    shares = np.interp(knots / np.hypot(knots, width), edges, np.append(0, masses.cumsum()))
    shares = shares - shares[0] + 1e-9 * shares[-1] * np.arange(len(knots))  # gaps stay possible
    outside = max(0.25 / size, 1e-5)
    scores = normal_scores(outside + shares / shares[-1] * (1 - 2 * outside))
    beyond = np.array([OUTER_SCORE - scores[-1], OUTER_STRETCH])
    outer = OUTER_SCORE + np.arange(2)
    return NormalScores(
        tuple(np.concatenate([low - beyond[::-1], knots, high + beyond]).tolist()),
        tuple(np.concatenate([-outer[::-1], scores, outer]).tolist()),
    )


@vectorised
def fit_noise(work: Workspace, family: np.record) -> None:
    """Note what the estimate gains over the standard normal, if more than its price.

    The smoothing kernel must be too wide to see that the residuals were rounded.
    """
    family.noise_gain = family.noise_price = 0.0
    if family.prices.shape == np.inf or family.is_exact:
        return
    residuals, weights, size, grid = work.standardised, work.features.weights, work.size, work.grid
    most = 2 * _trimmed_sum(residuals, weights, np.inf) / size
    grid[1, -1] = width = 3.2 * _trimmed_sum(residuals, weights, most) / size
    narrowest = max(0.6 * HALF * family.step / sqrt(family.variance) / width, 1.0)
    if not (width > 0 and narrowest < REACH / 4):
        return
    places, squares = work.spare[0], work.spare[1]
    inverse, half, masses = np.float32(1 / width), np.float32(HALF), grid[0]
    for row in range(len(residuals)):
        ratio = min(max(residuals[row] * inverse, np.float32(-3e4)), np.float32(3e4))
        squares[row] = np.float32(1) + ratio * ratio
        places[row] = (ratio / np.sqrt(squares[row]) + np.float32(1)) * half
    for node in range(len(masses)):
        masses[node] = 0
    for row in range(len(residuals)):
        below = np.uint32(places[row])
        share = (places[row] - np.float32(below)) * weights[row]
        masses[below + np.uint32(REACH)] += weights[row] - share
        masses[below + np.uint32(REACH + 1)] += share
    normal = 1.5 * log_sum(squares, weights) - size * (log(HALF / width) + log(2 * pi * e) / 2)

    bandwidth = max(HALF * BANDWIDTH * size**-0.2, narrowest)
    for halvings in range(2):
        # The first part of the price is what the estimate gains on normal noise by overfitting.
        price = 0.44 * HALF / bandwidth + 1.2 * log(size)
        price += halvings * (price / 2 + LUCK * family.terms)
        gain = _smoothed_fit(size, bandwidth, grid) - normal
        if gain - price - family.prices.shape > family.noise_gain:
            family.noise_price, grid[1, -2] = price + family.prices.shape, bandwidth
            family.noise_gain = gain - family.noise_price
        if gain < price / 2 or (bandwidth := bandwidth / 2) < narrowest:
            break


@vectorised
def _trimmed_sum(values: np.ndarray, weights: np.ndarray, most: float) -> float:
    """The weighted sum of the sizes, none counting for more than `most`."""
    total, limit = np.float32(0), np.float32(most)
    for row in range(len(values)):
        size = abs(values[row])
        total += weights[row] * (size if size < limit else limit)
    return float(total)


@vectorised
def _smoothed_fit(size: float, bandwidth: float, grid: np.ndarray) -> float:
    """The log-likelihood of the nodes' masses."""
    masses, kernel = grid[0], grid[1]
    reach, whole = min(int(3.5 * bandwidth), REACH), -1.0
    for step in range(reach + 1):
        kernel[step] = exp(-((step / bandwidth) ** 2) / 2)
        whole += 2 * kernel[step]
    total = 0.0
    for node in range(REACH, REACH + NODES + 1):
        if masses[node] > 0:
            smooth = masses[node]
            for step in range(1, reach + 1):
                sides = masses[np.uint64(node - step)] + masses[np.uint64(node + step)]
                smooth += kernel[step] * sides
            total += masses[node] * log(smooth)
    return total - size * log(whole * size)
