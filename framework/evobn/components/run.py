"""What a component may ask of the run that it is part of."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np

from evobn.clock import Clock
from evobn.components.individual import Individual
from evobn.data.dataset import Dataset
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag
from evobn.scoring.families import FamilyScores
from evobn.scoring.parent_sets import ParentSets
from evobn.statistics.counter import Counter

Value = TypeVar("Value")


class Spent(NamedTuple):
    """Work done, in the measures that a stop rule can limit."""

    generations: int = 0
    evaluations: int = 0
    families: int = 0
    seconds: float = 0.0


@runtime_checkable
class Run(Protocol):
    """One search, as plugins see it. Variables are numbered in the order of their names.

    Recipes and components are typed `Any` here, because they are defined in terms of this.
    """

    # The problem

    recipe: Any
    """The `Recipe` that is being run."""
    settings: Any
    """The user's other options."""
    table: Dataset
    """The table as observed, holes and all."""
    data: Dataset
    """What this round scores: the table, or a completion of it."""
    knowledge: Constraints
    """What the user knows of the graph."""
    constraints: Constraints
    """What the search may try: the knowledge, less the arcs that are not worth a look."""
    fitness: Any
    """This round's `Fitness`."""
    stop: Any
    """This round's `StopRule`."""
    counter: Counter
    """Counts tables of `data`."""
    families: FamilyScores
    """Scores families of `data` in batches."""

    @property
    def parent_sets(self) -> ParentSets:
        """The lists of scored parent sets. Once asked for, they grow before each generation."""

    def local_score(self, child: int, parents: Iterable[int]) -> float:
        """The cached score of one family."""
        return self.families.of(child, tuple(sorted(parents)))

    def repair(self, matrix: np.ndarray) -> Dag:
        """A legal graph from the positive entries of `matrix[parent, child]`, largest first."""
        dag, required = self.constraints.repair(matrix), self.constraints.required
        return self.families.scorable(dag, required, matrix) if self.fitness.listed else dag

    def beats(self, score: float, other: float) -> bool:
        """Whether `score` is better than `other` by more than rounding."""
        return score > other + self.fitness.resolution

    def cache(self, key: Hashable, create: Callable[[], Value]) -> Value:
        """Something worked out from the current data, which can be worked out again.

        Args:
            key: Any hashable name for it.
        """

    # The state of the search

    rng: np.random.Generator
    """The generator that the seed controls."""
    clock: Clock
    """Its `check` stops the search at a limit or at Ctrl-C, and its `charge` counts work."""
    population: list[Individual]
    """The survivors of the last generation."""
    best: Individual | None
    """The best individual ever evaluated on the current data."""

    @property
    def best_graph(self) -> Dag | None:
        """The graph of `best`."""
        return None if self.best is None else self.best.graph

    generation: int
    """0 for the initial population."""
    round: int
    """How many rounds a completion has begun."""
    stagnation: int
    """Generations finished since `best` last improved."""

    @property
    def evaluations(self) -> int:
        """How many genomes have been evaluated."""
        return self.spent().evaluations

    @property
    def progress(self) -> float:
        """From 0 to 1 towards the nearest limit of this round; 1 throughout if it has none."""

    history: list[dict[str, float]]
    """DEAP's `Logbook`, with a row for each generation."""
    finished: str | None
    """Why the run ended, once it has."""

    def spent(self) -> Spent:
        """The work done so far."""

    def spent_in_round(self) -> Spent:
        """The work done since the current round began."""

    def state(self, owner: Any, create: Callable[[], Value], *, lasting: bool = False) -> Value:
        """The mutable state of a component or a name. Checkpoints save it.

        It is dropped when a completion changes the data, unless it is `lasting`.

        Args:
            owner: The component, or the name.
        """

    # Doing

    def evaluate(self, individuals: Sequence[Individual]) -> list[Individual]:
        """Score, in one batch, the individuals that have no score yet. Return them all."""

    def apply(self, operator: Any, individuals: list[Individual]) -> list[Individual]:
        """Call an operator, check what it returns, and count its work.

        Args:
            operator: Any `Operator`.
        """

    def places(self, individuals: Sequence[Individual]) -> int:
        """How many a selection picks: the population's size or, from a part, that part's."""

    def scope(self, key: Hashable, size: int | None = None, recipe: Any = None) -> "Run":
        """A part of this run with its own size, population, best and state, kept under `key`.

        Args:
            size: Its population's size.
            recipe: A recipe of its own, whose genome it then has.
        """

    def advance(self) -> list[Individual]:
        """Take a scope through one generation of its recipe, and return its population."""

    def solve_with(self, recipe: Any, time_share: float = 1.0, table: Dataset | None = None) -> Any:
        """The `Answer` of another recipe on the same table, whose work counts as this run's.

        Args:
            time_share: The share that it may take of the time, and the budget, that is left.
            table: A completion of `run.table`, or some of its rows, to search in its place.
        """

    def result(self) -> Any:
        """The `Result` as it stands now."""

    def reported_scores(self, graphs: Sequence[Dag]) -> list[float]:
        """Scores on the scale of `result.score`, for a solution. Filled cells play no part."""

    def log(self, **columns: float) -> None:
        """Add columns of your own to this generation's row of the history.

        Args:
            columns: Numbers, by name.
        """

    def notice(self, message: str) -> None:
        """Tell the user something, once, and keep it in the result.

        Args:
            message: A sentence or two.
        """

    def finish(self, reason: str) -> None:
        """End the run after this generation.

        Args:
            reason: A few words, which become `result.stopped`.
        """
        self.finished = reason
