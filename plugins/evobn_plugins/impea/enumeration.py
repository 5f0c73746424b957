"""The systematic half of `p-impea`: each standing edge's smallest sets of neighbours, in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from pydantic import PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import Arc, Triplet
from evobn_plugins.impea.map_elites import Breed
from evobn_plugins.independence.model import Model, open_edges, subsets
from evobn_plugins.independence.triplets import GuidedTriplets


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

    When no edge has one left, it leaves the places to `breed` or, without that, ends the run.
    """

    genome = Triplet
    needs_representation = GuidedTriplets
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
        room = max(run.places(individuals) - len(novel), 0)
        fresh = [Individual(triplet) for triplet in islice(self._untested(agenda, run), room)]
        if len(fresh) < room and not any(isinstance(part, Breed) for part in run.recipe.parts()):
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


def _is_relevant(triplet: Triplet, model: Model) -> bool:
    """Whether the edge stands, and Z lies among the neighbours of one of its ends."""
    (x, y, given), stands = triplet, model.standing.item
    return stands(x, y) and any(all(stands(end, node) for node in given) for end in (x, y))
