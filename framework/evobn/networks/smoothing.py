"""Imaginary rows that keep a table sensible where the data is thin."""

import numpy as np

WEIGHTS = 2.0 ** np.arange(-1, 9)
"""The weights of prior that are tried, in rows of data for each row of a table."""
VOTE_POWER = 0.25
"""A row with `n` observations has `n ** VOTE_POWER` votes on what the other rows lean towards.

With one vote for each observation, the commonest row would speak for the rare ones, which differ.
"""


def prior_of(counts: np.ndarray, smoothing: float | None) -> np.ndarray:
    """The imaginary count of each state, in every row of a table. A given number is spread evenly.

    By default they follow the rows' votes, so that a thin row leans towards the others.
    """
    states = counts.shape[1]
    if smoothing is not None or len(counts) == 1:
        return np.full(states, (best_weight(counts) if smoothing is None else smoothing) / states)
    votes = _votes(counts, counts.sum(axis=1, keepdims=True)).sum(axis=0) + 1
    return best_weight(counts) * votes / votes.sum()


def best_weight(counts: np.ndarray) -> float:
    """The weight of prior under which each row of data is best predicted from the rest."""
    rows, states = np.nonzero(counts)
    seen, totals = counts[rows, states], counts.sum(axis=1)[rows]
    # No row of the table votes on its own prior.
    own, size = _votes(seen, totals), counts.shape[1]
    others = np.bincount(states, own, size)[states] - own + 1
    shares = others / (own.sum() - totals**VOTE_POWER + size)
    left_out, weights = np.minimum(seen, 1), WEIGHTS[:, None]
    predicted = (seen - left_out + weights * shares) / (totals - left_out + weights)
    return float(WEIGHTS[np.argmax((np.log(predicted) @ seen).round(6))])


def _votes(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return counts * np.maximum(totals, 1e-300) ** (VOTE_POWER - 1)


def smoothed(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The table of probabilities. A row with no counts of either kind is even."""
    cells = counts + prior
    totals = cells.sum(axis=1, keepdims=True)
    return np.divide(cells, totals, out=np.full(cells.shape, 1 / len(prior)), where=totals > 0)
