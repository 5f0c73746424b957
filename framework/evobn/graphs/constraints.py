"""What the user knows of the graph, in the form that a search consults."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.timing import lag_name, meant_by
from evobn.errors import GraphError
from evobn.graphs.dag import Arc, Dag, Parents, including, leads_to
from evobn.graphs.named import NamedArc, dag_of, indexer

MOST_SEARCHED_CELLS = 1 << 20
"""No search gives a variable a larger table, so whatever it finds can be fitted."""


@dataclass(frozen=True, eq=False)
class Constraints:
    """The arcs that a graph must have and may have."""

    names: tuple[Hashable, ...]
    """The variables' names."""
    cardinalities: tuple[int, ...]
    """How many states each variable has."""
    required: Dag
    """The arcs that every graph must have."""
    allowed: np.ndarray
    """True at `[parent, child]` where that arc may be present. Required arcs are allowed."""
    max_parents: int
    """The most parents that a variable may have."""
    regimes: tuple[int, ...] = ()
    """With experiments, a number for each variable. Those set in the same rows share it."""

    @classmethod
    def from_knowledge(
        cls,
        names: Sequence[Hashable],
        cardinalities: Iterable[int],
        *,
        required: Iterable[NamedArc] = (),
        forbidden: Iterable[NamedArc] = (),
        tiers: Iterable[Iterable[Hashable]] = (),
        forbid_within: Iterable[Iterable[Hashable]] = (),
        max_parents: int | None = None,
    ) -> Constraints:
        """Check that the user's knowledge is consistent. No arc may enter an earlier tier.

        Args:
            cardinalities: How many states each variable has.
            required, forbidden, tiers, forbid_within: As in `Settings`.
        """
        index = indexer(names)

        def places(*group: Hashable) -> list[int]:
            return list(dict.fromkeys(index(n) for name in group for n in meant_by(name, names)))

        arcs = [(each, meant_by(b, names)[0]) for a, b in required for each in meant_by(a, names)]
        needed = dag_of(arcs, names, "The required arcs")
        allowed = ~np.eye(len(names), dtype=bool)
        for parent, child in forbidden:
            allowed[np.ix_(places(parent), places(child))] = False
        for group in forbid_within:
            allowed[np.ix_(places(*group), places(*group))] = False
        _refuse_clash(needed, allowed, names, "both required and forbidden")

        earlier: list[int] = []
        for tier in tiers:
            members = places(*tier)
            if twice := set(members) & set(earlier):
                raise GraphError(f"{names[min(twice)]!r} is in two tiers.")
            allowed[np.ix_(members, earlier)] = False
            earlier += members
        _refuse_clash(needed, allowed, names, "required, but points into an earlier tier")

        most = len(names) if max_parents is None else max_parents
        for name, parents in zip(names, needed.parents, strict=True):
            if len(parents) > most:
                raise GraphError(
                    f"{name!r} has {len(parents)} required parents, but max_parents is {most}."
                )
        for parent, child in needed.arcs:
            allowed[child, parent] = False
        return cls(tuple(names), tuple(map(int, cardinalities)), needed, allowed, most)

    def for_design(self, data: Dataset) -> Constraints:
        """Add what the table's experiments and lags say: nothing else causes what was given.

        A hidden variable gets no parents but its required ones.
        """
        for parent, child in self.required.arcs:
            if data.is_given[child]:
                why = "the past" if data.is_lag[child] else "a variable that was set in every row"
                if data.is_earlier[child] and not data.is_lag[child]:
                    why = "a column that never changes within a unit, which is taken as given"
                arc = f"{self.names[parent]!r} -> {self.names[child]!r}"
                raise GraphError(f"The arc {arc} points into {why}.")
        inwards = ~data.is_given[:, None] & data.is_given
        # What changes causes nothing that never does, unless the knowledge leaves no other way.
        inwards |= ~data.is_static[:, None] & data.is_static & self.allowed.T
        inwards |= [variable.kind == "hidden" for variable in data.variables]
        return replace(self.limited_to(~inwards), regimes=data.regimes if data.targets else ())

    def notice_of_free_lags(self, data: Dataset) -> list[str]:
        """Say so if the knowledge forbids an arc within a step, and not from any earlier one."""
        is_free = ~self.allowed & ~self.required.matrix().T & ~data.is_given
        is_free &= np.isin(np.arange(len(is_free)), data.series[data.is_lag])[:, None]
        for lag in np.flatnonzero(data.is_lag).tolist():
            is_free[data.series[lag]] &= self.allowed[lag]
        np.fill_diagonal(is_free, False)
        return [
            f"A bare name means the present step, so {lag_name(a, 1)} -> {b} is still allowed. To "
            f"bind a column and all its lags, put a star after its name: '{a}*'."
            for a, b in ((self.names[a], self.names[b]) for a, b in np.argwhere(is_free)[:1])
        ]

    def tells_apart(self, a: int, b: int) -> bool:
        """Whether some experiment set just one of the two, which directs an edge between them.

        Args:
            a, b: Two variables.
        """
        return bool(self.regimes) and self.regimes[a] != self.regimes[b]

    def limited_to(self, allowed: np.ndarray) -> Constraints:
        """Forbid, besides, every arc that is neither in `allowed` nor required."""
        return replace(self, allowed=self.allowed & (allowed | self.required.matrix()))

    def may_join(self, parent: int, child: int, parents: Parents) -> bool:
        """Whether `parent` may join the `parents` of `child`, cycles apart."""
        states = self.cardinalities
        return (
            self.allowed.item(parent, child)
            and len(parents) < self.max_parents
            and parent not in parents
            and prod([states[v] for v in (parent, child, *parents)]) <= MOST_SEARCHED_CELLS
        )

    def admit(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Which of these families are legal. `parents` has a row for each, padded with -1."""
        is_padding, states = parents < 0, self.state_counts
        is_legal = (self.allowed[parents, children[:, None]] | is_padding).all(axis=1)
        is_legal &= (~is_padding).sum(axis=1) <= self.max_parents
        is_legal &= states[children] * states[parents].prod(axis=1) <= MOST_SEARCHED_CELLS
        for child, required in enumerate(self.required.parents):
            if required:
                is_child = children == child
                present = np.isin(parents[is_child], required).sum(axis=1)
                is_legal[is_child] &= present == len(required)
        return is_legal

    def violation(self, dag: Dag) -> str | None:
        """Say how `dag` breaks the constraints, if it does."""
        if len(dag) != len(self.names):
            return f"it has {len(dag)} variables, not {len(self.names)}"
        for child in self._restricted:
            parents, name = dag.parents[child], self.names[child]
            if len(parents) > self.max_parents:
                return f"{name!r} has more than {self.max_parents} parents"
            for parent in parents:
                if not self.allowed.item(parent, child):
                    return f"it has the forbidden arc {self.names[parent]!r} -> {name!r}"
            for parent in self.required.parents[child]:
                if parent not in parents:
                    return f"it lacks the required arc {self.names[parent]!r} -> {name!r}"
        return None

    def assemble(self, arcs: Iterable[Arc]) -> Dag:
        """Add to the required arcs each of `arcs` in turn, skipping those that are not legal."""
        parents = list(self.required.parents)
        for parent, child in arcs:
            so_far = parents[child]
            if self.may_join(parent, child, so_far) and not leads_to(parents, child, [parent]):
                parents[child] = including(so_far, int(parent))
        return Dag.trusted(tuple(parents))

    def repair(self, matrix: np.ndarray) -> Dag:
        """A legal graph from the positive entries of `matrix[parent, child]`, largest first."""
        entries = np.asarray(matrix, dtype=float)
        ranking = np.argsort(-entries[entries > 0], kind="stable")
        return self.assemble(np.argwhere(entries > 0)[ranking].tolist())

    @cached_property
    def allowed_parents(self) -> np.ndarray:
        """`allowed` as `[child, parent]`, with each child's row in one piece."""
        return np.ascontiguousarray(self.allowed.T)

    @cached_property
    def state_counts(self) -> np.ndarray:
        """The cardinalities as floats, with a last entry of 1 for `NOBODY`."""
        return np.array([*self.cardinalities, 1], float)

    @cached_property
    def _restricted(self) -> list[int]:
        """The variables that are not free to take any parents."""
        choices = np.minimum(self.allowed.sum(axis=0), self.max_parents).tolist()
        required = self.required.parents
        return [v for v, count in enumerate(choices) if count < len(choices) - 1 or required[v]]


def _refuse_clash(required: Dag, allowed: np.ndarray, names: Sequence[Hashable], why: str) -> None:
    for parent, child in required.arcs:
        if not allowed[parent, child]:
            raise GraphError(f"The arc {names[parent]!r} -> {names[child]!r} is {why}.")
