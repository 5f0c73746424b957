"""Under a time limit, a search by a quick fitness comes first, so that there is a graph."""

from evobn.components.recipes import Recipe
from evobn.components.stop_rules import Stop
from evobn.data.preparing.latent import hidden_in
from evobn.engine.loop import Loop
from evobn.engine.run import ActiveRun
from evobn.engine.search import Search
from evobn.errors import GraphError
from evobn.results.result import Result

MOST_PATIENCE = 10
"""A recipe that waits more generations for a gain would spend all the time on its draft."""
BRIEF = 1 / 30
"""A draft that takes less of the limit seeds nothing, so an ample limit changes no result."""
QUICK_ROUND = 1 / 6
"""With holes, a draft whose first round takes less of the limit leaves the rest to the search."""


class Draft:
    """The first search. Its graph seeds the second, and stands if the time ends too soon."""

    def __init__(self, search: Search, first: Search) -> None:
        self._search, self._first, self._run = search, first, ActiveRun(first)
        first.state.notices = search.state.notices

    @classmethod
    def before(cls, search: Search, given: Recipe) -> "Draft | None":
        """The draft of a search by the `given` recipe, as it was before it met the table."""
        settings, stop = search.problem.settings, given.stop
        is_brief = isinstance(stop, Stop) and 0 < (stop.stagnation or 0) <= MOST_PATIENCE
        table = search.problem.observed.source
        # A run that can resume has more time than its limit, and structural EM shares the time
        # out among its own searches.
        if not (settings.time_limit and is_brief) or settings.checkpoint or hidden_in(table):
            return None
        if not given.representation.encodes_graphs or (quick := given.fitness.draft(table)) is None:
            return None
        recipe = given.replace(fitness=quick).for_data(table)
        try:
            return cls(search, Search.of(table, recipe, settings, search.clock, search.catalogue))
        except GraphError:  # it has no model for a required arc
            return None

    def make(self) -> None:
        """Run it."""
        clock = self._search.clock
        began = clock.seconds
        for _ in Loop(self._first):
            is_quick = clock.seconds - began < QUICK_ROUND * clock.limit
            if self._run.round and is_quick and self._first.stop_reason():
                break
        if self._first.state.is_halted:  # the second search would prepare a round in vain
            self._search.state.halt(str(self._run.finished))
        elif self._run.best_graph and clock.seconds - began > BRIEF * clock.limit:
            self._search.seeds = [self._run.best_graph]

    def result(self) -> Result | None:
        """Its result, if the second search was halted before it could have a better one."""
        second = self._search.state
        # The first round on a table with holes sees only lines, or has them drawn blindly.
        is_blind = second.round == 1 and (second.is_halted or self._run.round > 1)
        if not (self._run.best_graph and (is_blind or (second.is_halted and not second.best))):
            return None
        self._run.finish(str(second.finished))
        self._run.notice(
            f"The search was ended ({second.finished}) before it could add curves, so its graph "
            "takes every effect for a straight line."
        )
        return self._run.result()
