"""One run of a study, as a worker makes it: held to its budget, then judged like all the others."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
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
from evobn.given_graphs import fit
from evobn.graphs.dag import Dag
from evobn.graphs.distances import distance
from evobn.graphs.named import NamedArc, dag_of, indexer, named_arcs
from evobn.networks.network import Network
from evobn.options import Options
from evobn.scoring.graphs import graph_scorer
from evobn.scoring.local_scores import LocalScores
from evobn.studies.answers import graph_and_class, plain_frame
from evobn.studies.budgets import Budget, Meter, without_limits
from evobn.studies.dispatch import Execution, portable
from evobn.studies.journal import Fingerprints
from evobn.studies.learners import Learner
from evobn.studies.measures import SHARES
from evobn.studies.sources import Sample, Source

CURVE_STEP = 1.2
"""The graph is noted each time that the generations have grown by this factor."""
WARM_UP = Budget("seconds", 0.2)

_warm: set[tuple[object, ...]] = set()
_last_frozen: dict[str, LocalScores] = {}
Own = TypeVar("Own", bound=Options)


@dataclass(frozen=True)
class Terms:
    """What holds for every run of a study."""

    settings: dict[str, Any]
    """Keyword arguments for `evolve`."""
    budget: Budget | None = None
    own_stop: bool = True
    freeze: bool = False
    history: bool = False


def recipe_run(
    source: Source, recipe: Recipe, seed: int, terms: Terms, judge: DecomposableScore
) -> dict[str, Any]:
    """Make one run. Return its row of the table, its anytime curve, its arcs and its notices."""
    sample = source.draw(seed)
    judge = judge_of(sample, judge)
    if sample.scores or (terms.freeze and isinstance(recipe.fitness, DecomposableScore)):
        listed = sample.scores or _frozen(sample, terms)
        terms = replace(terms, settings={**terms.settings, "score": listed})
    warm_up(sample.train, recipe, seed, terms)
    moments: list[tuple[dict[str, float], Dag]] = []
    with metered(sample.train, recipe, seed, terms) as (evolution, meter):
        for run in evolution:
            # The best individual's graph is there already. Asking the solution would be work.
            is_due = not moments or run.generation >= moments[-1][0]["generations"] * CURVE_STEP
            if is_due and not run.finished and run.best_graph is not None:
                moments.append((run.spent()._asdict(), run.best_graph))
        result, best = evolution.finish(), evolution.run.best_graph
        if best and (overdrawn := [key for key in meter.budget if meter.left(key) < 0]):
            meter.work |= {key: meter.budget[key] for key in overdrawn}
            result = conclude(evolution.search, Answer(best))
            evolution.run.notice(
                "Its solution worked past the budget, so its best graph is judged."
            )
        result.spent["seconds"] = meter.seconds  # making the answer takes time too
    table, names, budget = evolution.run.table, sample.train.names, terms.budget
    moments.append((result.spent, dag_of(result.arcs, table.names)))
    judged = scores([dag for _, dag in moments], table, judge)
    row, notices = quality(judged[-1], result.arcs, lambda: result.network, sample)
    used = {"budget_used": result.spent[budget.measure] / budget.amount} if budget else {}
    index = indexer(names)
    return {
        "row": {**row, "arcs": len(result.arcs), **result.spent, **used, "stopped": result.stopped},
        "curve": [{**spent, "score": s} for (spent, _), s in zip(moments, judged, strict=True)],
        "arcs": dag_of(result.arcs, names).arcs,
        "cpdag": [(index(a), index(b)) for a, b in result.cpdag_arcs],
        "search": {key: getattr(result, key) for key in ("fitness", "fitness_name", "tallies")},
        "tables": {name: plain_frame(frame) for name, frame in result.tables.items()},
        "history": result.generations if terms.history else [],
        "notices": [*evolution.search.state.notices, *notices],
    }


def learner_run(
    source: Source,
    learner: Learner,
    seed: int,
    budget: Budget | None,
    timeout: float | None,
    judge: DecomposableScore,
) -> dict[str, Any]:
    """The same for a function, which is called once. Its curve is one point."""
    sample, time_limit = source.draw(seed), budget.seconds if budget else None
    found = learner.learn(sample.frame(), seed, time_limit, timeout)
    if "error" in found:
        return found
    table, names, seconds = sample.train.sorted(), sample.train.names, found["seconds"]
    try:
        dag, cpdag = graph_and_class(found["arcs"], names)
    except GraphError as error:
        raise GraphError(f"The learner returned a graph that cannot be. {error}") from None
    arcs, score = named_arcs(dag.arcs, names), nan
    with suppress(DataError):  # it is too dense to count
        (score,) = scores([dag_of(arcs, table.names)], table, judge)
    row, notices = quality(score, named_arcs(cpdag, names), lambda: fit(arcs, sample.train), sample)
    is_timed = budget and budget.measure == "seconds"
    used = {"budget_used": seconds / time_limit} if time_limit and is_timed else {}
    return {
        "row": {**row, "arcs": len(arcs), "seconds": seconds, **used, "stopped": "it returned"},
        "curve": [{"seconds": seconds, "score": score}],
        "arcs": dag.arcs,
        "cpdag": cpdag,
        "tables": found["tables"],
        "notices": notices,
    }


def _frozen(sample: Sample, terms: Terms) -> LocalScores:
    """A sample's local scores. The runs on one sample follow each other, so the last are kept."""
    options = {key: terms.settings[key] for key in ("score", "plugins", *KNOWLEDGE)}
    key = Fingerprints().of((sample.train, options))
    if (listed := _last_frozen.get(key)) is None:
        _last_frozen.clear()
        listed = _last_frozen[key] = local_scores(sample.train, threads=1, **options)
    return listed


