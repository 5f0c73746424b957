"""The two ways in: a whole run, or a generation at a time."""

from collections.abc import Iterator
from typing import Any

from evobn import defaults
from evobn.clock import Clock, punctual
from evobn.components import recipes
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, score_of
from evobn.components.run import Run
from evobn.components.solutions import Answer
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.pipeline import prepare_for
from evobn.engine.checkpoints.checkpoint import Checkpoint, counts_every_row
from evobn.engine.conclusion import conclude
from evobn.engine.drafts import Draft
from evobn.engine.final_steps import search_seconds
from evobn.engine.loop import Loop
from evobn.engine.run import ActiveRun
from evobn.engine.search import Search
from evobn.engine.settings import Settings
from evobn.errors import RecipeError, listed, unknown
from evobn.files import PathLike
from evobn.graphs.named import nodes_and_arcs
from evobn.progress import Progress, reporting
from evobn.results.result import Result
from evobn.scoring.local_scores import LocalScores, scores_in


class Evolution:
    """A run that advances as it is iterated, and yields itself after each generation.

    Args:
        search: The search to drive. `evolve` makes one.
        draft: A quicker search to make first, under a time limit.
    """

    def __init__(self, search: Search, draft: Draft | None = None) -> None:
        self.search, self._draft = search, draft
        self.run: Run = ActiveRun(search)
        path = search.problem.settings.checkpoint
        self._checkpoint = Checkpoint(path, search) if path else None
        self._loop = Loop(search)
        self.statistics = self._loop.statistics
        """DEAP's `Statistics` of the survivors. Each one is a column of the history."""
        self._result: Result | None = None
        self._steps = self._announced()

    def __iter__(self) -> Iterator[Run]:
        """Go on from where the last loop left off. However this one is left, the run is saved."""
        try:
            # `yield from` would end the run along with the loop.
            for run in self._steps:  # noqa: UP028
                yield run
        finally:
            self._save()

    def __next__(self) -> Run:
        run = next(self._steps)
        self._save()
        return run

    def finish(self) -> Result:
        """Run the generations that are left, and return the result."""
        for _ in self:
            pass
        return self._result or self.run.result()

    def abandon(self) -> Result | None:
        """The best graph so far, if there is one, without asking any plugin for more work."""
        graph, state = self.run.best_graph, self.search.state
        if self._result or graph is None:
            return self._result
        if not state.finished:
            state.halt("interrupted")
        return conclude(self.search, Answer(graph))

    def _announced(self) -> Iterator[Run]:
        run, announce = self.run, self.search.catalogue.announce
        announce("run_started", run=run)
        if self._draft:
            self._draft.make()
        for _ in self._loop:
            if self._checkpoint:
                self._checkpoint.keep()
            announce("generation_finished", run=run)
            yield run
        self._save()
        self._result = (self._draft and self._draft.result()) or run.result()
        announce("run_finished", run=run, result=self._result)

    def _save(self) -> None:
        if self._checkpoint:
            self._checkpoint.save()


def learn(
    data: Any,
    recipe: Recipe | PathLike = defaults.RECIPE,
    *,
    progress: Progress = None,
    **options: Any,
) -> Result:
    """Learn a network from a frame or a file, or a graph from local scores or their `.jkl` file.

    Args:
        progress: `True` shows a bar. A function is called with the generation and its limit.
        options: The fields of `Settings` (`score`, `seed`, `time_limit`, `required`, `checkpoint`,
            …), those of `TableOptions`, and the recipe's own settings, such as `population`.
    """
    with punctual(options.get("time_limit")):
        evolution = evolve(data, recipe, **options)
        with reporting(progress, "Searching", "generations") as report:
            for run in evolution:
                report(run.generation, run.recipe.stop.horizon)
        return evolution.finish()


def evolve(data: Any, recipe: Recipe | PathLike = defaults.RECIPE, **options: Any) -> Evolution:
    """Set up the run that `learn` would make. A plain function as fitness needs no `data`."""
    return evolve_by(Clock(), data, recipe, options)


def evolve_by(
    clock: Clock, data: Any, recipe: Recipe | PathLike, options: dict[str, Any]
) -> Evolution:
    """The same, with a given clock."""
    table_options = {key: options.pop(key) for key in TableOptions.model_fields if key in options}
    run_options = {key: options.pop(key) for key in Settings.model_fields if key in options}
    settings = Settings(**run_options)
    clock.limit = settings.time_limit or clock.limit
    data, given_score = table_and_score(data, settings.score)
    if isinstance(given_score, LocalScores):
        settings = settings.replace(required=[*settings.required, *given_score.required])

    with Catalogue.including(settings.plugins).active() as catalogue:
        known = [*Settings.model_fields, *TableOptions.model_fields, *recipes.setting_names(recipe)]
        for key in options:
            if key.partition(".")[0] not in known:
                raise RecipeError(unknown("option", key, known))
        score = None if given_score is None else score_of(given_score)
        chosen = recipes.recipe_with_score(recipe, score, options)
        if settings.start is not None:
            chosen = chosen.replace(start=settings.start)
        if data is None and chosen.fitness.needs_data:
            raise RecipeError(f"The recipe {chosen.name!r} needs data, and none was given.")
        if data is None:
            return Evolution(Search.of(None, chosen, settings, clock, catalogue))
        resumed = None if isinstance(data, Dataset) else settings.checkpoint
        if resumed and counts_every_row(resumed):
            table_options["independent"] = True
        table, settings = prepared(data, table_options, settings)
        search = Search.of(table, chosen.for_data(table), settings, clock, catalogue)
        draft = Draft.before(search, chosen)
    if score:
        score.check_data(search.problem.observed.table)
    if settings.time_limit:
        clock.limit = search_seconds(settings.time_limit, table)
    evolution, fitness = Evolution(search, draft), search.recipe.fitness
    if fitness.reads_counts and table.numbers:
        evolution.run.notice(
            f"{fitness.name!r} reads counts, so it sees {listed(table.numbers, 3)} only as bins, "
            "which can hide arcs and invent them."
        )
    if sum(map(bool, settings.tiers)) == 1:
        evolution.run.notice(
            "A single tier forbids nothing, since a variable in no tier is free. To put it "
            "first, list the other variables as a second tier."
        )
    return evolution


def prepared(data: Any, options: dict[str, Any], settings: Settings) -> tuple[Dataset, Settings]:
    """An ID in a required arc stays a variable. Other knowledge holds of a unit as it is."""
    table = prepare_for(nodes_and_arcs(settings.required)[0], data, options)
    return table, settings.without(table.unit.name) if table.unit else settings


def table_and_score(data: Any, score: Any) -> tuple[Any, Any]:
    """Local scores that are given in place of a table are their own score."""
    if not (listed := scores_in(data)):
        return data, score
    if score is not None:
        raise RecipeError("Local scores have no rows for another score to read. Leave it out.")
    return listed.table, listed
