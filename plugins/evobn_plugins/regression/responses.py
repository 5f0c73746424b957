"""Regressions of the measurements in some rows: the kernel's outcomes, in their own units."""

from dataclasses import replace
from functools import cache
from math import inf, log, sqrt

import numpy as np

from evobn.kit import IDENTITY, ONE, Limits, Parents, Predictor, Queries, Rows, Scale
from evobn_plugins.regression.fitted import LocationScale, with_limits
from evobn_plugins.regression.kernel import drop_parents, regress, workspace_for
from evobn_plugins.regression.layout import FAMILY, Workspace
from evobn_plugins.regression.noise import free_noise
from evobn_plugins.regression.spread import LOCATION, WIDEST
from evobn_plugins.score_tests import extension_promises

RIDGES = 10.0 ** np.arange(4, -8.1, -0.25)

Effects = list[tuple[tuple[int, int], float]]
"""Products of two features, each with its coefficient."""


class Responses:
    """The rows' measurements as children."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self._scales = rows, cache(self._scales_of)
        self._drifts = np.array([profile.drifts for profile in rows.profiles])

    def scores(self, queries: Queries) -> np.ndarray:
        """Each family's score."""
        return self.judged(queries)[0]

    def judged(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """The same, and whether each is an identity."""
        families, parents = self._families(*queries.arrays())
        self._regress(families, parents)
        is_constant = families["offset"][:, 0] == -inf
        scores = self.rows.thinning * families["score"].max(axis=1)
        return np.where(is_constant, 0, scores), np.asarray(families["is_exact"].any(axis=1))

    def screen(self, queries: Queries) -> np.ndarray:
        """What each added parent may gain, for the mean or for the spread."""
        families, parents = self._families(queries.children, queries.bases)
        left = np.zeros((2, len(families), len(self.rows.weights)), np.float32)
        regress(workspace_for(self.rows.sampled, parents), families, parents, left)
        return extension_promises(self.rows, queries, left[0, :, None], 1, left[1])

    def fit(self, child: int, parents: Parents) -> LocationScale:
        """The model whose score `scores` gives."""
        rows = self.rows
        if self._scales(child)[0, 0] == -inf:
            value, is_whole = float(rows.values(child)[0]), rows.profiles[child].is_whole
            spread = Predictor((log(1e-6 * (abs(value) or 1)),))
            return LocationScale(Predictor((value,)), spread, limits=Limits(value, value, is_whole))
        families, members = self._families(np.array([child]), np.array([parents], np.int64))
        work = self._regress(families, members)
        family = families[0, scale := families["score"].argmax()]
        if scale or family["spread_width"] < 0:  # the workspace was left with a model that lost
            families["offset"][0, 1 - scale] = -inf
            if family["spread_width"] < 0:
                family["prices"]["spread"] = inf
            work = self._regress(families, members)
        is_scored = family["score"] > -inf or not parents
        model = self._model(family, work) if is_scored else _ridge_regression(rows, child, parents)
        return with_limits(model, rows, child, parents)

    def _model(self, family: np.void, work: Workspace) -> LocationScale:
        """From what the kernel left."""
        rows, child, is_exact = self.rows, int(family["child"]), bool(family["is_exact"])
        line, is_even = int(family["scale"]), family["spread_width"] < 2
        (centre, unit), (scale, price) = rows.standardising(child, line), self._scale(child, line)
        (members,) = work.is_member[: family["width"]].nonzero()
        slopes, means = work.swept[0, members], work.means[[0, *members]]
        features, others = work.factors[[0, *members]].T
        if rows.knows_more and is_even and (others == ONE).all():
            whole = rows.features.whole
            moments, means = whole.matrix[np.ix_(features[1:], features)], whole.means[features]
            slopes = np.linalg.solve(moments[:, 1:], moments[:, 0])
        effects: Effects = [((ONE, ONE), means[0] - slopes @ means[1:])]
        effects += zip(map(tuple, work.factors[members].tolist()), slopes, strict=True)
        location, profile = self._predictor(centre, unit, effects), rows.profiles[child]
        fitted = rows.sampled.rows[features[0]] - work.residuals
        # Fed its own output, a line on a logarithmic scale would explode.
        is_safe = location.is_straight and not (line and profile.may_drift)
        if not (is_safe or profile.drifts or is_exact):
            span = centre + unit * float(fitted.min()), centre + unit * float(fitted.max())
            location = replace(location, span=span)

        std = sqrt(family["variance"])
        noise: Scale = IDENTITY
        if family["noise_gain"]:
            noise = free_noise(work.standardised, work.size, work.grid)
        elif is_even:  # least squares leaves a little less than the noise
            std *= sqrt(rows.size / max(rows.size - len(effects), rows.size / 2))
        spread = Predictor((log(std * unit),))
        if not is_even:
            followed = work.followed[: family["spread_width"]].tolist()
            spread = self._spread(log(std * unit), followed, work.log_spreads, fitted, effects)
        price += float(family["price"])
        return LocationScale(location, spread, scale, noise, is_exact, price=price)

    def _spread(
        self, usual: float, followed: list[int], logs: np.ndarray, fitted: np.ndarray, mean: Effects
    ) -> Predictor:
        """The kernel's design is orthonormal, so the coefficients are read back from its result."""
        design = [fitted if f == LOCATION else self.rows.sampled.rows[f] for f in followed]
        logs = logs.astype(float)
        weights = np.linalg.lstsq(np.transpose(design), logs)[0]
        effects: Effects = []
        for feature, weight in zip(followed, weights, strict=True):
            parts = mean if feature == LOCATION else [((feature, ONE), 1.0)]
            effects += [(factors, weight * slope) for factors, slope in parts]
        low, high = (usual + np.clip([logs.min(), logs.max()], -WIDEST, WIDEST)).tolist()
        return replace(self._predictor(usual, 1, effects), span=(low, high))

    def _predictor(self, centre: float, unit: float, effects: Effects) -> Predictor:
        factors, slopes = zip(*effects, strict=True)
        coefficients = np.append(centre, unit * np.array(slopes))
        return self.rows.predictor_of([(ONE, ONE), *factors], coefficients)

    def _families(self, children: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A record for each family on each scale, and the parents as the kernel reads them."""
        prices, parents = self.rows.prices, Queries.each(children, parents).bases
        families, is_parent = np.zeros((len(children), 2), FAMILY), parents >= 0
        families["child"], families["scale"], families["prices"] = children[:, None], (0, 1), prices
        families["parents"] = is_parent.sum(axis=1, keepdims=True)
        is_hidden = self.rows.sampled.is_hidden[parents] & is_parent
        families["has_hidden"] = is_hidden.any(axis=1, keepdims=True)
        scales = np.array(list(map(self._scales, children.tolist())))
        families["offset"], families["step"] = scales[..., 0], scales[..., 1]
        # A series that drifts leaves the range in which any curve was seen.
        families["prices"][self._drifts[children]] = prices._replace(curve=inf, interaction=inf)
        return families, parents

    def _regress(self, families: np.ndarray, parents: np.ndarray) -> Workspace:
        """Fill in the families, and return what the kernel left."""
        work = workspace_for(self.rows.sampled, parents)
        regress(work, families, parents, np.empty((0, 0, 0), np.float32))
        if self.rows.knows_more and self.rows.thinning >= 1.01:
            # Lines that lack an interaction use other columns to make up for it.
            due = (families["terms"] == families["parents"]) & (families["score"] > -inf)
            if due.any():
                families["score"][due] += self._faint(families[due], parents[due.nonzero()[0]])
        return work

    def _faint(self, families: np.ndarray, parents: np.ndarray) -> np.ndarray | float:
        """What scores gain if parents that pay only in all the rows take their worth from those.

        The others keep the sample's: likelihoods of different rows differ by chance by far more
        than an arc costs.
        """
        work, in_sample = workspace_for(self.rows.sampled, parents), np.zeros(parents.shape)
        drop_parents(work, work.features.sample, families, parents, in_sample)
        if not (is_faint := in_sample < 0).any():
            return 0.0
        whole, in_whole = self.rows.features.whole, np.where(is_faint, inf, -inf)
        drop_parents(work, whole, families, parents, in_whole)
        worth, sampled = (gains.sum(axis=1, where=is_faint) for gains in (in_whole, in_sample))
        return np.where(worth > 0, worth * work.size / whole.size - sampled, 0)

    def _scales_of(self, child: int) -> np.ndarray:
        """The `offset` and the `step` of each scale."""
        rows, scales = self.rows, np.array([[-inf, 0.0]] * 2)
        for line in range(min(len(rows.expansions[child].lines), 1 + (rows.prices.shape < inf))):
            (scale, price), (_, unit) = self._scale(child, line), rows.standardising(child, line)
            if unit:
                logs = scale.log_slope(rows.values(child)) - log(unit)
                shares = rows.weights / (size := rows.weights.sum())
                step = rows.profiles[child].step * sqrt(np.sum(np.exp(2 * logs) * shares))
                scales[line] = size * np.sum(logs * shares) - price, step
        return scales

    def _scale(self, child: int, line: int) -> tuple[Scale, float]:
        """With the price of choosing it, and of an intercept and a spread."""
        prices = self.rows.prices
        if line and (normalising := self.rows.profiles[child].normalising):
            return normalising.scale, normalising.price + prices.shape + 2 * prices.parameter
        return IDENTITY, 2 * prices.parameter


def _ridge_regression(rows: Rows, child: int, parents: Parents) -> LocationScale:
    """For more slopes than the rows can score: the ridge of highest marginal likelihood."""
    centre, unit = rows.standardising(child, 0)
    roots, size = np.sqrt(rows.weights), rows.weights.sum()
    design = rows.design(parents)[1:] * roots
    response = (rows.values(child) - centre) / unit * roots
    values, vectors = np.linalg.eigh(design @ design.T)
    moments, shrunk = vectors.T @ design @ response, values.clip(0) + RIDGES[:, None]
    left = (size - (moments**2 / shrunk).sum(axis=1)).clip(1e-10 * size)
    evidence = -(size - 1) * np.log(left) - np.log(shrunk / RIDGES[:, None]).sum(axis=1)
    freedoms = 1 + (values / shrunk).sum(axis=1)
    best = np.where(freedoms > 0.9 * size, -inf, evidence).argmax()
    location = rows.predictor(parents, np.append(centre, unit * vectors @ (moments / shrunk[best])))
    std = unit * sqrt(left[best] / max(size - freedoms[best], 0.5))
    return LocationScale(location, Predictor((log(std),)), price=inf)
