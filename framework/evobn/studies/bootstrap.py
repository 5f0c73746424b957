"""How sure each arc is: the same search on many resamples of the table."""

from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from evobn import defaults
from evobn.components import recipes
from evobn.components.recipes import Recipe
from evobn.data.dataset import Dataset
from evobn.engine.assessment import assess
from evobn.engine.conclusion import methods_of, reported_score
from evobn.engine.evolution import Evolution, evolve, prepared
from evobn.errors import PluginError, RecipeError, listed, notify
from evobn.files import PathLike
from evobn.graphs.consensus import consensus, directions, strengths
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of, named_arcs
from evobn.graphs.weighted import WeightedGraphs
from evobn.options import Options
from evobn.results.result import Result
from evobn.scoring.families import FamilyScores
from evobn.statistics.counter import Counter
from evobn.studies.budgets import Budget
from evobn.studies.dispatch import MOST_CALLS, Outcome, dispatch, distinct, failures
from evobn.studies.measures import UNDONE
from evobn.studies.runs import Terms, for_workers, metered, sort_options, warm_up


class Resampling(Options):
    """The keyword arguments of `bootstrap`, besides those of `Execution` and of `learn`."""

    replicates: PositiveInt = Field(200, le=MOST_CALLS)
    """How many resamples to learn from."""
    threshold: float | None = Field(None, gt=0, le=1)
    """The least strength of an arc in the consensus: by default 0.3, or 0.5 with replacement."""
    with_replacement: bool = False
    """Draw the classical way. A repeated row looks like evidence, so noise can get strong arcs."""
    seed: NonNegativeInt = 0
    """One seed gives one set of resamples."""


def bootstrap(
    data: Any, recipe: Recipe | PathLike = defaults.QUICK_RECIPE, **options: Any
) -> Result:
    """Learn from many resamples of a table, and return the network that they agree on.

    `result.tables["strengths"]` has each arc's strength and direction. Ctrl-C returns the consensus
    of the replicates that are finished.

    Args:
        options: The fields of `Resampling` and `Execution`, and the options of `learn`.
            `time_limit` is for each replicate.
    """
    began = perf_counter()
    plan, execution, settings, table_options = sort_options(options, Resampling)
    chosen = recipes.recipe(recipe, plugins=settings.plugins)
    table, settings = prepared(data, table_options, settings)
    budget = Budget("seconds", settings.time_limit) if settings.time_limit else None
    terms = Terms(for_workers(settings, [table], chosen), budget)

    shared = (replicate, table, chosen, terms, plan.with_replacement, plan.seed)
    calls = [(*shared, number) for number in range(plan.replicates)]
    outcomes = dispatch(calls, execution, settings.threads)
    finished = [outcome for outcome in outcomes if outcome and "error" not in outcome]
    failed = failures([run.get("error") if run else UNDONE for run in outcomes], "replicates")
    if not finished:
        raise KeyboardInterrupt if None in outcomes else PluginError(failed[0])
    threshold = plan.threshold or (0.5 if plan.with_replacement else 0.3)
    result, notices = _consensus(finished, evolve(table, chosen, **terms.settings), threshold)

    result.settings = {
        **settings.describe(),
        **dict(plan.replace(replicates=len(finished), threshold=threshold)),
    }
    result.stopped = f"{len(finished)} replicates done"
    result.spent = {key: sum(run["spent"][key] for run in finished) for key in result.spent}
    result.spent["seconds"] = perf_counter() - began
    of_runs = [notice for run in finished for notice in run["notices"]]
    news = distinct([*result.notices, *of_runs])[len(distinct(result.notices)) :]
    for notice in [*news, *notices, *failed]:
        result.notices.append(notice)
        notify(notice)
    return result


def replicate(
    table: Dataset, recipe: Recipe, terms: Terms, with_replacement: bool, seed: int, number: int
) -> Outcome:
    """Learn from one resample, which depends on nothing but the seed and its own number."""
    rng = np.random.default_rng([seed, number])
    search_seed = int(rng.integers(1 << 62))
    resample = table.resample(rng) if with_replacement else table.subsample(rng)
    if terms.budget:
        warm_up(resample, recipe, search_seed, terms)
    with metered(resample, recipe, search_seed, terms) as evolution:
        result = evolution.finish()
    if not result.is_searched:  # its empty graph would vote against every arc
        raise RecipeError("The time limit ended before any search. Give a longer one.")
    return {
        "arcs": dag_of(result.arcs, result.sorted_names).arcs,
        "spent": result.spent,
        "notices": evolution.search.state.notices,
    }


def _consensus(
    finished: list[Outcome], evolution: Evolution, threshold: float
) -> tuple[Result, list[str]]:
    """The consensus, scored and fitted on the whole table, and what to say of it."""
    run, search = evolution.run, evolution.search
    names, score = run.table.names, reported_score(search)
    graphs = [Dag.from_arcs(len(names), outcome["arcs"]) for outcome in finished]
    weighted = WeightedGraphs.of(graphs)
    votes = weighted.votes(run.knowledge)
    dag = consensus(votes, run.constraints, threshold)
    if not run.table.has_holes.any():
        families = FamilyScores(score, Counter(run.table))
        dag = families.scorable(dag, run.knowledge.required, votes.joined)
        weighted = replace(weighted, scores=tuple(families.totals(weighted.dags)))
    result = assess(named_arcs(dag.arcs, names), search.problem.observed.source, score)
    result.cpdag_arcs = named_arcs(directions(votes, dag, run.knowledge), names)
    result.tables = {**result.tables, "strengths": strengths(votes, dag, names)}
    result.tables["probabilities"], result.weighted = votes.probabilities(names), weighted
    result.fitness_name = result.score_name
    result.methods |= methods_of(search)
    with suppress(KeyboardInterrupt):  # which must not cost the replicates
        result.fitness = result.score
    result.recipe, result.generations, result.tallies = run.recipe.describe(), [], {}

    joined = dag.matrix() | dag.matrix().T
    lost = [f"{names[a]} - {names[b]}" for a, b in votes.arcs(threshold) if not joined[a, b]]
    why = "would close a cycle or give a variable too many parents"
    return result, [f"The consensus lacks {listed(lost)}, which {why}."] if lost else []
