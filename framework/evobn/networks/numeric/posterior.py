"""The posterior of some rows' holes in any network, as weighted particles."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evobn.networks.model import Model
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.quadrature import FEWEST_NODES, integrate
from evobn.networks.numeric.randomness import hashed
from evobn.networks.numeric.smc import SALTS_PER_SWEEP, sweep, temper


class Posterior:
    """Of a cloud's holes: those that are wanted, and those that the evidence bears on."""

    def __init__(self, cloud: Cloud, sweeps: int) -> None:
        self.cloud, self.values, count = cloud, cloud.values, cloud.values.shape[1]
        is_sampled = ~integrate(cloud, numbers=cloud.size >= FEWEST_NODES)
        temper(cloud, is_sampled, sweeps)
        rows = cloud.rows[cloud.leaders]
        self.log_sums = np.bincount(rows, cloud.log_sums, count)
        """For each row, the log of the product of its factors with holes, summed over those."""
        self.is_sampled = np.bincount(rows, is_sampled, count) > 0
        """For each row, whether its answers have an error of sampling."""
        self._weighted = cloud.points.copy(), cloud.weights.copy()
        if cloud.is_barren.any():
            in_company = np.bincount(cloud.groups)[cloud.groups] > 1
            self.is_sampled[cloud.rows[cloud.is_barren & in_company]] = True

    @property
    def log_probabilities(self) -> np.ndarray:
        """Of each row's observed cells."""
        cloud = self.cloud
        return self.log_sums + known_log_densities(cloud.network, cloud.values, cloud.is_set)

    @cached_property
    def draws(self) -> np.ndarray:
        """`draws[hole, particle]`, of equal weight. A particle's holes are drawn together."""
        cloud = self.cloud
        cloud.resample(np.ones(len(cloud.leaders), bool), salt=2)
        cloud.draw_forward(cloud.is_barren)
        return cloud.points

    def draws_of(self, variable: int) -> np.ndarray:
        """`[row, particle]`, for each row that lacks it."""
        return self.draws[self._holes(variable)]

    def stir(self, sweeps: int) -> None:
        """Move the `draws` within the posterior, so that few of them are copies of one another."""
        cloud, every = self.cloud, np.ones(len(self.cloud.leaders), bool)
        cloud.resample(every, salt=4)
        cloud.evaluate(np.ones(len(cloud.children), bool))
        for turn in range(sweeps if len(every) else 0):
            sweep(cloud, every, every.astype(float), (1 << 21) + turn * SALTS_PER_SWEEP)

    def weighted(self, variable: int) -> tuple[np.ndarray, np.ndarray]:
        """The points and weights of a variable, for each row that lacks it."""
        holes = self._holes(variable)
        points, weights = self._weighted
        is_barren, owners = self.cloud.is_barren[holes, None], self.cloud.components[holes]
        weights = np.vstack([weights, np.full(self.cloud.size, 1 / self.cloud.size)])[owners]
        return np.where(is_barren, self.draws[holes], points[holes]), weights

    def expectations(self, variable: int) -> np.ndarray:
        """For each row that lacks it, its mean in one column or its states' probabilities.

        A barren hole's is averaged over its parents' particles, so its own noise adds no error.
        """
        cloud, model = self.cloud, self.cloud.network.local(variable)
        holes, (points, weights) = self._holes(variable), self.weighted(variable)
        if variable in cloud.network.regressions:
            means = (points * weights).sum(axis=1, keepdims=True)
        else:
            states = int(cloud.network.sizes[variable])
            cells = points.astype(np.intp) + states * np.arange(len(holes))[:, None]
            means = np.bincount(cells.ravel(), weights.ravel(), states * len(holes))
            means = means.reshape(-1, states)
        is_alone = np.bincount(cloud.groups)[cloud.groups[holes]] == 1
        for is_such, step in (is_alone, cloud.size), (~is_alone, 1):
            if (chosen := cloud.is_barren[holes] & is_such).any():
                given = cloud.given(variable, cloud.rows[holes[chosen]])
                shape = means.shape[1], chosen.sum(), cloud.size // step
                local = model.expectations({v: x[::step] for v, x in given.items()})
                local = np.broadcast_to(local, (shape[0], shape[1] * shape[2]))
                means[chosen] = local.reshape(shape).mean(axis=2).T
        return means

    def moments(self, variable: int) -> np.ndarray:
        """`[state, row]` of probabilities or, for a number, its means and its variances."""
        if self.cloud.network.sizes[variable]:
            return self.expectations(variable).T
        points, weights = self.weighted(variable)
        points = points - (points * weights).sum(axis=1, keepdims=True)
        return np.array([self.expectations(variable)[:, 0], (points**2 * weights).sum(axis=1)])

    def bin_shares(self, variable: int, cuts: Sequence[float]) -> np.ndarray:
        """`[bin, row]`: the probabilities of a number's bins."""
        points, weights = self.weighted(variable)
        bins = np.searchsorted(cuts, points)
        return np.array([((bins == k) * weights).sum(axis=1) for k in range(len(cuts) + 1)])

    def drawn(self) -> np.ndarray:
        """The rows, completed by one particle."""
        values = self.cloud.values.copy()
        values[self.cloud.variables, self.cloud.rows] = self.draws[:, 0]
        return values

    def estimates(self) -> np.ndarray:
        """The rows, with each wanted number's mean and the states that are likeliest together."""
        cloud, values = self.cloud, self.cloud.values.copy()
        is_wanted = cloud.is_wanted[cloud.variables]
        shares = np.zeros(cloud.points.shape)
        for variable, holes in cloud.by_variable(is_wanted):
            means = self.expectations(variable)
            if cloud.network.sizes[variable]:
                shares[holes] = np.take_along_axis(means, self.draws[holes].astype(np.intp), axis=1)
                means = means.argmax(axis=1, keepdims=True)
            values[variable, cloud.rows[holes]] = means[:, 0]
        is_state = is_wanted & (cloud.network.sizes[cloud.variables] > 0)
        counts = np.bincount(cloud.groups, is_state)
        if len(holes := (is_state & (counts[cloud.groups] > 1)).nonzero()[0]):
            best = self._commonest(holes, shares[holes])
            values[cloud.variables[holes], cloud.rows[holes]] = self.draws[holes, best]
        return values

    def _commonest(self, holes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The particle with the commonest states of its group or, if all are rare, likely ones."""
        owners = np.unique(self.cloud.groups[holes], return_inverse=True)[1]
        shape = (owners.max() + 1, self.cloud.size)
        hashes, likely = np.zeros(shape, np.uint64), np.zeros(shape)
        salts = self.draws[holes].astype(np.uint64)
        np.add.at(hashes, owners, hashed(hashed(holes.astype(np.uint64))[:, None], salts))
        np.add.at(likely, owners, shares / np.bincount(owners)[owners, None])
        _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        counts = counts[kinds].reshape(shape)
        return (counts * (counts >= self.cloud.size / 8) + likely).argmax(axis=1)[owners]

    def _holes(self, variable: int) -> np.ndarray:
        holes = self.cloud.hole_at[variable]
        return holes[holes >= 0]


def known_log_densities(
    network: Model, values: np.ndarray, is_set: np.ndarray | None = None
) -> np.ndarray:
    """For each row, the log of the product of the factors in which it has no hole."""
    logs, is_hole = np.zeros(values.shape[1]), np.isnan(values)
    has_holes = is_hole.any(axis=1).tolist()
    for child in np.flatnonzero(~is_hole.all(axis=1)).tolist():
        parents = network.dag.parents[child]
        gaps = [is_hole[v] for v in (child, *parents) if has_holes[v]]
        gaps += [] if is_set is None else [is_set[child]]
        rows = np.flatnonzero(~np.any(gaps, axis=0)) if gaps else slice(None)
        if len(x := values[child, rows]):
            logs[rows] += network.local(child).log_density({v: values[v, rows] for v in parents}, x)
    return logs
