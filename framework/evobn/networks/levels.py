"""Gives a network the unit as its last variable, and as a parent of each that has levels.

A level is what a unit's mean has that the variable's parents do not explain. It is fitted as one
more column of the table, so every family of models can use it.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import log

import numpy as np
import scipy

from evobn.data.dataset import Dataset
from evobn.data.limits import MOST_UNITS
from evobn.data.variable import Variable
from evobn.errors import notify
from evobn.graphs.dag import Dag, Parents
from evobn.models.conditionals import Conditional
from evobn.models.deviations import NOTHING_LEFT, Deviations, have_levels
from evobn.models.placed import Levels, Placed, WithLevels
from evobn.networks.model import AnyModel, Node, fields_of, nodes_of, rebuilt, values_of

BLUR = 0.3
"""Of a static measurement's spread: near enough to its unit's own, yet any evidence is possible."""
CANDIDATES, LATEST_ROWS = 256, 50
"""A new unit's level is weighed among so many, on so many of its latest rows."""


@dataclass(frozen=True)
class Levelled:
    """A graph and a table with the levels as further variables."""

    dag: Dag
    data: Dataset
    levels: dict[int, np.ndarray]
    """`[level, unit]` of each variable that has any."""

    @classmethod
    def of(cls, dag: Dag, data: Dataset) -> "Levelled":
        """Each row gets a draw from its level's posterior, or fits would be too sure."""
        if data.unit is None or data.groups is None:
            return cls(dag, data, {})
        deviations, rng = Deviations(data), np.random.default_rng(0)
        parents, levels, columns = list(dag.parents), {}, list[np.ndarray]()
        for child in np.unique(deviations.owners).tolist() if deviations.has_levels.any() else ():
            if posterior := _levels(data, deviations, child, parents[child]):
                levels[child], means, errors = posterior
                first = len(dag) + len(columns)
                columns += [*rng.normal(means[:, data.groups], errors[:, data.groups])]
                parents[child] += tuple(range(first, len(dag) + len(columns)))
        added: dict[Hashable, np.ndarray] = {
            ("a level", k): column for k, column in enumerate(columns)
        }
        variables = (Variable(name, ("any",), kind="measurement") for name in added)
        data = replace(
            data,
            variables=(*data.variables, *variables),
            codes=np.pad(data.codes, ((0, len(added)), (0, 0))),
            numbers={**data.numbers, **added},
        )
        return cls(Dag.trusted((*parents, *[()] * len(added))), data, levels)

    def folded(self, network: AnyModel) -> AnyModel:
        """The fitted network, with the unit in the place of the levels."""
        data, unit = self.data, len(self.dag) - sum(map(len, self.levels.values()))
        if data.unit is None or data.groups is None or (data.timing and not self.levels):
            return network
        nodes = nodes_of(network)[:unit]
        for child, levels in self.levels.items():
            real, added = nodes[child].parents[: -len(levels)], nodes[child].parents[-len(levels) :]
            numbers = {v: v for v in real} | {v: ~k for k, v in enumerate(added)}
            model = _with_levels(
                unit, levels, network.models[child].renumbered(numbers.__getitem__)
            )
            nodes[child] = nodes[child]._replace(parents=(*real, unit), model=model)
        sizes = np.bincount(data.groups, data.row_weights)
        nodes.append(Node(data.unit, (), sizes[None] / sizes.sum(), sizes.sum()[None]))
        return replace(network, **fields_of(nodes), timing=data.timing and data.timing.with_unit())


def within_limits(data: Dataset) -> Dataset:
    """Without its unit, if that has more states than a variable can."""
    if data.unit and len(data.unit.states) > MOST_UNITS:
        notify(
            f"A network holds the levels of up to {MOST_UNITS:,} units, so this one has none, and "
            "its slopes mix changes within units with differences among them. For an effect, ask "
            "`effect`, or fit the graph to fewer units."
        )
        return replace(data, unit=None)
    return data


