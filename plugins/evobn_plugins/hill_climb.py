"""The classical baseline: the best single change of an arc, again and again."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

import evobn
from evobn import Dag, Individual, Run
from evobn.kit import without
from evobn_plugins.selection import Elitism


class Tabu(evobn.Operator):
    """Make the best moves of one arc, downhill if need be, but never back to a recent graph."""

    genome = Dag
    needs_score = True
    steps: PositiveInt = 50
    """Moves in each generation."""
    tenure: NonNegativeInt = 50
    """How many of the latest graphs are tabu. With 0, it stops on the first summit."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        gains = run.cache("arc gains", lambda: ArcGains(len(run.data.variables)))
        return [self._walk(individual, gains, run) for individual in individuals]

    def _walk(self, individual: Individual, gains: "ArcGains", run: Run) -> Individual:
        dag = individual.genome
        recent = deque(individual.attachments.get("tabu", ()), maxlen=self.tenure)
        for _ in range(self.steps):
            recent.append(dag)
            moves = gains.moves(dag, run)
            gain, moved = next((move for move in moves if move[1] not in recent), (0.0, None))
            if moved is None or not (self.tenure or run.beats(gain, 0)):
                break
            dag = moved
            run.evaluate([individual.child(dag)])  # the run keeps the best graph on the way
        return individual.child(dag, tabu=tuple(recent))


class ArcGains:
    """What adding or removing each arc would gain. Only changed families are scored again."""

    def __init__(self, size: int) -> None:
        self._parents: list[tuple[int, ...] | None] = [None] * size
        self._toggling = np.empty((size, size))  # [child, parent]

    def moves(self, dag: Dag, run: Run) -> Iterator[tuple[float, Dag]]:
        """The legal moves from `dag`, best first, as their gains and the graphs that they give."""
        self._follow(dag, run)
        constraints, size = run.constraints, len(dag)
        arcs = dag.arcs
        parents, children = np.array(arcs, dtype=int).reshape(-1, 2).T
        reversing = self._toggling[children, parents] + self._toggling[parents, children]
        gains = np.concatenate([self._toggling.ravel(), reversing])
        for move in _best_first(gains):
            child, parent = divmod(move, size)
            if child >= size:
                if dag.can_reverse(*arcs[move - size * size], constraints):
                    yield gains[move], dag.reverse(*arcs[move - size * size])
            elif dag.can_remove(parent, child, constraints):
                yield gains[move], dag.remove(parent, child)
            elif dag.can_add(parent, child, constraints):
                yield gains[move], dag.add(parent, child)

    def _follow(self, dag: Dag, run: Run) -> None:
        scores, held = run.families, self._parents
        changed = [(v, parents) for v, parents in enumerate(dag.parents) if parents != held[v]]
        children = [child for child, _ in changed]
        dropping = [(child, parent) for child, parents in changed for parent in parents]
        self._toggling[children] = scores.extensions(changed, run.constraints)
        dropped = scores.many([(v, without(dag.parents[v], parent)) for v, parent in dropping])
        for arc, score in zip(dropping, dropped, strict=True):
            self._toggling[arc] = score
        self._toggling[children] -= np.array(scores.many(changed))[:, None]
        self._parents = list(dag.parents)


def _best_first(gains: np.ndarray) -> Iterator[int]:
    """The places of the finite gains, largest first. Few are asked for, so it sorts in bands."""
    ceiling = np.inf
    best = gains.max()
    for floor in (best, min(best, 0) - 1, min(best, 0) - 16, np.finfo(float).min):
        band = np.flatnonzero((gains >= floor) & (gains < ceiling) & (gains > -np.inf))
        yield from band[np.argsort(-gains[band], kind="stable")].tolist()
        ceiling = floor


def hill_climb(tenure: NonNegativeInt = 50) -> evobn.Recipe:
    """Tabu search from the empty graph: a population of one.

    Args:
        tenure: How many of the latest graphs it may not return to. With 0, it is plain hill
            climbing.
    """
    return evobn.Recipe(
        representation=evobn.Dags(),
        population=1,
        start=evobn.FromGraph(),
        vary=(Tabu(tenure=tenure),),
        survive=(Elitism(elites=0),),
        stop=evobn.Stop(stagnation=1),
    )


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [Tabu]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [hill_climb]
