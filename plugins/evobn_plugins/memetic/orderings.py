"""The ordering genome: each variable takes its best parents from among those before it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn import Dag, Run
from evobn.kit import GrowParentSets, lacks_score


class Ordering(tuple[int, ...]):
    """Every variable once, parents before children."""

    __slots__ = ()


def as_array(ordering: Iterable[int], run: Run) -> np.ndarray:
    """The ordering for a kernel, with required parents brought ahead of their children."""
    order = np.fromiter(ordering, np.int64)
    required = run.constraints.required
    if arcs := run.cache("required arcs", lambda: _children_first(required)):
        keys = np.argsort(order).astype(float)
        for parent, child in arcs:
            keys[parent] = min(keys[parent], keys[child] - 0.5 / len(order))
        order = np.argsort(keys, kind="stable")
    return order


def _children_first(dag: Dag) -> list[tuple[int, int]]:
    return [(parent, child) for child in reversed(dag.order()) for parent in dag.parents[child]]


class Permutations(evobn.Representation):
    """Orderings of the variables. A subclass says how a score turns one into a graph."""

    genome = Ordering
    genes = "permutation"

    def random(self, run: Run) -> Ordering:
        return Ordering(run.rng.permutation(len(run.data.variables)).tolist())

    def problem(self, genome: Ordering, run: Run) -> str | None:
        is_whole = sorted(genome) == list(range(len(run.data.variables)))
        return None if is_whole else "it does not hold every variable once"

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return lacks_score(recipe)


class Orderings(Permutations):
    """Orderings of the variables. Any permutation is valid, and none can hold a cycle."""

    leaders: PositiveInt = 2
    """New parent sets are always sought around this many of the best graphs."""
    breadth: NonNegativeFloat = 2.0
    """Other listed sets extended in a generation, for each variable. It shrinks as time goes on."""
    joint: bool = True
    """Also look, once, for parents that tell little apart and much together."""

    def decode(self, genome: Ordering, run: Run) -> Dag:
        return run.parent_sets.best_graph(as_array(genome, run))

    def decode_all(self, genomes: Sequence[Ordering], run: Run) -> list[Dag]:
        return run.parent_sets.best_graphs([as_array(genome, run) for genome in genomes])

    def encode(self, dag: Dag, run: Run) -> Ordering:
        run.parent_sets.propose(enumerate(dag.parents))
        return Ordering(dag.order())

    def upgraded(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 had no `joint`, which a named recipe may now switch off."""
        return saved | {"joint": self.joint} if version == 1 else saved

    @property
    def growth(self) -> GrowParentSets:
        return GrowParentSets(leaders=self.leaders, breadth=self.breadth, joint=self.joint)
