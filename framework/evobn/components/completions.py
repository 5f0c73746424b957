"""The outer loop that lets any recipe learn from a table with holes."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from evobn.components.base import Component
from evobn.components.fitness import Fitness
from evobn.components.run import Run
from evobn.components.stop_rules import StopRule
from evobn.data.dataset import Dataset


@dataclass(frozen=True)
class Round:
    """What one round of search works with."""

    data: Dataset
    """The variables of `run.table`, in the same order."""
    fitness: Fitness
    """What scores the genomes in this round."""
    stop: StopRule
    """When this round ends."""
    doubted: tuple[int, ...] = ()
    """Hidden variables that the observed cells give no reason for. No sampled graph uses them."""


class Completion(Component):
    """Gives each round of search its data and fitness. A table without holes skips it."""

    kind = "completion"
    reveals_hidden: ClassVar[bool] = False
    """Whether it can give states to hidden variables, which are columns with no observed cell."""

    @abstractmethod
    def next_round(self, run: Run) -> Round | None:
        """Plan the next round from `run.table`, `run.round` and `run.best_graph`, or end the run.

        It is asked before the first generation, and each time that a round's stop rule fires.
        """
