"""What the operators on whole graphs share: any genome as arrays."""

from typing import NamedTuple

import numpy as np

from evobn import Dag, Run
from evobn.kit import padded
from evobn_plugins.memetic.orderings import Ordering, as_array, topological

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
