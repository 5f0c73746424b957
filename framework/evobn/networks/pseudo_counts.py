"""Imaginary rows that keep a table sensible where the data is thin."""

import numpy as np

from evobn.models.conditionals import Conditional
from evobn.models.terms import States

PRIOR_WEIGHTS = 2.0 ** np.arange(-1, 9)
"""The weights of prior that are tried, in rows of data for each row of a table."""
VOTE_POWER = 0.25
"""A row with `n` observations has `n ** VOTE_POWER` votes on what the other rows lean towards.

With one vote for each observation, the commonest row would speak for the rare ones, which differ.
"""


def prior_of(counts: np.ndarray, smoothing: float | None) -> np.ndarray:
    """The imaginary count of each state, in every row of a table. A given number is spread evenly.

    By default they follow the rows' votes, so that a thin row leans towards the others.
    """
    if smoothing is not None:
        return np.full(counts.shape[1], smoothing / counts.shape[1])
    rows, states = counts.nonzero()
    seen, totals = counts[rows, states], counts.sum(axis=1)[rows]
    of_row = totals**VOTE_POWER
    of_cell = of_row * seen / totals
    votes = np.bincount(states, of_cell, counts.shape[1]) + 1
    everyone = votes.sum()
    # While the weight is chosen, no row of the table votes on its own prior.
    weight = _best_weight(seen, totals, (votes[states] - of_cell) / (everyone - of_row))
    if len(counts) == 1:  # it has no other rows to lean on
        return np.full(len(votes), weight / len(votes))
    return votes * (weight / everyone)


def _best_weight(
    seen: np.ndarray, totals: np.ndarray, shares: np.ndarray, tried: np.ndarray = PRIOR_WEIGHTS
) -> float:
    """The weight of prior under which each row of data is best predicted from the rest."""
    left_out, weights = np.minimum(seen, 1), tried[:, None]
    predicted = (seen - left_out + weights * shares) / (totals - left_out + weights)
    return tried.item((np.log(predicted) @ seen).round(6).argmax())


def leaning_table(counts: np.ndarray, parents: States, model: Conditional) -> np.ndarray:
    """The counts, plus as many imaginary rows from a model as predict left-out rows best.

    So a thin table follows the order of its states, and a full one its own counts.
    """
    codes = np.indices(parents.sizes, float).reshape(len(parents.sizes), -1)
    given = dict(zip(parents.parents, codes, strict=True))
    shares = np.broadcast_to(model.expectations(given).T, counts.shape)
    totals, is_seen = counts.sum(axis=1, keepdims=True), counts > 0
    seen = counts[is_seen], np.broadcast_to(totals, counts.shape)[is_seen], shares[is_seen] + 1e-300
    weight = _best_weight(*seen, 4.0 ** np.arange(7))
    return np.asarray((counts + weight * shares) / (totals + weight))


def smoothed(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The table of probabilities. A row with no counts of either kind is even."""
    cells = counts + (prior if prior[0] else ~counts.any(axis=1, keepdims=True))
    return cells / cells.sum(axis=1, keepdims=True)
