"""Particles for the holes of some rows.

A *factor* is one variable's local model in one row. Holes that share factors form a *component*,
and given the observed cells the components are independent. So each has weights of its own, which
only the evidence beside it enters: that is what keeps much evidence from starving the sampler.
A hole with nothing observed below it is *barren*. It joins no component, and is drawn last.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import scipy

from evobn.networks.model import Model
from evobn.networks.numeric.randomness import hashed, shuffles, uniforms


class Cloud:
    """`points[hole, particle]` are the holes' values, and `logs[factor, particle]` the factors'."""

    def __init__(
        self,
        network: Model,
        values: np.ndarray,
        is_set: np.ndarray | None,
        wanted: Sequence[int],
        keys: np.ndarray,
        size: int,
    ) -> None:
        self.network, self.values, self.is_set, self.size = network, values, is_set, size
        is_hole = np.isnan(values)
        bears = ~is_hole if is_set is None else ~is_hole & ~is_set
        self.is_wanted = np.isin(np.arange(len(values)), wanted)
        is_needed, has_hole = is_hole & self.is_wanted[:, None], is_hole.copy()
        for child in reversed(network.order):
            for parent in network.dag.parents[child]:
                bears[parent] |= bears[child] & is_hole[parent]
                is_needed[parent] |= is_needed[child] & is_hole[parent]
                has_hole[child] |= is_hole[parent]
        self.hole_at, self.variables, self.rows = _numbered(is_hole & (bears | is_needed))
        self.factor_at, self.children, self.factor_rows = _numbered(has_hole & bears)
        self.is_barren = ~bears[self.variables, self.rows]
        self.is_evidence = ~is_hole[self.children, self.factor_rows]
        self.keys = hashed(keys[self.rows], self.variables)
        self.points = np.zeros((len(self.rows), size))
        self.logs = np.zeros((len(self.children), size))

        self.components, self.factor_components = self._connect(self.factor_at, ~self.is_barren)
        """Of each hole and of each factor. A barren hole's is -1."""
        labels, firsts = np.unique(self.components, return_index=True)
        self.leaders = firsts[labels >= 0]
        """Each component's first hole."""
        self.weights = np.full((len(self.leaders), size), 1 / size)
        self.log_sums = np.zeros(len(self.leaders))
        """The log probability of each component's evidence."""

    @cached_property
    def groups(self) -> np.ndarray:
        """Components again, but with each barren hole joined to its parents."""
        is_factor = (self.factor_at >= 0) | (self.hole_at >= 0)
        return self._connect(_numbered(is_factor)[0], np.ones(len(self.rows), bool))[0]

    def holes_in(self, chosen: np.ndarray) -> np.ndarray:
        """Which holes belong to the `chosen` components."""
        return np.append(chosen, False)[self.components]

    def by_variable(self, chosen: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """The `chosen` holes of each variable that has some, parents first."""
        holes = _split(self.variables, chosen)
        return ((v, holes[v]) for v in self.network.order if v in holes)

    def cells(self, variable: int, rows: np.ndarray) -> np.ndarray:
        """A variable in some rows, with the particles of each row side by side."""
        holes = self.hole_at[variable, rows]
        if (is_hole := holes >= 0).all():
            return self.points[holes].ravel()
        cells = self.values[variable, rows].repeat(self.size)
        cells.reshape(-1, self.size)[is_hole] = self.points[holes[is_hole]]
        return cells

    def given(self, child: int, rows: np.ndarray) -> dict[int, np.ndarray]:
        """The same for each parent."""
        return {parent: self.cells(parent, rows) for parent in self.network.dag.parents[child]}

    def log_densities(self, child: int, rows: np.ndarray) -> np.ndarray:
        """A variable's factors in some rows, at the points as they are."""
        given, x = self.given(child, rows), self.cells(child, rows)
        return self.network.local(child).log_density(given, x).reshape(-1, self.size)

    def evaluate(self, chosen: np.ndarray) -> None:
        """Bring the `chosen` factors up to date."""
        for child, factors in _split(self.children, chosen).items():
            self.logs[factors] = self.log_densities(child, self.factor_rows[factors])

    def totals(self, logs: np.ndarray, factors: np.ndarray, components: np.ndarray) -> np.ndarray:
        """Add up the `logs` of some factors within each of `components`, which are in order."""
        owners = components.searchsorted(self.factor_components[factors])
        entries = np.ones(len(logs)), (owners, np.arange(len(logs)))
        return scipy.sparse.csr_array(entries, shape=(len(components), len(logs))) @ logs

    def draw_forward(self, chosen: np.ndarray) -> None:
        """Draw the `chosen` holes given their parents, with one particle in each equal stratum."""
        for variable, holes in self.by_variable(chosen):
            keys, size, model = self.keys[holes], self.size, self.network.local(variable)
            shares = (shuffles(keys, 1 << 40, size) + uniforms(keys, 1 << 41, size)) / size
            drawn = model.quantile(self.given(variable, self.rows[holes]), shares.ravel())
            self.points[holes] = drawn.reshape(-1, size)

    def resample(self, chosen: np.ndarray, salt: int) -> None:
        """Give the `chosen` components equal weights, by systematic resampling and a shuffle."""
        keys, size = self.keys[self.leaders[chosen]], self.size
        edges = self.weights[chosen].cumsum(axis=1)
        edges = np.floor(edges / edges[:, -1:] * size + uniforms(keys, salt, 1)).clip(0, size)
        copies = np.diff(edges.astype(np.intp), axis=1, prepend=0)
        picks = np.tile(np.arange(size), len(keys)).repeat(copies.ravel()).reshape(-1, size)
        picks = np.take_along_axis(picks, shuffles(keys, salt + 1, size), axis=1)
        places = chosen.cumsum() - 1
        for array, owners in (self.points, self.components), (self.logs, self.factor_components):
            members = np.append(chosen, False)[owners].nonzero()[0]
            array[members] = array.take(picks[places[owners[members]]] + size * members[:, None])
        self.weights[chosen] = 1 / size

    def weigh(self, components: np.ndarray, logs: np.ndarray) -> None:
        """Set the weights from their logs, whose sum counts towards `log_sums`."""
        top = logs.max(axis=1, keepdims=True)
        is_possible = top > -np.inf
        weights = np.exp(np.where(is_possible, logs - np.where(is_possible, top, 0), 0))
        sums = weights.sum(axis=1, keepdims=True)
        self.weights[components] = weights / sums
        self.log_sums[components] += (top + np.log(sums))[:, 0]

    def _connect(self, factor_at: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Label the `chosen` holes and the factors by what shares a factor."""
        count, factors = len(chosen), int(factor_at.max(initial=-1)) + 1
        arcs = [*self.network.dag.arcs, *((v, v) for v in range(len(factor_at)))]
        members, children = np.array(arcs).T
        holes, ends = self.hole_at[members], factor_at[children]
        is_link = (holes >= 0) & (ends >= 0)
        links = np.ones(is_link.sum(), bool), (holes[is_link], count + ends[is_link])
        graph = scipy.sparse.csr_array(links, shape=(count + factors,) * 2)
        labels = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
        used = np.unique(labels[:count][chosen])
        numbers = used.searchsorted(labels)
        return np.where(chosen, numbers[:count], -1), numbers[count:]


def _numbered(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A number for each `chosen` cell (else -1), and those cells' variables and rows."""
    variables, rows = chosen.nonzero()
    numbers = np.full(chosen.shape, -1, np.int32)
    numbers[variables, rows] = np.arange(len(rows))
    return numbers, variables, rows


def _split(variables: np.ndarray, chosen: np.ndarray) -> dict[int, np.ndarray]:
    places = chosen.nonzero()[0]
    distinct, firsts = np.unique(variables[places], return_index=True)
    return dict(zip(distinct.tolist(), np.split(places, firsts[1:]), strict=False))
