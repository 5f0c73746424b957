"""The genome ⟨x, y | Z⟩, drawn anywhere or where an edge still stands."""

from collections.abc import Sequence
from typing import Annotated, Any, Self, TypeVar, cast

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

import evobn
from evobn import Individual, Run
from evobn.kit import Triplet
from evobn_plugins.independence.model import Model, chosen_test, lacks_test

Value = TypeVar("Value")


def _as_profile(given: Any) -> Any:
    return (given,) if isinstance(given, int | float) else given


Schedule = Annotated[tuple[Value, ...], Field(min_length=1), BeforeValidator(_as_profile)]
"""One value, or several that are spread evenly over the run and joined by straight lines."""


def scheduled(profile: tuple[float, ...], run: Run) -> float:
    """The value of a schedule in this generation."""
    step, part = divmod(run.progress * (len(profile) - 1), 1)
    before, after = profile[int(step)], profile[min(int(step) + 1, len(profile) - 1)]
    return before + part * (after - before)


def drawn(choices: Sequence[int], run: Run) -> int:
    """One of `choices`, at random."""
    return choices[int(run.rng.random() * len(choices))]


class Triplets(evobn.Representation):
    """Independence statements about any two variables, given any others."""

    genome = Triplet

    min_nodes: Schedule[NonNegativeInt] = (0,)
    """The fewest variables in Z; it takes a schedule."""
    max_nodes: Schedule[NonNegativeInt] = (4,)
    """The most variables in Z; it takes a schedule."""

    @classmethod
    def of(cls, run: Run) -> Self:
        """The run's representation, for a component that declares `needs_representation`."""
        return cast(Self, run.recipe.representation)

    def sizes(self, run: Run) -> range:
        """How many variables Z may have in this generation."""
        most = min(round(scheduled(self.max_nodes, run)), len(run.data.variables) - 2)
        return range(min(round(scheduled(self.min_nodes, run)), most), most + 1)

    def newcomers(self, nodes: Sequence[int], run: Run) -> list[int]:
        """The variables that may join x, y and Z, which `nodes` lists in that order."""
        return [node for node in range(len(run.data.variables)) if node not in nodes]

    def random(self, run: Run) -> Triplet:
        variables = len(run.data.variables)
        if variables < 2:
            raise evobn.RecipeError("A test of independence needs two variables; there is one.")
        size = drawn(self.sizes(run), run)
        x, y, *given = run.rng.choice(variables, size + 2, replace=False).tolist()
        return Triplet.of(x, y, given)

    def problem(self, genome: Triplet, run: Run) -> str | None:
        x, y, given = genome
        nodes = {x, y, *given}
        if len(nodes) < len(given) + 2:
            return "a variable is in it twice"
        if min(nodes) < 0 or max(nodes) >= len(run.data.variables):
            return "it names a variable that does not exist"
        return None if x < y and given == tuple(sorted(given)) else "it is unsorted: use Triplet.of"

    def neighbours(
        self, individuals: Sequence[Individual], others: Sequence[Individual], run: Run
    ) -> np.ndarray:
        """Triplets about the same two variables share a niche, whatever their Z."""
        size = len(run.data.variables)
        mine, theirs = (
            np.array([one.genome.x * size + one.genome.y for one in group], dtype=np.uint32)
            for group in (individuals, others)
        )
        return mine[:, None] == theirs

    @model_validator(mode="after")
    def _refuse_crossed_limits(self) -> Self:
        fewest, most = self.min_nodes, self.max_nodes
        if fewest[0] > most[0] or fewest[-1] > most[-1] or max(fewest) > max(most):
            raise ValueError(f"min_nodes {list(fewest)} exceeds max_nodes {list(most)}.")
        return self


class GuidedTriplets(Triplets):
    """Statements about the edges that still stand, given their neighbours.

    All pairs are first screened given nothing, in one batch.
    """

    min_nodes: Schedule[NonNegativeInt] = (1,)
    """The fewest variables in Z; it takes a schedule."""
    max_nodes: Schedule[NonNegativeInt] = (8,)
    """The most variables in Z; it takes a schedule."""
    false_discovery: float = Field(0.01, gt=0, lt=1)
    """The share of the pairs that pass the screen which may do so by chance."""
    lenient: bool = False
    """Also pass each pair whose test is informative and rejects at alpha, as PC does."""

    def model(self, run: Run) -> Model:
        """The run's model, screened."""
        model = Model.of(run)
        level = chosen_test(run.fitness).alpha if self.lenient else 0
        model.screen(run, self.false_discovery, level)
        return model

    def newcomers(self, nodes: Sequence[int], run: Run) -> list[int]:
        """The neighbours of whichever of x and y has all of Z among its own."""
        standing = self.model(run).standing
        sides = [set(standing[end].nonzero()[0].tolist()) for end in nodes[:2]]
        fitting = [side for side in sides if side.issuperset(nodes[2:])] or sides
        return sorted(set().union(*fitting).difference(nodes))

    def random(self, run: Run) -> Triplet:
        standing = self.model(run).standing
        x = drawn(range(len(standing)), run)
        around = run.rng.permutation(standing[x].nonzero()[0]).tolist()
        if not around:
            return super().random(run)._replace(given=())
        return Triplet.of(x, around[0], around[1 : 1 + self.sizes(run).start])

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return lacks_test(recipe)
