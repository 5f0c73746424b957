"""Operators on orderings."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import thread_map
from evobn_plugins.memetic.local_search import Walk, climb, new_walk
from evobn_plugins.memetic.orderings import Ordering, as_array

LEAST_WORK, MOST_WORK = 2e4, 1e6
"""Entries read for each unit of effort: less would save no time, and more would take too long."""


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
    """How many."""

    def mutate(self, ordering: Ordering, run: Run) -> Ordering:
        order = list(ordering)
        for source, target in run.rng.integers(len(order), size=(self.count, 2)).tolist():
            order.insert(target, order.pop(source))
        return Ordering(order)


class Climb(evobn.Operator):
    """Move one variable at a time to its best place, then kick each summit to find a higher one."""

    genome = Ordering
    needs_score = True
    effort: NonNegativeFloat = 10.0
    """How many times each variable is weighed, on average, after the first summit."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        lists, size = run.parent_sets.lists, len(run.data.variables)
        work_of_a_scan = size + 2 * len(lists.mentions) / size
        work = self.effort * np.clip(size * work_of_a_scan, LEAST_WORK, MOST_WORK)
        # A summit that the budget leaves no room to evaluate would be lost.
        affordable = run.clock.left("families") / 4 / max(len(individuals), 1)
        scans = int(min(work, affordable) / work_of_a_scan)

        def summit(walk: Walk) -> np.ndarray:
            run.clock.check()
            order = climb(lists, walk, scans)
            run.clock.charge(walk.read.item())
            return order

        seeds = run.rng.integers(1 << 62, size=len(individuals))
        orders = [as_array(individual.genome, run) for individual in individuals]
        walks = [new_walk(lists, order, seed) for order, seed in zip(orders, seeds, strict=True)]
        summits = thread_map(summit, walks, run.settings.threads)
        pairs = zip(individuals, summits, strict=True)
        return [individual.child(Ordering(order.tolist())) for individual, order in pairs]
