"""One run of a study, as a worker makes it: held to its budget, then judged like all the others."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from math import isnan
from typing import Any

from evobn.components.recipes import Recipe
from evobn.components.scores import DecomposableScore
from evobn.data.dataset import Dataset
from evobn.engine.learning import Evolution, evolve_by
from evobn.engine.loop import Loop
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of
from evobn.studies.judging import errors, held_out, scores
from evobn.studies.metering import Budget, Meter, without_limits
from evobn.studies.sources import Source

CURVE_STEP = 1.2
"""The graph is noted each time that the generations have grown by this factor."""
WARM_UP = Budget("seconds", 0.2)

_warm: set[tuple[object, ...]] = set()


@dataclass(frozen=True)
class Terms:
    """What holds for every run of a study."""

    settings: dict[str, Any]
    """Keyword arguments for `evolve`."""
    budget: Budget | None = None
    own_stop: bool = True


def trial(
    source: Source, recipe: Recipe, seed: int, terms: Terms, judge: DecomposableScore
) -> dict[str, Any]:
    """Make one run. Return its row of the table, its anytime curve, its arcs and its notices."""
    sample = source.draw(seed)
    warm_up(sample.train, recipe, seed, terms)
    moments: list[tuple[dict[str, float], Dag]] = []
    with metered(sample.train, recipe, seed, terms) as (evolution, meter):
        for run in evolution:
            is_due = not moments or run.generation >= moments[-1][0]["generations"] * CURVE_STEP
            if is_due and not run.finished:
                moments.append((run.spent()._asdict(), meter.peek()))
        result = evolution.finish()
        result.spent["seconds"] = meter.seconds  # making the answer takes time too
    table = evolution.run.table
    moments.append((result.spent, dag_of(result.arcs, table.names)))
    judged = scores([dag for _, dag in moments], table, judge)
    budget = terms.budget
    unjudged = (
        f"The judge {judge.name!r} has no model for a graph of {recipe.name!r}, so that run has "
        "no score. Judge by `held_out` or by another score."
    )
    row = {
        "score": judged[-1],
        "held_out": held_out(result, sample.test),
        **errors(result, sample.truth),
        "arcs": len(result.arcs),
        **result.spent,
        "budget_used": result.spent[budget.measure] / budget.amount if budget else None,
        "stopped": result.stopped,
    }
    return {
        "row": row,
        "curve": [{**spent, "score": s} for (spent, _), s in zip(moments, judged, strict=True)],
        "arcs": dag_of(result.arcs, sample.train.names).arcs,
        "notices": [*evolution.search.state.notices, *([unjudged] if isnan(judged[-1]) else [])],
    }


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
    meter.start(evolution.search)
    with meter.excusing_kernels():
        yield evolution, meter


def warm_up(data: Dataset, recipe: Recipe, seed: int, terms: Terms) -> None:
    """Rehearse a recipe that is new to this process, so that no run pays for its imports."""
    kind = (*(part.name for part in recipe.parts()), bool(data.has_holes.any()))
    while kind not in _warm:
        modules = len(sys.modules)
        with metered(data, recipe, seed, replace(terms, budget=WARM_UP)) as (evolution, meter):
            list(islice(Loop(evolution.search), 2))
            meter.peek()
        # An import may have used up the time before the next one was reached.
        if meter.remaining > 0 or len(sys.modules) == modules:
            _warm.add(kind)
