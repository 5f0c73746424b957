"""The graph genome."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Protocol

import numpy as np

from evobn.errors import GraphError

Arc = tuple[int, int]
"""A parent and its child."""
Parents = tuple[int, ...]
"""A parent set: variables in ascending order."""


class Rules(Protocol):
    """What says whether a move is legal: `run.constraints`."""

    @property
    def required(self) -> Dag:
        """The arcs that must stay."""

    def may_join(self, parent: int, child: int, parents: Parents) -> bool:
        """Whether `parent` may join the `parents` of `child`, cycles apart."""


@dataclass(frozen=True, slots=True)
class Dag:
    """An immutable acyclic graph over variables `0 … n-1`. Edits return a new graph."""

    parents: tuple[Parents, ...]
    """Each variable's parents, in ascending order."""

    def __post_init__(self) -> None:
        parents = tuple(_parent_set(members, len(self.parents)) for members in self.parents)
        topological_order(parents)
        object.__setattr__(self, "parents", parents)

    @classmethod
    def trusted(cls, parents: tuple[Parents, ...]) -> Dag:
        """Skip the checks, for sorted parent sets that are acyclic by construction."""
        dag = object.__new__(cls)
        object.__setattr__(dag, "parents", parents)
        return dag

    @classmethod
    def from_arcs(cls, size: int, arcs: Iterable[Arc] = ()) -> Dag:
        """Build a graph of `size` variables."""
        return cls(parent_sets(size, arcs))

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def arcs(self) -> list[Arc]:
        """Every arc, ordered by child."""
        return [(parent, child) for child, parents in enumerate(self.parents) for parent in parents]

    def matrix(self) -> np.ndarray:
        """The adjacency matrix, true at `[parent, child]`."""
        matrix = np.zeros((len(self), len(self)), dtype=bool)
        matrix[tuple(np.array(self.arcs, dtype=int).reshape(-1, 2).T)] = True
        return matrix

    def order(self) -> list[int]:
        """The variables, each after its parents."""
        return topological_order(self.parents)

    def leads_to(self, source: int, targets: Iterable[int]) -> bool:
        """Whether `source` is one of `targets`, or an ancestor of one."""
        return leads_to(self.parents, source, targets)

    def with_parents(self, child: int, parents: Iterable[int]) -> Dag:
        """Give `child` these parents instead of its own."""
        members = _parent_set(parents, len(self))
        if self.leads_to(child, members):
            raise GraphError(f"The parents {members} of variable {child} would close a cycle.")
        return self._replacing(child, members)

    def add(self, parent: int, child: int) -> Dag:
        """Add an arc."""
        return self.with_parents(child, (*self.parents[child], parent))

    def remove(self, parent: int, child: int) -> Dag:
        """Remove an arc."""
        if parent not in self.parents[child]:
            raise GraphError(f"There is no arc {parent} -> {child}.")
        return self._replacing(child, without(self.parents[child], parent))

    def reverse(self, parent: int, child: int) -> Dag:
        """Turn an arc round."""
        return self.remove(parent, child).add(child, parent)

    def can_add(self, parent: int, child: int, constraints: Rules) -> bool:
        """Whether the arc is new, allowed, and closes no cycle."""
        parents = self.parents[child]
        return constraints.may_join(parent, child, parents) and not self.leads_to(child, (parent,))

    def can_remove(self, parent: int, child: int, constraints: Rules) -> bool:
        """Whether the arc is there and is not required."""
        return parent in self.parents[child] and parent not in constraints.required.parents[child]

    def can_reverse(self, parent: int, child: int, constraints: Rules) -> bool:
        """Whether the arc may go, and its opposite may come."""
        return (
            self.can_remove(parent, child, constraints)
            and constraints.may_join(child, parent, self.parents[parent])
            and not self.leads_to(parent, without(self.parents[child], parent))
        )

    def addable(self, constraints: Rules) -> list[Arc]:
        """Every arc that can be added. To draw just one, `can_add` is much quicker."""
        everyone = range(len(self))
        return [(a, b) for b in everyone for a in everyone if self.can_add(a, b, constraints)]

    def removable(self, constraints: Rules) -> list[Arc]:
        """Every arc that can be removed."""
        return [arc for arc in self.arcs if self.can_remove(*arc, constraints)]

    def reversible(self, constraints: Rules) -> list[Arc]:
        """Every arc that can be reversed."""
        return [arc for arc in self.arcs if self.can_reverse(*arc, constraints)]

    def _replacing(self, child: int, members: Parents) -> Dag:
        parents = list(self.parents)
        parents[child] = members
        return Dag.trusted(tuple(parents))


def _parent_set(variables: Iterable[int], size: int) -> Parents:
    members = tuple(sorted(set(map(int, variables))))
    if members and not 0 <= members[0] <= members[-1] < size:
        raise GraphError(f"A parent is not one of the {size} variables.")
    return members


def including(parents: Parents, parent: int) -> Parents:
    """A sorted parent set with one more member."""
    place = bisect(parents, parent)
    return (*parents[:place], parent, *parents[place:])


def without(parents: Parents, parent: int) -> Parents:
    """A sorted parent set with one of its members less."""
    place = parents.index(parent)
    return parents[:place] + parents[place + 1 :]


def parent_sets(size: int, arcs: Iterable[Arc]) -> tuple[Parents, ...]:
    """Gather arcs by their child."""
    parents: list[list[int]] = [[] for _ in range(size)]
    for parent, child in arcs:
        parents[child].append(parent)
    return tuple(map(tuple, parents))


def leads_to(parents: Sequence[Iterable[int]], source: int, targets: Iterable[int]) -> bool:
    """Whether `source` is one of `targets`, or an ancestor of one.

    Args:
        parents: Each variable's parent set.
        source: A variable.
        targets: Some variables.
    """
    ancestors = list(targets)
    seen = set(ancestors)
    for variable in ancestors:  # the list grows as it is read
        if variable == source:
            return True
        for parent in parents[variable]:
            if parent not in seen:
                seen.add(parent)
                ancestors.append(parent)
    return False


def topological_order(
    parents: Sequence[Parents], names: Sequence[Hashable] | None = None, what: str = "The arcs"
) -> list[int]:
    """Order the variables so that each follows its parents, or name a cycle that prevents it."""
    try:
        return list(TopologicalSorter(dict(enumerate(parents))).static_order())
    except CycleError as error:
        cycle = " -> ".join(repr(names[v] if names else v) for v in error.args[1])
        raise GraphError(f"{what} form a cycle: {cycle}.") from None
