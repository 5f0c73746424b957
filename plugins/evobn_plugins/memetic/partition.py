"""Partition crossover, after Whitley, Hains and Howe: take each part from the better parent."""

from functools import reduce
from operator import attrgetter
from typing import NamedTuple

import numpy as np

import evobn
from evobn import Dag, Individual, Run
from evobn.kit import inner_kernel, subroutine
from evobn_plugins.memetic.graphs import Families, Genome, families_of, genome_like
from evobn_plugins.memetic.local_search import TOLERANCE
from evobn_plugins.memetic.orderings import Ordering


class PartitionCrossover(evobn.Crossover):
    """Give each graph its mate's parent sets, in the groups of variables where they score better.

    A group is the variables that must change together, or else the graph would have a cycle.
    So a child keeps every local gain of a parent that is worse on the whole.
    """

    genome = (Ordering, Dag)
    needs_score = True
    pooled: bool = False
    """Let the population's best take the gains of all the individuals, and be the mate of each."""

    def cross(self, first: Genome, second: Genome, run: Run) -> tuple[Genome, Genome]:
        one, other = families_of(first, run), families_of(second, run)
        return _child(first, one, other, run), _child(second, other, one, run)

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        if not (self.pooled and run.best):
            return super().__call__(individuals, run)
        (places,) = (run.rng.random(len(individuals)) < self.rate).nonzero()
        graphs = {place: families_of(individuals[place].genome, run) for place in places.tolist()}
        leader = max(run.population, key=attrgetter("score"), default=run.best)
        mate = reduce(_crossed, graphs.values(), families_of(leader.genome, run))
        if run.beats(run.best.score, leader.score):
            # After a restart the best graph takes what it can, but must not draw the others back.
            best = _child(run.best.genome, families_of(run.best.genome, run), mate, run)
            run.evaluate([run.best.child(best, leader)])
        children = list(individuals)
        for place, graph in graphs.items():
            run.clock.check()
            parent = individuals[place]
            if place == places[0]:  # no other child is sure to be as good as the mate
                genome = genome_like(parent.genome, mate.parents, run)
            else:
                genome = _child(parent.genome, graph, mate, run)
            children[place] = parent.child(genome, leader)
        return children


class Mixture(NamedTuple):
    """A graph in which each variable has the parents that it has in one of two others."""

    both: np.ndarray
    """`[side, variable, slot]` of parents."""
    gains: np.ndarray
    """What each variable gains by side 1."""
    sides: np.ndarray
    was_tried: np.ndarray
    group: np.ndarray
    queue: np.ndarray
    children: np.ndarray
    """From which child a search for a cycle reached each variable; else -1."""


def _child(genome: Genome, base: Families, mate: Families, run: Run) -> Genome:
    crossed = _crossed(base, mate)
    return genome if crossed is base else genome_like(genome, crossed.parents, run)


def _crossed(base: Families, mate: Families) -> Families:
    """The first graph, with each group of the second's parent sets that raises its score."""
    with np.errstate(invalid="ignore"):  # a family may be ruled out in both
        gains = mate.scores - base.scores
    (gainers,) = (gains > TOLERANCE).nonzero()
    if not len(gainers):
        return base
    both = np.full((2, len(gains), max(base.parents.shape[1], mate.parents.shape[1])), -1, np.int16)
    for side, graph in enumerate([base, mate]):
        both[side, :, : graph.parents.shape[1]] = graph.parents
    sides, was_tried, group, queue = np.zeros((4, len(gains)), np.int64)
    mixture = Mixture(both, gains, sides, was_tried, group, queue, np.full(len(gains), -1))
    _take_groups(mixture, gainers[np.argsort(-gains[gainers], kind="stable")])
    if not sides.any():
        return base
    return Families(both[sides, np.arange(len(sides))], np.where(sides, mate.scores, base.scores))


@inner_kernel
def _take_groups(mixture: Mixture, gainers: np.ndarray) -> None:
    """Set `sides` to 1 for each variable that takes its parents from the second graph.

    A group begins with a variable that gains, and takes in another for each cycle that it closes.
    """
    _, gains, sides, was_tried, group, _, _ = mixture
    for first in gainers:
        if sides[first] or was_tried[first]:
            continue
        sides[first], group[0], members, checked, gain = 1, first, 1, 0, gains[first]
        while checked < members:
            joining = _cycle_breaker(mixture, group[checked])
            if joining < 0:
                checked += 1
            else:
                sides[joining], group[members] = 1, joining
                members, gain = members + 1, gain + gains[joining]
        for member in range(0 if gain > TOLERANCE else members):
            sides[group[member]], was_tried[group[member]] = 0, 1


@subroutine
def _cycle_breaker(mixture: Mixture, variable: int) -> int:
    """Who best gives up an arc of the shortest cycle through `variable`; -1 if there is none."""
    both, gains, sides, _, _, queue, children = mixture
    queue[0], head, tail, closing = variable, 0, 1, -1
    while head < tail and closing < 0:
        child, head = queue[head], head + 1
        for slot in range(both.shape[2]):
            parent = both[sides[child], child, slot]
            if parent == variable:
                closing = child
            elif parent >= 0 and children[parent] < 0:
                children[parent], queue[tail], tail = child, parent, tail + 1
    best, parent, child = -1, variable, closing
    while child >= 0:
        is_shared = False
        for slot in range(both.shape[2]):
            is_shared |= both[1, child, slot] == parent
        if not is_shared and (best < 0 or gains[child] > gains[best]):
            best = child
        parent, child = child, children[child]
    for place in range(tail):
        children[queue[place]] = -1
    return best
