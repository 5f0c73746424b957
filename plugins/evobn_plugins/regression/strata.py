"""A regression for each stratum: each configuration of the categories among the parents."""

from math import log, pi, prod
from typing import Any, NamedTuple

import numpy as np

import evobn
from evobn.kit import Line, Moments, Parents, Predictor, Profile, Queries, Rows, States
from evobn_plugins.regression.fitted import LocationScale, with_limits

MOST_STRATA = 1024
PRIOR_ROWS = 3
"""Imaginary rows behind each stratum's variance, which keep a thin stratum from fitting exactly."""


class StratumFits(NamedTuple):
    """In standard units, with a row for each configuration that occurs."""

    states: States
    seen: np.ndarray
    """Those configurations."""
    strata: np.ndarray
    """Each row's place among them."""
    coefficients: np.ndarray
    """The intercept, and then a slope for each measurement."""
    variances: np.ndarray
    log_likelihood: float
    price: float


class Stratified(evobn.LocalModel):
    """A line and a variance for each configuration of two categories or more.

    It is the local model of a conditional Gaussian network. With one category, `regression` has it.
    """

    fitted = LocationScale

    def suits(self, profile: Profile) -> bool:
        return profile.is_number and not profile.heaps and profile.low < profile.high

    def scores(self, rows: Rows, queries: Queries) -> np.ndarray:
        scores = np.full(len(queries.added), -np.inf)
        (places,) = np.nonzero(_has_strata(rows, queries))
        for place, (child, parents) in zip(places, queries.part(places).families(), strict=True):
            if fits := _solved(rows, child, parents):
                scores[place] = rows.thinning * (fits.log_likelihood - fits.price)
        return scores

    def screen(self, rows: Rows, queries: Queries) -> np.ndarray:
        """The score test of a parent's first feature in each stratum."""
        promises, is_due = np.full(len(queries.added), -np.inf), _has_strata(rows, queries)
        for group in np.unique(queries.groups[is_due]).tolist():
            child, base = queries.children[group], queries.bases[group]
            if not (fits := _solved(rows, child, parents := tuple(base[base >= 0].tolist()))):
                continue
            (response, *lines), strata = _lines(rows, child, parents), fits.strata
            intercepts, *slopes = fits.coefficients[strata].T
            errors = response - intercepts - sum(map(np.multiply, slopes, lines))
            errors /= np.sqrt(fits.variances)[strata]
            for place in np.flatnonzero(is_due & (queries.groups == group)):
                feature = rows.sampled.rows[rows.sampled.starts[queries.added[place]]]
                products = np.bincount(strata, rows.weights * feature * errors)
                squares = np.bincount(strata, rows.weights * feature * feature)
                promises[place] = (products**2 / (squares + 1) - rows.prices.parameter).sum() / 2
        return promises

    def fit(self, rows: Rows, child: int, parents: Parents) -> LocationScale:
        if (fits := _solved(rows, child, parents)) is None:
            raise ValueError("the strata are too thin")
        (centre, unit), states = rows.standardising(child, 0), fits.states
        # A configuration that no row has gets the column's mean and spread.
        table = np.zeros((states.width + 1, fits.coefficients.shape[1] + 1))
        table[fits.seen] = np.column_stack([np.log(fits.variances) / 2, unit * fits.coefficients])
        logs, intercepts, *slopes = np.vstack([table[0], table[1:] - table[0]]).T
        effects: dict[Any, Any] = {states: intercepts[1:]}
        numbers = (parent for parent in parents if rows.profiles[parent].is_number)
        for parent, slope in zip(numbers, slopes, strict=True):
            mean, deviation = rows.standardising(parent, 0)
            line = Line(rows.profiles[parent].index, centre=mean)
            slope = slope / (deviation or np.inf)
            effects[line], effects[states, line] = slope[0], slope[1:]
        location = Predictor.of(centre + intercepts[0], effects)
        spread = Predictor.of(log(unit) + logs[0], {states: logs[1:]})
        return with_limits(LocationScale(location, spread, price=fits.price), rows, child, parents)


def _has_strata(rows: Rows, queries: Queries) -> np.ndarray:
    is_category = rows.cache(
        Stratified, lambda: np.array([*(not profile.is_number for profile in rows.profiles), False])
    )
    in_bases = is_category[queries.bases].sum(axis=1)
    return np.asarray(in_bases[queries.groups] + is_category[queries.added] > 1)


def _lines(rows: Rows, child: int, parents: Parents) -> np.ndarray:
    """The child's standardised numbers, and those of the measurements among its parents."""
    numbers, features = [child, *(v for v in parents if rows.profiles[v].is_number)], rows.sampled
    return np.asarray(features.rows[features.starts[numbers]] * features.fewest[numbers, None])


def _solved(rows: Rows, child: int, parents: Parents) -> StratumFits | None:
    """None if the strata would leave few rows over."""
    categories = [v for v in parents if not rows.profiles[v].is_number]
    sizes = tuple(len(rows.profiles[v].variable.states) for v in categories)
    if prod(sizes) > MOST_STRATA or not (unit := rows.standardising(child, 0)[1]):
        return None
    given, lines = rows.given(categories), _lines(rows, child, parents)
    states = States(tuple(given), sizes)
    configurations = np.broadcast_to(states.configurations(given), len(rows.weights))
    seen, strata = np.unique(configurations, return_inverse=True)
    counts, scatter = Moments.within(strata, lines, rows.weights)
    if (freedom := np.maximum(counts - len(lines), 0)).sum() < counts.sum() / 2:
        return None
    ridge = 0.1 * np.eye(len(lines) - 1)  # it gives a thin stratum small slopes
    slopes = np.linalg.solve(scatter[:, 1:, 1:] + ridge, scatter[:, 1:, :1])[..., 0]
    weights = np.column_stack([np.ones(len(seen)), -slopes])
    squares = np.einsum("sa,sab,sb->s", weights, scatter, weights)
    variances = (squares + PRIOR_ROWS * squares.sum() / freedom.sum()) / (freedom + PRIOR_ROWS)
    variances = np.maximum(variances, (rows.profiles[child].step / unit) ** 2 / 12 + 1e-6)
    fit = -(counts @ np.log(2 * pi * unit**2 * variances) + (squares / variances).sum()) / 2
    means = np.array([np.bincount(strata, rows.weights * line) for line in lines]) / counts
    coefficients = np.column_stack([(weights * means.T).sum(axis=1), slopes])
    price = rows.prices.parameter * len(seen) * (len(lines) + 1) + rows.prices.interaction
    return StratumFits(states, seen, strata, coefficients, variances, float(fit), price)
