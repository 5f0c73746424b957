"""What makes one genome better than another."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar, Self

from evobn.components.base import Component
from evobn.components.local_models import default_modelling
from evobn.components.run import Run
from evobn.data.dataset import Dataset
from evobn.errors import PluginError
from evobn.graphs.dag import Dag
from evobn.models.families import Modelling
from evobn.scoring.local_scores import LocalScores


class Fitness(Component):
    """Scores genomes in batches. Higher is better."""

    kind = "fitness"
    resolution: ClassVar[float] = 0.0
    """Scores closer than this are a tie."""
    needs_data: ClassVar[bool] = True
    """Whether a run with it needs a table."""
    needs_completion: ClassVar[bool] = False
    """Whether a table with holes must go through a completion first."""

    @abstractmethod
    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """Score each genome. `graphs` holds their decodings, or nothing if they have none."""

    def draft(self, data: Dataset) -> Self | None:
        """A quicker fitness to search by first under a time limit, if this is a slow default."""
        return None

    def for_data(self, data: Dataset) -> Self:
        """The fitness to use on this table. A default picks its kind here, before the run."""
        inner = {key: part.for_data(data) for key, part in self if isinstance(part, Fitness)}
        is_same = all(getattr(self, key) is inner[key] for key in inner)
        return self if is_same else self.replace(**inner)

    def modelling(self) -> Modelling:
        """The local models that a graph found under it is fitted with."""
        return default_modelling()

    @property
    def listed(self) -> LocalScores | None:
        """All the scores that it has, if they were worked out beforehand."""
        return None

    @property
    def reads_units(self) -> bool:
        """Whether it takes out the units' levels itself. Otherwise it gets rows without them."""
        return False

    @property
    def reads_counts(self) -> bool:
        """Whether it sees a measurement as bins, so that a family's table must not grow huge."""
        return True


class Objective(Fitness):
    """Any function of a genome. A recipe wraps a plain function in this by itself."""

    needs_data = False

    function: Callable[[Any], float]
    """It takes a genome, and returns a number."""
    minimise: bool = False
    """Scores are then the function's values negated, so that higher is still better."""

    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """Call the function on each genome that it has not met lately."""
        remembered = run.cache(self.name, lambda: lru_cache(1 << 14)(self.function))
        return [(-1 if self.minimise else 1) * float(remembered(genome)) for genome in genomes]

    def fault(self, what: str) -> PluginError:
        """Name the function, which is the part that the user wrote."""
        return super().fault(f"({getattr(self.function, '__name__', 'a function')}) {what}")
