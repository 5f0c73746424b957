"""A category as a child: its logistic's score, screen and fit."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from evobn.kit import MOST_LEVELS, ONE, LogOdds, Parents, Queries, Rows, orthonormalising
from evobn_plugins.logistic.kernel import MOST_SLOPES, best_logistic
from evobn_plugins.logistic.likelihood import VECTORS, Logit
from evobn_plugins.score_tests import extension_promises

SMOOTH_CONTRASTS = 4
"""An ordered child has slopes for no more contrasts, which are polynomials."""
WORK, LEAST_SCORED_ROWS = 1 << 18, 2048
"""A score reads so few rows that rows times levels times contrasts are at most `WORK`."""
MOST_SCORED_SLOPES = 400
FAINT_RIDGE, ROWS_PER_FREE_SLOPE = 0.01, 10
"""With fewer rows for each slope, the fit shrinks them by as much as the rows ask for."""
KEPT_FITS = 1024


class Estimate(NamedTuple):
    """A logistic on some first rows of the sample."""

    model: Logit
    gain: float
    price: float
    slopes: np.ndarray
    """`[column of the design, contrast]`."""


class Response:
    """The child's `codes` in the sample, of so many `states`. Rare ones are pooled into a level."""

    def __init__(self, rows: Rows, codes: np.ndarray, states: int, is_ordered: bool) -> None:
        self._rows, self._counts = rows, np.bincount(codes, rows.weights, states)
        if is_ordered:
            pooled = np.arange(states) * min(states, MOST_LEVELS) // states
        else:
            pooled = np.argsort(np.argsort(-self._counts, kind="stable")).clip(max=MOST_LEVELS - 1)
        present, levels = np.unique(pooled[codes], return_inverse=True)
        self._codes, self._level_of = levels.astype(np.int32), pooled[:, None] == present
        self._shares = np.maximum(self._counts @ self._level_of / self._counts.sum(), 1e-12)
        self._contrasts = _contrasts(present, self._shares, is_ordered)
        every = len(present) - 1
        self._dimensions = (min(every, 1), min(every, SMOOTH_CONTRASTS)) if is_ordered else (every,)
        self._scored_rows = max(
            WORK // max(len(present) * self._dimensions[-1], 1), LEAST_SCORED_ROWS
        )
        self._scored = rows.cache(Response, lambda: lru_cache(KEPT_FITS)(Response._score))

    def score(self, parents: Parents) -> float:
        """The log-likelihood less the price, scaled up from the rows that were read."""
        rows, seen = self._rows, self._counts[self._counts > 0]
        alone = rows.thinning * seen @ np.log(seen / seen.sum()) - self._price_alone
        return float(alone + (self._scored(self, parents)[0] if parents else 0))

    def screen(self, queries: Queries) -> np.ndarray:
        """What each added parent may gain."""
        rows, promises = self._rows, np.full(len(queries.added), -np.inf)
        for group in np.unique(queries.groups):
            base, due = queries.bases[group], queries.groups == group
            gain, residuals = self._scored(self, tuple(sorted(base[base >= 0].tolist())))
            if gain > -np.inf and len(residuals):
                asked, simplest, no_sizes = queries.only(due), self._dimensions[0], residuals[:0]
                promises[due] = extension_promises(rows, asked, residuals[None], simplest, no_sizes)
        return promises

    def fit(self, parents: Parents) -> LogOdds:
        """On all of the sample."""
        rows, estimate = self._rows, self._estimate(parents, len(self._codes), FAINT_RIDGE)
        size = estimate.model.size
        for _ in range(4 * (estimate.slopes.size * ROWS_PER_FREE_SLOPE > size)):
            # MacKay's update, under which each slope has about the information of so many rows.
            freedom = estimate.slopes.size / (1 + 2 * estimate.model.ridge / size)
            ridge = min(freedom / ((estimate.slopes**2).sum() + 1e-9), 10 * size)
            estimate = self._estimate(parents, len(self._codes), ridge)

        model, _, price, slopes = estimate
        contrasts, width = self._contrasts, len(slopes) + 1
        intercepts = model.coefficients[: contrasts.shape[1]]
        logits = np.vstack([contrasts @ intercepts, slopes @ contrasts[:, : model.dimensions].T])
        factors, features = model.factors[:width], rows.sampled.rows
        products = (features[factors[:, 0]] * features[factors[:, 1]]).astype(float)
        logits = np.linalg.solve(model.design[:width] * (rows.weights / size) @ products.T, logits)
        logits = logits @ self._level_of.T
        logits[0] += np.log(np.where(self._counts > 0, self._counts, 0.5))  # nothing is impossible
        odds = rows.predictor_of(factors.tolist(), (logits[:, 1:] - logits[:, :1]).T)
        is_ordinal = model.dimensions == 1 < contrasts.shape[1]
        return LogOdds(odds, is_ordinal, price=price + self._price_alone)

    @property
    def _price_alone(self) -> float:
        return float(np.count_nonzero(self._counts) - 1) * self._rows.prices.parameter

    def _score(self, parents: Parents) -> tuple[float, np.ndarray]:
        rows, slopes = self._rows, int(self._rows.sampled.fewest[list(parents)].sum())
        size = float(rows.weights[: self._scored_rows].sum())
        if slopes * self._dimensions[0] > MOST_SCORED_SLOPES or slopes + 1 > size / 2:
            return -np.inf, np.empty(0)
        estimate = self._estimate(parents, self._scored_rows, FAINT_RIDGE)
        return (estimate.gain - estimate.price) * rows.size / size, estimate.model.residuals

    def _estimate(self, parents: Parents, most_rows: int, ridge: float) -> Estimate:
        """The better of the ordinal and the multinomial model."""
        rows, simple = self._rows, self._maximised(parents, most_rows, ridge, self._dimensions[0])
        if self._dimensions[-1] > self._dimensions[0]:
            left = simple.model.residuals[1:]
            moments = left @ rows.sampled.rows[rows.simplest(parents)[1:], : left.shape[1]].T
            if (moments**2).sum() / left.shape[1] > rows.prices.parameter * moments.size:
                rich = self._maximised(parents, most_rows, ridge, self._dimensions[-1])
                return rich if rich.gain - rich.price > simple.gain - simple.price else simple
        return simple

    def _maximised(
        self, parents: Parents, most_rows: int, ridge: float, dimensions: int
    ) -> Estimate:
        features, members = self._rows.sampled, np.array(parents, np.int64)
        codes, weights = self._codes[:most_rows], features.weights[:most_rows]
        fewest = features.fewest[members]
        log_shares, every = np.log(self._shares), len(self._shares) - 1
        lines = fewest.sum() * (1 + fewest @ features.is_hidden[members])
        height = 1 + max(lines, MOST_SLOPES // max(dimensions, 1))
        heights, most = (height, every + 1, self._dimensions[-1], 2), every + height * dimensions
        child = codes, weights, self._contrasts, log_shares, dimensions, ridge
        totals = float(weights.sum()), float(weights @ log_shares[codes])
        long = [np.empty((count, len(codes)), np.float32) for count in heights]
        short = np.zeros(most), np.empty(most), np.empty((VECTORS + most, most))
        factors = np.full((height, 2), ONE)
        model = Logit._make([features, self._rows.prices, *child, *totals, factors, *long, *short])
        model.design[0] = 1
        gain, price, width = best_logistic(model, members) if every else (0.0, 0.0, 1)
        slopes = model.coefficients[every:][: (width - 1) * dimensions]
        return Estimate(model, gain, price, slopes.reshape(width - 1, dimensions))


def _contrasts(levels: np.ndarray, shares: np.ndarray, is_ordered: bool) -> np.ndarray:
    """`[level, contrast]`, orthonormal over the rows. The first few follow any order."""
    functions = np.eye(len(levels))
    if is_ordered:
        places = 2 * (levels - levels[0]) / max(np.ptp(levels), 1) - 1
        functions = np.vstack([chebvander(places, SMOOTH_CONTRASTS).T[1:], functions])
    functions -= (functions @ shares)[:, None]
    contrasts = orthonormalising(functions * shares @ functions.T, redundant=1e-12) @ functions
    return np.ascontiguousarray(np.vstack([contrasts, 0 * functions])[: len(levels) - 1].T)
