"""IMPEA's operators: the wise ones, which put no variable in twice; those on Z; its archive."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

import evobn
from evobn import Individual, Probability, Run
from evobn.kit import Arc, Triplet
from evobn_plugins.independence.model import Model, chosen_test, lacks_test
from evobn_plugins.independence.triplets import GuidedTriplets, Schedule, Triplets, drawn, scheduled
from evobn_plugins.niching import Archive

DROP, SWAP = 0.1, 0.4
"""The shares of set mutations that drop a member of Z, and that replace one. The rest add one."""


class ContentMutation(evobn.Mutation):
    """Redraw some of a triplet's variables, each from those that the triplet lacks, or itself."""

    genome = Triplet
    needs_representation = Triplets
    changes: Probability = 0.1
    """Each variable is redrawn with this probability divided by 2 + #Z."""

    def mutate(self, triplet: Triplet, run: Run) -> Triplet:
        nodes = [triplet.x, triplet.y, *triplet.given]
        draws = run.rng.random(len(nodes)).tolist()
        places = [place for place, draw in enumerate(draws) if draw * len(nodes) < self.changes]
        for place in places:
            nodes[place] = drawn([nodes[place], *Triplets.of(run).newcomers(nodes, run)], run)
        return Triplet.of(nodes[0], nodes[1], nodes[2:]) if places else triplet


class AddRemoveMutation(evobn.Mutation):
    """Add a variable to Z or remove one, within the sizes that the representation allows now."""

    genome = Triplet
    needs_representation = Triplets
    rate: Probability = 0.35
    """The share of individuals that it changes."""
    adding: Schedule[Probability] = (0.5,)
    """How often it adds rather than removes; it takes a schedule."""

    def mutate(self, triplet: Triplet, run: Run) -> Triplet:
        triplets, (x, y, given) = Triplets.of(run), triplet
        sizes = triplets.sizes(run)
        step = 1 if run.rng.random() < scheduled(self.adding, run) else -1
        size = min(max(len(given) + step, sizes[0]), sizes[-1])
        nodes = list(given)
        while len(nodes) > size:
            nodes.remove(drawn(nodes, run))
        while len(nodes) < size and (choices := triplets.newcomers([x, y, *nodes], run)):
            nodes.append(drawn(choices, run))
        return triplet if len(nodes) == len(given) else Triplet.of(x, y, nodes)


class RobustCrossover(evobn.Crossover):
    """Swap x or y with the other triplet's x or y, or swap their Z. A double is then redrawn."""

    genome = Triplet
    rate: Probability = 0.7
    """The share of pairs that it mixes."""
    swap_z: Probability = 1 / 3
    """The wheel's slice for swapping Z. The four swaps of x and y share the rest equally."""

    def cross(self, first: Triplet, second: Triplet, run: Run) -> tuple[Triplet, Triplet]:
        one, other = [first.x, first.y, *first.given], [second.x, second.y, *second.given]
        if run.rng.random() < self.swap_z:
            one[2:], other[2:] = other[2:], one[2:]
        else:
            mine, theirs = divmod(drawn(range(4), run), 2)
            one[mine], other[theirs] = other[theirs], one[mine]
        return _without_doubles(one, run), _without_doubles(other, run)


def _without_doubles(nodes: list[int], run: Run) -> Triplet:
    """Redraw the later of two equal variables. Z is never so long that none is free."""
    for place, node in enumerate(nodes):
        if node in nodes[:place]:
            nodes[place] = drawn([v for v in range(len(run.data.variables)) if v not in nodes], run)
    return Triplet.of(nodes[0], nodes[1], nodes[2:])


class SetCrossover(evobn.Crossover):
    """Give one child both parents' Z, and the other what they share and half of the rest."""

    genome = Triplet
    needs_representation = Triplets
    rate: Probability = 0.5
    """The share of pairs that it mixes."""

    def cross(self, first: Triplet, second: Triplet, run: Run) -> tuple[Triplet, Triplet]:
        union = sorted({*first.given, *second.given})
        shared = set(first.given).intersection(second.given)
        mixed = [node for node in union if node in shared or run.rng.random() < 0.5]
        return _given(first, union, run), _given(second, mixed, run)


class SetMutation(evobn.Mutation):
    """Add a neighbour of x or y to Z, swap one in, or drop a member."""

    genome = Triplet
    needs_representation = GuidedTriplets
    strangers: Probability = 0.3
    """How often a newcomer is any variable at all, since a weak edge may have been lost."""

    def mutate(self, triplet: Triplet, run: Run) -> Triplet:
        x, y, given = triplet
        nodes, (move, source) = list(given), run.rng.random(2).tolist()
        if nodes and move < DROP + SWAP:
            nodes.remove(drawn(nodes, run))
        if move > DROP or not given:
            near = GuidedTriplets.of(run).model(run).neighbours(x, y)
            choices = [node for node in near if node not in given]
            if source < self.strangers or not choices:
                choices = [v for v in range(len(run.data.variables)) if v not in (x, y, *given)]
            nodes += [drawn(choices, run)] if choices else []
        return _given(triplet, nodes, run)


def _given(triplet: Triplet, nodes: list[int], run: Run) -> Triplet:
    """The triplet's edge given `nodes`, or the triplet itself if Z may not have so many."""
    given = [node for node in nodes if node not in triplet[:2]]
    is_allowed = len(given) in Triplets.of(run).sizes(run)
    return Triplet.of(triplet.x, triplet.y, given) if is_allowed else triplet


class Immortals(Archive):
    """Archive statements that their test does not reject, which removes their edges."""

    genome = Triplet
    size: PositiveInt | None = None
    """The most that sharing counts. The statements themselves are all kept."""
    rules: Literal["paper", "all"] = "all"
    """The paper admits only those with p = 1, with an empty Z, or whose ⟨x, y | ∅⟩ is immortal."""
    epsilon: float = Field(1e-5, ge=0, lt=1)
    """A p-value within this of 1 counts as 1."""
    proof: NonNegativeFloat = 0
    """An edge is searched until the fitness of its statements adds up to this."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        triplets = [one.genome for one in run.evaluate(individuals)]
        model, test = Model.of(run), chosen_test(run.fitness)
        evidence = test.evidence(triplets, run)
        model.note(triplets, evidence, test)
        sums: dict[Arc, float] = run.state(self, dict)
        for one, triplet, found in zip(individuals, triplets, evidence, strict=True):
            if not found.independent or triplet in model.statements:
                continue
            is_sure = self.rules == "all" or found.p_value >= 1 - self.epsilon
            if is_sure or not triplet.given or triplet._replace(given=()) in model.statements:
                total = sums[triplet[:2]] = sums.get(triplet[:2], 0) + one.score
                model.accept(triplet, found, removes=total >= self.proof)
        return super().__call__(individuals, run)

    def admits(self, individual: Individual, run: Run) -> bool:
        return individual.genome in Model.of(run).statements

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return super().conflict(recipe) or lacks_test(recipe)
