"""Operators on orderings."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import thread_map
from evobn_plugins.memetic.candidates import Candidates
from evobn_plugins.memetic.kernels import climb
from evobn_plugins.memetic.orderings import Ordering, as_array


class OrderCrossover(evobn.Crossover):
    """Keep a random half of one parent's places, and fill the rest in the other's order."""

    genome = Ordering

    def cross(self, first: Ordering, second: Ordering, run: Run) -> tuple[Ordering, Ordering]:
        moved = run.rng.random(len(first)) < 0.5
        one, other = np.array(first), np.array(second)
        one[moved[one]], other[moved[other]] = other[moved[other]], one[moved[one]]
        return Ordering(one.tolist()), Ordering(other.tolist())


class Relocate(evobn.Mutation):
    """Move a few variables to random places."""

    genome = Ordering
    count: PositiveInt = 1

    def mutate(self, ordering: Ordering, run: Run) -> Ordering:
        order = list(ordering)
        for source, target in run.rng.integers(len(order), size=(self.count, 2)).tolist():
            order.insert(target, order.pop(source))
        return Ordering(order)


class Climb(evobn.Operator):
    """Move one variable at a time to its best place, until no move gains."""

    genome = Ordering
    needs_score = True
    kicks: NonNegativeFloat = 1.0
    strength: int = 4

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        lists = Candidates.of(run).lists
        kicks = int(self.kicks * len(run.data.variables))

        def summit(task: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            order, seed = task
            run.clock.check()
            return climb(lists, order, kicks, seed, self.strength)

        seeds = run.rng.integers(1 << 62, size=(len(individuals), 1))
        tasks = [
            (as_array(one.genome, run), seed) for one, seed in zip(individuals, seeds, strict=True)
        ]
        summits = thread_map(summit, tasks, run.settings.threads)
        return [
            one.child(Ordering(s.tolist())) for one, s in zip(individuals, summits, strict=True)
        ]
