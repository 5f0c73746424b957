"""The evolutionary half of `p-impea`: a search for sets too large for enumeration to reach."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from evobn import Individual, Operator, Run
from evobn.kit import Arc, Triplet, step_names
from evobn_plugins.impea.operators import SetCrossover, SetMutation
from evobn_plugins.independence.model import chosen_test, open_edges
from evobn_plugins.independence.triplets import GuidedTriplets, drawn

BROOD = 4
"""The most times that an elite is a parent in one generation."""


@dataclass
class Niche:
    """The fittest triplet about one edge with one size of Z."""

    elite: Triplet
    fitness: float
    turns: int
    """How many more times it will be a parent."""


@dataclass
class EliteMap:
    """Each edge's niches, by the size of Z, and all that has been bred."""

    niches: dict[Arc, dict[int, Niche]]
    bred: set[Triplet] = field(default_factory=set)


class Breed(Operator):
    """Fill the free places with children of each standing edge's best set of each size.

    This is MAP-Elites. Sets of different sizes do not compete, so a large one can be built through
    steps that each look worse than the last. It ends the run when every elite has had its turns.
    """

    genome = Triplet
    needs_representation = GuidedTriplets
    crossover: Operator = Field(default_factory=SetCrossover)
    """It is given pairs of elites of one edge."""
    mutation: Operator = Field(default_factory=SetMutation)
    """It is given what the crossover returns."""
    turns: PositiveInt = 32
    """How many times an elite is a parent, unless a fitter one takes its place."""
    min_neighbours: NonNegativeInt = 7
    """An edge is left to enumeration unless each of its ends has this many other neighbours."""
    rows_per_degree: NonNegativeFloat = 100
    """A set with fewer does not breed: its children would pass their tests for want of power."""

    def revised_fields(self, saved: dict[str, Any], recipe: Any, version: int) -> list[str]:
        """In format 1, `p-impea` bred by the paper's operators."""
        then = "sharing tournament robust-crossover content-mutation add-remove-mutation explore"
        steps = step_names(saved, "vary"), step_names(recipe, "vary")
        return ["vary", "representation"] * (version == 1 and steps == (then, "explore breed"))

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        untested = [one for one in individuals if not one.is_evaluated]
        if (room := run.places(individuals) - len(untested)) <= 0:
            return untested
        elites = run.state(self, lambda: self._founders(run))
        self._admit(elites, run)
        parents = self._parents(elites, room, run)
        if not (parents or untested):
            run.finish("no edge has a set left to test or to breed from")
        children = run.apply(self.mutation, run.apply(self.crossover, parents))
        novel = {one.genome: one for one in children if one.genome not in elites.bred}
        elites.bred.update(novel)
        return [*untested, *islice(novel.values(), room)]

    def _founders(self, run: Run) -> EliteMap:
        """Each edge with enough neighbours begins with the empty set."""
        others = GuidedTriplets.of(run).model(run).standing.sum(axis=1) - 1
        edges = [(x, y) for x, y in open_edges(run) if others[[x, y]].min() >= self.min_neighbours]
        return EliteMap({edge: {0: Niche(Triplet(*edge), 0.0, self.turns)} for edge in edges})

    def _admit(self, elites: EliteMap, run: Run) -> None:
        """Let each child that has survived take its niche, if it is the fittest there so far."""
        children = [one for one in run.population if one.genome in elites.bred]
        evidence = chosen_test(run.fitness).evidence([one.genome for one in children], run)
        rows = run.data.sample_size
        for one, found in zip(children, evidence, strict=True):
            niches, size = elites.niches.get(one.genome[:2]), len(one.genome.given)
            has_power = found.degrees_of_freedom * self.rows_per_degree <= rows
            if niches and has_power and (size not in niches or one.score > niches[size].fitness):
                niches[size] = Niche(one.genome, one.score, self.turns)

    def _parents(self, elites: EliteMap, room: int, run: Run) -> list[Individual]:
        """Pairs of an elite that has turns left and a mate from any niche of its edge."""
        stands = GuidedTriplets.of(run).model(run).standing.item
        parents: list[Triplet] = []
        for edge, niches in elites.niches.items():
            fertile = [niche for niche in niches.values() if niche.turns and stands(*edge)]
            for niche in fertile:
                brood = min(niche.turns, BROOD, (room - len(parents) + 1) // 2)
                niche.turns -= brood
                for _ in range(brood):
                    parents += niche.elite, niches[drawn(list(niches), run)].elite
            if len(parents) >= room:
                break
        return list(map(Individual, parents))
