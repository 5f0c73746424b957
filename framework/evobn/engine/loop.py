"""A whole search: its generations, its completion's rounds, and its end."""

from collections.abc import Iterator
from math import nan
from statistics import fmean

import numpy as np
from deap import tools

from evobn import defaults
from evobn.clock import Halted
from evobn.components.completions import Completion, Round
from evobn.components.individual import Individual
from evobn.data.preparing.latent import hidden_in
from evobn.engine.credit import ANCESTORS
from evobn.engine.generations import run_generation
from evobn.engine.search import Search
from evobn.errors import RecipeError
from evobn.graphs.equivalence import class_key


class Loop:
    """Advances a search, which may be a resumed one, each time that it is iterated."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._completion = completion_of(search)
        self.statistics = tools.Statistics()
        self.statistics.register("mean", _mean_score)
        self.statistics.register("diversity", _distinct_share)

    def __iter__(self) -> Iterator[None]:
        """Go on to the end, yielding after each generation."""
        search, state = self._search, self._search.state
        while not state.finished:
            recorded = len(state.history)
            search.clock.is_armed = True
            try:
                with search.catalogue.active():
                    self._advance()
            except Halted as halt:
                state.halt(str(halt))
                if state.generation == recorded and state.best and state.best.is_evaluated:
                    self._record()
            finally:
                search.clock.is_armed = False
            if len(state.history) > recorded:
                yield

    def _advance(self) -> None:
        search, state = self._search, self._search.state
        if self._completion and (not state.round or search.stop_reason()):
            with self._completion.blamed():
                planned = self._completion.next_round(search.run)
            if planned is None and not state.round:
                raise self._completion.fault("gave no round of search")
            if planned is None:
                state.finished = "the completion is done"
                return
            _begin_round(search, planned, self._completion)
        if state.best and not state.best.is_evaluated:
            search.evaluate([state.best, *state.population], checked=True)
        state.generation += bool(state.history)
        run_generation(search)
        self._record()
        if not self._completion and not state.finished:
            state.finished = search.stop_reason()

    def _record(self) -> None:
        state = self._search.state
        row = {
            "generation": state.generation,
            "seconds": self._search.clock.seconds,
            "evaluations": self._search.clock.work["evaluations"],
            "best": state.best.score if state.best else nan,
            **self.statistics.compile(state.population),
            "round": state.round,
        }
        ancestry = state.best.ancestry if state.best else {}
        row |= {ANCESTORS + maker: count for maker, count in ancestry.items()}
        if taken := sorted(state.logged.keys() & row.keys()):
            raise RecipeError(f"`run.log` was given {taken[0]!r}, a column of the history already.")
        state.history.record(**row | state.logged)
        state.logged = {}


def completion_of(search: Search) -> Completion | None:
    """The scheme that deals with the table's holes, if it has any and the fitness needs one."""
    observations, recipe = search.problem.observations, search.recipe
    if observations is None or not observations.table.has_holes.any():
        return None
    if hidden_in(observations.table) and not getattr(recipe.completion, "reveals_hidden", False):
        return search.catalogue.find("completion", defaults.HIDDEN_COMPLETION)()
    if recipe.completion is None and recipe.fitness.needs_completion:
        return search.catalogue.find("completion", defaults.COMPLETION)()
    return recipe.completion


def _begin_round(search: Search, planned: Round, completion: Completion) -> None:
    """Switch to new data, and forget all that was worked out on the old."""
    state, table, data, fitness = search.state, search.run.table, planned.data, planned.fitness
    if fitness.needs_completion and not fitness.reads_counts and data is not table:
        for name in table.numbers:
            numbers = data.numbers.get(name, ())
            if len(numbers) != data.rows or np.isnan(numbers).any():
                raise completion.fault(f"left holes in the `numbers` of {name!r}")
    state.round_began = search.spent()
    search.problem = search.problem.in_round(planned)
    state.round += 1
    state.forget_scores()


def _mean_score(population: list[Individual]) -> float:
    return fmean([one.score for one in population if one.is_evaluated] or [nan])


def _distinct_share(population: list[Individual]) -> float:
    """0 if all are of one equivalence class, and 1 if no two are."""
    kinds = {class_key(one.graph) if one.graph else one.genome for one in population}
    return (len(kinds) - 1) / (len(population) - 1) if len(population) > 1 else 0.0
