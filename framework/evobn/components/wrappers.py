"""Operators made of other operators."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from pydantic import PositiveInt

from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.run import Run


class Wrapper(Operator):
    """An operator that works through another one, its field `operator`."""

    @property
    def toolbox_name(self) -> str | None:
        """That of the operator inside."""
        inner: Operator = dict(self)["operator"]
        return inner.toolbox_name


class Greedy(Wrapper):
    """Keep each child of `operator` only if it beats its parent."""

    operator: Operator
    """It must return one child for each parent, in the parents' order."""

    def __init__(self, operator: Operator | str | dict[str, Any], **fields: Any) -> None:
        super().__init__(**fields | {"operator": operator})

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Compare each child with the individual whose place it has."""
        parents = run.evaluate(individuals)
        children = run.evaluate(run.apply(self.operator, parents))
        if len(children) != len(parents):
            raise self.fault(f"needs one child for each parent from {self.operator.name!r}")
        pairs = zip(parents, children, strict=True)
        return [
            child if run.beats(child.score, parent.score) else parent for parent, child in pairs
        ]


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


class When(Wrapper):
    """Apply `operator` only in the generations where `trigger` fires."""

    trigger: Trigger
    """A trigger, or its name."""
    operator: Operator
    """An operator, or its name."""

    def __init__(self, trigger: Any, operator: Any, **fields: Any) -> None:
        super().__init__(**fields | {"trigger": trigger, "operator": operator})

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Pass the individuals through, or through the operator."""
        with self.trigger.blamed():
            fires = self.trigger(run)
        return run.apply(self.operator, individuals) if fires else individuals
