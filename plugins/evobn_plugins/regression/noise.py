"""A free shape of noise: a kernel estimate of the residuals' density.

The residuals are first squeezed into (-1, 1), so that one bandwidth suits both the peak and long
tails. Each is shared between two nodes of a grid, and the nodes are smoothed.
"""

from math import e, exp, log, pi

import numpy as np

from evobn.kit import Features, NormalScores, normal_scores
from evobn_plugins.loops import log_sum, vectorised
from evobn_plugins.regression.fitted import OUTER_SCORE, OUTER_STRETCH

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
    """The estimate that `shape_gain` left in the grid, as the map that makes residuals normal."""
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
def shape_gain(
    features: Features, room: np.ndarray, step: float, terms: int, grid: np.ndarray
) -> tuple[float, float]:
    """What the estimate gains over the standard normal, and its price.

    The residuals come in the first row of `room`, and are lost. They were rounded to `step`, and
    the kernel must be too wide to see that.
    """
    residuals, spare, weights, size = room[0], room[1], features.weights, features.sample.size
    most = 2 * _trimmed_sum(residuals, weights, np.inf) / size
    grid[1, -1] = width = 3.2 * _trimmed_sum(residuals, weights, most) / size
    if not 0.6 * HALF * step < width * REACH / 4:
        return 0.0, np.inf
    inverse, half, masses = np.float32(1 / width), np.float32(HALF), grid[0]
    for row in range(len(residuals)):
        ratio = min(max(residuals[row] * inverse, np.float32(-3e4)), np.float32(3e4))
        spare[row] = np.float32(1) + ratio * ratio
        residuals[row] = (ratio / np.sqrt(spare[row]) + np.float32(1)) * half
    for node in range(len(masses)):
        masses[node] = 0
    for row in range(len(residuals)):
        below = np.uint32(residuals[row])
        share = (residuals[row] - np.float32(below)) * weights[row]
        masses[below + np.uint32(REACH)] += weights[row] - share
        masses[below + np.uint32(REACH + 1)] += share
    normal = 1.5 * log_sum(spare, weights) - size * (log(HALF / width) + log(2 * pi * e) / 2)

    narrowest, best, best_price = max(0.6 * HALF * step / width, 1), -np.inf, 0.0
    bandwidth = max(HALF * BANDWIDTH * size**-0.2, narrowest)
    for halvings in range(2):
        # The first part of the price is what the estimate gains on normal noise by overfitting.
        price = 0.44 * HALF / bandwidth + 1.2 * log(size)
        price += halvings * (price / 2 + LUCK * terms)
        gain = _smoothed_fit(size, bandwidth, grid) - normal
        if gain - price > best - best_price:
            best, best_price, grid[1, -2] = gain, price, bandwidth
        if gain < price / 2 or (bandwidth := bandwidth / 2) < narrowest:
            break
    return best, best_price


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
