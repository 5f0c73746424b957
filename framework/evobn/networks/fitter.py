"""Fits each variable's model to weighted rows: a table by counting, and any other by its family."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from evobn.data.dataset import Dataset
from evobn.errors import DataError, listed, notify
from evobn.graphs.dag import Dag
from evobn.models.conditionals import Conditional
from evobn.models.families import MOST_ROWS, Columns, Modelling
from evobn.models.terms import Equals, States
from evobn.networks.cells import set_cells
from evobn.networks.model import Node, fields_of, nodes_of, rebuilt, values_of
from evobn.networks.network import Network
from evobn.networks.pseudo_counts import leaning_table, prior_of
from evobn.networks.sparse import MOST_DENSE_CELLS, stored_forms

THIN_ROWS_PER_CELL = 10
"""A table of several parents with fewer rows for each free cell leans on a logistic."""
FEWEST_WHOLE_ROWS = 10
"""With fewer that have a whole family, its first fit guesses the holes of the others."""

FamilyRows = tuple[Mapping[int, np.ndarray], np.ndarray]
"""The values of some parents and, last, of their child; and the rows' weights."""


def modelled(dag: Dag, data: Dataset, smoothing: float | None = None) -> list[int]:
    """The variables that counts alone do not serve. Unordered categories and chosen bins have none.

    A `smoothing` asks for plain counts wherever a family has no measurement.
    """
    is_number, sizes = data.is_measurement.tolist(), data.cardinalities.tolist()
    is_quantity = [variable.is_quantity for variable in data.variables]
    may_lean = smoothing is None and any(is_quantity)

    def needs_model(child: int, parents: tuple[int, ...]) -> bool:
        if any(is_number[v] for v in (child, *parents)):
            return True
        if not (may_lean and parents) or data.variables[child].cuts:
            return False
        cells = prod(sizes[v] for v in parents) * (sizes[child] - 1)
        is_thin = len(parents) > 1 and cells * THIN_ROWS_PER_CELL > data.sample_size
        return is_thin or any(is_quantity[v] for v in (child, *parents))

    return [v for v, parents in enumerate(dag.parents) if needs_model(v, parents)]


