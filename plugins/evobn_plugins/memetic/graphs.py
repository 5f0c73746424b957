"""What the operators on whole graphs share: any genome as arrays, and kernels over them."""

from typing import NamedTuple

import numpy as np

from evobn import Dag, Run
from evobn.kit import inner_kernel, padded
from evobn_plugins.memetic.orderings import Ordering, as_array

Genome = Ordering | Dag


class Families(NamedTuple):
    """A graph as the kernels read it."""

    parents: np.ndarray
    """A row for each variable, padded with -1."""
    scores: np.ndarray


def families_of(genome: Genome, run: Run) -> Families:
    """The genome's graph, with the score of each family."""
    if isinstance(genome, Dag):
        scores = run.families.many(list(enumerate(genome.parents)))
        return Families(padded(genome.parents).astype(np.int16), np.array(scores))
    lists = run.parent_sets.lists
    entries = run.parent_sets.best_entries(as_array(genome, run))
    return Families(lists.parents.take(entries, axis=0), lists.scores.take(entries))


def genome_like(genome: Genome, parents: np.ndarray, run: Run) -> Genome:
    """The graph with these parents, or an ordering of it that is close to `genome`."""
    if isinstance(genome, Dag):
        return Dag.trusted(tuple(tuple(v for v in row if v >= 0) for row in parents.tolist()))
    return Ordering(topological(parents, as_array(genome, run)).tolist())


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
