"""A member of the population."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from deap.base import Fitness

from evobn.graphs.dag import Dag


class Rank(Fitness):
    """DEAP's fitness with every objective maximised. Only selection reads it."""

    weights: tuple[float, ...] = (1.0,)

    def __init__(self, values: tuple[float, ...] = ()) -> None:
        if len(values) > 1:
            self.weights = (1.0,) * len(values)
        self.wvalues = values


@dataclass(eq=False, slots=True)
class Individual:
    """A genome and what is known of it. Operators make new ones, and leave their inputs alone."""

    genome: Any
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
    made_by: tuple[str, ...] = ()
    """The operators that have changed it since that ancestor."""

    @property
    def is_evaluated(self) -> bool:
        """Whether it has a score."""
        return self.score == self.score

    def child(self, genome: Any, **attachments: Any) -> Individual:
        """An offspring with this genome. Only the very same genome keeps its score."""
        if genome is self.genome:
            return self.attach(**attachments) if attachments else self
        evaluated = self.score == self.score
        return Individual(
            genome,
            parent_score=self.score if evaluated else self.parent_score,
            attachments={**self.attachments, **attachments} if attachments else self.attachments,
            born=self.born,
            made_by=() if evaluated else self.made_by,
        )

    def attach(self, **attachments: Any) -> Individual:
        """A copy that carries these attachments too."""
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
        return Individual(
            self.genome,
            self.score,
            self.graph,
            self.parent_score,
            self.attachments,
            Rank(self.fitness.wvalues),
            self.born,
            self.made_by,
        )
