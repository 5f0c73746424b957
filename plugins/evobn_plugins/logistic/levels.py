"""One child whose values are a few levels: its logistic's score, screen and fit."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evobn.kit import MOST_LEVELS, ONE, LogOdds, Parents, Queries, Rows, orthonormalising
from evobn_plugins.logistic.kernel import MOST_SLOPES, best_logistic
from evobn_plugins.logistic.likelihood import VECTORS, Problem
from evobn_plugins.score_tests import extension_promises

SMOOTH_CONTRASTS = 4
"""An ordered child has slopes for no more contrasts, which are polynomials."""
WORK, FEWEST_ROWS = 1 << 18, 2048
"""A score reads so few rows that rows times levels times contrasts are at most `WORK`."""
MOST_SCORED_WEIGHTS = 400
FAINT_RIDGE, ROWS_PER_FREE_SLOPE = 0.01, 10
"""With fewer rows for each slope, the fit shrinks them by as much as the rows ask for."""
KEPT_FITS = 1024


class Solution(NamedTuple):
    """A logistic on some first rows of the sample."""

    gain: float
    price: float
    residuals: np.ndarray
    slopes: np.ndarray
    """`[column of the design, contrast]`."""
    intercepts: np.ndarray


class Levels:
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
        self._scored_rows = max(WORK // max(len(present) * self._dimensions[-1], 1), FEWEST_ROWS)
        self._scored = rows.cache(Levels, lambda: lru_cache(KEPT_FITS)(Levels._score))

    def score(self, parents: Parents) -> float:
        """The log-likelihood less the price, scaled up from the rows that were read."""
        rows, seen = self._rows, self._counts[self._counts > 0]
        alone = rows.thinning * seen @ np.log(seen / seen.sum()) - self._price_alone
        return float(alone + (self._scored(self, parents)[0] if parents else 0))

    def screen(self, queries: Queries) -> np.ndarray:
        """What each parent that is added to one base may gain."""
        (base,) = queries.bases
        gain, residuals = self._scored(self, tuple(sorted(base[base >= 0].tolist())))
        if gain == -np.inf or not len(residuals):
            return np.full(len(queries.added), -np.inf)
        return extension_promises(self._rows, residuals[None], self._dimensions[0], queries)

    def fit(self, parents: Parents) -> LogOdds:
        """On all of the sample."""
        rows, ridge = self._rows, FAINT_RIDGE
        found, problem = self._solved(parents, len(self._codes), ridge)
        for _ in range(4 * (found.slopes.size * ROWS_PER_FREE_SLOPE > problem.size)):
            # MacKay's update, under which each slope has about the information of so many rows.
            freedom = found.slopes.size / (1 + 2 * ridge / problem.size)
            ridge = min(freedom / ((found.slopes**2).sum() + 1e-9), 10 * problem.size)
            found, problem = self._solved(parents, len(self._codes), ridge)

        width, dimensions = len(found.slopes) + 1, found.slopes.shape[1]
        logits = np.vstack(
            [self._contrasts @ found.intercepts, found.slopes @ self._contrasts[:, :dimensions].T]
        )
        factors, features = problem.factors[:width], rows.features.rows
        products = (features[factors[:, 0]] * features[factors[:, 1]]).astype(float)
        logits = np.linalg.solve(
            problem.design[:width] * (rows.weights / problem.size) @ products.T, logits
        )
        logits = logits @ self._level_of.T
        logits[0] += np.log(np.where(self._counts > 0, self._counts, 0.5))  # nothing is impossible
        odds = rows.predictor_of(factors.tolist(), (logits[:, 1:] - logits[:, :1]).T)
        is_ordinal = dimensions == 1 < self._contrasts.shape[1]
        return LogOdds(odds, is_ordinal, price=found.price + self._price_alone)

    @property
    def _price_alone(self) -> float:
        return float(np.count_nonzero(self._counts) - 1) * self._rows.prices.parameter

    def _score(self, parents: Parents) -> tuple[float, np.ndarray]:
        rows, slopes = self._rows, int(self._rows.features.fewest[list(parents)].sum())
        size = float(rows.weights[: self._scored_rows].sum())
        if slopes * self._dimensions[0] > MOST_SCORED_WEIGHTS or slopes + 1 > size / 2:
            return -np.inf, np.empty(0)
        found, _ = self._solved(parents, self._scored_rows, FAINT_RIDGE)
        return (found.gain - found.price) * rows.size / size, found.residuals

    def _solved(self, parents: Parents, most_rows: int, ridge: float) -> tuple[Solution, Problem]:
        """The better of the ordinal and the multinomial model."""
        solved = self._solved_in(self._dimensions[0], parents, most_rows, ridge)
        if self._dimensions[-1] > self._dimensions[0]:
            features, left = self._rows.features, solved[0].residuals[1:]
            moments = left @ features.rows[self._rows.simplest(parents)[1:], : left.shape[1]].T
            if (moments**2).sum() / left.shape[1] > self._rows.prices.parameter * moments.size:
                richer = self._solved_in(self._dimensions[-1], parents, most_rows, ridge)
                return max(solved, richer, key=lambda own: own[0].gain - own[0].price)
        return solved

    def _solved_in(
        self, dimensions: int, parents: Parents, most_rows: int, ridge: float
    ) -> tuple[Solution, Problem]:
        features, given, every = (
            self._rows.features,
            np.array(parents, np.int64),
            len(self._shares) - 1,
        )
        codes, weights, log_shares = (
            self._codes[:most_rows],
            features.weights[:most_rows],
            np.log(self._shares),
        )
        plain = features.fewest[given].sum() * (
            1 + features.fewest[given] @ features.is_hidden[given]
        )
        height = 1 + max(plain, MOST_SLOPES // max(dimensions, 1))
        design, errors, spare, residuals = (
            np.empty((own, len(codes)), np.float32)
            for own in (height, every + 1, 2, self._dimensions[-1])
        )
        design[0], factors = 1, np.full((height, 2), ONE)
        usual, size = float(weights @ log_shares[codes]), float(weights.sum())
        problem = Problem(
            codes,
            weights,
            self._contrasts,
            log_shares,
            design,
            factors,
            errors,
            spare,
            usual,
            size,
            ridge,
        )
        most = every + height * dimensions
        (found, trial), room = np.zeros((2, most)), np.empty((VECTORS + most, most))
        gain, price, width = 0.0, 0.0, 1
        if every:
            gain, price, width = best_logistic(
                features,
                self._rows.prices,
                problem,
                dimensions,
                given,
                residuals,
                found,
                trial,
                room,
            )
        slopes = found[every:][: (width - 1) * dimensions].reshape(width - 1, dimensions)
        return Solution(gain, price, residuals, slopes, found[:every]), problem


def _contrasts(levels: np.ndarray, shares: np.ndarray, is_ordered: bool) -> np.ndarray:
    """`[level, contrast]`, orthonormal over the rows. The first few follow any order."""
    functions = np.eye(len(levels))
    if is_ordered:
        places = 2 * (levels - levels[0]) / max(np.ptp(levels), 1) - 1
        functions = np.vstack(
            [np.polynomial.chebyshev.chebvander(places, SMOOTH_CONTRASTS).T[1:], functions]
        )
    functions -= (functions @ shares)[:, None]
    contrasts = orthonormalising(functions * shares @ functions.T, redundant=1e-12) @ functions
    return np.ascontiguousarray(np.vstack([contrasts, 0 * functions])[: len(levels) - 1].T)
