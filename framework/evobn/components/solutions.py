"""From a finished run to a graph."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evobn.components.base import Component
from evobn.components.run import Run
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.weighted import WeightedGraphs


@dataclass(frozen=True)
class Answer:
    """A graph, with whatever else its solution knows."""

    dag: Dag
    """The graph."""
    cpdag: list[Arc] | None = None
    """The directions that the evidence supports, an undirected edge being two arcs.

    `None` stands for the equivalence class of `dag`.
    """
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """They become `result.tables`."""
    graphs: WeightedGraphs | None = None
    """All the graphs that it believes in, from which `result.probabilities` come."""


class Solution(Component):
    """Turns a run into a graph, at the end or whenever its result is asked for."""

    kind = "solution"

    @abstractmethod
    def solve(self, run: Run) -> Dag | Answer:
        """Return a graph that respects `run.constraints`. The population may still be empty."""


class BestEver(Solution):
    """The graph of the best individual ever evaluated, whether or not it survived."""

    def solve(self, run: Run) -> Dag:
        """Fall back on the required arcs if time ran out before any evaluation."""
        return run.best_graph or run.constraints.required

    def conflict(self, recipe: Any) -> str | None:
        """It needs genomes that decode to graphs, unless the run has no data at all."""
        if not recipe.population and not recipe.start:
            return "it picks the best individual, and the population is 0"
        if recipe.representation.makes_graphs or not recipe.fitness.needs_data:
            return None
        return f"it needs graphs, and the representation {recipe.representation.name!r} makes none"
