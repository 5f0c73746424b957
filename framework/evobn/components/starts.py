"""What a search starts from."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evobn.components.base import Component
from evobn.components.run import Run
from evobn.errors import GraphError, RecipeError
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of, nodes_and_arcs


@dataclass(frozen=True)
class Beginning:
    """Graphs for the first population, and the arcs that the search is limited to."""

    seeds: tuple[Dag, ...] = ()
    """Graphs that join the first population."""
    allowed: np.ndarray | None = None
    """True at `[parent, child]` where the search may try that arc. `None` sets no limit."""


class Start(Component):
    """Seeds the first population, or narrows the search."""

    kind = "start"

    @abstractmethod
    def begin(self, run: Run) -> Beginning:
        """Prepare the run, before its first generation."""


class FromGraph(Start):
    """Put a given graph in the first population. The search may change any of its arcs."""

    arcs: tuple[tuple[Any, Any], ...] = ()
    """Pairs of variables' names, from and to."""

    def begin(self, run: Run) -> Beginning:
        """Add the required arcs, and leave out what the knowledge excludes."""
        try:
            given = dag_of(self.arcs, run.constraints.names, "Its arcs")
        except GraphError as error:
            raise RecipeError(f"The starting graph cannot be used. {error}") from None
        return Beginning(seeds=(run.constraints.assemble(given.arcs),))

    def conflict(self, recipe: Any) -> str | None:
        """It needs genomes that can be made from a graph."""
        return cannot_seed(recipe)


class FromGraphs(Start):
    """Put several given graphs in the first population."""

    graphs: tuple[FromGraph, ...] = ()
    """A `from-graph` for each."""

    def begin(self, run: Run) -> Beginning:
        """Gather their seeds."""
        return Beginning(seeds=tuple(seed for one in self.graphs for seed in one.begin(run).seeds))


def start_from(given: Any) -> Start:
    """The start for a graph, or for several. A list of pairs of names is one graph."""
    if isinstance(given, Iterable) and not hasattr(given, "edges"):
        given = list(given)
        if given and all(map(_is_graph, given)):
            return FromGraphs(graphs=tuple(FromGraph(arcs=nodes_and_arcs(g)[1]) for g in given))
    return FromGraph(arcs=nodes_and_arcs(given)[1])


def _is_graph(member: Any) -> bool:
    if isinstance(member, list | tuple):
        is_arc = isinstance(member, tuple) and len(member) == 2  # names may be tuples themselves
        return not is_arc and all(isinstance(arc, list | tuple) for arc in member)
    return hasattr(member, "edges") or hasattr(member, "graph")


def cannot_seed(recipe: Any) -> str | None:
    """Say so if the recipe's genomes cannot be made from a graph."""
    if recipe.representation.encodes_graphs:
        return None
    return f"the representation {recipe.representation.name!r} cannot start from a graph"
