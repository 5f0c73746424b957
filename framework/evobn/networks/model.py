"""A network's graph and local models, with the forms of them that inference reads."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.timing import Timing
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError
from evobn.graphs.adjustment import ancestors
from evobn.graphs.dag import Arc, Dag, Parents
from evobn.graphs.named import digraph, indexer, named_arcs
from evobn.models.basic import Table
from evobn.models.conditionals import Conditional, Gaussian, Numeric
from evobn.models.terms import States
from evobn.networks.cells import logarithm
from evobn.networks.discrete.arrays import Layout, lay_out
from evobn.networks.sparse import Expanded, Stored, expanded

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A graph with a local model for each variable: a table, or any other."""

    variables: tuple[Variable, ...]
    """The variables, with their kinds and states."""
    dag: Dag
    """The graph, over the variables' numbers."""
    tables: Sequence[np.ndarray]
    """`tables[v][configuration, state]`, with the last of `dag.parents[v]` varying fastest.

    A variable in `models` has a table of no rows.
    """
    support: Sequence[np.ndarray] | None = None
    """How many rows of data lie behind each row of each table, if the network was fitted."""
    medians: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    """For each measurement that has a table, the median of the training rows in each bin."""
    reversible: frozenset[Arc] = frozenset()
    """The arcs that the data could not direct, if the graph was learnt."""
    is_learnt: bool = field(default=False, kw_only=True)
    """Whether it is a result's, so that it may lack weak arcs, and no direction is sure."""
    inputs: tuple[str, ...] = ()
    """The training file, if there is one. Saving never replaces it."""
    models: Mapping[int, Conditional] = field(default_factory=dict)
    """The local models that are no tables."""
    timing: Timing | None = None
    """How the lags were made, if some variables are lags of others."""
    tilts: Mapping[Hashable, Conditional] = field(default_factory=dict)
    """By name, the second models of some series, which have the time among their parents."""

    def local(self, variable: int) -> Conditional:
        """A variable's local model, whatever its kind."""
        if variable not in self._locals:
            parents = self.dag.parents[variable]
            states = States(parents, tuple(self.sizes[list(parents)].tolist()))
            self._locals[variable] = Table(states, self.tables[variable])
        return self._locals[variable]

    def codes_of(self, variable: int, values: np.ndarray) -> np.ndarray:
        """The codes of a variable's floats. A measurement's are its bins.

        Args:
            values: Its values, as floats.
        """
        is_hole = np.isnan(values)
        if variable in self.regressions:
            values = np.searchsorted(self.variables[variable].cuts, values)
        return np.where(is_hole, MISSING, values).astype(np.intp)

    def ancestors(self, variables: Iterable[int]) -> list[int]:
        """These variables and all that lead to them, in the order of their numbers."""
        return sorted(ancestors(self.dag, list(variables)))

    @cached_property
    def _locals(self) -> dict[int, Conditional]:
        return dict(self.models)

    @cached_property
    def regressions(self) -> dict[int, Numeric]:
        """The local models of the variables that are numbers."""
        numbers = (v for v in self.models if self.variables[v].kind == "measurement")
        return {v: cast(Numeric, self.models[v]) for v in numbers}

    @cached_property
    def lines(self) -> dict[int, Gaussian]:
        """The intercept, slopes and deviation of each variable that is linear Gaussian."""
        return {v: line for v, model in self.regressions.items() if (line := model.gaussian({}))}

    @cached_property
    def identities(self) -> dict[int, Gaussian]:
        """The same for each variable that is an exact sum of its parents, parents first."""
        numbers = (v for v in self.order if v in self.regressions)
        return {v: line for v in numbers if (line := self.regressions[v].identity)}

    @property
    def is_linear(self) -> bool:
        """Whether the whole network is linear Gaussian."""
        return len(self.lines) == len(self.variables)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many states each variable has; 0 for a number."""
        sizes = np.array([len(variable.states) for variable in self.variables])
        sizes[list(self.regressions)] = 0
        return sizes

    @cached_property
    def order(self) -> list[int]:
        """The variables, each after its parents."""
        return self.dag.order()

    @cached_property
    def children(self) -> list[list[int]]:
        """Each variable's children."""
        children: list[list[int]] = [[] for _ in self.variables]
        for parent, child in self.dag.arcs:
            children[parent].append(child)
        return children

    @property
    def stored(self) -> tuple[Stored, ...]:
        """The tables as they are kept, some perhaps sparsely."""
        return self.tables.stored if isinstance(self.tables, Expanded) else tuple(self.tables)

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The variables' names."""
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def series_and_lags(self) -> list[tuple[Hashable, int]]:
        """Each variable's series, and how many steps back it looks."""
        return (self.timing or Timing(lags=0)).series_and_lags(self.names)

    @property
    def unit(self) -> int | None:
        """The number of the variable whose states are the table's units, if there is one."""
        return len(self.variables) - 1 if self.variables[-1].is_unit else None

    @cached_property
    def graph(self) -> nx.DiGraph:
        """The arcs, between the variables' names. The unit is no part of it."""
        arcs = [arc for arc in self.dag.arcs if arc[0] != self.unit]
        graph = digraph(self.names[: self.unit], named_arcs(arcs, self.names))
        for name, (_, lag) in self.timing.sources(self.names).items() if self.timing else ():
            graph.nodes[name]["lag"] = lag
        return graph

    @cached_property
    def index(self) -> Callable[[Hashable], int]:
        """Finds a variable's number from its name."""
        return indexer(self.names)

    @cached_property
    def state_indexes(self) -> tuple[pd.Index, ...]:
        """Each variable's states, to label answers with."""
        return tuple(pd.Index(v.states, name=v.name) for v in self.variables)

    @cached_property
    def layout(self) -> Layout:
        """The graph as the kernels read it."""
        return lay_out(self.dag, [len(variable.states) for variable in self.variables])

    @cached_property
    def log_tables(self) -> np.ndarray:
        """The logarithms of all the tables, end to end."""
        starts = self.layout.table_starts
        logs = np.empty(starts[-1])
        for start, table in zip(starts, self.tables, strict=False):
            logs[start : start + table.size] = logarithm(table).ravel()
        return logs

    @cached_property
    def has_zeros(self) -> bool:
        """Whether anything is impossible."""
        return bool(self.log_tables.min() == -np.inf)

    def __getstate__(self) -> dict[str, Any]:
        return {member.name: getattr(self, member.name) for member in fields(self)}


