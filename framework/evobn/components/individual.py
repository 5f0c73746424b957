"""A member of the population."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from deap.base import Fitness

from evobn.graphs.dag import Dag


class Rank(Fitness):
    """DEAP's fitness with any number of objectives, each maximised. Only selection reads it."""

    def __init__(self, values: tuple[float, ...] = ()) -> None:
        self.wvalues = values

    @property
    def weights(self) -> tuple[float, ...]:
        """1 for each objective."""
        return (1.0,) * max(len(self.wvalues), 1)

    def _set_values(self, values: tuple[float, ...]) -> None:
        self.wvalues = tuple(values)

    values = property(attrgetter("wvalues"), _set_values, Fitness.delValues)


@dataclass(eq=False, slots=True)
class Individual:
    """A genome and what is known of it. Operators make new ones, and leave their inputs alone."""

    genome: Any
    """The candidate solution, in the representation's own form."""
    score: float = float("nan")
    """The raw fitness, higher being better; NaN until it is evaluated."""
    graph: Dag | None = None
    """The graph that it was scored with."""
    parent_score: float = float("nan")
    """The score of its nearest evaluated ancestor."""
    attachments: Mapping[str, Any] = field(default_factory=dict)
    """Whatever travels with it, such as a particle's velocity. Children inherit it."""
    fitness: Rank = field(default_factory=Rank)
    """What selection sees: the score, unless an operator has ranked it otherwise."""
    born: int = 0
    """The generation whose `vary` list it last came out of."""
    epoch: int = 0
    """How many times the parent sets had grown when it was scored."""
    maker: str = ""
    """Until it is evaluated, the operator that made it."""
    sources: tuple[Individual, ...] = ()
    """Until it is evaluated, those that it was made from, its parent first."""
    ancestry: Mapping[str, int] = field(default_factory=dict)
    """How many of it and its ancestors each operator made, by the line of first parents."""

    @property
    def is_evaluated(self) -> bool:
        """Whether it has a score."""
        return self.score == self.score

    @property
    def temperature(self) -> float:
        """What its score is divided by, if it is a chain of a sampler."""
        return float(self.attachments.get("temperature", 1.0))

    def child(self, genome: Any, *mates: Individual, **attachments: Any) -> Individual:
        """An offspring with this genome. Only the very same genome keeps its score.

        Its operator is credited with an improvement only if it beats the `mates` too.

        Args:
            attachments: Values that travel with it, by name.
        """
        if genome is self.genome:
            return self.attach(**attachments) if attachments else self
        return Individual(
            genome,
            parent_score=self.score if self.score == self.score else self.parent_score,
            attachments={**self.attachments, **attachments} if attachments else self.attachments,
            born=self.born,
            sources=(self, *mates),
            ancestry=self.ancestry,
        )

    def attach(self, **attachments: Any) -> Individual:
        """A copy that carries these attachments too.

        Args:
            attachments: The values, by name.
        """
        twin = self.copy()
        twin.attachments = {**self.attachments, **attachments}
        return twin

    def ranked(self, *objectives: float) -> Individual:
        """A copy that selection judges by `objectives`, each maximised. The score stays."""
        if any(map(math.isnan, objectives)):
            raise ValueError("an objective is NaN, as a score is until it is evaluated")
        twin = self.copy()
        twin.fitness = Rank(objectives)
        return twin

    def copy(self) -> Individual:
        """A copy with the same genome and score."""
        twin = Individual(*_fields_of(self))
        twin.fitness = Rank(self.fitness.wvalues)
        return twin


_fields_of = attrgetter(*Individual.__dataclass_fields__)  # far quicker than `copy` or `replace`
