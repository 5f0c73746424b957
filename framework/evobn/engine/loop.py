"""A whole search: its generations, its completion's rounds, and its end."""

from collections.abc import Iterator
from math import nan
from typing import Any

import numpy as np

from evobn import defaults
from evobn.clock import Halted
from evobn.components.completions import Completion, Round
from evobn.components.individual import Individual
from evobn.data.preparing.latent import hidden_in
from evobn.engine.credit import ANCESTORS
from evobn.engine.generations import run_generation, statistics_of_survivors, toolbox_of
from evobn.engine.search import Search
from evobn.engine.state import SearchState
from evobn.errors import RecipeError


class Loop:
    """Advances a search, which may be a resumed one, each time that it is iterated."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._completion = completion_of(search)
        self.toolbox = toolbox_of(search)
        self.statistics = statistics_of_survivors()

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
                state.finished, state.is_halted = str(halt), True
                if state.generation == recorded and state.best and state.best.is_evaluated:
                    self._record(self.statistics.compile(state.population))
            finally:
                search.clock.is_armed = False
            if len(state.history) > recorded:
                yield

    def _advance(self) -> None:
        search, state = self._search, self._search.state
        if self._completion and (not state.round or stop_reason(search)):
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
        self._record(run_generation(search, self.toolbox, self.statistics))
        if not self._completion and not state.finished:
            state.finished = stop_reason(search)

    def _record(self, statistics: dict[str, Any]) -> None:
        state = self._search.state
        row = {
            "generation": state.generation,
            "seconds": self._search.clock.seconds,
            "evaluations": self._search.clock.work["evaluations"],
            "best": state.best.score if state.best else nan,
            **statistics,
            "round": state.round,
        }
        ancestry = state.best.ancestry if state.best else {}
        row |= {ANCESTORS + maker: count for maker, count in ancestry.items()}
        if taken := sorted(state.logged.keys() & row.keys()):
            raise RecipeError(f"`run.log` was given {taken[0]!r}, a column of the history already.")
        state.history.record(**row | state.logged)
        state.logged = {}


def stop_reason(search: Search) -> str | None:
    """Why this round should end now, if it should."""
    stop = search.problem.stop
    with stop.blamed():
        return stop.reason(search.run)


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
    state, data = search.state, planned.data
    if (
        planned.fitness.needs_completion
        and not planned.fitness.reads_counts
        and data is not search.run.table
    ):
        for name in search.run.table.numbers:
            if (
                len(numbers := data.numbers.get(name, np.empty(0))) != data.rows
                or np.isnan(numbers).any()
            ):
                raise completion.fault(f"left holes in the `numbers` of {name!r}")
    state.round_began = search.spent()
    search.problem = search.problem.in_round(planned)
    state.round += 1
    forget_scores(state)


def forget_scores(state: SearchState) -> None:
    """Keep the genomes, and drop what was worked out on other data."""
    state.states, state.stagnation = {}, 0

    def unscored(one: Individual) -> Individual:
        """The graph stays, so that the parent sets can pick up where they were."""
        kept = Individual(one.genome, graph=one.graph, attachments=one.attachments)
        kept.epoch, kept.ancestry = state.epoch, one.ancestry
        return kept

    state.best = unscored(state.best) if state.best else None
    state.population = list(map(unscored, state.population))
