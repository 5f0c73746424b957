"""All that changes as a search goes on. A checkpoint saves it, field by field."""

from dataclasses import dataclass, field
from typing import Any

from deap.tools import Logbook

from evobn.components.individual import Individual
from evobn.components.run import Spent


@dataclass
class Tally:
    """What one operator has done."""

    calls: int = 0
    seconds: float = 0.0
    """Without those of the operators that it applies."""
    evaluated: int = 0
    """Its children that were evaluated, alone or after further operators."""
    improved: int = 0
    """Those of them that beat their parent, and whose score its own step raised."""
    assisted: int = 0
    """Those that it changed and that beat their parent, but by another operator's step."""


@dataclass
class Scope:
    """What a run, and each part that an operator makes of it, has to itself."""

    population: list[Individual] = field(default_factory=list)
    best: Individual | None = None
    stagnation: int = 0
    states: dict[str, Any] = field(default_factory=dict)
    """The components' own, until a completion changes the data."""
    lasting_states: dict[str, Any] = field(default_factory=dict)


@dataclass
class SearchState(Scope):
    """The outermost scope, and what all scopes share."""

    generation: int = 0
    round: int = 0
    epoch: int = 0
    """How many times the parent sets have grown. A score of an earlier epoch is out of date."""
    round_began: Spent = field(default_factory=Spent)
    tallies: dict[str, Tally] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    history: Logbook = field(default_factory=Logbook)
    logged: dict[str, float] = field(default_factory=dict)
    """The components' own columns for this generation's row."""
    finished: str | None = None
    is_halted: bool = False
    """Whether the time limit or an interrupt cut a generation short."""

    def halt(self, reason: str) -> None:
        """End the search in the midst of its work."""
        self.finished, self.is_halted = reason, True

    def forget_scores(self) -> None:
        """Keep the genomes, and drop what was worked out on other data."""

        def unscored(one: Individual) -> Individual:
            """The graph stays, so that the parent sets can pick up where they were."""
            kept = Individual(one.genome, graph=one.graph, attachments=one.attachments)
            kept.epoch, kept.ancestry = self.epoch, one.ancestry
            return kept

        self.states, self.stagnation = {}, 0
        self.best = self.best and unscored(self.best)
        self.population = list(map(unscored, self.population))
