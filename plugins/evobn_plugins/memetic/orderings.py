"""The ordering genome: each variable takes its best parents from among those before it."""

from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn import Dag, Run
from evobn_plugins.memetic.candidates import Candidates

BROAD_GENERATIONS = 8
"""After these, the sets that are left to extend are large, slow to count, and seldom used."""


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


class Orderings(evobn.Representation):
    """Orderings of the variables. Any permutation is valid, and none can hold a cycle."""

    genome = Ordering
    genes = "permutation"
    leaders: PositiveInt = 2
    """New parent sets are always sought around this many of the best graphs in each batch."""
    breadth: NonNegativeFloat = 2.0
    """Sets extended in each generation, for each variable. It shrinks late, and on long tables."""

    def random(self, run: Run) -> Ordering:
        return Ordering(run.rng.permutation(len(run.data.variables)).tolist())

    def problem(self, genome: Ordering, run: Run) -> str | None:
        is_whole = sorted(genome) == list(range(len(run.data.variables)))
        return None if is_whole else "it does not hold every variable once"

    def decode_all(self, genomes: Sequence[Ordering], run: Run) -> list[Dag]:
        candidates = Candidates.of(run)
        orders = [as_array(genome, run) for genome in genomes]
        if run.best_graph is not None:
            ranked = sorted(orders, key=candidates.score, reverse=True)
            leaders = [run.best_graph, *map(candidates.best_graph, ranked[: self.leaders])]
            others = map(candidates.best_graph, ranked[self.leaders :])
            candidates.explore(run, leaders, others, self._budget(run))
            if run.stagnation and not candidates.pairs_tried:
                candidates.try_pairs(run)
        return [candidates.best_graph(order) for order in orders]

    def decode(self, genome: Ordering, run: Run) -> Dag:
        return self.decode_all([genome], run)[0]

    def encode(self, dag: Dag, run: Run) -> Ordering:
        Candidates.of(run).grow(run, [], list(enumerate(dag.parents)))
        return Ordering(dag.order())

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        if isinstance(recipe.fitness, evobn.Score):
            return None
        return f"it needs a decomposable score, and the fitness {recipe.fitness.name!r} is none"

    def _budget(self, run: Run) -> int:
        """How many sets to extend. Only a generation's first batch looks past its leaders."""
        last = run.state("last broad search", lambda: {"generation": -1})
        if last["generation"] == run.generation:
            return 0
        last["generation"] = run.generation
        thrift = min(max(20_000 / run.data.rows, 0.25), 1)
        thrift *= min(BROAD_GENERATIONS / max(run.spent_in_round().generations, 1), 1) ** 2
        return int(self.breadth * thrift * len(run.data.variables))
