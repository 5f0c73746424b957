"""Fits each variable's model to weighted rows: a table by counting, and any other by its family."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import prod

import numpy as np

from evobn.data.dataset import Dataset
from evobn.errors import DataError, listed, notify
from evobn.graphs.dag import Dag
from evobn.models.conditionals import Conditional
from evobn.models.families import MOST_ROWS, Columns, Modelling
from evobn.models.terms import Equals, States
from evobn.networks.cells import set_cells
from evobn.networks.network import Network
from evobn.networks.pseudo_counts import leaning_table, prior_of
from evobn.networks.sparse import MOST_DENSE_CELLS, Stored, expanded, no_table, stored_forms

THIN_ROWS_PER_CELL = 10
"""A table of several parents with fewer rows for each free cell leans on a logistic."""
FEWEST_ROWS = 10

FamilyRows = tuple[Mapping[int, np.ndarray], np.ndarray]
"""The values of some parents and, last, of their child; and the rows' weights."""
Local = tuple[Stored, Stored, Conditional | None]
"""A table and its support, or else another model."""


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
        self.is_set = set_cells(data, for_fitting=True)
        self._modelled, self._columns = set(modelled(dag, data, smoothing)), dict[int, Columns]()

    def first(
        self, values: np.ndarray, rows: np.ndarray, check: Callable[[], None] = lambda: None
    ) -> Network:
        """From the rows that have each family. One with holes, which EM refits, has just `rows`."""
        data, found, unseen = self.data, {}, []
        for child, parents in enumerate(self.dag.parents):
            check()
            if child in self._modelled and not data.has_holes.any() and not self._regime(child):
                found[child] = self._local(child, None)
                continue
            members = [*parents, child]
            used = rows if data.has_holes[members].any() else np.arange(data.rows)
            used = used[self.is_free(child)[used] & ~np.isnan(values[child, used])]
            if not len(used) and child in self._modelled:
                raise DataError(f"{data.names[child]!r} has no observed cell to be fitted to.")
            cells = values[np.ix_(members, used)]
            is_whole = ~np.isnan(cells).any(axis=0)
            unseen += [] if is_whole.any() else [data.names[child]]
            if is_whole.sum() >= min(FEWEST_ROWS, len(used)):
                cells, used = cells[:, is_whole], used[is_whole]
            cells = guessed(cells, values[members])
            found[child] = self._local(
                child, (dict(zip(members, cells, strict=True)), data.row_weights[used])
            )
        if unseen:
            notify(f"No row has the whole family of {listed(unseen)}, so they are largely a guess.")
        inputs, blank = data.origin[:1] if data.origin else (), [np.empty(0)] * len(found)
        return _with(
            Network(data.variables, self.dag, blank, blank, inputs=inputs, timing=data.timing),
            found,
        )

    def refitted(
        self, network: Network, families: Iterable[FamilyRows], most_rows: int = MOST_ROWS
    ) -> Network:
        """With new models for these families' children. An identity stays, as draws are rough."""
        exact = {v for v, model in network.regressions.items() if model.identity}
        children = ((next(reversed(list(family[0]))), family) for family in families)
        return _with(
            network,
            {
                child: self._local(child, family, most_rows)
                for child, family in children
                if child not in exact
            },
        )

    def plain(self) -> "Fitter":
        """The same with lines and normal noise alone."""
        return Fitter(self.dag, self.data, self._smoothing, self._modelling.plain())

    def is_free(self, child: int) -> np.ndarray:
        """The rows in which no experiment set it."""
        return np.ones(self.data.rows, bool) if self.is_set is None else ~self.is_set[child]

    def _regime(self, child: int) -> int:
        return (
            0 if self.is_set is None or not self.is_set[child].any() else self.data.regimes[child]
        )

    def _local(self, child: int, family: FamilyRows | None, most_rows: int = MOST_ROWS) -> Local:
        """Without a `family`, the rows are the whole table, whose features all families share."""
        data, parents = self.data, self.dag.parents[child]
        states = States(parents, tuple(data.cardinalities[list(parents)].tolist()))

        def counts() -> np.ndarray:
            values, weights = family or (
                {v: data.column(v) for v in (*parents, child)},
                data.row_weights,
            )
            size = int(data.cardinalities[child])
            cells = states.configurations(values) * size + values[child].astype(np.intp)
            return (
                np.bincount(cells, weights, (states.width + 1) * size)
                .reshape(-1, size)
                .astype(float)
            )

        if child not in self._modelled:
            return *stored_forms(table := counts(), prior_of(table, self._smoothing)), None
        if (regime := self._regime(child)) not in self._columns:
            self._columns[regime] = Columns(
                data.not_setting([child] if regime else []), self._modelling
            )
        columns = self._columns[regime]
        if family is None:
            model = self._modelling.fit(columns.rows, child, parents)
        else:
            model = self._modelling.fit(
                columns.part(*family, most_rows), len(parents), tuple(range(len(parents)))
            )
        is_small = (states.width + 1) * data.cardinalities[child].item() <= MOST_DENSE_CELLS
        if is_small and not data.is_measurement[[child, *parents]].any():
            return leaning_table(table := counts(), states, model), table.sum(axis=1), None
        unseen = self._unseen(child)
        return (
            no_table(data.variables[child]),
            np.empty(0),
            replace(model, unseen=unseen) if unseen else model,
        )

    def _unseen(self, child: int) -> tuple[Equals, ...]:
        """The parents' states that no row has beside an observed child."""
        data, found = self.data, []
        for parent in self.dag.parents[child]:
            if not data.is_measurement[parent] and data.variables[parent].kind != "hidden":
                codes = data.codes[parent, (data.codes[child] >= 0) & self.is_free(child)]
                counts = np.bincount(codes + 1, minlength=data.cardinalities[parent] + 1)[1:]
                found += [Equals(parent, float(state)) for state in np.flatnonzero(counts == 0)]
        return tuple(found) if data.variables[child].kind != "hidden" else ()


def guessed(cells: np.ndarray, columns: np.ndarray, seed: int = 0) -> np.ndarray:
    """`cells[variable, row]`, with each hole drawn from the observed cells of its own column."""
    rng = np.random.default_rng(seed)
    for place in np.flatnonzero(np.isnan(cells).any(axis=1)):
        seen, is_hole = columns[place][~np.isnan(columns[place])], np.isnan(cells[place])
        cells[place, is_hole] = rng.choice(seen, is_hole.sum()) if len(seen) else np.nan
    return cells


def _with(network: Network, found: Mapping[int, Local]) -> Network:
    assert network.support is not None
    tables, models = list(network.stored), dict(network.models)
    support = list(getattr(network.support, "stored", network.support))
    for child, local in found.items():
        tables[child], support[child], model = local
        models |= {child: model} if model else {}
    return replace(network, tables=expanded(tables), support=expanded(support, True), models=models)
