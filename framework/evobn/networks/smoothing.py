"""Imaginary rows that keep a table sensible where the data is thin."""

import numpy as np

WEIGHTS = 2.0 ** np.arange(-1, 9)
"""The weights of prior that are tried, in rows of data for each row of a table."""


def best_weight(counts: np.ndarray) -> float:
    """The weight of an even prior under which each row of data is best predicted from the rest."""
    rows, states = np.nonzero(counts)
    seen, totals = counts[rows, states], counts.sum(axis=1)[rows]
    left_out, weights = np.minimum(seen, 1), WEIGHTS[:, None]
    predicted = (seen - left_out + weights / counts.shape[1]) / (totals - left_out + weights)
    return float(WEIGHTS[np.argmax((np.log(predicted) * seen).sum(axis=1).round(6))])
