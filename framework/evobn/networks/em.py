"""Expectation-maximisation (EM): infer the holes under the models, and fit the models to those."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import inf, nan

import numpy as np

from evobn.clock import Halted
from evobn.models.families import MOST_ROWS
from evobn.networks.fitter import FamilyRows, Fitter
from evobn.networks.network import Network
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.quadrature import integrate
from evobn.networks.numeric.randomness import row_keys
from evobn.networks.numeric.smc import SALTS_PER_SWEEP, sweep, temper

PARTICLES, FEW_PARTICLES = 12, 3
"""A hole has so many draws. On a long table, all steps but the last fit to only a few of them."""
MOST_SAMPLED_STEPS = 12
MOST_LISTED_ROWS = 1 << 18
"""Where no hole is drawn, a model is fitted to so many weighted rows."""
MOST_HOLES, MOST_COMPLETE_ROWS = 25_000, 50_000
"""Sampling works on a part of the table that has no more."""
OFTEN_MISSING = 0.2
"""The share of its cells that such a column lacks."""
SELECTED = 5.0
"""So many standard errors show that holes depend on a column."""

HaltCheck = Callable[[], None]
"""Called between pieces of work. It may raise `Halted`."""


def converge(
    objectives: Iterable[float], tolerance: Callable[[float], float], check: HaltCheck
) -> float:
    """Take steps until one gains less than the `tolerance` of its objective, and return that.

    A step that samples has no objective, and gives NaN.
    """
    before = objective = -inf
    for objective in objectives:
        if objective - before <= tolerance(objective):
            break
        before = objective
        check()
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
        self._is_set, values = fitter.is_set[:, rows], values[:, rows]
        self.cloud = Cloud(network, values, self._is_set, (), row_keys(values, 0, rows), particles)
        self._is_sampled, self._sweeps = ~integrate(self.cloud, numbers=False), 0

    def converge(self, most_steps: int, tolerance: float, check: HaltCheck) -> float:
        """Give the log-likelihood of the families with holes, from before the last step."""
        steps = (self._step(check, is_last=not left) for left in reversed(range(most_steps)))
        return converge(steps, lambda _: tolerance, check)

    def _step(self, check: HaltCheck, is_last: bool) -> float:
        objective = self._expect(check)
        copies = PARTICLES if is_last or len(self.weights) < 500 else FEW_PARTICLES
        most_rows = MOST_ROWS if self._is_sampled.any() else MOST_LISTED_ROWS
        self.network = self.fitter.refitted(self.network, self.families(copies, check), most_rows)
        return objective

    def _expect(self, check: HaltCheck) -> float:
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

    def families(
        self, copies: int = PARTICLES, check: HaltCheck = lambda: None
    ) -> Iterator[tuple[int, FamilyRows]]:
        """Each child whose family has a hole: its whole rows, and the others for each particle."""
        cloud = self.cloud
        first_few = (np.arange(cloud.size) < copies) / min(copies, cloud.size)
        all_shares = np.where(self._is_sampled[:, None], first_few, cloud.weights)
        for child in np.unique(cloud.children).tolist():
            check()
            factors = cloud.factor_at[child]
            is_whole = (factors < 0) & ~np.isnan(cloud.values[child]) & ~self._is_set[child]
            rows = np.flatnonzero(factors >= 0)  # a barren hole has no factor, and teaches nothing
            shares = all_shares[cloud.factor_components[factors[rows]]]
            is_used = shares.ravel() > 1e-9
            weights = (shares * self.weights[rows, None]).ravel()[is_used]
            values = {
                v: np.append(cloud.values[v, is_whole], cloud.cells(v, rows)[is_used])
                for v in (*self.network.dag.parents[child], child)
            }
            yield child, (values, np.append(self.weights[is_whole], weights))


def monte_carlo_em(fitter: Fitter, steps: int, check: HaltCheck, at_first: HaltCheck) -> Network:
    """The first fit can be halted only `at_first`. Once it is there, a halt ends EM where it is."""
    data, values = fitter.data, fitter.values
    if not data.has_holes.any():
        return fitter.first(values, np.arange(data.rows))
    rows, weights = _affordable_rows(np.isnan(values).sum(axis=0), data.row_weights)
    # Shapes that were chosen on a biased part of the rows would draw holes that confirm them.
    phases = [fitter.plain(), fitter] if _is_selected(values[:, rows]) else [fitter]
    network = phases[0].first(values, rows, at_first)
    try:
        check()
    except Halted:
        return network
    em = Em(fitter, network, values, rows, weights)
    with suppress(Halted):
        for em.fitter in phases:
            em.converge(steps if em.fitter is fitter else 2 * steps, 0.01, check)
    return em.network


def _is_selected(values: np.ndarray) -> bool:
    """Whether the rows that lack an often missing column are far from average in another."""
    holes = np.isnan(values)
    holes, cells = holes[holes.mean(axis=1) >= OFTEN_MISSING], np.ma.masked_invalid(values)
    scores = (cells.anom(axis=1) / cells.std(axis=1, keepdims=True)).filled(0)
    return bool((abs(holes @ scores.T) > SELECTED * holes.sum(axis=1, keepdims=True) ** 0.5).any())


def _affordable_rows(holes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
    return np.sort(np.random.default_rng(0).choice(rows, min(most, rows), False, shuffle=False))
