"""evobn's genomes, fitness and operators, for DEAP's own algorithms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deap import base, tools

from evobn import defaults
from evobn.components.deap_adapter import Deap
from evobn.components.individual import Individual, Rank
from evobn.components.operators import Operator
from evobn.components.recipes import Recipe
from evobn.components.solutions import Answer
from evobn.engine.conclusion import conclude
from evobn.engine.evolution import Evolution, evolve
from evobn.engine.generations import first_population, grow
from evobn.engine.loop import completion_of
from evobn.engine.run import ActiveRun
from evobn.engine.state import Scope
from evobn.errors import RecipeError
from evobn.files import PathLike
from evobn.graphs.dag import Dag
from evobn.results.result import Result

STEPS = "population", "individual", "clone", "evaluate", "mate", "mutate", "select", "result"


@dataclass
class Member:
    """An individual as DEAP treats one: changed in place, and equal to any with its genome."""

    genome: Any
    fitness: base.Fitness = field(compare=False)
    graph: Dag | None = field(default=None, compare=False)
    """The graph that it was last evaluated with."""
    scored: Individual | None = field(default=None, compare=False, repr=False)
    attachments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __deepcopy__(self, memo: dict[int, Any]) -> Member:
        clone = copy(self)
        for key in vars(self).keys() - {"genome", "graph", "scored", "attachments"}:
            setattr(clone, key, deepcopy(getattr(self, key), memo))  # a user may add attributes
        return clone


def toolbox(
    data: Any,
    recipe: Recipe | PathLike = defaults.RECIPE,
    *,
    weights: Sequence[float] | None = None,
    **options: Any,
) -> base.Toolbox:
    """A `deap.base.Toolbox` of a recipe's parts. The options are those of `learn`.

    It has `population`, `individual`, `evaluate`, `mate`, `mutate`, `select` and `result`.

    Args:
        weights: DEAP's, for an `evaluate` of your own. By default each objective is maximised.
    """
    for key in ("checkpoint", "time_limit"):
        if options.get(key) is not None:
            raise RecipeError(f"A toolbox has no {key}, since DEAP's algorithm runs the search.")
    if weights is not None and not (np.ndim(weights) == 1 and len(weights) and np.all(weights)):
        raise RecipeError(
            "`weights` needs a number other than 0 for each objective, as (1.0, -1.0)."
        )
    steps = _Steps(evolve(data, recipe, **options), weights)
    box = base.Toolbox()
    for name in STEPS:
        box.register(name, getattr(steps, name))
    return box


class _Steps:
    def __init__(self, evolution: Evolution, weights: Sequence[float] | None) -> None:
        self._search, self._run = evolution.search, evolution.run
        self._fitness: type = Rank
        if weights is not None:
            self._fitness = type("Fitness", (base.Fitness,), {"weights": tuple(weights)})
        self._evaluated: list[Individual] = []
        self._leader: Individual | None = None
        if completion_of(self._search):
            evolution.finish()  # which leaves the holes filled as for the recipe's last round
            self._search.state.best = None
        self._seeds = first_population(self._search) if self._search.recipe.start else []
        grow(self._search, [])

    def population(self, n: int | None = None) -> list[Member]:
        """The recipe's first population, or one of `n` individuals."""
        return [self.individual() for _ in range(self._run.recipe.population if n is None else n)]

    def individual(self) -> Member:
        """One from the recipe's start while those last, and then a random one."""
        representation = self._run.recipe.representation
        with representation.blamed():
            genome = self._seeds.pop(0).genome if self._seeds else representation.random(self._run)
        return Member(genome, self._fitness())

    def clone(self, member: Member) -> Member:
        """A copy to vary."""
        self._begin_generation()
        return deepcopy(member)

    def evaluate(self, member: Member) -> tuple[float]:
        """The recipe's fitness. It also sets the individual's `graph`."""
        (scored,) = self._run.evaluate([self._individual(member)])
        member.scored, member.graph = scored, scored.graph
        self._evaluated.append(scored)
        return (scored.score,)

    def mate(self, first: Member, second: Member) -> tuple[Member, ...]:
        """The recipe's crossovers, each at its own rate."""
        return self._vary("mate", first, second)

    def mutate(self, member: Member) -> tuple[Member, ...]:
        """The recipe's mutations and local searches, each at its own rate."""
        return self._vary("mutate", member)

    def select(self, individuals: Sequence[Member], k: int) -> list[Member]:
        """The recipe's selection of parents or, if it has none, tournaments of three."""
        members: dict[Individual, Member] = {}
        for member in individuals:
            rank = member.fitness.wvalues
            if not rank:
                raise RecipeError("Evaluate the individuals before selecting among them.")
            members[Individual(member.genome, rank[0], fitness=Rank(rank))] = member
        part, chosen = self._run.scope("selection", size=k), list(members)
        for operator in self._operators("select") or [Deap(tools.selTournament, tournsize=3)]:
            chosen = part.apply(operator, chosen)
        return [members[one] for one in chosen]

    def result(self, member: Member) -> Result:
        """An individual's graph as a `Result`, to query, save and report."""
        is_stale = member.scored is None or member.scored.genome is not member.genome
        if is_stale or member.graph is None:
            self.evaluate(member)
        part = self._search.within(Scope(best=copy(member.scored)), self._run.recipe)
        run = ActiveRun(part)
        result = conclude(part, Answer(run.best_graph) if run.best_graph else None)
        result.stopped, result.generations = "DEAP's algorithm ended", []
        return result

    def _operators(self, name: str) -> list[Operator]:
        return [step for step in self._run.recipe.vary if step.toolbox_name == name]

    def _individual(self, member: Member) -> Individual:
        scored = member.scored
        if scored and scored.genome is member.genome:
            return scored.copy()
        return Individual(member.genome, attachments=member.attachments)

    def _vary(self, name: str, *members: Member) -> tuple[Member, ...]:
        self._begin_generation()
        individuals = list(map(self._individual, members))
        with self._search.catalogue.active():
            for operator in self._operators(name):
                individuals = self._run.apply(operator, individuals) or individuals
        for member, varied in zip(members, individuals, strict=False):
            if varied.genome is not member.genome:
                member.genome, member.graph = varied.genome, None
            member.scored, member.attachments = varied, varied.attachments
        return members

    def _begin_generation(self) -> None:
        """A variation after evaluations begins a generation, so the parent sets grow."""
        if self._evaluated:
            state, survivors = self._search.state, [one.copy() for one in self._evaluated]
            self._evaluated, state.population = [], survivors
            state.stagnation = state.stagnation + 1 if state.best is self._leader else 0
            state.generation += 1
            grow(self._search, survivors)
            self._leader = state.best
