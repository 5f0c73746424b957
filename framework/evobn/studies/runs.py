"""One run of a study, as a worker makes it: held to its budget, then judged like all the others."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from math import isfinite, nan
from typing import Any, TypeVar

from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, score_of
from evobn.components.scores import DecomposableScore
from evobn.components.solutions import Answer
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.engine.assessment import local_scores
from evobn.engine.conclusion import conclude
from evobn.engine.evolution import Evolution, evolve, evolve_by
from evobn.engine.loop import Loop
from evobn.engine.settings import KNOWLEDGE, Settings
from evobn.errors import DataError, GraphError, RecipeError, unknown
from evobn.graphs.distances import distance
from evobn.graphs.named import NamedArc, dag_of, indexer, named_arcs
from evobn.options import Options
from evobn.results.frames import plain_frame
from evobn.results.result import Result
from evobn.scoring.graphs import GraphScorer
from evobn.scoring.local_scores import LocalScores
from evobn.studies.answers import graph_and_class
from evobn.studies.budgets import Budget, Meter, without_limits
from evobn.studies.dispatch import Execution, Outcome, portable
from evobn.studies.journal import Fingerprints
from evobn.studies.learners import Learner
from evobn.studies.measures import SHARES
from evobn.studies.sources import Sample, Source

CURVE_STEP = 1.2
"""The graph is noted each time that the generations have grown by this factor."""
WARM_UP = Budget("seconds", 0.2)

_warm: set[tuple[object, ...]] = set()
_last_frozen: dict[str, LocalScores] = {}
Moment = tuple[dict[str, float], list[NamedArc]]
"""The work done so far, and the best graph by then."""
StudyOptions = TypeVar("StudyOptions", bound=Options)


@dataclass(frozen=True)
class Terms:
    """What holds for every run of a study."""

    settings: dict[str, Any]
    """Keyword arguments for `evolve`."""
    budget: Budget | None
    judge: DecomposableScore | None = None
    own_stop: bool = True
    freeze: bool = False
    history: bool = False


def make_run(source: Source, entrant: Recipe | Learner, seed: int, terms: Terms) -> Outcome:
    """A run's row of the table, its anytime curve, its graph, its tables and its notices."""
    if isinstance(entrant, Learner):
        return _learner_run(source.draw(seed), entrant, seed, terms)
    return _recipe_run(source.draw(seed), entrant, seed, terms)


def _recipe_run(sample: Sample, recipe: Recipe, seed: int, terms: Terms) -> Outcome:
    if sample.scores or (terms.freeze and isinstance(recipe.fitness, DecomposableScore)):
        listed = sample.scores or _frozen(sample, terms)
        terms = replace(terms, settings={**terms.settings, "score": listed})
    warm_up(sample.train, recipe, seed, terms)
    moments: list[Moment] = []
    with metered(sample.train, recipe, seed, terms) as evolution:
        for run in evolution:
            # The best individual's graph is there already. Asking the solution would be work.
            is_due = not moments or run.generation >= moments[-1][0]["generations"] * CURVE_STEP
            if is_due and not run.finished and run.best_graph is not None:
                arcs = named_arcs(run.best_graph.arcs, run.table.names)
                moments.append((run.spent()._asdict(), arcs))
        result, best, meter = evolution.finish(), evolution.run.best_graph, evolution.run.clock
        if best and (overdrawn := [key for key in meter.budget if meter.left(key) < 0]):
            meter.work |= {key: meter.budget[key] for key in overdrawn}
            result = conclude(evolution.search, Answer(best))
            evolution.run.notice(
                "Its solution worked past the budget, so its best graph is judged."
            )
        result.spent["seconds"] = meter.seconds  # making the answer takes time too
    outcome = _judged(result, result.arcs, moments, sample, terms)
    return outcome | {
        "search": {key: getattr(result, key) for key in ("fitness", "fitness_name", "tallies")},
        "tables": {name: plain_frame(table) for name, table in result.tables.items()},
        "history": result.generations if terms.history else [],
        "notices": [*evolution.search.state.notices, *outcome["notices"]],
    }


def _learner_run(sample: Sample, learner: Learner, seed: int, terms: Terms) -> Outcome:
    answer = learner.learn(sample.frame(), seed, terms.budget.seconds if terms.budget else None)
    if "error" in answer:
        return answer
    table = sample.train
    try:
        dag, cpdag = graph_and_class(answer["arcs"], table.names)
    except GraphError as error:
        raise GraphError(f"The learner returned a graph that cannot be. {error}") from None
    arcs, claimed = named_arcs(dag.arcs, table.names), named_arcs(cpdag, table.names)
    result = Result(table.variables, arcs, claimed, nan, "", data=table)
    result.spent, result.stopped = {"seconds": answer["seconds"]}, "it returned"
    return _judged(result, claimed, [], sample, terms) | {"tables": answer["tables"]}


