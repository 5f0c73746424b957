"""From a run to its result."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from evobn.components.base import described_fields
from evobn.components.fitness import Score
from evobn.components.recipes import score_of
from evobn.components.solutions import Answer
from evobn.counting.counter import Counter
from evobn.engine.families import FamilyScores
from evobn.graphs.dag import Dag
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
    return answer


def conclude(run: Run) -> Result:
    """Gather what the run found."""
    names, arcs, directions, tables = (), [], [], {}
    score, score_name = run.best.score if run.best else float("nan"), run.fitness.name
    if run.source is not None:
        answer = answer_of(run)
        names, tables = run.table.names, dict(answer.tables)
        arcs = answer.dag.arcs
        directions = cpdag(answer.dag, run.knowledge).arcs if answer.cpdag is None else answer.cpdag
        if isinstance(run.fitness, Score) or answer.dag is not run.best_graph:
            score, score_name = _score_of(answer.dag, run)
    return Result(
        variables=run.source.variables if run.source else (),
        arcs=named_arcs(arcs, names),
        cpdag_arcs=named_arcs(directions, names),
        score=score,
        score_name=score_name,
        generations=list(run.history),
        tallies={name: asdict(tally) for name, tally in run.tallies.items()},
        tables=tables,
        notices=[*(run.source.notices if run.source else ()), *run.notices],
        recipe=run.recipe.describe(),
        settings=described_fields(run.settings.replace(score=None, start=None, plugins=())),
        stopped=run.finished or "still running",
        spent=run.spent()._asdict(),
        data=run.source,
        genome=run.best.genome if run.best else None,
    )


def _score_of(dag: Dag, run: Run) -> tuple[float, str]:
    """Score a graph by the run's own score or, if it searched by other means, by the user's."""
    if isinstance(run.fitness, Score):
        families = run.families
    else:
        with run.catalogue.active():
            score = score_of(run.settings.score)
        families = FamilyScores(score, Counter(run.data, run.settings.threads))
    return families.totals([dag])[0], families.score.name
