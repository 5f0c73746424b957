"""A table as the learners see it: named variables over small integers."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from evobn.data.variable import MISSING, Variable

__all__ = ["MISSING", "Dataset"]

MOST_SINGLE_DRAWS = 10_000_000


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
    left_out: dict[Hashable, str] = field(default_factory=dict)
    """The columns that are no variables, each with the reason."""
    sampling_weights: bool = False
    """Whether a row is one observation whatever its weight, rather than that many."""
    origin: tuple[str, dict[str, Any]] | None = None
    """The file that it was read from, and the options given, as plain data."""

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

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the variables, the cells and the weights."""
        digest = hashlib.sha256(repr(self.variables).encode())
        digest.update(np.ascontiguousarray(self.codes, np.int16).data)
        if self.weights is not None:
            digest.update(np.ascontiguousarray(self.weights, np.float64).data)
        return digest.hexdigest()

    def select(self, indices: Sequence[int]) -> Self:
        """Return the given variables, in the given order."""
        variables = tuple(self.variables[index] for index in indices)
        return replace(self, variables=variables, codes=self.codes[list(indices)])

    def sorted(self) -> Self:
        """Order the variables by name, so that no result depends on the order of columns."""
        names = self.names
        return self.select(sorted(range(len(names)), key=lambda v: (str(names[v]), repr(names[v]))))

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        """Return the given rows, with their weights."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, codes=self.codes.take(rows, axis=1), weights=weights, origin=None)

    def resample(self, rng: np.random.Generator) -> Self:
        """Draw a bootstrap replicate: as many observations again, with replacement."""
        if self.weights is None or self.sampling_weights:
            return self.take(rng.integers(self.rows, size=self.rows))
        size = max(round(self.sample_size), 1)
        if size <= MOST_SINGLE_DRAWS and not (self.weights % 1).any():
            # The very draws that the same table with repeated rows would get.
            owners = np.repeat(np.arange(self.rows), self.weights.astype(np.int64))
            drawn = np.bincount(owners[rng.integers(size, size=size)], minlength=self.rows)
        else:
            drawn = rng.multinomial(size, self.weights / self.sample_size)
        return replace(self, weights=drawn.astype(np.float64)).take(np.flatnonzero(drawn))

    def describe(self) -> pd.DataFrame:
        """One row for each column: what was made of it, its states and its missing cells."""
        holes = np.count_nonzero(self.codes == MISSING, axis=1)
        rows: list[tuple[object, ...]] = [
            (variable.name, variable.treatment, variable.states, missing)
            for variable, missing in zip(self.variables, holes, strict=True)
        ]
        rows += [(name, f"left out: {why}", (), None) for name, why in self.left_out.items()]
        frame = pd.DataFrame(rows, columns=["column", "treatment", "states", "missing"])
        return frame.astype({"missing": "Int64"}).set_index("column")
