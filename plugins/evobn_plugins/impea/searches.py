"""Operators that go through the standing edges in order, looking for sets that separate them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, islice

import numpy as np
from pydantic import PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import Arc, Counter, Triplet
from evobn_plugins.impea.fitness import chosen_test, columns
from evobn_plugins.impea.model import Model, open_edges, strength, subsets
from evobn_plugins.impea.triplets import GuidedTriplets, lacks_triplets

TRIPLETS_AT_ONCE = 4096
BATCH_SIZES = (1, 3, 12, 48, 200)
"""How many more sets each edge is given at a time. Most edges fall to one of their first."""
SIZE_FOR_COPIES = 3
"""The largest sets tried on an edge that some set leaves without variation. Copies of a variable
form cliques of such edges, which hardly any test can open."""
PILOT_ROWS = 8192
OVERWHELMING = 6
"""A dependence of so many standard deviations in a sample of the rows is in all of them too."""


@dataclass
class Agenda:
    """What `Explore` has asked, and what it will ask next."""

    asked: set[Triplet] = field(default_factory=set)
    edges: list[Arc] = field(default_factory=list)
    """Those still to be visited in this pass, the next one last."""
    passes: int = 0
    is_fruitful: bool = True
    """Whether this pass has found anything to ask."""


class Explore(evobn.Operator):
    """Replace each triplet that can tell nothing new with an untested one about a standing edge.

    It ends the run when no edge has one left.
    """

    genome = Triplet
    patience: PositiveInt = 128
    """How many sets of neighbours it offers for an edge. Evolution has to find any others."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        model, agenda = GuidedTriplets.of(run).model(run), run.state(self, Agenda)
        agenda.asked.update(one.genome for one in run.population)
        novel = []
        for one in individuals:
            if one.genome not in agenda.asked and _is_relevant(one.genome, model):
                agenda.asked.add(one.genome)
                novel.append(one)
        room = len(individuals) - len(novel)
        fresh = [Individual(triplet) for triplet in islice(self._untested(agenda, run), room)]
        if len(fresh) < room:
            run.finish("no edge has an untested set of neighbours left")
        return novel + fresh

    def _untested(self, agenda: Agenda, run: Run) -> Iterator[Triplet]:
        """Visit the edges in passes, taking twice as many triplets from each as the last time."""
        model, sizes = Model.of(run), GuidedTriplets.of(run).sizes(run)
        while agenda.edges or agenda.is_fruitful:
            if not agenda.edges:
                agenda.edges, agenda.is_fruitful = open_edges(run)[::-1], False
                agenda.passes += 1
                continue
            run.clock.check()
            x, y = agenda.edges.pop()
            if model.standing[x, y]:
                offered = islice(subsets(model.sides(x, y), sizes), self.patience)
                untested = (given for given in offered if (x, y, given) not in agenda.asked)
                for given in islice(untested, min(2 ** (agenda.passes - 1), self.patience)):
                    agenda.is_fruitful = True
                    agenda.asked.add(Triplet(x, y, given))
                    yield Triplet(x, y, given)

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return lacks_triplets(recipe, GuidedTriplets)


def _is_relevant(triplet: Triplet, model: Model) -> bool:
    """Whether the edge stands, and Z lies among the neighbours of one of its ends."""
    (x, y, given), stands = triplet, model.standing.item
    return stands(x, y) and any(all(stands(end, node) for node in given) for end in (x, y))


class NextLevel(evobn.Operator):
    """One level of PC-stable: try sets of one more neighbour on each edge, until one separates it.

    It returns the statements found, and ends the run when no larger set is worth a test.
    """

    genome = Triplet
    patience: PositiveInt = 500
    """The most sets of one size that it tries on an edge."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        triplets = GuidedTriplets.of(run)
        model, size = triplets.model(run), run.spent_in_round().generations
        sizes = triplets.sizes(run)
        hopeless: set[Arc] = run.state(self, set)
        known = len(model.statements)
        edges = [edge for edge in open_edges(run) if edge not in hopeless] if size in sizes else []
        # Where no test of this size is informative, none with a larger set will be.
        hopeless |= set(edges) - self._try(edges, size, model, run)
        if size >= SIZE_FOR_COPIES:
            hopeless.update(triplet[:2] for triplet in model.vacuous)
        if size >= sizes[-1] or (size in sizes and hopeless.issuperset(open_edges(run))):
            run.finish("no edge has a larger set of neighbours to test")
        return [Individual(triplet) for triplet in islice(model.statements, known, None)]

    def _try(self, edges: list[Arc], size: int, model: Model, run: Run) -> set[Arc]:
        """Test in ever larger batches. Return the edges that had an informative test."""
        frozen = model.standing.copy()

        def offers(edges: list[Arc], first: int, count: int) -> Iterator[Triplet]:
            for x, y in edges:
                run.clock.check()
                for given in islice(
                    subsets(model.sides(x, y, frozen), [size]), first, first + count
                ):
                    yield Triplet(x, y, given)

        informed: set[Arc] = set()
        test, tried = chosen_test(run.fitness), 0
        batches = iter(BATCH_SIZES)
        while edges and tried < self.patience:
            count = min(next(batches, self.patience), self.patience - tried)
            waiting = offers(edges, tried, count)
            served: set[Arc] = set()
            while batch := list(islice(waiting, TRIPLETS_AT_ONCE)):
                served.update(triplet[:2] for triplet in batch)
                refuted = _refuted_by_pilot(batch, run)
                informed.update(triplet[:2] for triplet in refuted)
                batch = [triplet for triplet in batch if triplet not in refuted]
                evidence = test.evidence(batch, run)
                model.note(batch, evidence, test)
                for triplet, found in zip(batch, evidence, strict=True):
                    if found.informative:
                        informed.add(triplet[:2])
                    if found.independent and model.standing[triplet[:2]]:
                        model.accept(triplet, found)
            edges = [edge for edge in edges if edge in served and model.standing[edge]]
            tried += count
        if next(offers(edges, tried, 1), None):
            run.notice(
                f"Some edges have more than {self.patience} sets of neighbours of one size, and "
                "only the likeliest were tested. The option `patience` sets that limit."
            )
        return informed

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return lacks_triplets(recipe, GuidedTriplets)


def _refuted_by_pilot(triplets: list[Triplet], run: Run) -> set[Triplet]:
    """On a long table, the triplets that a small sample of its rows already rejects for sure."""
    data = run.data
    if not run.fitness.reads_counts or data.rows < 2 * PILOT_ROWS or data.weights is not None:
        return set()

    def pilot() -> Counter:
        rows = np.random.default_rng(0).choice(data.rows, PILOT_ROWS, replace=False)
        return Counter(data.take(rows), run.settings.threads, run.clock.check)

    test = chosen_test(run.fitness)
    evidence = test.test(triplets, run.cache("pilot", pilot))
    statistic, degrees, p_value, informative, _ = columns(evidence, test)
    is_sure = (strength(statistic, degrees) > OVERWHELMING) & (p_value < 1e-6) & (informative > 0)
    return set(compress(triplets, is_sure.tolist()))
