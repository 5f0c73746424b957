"""Operators made of other operators, and the triggers that gate one."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from pydantic import PositiveFloat, PositiveInt

from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.representations import Representation
from evobn.components.run import Run


class Wrapper(Operator):
    """An operator that works through another one, its field `operator`."""

    @property
    def toolbox_name(self) -> str | None:  # type: ignore[override]
        """That of the operator inside."""
        return dict(self)["operator"].toolbox_name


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
        return [child if self.accepts(child, parent, run) else parent for parent, child in pairs]

    def accepts(self, child: Individual, parent: Individual, run: Run) -> bool:
        """Whether the child takes its parent's place.

        Args:
            child, parent: Two evaluated individuals.
        """
        return run.beats(child.score, parent.score)


class Annealing(Greedy):
    """Keep a child that loses Δ to its parent with probability exp(−Δ / T), as T cools."""

    hot: PositiveFloat = 10.0
    """T at the start, in the units of the fitness."""
    cold: PositiveFloat = 0.1
    """T at the end. It falls geometrically with `run.progress`, so the run needs a limit."""

    def accepts(self, child: Individual, parent: Individual, run: Run) -> bool:
        """Metropolis's rule."""
        temperature = self.hot * (self.cold / self.hot) ** run.progress
        return bool(parent.score - child.score <= temperature * run.rng.exponential())


class Via(Wrapper):
    """Apply an operator for another genome: encode each graph as that, and its child back."""

    representation: Representation
    """The genome that `operator` works on, or its name."""
    operator: Operator
    """An operator, or its name."""

    def __init__(self, representation: Any, operator: Any, **fields: Any) -> None:
        super().__init__(**fields | {"representation": representation, "operator": operator})

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Whom the operator leaves alone stays as it was."""
        native, parents = run.recipe.representation, list(individuals)
        graphs = native.decode_all([one.genome for one in parents], run)
        inner = run.scope(self, recipe=self._host(run.recipe))
        with self.representation.blamed():
            guests = [Individual(self.representation.encode(graph, inner)) for graph in graphs]
        homes = {id(guest.genome): one for guest, one in zip(guests, parents, strict=True)}
        returned = inner.apply(self.operator, guests)
        decoded = self.representation.decode_all([one.genome for one in returned], inner)
        return [
            homes.get(id(one.genome))
            or parents[place % len(parents)].child(native.encode(graph, run))
            for place, (one, graph) in enumerate(zip(returned, decoded, strict=True))
        ]

    def parts(self) -> Iterator[Component]:
        """Its own are no parts of the recipe, whose genome they need not fit."""
        yield self

    def conflict(self, recipe: Any) -> str | None:
        """Both genomes must stand for graphs, and be made from them."""
        for one in (recipe.representation, self.representation):
            if not (one.makes_graphs and one.encodes_graphs):
                return f"the representation {one.name!r} does not go to and from graphs"
        host = self._host(recipe)
        for part in (*self.representation.parts(), *self.operator.parts()):
            if reason := part.conflict(host):
                return f"its {part.kind} {part.name!r} does not: {reason}"
        return None

    def _host(self, recipe: Any) -> Any:
        return recipe.model_copy(update={"representation": self.representation})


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