def _judged(
    result: Result, claimed: list[NamedArc], moments: list[Moment], sample: Sample, terms: Terms
) -> Outcome:
    """Measure any entrant's graph. Its errors are those of the `claimed` arcs."""
    moments, budget, notices = [*moments, (result.spent, result.arcs)], terms.budget, []
    why = "The judge has no model for a graph."
    try:
        scores = judged_scores([arcs for _, arcs in moments], sample, terms.judge)
    except DataError as error:  # an outside learner's graph may be too dense to count
        scores, why = [nan] * len(moments), str(error)
    row = {"score": scores[-1], "arcs": len(result.arcs), **result.spent, "stopped": result.stopped}
    if not isfinite(scores[-1]):
        notices.append(f"A run has no score. {why} Judge by `held_out` or by another score.")
    if budget and budget.measure in result.spent:
        row["budget_used"] = result.spent[budget.measure] / budget.amount
    if sample.truth is not None:
        errors = distance(claimed, sample.truth)
        row |= {"skeleton_errors": errors.skeleton, "cpdag_errors": errors.cpdag}
        row |= {share: getattr(errors, share) for share in SHARES}
    if sample.test is not None:
        try:
            row["held_out"] = result.network.log_likelihood(sample.test) / sample.test.sample_size
        except DataError as error:  # or too dense to fit
            notices.append(f"A run has no `held_out`. {error}")
    index = indexer(sample.train.names)
    return {
        "row": row,
        "curve": [{**spent, "score": s} for (spent, _), s in zip(moments, scores, strict=True)],
        "arcs": dag_of(result.arcs, sample.train.names).arcs,
        "cpdag": [(index(a), index(b)) for a, b in result.cpdag_arcs],
        "notices": notices,
    }


def judged_scores(graphs: Sequence[Any], sample: Sample, judge: Any) -> list[float]:
    """Score graphs as `evobn.score` does. One that the judge rules out gets NaN."""
    table = sample.train.sorted()
    score = score_of(sample.scores or judge)  # local scores are their own judge
    scorer = GraphScorer(table, score.for_data(table), threads=1)
    dags = [dag_of(graph, table.names) for graph in graphs]
    totals = {dag: scorer.total(dag) for dag in set(dags)}
    return [totals[dag] if isfinite(totals[dag]) else nan for dag in dags]


def _frozen(sample: Sample, terms: Terms) -> LocalScores:
    """A sample's local scores. The runs on one sample follow each other, so the last are kept."""
    options = {key: terms.settings[key] for key in ("score", "plugins", *KNOWLEDGE)}
    key = Fingerprints().of((sample.train, options))
    if (listed := _last_frozen.get(key)) is None:
        _last_frozen.clear()
        listed = _last_frozen[key] = local_scores(sample.train, threads=1, **options)
    return listed


@contextmanager
def metered(data: Dataset, recipe: Recipe, seed: int, terms: Terms) -> Iterator[Evolution]:
    """Set up a run with cold caches, and its clock at zero."""
    # On a table with holes, the recipe's stop rule ends each round of the completion.
    if terms.budget and not terms.own_stop and not data.has_holes.any():
        recipe = without_limits(recipe, terms.budget)
    meter = Meter(terms.budget)
    evolution = evolve_by(meter, data, recipe, {"seed": seed, **terms.settings})
    with meter.restarted():
        yield evolution


def warm_up(data: Dataset, recipe: Recipe, seed: int, terms: Terms) -> None:
    """Rehearse a recipe's search, but not its solution, so that no run pays for its imports."""
    # The default score and completion, and so the imports, depend on the table.
    columns = frozenset(variable.kind for variable in data.variables)
    fitness = bool(data.has_holes.any()), type(terms.settings.get("score"))
    kind = (*(part.name for part in recipe.parts()), columns, fitness)
    while kind not in _warm:
        modules = len(sys.modules)
        with metered(data, recipe, seed, replace(terms, budget=WARM_UP)) as evolution:
            list(islice(Loop(evolution.search), 2))
        # An import may have used up the time before the next one was reached.
        if evolution.run.clock.remaining > 0 or len(sys.modules) == modules:
            _warm.add(kind)


def sort_options(
    options: dict[str, Any], kind: type[StudyOptions]
) -> tuple[StudyOptions, Execution, Settings, dict[str, Any]]:
    """The study's own options, where it runs, each run's settings, and the table's options."""
    if "checkpoint" in options:
        raise RecipeError("A study resumes from a journal, not from a checkpoint.")
    for_runs = [key for key in Settings.model_fields if key not in ("seed", "checkpoint")]
    shelves = [kind.model_fields, Execution.model_fields, for_runs, TableOptions.model_fields]
    known = list(chain(*shelves))
    for key in options:
        if key not in known:
            raise RecipeError(unknown("option", key, known))
    design, execution, for_each_run, table = (
        {key: options[key] for key in shelf if key in options} for shelf in shelves
    )
    settings = Settings(**for_each_run)
    with Catalogue.including(settings.plugins).active():  # a worker may lack the plugins' files
        score = None if settings.score is None else score_of(settings.score)
    # The cores go to whole runs, which gain more from them than threads within a run do.
    settings = settings.replace(score=score, threads=settings.threads or 1)
    return kind(**design), Execution(**execution), settings, table


def for_workers(settings: Settings, tables: list[Any], recipe: Recipe) -> dict[str, Any]:
    """The settings as any worker can use them. What no run could accept is refused here, once."""
    options = {key: value for key, value in settings if key not in ("seed", "time_limit")}
    for table in tables:
        start = evolve(table, recipe, **options).run.recipe.start
    options["start"] = None if settings.start is None else start
    options["plugins"] = tuple(map(portable, settings.plugins))
    return options
