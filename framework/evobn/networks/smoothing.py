"""Imaginary rows that keep a table sensible where the data is thin."""

from collections.abc import Sequence

import numpy as np

from evobn.data.dataset import Dataset
from evobn.graphs.dag import Dag

WEIGHTS = 2.0 ** np.arange(-1, 9)
"""The weights of prior that are tried, in rows of data for each row of a table."""


def imaginary_rows(
    counts: Sequence[np.ndarray], dag: Dag, data: Dataset, weight: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each table's prior, and its imaginary counts, with the tables end to end."""
    means = [_leaning(own) for own in counts]
    priors = [
        mean * (_best_weight(own, mean) if weight is None else weight)
        for own, mean in zip(counts, means, strict=True)
    ]
    return np.concatenate(means, axis=None), np.concatenate(priors, axis=None)


def _leaning(counts: np.ndarray) -> np.ndarray:
    """What a table leans on: the variable's own frequencies."""
    margin = counts.sum(axis=0) + 1
    return np.tile(margin / margin.sum(), (len(counts), 1))


def _best_weight(counts: np.ndarray, mean: np.ndarray) -> float:
    """The weight under which each row of data is best predicted from all the others."""
    rows, states = np.nonzero(counts)
    seen, totals = counts[rows, states], counts.sum(axis=1)[rows]
    left_out, weights = np.minimum(seen, 1), WEIGHTS[:, None]
    predicted = (seen - left_out + weights * mean[rows, states]) / (totals - left_out + weights)
    return float(WEIGHTS[np.argmax((np.log(predicted) * seen).sum(axis=1).round(6))])
