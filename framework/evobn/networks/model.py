"""A network's graph and tables, with the forms of them that inference reads."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evobn.data.variable import Variable
from evobn.graphs.dag import Dag
from evobn.graphs.named import digraph, indexer, named_arcs
from evobn.networks.arrays import Layout, lay_out
from evobn.networks.cells import logarithm

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A graph with a probability table for each variable."""

    variables: tuple[Variable, ...]
    dag: Dag
    tables: tuple[np.ndarray, ...]
    """`tables[v][configuration, state]`, with the last of `dag.parents[v]` varying fastest."""
    support: tuple[np.ndarray, ...] | None = None
    """How many rows of data lie behind each row of each table, if the network was fitted."""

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
        return logarithm(np.concatenate(self.tables, axis=None, dtype=float))

    @cached_property
    def has_zeros(self) -> bool:
        """Whether anything is impossible."""
        return bool(self.log_tables.min() == -np.inf)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
