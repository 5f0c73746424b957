"""Scored parent sets that stand without a table."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.reading.sources import is_path
from evobn.data.variable import Variable
from evobn.files import PathLike, write_file
from evobn.scoring.jkl import jkl_text, read_jkl
from evobn.scoring.lists import Entries, fingerprints, looked_up
from evobn.scoring.neighbourhoods import Sets
from evobn.statistics.queries import NOBODY, Queries


class NoRows(Dataset):
    """Variables that are known only by their names."""

    @classmethod
    def of(cls, names: Sequence[Hashable]) -> NoRows:
        """With one state each, no family is too large."""
        variables = tuple(Variable(name, ("unknown",)) for name in names)
        return cls(variables, np.empty((len(names), 0), np.int16))

    @cached_property
    def is_constant(self) -> np.ndarray:
        """Any of them may vary."""
        return np.zeros(len(self.variables), bool)


@dataclass(frozen=True, eq=False, repr=False)
class LocalScores:
    """Each variable's parent sets, with their scores. A set that is not listed is forbidden."""

    names: tuple[Hashable, ...]
    """The variables, in the order of their file or table."""
    entries: Entries
    """The sets as arrays. As in a run, variables are numbered in the order of their names."""
    inputs: tuple[PathLike, ...] = ()
    """The file that they came from, which saving never replaces."""

    @cached_property
    def table(self) -> Dataset:
        """The variables, as a table without rows."""
        return NoRows.of(self.names)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the sets and their scores."""
        return hashlib.sha256(b"".join(column.tobytes() for column in self._index)).hexdigest()

    @cached_property
    def required(self) -> list[tuple[Hashable, Hashable]]:
        """The arcs that no graph can do without, since each of their child's sets has them."""
        names, (owners, parents, _) = self.table.sorted().names, self.entries
        lacks_empty = np.setdiff1d(owners, owners[(parents < 0).all(axis=1)])
        return [
            (names[parent], names[child])
            for child in lacks_empty
            for parent in sorted(set.intersection(*map(set, parents[owners == child].tolist())))
            if parent >= 0
        ]

    def look_up(self, queries: Queries) -> np.ndarray:
        """The families' scores, and -inf for those that are not listed."""
        return looked_up(Sets.of(*queries.arrays()), *self._index, -np.inf)

    def to_frame(self) -> pd.DataFrame:
        """A row for each set: its `variable`, its `parents` and its `score`."""
        names = self.table.sorted().names
        sets = zip(*(column.tolist() for column in self.entries), strict=True)
        rows = [(names[v], tuple(names[p] for p in row if p >= 0), score) for v, row, score in sets]
        return pd.DataFrame(rows, columns=["variable", "parents", "score"])

    def save(self, path: PathLike, numbered: bool = False) -> None:
        """Write a `.jkl` file.

        Args:
            numbered: Name each variable by its place in `names`, from 0.
        """
        entries = _renumbered(self.entries, self.table.sorted().names, self.names)
        names = range(len(self.names)) if numbered else self.names
        write_file(path, jkl_text(names, entries), self.inputs)

    def __len__(self) -> int:
        return len(self.entries.owners)

    def __repr__(self) -> str:
        return f"<LocalScores: {len(self):,} parent sets of {len(self.names):,} variables>"

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        marks = fingerprints(*self.entries.sets)
        return marks[order := np.argsort(marks)], self.entries.scores[order]


def read_scores(path: PathLike) -> LocalScores:
    """Read a `.jkl` file of local scores. An error names the line that is wrong."""
    names, entries = read_jkl(path)
    return LocalScores(names, _renumbered(entries, names, NoRows.of(names).sorted().names), (path,))


def is_score_file(data: object) -> bool:
    """Whether it is the path of a `.jkl` file."""
    return is_path(data) and str(data).lower().endswith(".jkl")


def scores_in(data: Any) -> LocalScores | None:
    """The local scores that were given in place of a table, if they were."""
    if is_score_file(data):
        return read_scores(data)
    return data if isinstance(data, LocalScores) else None


def _renumbered(entries: Entries, old: Sequence[Hashable], new: Sequence[Hashable]) -> Entries:
    places = {name: place for place, name in enumerate(new)}
    numbers = np.array([*map(places.__getitem__, old), NOBODY])
    return Entries(*Sets.of(numbers[entries.owners], numbers[entries.parents]), entries.scores)
