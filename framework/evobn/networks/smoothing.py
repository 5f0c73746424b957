"""Imaginary rows that keep a table sensible where the data is thin."""

import numpy as np

WEIGHTS = 2.0 ** np.arange(-1, 9)
"""The weights of prior that are tried, in rows of data for each row of a table."""


def prior_of(counts: np.ndarray, margin: np.ndarray, smoothing: float | None) -> np.ndarray:
    """The imaginary count of each state, in every row of a table.

    By default they follow `margin`, the variable's own counts, so that a thin row leans towards
    the other rows. A table of one row has no others, and a given `smoothing` is spread evenly.
    """
    if smoothing is not None:
        return np.full(len(margin), smoothing / len(margin))
    if len(counts) == 1:
        return np.full(len(margin), best_weight(counts) / len(margin))
    return best_weight(counts, margin) * (margin + 1) / (margin + 1).sum()


def best_weight(counts: np.ndarray, margin: np.ndarray | None = None) -> float:
    """The weight of prior under which each row of data is best predicted from the rest."""
    rows, states = np.nonzero(counts)
    seen, totals = counts[rows, states], counts.sum(axis=1)[rows]
    left_out, weights = np.minimum(seen, 1), WEIGHTS[:, None]
    shares: np.ndarray | float = 1 / counts.shape[1]
    if margin is not None:
        shares = (margin[states] + 1 - left_out) / (margin.sum() + len(margin) - left_out)
    predicted = (seen - left_out + weights * shares) / (totals - left_out + weights)
    return float(WEIGHTS[np.argmax((np.log(predicted) @ seen).round(6))])


def smoothed(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The table of probabilities. A row with no counts of either kind is even."""
    cells = counts + prior
    totals = cells.sum(axis=1, keepdims=True)
    return np.divide(cells, totals, out=np.full(cells.shape, 1 / len(prior)), where=totals > 0)
