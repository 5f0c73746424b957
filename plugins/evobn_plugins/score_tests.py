"""Score tests: what a term would gain, guessed from a model's residuals without fitting it.

Residuals come as `[contrast, row]`, from `weigh_residuals`.
"""

from math import sqrt

import numpy as np

from evobn.kit import ONE, Features, Prices, Queries, Rows, by_reference, inner_kernel, subroutine
from evobn_plugins.loops import add_product, dot, set_multiple, set_product, weighted_dot

MOST_PRODUCTS = 36
"""The most features that the interaction of two parents may have."""
SCREENED_FEATURES = 6
SCREENED_ROWS = 4096
"""Curves and interactions are screened on so many rows."""
OPTIMISM = 0.8
"""A term is fitted if its score test promises this share of its price."""


@subroutine
def simplest(features: Features, variable: int, line: int) -> range:
    """The features of one of a variable's lines, or of its contrasts."""
    first = features.starts[variable] + line
    return range(first, first + features.fewest[variable])


@subroutine
def weigh_residuals(out: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> None:
    """Scale residuals so that their sum with any standardised feature has the rows' variance."""
    squares = weighted_dot(residuals, residuals, weights) / len(out)
    set_product(out, 1 / sqrt(squares + 1e-9), residuals, weights)


@subroutine
def curve_promise(
    features: Features, residuals: np.ndarray, offered: range, price: float
) -> tuple[float, int]:
    """The gain of as many of the first offered features as are best, and where those stop."""
    size, total, best, best_stop = residuals.shape[1], 0.0, -np.inf, offered.start
    for feature in offered:
        for contrast in range(len(residuals)):
            total += dot(residuals[contrast], features.rows[feature]) ** 2 / size / 2 - price
        if total > best:
            best, best_stop = total, feature + 1
    return best, best_stop


@subroutine
def interaction_promise(
    features: Features, residuals: np.ndarray, a: int, b: int, price: float, product: np.ndarray
) -> float:
    """The gain of the products of two variables' first features. `product` is room for one."""
    if not 0 < features.fewest[a] * features.fewest[b] <= MOST_PRODUCTS:
        return -np.inf
    rows, size, total = features.rows, len(product), 0.0
    for of_a in simplest(features, a, 0):
        for of_b in simplest(features, b, 0):
            set_multiple(product, -dot(rows[of_a][:size], rows[of_b]) / size, rows[ONE])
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
    shares = np.where(rows.sampled.fewest[queries.added] > 1, 1, np.maximum(left, 1e-3))
    for_lines = np.ascontiguousarray(residuals[:, :dimensions])
    few = np.ascontiguousarray(residuals[:, :, :SCREENED_ROWS])
    promises, spare = np.empty(len(shares)), np.empty(few.shape[2], np.float32)
    _screen(rows.sampled, rows.prices, queries, (for_lines, few, sizes), shares, spare, promises)
    return promises


@inner_kernel
def _screen(
    table: Features,
    prices: Prices,
    queries: Queries,
    residuals: tuple[np.ndarray, np.ndarray, np.ndarray],
    shares: np.ndarray,
    spare: np.ndarray,
    promises: np.ndarray,
) -> None:
    """`shares` is how much of each added parent's variance its base leaves."""
    features, price, (for_lines, few, sizes) = by_reference(table), prices.parameter, residuals
    for place, new in enumerate(queries.added):
        group, dimensions, best = queries.groups[place], for_lines.shape[1], -np.inf
        first, stop, fewest = features.starts[new], features.starts[new + 1], features.fewest[new]
        for line in range(features.lines[new]):
            gain, _ = curve_promise(features, for_lines[group], simplest(features, new, line), 0.0)
            best = max(best, gain / shares[place] - price * fewest * dimensions)
        if stop - first > fewest or dimensions < few.shape[1]:
            curve = range(first, min(stop, first + max(SCREENED_FEATURES, fewest)))
            best = max(best, curve_promise(features, few[group], curve, price)[0] - prices.curve)
        for parent in queries.bases[group]:
            if parent >= 0:
                gain = interaction_promise(features, few[group], parent, new, price, spare)
                best = max(best, gain - prices.interaction - price)
        if len(sizes):
            main = simplest(features, new, features.main[new])
            gain, _ = curve_promise(features, sizes[group : group + 1], main, 0.0)
            best = max(best, gain - price * fewest - price - prices.spread)
        promises[place] = best
