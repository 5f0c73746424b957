"""What is asked of one kind of component alone."""

from copy import deepcopy
from math import isclose
from typing import Any

import numpy as np

from evobn.components.base import Component
from evobn.components.fitness import Score
from evobn.components.independence import IndependenceTest, Triplet
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.representations import Representation
from evobn.counting.counter import Counter
from evobn.data.dataset import Dataset
from evobn.engine.families import FamilyScores
from evobn.engine.run import Run
from evobn.graphs.dag import Dag


def watch_operator(watched: Component, run: Run) -> None:
    """From now on, compare what goes into each call of the operator with what comes out."""
    apply = run.apply

    def watching(operator: Operator, individuals: list[Individual]) -> list[Individual]:
        if operator != watched:
            return apply(operator, individuals)
        before = [(one.copy(), deepcopy((one.genome, one.attachments))) for one in individuals]
        returned = apply(operator, individuals)
        for now, (then, (genome, attachments)) in zip(individuals, before, strict=True):
            # Evaluating an individual is the one change that an operator may cause.
            is_rescored = then.is_evaluated and (
                now.score != then.score or now.fitness.wvalues != then.fitness.wvalues
            )
            is_same = now.genome is then.genome and _equal(now.genome, genome)
            if is_rescored or not is_same or not _equal(dict(now.attachments), dict(attachments)):
                raise watched.fault(
                    "changed an individual that it was given. Return one.child(genome), "
                    "one.attach(...) or one.ranked(...) instead"
                )
        _require_acyclic([one.genome for one in returned if isinstance(one.genome, Dag)], watched)
        if any(_has_false_score(one, run) for one in returned):
            raise watched.fault("returned an individual whose score is not that of its genome")
        return returned

    run.apply = watching  # type: ignore[method-assign]


def _require_acyclic(graphs: list[Dag], maker: Component) -> None:
    """Make the checks that `Dag.trusted` skips."""
    with maker.blamed():
        if any(Dag(graph.parents) != graph for graph in graphs):
            raise maker.fault("made a graph whose parents are not tuples in ascending order")


def _equal(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True


def _has_false_score(one: Individual, run: Run) -> bool:
    if not (one.is_evaluated and isinstance(run.fitness, Score)):
        return False
    if one.graph is None or (isinstance(one.genome, Dag) and one.genome != one.graph):
        return True
    return not isclose(one.score, run.families.totals([one.graph])[0], abs_tol=1e-3)


def check_representation(representation: Representation, run: Run) -> None:
    """Check many more genomes than a run would, since a run looks only at its best graphs."""
    with representation.blamed():
        genomes = [representation.random(run) for _ in range(30)]
        run.check_genomes(genomes, representation)
        if any(deepcopy(genome) != genome for genome in genomes):
            raise representation.fault("makes genomes that are not equal to their own copies")
        individuals = [Individual(genome) for genome in genomes]
        if representation.makes_graphs and run.source is not None:
            graphs = representation.decode_all(genomes, run)
            run.check_graphs(graphs, representation)
            _require_acyclic(graphs, representation)
            for individual, graph in zip(individuals, graphs, strict=True):
                individual.graph = graph
        if np.shape(representation.neighbours(individuals, individuals[:2], run)) != (30, 2):
            raise representation.fault("did not say for each pair whether they are neighbours")


def check_score(score: Score, data: Dataset) -> None:
    """A family's score depends on its counts alone, and its bound cuts off no better family."""
    size = len(data.variables)
    families = [
        (child, tuple(sorted((child + step) % size for step in range(1, count + 1))))
        for child in range(size)
        for count in range(min(size, 4))
    ]
    together = np.array(FamilyScores(score, Counter(data)).many(families))
    alone = FamilyScores(score, Counter(data))
    if not np.allclose(together, [alone.of(*family) for family in families]):
        raise score.fault("scores a family differently alone and in a batch")

    # Reversing the variables changes the order of a table's rows, and nothing else.
    mirrored = [(size - 1 - v, tuple(size - 1 - p for p in own[::-1])) for v, own in families]
    mirror = FamilyScores(score, Counter(data.select(range(size)[::-1])))
    if not np.allclose(together, mirror.many(mirrored)):
        raise score.fault("depends on the order of the rows of its counts")

    states = data.cardinalities[[child for child, _ in families]].astype(float)
    configurations = [data.cardinalities[list(parents)].prod() for _, parents in families]
    with score.blamed():
        most = score.most_configurations(states, data.sample_size, together - score.resolution)
    if (most < configurations).any():
        raise score.fault("has a `most_configurations` that excludes families above the floor")


def check_test(test: IndependenceTest, data: Dataset) -> None:
    """A triplet's p-value is the same alone and in a batch."""
    size, counter = len(data.variables), Counter(data)
    triplets = [
        Triplet.of(x, (x + 1) % size, [(x + 2 + step) % size for step in range(count)])
        for x in range(size)
        for count in range(min(size - 1, 3))
    ]
    together = [found.p_value for found in test.test(triplets, counter)]
    if not np.allclose(together, [test.test([one], counter)[0].p_value for one in triplets]):
        raise test.fault("tests a triplet differently alone and in a batch")
