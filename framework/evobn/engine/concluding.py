"""From a run to its result."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from evobn.components.base import described_fields
from evobn.components.fitness import Objective, Score
from evobn.components.recipes import score_of
from evobn.components.solutions import Answer
from evobn.engine.families import FamilyScores
from evobn.engine.worth import arc_worth
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import named_arcs
from evobn.results.result import Result

if TYPE_CHECKING:
    from evobn.engine.run import Run


def answer_of(run: Run) -> Answer:
    """Ask the recipe's solution for a graph, and check it."""
    solution = run.recipe.solution
    with run.catalogue.active(), solution.blamed():
        found = solution.solve(run)
    answer = found if isinstance(found, Answer) else Answer(found)
    run.check_graphs([answer.dag], solution)
    with solution.blamed():
        answer.dag.order()  # raises on a cycle, which `Dag.trusted` lets through
    return answer


def conclude(run: Run) -> Result:
    """Gather what the run found."""
    source = run.source
    result = Result(
        variables=source.variables if source else (),
        arcs=[],
        cpdag_arcs=[],
        score=run.best.score if run.best else float("nan"),
        score_name=run.fitness.name,
        generations=list(run.history),
        tallies={name: asdict(tally) for name, tally in run.tallies.items()},
        recipe=run.recipe.describe(),
        settings=described_fields(
            run.settings.replace(score=None, start=None, plugins=(), checkpoint=None)
        ),
        stopped=run.finished or "still running",
        spent=run.spent()._asdict(),
        data=source,
        genome=run.best.genome if run.best else None,
    )
    if source is not None:
        _add_graph(result, run)
    result.notices = [*(source.notices if source else ()), *run.notices]
    return result


def _add_graph(result: Result, run: Run) -> None:
    answer, names = answer_of(run), run.table.names
    directions = cpdag(answer.dag, run.knowledge).arcs if answer.cpdag is None else answer.cpdag
    result.arcs = named_arcs(answer.dag.arcs, names)
    result.cpdag_arcs = named_arcs(directions, names)
    result.tables = dict(answer.tables)
    if isinstance(run.fitness, Objective) and answer.dag is run.best_graph:
        return
    families = _families(run)
    result.score, result.score_name = families.totals([answer.dag])[0], families.score.name
    result.weigh_arcs = partial(arc_worth, result.arcs, run.data, families.score)


def _families(run: Run) -> FamilyScores:
    """The run's own score or, if it searched by other means, the one that the user named."""
    if isinstance(run.fitness, Score):
        return run.families
    with run.catalogue.active():
        return FamilyScores(score_of(run.settings.score), run.counter)
