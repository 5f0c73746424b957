"""From a run to its result."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from evobn.components.fitness import Objective, Score
from evobn.components.recipes import score_of
from evobn.components.solutions import Answer
from evobn.data.dataset import Dataset
from evobn.engine.families import FamilyScores
from evobn.engine.scoring import score
from evobn.engine.worth import arc_worth
from evobn.errors import DataError
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import NamedArc, named_arcs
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
        scoring=run.best.score if run.best else float("nan"),
        score_name=run.fitness.name,
        generations=list(run.history),
        tallies={name: asdict(tally) for name, tally in run.tallies.items()},
        recipe=run.recipe.describe(),
        settings=run.settings.describe(),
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
    chosen = _score_of(run)
    result.score_name = chosen.name
    result.weigh_arcs = partial(arc_worth, result.arcs, run.table, chosen)
    if run.table.has_holes.any():
        result.scoring = partial(_score_if_it_fits, result.arcs, run.table, chosen)
    else:
        families = run.families if chosen is run.fitness else FamilyScores(chosen, run.counter)
        result.scoring = families.totals([answer.dag])[0]


def _score_of(run: Run) -> Score:
    """The recipe's own score or, if it searched by other means, the one that the user named."""
    if isinstance(run.recipe.fitness, Score):
        return run.recipe.fitness
    with run.catalogue.active():
        return score_of(run.settings.score)


def _score_if_it_fits(arcs: list[NamedArc], table: Dataset, chosen: Score) -> float:
    """With holes a score needs fitted tables, and a graph may be too large to have them."""
    try:
        return score(arcs, table, chosen)
    except DataError:
        return float("nan")
