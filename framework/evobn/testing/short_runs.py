"""Short runs of a recipe on a small table, and what must be the same between them."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from evobn.components.base import Component
from evobn.components.recipes import Recipe
from evobn.components.run import Run
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare
from evobn.engine.evolution import Evolution, evolve

GENERATIONS = 4


def small_table(holes: bool = False) -> pd.DataFrame:
    """Six linked columns of two to four states, and one that is constant."""
    rng = np.random.default_rng(0)
    columns = {"a": rng.integers(2, size=240)}
    for name, parents in {"b": "", "c": "ab", "d": "c", "e": "d", "f": "ae"}.items():
        states = 2 + len(columns) % 3
        signal = sum(columns[parent] for parent in parents) % states
        noise = rng.integers(states, size=240)
        columns[name] = np.where(rng.random(240) < 0.8 * bool(parents), signal, noise)
    table = pd.DataFrame(columns).assign(g=0).astype(str)
    return table.mask(rng.random(table.shape) < 0.1) if holes else table


def table_for(component: Component) -> Dataset:
    """A small table that suits the component: with holes, or of measurements, if it needs them."""
    table = small_table(holes=component.kind == "completion")
    if all(getattr(part, "reads_counts", True) for part in component.parts()):
        return prepare(table)
    numbers = table.drop(columns="g").astype(float)
    return prepare(numbers + np.random.default_rng(0).normal(0, 0.3, numbers.shape))


def strict_knowledge(data: Dataset) -> dict[str, Any]:
    """Knowledge that excludes most arcs, and on `small_table` the arcs that fit best."""
    varying = list(compress(data.names, ~data.is_constant))
    if len(varying) < 2:
        return {}
    first, *middle, last = varying
    pairs = list(product(middle[:2], middle[2:]))
    return {
        "required": [(last, first)],
        "forbidden": [*pairs, *(pair[::-1] for pair in pairs)],
        "tiers": [[last], middle[:1]],
        "max_parents": 1,
    }


@dataclass(frozen=True)
class ShortRun:
    """A component, in a recipe, on a table."""

    component: Component
    recipe: Recipe
    data: Dataset | None
    options: dict[str, Any] = field(default_factory=dict)

    def evolve(self, **options: Any) -> Evolution:
        """Set up the run."""
        return evolve(self.data, self.recipe, **{"threads": 1, **self.options, **options})

    def trace(self, **options: Any) -> list[Any]:
        """Run it, and return what must not differ between two runs."""
        return trace_of(advanced(self.evolve(**options)))

    @cached_property
    def expected(self) -> list[Any]:
        """The trace of the first plain run."""
        return self.trace()


def advanced(evolution: Evolution, until: int = GENERATIONS) -> Run:
    """Run up to a generation, or to the end if that comes first."""
    for run in evolution:
        if run.generation >= until:
            break
    return evolution.run


def trace_of(run: Run) -> list[Any]:
    """The history but for its times, the population, and the graph."""
    history = [repr({**row, "seconds": 0}) for row in run.history]
    return [history, [member.genome for member in run.population], run.result().arcs]