class Node(NamedTuple):
    """All that a network holds of one variable. Networks are built and edited as lists of these."""

    variable: Variable
    parents: Parents
    model: Conditional | Stored
    support: Stored | None = None


def nodes_of(network: Model) -> list[Node]:
    """One for each variable."""
    models = (network.models.get(v, table) for v, table in enumerate(network.stored))
    support = getattr(network.support, "stored", network.support) or repeat(None)
    return list(map(Node, network.variables, network.dag.parents, models, support))


def fields_of(nodes: Sequence[Node]) -> dict[str, Any]:
    """Those of a network with these nodes. It has a `support` only if all of them do."""
    variables, parents, stored, support = zip(*nodes, strict=True)
    models = {v: model for v, model in enumerate(stored) if not isinstance(model, Stored)}
    tables = list(stored)
    for v in models:
        tables[v] = np.empty((0, len(variables[v].states)))
    return {
        "variables": variables,
        "dag": Dag.trusted(parents),
        "tables": expanded(tables),
        "support": None if any(rows is None for rows in support) else expanded(support, True),
        "models": models,
    }


AnyModel = TypeVar("AnyModel", bound=Model)


def rebuilt(network: AnyModel, nodes: Sequence[Node]) -> AnyModel:
    """With these nodes in the place of its own."""
    return replace(network, **fields_of(nodes))


def values_of(data: Dataset, is_number: np.ndarray) -> np.ndarray:
    """`values[variable, row]`, as local models read them: a number or a code, or NaN for a hole."""
    values = np.empty(data.codes.shape)
    for variable, (name, codes) in enumerate(zip(data.names, data.codes, strict=True)):
        if not is_number[variable]:
            values[variable] = np.where(codes == MISSING, np.nan, codes)
        elif name in data.numbers or codes.max(initial=MISSING) == MISSING:
            values[variable] = data.numbers.get(name, np.nan)
        else:
            raise DataError(f"The network needs the numbers of {name!r}, and has only its bins.")
    return values


def dataset_of(
    variables: tuple[Variable, ...], is_number: np.ndarray, values: np.ndarray
) -> Dataset:
    """The inverse of `values_of`. A measurement's codes are its bins."""
    codes = np.empty(values.shape, np.int16)
    for v, column in enumerate(values):
        states = np.searchsorted(variables[v].cuts, column) if is_number[v] else column
        codes[v] = np.where(np.isnan(column), MISSING, states)
    numbers = {variables[v].name: values[v] for v in np.flatnonzero(is_number)}
    return Dataset(variables, codes, numbers=numbers)
