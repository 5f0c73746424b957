"""The ordering genome: each variable takes its best parents from among those before it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn import Dag, Run
from evobn.kit import GrowParentSets, inner_kernel, lacks_score, padded


class Ordering(tuple[int, ...]):
    """Every variable once, parents before children."""

    __slots__ = ()


def as_array(ordering: Iterable[int], run: Run) -> np.ndarray:
    """The ordering for a kernel, with required parents brought ahead of their children."""
    order, required = np.fromiter(ordering, np.int64), run.constraints.required
    parents = run.cache("required parents", lambda: padded(required.parents).astype(np.int16))
    return topological(parents, order) if parents.size else order


def topological(parents: np.ndarray, wishes: np.ndarray) -> np.ndarray:
    """The variables in the order of `wishes`, but with each one's ancestors brought ahead of it."""
    order, stack, slots = np.zeros((3, len(wishes)), np.int64)
    _depth_first(parents, wishes, order, stack, slots)
    return order


@inner_kernel
def _depth_first(
    parents: np.ndarray, wishes: np.ndarray, order: np.ndarray, stack: np.ndarray, slots: np.ndarray
) -> None:
    """`slots` counts the parents that each variable has looked at: 0 until it is reached."""
    done = 0
    for wish in wishes:
        stack[0], depth = wish, 0 if slots[wish] else 1
        while depth:
            variable = stack[depth - 1]
            slot = slots[variable]
            slots[variable] = slot + 1
            if slot == parents.shape[1] or parents[variable, slot] < 0:
                order[done], done, depth = variable, done + 1, depth - 1
            elif not slots[parents[variable, slot]]:
                stack[depth], depth = parents[variable, slot], depth + 1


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
