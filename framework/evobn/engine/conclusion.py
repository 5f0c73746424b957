"""From a search to its result."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.metadata import version
from math import inf, nan

from evobn.clock import Halted
from evobn.components.fitness import Objective
from evobn.components.recipes import score_of
from evobn.components.scores import DecomposableScore
from evobn.components.solutions import Answer
from evobn.data.preparing.latent import hidden_in
from evobn.engine.final_steps import CUT_SHORT, Finishing, seconds_for_holes
from evobn.engine.loop import completion_of
from evobn.engine.posterior import Sampler
from evobn.engine.problem import Problem
from evobn.engine.search import Search
from evobn.errors import RecipeError, notify
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import links, named_arcs
from evobn.results.result import Result
from evobn.scoring.graphs import weigh_arcs_by
from evobn.scoring.leans import leans
from evobn.scoring.orientation import directed_by_experiments


def answer_of(search: Search) -> Answer:
    """Ask the recipe's solution for a graph, and check it."""
    solution = search.recipe.solution
    with search.catalogue.active(), solution.blamed():
        found = solution.solve(search.run)
    answer = found if isinstance(found, Answer) else Answer(found)
    search.check_graphs([answer.dag, *(answer.graphs.covering if answer.graphs else ())], solution)
    with solution.blamed():
        answer.dag.order()  # raises on a cycle, which `Dag.trusted` lets through
    return answer


def conclude(search: Search, answer: Answer | None = None) -> Result:
    """Gather what the search found, with its solution's answer unless another is given."""
    state, best, problem = search.state, search.scope.best, search.problem
    source = problem.observations.source if problem.observations else None
    answer = answer or (answer_of(search) if source else None)  # whose work counts too
    result = Result(
        variables=source.variables if source else (),
        arcs=[],
        cpdag_arcs=[],
        scoring=best.score if best else nan,
        score_name=search.recipe.fitness.name,
        score_settings=search.recipe.fitness.describe(),
        fitness=best.score if best else nan,
        fitness_name=search.recipe.fitness.name,
        generations=list(state.history),
        tallies={name: asdict(tally) for name, tally in state.tallies.items()},
        recipe=search.recipe.describe(),
        settings=problem.settings.describe(),
        stopped=state.finished or "still running",
        spent=search.spent()._asdict(),
        rows=source.rows if source and source.rows else None,
        targets=tuple(source.names[v] for v in source.targets) if source else (),
        timing=source.timing if source else None,
        data=source if source and source.rows else None,
        genome=best.genome if best else None,
        methods=methods_of(search),
    )
    if answer:
        _add_graph(result, search, answer)
    if problem.fitness.listed and result.score == -inf:
        raise RecipeError("The search found no graph whose parent sets are all listed.")
    result.notices += [*state.notices, *(source.notices if source else ())]
    return result


def methods_of(search: Search) -> dict[str, str]:
    """What the parts of a search say of themselves. It is saved, since they may be plugins."""
    recipe = search.recipe
    parts = {"recipe": recipe, "fitness": recipe.fitness, "completion": completion_of(search)}
    with search.catalogue.active():
        words = {role: part.in_words() for role, part in parts.items() if part is not None}
    return {"version": version("evobn"), **words}


def reported_score(search: Search) -> DecomposableScore:
    """The recipe's own score or, if it searches by other means, the one that the user named."""
    if isinstance(search.recipe.fitness, DecomposableScore):
        return search.recipe.fitness
    with search.catalogue.active():
        return score_of(search.problem.settings.score).for_data(search.problem.observed.table)


def _add_graph(result: Result, search: Search, answer: Answer) -> None:
    problem, table = search.problem, search.problem.observed.table
    if answer.cpdag is not None and table.targets:
        dag, arcs = directed_by_experiments(
            answer.dag, answer.cpdag, table, reported_score(search), problem.observed.knowledge
        )
        answer = replace(answer, dag=dag, cpdag=arcs)
    directions = answer.cpdag
    if directions is None:
        directions = cpdag(answer.dag, problem.observed.knowledge).arcs
    result.arcs = named_arcs(answer.dag.arcs, table.names)
    result.cpdag_arcs = named_arcs(directions, table.names)
    result.tables, result.weighted = dict(answer.tables), answer.graphs
    if answer.graphs:
        votes = answer.graphs.votes(problem.observed.knowledge)
        result.tables = {**result.tables, "probabilities": votes.probabilities(table.names)}
    result.sample_graphs = Sampler.after(search)
    if table.timing:
        result.tables["links"] = links(result.arcs, table.names, table.timing)
        for notice in problem.observed.knowledge.notice_of_free_lags(table):
            result.notices.append(notice)
            notify(notice)
    if search.state.is_halted and search.state.generation <= 1:
        _flag_as_unfinished(result, answer.dag.arcs != problem.observed.knowledge.required.arcs)
    is_best = answer.dag is search.run.best_graph
    if is_best and isinstance(problem.fitness, Objective) and problem.settings.score is None:
        return
    chosen = reported_score(search)
    result.score_name, result.score_settings = chosen.name, chosen.describe()
    result.methods["score"] = chosen.in_words()
    source, data = problem.observed.source, problem.observed.data
    searched = data if chosen.reads_counts or not data.has_holes.any() else None
    seconds = seconds_for_holes(problem.settings.time_limit, search.clock)
    with search.catalogue.active():
        result.modelling = chosen.modelling()
    steps = Finishing(
        result.arcs,
        source,
        table,
        searched,
        chosen,
        result.modelling,
        search.clock,
        seconds,
        result.notices,
    )
    result.fit_network, result.weigh_arcs = steps.network, steps.worth
    if not (is_best and problem.fitness is chosen and data is table):
        result.scoring = steps.score
    if chosen.reads_shapes and search.recipe.fitness is chosen and not hidden_in(source):
        _add_leans(result, problem, answer.dag, directions, chosen)


def _add_leans(
    result: Result, problem: Problem, dag: Dag, directions: Sequence[Arc], chosen: DecomposableScore
) -> None:
    """Binding such a score is slow, so the search's own also weighs the arcs, if it can."""
    table, found = problem.observed.table, None
    if problem.fitness is chosen and problem.observed.data is table:
        with suppress(Halted), problem.clock.uncharged():
            result.weigh_arcs = weigh_arcs_by(dag, problem.families).copy
            found = leans(dag, directions, table, chosen, problem.families.many)
    if found is None:
        found = leans(dag, directions, table, chosen, None)
    result.tables = {**result.tables, "leans": found}


def _flag_as_unfinished(result: Result, has_found_arcs: bool) -> None:
    """Say so first of all, if a search was halted before one whole generation of children."""
    result.is_searched = has_found_arcs
    verdict = (
        "in its first generation, so this graph is only a rough draft"
        if has_found_arcs
        else "before it found any arc. This graph is no finding, and says nothing of the data"
    )
    result.notices.append(f"{CUT_SHORT} ({result.stopped}) {verdict}.")
    notify(result.notices[-1])
