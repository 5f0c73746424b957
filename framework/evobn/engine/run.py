"""Everything that changes while a recipe runs, and what a component may ask for."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import sub
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evobn.components.base import Component, genome_names
from evobn.components.catalogue import Catalogue
from evobn.components.completions import Round
from evobn.components.fitness import Score
from evobn.components.individual import Individual, Rank
from evobn.components.operators import Operator
from evobn.components.recipes import Recipe
from evobn.components.solutions import Answer
from evobn.counting.counter import Counter
from evobn.data.dataset import Dataset
from evobn.engine.clock import Clock
from evobn.engine.families import FamilyScores
from evobn.engine.settings import Settings
from evobn.errors import EvobnError, RecipeError, notify
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag

Value = TypeVar("Value")


class Spent(NamedTuple):
    """Work done, in the measures that a stop rule can limit."""

    generations: int = 0
    evaluations: int = 0
    families: int = 0
    seconds: float = 0.0


@dataclass
class Tally:
    """What one operator has done."""

    calls: int = 0
    seconds: float = 0.0
    evaluated: int = 0
    """Its children that were evaluated, alone or after further operators."""
    improved: int = 0
    """Those of them that beat their parent."""


class Run:
    """The state of one search. Variables are numbered in the order of their names."""

    def __init__(
        self,
        source: Dataset | None,
        recipe: Recipe,
        settings: Settings,
        catalogue: Catalogue,
        clock: Clock,
    ) -> None:
        self.source = source
        """The table in the user's order of columns."""
        self.recipe = recipe
        self.settings = settings
        self.catalogue = catalogue
        self.clock = clock
        self.rng = np.random.default_rng(settings.seed)
        self.fitness = recipe.fitness
        self.stop = recipe.stop

        self.generation = 0
        """0 for the initial population."""
        self.round = 0
        """How many rounds a completion has begun."""
        self.population: list[Individual] = []
        self.best: Individual | None = None
        """The best individual ever evaluated on the current data."""
        self.stagnation = 0
        """Generations finished since `best` last improved."""
        self.evaluations = 0
        self.history: list[dict[str, float]] = []
        self.tallies: dict[str, Tally] = {}
        self.notices: list[str] = []
        self.finished: str | None = None
        """Why the run ended, once it has."""
        self.is_halted = False
        """Whether the time limit or an interrupt cut a generation short."""

        self.states: dict[str, Any] = {}
        self.lasting_states: dict[str, Any] = {}
        self.round_began = Spent()
        self.counted_before = 0
        self._caches: dict[Hashable, Any] = {}

    # The data

    @cached_property
    def table(self) -> Dataset:
        """The table as observed, holes and all."""
        if self.source is None:
            raise RecipeError(f"The recipe {self.recipe.name!r} needs data, and none was given.")
        return self.source.sorted()

    @cached_property
    def data(self) -> Dataset:
        """What this round counts: the table, or a completion of it."""
        return self.table

    @cached_property
    def knowledge(self) -> Constraints:
        """What the user knows of the graph."""
        given = self.settings
        return Constraints.from_knowledge(
            self.table.names,
            self.table.cardinalities,
            required=given.required,
            forbidden=given.forbidden,
            tiers=given.tiers,
            max_parents=given.max_parents,
        )

    @cached_property
    def constraints(self) -> Constraints:
        """What the search may try: the knowledge, less the arcs that are not worth a look."""
        varies = ~self.table.is_constant
        return self.knowledge.limited_to(varies[:, None] & varies)

    @cached_property
    def counter(self) -> Counter:
        """Counts tables of `data`."""
        return Counter(self.data, self.settings.threads, self.clock.check)

    @cached_property
    def families(self) -> FamilyScores:
        """Scores families of `data` in batches."""
        if not isinstance(self.fitness, Score):
            raise RecipeError(f"The fitness {self.fitness.name!r} has no score for a family.")
        return FamilyScores(self.fitness, self.counter, self.settings.cache_megabytes)

    # What components ask for

    def evaluate(
        self, individuals: Sequence[Individual], checked: bool = False
    ) -> list[Individual]:
        """Score, in one batch, the individuals that have no score yet. Return them all.

        Their genomes are checked first, unless `apply` has `checked` them already.
        """
        if new := [one for one in dict.fromkeys(individuals) if one.score != one.score]:
            if not checked and (flaw := self._flaw(one.genome for one in new)):
                raise EvobnError(f"it asked to evaluate {flaw}")
            self._score(new)
            self._credit(new)
        return list(individuals)

    def apply(self, operator: Operator, individuals: list[Individual]) -> list[Individual]:
        """Call an operator, check what it returns, and count its work."""
        self.clock.check()
        tally = self.tallies.setdefault(operator.name, Tally())
        started = perf_counter()
        with operator.blamed():
            returned = operator(list(individuals), self)
            if not isinstance(returned, list) or set(map(type, returned)) - {Individual}:
                raise operator.fault("did not return a list of individuals")
        tally.calls += 1
        tally.seconds += perf_counter() - started

        before = {id(individual.genome) for individual in individuals}
        made = [one for one in dict.fromkeys(returned) if id(one.genome) not in before]
        self.check_genomes([one.genome for one in made if one.score != one.score], operator)
        for individual in made:
            individual.made_by += (operator.name,)
        self._credit([one for one in made if one.score == one.score], only=operator.name)
        return returned

    def local_score(self, child: int, parents: Iterable[int]) -> float:
        """The cached score of one family."""
        return self.families.of(child, tuple(sorted(parents)))

    def repair(self, matrix: np.ndarray) -> Dag:
        """A legal graph from the positive entries of `matrix[parent, child]`, largest first."""
        return self.constraints.repair(matrix)

    def beats(self, score: float, other: float) -> bool:
        """Whether `score` is better than `other` by more than rounding."""
        return score > other + self.fitness.resolution

    def state(
        self, owner: Component | str, create: Callable[[], Value], *, lasting: bool = False
    ) -> Value:
        """The owner's own mutable state, which checkpoints save. Equal components share theirs.

        It is dropped when a completion changes the data, unless it is `lasting`.
        """
        states = self.lasting_states if lasting else self.states
        key = owner if isinstance(owner, str) else repr(owner.describe())
        if key not in states:
            states[key] = create()
        value: Value = states[key]
        return value

    def cache(self, key: Hashable, create: Callable[[], Value]) -> Value:
        """Something worked out from the current data, which can be worked out again."""
        if key not in self._caches:
            self._caches[key] = create()
        value: Value = self._caches[key]
        return value

    def notice(self, message: str) -> None:
        """Tell the user something, once, and keep it in the result."""
        if message not in self.notices:
            self.notices.append(message)
            notify(message)

    def finish(self, reason: str) -> None:
        """End the run after this generation."""
        self.finished = reason

    def solve_with(self, recipe: Recipe, time_share: float = 1.0) -> Answer:
        """Run another recipe on the same table and knowledge, and count its work as this run's."""
        from evobn.engine.generations import solve_within

        return solve_within(self, recipe, time_share)

    # How far it has come

    @property
    def best_graph(self) -> Dag | None:
        """The graph of `best`."""
        return None if self.best is None else self.best.graph

    @property
    def progress(self) -> float:
        """From 0 to 1 over the round's generations; 1 throughout if their number is not known."""
        horizon = self.stop.horizon
        return min((self.generation - self.round_began.generations) / horizon, 1) if horizon else 1

    def spent(self) -> Spent:
        """The work done so far."""
        counted = self.counter.counted if "counter" in vars(self) else 0
        return Spent(
            self.generation, self.evaluations, self.counted_before + counted, self.clock.seconds
        )

    def spent_in_round(self) -> Spent:
        """The work done since the current round began."""
        return Spent._make(map(sub, self.spent(), self.round_began))

    def result(self) -> Any:
        """The result as it stands now."""
        from evobn.engine.concluding import conclude

        return conclude(self)

    # For the engine

    def begin_round(self, planned: Round) -> None:
        """Switch to new data, and forget all that was counted on the old."""
        self.round_began = self.spent()
        self.counted_before = self.round_began.families
        self.data, self.fitness, self.stop = planned.data, planned.fitness, planned.stop
        for derived in ("counter", "families"):
            vars(self).pop(derived, None)
        self.states, self._caches = {}, {}
        self.round += 1
        self.stagnation = 0
        # The graphs stay, so that a representation can pick up where it was.
        survivors = [*([self.best] if self.best else []), *self.population]
        renewed = [
            Individual(i.genome, graph=i.graph, attachments=i.attachments) for i in survivors
        ]
        self.best, self.population = (renewed[0] if self.best else None), renewed[bool(self.best) :]

    def check_genomes(self, genomes: Iterable[Any], maker: Component) -> None:
        """Blame `maker` for any genome that is not valid."""
        if flaw := self._flaw(genomes):
            raise maker.fault(f"made {flaw}")

    def check_graphs(self, graphs: Iterable[Any], maker: Component) -> None:
        """Blame `maker` for any graph that breaks the user's knowledge."""
        for graph in graphs:
            if not isinstance(graph, Dag):
                raise maker.fault(f"made {graph!r:.60}, which is not a Dag")
            if problem := self.knowledge.violation(graph):
                raise maker.fault(f"made an invalid graph: {problem}")

    def _flaw(self, genomes: Iterable[Any]) -> str | None:
        """Describe the first genome that is not valid. A kernel must never get one."""
        representation = self.recipe.representation
        kind, problem_of = representation.genome, representation.problem
        for genome in genomes:
            if not isinstance(genome, kind):
                return f"{genome!r:.60}, which is no {genome_names(kind)} genome"
            if problem := problem_of(genome, self):
                return f"an invalid genome: {problem}"
        return None

    def _score(self, individuals: list[Individual]) -> None:
        self.clock.check()
        representation = self.recipe.representation
        genomes = [individual.genome for individual in individuals]
        graphs: list[Dag] = []
        if representation.makes_graphs and self.source is not None:
            with representation.blamed():
                graphs = representation.decode_all(genomes, self)
        with self.fitness.blamed():
            scores = list(map(float, self.fitness.evaluate(genomes, graphs, self)))
        if len(scores) != len(genomes) or any(map(math.isnan, scores)):
            raise self.fitness.fault("returned NaN, or not one score for each genome")
        self.evaluations += len(individuals)
        for place, (individual, score) in enumerate(zip(individuals, scores, strict=True)):
            individual.score, individual.fitness = score, Rank((score,))
            individual.graph = graphs[place] if graphs else None
            best = self.best
            if best is None or not best.score + self.fitness.resolution >= score:
                self.check_graphs(graphs[place : place + 1], representation)
                self.best = individual

    def _credit(self, individuals: list[Individual], only: str | None = None) -> None:
        margin = self.fitness.resolution
        for individual in individuals:
            for name in (only,) if only else individual.made_by:
                tally = self.tallies[name]
                tally.evaluated += 1
                tally.improved += individual.score > individual.parent_score + margin
