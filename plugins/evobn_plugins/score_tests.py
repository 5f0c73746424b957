"""Score tests: what a term would gain, guessed from a model's residuals without fitting it.

Residuals come as `[contrast, row]`, from `weigh_residuals`.
"""

from math import sqrt

import numpy as np

from evobn.kit import Features, Prices, Queries, Rows, inner_kernel, subroutine
from evobn_plugins.loops import add_product, dot, set_multiple, set_product, weighted_dot

MOST_PRODUCTS = 36
"""The most features that the interaction of two parents may have."""
SCREENED_FEATURES = 6
SCREENED_ROWS = 4096
"""Curves and interactions are screened on so many rows."""


@subroutine
def weigh_residuals(out: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> None:
    """Scale residuals so that their sum with any standardised feature has the rows' variance."""
    squares = weighted_dot(residuals, residuals, weights) / len(out)
    set_product(out, 1 / sqrt(squares + 1e-9), residuals, weights)


@subroutine
def curve_promise(
    rows: np.ndarray, residuals: np.ndarray, first: int, stop: int, price: float
) -> tuple[float, int]:
    """The gain of the best run of features that begins at `first`, and where it stops."""
    size, total, best, best_stop = residuals.shape[1], 0.0, -np.inf, first
    for feature in range(first, stop):
        for contrast in range(len(residuals)):
            total += dot(residuals[contrast], rows[feature]) ** 2 / size / 2 - price
        if total > best:
            best, best_stop = total, feature + 1
    return best, best_stop


@subroutine
def interaction_promise(
    features: Features, residuals: np.ndarray, a: int, b: int, price: float, spare: np.ndarray
) -> float:
    """The gain of the products of two variables' first features."""
    rows, starts, fewest = features.rows, features.starts, features.fewest
    if not 0 < fewest[a] * fewest[b] <= MOST_PRODUCTS:
        return -np.inf
    size, total = residuals.shape[1], 0.0
    product = spare[:size]
    for of_a in range(starts[a], starts[a] + fewest[a]):
        for of_b in range(starts[b], starts[b] + fewest[b]):
            set_multiple(product, -dot(rows[of_a][:size], rows[of_b]) / size, rows[-1])
            add_product(product, 1.0, rows[of_a], rows[of_b])
            squares = dot(product, product) + 1e-6
            for contrast in range(len(residuals)):
                total += dot(product, residuals[contrast]) ** 2 / squares / 2 - price
    return total


def extension_promises(
    rows: Rows, queries: Queries, residuals: np.ndarray, dimensions: int, sizes: np.ndarray
) -> np.ndarray:
    """What each added parent may gain: as a line, a curve, an interaction, or in the spread.

    Each base has `residuals`, of which the first `dimensions` are those of the child's simplest
    model. If the child has a spread, each base also has a row of their `sizes`.
    """
    left = rows.moments.residuals(queries).added[:, 0] / rows.size
    shares = np.where(rows.features.fewest[queries.added] > 1, 1, np.maximum(left, 1e-3))
    simplest = np.ascontiguousarray(residuals[:, :dimensions])
    few = np.ascontiguousarray(residuals[:, :, :SCREENED_ROWS])
    promises, spare = np.empty(len(shares)), np.empty(few.shape[2], np.float32)
    _screen(rows.features, rows.prices, queries, (simplest, few, sizes), shares, spare, promises)
    return promises


@inner_kernel
def _screen(
    features: Features,
    prices: Prices,
    queries: Queries,
    residuals: tuple[np.ndarray, np.ndarray, np.ndarray],
    shares: np.ndarray,
    spare: np.ndarray,
    promises: np.ndarray,
) -> None:
    """`shares` is how much of each added parent's variance its base leaves."""
    rows, starts, price = features.rows, features.starts, prices.parameter
    simplest, few, sizes = residuals
    for place, new in enumerate(queries.added):
        group, dimensions = queries.groups[place], simplest.shape[1]
        first, stop, fewest, best = starts[new], starts[new + 1], features.fewest[new], -np.inf
        for line in range(first, first + features.lines[new] * (fewest > 0)):
            gain, _ = curve_promise(rows, simplest[group], line, line + fewest, 0.0)
            best = max(best, gain / shares[place] - price * fewest * dimensions)
        if stop - first > fewest or dimensions < few.shape[1]:
            stop = min(stop, first + max(SCREENED_FEATURES, fewest))
            best = max(best, curve_promise(rows, few[group], first, stop, price)[0] - prices.curve)
        for parent in queries.bases[group]:
            if parent >= 0:
                gain = interaction_promise(features, few[group], parent, new, price, spare)
                best = max(best, gain - prices.interaction - price)
        if len(sizes):
            line = first + features.main[new]
            gain, _ = curve_promise(rows, sizes[group : group + 1], line, line + fewest, 0.0)
            best = max(best, gain - price * fewest - price - prices.spread)
        promises[place] = best
