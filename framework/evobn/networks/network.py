"""A graph with a probability table for each variable."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.preparing import decode
from evobn.data.variable import Variable
from evobn.files import PathLike
from evobn.graphs.dag import Dag
from evobn.graphs.named import digraph, named_arcs

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Network:
    """A discrete Bayesian network."""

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

    def sample(self, rows: int = 1000, seed: int = 0) -> pd.DataFrame:
        """Draw independent rows."""
        rng = np.random.default_rng(seed)
        codes = np.empty((len(self.variables), rows), dtype=np.int16)
        for child in self.dag.order():
            given = configurations(codes, self.dag.parents[child], self.variables)
            cumulative = self.tables[child].cumsum(axis=1)[:, :-1]
            codes[child] = (rng.random(rows)[:, None] >= cumulative[given]).sum(axis=1)
        return decode(Dataset(self.variables, codes))

    def save(self, path: PathLike) -> None:
        """Write the network, or its graph, in the format that the file's ending names."""
        from evobn.formats.saving import save_network

        save_network(self, path)

    def to_pgmpy(self) -> Any:
        """The same network as a pgmpy model."""
        from evobn.formats.peers import to_pgmpy

        return to_pgmpy(self)

    def model_string(self) -> str:
        """The graph as R bnlearn's `model2network` reads it."""
        from evobn.formats.peers import model_string

        return model_string(self)


def configurations(
    codes: np.ndarray, parents: Sequence[int], variables: Sequence[Variable]
) -> np.ndarray:
    """The row of a table that each row of complete data falls in."""
    index = np.zeros(codes.shape[1], dtype=np.int64)
    for parent in parents:
        index *= len(variables[parent].states)
        index += codes[parent]
    return index
