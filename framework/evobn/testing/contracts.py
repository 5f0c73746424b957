"""What is asked of one kind of component alone."""

from collections.abc import Sequence
from copy import deepcopy
from math import isclose
from typing import Any

import numpy as np

from evobn.components.base import Component
from evobn.components.independence import ConditionalTest, Triplet
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.representations import Representation
from evobn.components.run import Run
from evobn.components.scores import DecomposableScore
from evobn.data.dataset import Dataset
from evobn.engine.search import Search
from evobn.errors import PluginError
from evobn.graphs.dag import Dag
from evobn.scoring.families import FamilyScores
from evobn.statistics.counter import Counter
from evobn.statistics.queries import Queries


def watch_operator(watched: Component, search: Search) -> None:
    """From now on, compare what goes into each call of the operator with what comes out."""
    apply, run = search.apply, search.run

    def watching(operator: Operator, individuals: list[Individual]) -> list[Individual]:
        if operator != watched:
            return apply(operator, individuals)
        before = [(one.copy(), deepcopy(_contents(one))) for one in individuals]
        returned = apply(operator, individuals)
        for now, (then, contents) in zip(individuals, before, strict=True):
            # Evaluating an individual is the one change that an operator may cause.
            is_rescored = then.is_evaluated and (
                now.score != then.score or now.fitness.wvalues != then.fitness.wvalues
            )
            if is_rescored or now.genome is not then.genome or not _equal(_contents(now), contents):
                raise watched.fault(
                    "changed an individual that it was given. Return one.child(genome), "
                    "one.attach(...) or one.ranked(...) instead"
                )
        _require_acyclic([one.genome for one in returned if isinstance(one.genome, Dag)], watched)
        if any(_has_false_score(member, run) for member in returned):
            raise watched.fault("returned an individual whose score is not that of its genome")
        return returned

    search.apply = watching  # type: ignore[method-assign]


def watch_scores(component: Component, search: Search) -> None:
    """From now on, require that a genome can be hashed, and has one score within a generation."""
    evaluate = search.evaluate
    seen: dict[tuple[int, int, Any], float] = {}

    def watching(individuals: Sequence[Individual], checked: bool = False) -> list[Individual]:
        for member in evaluate(individuals, checked):
            try:
                hash(member.genome)
            except TypeError as error:
                raise component.fault(f"made a genome that cannot be hashed: {error}") from None
            key = (search.state.round, search.state.generation, member.genome)
            if not isclose(seen.setdefault(key, member.score), member.score, abs_tol=1e-6):
                raise _two_scores(search)
        return list(individuals)

    search.evaluate = watching  # type: ignore[method-assign]


def check_scores_stand(search: Search) -> None:
    """The survivors' genomes, scored again together and then each alone, keep their scores."""
    survivors = search.scope.population[:8]
    for batch in (survivors, *([member] for member in survivors)):
        again = search.scores_of([member.genome for member in batch])
        if not np.allclose(again, [member.score for member in batch], rtol=1e-9, atol=1e-6):
            raise _two_scores(search)


def _two_scores(search: Search) -> PluginError:
    return search.recipe.representation.fault(
        f"and the fitness {search.problem.fitness.name!r} gave one genome two scores within a "
        "generation. Decoding must neither search nor draw from run.rng"
    )


def _require_acyclic(graphs: list[Dag], maker: Component) -> None:
    """Make the checks that `Dag.trusted` skips."""
    with maker.blamed():
        if any(Dag(graph.parents) != graph for graph in graphs):
            raise maker.fault("made a graph whose parents are not tuples in ascending order")


def _contents(individual: Individual) -> tuple[Any, dict[str, Any]]:
    return individual.genome, dict(individual.attachments)


def _equal(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True


def _has_false_score(member: Individual, run: Run) -> bool:
    if not (member.is_evaluated and isinstance(run.fitness, DecomposableScore)):
        return False
    if member.graph is None or (isinstance(member.genome, Dag) and member.genome != member.graph):
        return True
    return not isclose(member.score, run.families.totals([member.graph])[0], abs_tol=1e-3)


def check_representation(representation: Representation, search: Search) -> None:
    """Check many more genomes than a run would, since a run looks only at its best graphs."""
    run = search.run
    with representation.blamed():
        genomes = [representation.random(run) for _ in range(30)]
        search.check_genomes(genomes, representation)
        if any(deepcopy(genome) != genome for genome in genomes):
            raise representation.fault("makes genomes that are not equal to their own copies")
        individuals = [Individual(genome) for genome in genomes]
        if representation.makes_graphs and search.problem.observations:
            graphs = representation.decode_all(genomes, run)
            search.check_graphs(graphs, representation)
            _require_acyclic(graphs, representation)
            for individual, graph in zip(individuals, graphs, strict=True):
                individual.graph = graph
        if np.shape(representation.neighbours(individuals, individuals[:2], run)) != (30, 2):
            raise representation.fault("did not say for each pair whether they are neighbours")


def check_score(score: DecomposableScore, data: Dataset) -> None:
    """A family has one score, however it is asked for, and no bound cuts off a better family."""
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

    # Reversing the variables changes their numbers and the order of a table's rows, and no more.
    mirror, new = FamilyScores(score, Counter(data.select(range(size)[::-1]))), range(size)[::-1]
    mirrored = [(new[v], tuple(new[p] for p in parents[::-1])) for v, parents in families]
    if not np.allclose(together, mirror.many(mirrored)):
        raise score.fault("depends on the order of the rows of its counts, or of the variables")

    reversed_rows = FamilyScores(score, Counter(data.take(np.arange(data.rows)[::-1])))
    if not np.allclose(together, reversed_rows.many(families)):
        raise score.fault("depends on the order of the table's rows")

    bases = [(child, parents[:-1]) for child, parents in families if parents]
    added = [parents[-1] for _, parents in families if parents]
    extended = score.scorer(Counter(data))(Queries.of(bases, added)) if bases else np.empty(0)
    if not np.allclose(extended, together[[bool(parents) for _, parents in families]]):
        raise score.fault("scores a family differently when one of its parents is the added one")

    if not (counted := score.over_counts):
        return
    states = data.cardinalities[[child for child, _ in families]].astype(float)
    configurations = [data.cardinalities[list(parents)].prod() for _, parents in families]
    with score.blamed():
        most = counted.most_configurations(states, data.sample_size, together - score.resolution)
    if (most < configurations).any():
        raise score.fault("has a `most_configurations` that excludes families above the floor")


def check_test(test: ConditionalTest, data: Dataset) -> None:
    """A triplet's p-value is the same alone and in a batch."""
    size, counter = len(data.variables), Counter(data)
    triplets = [
        Triplet.of(x, (x + 1) % size, [(x + 2 + step) % size for step in range(count)])
        for x in range(size)
        for count in range(min(size - 1, 3))
    ]
    together = [verdict.p_value for verdict in test.test(triplets, counter)]
    alone = [test.test([triplet], counter)[0].p_value for triplet in triplets]
    if not np.allclose(together, alone):
        raise test.fault("tests a triplet differently alone and in a batch")
