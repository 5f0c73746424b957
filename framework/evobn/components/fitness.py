"""What makes one genome better than another."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from evobn.components.base import Component
from evobn.counting.tables import Tables
from evobn.errors import PluginError
from evobn.graphs.constraints import MOST_SEARCHED_CELLS

if TYPE_CHECKING:
    from evobn.components.recipes import Recipe
    from evobn.engine.run import Run
    from evobn.graphs.dag import Dag


class Fitness(Component):
    """Scores genomes in batches. Higher is better."""

    kind = "fitness"
    resolution: ClassVar[float] = 0.0
    """Scores closer than this are a tie."""
    needs_data: ClassVar[bool] = True
    needs_completion: ClassVar[bool] = False
    """Whether a table with holes must go through a completion first."""

    @abstractmethod
    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """Score each genome. `graphs` holds their decodings, or nothing if they have none."""


class Score(Fitness):
    """A decomposable score: the sum, over the variables, of a function of each family's counts.

    Write `local`, or `batch` for speed. Counting, threads and the cache come with it.
    """

    resolution = 1e-6
    needs_completion = True

    def local(self, counts: np.ndarray) -> float:
        """Score one family.

        `counts` has a column for each state of the child, and a row, in no particular order,
        for each configuration of the parents, seen or not.
        """
        raise NotImplementedError("A score needs a `local` or a `batch` method")

    def batch(self, tables: Tables) -> np.ndarray:
        """Score many families. It may be called from several threads at once."""
        return np.array(
            [self.local(_with_unseen_rows(tables, t)) for t in range(len(tables))], float
        )

    def most_configurations(self, states: np.ndarray, size: float, floor: np.ndarray) -> np.ndarray:
        """How many parent configurations a child can have and still score above `floor`.

        Searches skip the families that have more, given the child's `states` and the sample `size`.
        """
        return np.full(len(states), np.inf)

    def promising(self, tables: Tables, charge: float = 0.0) -> np.ndarray | None:
        """Which tables' added parent may gain more than `charge`, if that is quick to guess.

        A search that looks only for gains then spares a slow score the other tables.
        """
        return None

    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """Sum each graph's cached family scores."""
        return run.families.totals(graphs)

    def conflict(self, recipe: Recipe) -> str | None:
        """A score needs genomes that decode to graphs."""
        if recipe.representation.makes_graphs:
            return super().conflict(recipe)
        return f"it scores graphs, and the representation {recipe.representation.name!r} makes none"


def _with_unseen_rows(tables: Tables, table: int) -> np.ndarray:
    seen, rows = tables[table], tables.configurations[table]
    if len(seen) == rows:
        return seen
    if rows * seen.shape[1] > MOST_SEARCHED_CELLS:
        raise ValueError(f"a table of {rows:.3g} rows is too large for `local`; write `batch`")
    counts = np.zeros((int(rows), seen.shape[1]))
    counts[: len(seen)] = seen
    return counts


class Objective(Fitness):
    """Any function of a genome. A recipe wraps a plain function in this by itself."""

    needs_data = False

    function: Callable[[Any], float]
    minimise: bool = False
    """Scores are then the function's values negated, so that higher is still better."""

    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """Call the function on each genome that it has not met lately."""
        remembered = run.cache(self.name, lambda: lru_cache(1 << 14)(self.function))
        return [(-1 if self.minimise else 1) * float(remembered(genome)) for genome in genomes]

    def fault(self, what: str) -> PluginError:
        """Name the function, which is the part that the user wrote."""
        return super().fault(f"({getattr(self.function, '__name__', 'a function')}) {what}")
