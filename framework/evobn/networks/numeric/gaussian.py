"""Exact inference in linear Gaussian networks.

Each variable's standardised residual is linear in the holes, so the posterior of all the holes of
all the rows is one sparse problem of least squares, in which the rows do not touch.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from evobn.models.basic import LOG_ROOT_TAU
from evobn.models.conditionals import Gaussian
from evobn.networks.model import Model

OUT_OF_REACH = 4.0
"""A bound that is so many standard deviations away makes no difference."""


class GaussianPosterior:
    """Of every hole in the variables of `lines`, which include their unknown parents."""

    def __init__(
        self,
        lines: Mapping[int, Gaussian],
        values: np.ndarray,
        is_set: np.ndarray | None = None,
        seed: int | Sequence[int] = 0,
    ) -> None:
        self.values, self._seed, count = values, seed, values.shape[1]
        variables, (matrix, offsets, stds) = np.array(list(lines)), _standardised(lines)
        values = values[variables]
        places, self._rows = np.isnan(values).nonzero()
        self._variables = variables[places]
        is_counted = np.ones(values.shape, bool) if is_set is None else ~is_set[variables]
        is_counted[places, self._rows] = True

        # One column for each hole, and one equation for each variable in each row.
        design = matrix[:, places].tocoo()
        equations = design.row * np.int64(count) + self._rows[design.col]
        entries = design.data * is_counted.ravel()[equations], (equations, design.col)
        self._design = scipy.sparse.csc_array(entries, shape=(values.size, len(self._rows)))
        residuals = ((matrix @ np.nan_to_num(values) - offsets[:, None]) * is_counted).ravel()
        self._factors = scipy.sparse.linalg.splu(
            (self._design.T @ self._design).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )
        self._means = np.zeros(len(self._rows))
        for _ in range(2):  # the second pass mends what near-exact functions cost in rounding
            step = self._factors.solve(self._design.T @ residuals)
            self._means, residuals = self._means - step, residuals - self._design @ step

        logs = -(residuals.reshape(values.shape) ** 2) / 2 - (np.log(stds) + LOG_ROOT_TAU)[:, None]
        pivots = np.abs(self._factors.U.diagonal())[self._factors.perm_c]
        volumes = np.bincount(self._rows, LOG_ROOT_TAU - np.log(pivots) / 2, count)
        self.log_probabilities = (logs * is_counted).sum(axis=0) + volumes
        """Of each row's observed cells."""

    def estimates(self) -> np.ndarray:
        """The rows, with each hole's mean."""
        return self._completed(self._means)

    def drawn(self) -> np.ndarray:
        """The rows, with their holes drawn: the same problem, with noise on each equation."""
        noise = np.random.default_rng(self._seed).standard_normal(self._design.shape[0])
        return self._completed(self._means + self._factors.solve(self._design.T @ noise))

    def moments(self, variable: int) -> np.ndarray:
        """The means and the variances of one variable, in the rows that lack it."""
        is_asked = self._variables == variable
        return np.array([self._means[is_asked], self._factors.solve(1.0 * is_asked)[is_asked]])

    def bin_shares(self, variable: int, cuts: Sequence[float]) -> np.ndarray:
        """`[bin, row]`: the probabilities of its bins, in the same rows."""
        means, variances = self.moments(variable)
        edges = np.array([-np.inf, *cuts, np.inf])[:, None]
        return np.diff(scipy.special.ndtr((edges - means) / np.sqrt(variances)), axis=0)

    def _completed(self, numbers: np.ndarray) -> np.ndarray:
        values = self.values.copy()
        values[self._variables, self._rows] = numbers
        return values


def _standardised(lines: Mapping[int, Gaussian]) -> tuple[Any, np.ndarray, np.ndarray]:
    """`matrix @ x - offsets` is standard normal. The third array has the residuals' deviations."""
    variables = list(lines)
    places = {variable: place for place, variable in enumerate(variables)}
    intercepts, slopes, stds = zip(*lines.values(), strict=True)
    entries = [
        (-slope / stds[place], place, places[parent])
        for place, parents in enumerate(slopes)
        for parent, slope in (*parents.items(), (variables[place], -1.0))
    ]
    weights, *ends = zip(*entries, strict=True)
    matrix = scipy.sparse.csc_array((weights, tuple(ends)), shape=(len(places),) * 2)
    return matrix, np.divide(intercepts, stds), np.array(stds)


def linearised(
    network: Model, row: np.ndarray, relevant: Iterable[int]
) -> dict[int, Gaussian] | None:
    """Lines in the holes of one row, for the variables that have them, if such lines are exact."""
    known = {v: row.item(v) for v in np.flatnonzero(~np.isnan(row)).tolist()}
    lines = {}
    for child in relevant:
        if child not in known or any(parent not in known for parent in network.dag.parents[child]):
            model = network.regressions.get(child)
            if model is None or (line := model.gaussian(known)) is None:
                return None
            lines[child] = line
    spans = {v: network.regressions[v].limits.span for v in lines.keys() - known.keys()}
    if bounded := [v for v, span in spans.items() if np.isfinite(span).any()]:
        drawn = GaussianPosterior(lines, row.repeat(64, axis=1)).drawn()[bounded]
        means, reach = drawn.mean(axis=1), OUT_OF_REACH * drawn.std(axis=1)
        low, high = np.transpose([spans[v] for v in bounded])
        if ((means - reach < low) | (means + reach > high)).any():
            return None
    return lines
