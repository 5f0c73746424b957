"""The face that a search shows to plugins. `components.run.Run` says what each member means."""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain, count
from operator import attrgetter
from typing import Any

from evobn.components import recipes
from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.recipes import Recipe
from evobn.components.run import Run, Spent, Value
from evobn.components.solutions import Answer
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in
from evobn.engine.conclusion import answer_of, conclude, reported_score
from evobn.engine.generations import run_generation
from evobn.engine.loop import Loop
from evobn.engine.search import PARENT_SETS, Search
from evobn.engine.state import Scope
from evobn.errors import RecipeError, notify
from evobn.graphs.dag import Dag
from evobn.results.result import Result
from evobn.scoring.graphs import GraphScorer
from evobn.scoring.parent_sets import ParentSets


def _view(path: str) -> Any:
    """A member that lives elsewhere in the search. An operator's own tests may set it."""
    owner, _, name = f"_search.{path}".rpartition(".")
    return property(
        attrgetter(f"{owner}.{name}"), lambda run, new: setattr(attrgetter(owner)(run), name, new)
    )


class ActiveRun(Run):
    """The plugins' face of a problem and a search state."""

    def __init__(self, search: Search, cache_key: Hashable = None) -> None:
        self._search, self._cache_key = search, cache_key
        search.run = self

    recipe = _view("recipe")
    rng = _view("rng")
    clock = _view("clock")
    settings = _view("problem.settings")
    fitness = _view("problem.fitness")
    stop = _view("problem.stop")
    counter = _view("problem.counter")
    families = _view("problem.families")
    table = _view("problem.observed.table")
    data = _view("problem.observed.data")
    knowledge = _view("problem.observed.knowledge")
    constraints = _view("problem.observed.constraints")
    population = _view("scope.population")
    best = _view("scope.best")
    stagnation = _view("scope.stagnation")
    generation = _view("state.generation")
    round = _view("state.round")
    history = _view("state.history")
    finished = _view("state.finished")

    @property
    def parent_sets(self) -> ParentSets:
        state = self._search.state
        if PARENT_SETS not in state.states:
            # After a change of data they regrow from the survivors' graphs.
            graphs = [one.graph for one in (state.best, *state.population) if one and one.graph]
            state.states[PARENT_SETS] = ParentSets.first(self.families, self.constraints, graphs)
        state.states[PARENT_SETS].charge = self.clock.charge
        return state.states[PARENT_SETS]

    @property
    def progress(self) -> float:
        search = self._search
        spent, limits = search.spent_in_round(), list(search.problem.stop.limits.items())
        # With a checkpoint, the time limit only pauses a run that has limits of its own.
        if not (limits and self.settings.checkpoint):
            began = search.state.round_began
            limits += [(key, most - getattr(began, key)) for key, most in self.clock.limits.items()]
        shares = (getattr(spent, key) / most if most > 0 else 1 for key, most in limits)
        return min(max(shares, default=1), 1)

    def spent(self) -> Spent:
        return self._search.spent()

    def spent_in_round(self) -> Spent:
        return self._search.spent_in_round()

    def cache(self, key: Hashable, create: Callable[[], Value]) -> Value:
        scoped = key if self._cache_key is None else (self._cache_key, key)
        return _kept(self._search.problem.caches, scoped, create)

    def state(
        self, owner: Component | str, create: Callable[[], Value], *, lasting: bool = False
    ) -> Value:
        scope = self._search.scope
        return _kept(scope.lasting_states if lasting else scope.states, _key_of(owner), create)

    def evaluate(self, individuals: Sequence[Individual]) -> list[Individual]:
        return self._search.evaluate(individuals)

    def apply(self, operator: Operator, individuals: list[Individual]) -> list[Individual]:
        return self._search.apply(operator, individuals)

    def places(self, individuals: Sequence[Individual]) -> int:
        size, is_part = self.recipe.population, len(individuals) < self._search.given
        return min(len(individuals), size) if is_part else size

    def scope(self, key: Hashable, size: int | None = None, recipe: Any = None) -> Run:
        name = f"scope {_key_of(key)}"
        scoped = self.recipe if recipe is None else self._recipe(recipe)
        scoped = scoped if size is None else scoped.model_copy(update={"population": size})
        part = self._search.within(self.state(name, Scope), scoped)
        return ActiveRun(part, self._cache_key if recipe is None else (self._cache_key, name))

    def advance(self) -> list[Individual]:
        if self._search.outer is None:
            raise RecipeError("Only a scope can be advanced: run.scope(key, recipe=…).advance().")
        run_generation(self._search)
        return self.population

    def solve_with(
        self, recipe: Any, time_share: float = 1.0, table: Dataset | None = None
    ) -> Answer:
        outer, recipe = self._search, self._recipe(recipe)
        if not recipe.names_its_fitness:
            recipe = recipe.replace(fitness=reported_score(outer))
        recipe = recipe.for_data(self.table)
        settings = self.settings.replace(checkpoint=None)
        table = table or (self.data if hidden_in(self.table) else outer.problem.observed.source)
        inner = Search.of(table, recipe, settings, self.clock.part(time_share), outer.catalogue)
        inner.problem = inner.problem.limited_to(self.constraints.allowed)
        inner.rng, inner.state.notices = outer.rng, outer.state.notices
        _face = ActiveRun(inner)  # which the search itself holds only weakly
        for _ in Loop(inner):
            pass
        return answer_of(inner)

    def result(self) -> Result:
        return conclude(self._search)

    def reported_scores(self, graphs: Sequence[Dag]) -> list[float]:
        if not self.finished:  # else an operator could search with these for nothing
            self.clock.charge(sum(map(len, graphs)))
        return list(map(GraphScorer(self.table, reported_score(self._search)).total, graphs))

    def log(self, **columns: float) -> None:
        logged = self._search.state.logged
        for name, value in columns.items():
            spellings = chain([name], (f"{name} ({n})" for n in count(2)))
            logged[next(key for key in spellings if key not in logged)] = float(value)

    def notice(self, message: str) -> None:
        if message not in (notices := self._search.state.notices):
            notices.append(message)
            notify(message)

    def _recipe(self, given: Recipe | str) -> Recipe:
        with self._search.catalogue.active():
            return recipes.recipe(given)


def _key_of(owner: object) -> str:
    """Equal components share a key, and it is the same in any process."""
    if isinstance(owner, tuple):
        return " ".join(map(_key_of, owner))
    return repr(owner.describe()) if isinstance(owner, Component) else str(owner)


def _kept(store: dict[Any, Any], key: Hashable, create: Callable[[], Value]) -> Value:
    if key not in store:
        store[key] = create()
    return store[key]
