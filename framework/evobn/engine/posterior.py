"""The weighted graphs of a result whose own recipe gave just one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evobn import defaults
from evobn.clock import Clock
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import recipe, score_of
from evobn.components.run import Run
from evobn.components.scores import DecomposableScore
from evobn.components.starts import FromGraph
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in
from evobn.engine.loop import Loop
from evobn.engine.search import Search
from evobn.engine.settings import Settings
from evobn.errors import DataError
from evobn.findings import Sampled
from evobn.graphs.named import NamedArc

SECONDS_PER_VARIABLE = 2e-3
"""No run is quicker, so with less time none is begun."""
NO_TIME = "There was no time to work out how sure the arcs are."


@dataclass(frozen=True)
class Sampler:
    """A short run of `mcmc` from the graph that was found. It keeps none of the search's caches."""

    table: Dataset
    score: Any
    settings: Settings
    face: Callable[[Search], Run]
    """Makes the `Run` of a search."""
    clock: Clock | None = None
    """That of the search, whose interrupt ends this run too."""
    was_searched: bool = True
    """Whether this score found the graph, so that one ladder may start from it."""

    @classmethod
    def after(cls, search: Search) -> Sampler:
        """By the search's own score or, if it has none, by the one that its result reports."""
        observed, settings = search.problem.observed, search.problem.settings
        fitness = search.recipe.fitness
        table = observed.source
        if hidden := hidden_in(observed.table):  # their states mean what the search made them mean
            table, names = observed.data, observed.table.names
            barred = [
                (names[v], names[h])
                for h in hidden
                for v in range(len(names))
                if v != h and not observed.knowledge.allowed[v, h]
            ]
            # Drawn states would vouch for whichever arcs they were drawn from.
            barred += [(names[h], v) for h in observed.doubted for v in names if v != names[h]]
            settings = settings.replace(forbidden=(*settings.forbidden, *barred))
        was_searched = isinstance(fitness, DecomposableScore)
        score = fitness if was_searched else settings.score
        is_start = was_searched and not observed.doubted
        return cls(table, score, settings, type(search.run), search.clock, is_start)

    def __call__(self, arcs: list[NamedArc], seconds: float | None) -> Sampled:
        """Raise a `DataError` if the time ends first."""
        if seconds is not None and seconds < SECONDS_PER_VARIABLE * len(self.table.variables):
            raise DataError(NO_TIME)
        settings = self.settings.replace(checkpoint=None, time_limit=seconds)
        with Catalogue.including(settings.plugins).active() as catalogue:
            chosen = recipe(defaults.SAMPLING_RECIPE, fitness=score_of(self.score))
            if self.was_searched:  # from one start, two ladders that are stuck would agree
                chosen = chosen.replace(start=defaults.QUICK_RECIPE)
            chosen = chosen.for_data(self.table)
        clock = Clock(seconds, within=self.clock)
        run = self.face(search := Search.of(self.table, chosen, settings, clock, catalogue))
        if self.was_searched:
            search.seeds = FromGraph(arcs=arcs).begin(run).seeds
        for _ in Loop(search):
            pass
        if search.state.is_halted or (found := run.result()).weighted is None:
            raise DataError(NO_TIME)
        tables = {name: found.tables[name] for name in ("probabilities", "chains")}
        return Sampled(found.weighted, tables, search.state.notices)
