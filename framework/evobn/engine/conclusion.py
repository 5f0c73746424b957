"""From a search to its result."""

from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from math import inf, nan

from evobn.clock import Halted
from evobn.components.fitness import Objective
from evobn.components.recipes import score_of
from evobn.components.scores import DecomposableScore
from evobn.components.solutions import Answer
from evobn.data.preparing.latent import hidden_in
from evobn.engine.final_steps import UNFINISHED, FinalSteps, seconds_for_holes
from evobn.engine.loop import completion_of
from evobn.engine.posterior import Sampler
from evobn.engine.search import Search
from evobn.errors import RecipeError, notify
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import links, named_arcs
from evobn.results.result import Result
from evobn.scoring.graphs import weigh_arcs_by
from evobn.scoring.leans import leans
from evobn.scoring.orientation import directed_by_experiments

VERSION = version("evobn")
ROUGH = "in its first generation, so this graph is only a rough draft"
UNSEARCHED = "before it found any arc. This graph is no finding, and says nothing of the data"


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
    state, best, problem, recipe = search.state, search.scope.best, search.problem, search.recipe
    if problem.observations and not answer:
        answer = answer_of(search)  # whose work counts too
    result = Result(
        variables=(),
        arcs=[],
        cpdag_arcs=[],
        scoring=best.score if best else nan,
        score_name=recipe.fitness.name,
        score_settings=recipe.fitness.describe(),
        fitness=best.score if best else nan,
        fitness_name=recipe.fitness.name,
        generations=list(state.history),
        tallies={name: asdict(tally) for name, tally in state.tallies.items()},
        recipe=recipe.describe(),
        settings=problem.settings.describe(),
        stopped=state.finished or "still running",
        spent=search.spent()._asdict(),
        genome=best.genome if best else None,
        methods=methods_of(search),
    )
    if answer:
        dag, directions = _add_graph(result, search, answer)
        is_objective = isinstance(problem.fitness, Objective) and problem.settings.score is None
        if not (is_objective and dag is search.run.best_graph):
            _add_score(result, search, dag, directions)
    if problem.fitness.listed and result.score == -inf:
        raise RecipeError("The search found no graph whose parent sets are all listed.")
    result.notices += [*state.notices, *(problem.observed.source.notices if answer else ())]
    return result


def methods_of(search: Search) -> dict[str, str]:
    """What the parts of a search say of themselves. It is saved, since they may be plugins."""
    recipe = search.recipe
    parts = {"recipe": recipe, "fitness": recipe.fitness, "completion": completion_of(search)}
    with search.catalogue.active():
        words = {role: part.in_words() for role, part in parts.items() if part is not None}
    return {"version": VERSION, **words}


def reported_score(search: Search) -> DecomposableScore:
    """The recipe's own score or, if it searches by other means, the one that the user named."""
    if isinstance(search.recipe.fitness, DecomposableScore):
        return search.recipe.fitness
    with search.catalogue.active():
        return score_of(search.problem.settings.score).for_data(search.problem.observed.table)


def _add_graph(result: Result, search: Search, answer: Answer) -> tuple[Dag, list[Arc]]:
    """Return the graph, and the directions that the evidence supports."""
    observed = search.problem.observed
    source, table, knowledge = observed.source, observed.table, observed.knowledge
    result.variables, result.timing = source.variables, source.timing
    result.rows, result.data = (source.rows, source) if source.rows else (None, None)
    result.targets = tuple(source.names[v] for v in source.targets)
    dag, directions = answer.dag, answer.cpdag
    if directions is None:
        directions = cpdag(dag, knowledge).arcs
    elif table.targets:
        score = reported_score(search)
        dag, directions = directed_by_experiments(dag, directions, table, score, knowledge)
    result.arcs = named_arcs(dag.arcs, table.names)
    result.cpdag_arcs = named_arcs(directions, table.names)
    result.weighted, result.sample_graphs = answer.graphs, Sampler.after(search)
    result.tables = dict(answer.tables)
    if answer.graphs:
        result.tables["probabilities"] = answer.graphs.votes(knowledge).probabilities(table.names)
    if table.timing:
        result.tables["links"] = links(result.arcs, table.names, table.timing)
        result.notices += knowledge.notice_of_free_lags(table)
    if search.state.is_halted and search.state.generation <= 1:
        result.is_searched = dag.arcs != knowledge.required.arcs
        verdict = ROUGH if result.is_searched else UNSEARCHED
        result.notices.append(f"{UNFINISHED} ({result.stopped}) {verdict}.")
    for notice in result.notices:
        notify(notice)
    return dag, directions


def _add_score(result: Result, search: Search, dag: Dag, directions: list[Arc]) -> None:
    """Add the reported score, and all that is worked out by it."""
    run, observed, score = search.run, search.problem.observed, reported_score(search)
    result.score_name, result.score_settings = score.name, score.describe()
    result.methods["score"] = score.in_words()
    with search.catalogue.active():
        result.modelling = score.modelling()
    seconds = seconds_for_holes(run.settings.time_limit, run.clock)
    steps = FinalSteps(
        result.arcs, observed, score, result.modelling, run.clock, seconds, result.notices
    )
    result.fit_network, result.weigh_arcs = steps.network, steps.worth
    has_begun = run.round or not completion_of(search)
    was_searched = has_begun and run.fitness is score and run.data is run.table
    if not (was_searched and dag is run.best_graph):
        result.scoring = steps.score
    if score.reads_shapes and search.recipe.fitness is score and not hidden_in(run.table):
        # Binding such a score is slow, so the search's own also weighs the arcs, if it can.
        favoured = None
        if was_searched:
            with suppress(Halted), search.clock.uncharged():
                result.weigh_arcs = weigh_arcs_by(dag, run.families).copy
                favoured = leans(dag, directions, run.table, score, run.families.many)
        if favoured is None:
            favoured = leans(dag, directions, run.table, score, None)
        result.tables = {**result.tables, "leans": favoured}
