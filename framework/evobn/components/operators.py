"""The steps of a generation."""

from abc import abstractmethod
from math import isnan
from typing import Annotated, Any, ClassVar

from pydantic import Field

from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.run import Run
from evobn.components.scores import lacks_score
from evobn.graphs.dag import Dag

Probability = Annotated[float, Field(ge=0, le=1)]
"""The annotation of a parameter that lies from 0 to 1."""


class Operator(Component):
    """Turns a list of individuals into another, and leaves the first as it was."""

    kind = "operator"
    needs_score: ClassVar[bool] = False
    """Whether it asks the run for family scores, which only a decomposable score has."""
    cuts_back: ClassVar[bool] = False
    """Whether it returns at most one population. An ablation keeps one such step in `survive`."""
    toolbox_name: ClassVar[str | None] = "mutate"
    """Which of `select`, `mate` and `mutate` it is a part of in `evobn.toolbox`, if any."""

    @abstractmethod
    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Return the individuals that go on to the next step."""

    def conflict(self, recipe: Any) -> str | None:
        """Check the fitness as well as the genome."""
        return super().conflict(recipe) or (lacks_score(recipe) if self.needs_score else None)


class Selection(Operator):
    """An operator that picks `run.places(individuals)` of the individuals, to breed."""

    cuts_back = True
    toolbox_name = "select"


class Mutation(Operator):
    """An operator that changes one genome at a time."""

    rate: Probability = 1.0
    """The share of individuals that it changes."""

    @abstractmethod
    def mutate(self, genome: Any, run: Run, /) -> Any:
        """Return the new genome."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Mutate each individual with probability `rate`."""
        chosen = (run.rng.random(len(individuals)) < self.rate).tolist()
        return [
            individual.child(self.mutate(individual.genome, run)) if is_chosen else individual
            for individual, is_chosen in zip(individuals, chosen, strict=True)
        ]


class Move(Operator):
    """A step of a Markov chain over graphs, which leaves each chain's posterior as it is.

    Write `propose`, and Metropolis and Hastings's rule decides at the chain's `temperature`.
    """

    genome = Dag
    needs_score = True

    def propose(self, dag: Dag, run: Run, /) -> tuple[Dag, float]:
        """Return a graph, and the log of the chance of proposing the way back over that of it."""
        raise NotImplementedError("A move needs a `propose` or a `__call__` method")

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Propose a graph to each chain. One that breaks the knowledge is refused."""
        moved = []
        for one in individuals:
            proposed, log_ratio = self.propose(one.genome, run)
            if isnan(log_ratio):
                raise self.fault("proposed a graph with a ratio that is not a number")
            is_taken = False
            if proposed != one.genome and not run.constraints.violation(proposed):
                old, new = run.families.totals([one.genome, proposed])
                is_taken = (new - old) / one.temperature + log_ratio > -run.rng.exponential()
            moved.append(one.child(proposed) if is_taken else one)
        return moved


class Crossover(Operator):
    """An operator that mixes the genomes of successive pairs."""

    toolbox_name = "mate"

    rate: Probability = 1.0
    """The share of pairs that it mixes."""

    @abstractmethod
    def cross(self, first: Any, second: Any, run: Run, /) -> tuple[Any, Any]:
        """Return the two new genomes.

        Args:
            first, second: The parents' genomes.
        """

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Replace each pair by its children with probability `rate`."""
        children = list(individuals)
        (pairs,) = (run.rng.random(len(individuals) // 2) < self.rate).nonzero()
        for place in (2 * pairs).tolist():
            first, second = individuals[place : place + 2]
            elder, younger = self.cross(first.genome, second.genome, run)
            children[place : place + 2] = first.child(elder, second), second.child(younger, first)
        return children
