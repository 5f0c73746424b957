"""A table as the learners see it: named variables over small integers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evobn.data.variable import Variable

MISSING = -1
"""The code of an empty cell."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Coded columns: `codes[v, row]` indexes `variables[v].states`, or is `MISSING`."""

    variables: tuple[Variable, ...]
    codes: np.ndarray
    """C-ordered int16, one row of the array for each variable."""
    weights: np.ndarray | None = None
    """What each row adds to a count; `None` means 1."""
    notices: tuple[str, ...] = ()
    """What was decided while the table was read."""

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The variables' names."""
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def cardinalities(self) -> np.ndarray:
        """How many states each variable has."""
        return np.array([len(variable.states) for variable in self.variables], dtype=np.int64)

    @property
    def rows(self) -> int:
        """How many rows there are, whatever their weights."""
        return int(self.codes.shape[1])

    @cached_property
    def sample_size(self) -> float:
        """The rows' total weight."""
        return float(self.rows if self.weights is None else self.weights.sum())

    @cached_property
    def has_holes(self) -> np.ndarray:
        """Which variables have a missing cell."""
        return np.asarray(self.codes.min(axis=1, initial=0) == MISSING)

    @cached_property
    def is_constant(self) -> np.ndarray:
        """Which variables show fewer than two states."""
        # Read as unsigned, MISSING is larger than any state and drops out of the minimum.
        return np.asarray(self.codes.view(np.uint16).min(axis=1) >= self.codes.max(axis=1))

    def select(self, indices: Sequence[int]) -> Self:
        """Return the given variables, in the given order."""
        variables = tuple(self.variables[index] for index in indices)
        return replace(self, variables=variables, codes=self.codes[list(indices)])

    def sorted(self) -> Self:
        """Order the variables by name, so that no result depends on the order of columns."""
        names = self.names
        return self.select(sorted(range(len(names)), key=lambda v: (str(names[v]), repr(names[v]))))
