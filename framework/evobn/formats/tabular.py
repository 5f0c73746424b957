"""What the writers need to know of a network."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import numpy as np

from evobn.data.variable import Variable
from evobn.graphs.dag import Dag

MOST_TABLE_CELLS = 1 << 24


class Tabular(Protocol):
    """A graph with a probability table for each variable, as `evobn.Network` is."""

    @property
    def variables(self) -> tuple[Variable, ...]: ...
    @property
    def names(self) -> tuple[Hashable, ...]: ...
    @property
    def dag(self) -> Dag: ...
    @property
    def tables(self) -> Sequence[np.ndarray]: ...
    @property
    def graph(self) -> Any: ...
