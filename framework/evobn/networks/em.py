"""Expectation-maximisation (EM): infer the holes under the models, and fit the models to those."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from math import inf, nan

import numpy as np

from evobn.models.families import MOST_ROWS
from evobn.networks.fitter import FamilyRows, Fitter
from evobn.networks.network import Network
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.quadrature import integrate
from evobn.networks.numeric.randomness import row_keys
from evobn.networks.numeric.smc import SALTS_PER_SWEEP, sweep, temper

PARTICLES, FEW_PARTICLES = 12, 3
"""A hole has so many draws. On a long table, all steps but the last fit to only a few of them."""
MOST_LISTED_ROWS = 1 << 18
"""Where no hole is drawn, a model is fitted to so many weighted rows."""
MOST_HOLES, MOST_COMPLETE_ROWS = 25_000, 50_000
"""Sampling works on a part of the table that has no more."""


def converge(
    steps: Iterator[float],
    most: int,
    tolerance: Callable[[float], float],
    between: Callable[[], None],
) -> float:
    """Take steps until one gains less than the `tolerance` of its objective, and return that.

    A step that samples has no objective, and gives NaN. `between` steps may raise to stop sooner.
    """
    before = objective = -inf
    for objective in islice(steps, most):
        if objective - before <= tolerance(objective):
            break
        before = objective
        between()
    return objective


class Em:
    """For any local models. A few unknown categories are listed, and other holes are drawn."""

    def __init__(
        self,
        fitter: Fitter,
        network: Network,
        values: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
        particles: int = PARTICLES,
    ) -> None:
        self.fitter, self.network, self.weights = fitter, network, weights
        self._is_given, values = fitter.is_given[:, rows], values[:, rows]
        self.cloud = Cloud(
            network, values, self._is_given, (), row_keys(values, 0, rows), particles
        )
        # A hole with nothing seen below it would only teach a model its own draws.
        self._tells = ~np.isnan(values)
        for child in reversed(network.dag.order()):
            self._tells[list(network.dag.parents[child])] |= self._tells[child]
        self._is_sampled, self._sweeps = ~integrate(self.cloud, numbers=False), 0

    def steps(self, check: Callable[[], None], last: int = 0) -> Iterator[float]:
        """Yield the log-likelihood of the families with holes from before each step, for ever."""
        for step in count(1):
            objective = self.expect(check)
            copies = PARTICLES if step == last or len(self.weights) < 500 else FEW_PARTICLES
            most_rows = MOST_ROWS if self._is_sampled.any() else MOST_LISTED_ROWS
            families = self.completed(copies, check)
            self.network = self.fitter.refitted(self.network, families, most_rows)
            yield objective

    def expect(self, check: Callable[[], None]) -> float:
        """Weigh the holes' particles, or move them, under the network as it stands."""
        cloud, is_sampled = self.cloud, self._is_sampled
        if cloud.network is not self.network:
            cloud.network, cloud.log_sums[:] = self.network, 0
            integrate(cloud, numbers=False)
        if not is_sampled.any():
            return float(cloud.log_sums @ self.weights[cloud.rows[cloud.leaders]])
        if not self._sweeps:
            temper(cloud, is_sampled, sweeps=1, check=check)
            cloud.resample(is_sampled, salt=2)
        cloud.evaluate(is_sampled[cloud.factor_components])
        for _ in range(2):
            check()
            self._sweeps += 1
            salt = (1 << 20) + self._sweeps * SALTS_PER_SWEEP
            sweep(cloud, is_sampled, np.ones(len(is_sampled)), salt)
        return nan

    def completed(
        self, copies: int = PARTICLES, check: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, FamilyRows]]:
        """Each child whose family has a hole, with its rows."""
        for child in np.unique(self.cloud.children).tolist():
            check()
            yield child, self._completed(child, copies)

    def _completed(self, child: int, copies: int) -> FamilyRows:
        """The rows that have the family and, once for each particle, those with a hole in it."""
        cloud, factors = self.cloud, self.cloud.factor_at[child]
        is_whole = (factors < 0) & ~np.isnan(cloud.values[child]) & ~self._is_given[child]
        tells = self._tells[child] | ~self._tells[child].any()
        rows = np.flatnonzero((factors >= 0) & tells)
        components = cloud.factor_components[factors[rows]]
        first_few = (np.arange(cloud.size) < copies) / min(copies, cloud.size)
        shares = np.where(self._is_sampled[components, None], first_few, cloud.weights[components])
        weights = (shares * self.weights[rows, None]).ravel()
        is_used = shares.ravel() > 1e-9
        values = {
            v: np.concatenate([cloud.values[v, is_whole], cloud.cells(v, rows)[is_used]])
            for v in (*self.network.dag.parents[child], child)
        }
        return values, np.concatenate([self.weights[is_whole], weights[is_used]])


def affordable_rows(holes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of rows with so many `holes` each, those that EM works on, weighted to stand for all."""
    most_holey, parts = max(int(MOST_HOLES * (holes > 0).sum() / max(holes.sum(), 1)), 5_000), []
    for is_such, most in (holes == 0, MOST_COMPLETE_ROWS), (holes > 0, most_holey):
        rows = is_such.nonzero()[0]
        kept = rows[subsample(len(rows), most)]
        parts.append((kept, weights[kept] * (len(rows) / max(len(kept), 1))))
    rows, weights = map(np.concatenate, zip(*parts, strict=True))
    return rows, weights


def subsample(rows: int, most: int) -> np.ndarray:
    """At most so many of the rows, the same each time."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
