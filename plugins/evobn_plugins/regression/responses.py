"""Regressions of the measurements in some rows: the kernel's outcomes, in their own units."""

from dataclasses import replace
from functools import cache
from math import inf, log, sqrt

import numpy as np

from evobn.kit import (
    IDENTITY,
    ONE,
    Limits,
    Parents,
    Predictor,
    Prices,
    Queries,
    Rows,
    Scale,
    padded,
)
from evobn_plugins.regression.bounds import bounded
from evobn_plugins.regression.fitted import LocationScale
from evobn_plugins.regression.kernel import OUTCOME, RESIDUALS, STANDARD, Workspace, regress
from evobn_plugins.regression.noise import free_noise
from evobn_plugins.regression.ridge import ridge_regression
from evobn_plugins.regression.spread import LOCATION, WIDEST, Spread
from evobn_plugins.regression.terms import width_of
from evobn_plugins.score_tests import extension_promises, line_promises

Effects = list[tuple[tuple[int, int], float]]
"""Products of two features, each with its coefficient."""


class Responses:
    """The rows' measurements as children."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self._scales = rows, cache(self._scales_of)
        self._drifts = np.array([profile.drifts for profile in rows.profiles])

    def scores(self, children: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each family's score, and whether it is an identity."""
        outcomes, _, _ = self._regressed(children, parents, self.rows.prices)
        is_constant = [self._scales(child)[0, 0] == -inf for child in children.tolist()]
        is_exact = np.asarray(outcomes["is_exact"].any(axis=1))
        scores = self.rows.thinning * outcomes["score"].max(axis=1)
        return np.where(is_constant, 0, scores), is_exact

    def screen(self, queries: Queries) -> np.ndarray:
        """What each added parent may gain, for the mean or for the spread."""
        rows, prices = self.rows, self.rows.prices
        _, (residuals, sizes), _ = self._regressed(
            queries.children, queries.bases, prices, screens=True
        )
        of_spread = line_promises(rows, sizes, queries) - prices.parameter - prices.spread
        return np.maximum(extension_promises(rows, residuals[:, None], 1, queries), of_spread)

    def fit(self, child: int, parents: Parents) -> LocationScale:
        """The model whose score `scores` gives."""
        rows = self.rows
        if self._scales(child)[0, 0] == -inf:
            value, is_whole = float(rows.values(child)[0]), rows.profiles[child].is_whole
            spread = Predictor((log(1e-6 * (abs(value) or 1)),))
            return LocationScale(Predictor((value,)), spread, limits=Limits(value, value, is_whole))
        family, prices = (np.array([child]), padded([parents])), rows.prices
        (outcomes,), _, work = self._regressed(*family, prices)
        outcome = outcomes[line := int(outcomes["score"].argmax())]
        if line or outcome["spread_width"] < 0:  # the workspace was left with one that lost
            prices = prices._replace(spread=inf) if outcome["spread_width"] < 0 else prices
            (outcomes,), _, work = self._regressed(*family, prices, only=line)
            outcome = outcomes[line]
        if outcome["score"] == -inf and parents:
            return bounded(ridge_regression(rows, child, parents), rows, child, parents)
        return bounded(self._model(child, outcome, work), rows, child, parents)

    def _model(self, child: int, outcome: np.void, work: Workspace) -> LocationScale:
        """From what the kernel left."""
        rows, line, is_exact = self.rows, int(outcome["scale"]), bool(outcome["is_exact"])
        (centre, unit), (scale, price) = rows.standardising(child, line), self._scale(child, line)
        (members,) = work.fit.is_member[: width_of(work.terms[: outcome["terms"]])].nonzero()
        slopes, means = work.fit.swept[0, members], work.means[[0, *members]]
        features, others = work.factors[[0, *members]].T
        whole, is_even = rows.features.whole, outcome["spread_width"] < 2
        if whole.size > rows.features.sample.size and is_even and (others == ONE).all():
            moments, means = whole.covariance[np.ix_(features[1:], features)], whole.means[features]
            slopes = np.linalg.solve(moments[:, 1:], moments[:, 0])
        intercept = (ONE, ONE), means[0] - slopes @ means[1:]
        effects = [intercept, *zip(map(tuple, work.factors[members].tolist()), slopes, strict=True)]
        fitted = rows.features.rows[work.factors[0, 0]] - work.rows[RESIDUALS]
        location = self._predictor(centre, unit, effects)
        # Fed its own output, a line on a logarithmic scale would explode.
        profile = rows.profiles[child]
        is_safe = location.is_straight and not (line and profile.may_drift)
        if not (is_safe or profile.drifts or is_exact):
            span = centre + unit * float(fitted.min()), centre + unit * float(fitted.max())
            location = replace(location, span=span)

        std = sqrt(outcome["variance"])
        noise: Scale = IDENTITY
        if outcome["has_shape"]:
            noise = free_noise(work.rows[STANDARD], rows.features.sample.size, work.grid)
        elif is_even:  # least squares leaves a little less than the noise
            std *= sqrt(rows.size / max(rows.size - len(effects), rows.size / 2))
        spread = Predictor((log(std * unit),))
        if (width := outcome["spread_width"]) > 1:
            spread = self._spread(log(std * unit), work.spread, width, fitted, effects)
        price += float(outcome["price"])
        return LocationScale(location, spread, scale, noise, is_exact, price=price)

    def _spread(
        self, usual: float, spread: Spread, width: int, fitted: np.ndarray, location: Effects
    ) -> Predictor:
        """The kernel's design is orthonormal, so the coefficients are read back from its result."""
        followed, logs = spread.followed[:width].tolist(), spread.logs.astype(float)
        design = [fitted if own == LOCATION else self.rows.features.rows[own] for own in followed]
        effects: Effects = []
        for own, weight in zip(
            followed, np.linalg.lstsq(np.transpose(design), logs)[0], strict=True
        ):
            parts = location if own == LOCATION else [((own, ONE), 1.0)]
            effects += [(factors, weight * slope) for factors, slope in parts]
        low, high = (usual + np.clip([logs.min(), logs.max()], -WIDEST, WIDEST)).tolist()
        return replace(self._predictor(usual, 1, effects), span=(low, high))

    def _predictor(self, centre: float, unit: float, effects: Effects) -> Predictor:
        factors, slopes = zip(*effects, strict=True)
        return self.rows.predictor_of(
            [(ONE, ONE), *factors], np.append(centre, unit * np.array(slopes))
        )

    def _regressed(
        self,
        children: np.ndarray,
        parents: np.ndarray,
        prices: Prices,
        screens: bool = False,
        only: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray, Workspace]:
        """On both scales, or `only` one."""
        rows, features = self.rows, self.rows.features
        parents = np.sort(parents.view(np.uint64), axis=1).view(np.int64)  # so the padding is last
        scales = np.array(list(map(self._scales, children.tolist())))
        if only is not None:
            scales[:, 1 - only, 0] = -inf
        work, outcomes = Workspace.of(features, parents), np.zeros((len(children), 2), OUTCOME)
        residuals = np.zeros((2 * screens, len(children), len(rows.weights)), np.float32)
        # A drifting series leaves the range in which any curve was seen, so it has lines alone.
        drifts, lines = self._drifts[children], prices._replace(curve=inf, interaction=inf)
        for own, is_due in (prices, ~drifts), (lines, drifts):
            if is_due.any():
                found, left = outcomes[is_due], residuals.compress(is_due, axis=1)
                families = children[is_due], scales[is_due], parents[is_due]
                regress(features, own, work, *families, found, left)
                outcomes[is_due], residuals[:, is_due] = found, left
        return outcomes, residuals, work

    def _scales_of(self, child: int) -> np.ndarray:
        """For each scale, what takes its feature's score to the measurement's, and its rounding."""
        rows, found = self.rows, np.array([[-inf, 0.0]] * 2)
        for line in range(min(len(rows.expansions[child].lines), 1 + (rows.prices.shape < inf))):
            (scale, price), (_, unit) = self._scale(child, line), rows.standardising(child, line)
            if unit:
                logs = scale.log_slope(rows.values(child)) - log(unit)
                shares = rows.weights / (size := rows.weights.sum())
                step = rows.profiles[child].step * sqrt(np.sum(np.exp(2 * logs) * shares))
                found[line] = size * np.sum(logs * shares) - price, step
        return found

    def _scale(self, child: int, line: int) -> tuple[Scale, float]:
        """With the price of choosing it, and of an intercept and a spread."""
        prices, own = self.rows.prices, self.rows.profiles[child].normalising if line else None
        scale, price = (own.scale, own.price + prices.shape) if own else (IDENTITY, 0.0)
        return scale, price + 2 * prices.parameter