@contextmanager
def metered(
    data: Dataset, recipe: Recipe, seed: int, terms: Terms
) -> Iterator[tuple[Evolution, Meter]]:
    """Set up a run with cold caches, and its clock at zero."""
    # On a table with holes, the recipe's stop rule ends each round of the completion.
    if terms.budget and not terms.own_stop and not data.has_holes.any():
        recipe = without_limits(recipe, terms.budget)
    meter = Meter(terms.budget)
    evolution = evolve_by(meter, data, recipe, {"seed": seed, **terms.settings})
    meter.started, meter.work = meter.now(), dict.fromkeys(meter.work, 0)
    with meter.excusing_kernels():
        yield evolution, meter


def warm_up(data: Dataset, recipe: Recipe, seed: int, terms: Terms) -> None:
    """Rehearse a recipe's search, but not its solution, so that no run pays for its imports."""
    # The default score and completion, and so the imports, depend on the table.
    columns = frozenset(variable.kind for variable in data.variables)
    fitness = bool(data.has_holes.any()), type(terms.settings.get("score"))
    kind = (*(part.name for part in recipe.parts()), columns, fitness)
    while kind not in _warm:
        modules = len(sys.modules)
        with metered(data, recipe, seed, replace(terms, budget=WARM_UP)) as (evolution, meter):
            list(islice(Loop(evolution.search), 2))
        # An import may have used up the time before the next one was reached.
        if meter.remaining > 0 or len(sys.modules) == modules:
            _warm.add(kind)


def judge_of(sample: Sample, judge: Any) -> DecomposableScore:
    """Local scores without a table are their own judge."""
    return score_of(sample.scores or judge)


def scores(graphs: Sequence[Dag], table: Dataset, judge: DecomposableScore) -> list[float]:
    """Score graphs as `evobn.score` does. One that the judge rules out gets NaN."""
    scorer = graph_scorer(table, judge.for_data(table), threads=1)
    known = {dag: scorer.total(dag) for dag in set(graphs)}
    return [known[dag] if isfinite(known[dag]) else nan for dag in graphs]


def quality(
    score: float, arcs: list[NamedArc], fitted: Callable[[], Network], sample: Sample
) -> tuple[dict[str, Any], list[str]]:
    """A graph's part of its run's row, and why any of it is missing."""
    row: dict[str, Any] = {"score": score, **_errors(arcs, sample.truth)}
    notices = []
    if not isfinite(score):
        notices.append(
            "The judge has no model for a graph, so that run has no score. Judge by `held_out` "
            "or by another score."
        )
    if sample.test is not None:
        try:
            row["held_out"] = fitted().log_likelihood(sample.test) / sample.test.sample_size
        except DataError as error:  # an outside learner's graph may be too dense to fit
            notices.append(f"A run has no `held_out`. {error}")
    return row, notices


def _errors(arcs: list[NamedArc], truth: list[NamedArc] | None) -> dict[str, float]:
    if truth is None:
        return {}
    found = asdict(distance(arcs, truth))
    counts = {"skeleton_errors": found["skeleton"], "cpdag_errors": found["cpdag"]}
    return counts | {share: found[share] for share in SHARES}


def sort_options(
    options: dict[str, Any], kind: type[Own]
) -> tuple[Own, Execution, Settings, dict[str, Any]]:
    """The study's own options, where it runs, each run's settings, and the table's options."""
    for_runs = [key for key in Settings.model_fields if key not in ("seed", "checkpoint")]
    shelves = [kind.model_fields, Execution.model_fields, for_runs, TableOptions.model_fields]
    known = [key for shelf in shelves for key in shelf]
    if "checkpoint" in options:
        raise RecipeError("A study resumes from a journal, not from a checkpoint.")
    for key in options:
        if key not in known:
            raise RecipeError(unknown("option", key, known))
    left = dict(options)
    mine, where, settings, table = (
        {key: left.pop(key) for key in shelf if key in left} for shelf in shelves
    )
    # The cores go to whole runs, which gain more from them than threads within a run do.
    settings["threads"] = settings.get("threads") or 1
    return kind(**mine), Execution(**where), Settings(**settings), table


def for_workers(settings: Settings, data: list[Any], recipe: Recipe) -> dict[str, Any]:
    """The settings as any worker can use them. What no run could accept is refused here, once."""
    given = {key: value for key, value in settings if key not in ("seed", "time_limit")}
    for table in data:
        start = evolve(table, recipe, **given).run.recipe.start
    with Catalogue.including(settings.plugins).active():
        given["score"] = None if settings.score is None else score_of(settings.score)
    given["start"] = None if settings.start is None else start
    given["plugins"] = tuple(map(portable, settings.plugins))
    return given
