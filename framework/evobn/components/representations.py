"""Kinds of genome."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from evobn.components.base import Component
from evobn.components.growth import GrowParentSets
from evobn.components.individual import Individual
from evobn.components.run import Run
from evobn.errors import RecipeError
from evobn.graphs.dag import Dag


class Representation(Component):
    """Makes, checks and decodes genomes, which are immutable and hashable."""

    kind = "representation"
    genome: ClassVar[type] = object
    genes: ClassVar[Literal["bits", "integers", "permutation", "reals"] | None] = None
    """What a genome is as a flat list, if it can be one. DEAP's variations need it."""

    @abstractmethod
    def random(self, run: Run) -> Any:
        """Draw a valid genome."""

    def problem(self, genome: Any, run: Run) -> str | None:
        """Say what makes a genome of the right type invalid, if anything does."""
        return None

    def decode(self, genome: Any, run: Run) -> Dag:
        """The graph that a genome stands for. Leave it out if genomes are not whole graphs."""
        raise RecipeError(f"The representation {self.name!r} makes no graphs.")

    def decode_all(self, genomes: Sequence[Any], run: Run) -> list[Dag]:
        """Decode a batch. Write this instead of `decode` where a batch is quicker."""
        return [self.decode(genome, run) for genome in genomes]

    def encode(self, dag: Dag, run: Run) -> Any:
        """A genome that decodes to `dag` or better, so that a run can start from a graph."""
        raise RecipeError(f"The representation {self.name!r} cannot start from a graph.")

    def to_genes(self, genome: Any, run: Run) -> list[Any]:
        """The genome as a new flat list."""
        return list(genome)

    def from_genes(self, genes: list[Any], run: Run) -> Any:
        """The valid genome nearest to a list that an operator has changed.

        Args:
            genes: A flat list, as `to_genes` gives.
        """
        return self.genome(genes)

    def neighbours(
        self, individuals: Sequence[Individual], others: Sequence[Individual], run: Run
    ) -> np.ndarray:
        """Which of `others` share each individual's niche: by default, those with its skeleton."""
        numbers: dict[Any, int] = {}
        mine, theirs = (
            np.array([numbers.setdefault(_niche(member), len(numbers)) for member in group])
            for group in (individuals, others)
        )
        return np.asarray(mine[:, None] == theirs)

    @property
    def growth(self) -> GrowParentSets | None:
        """How `run.parent_sets` grow, if decoding reads them."""
        return None

    @property
    def makes_graphs(self) -> bool:
        """Whether each genome stands for a whole graph."""
        kind, base = type(self), Representation
        return kind.decode is not base.decode or kind.decode_all is not base.decode_all

    @property
    def encodes_graphs(self) -> bool:
        """Whether a genome can be made from any graph."""
        return type(self).encode is not Representation.encode


def _niche(individual: Individual) -> Any:
    graph = individual.graph
    return individual.genome if graph is None else frozenset(map(frozenset, graph.arcs))


class Dags(Representation):
    """The genome is the graph itself."""

    genome = Dag
    genes = "bits"

    def random(self, run: Run) -> Dag:
        """Draw a sparse graph, since most arcs drawn at random have to be removed again."""
        size = len(run.constraints.names)
        arcs = run.rng.integers(size, size=(run.rng.integers(min(size, 16) + 1), 2))
        dag = run.constraints.assemble(arcs.tolist())
        return run.repair(dag.matrix()) if run.fitness.listed else dag

    def problem(self, genome: Dag, run: Run) -> str | None:
        """A graph is valid if it respects the user's knowledge."""
        return run.constraints.violation(genome)

    def decode_all(self, genomes: Sequence[Dag], run: Run) -> list[Dag]:
        """Return the graphs as they are."""
        return list(genomes)

    def encode(self, dag: Dag, run: Run) -> Dag:
        """Return the graph as it is."""
        return dag

    def to_genes(self, genome: Dag, run: Run) -> list[Any]:
        """The adjacency matrix, child by child."""
        return genome.matrix().T.ravel().astype(int).tolist()

    def from_genes(self, genes: list[Any], run: Run) -> Dag:
        """Leave out, at random, arcs that close a cycle or break the knowledge."""
        size = len(run.constraints.names)
        return run.repair(np.reshape(genes, (size, size)).T * (1 + run.rng.random((size, size))))
