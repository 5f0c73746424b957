"""A network's graph and tables, with the forms of them that inference reads."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evobn.data.variable import Variable
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.named import digraph, indexer, named_arcs
from evobn.networks.arrays import Layout, lay_out
from evobn.networks.cells import logarithm
from evobn.networks.sparse import Expanded, Stored

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A graph with a probability table for each variable."""

    variables: tuple[Variable, ...]
    dag: Dag
    tables: Sequence[np.ndarray]
    """`tables[v][configuration, state]`, with the last of `dag.parents[v]` varying fastest."""
    support: Sequence[np.ndarray] | None = None
    """How many rows of data lie behind each row of each table, if the network was fitted."""
    medians: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    """For each measurement, the median of the training rows in each bin."""
    reversible: frozenset[Arc] = frozenset()
    """The arcs that the data could not direct, if the graph was learnt."""
    inputs: tuple[str, ...] = ()
    """The training file, if there is one. Saving never replaces it."""

    @property
    def stored(self) -> tuple[Stored, ...]:
        """The tables as they are kept, some perhaps sparsely."""
        return self.tables.stored if isinstance(self.tables, Expanded) else tuple(self.tables)

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The variables' names."""
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def graph(self) -> nx.DiGraph:
        """The arcs, between the variables' names."""
        return digraph(self.names, named_arcs(self.dag.arcs, self.names))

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
        return {own.name: getattr(self, own.name) for own in fields(self)}