def _levels(
    data: Dataset, deviations: Deviations, child: int, parents: Parents
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """`[level, unit]`, with their posterior means and errors, if the units differ beyond chance."""
    if data.drifts[child] and not data.is_lag[child]:  # a walk starts somewhere, but never returns
        return None
    is_child, changing = deviations.owners == child, [v for v in parents if not data.is_static[v]]
    is_parent, roots = np.isin(deviations.owners, changing), np.sqrt(deviations.weights)
    lines, curves = deviations.lines, [deviations.features(v)[1] for v in changing]
    means, left = deviations.means(deviations.recorded[is_child]), lines[is_child] * roots
    if changing and not data.is_static[child]:
        recorded = np.vstack([deviations.recorded[is_parent], *curves])
        design = np.vstack([lines[is_parent], *map(deviations.centred, curves)]) * roots
        fits = [_fit(design[:count], left) for count in (is_parent.sum(), len(design))]
        slopes, left = min(fits, key=lambda fit: _bic(*fit))
        means -= slopes @ np.nan_to_num(deviations.means(recorded[: slopes.shape[1]]))
    is_between = np.isin(deviations.owners, parents) & (~is_parent | data.is_static[child])
    design = np.nan_to_num(deviations.means(deviations.recorded[is_between]))
    design, is_seen = np.vstack([np.ones(means.shape[1]), design]), ~np.isnan(means[0])
    levels = np.nan_to_num(means - _fit(design[:, is_seen], means[:, is_seen])[0] @ design)
    within, lengths = np.square(left).sum(axis=1), deviations.lengths
    if not have_levels(np.square(levels) @ deviations.sizes, within, lengths).any():
        return None
    if data.is_static[child]:
        blur = BLUR * levels.std(axis=1, keepdims=True) * (1 if data.is_measurement[child] else 0.3)
        return levels, levels, np.broadcast_to(blur, levels.shape)
    errors = within[:, None] / (deviations.sizes @ (1 - 1 / lengths)) / lengths
    # The prior follows the parents' means, as Mundlak's does. Otherwise the parents' slopes would
    # take up what a level's error hides of it. The mean of the child's own lag shares that error,
    # so its first value stands in.
    assert data.groups is not None
    is_echo = data.series[deviations.owners] == child
    firsts = deviations.recorded[is_parent & is_echo][:, np.unique_all(data.groups).indices]
    others = deviations.means(deviations.recorded[is_parent & ~is_echo])
    design = np.nan_to_num(np.vstack([design, firsts, others]))
    prior = _fit(design[:, is_seen], levels[:, is_seen])[0] @ design
    away = (levels - prior) * is_seen
    spread = np.mean((away**2 - errors)[:, is_seen], axis=1, keepdims=True).clip(NOTHING_LEFT)
    trust = spread / (spread + errors)
    # Shrunk by the root alone, the levels keep their spread in samples (Louis, 1984).
    return prior + np.sqrt(trust) * away, prior + trust * away, np.sqrt(trust * errors)


def _fit(design: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slopes = np.linalg.lstsq(design.T, responses.T, rcond=1e-6)[0].T
    return slopes, responses - slopes @ design


def _bic(slopes: np.ndarray, left: np.ndarray) -> float:
    rows = left.shape[1]
    return float(rows * np.log(left.var(axis=1) + NOTHING_LEFT).sum() + log(rows) * slopes.size)


def _with_levels(unit: int, levels: np.ndarray, model: Conditional) -> Placed:
    return Placed.of(Levels(unit, tuple(map(tuple, levels.tolist()))), model)


def with_new_units(network: AnyModel, data: Dataset) -> AnyModel:
    """The network with the further units that some rows have, as `encode` lists them."""
    if (unit := network.unit) is None or data.variables[unit] == network.variables[unit]:
        return network
    known = len(network.variables[unit].states)
    count = len(data.variables[unit].states) - known
    values, nodes = values_of(data, network.sizes == 0), nodes_of(network)
    for child, placed in network.models.items():
        if isinstance(placed, Placed) and isinstance(placed.reader, Levels):
            family = [child, *network.dag.parents[child]]
            rows = np.flatnonzero((values[unit] >= known) & ~np.isnan(values[family]).any(axis=0))
            rows = rows[np.argsort(values[unit, rows], stable=True)]
            owners = values[unit, rows].astype(np.intp) - known
            is_late = owners.searchsorted(owners, "right") - np.arange(len(rows)) <= LATEST_ROWS
            given, owners = {v: values[v, rows[is_late]] for v in family}, owners[is_late]
            levels, logs = placed.reader.array, np.empty((CANDIDATES, count))
            # Twice as wide as the known units are, since there may be few of them.
            draws = np.random.default_rng(0).normal(size=(CANDIDATES // 2, len(levels)))
            candidates = levels.mean(axis=1) + 2 * levels.std(axis=1) * np.vstack([draws, -draws])
            for place, candidate in enumerate(candidates):
                tried = WithLevels(given, candidate[:, None].repeat(len(owners), axis=1))
                densities = placed.model.log_density(tried, given[child]).clip(-1e6)
                logs[place] = np.bincount(owners, densities, count)
            means = candidates.T @ scipy.special.softmax(logs, axis=0)  # of their posteriors
            model = _with_levels(unit, np.hstack([levels, means]), placed.model)
            nodes[child] = nodes[child]._replace(model=model)
    shares = np.pad(network.tables[unit], ((0, 0), (0, count)), constant_values=1e-12)
    nodes[unit] = nodes[unit]._replace(variable=data.variables[unit], model=shares)
    return rebuilt(network, nodes)
