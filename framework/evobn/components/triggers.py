"""Conditions under which `When` applies its operator."""

from abc import abstractmethod

from pydantic import PositiveInt

from evobn.components.base import Component
from evobn.components.run import Run


class Trigger(Component):
    """Says whether a gated operator acts in this generation."""

    kind = "trigger"

    @abstractmethod
    def __call__(self, run: Run) -> bool:
        """Whether to act now."""


class Every(Trigger):
    """Fire once in so many generations."""

    generations: PositiveInt = 10
    """The generations from one firing to the next."""

    def __call__(self, run: Run) -> bool:
        """Whether the generation is a multiple of `generations`."""
        return run.generation % self.generations == 0


class Stagnant(Trigger):
    """Fire each time that the best score has stood still for so many more generations."""

    generations: PositiveInt = 10
    """How long it waits for a better score."""

    def __call__(self, run: Run) -> bool:
        """Whether the wait is a multiple of `generations`."""
        return run.stagnation > 0 and run.stagnation % self.generations == 0
