"""A recipe at work: how its genomes are checked and scored, and its operators applied."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import sub
from typing import Any

import numpy as np

from evobn.clock import Clock
from evobn.components.base import Component, genome_names, nested
from evobn.components.catalogue import Catalogue
from evobn.components.individual import Individual, Rank
from evobn.components.operators import Operator
from evobn.components.recipes import Recipe
from evobn.components.run import Run, Spent
from evobn.components.scores import DecomposableScore
from evobn.data.dataset import Dataset
from evobn.engine.credit import Ledger, lineage
from evobn.engine.problem import Observations, Problem
from evobn.engine.settings import Settings
from evobn.engine.state import Scope, SearchState
from evobn.errors import EvobnError, GraphError, PluginError, listed
from evobn.graphs.dag import Dag, topological_order

PARENT_SETS = "parent sets"
"""Their key among the components' states."""


@dataclass(eq=False)
class Search:
    """The engine's side of a run, or of one of its scopes. Components get its face, `run`."""

    problem: Problem
    recipe: Recipe
    catalogue: Catalogue
    clock: Clock
    rng: np.random.Generator
    state: SearchState
    scope: Scope
    ledger: Ledger
    outer: Search | None = None
    given: int = 0
    """How many individuals the recipe's latest step was given. Fewer are a part of them."""
    seeds: Sequence[Dag] = ()
    """Graphs for the first population, besides those of the recipe's start."""

    @classmethod
    def of(
        cls,
        table: Dataset | None,
        recipe: Recipe,
        settings: Settings,
        clock: Clock,
        catalogue: Catalogue,
    ) -> Search:
        """A search that has not begun."""
        observations = None if table is None else Observations.of(table, recipe, settings)
        problem = Problem(observations, recipe.fitness, recipe.stop, settings, clock)
        rng, state = np.random.default_rng(settings.seed), SearchState()
        ledger = Ledger(nested(recipe), state.tallies)
        return cls(problem, recipe, catalogue, clock, rng, state, state, ledger)

    @property
    def run(self) -> Run:
        """The face."""
        return self._face()

    @run.setter
    def run(self, face: Run) -> None:
        # The face holds the search. A cycle would keep the table alive after the run.
        self._face: Any = weakref.ref(face)

    def within(self, scope: Scope, recipe: Recipe) -> Search:
        """A part of this search, on the same problem and the same books."""
        return replace(self, scope=scope, recipe=recipe, outer=self, given=0)

    def spent(self) -> Spent:
        """The work done so far."""
        return Spent(self.state.generation, **self.clock.work, seconds=self.clock.seconds)

    def spent_in_round(self) -> Spent:
        """The work done since the current round began."""
        return Spent._make(map(sub, self.spent(), self.state.round_began))

    def stop_reason(self) -> str | None:
        """Why this round should end now, if it should."""
        with self.problem.stop.blamed():
            return self.problem.stop.reason(self.run)

    def apply(self, operator: Operator, individuals: list[Individual]) -> list[Individual]:
        """Call an operator, check what it returns, and count its work."""
        self.clock.check()
        with self.ledger.working(operator) as label, operator.blamed():
            returned = operator(list(individuals), self.run)
            if not isinstance(returned, list) or set(map(type, returned)) - {Individual}:
                raise operator.fault("did not return a list of individuals")

        before = {id(individual.genome) for individual in individuals}
        new = [one for one in returned if one.score != one.score]
        self.check_genomes([one.genome for one in new if id(one.genome) not in before], operator)
        for individual in new:
            individual.maker = individual.maker or label
        self.refresh(returned)
        return returned

    def evaluate(
        self, individuals: Sequence[Individual], checked: bool = False
    ) -> list[Individual]:
        """Score the individuals that have no score, checking them unless `apply` has."""
        self.refresh(individuals)
        if new := [one for one in dict.fromkeys(individuals) if one.score != one.score]:
            if not checked and (flaw := self._flaw(one.genome for one in new)):
                raise EvobnError(f"it asked to evaluate {flaw}")
            for batch in self._affordable(new):
                self._score(batch, self._decoded([one.genome for one in batch]))
                self.ledger.credit(batch, self.problem.fitness.resolution, self._measured)
        return list(individuals)

    def refresh(self, individuals: Iterable[Individual]) -> list[float]:
        """Score again those whose genomes have a new graph since the parent sets grew.

        Return what each of them gained. Ranks that an operator gave stay as they are.
        """
        epoch = self.state.epoch
        stale = [one for one in individuals if one.epoch != epoch and one.graph] if epoch else []
        if not stale:
            return []
        stale = list(dict.fromkeys(stale))
        graphs = self._decoded([one.genome for one in stale])
        changed = {one: new for one, new in zip(stale, graphs, strict=True) if new != one.graph}
        before = [(one, one.score, one.fitness) for one in changed]
        for batch in self._affordable(list(changed)):
            self._score(batch, [changed[one] for one in batch])
        for one, score, rank in before:
            one.fitness = one.fitness if rank.wvalues == (score,) else rank
        for one in stale:
            one.epoch = epoch
        return [one.score - score for one, score, _ in before]

    def scores_of(self, genomes: list[Any]) -> list[float]:
        """Score genomes for the engine's own ends, at no charge and without keeping the best."""
        with self.clock.uncharged():
            return self._fitness(genomes, self._decoded(genomes)) if genomes else []

    def check_genomes(self, genomes: Iterable[Any], maker: Component) -> None:
        """Blame `maker` for any genome that is not valid."""
        if flaw := self._flaw(genomes):
            raise maker.fault(f"made {flaw}")

    def check_graphs(self, graphs: Iterable[Any], maker: Component) -> None:
        """Blame `maker` for any graph that breaks the user's knowledge."""
        for graph in graphs:
            if not isinstance(graph, Dag):
                raise maker.fault(f"made {graph!r:.60}, which is not a Dag")
            if problem := self.problem.observed.knowledge.violation(graph):
                raise maker.fault(f"made an invalid graph: {problem}")

    def _flaw(self, genomes: Iterable[Any]) -> str | None:
        """Describe the first genome that is not valid. A kernel must never get one."""
        representation, run = self.recipe.representation, self.run
        kind, problem_of = representation.genome, representation.problem
        for genome in genomes:
            if not isinstance(genome, kind):
                return f"{genome!r:.60}, which is no {genome_names(kind)} genome"
            if problem := problem_of(genome, run):
                return f"an invalid genome: {problem}"
        return None

    def _decoded(self, genomes: list[Any]) -> list[Dag]:
        representation = self.recipe.representation
        if not (representation.makes_graphs and self.problem.observations):
            return []
        with representation.blamed():
            return representation.decode_all(genomes, self.run)

    def _fitness(self, genomes: list[Any], graphs: list[Dag]) -> list[float]:
        fitness = self.problem.fitness
        with fitness.blamed():
            scores = list(map(float, fitness.evaluate(genomes, graphs, self.run)))
        if len(scores) != len(genomes) or any(map(math.isnan, scores)):
            raise fitness.fault("returned NaN, or not one score for each genome")
        return scores

    def _measured(self, genomes: list[Any]) -> list[float]:
        """A decomposable score has most families of a passing genome in its cache."""
        is_cheap = isinstance(self.problem.fitness, DecomposableScore)
        return self.scores_of(genomes) if is_cheap else [math.nan] * len(genomes)

    def _affordable(self, individuals: list[Individual]) -> Iterator[list[Individual]]:
        """Batches that the budget surely covers, so that it runs out on the very genome."""
        sets = self.state.states.get(PARENT_SETS)
        # A genome seldom takes more than every listed set, or a few scores for each pair.
        size = len(self.problem.observed.table.names) if self.problem.observations else 0
        dearest = 1 + 4 * size**2 + (len(sets.lists.owners) if sets else 0)
        while individuals:
            self.clock.check()
            room = min(self.clock.left("evaluations"), self.clock.left("families") / dearest)
            count = max(int(min(room, len(individuals))), 1)
            yield individuals[:count]
            individuals = individuals[count:]

    def _score(self, individuals: list[Individual], graphs: list[Dag]) -> None:
        scores = self._fitness([one.genome for one in individuals], graphs)
        self.clock.charge(len(individuals), "evaluations")
        epoch, margin = self.state.epoch, self.problem.fitness.resolution
        leader = individuals[0]
        for place, (one, score) in enumerate(zip(individuals, scores, strict=True)):
            one.score, one.fitness, one.epoch = score, Rank((score,)), epoch
            one.graph = graphs[place] if graphs else None
            leader = one if score > leader.score + margin else leader
        self._offer(leader)

    def _offer(self, leader: Individual) -> None:
        """Keep the best individual, here and in the outer scopes that have the same genomes."""
        best, representation = self.scope.best, self.recipe.representation
        if best is None or not best.score + self.problem.fitness.resolution >= leader.score:
            if leader.graph:
                self._check_leader(leader, leader.graph)
            self.scope.best = leader
        if self.outer and self.outer.recipe.representation == representation:
            self.outer._offer(leader)

    def _check_leader(self, leader: Individual, graph: Dag) -> None:
        """`Dag.trusted` checks nothing, and an invalid graph may outscore all others."""
        self.check_graphs([graph], self.recipe.representation)
        try:
            topological_order(graph.parents, self.run.table.names, "Its arcs")
        except GraphError as error:
            makers = [step.maker for step in lineage(leader)] or self.ledger.at_work[-1:]
            suspects = listed(dict.fromkeys([*makers, self.recipe.representation.name]))
            raise PluginError(f"One of {suspects} made an invalid graph. {error}") from None