class Fitter:
    """The local models of one graph on one dataset."""

    def __init__(
        self, dag: Dag, data: Dataset, smoothing: float | None, modelling: Modelling
    ) -> None:
        self.dag, self.data, self._smoothing, self._modelling = dag, data, smoothing, modelling
        is_set = set_cells(data, for_fitting=True)
        self.is_set = np.zeros(data.codes.shape, bool) if is_set is None else is_set
        self._modelled, self._columns = set(modelled(dag, data, smoothing)), dict[int, Columns]()

    @cached_property
    def values(self) -> np.ndarray:
        """The table, as local models read it."""
        return values_of(self.data, self.data.is_measurement)

    def first(
        self, values: np.ndarray, rows: np.ndarray, check: Callable[[], None] = lambda: None
    ) -> Network:
        """From the rows that have each family. One with holes, which EM refits, has just `rows`."""
        data, nodes, unseen = self.data, [], []
        for child, parents in enumerate(self.dag.parents):
            check()
            if child in self._modelled and not (data.has_holes.any() or self.is_set[child].any()):
                nodes.append(self._node(child, None))
                continue
            members = [*parents, child]
            used = rows if data.has_holes[members].any() else np.arange(data.rows)
            used = used[~self.is_set[child, used] & ~np.isnan(values[child, used])]
            if not len(used) and child in self._modelled:
                raise DataError(f"{data.names[child]!r} has no observed cell to be fitted to.")
            cells = values[np.ix_(members, used)]
            is_whole = ~np.isnan(cells).any(axis=0)
            unseen += [] if is_whole.any() else [data.names[child]]
            if is_whole.sum() >= min(FEWEST_WHOLE_ROWS, len(used)):
                cells, used = cells[:, is_whole], used[is_whole]
            family = dict(zip(members, guessed(cells, values[members]), strict=True))
            nodes.append(self._node(child, (family, data.row_weights[used])))
        if unseen:
            notify(f"No row has the whole family of {listed(unseen)}, so they are largely a guess.")
        return fitted_to(data, nodes)

    def refitted(
        self,
        network: Network,
        families: Iterable[tuple[int, FamilyRows]],
        most_rows: int = MOST_ROWS,
    ) -> Network:
        """With new models for these children. An identity stays, as draws are rough."""
        nodes = nodes_of(network)
        for child, family in families:
            if child not in network.identities:
                nodes[child] = self._node(child, family, most_rows)
        return rebuilt(network, nodes)

    def plain(self) -> "Fitter":
        """The same with lines and normal noise alone."""
        return Fitter(self.dag, self.data, self._smoothing, self._modelling.plain())

    def _node(self, child: int, family: FamilyRows | None, most_rows: int = MOST_ROWS) -> Node:
        """Without a `family`, the rows are the whole table, whose features all families share."""
        data, parents = self.data, self.dag.parents[child]
        variable, size = data.variables[child], data.cardinalities.item(child)
        states = States(parents, tuple(data.cardinalities[list(parents)].tolist()))
        cells = (states.width + 1) * size
        model = self._model(child, family, most_rows) if child in self._modelled else None
        if model and (cells > MOST_DENSE_CELLS or data.is_measurement[[child, *parents]].any()):
            model = replace(model, unseen=unseen) if (unseen := self._unseen(child)) else model
            return Node(variable, parents, model, np.empty(0))
        values, weights = family or (self.values, data.row_weights)
        places = states.configurations(values) * size + values[child].astype(np.intp)
        counts = np.bincount(places, weights, cells).reshape(-1, size).astype(float)
        if model:
            return Node(variable, parents, leaning_table(counts, states, model), counts.sum(axis=1))
        return Node(variable, parents, *stored_forms(counts, prior_of(counts, self._smoothing)))

    def _model(self, child: int, family: FamilyRows | None, most_rows: int) -> Conditional:
        data, parents = self.data, self.dag.parents[child]
        regime = data.regimes[child] if self.is_set[child].any() else 0
        if regime not in self._columns:
            rows = data.not_setting([child] if regime else [])
            self._columns[regime] = Columns(rows, self._modelling)
        if family is None:
            return self._modelling.fit(self._columns[regime].rows, child, parents)
        part = self._columns[regime].part(*family, most_rows)
        return self._modelling.fit(part, len(parents), tuple(range(len(parents))))

    def _unseen(self, child: int) -> tuple[Equals, ...]:
        """The parents' states that no row has beside an observed child."""
        data, unseen = self.data, []
        for parent in self.dag.parents[child]:
            if not data.is_measurement[parent] and data.variables[parent].kind != "hidden":
                codes = data.codes[parent, (data.codes[child] >= 0) & ~self.is_set[child]]
                counts = np.bincount(codes + 1, minlength=data.cardinalities[parent] + 1)[1:]
                unseen += [Equals(parent, float(state)) for state in np.flatnonzero(counts == 0)]
        return tuple(unseen) if data.variables[child].kind != "hidden" else ()


def fitted_to(data: Dataset, nodes: Sequence[Node]) -> Network:
    """The network of these nodes, which remembers its table's file and its lags."""
    inputs = data.origin[:1] if data.origin else ()
    return Network(**fields_of(nodes), inputs=inputs, timing=data.timing)


def guessed(cells: np.ndarray, columns: np.ndarray, seed: int = 0) -> np.ndarray:
    """`cells[variable, row]`, with each hole drawn from the observed cells of its own column."""
    rng = np.random.default_rng(seed)
    for place in np.flatnonzero(np.isnan(cells).any(axis=1)):
        seen, is_hole = columns[place][~np.isnan(columns[place])], np.isnan(cells[place])
        cells[place, is_hole] = rng.choice(seen, is_hole.sum()) if len(seen) else np.nan
    return cells
