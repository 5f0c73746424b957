"""One generation, as DEAP runs it. Nothing here knows any one algorithm."""

from collections.abc import Callable, Iterable, Sequence
from math import nan
from statistics import fmean
from typing import Any

from deap import algorithms, base, tools

from evobn.components.growth import GrowParentSets
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.engine.search import PARENT_SETS, Search
from evobn.errors import GraphError, PluginError, listed
from evobn.graphs.dag import topological_order
from evobn.graphs.equivalence import class_key


def toolbox_of(search: Search) -> base.Toolbox:
    """The steps that DEAP's `eaGenerateUpdate` calls."""
    toolbox = base.Toolbox()
    toolbox.register("generate", _children, search)
    toolbox.register("evaluate", _objectives)
    toolbox.register("map", _map_in_one_batch, search)
    toolbox.register("update", _survive, search)
    return toolbox


def statistics_of_survivors() -> tools.Statistics:
    """The columns of the history that describe the population."""
    statistics = tools.Statistics()
    statistics.register("mean", _mean_score)
    statistics.register("diversity", _distinct_share)
    return statistics


def run_generation(
    search: Search, toolbox: base.Toolbox, statistics: tools.Statistics | None = None
) -> dict[str, Any]:
    """Make the next population of a run or a scope, and return the statistics of it."""
    scope = search.scope
    before = scope.best.score if scope.best else None
    _, (record,) = algorithms.eaGenerateUpdate(toolbox, ngen=1, stats=statistics, verbose=False)
    best = scope.best
    if best and before is not None and not search.run.beats(best.score, before):
        scope.stagnation += 1
    elif best:
        scope.stagnation = 0
        _refuse_cycle(search, best)
    elif search.state.generation:
        scope.stagnation += 1
    return {column: record[column] for column in (statistics.fields if statistics else ())}


def first_population(search: Search) -> list[Individual]:
    """The genomes of the recipe's start, and random ones to fill the places that are left."""
    recipe, representation, run = search.recipe, search.recipe.representation, search.run
    graphs = [] if search.outer else list(search.seeds)
    if recipe.start:
        with recipe.start.blamed():
            beginning = recipe.start.begin(run)
        search.check_graphs(beginning.seeds, recipe.start)
        if beginning.allowed is not None and search.outer:
            raise recipe.start.fault("cannot narrow the search of a scope, which shares the run's")
        if beginning.allowed is not None:
            search.problem = search.problem.limited_to(beginning.allowed)
        graphs += beginning.seeds
    with representation.blamed():
        seeds = [representation.encode(graph, run) for graph in graphs]
        drawn = [representation.random(run) for _ in range(len(seeds), recipe.population)]
    search.check_genomes([*seeds, *drawn], representation)
    return [Individual(genome) for genome in (*seeds, *drawn)]


def grow(search: Search, survivors: list[Individual]) -> None:
    """Let the parent sets grow, if the run has any, and score the survivors again."""
    state, growth = search.state, search.recipe.representation.growth
    if search.outer and (not growth or search.outer.recipe.representation.growth):
        return  # a genome of the outer scope must keep its score until its generation ends
    if not growth and PARENT_SETS not in state.states:
        return
    growth = growth or GrowParentSets()
    lists = getattr(state.states.get(PARENT_SETS), "lists", None)
    survivors = [*filter(None, [search.scope.best]), *survivors]
    search.apply(growth, [one for one in survivors if one.graph and one.is_evaluated])
    state.epoch += search.run.parent_sets.lists is not lists
    gains, tally = search.refresh(survivors), state.tallies[growth.name]
    tally.evaluated += len(gains)
    tally.improved += sum(search.run.beats(gain, 0) for gain in gains)


def _is_first(search: Search) -> bool:
    return not (search.scope.population if search.outer else search.state.history)


def _children(search: Search) -> list[Individual]:
    if _is_first(search):
        population = first_population(search)
        if not search.outer:
            search.state.round_began = search.spent()
        grow(search, [])
        return population
    grow(search, search.scope.population)
    children = [one.copy() for one in _through(search, search.recipe.vary, search.scope.population)]
    for child in children:
        child.born = search.state.generation
    return children


def _map_in_one_batch(
    search: Search, evaluate: Callable[[Individual], Any], children: list[Individual]
) -> Iterable[Any]:
    return map(evaluate, search.evaluate(children, checked=True))


def _objectives(individual: Individual) -> tuple[float, ...]:
    return individual.fitness.wvalues


def _survive(search: Search, children: list[Individual]) -> None:
    """Leave the survivors in DEAP's list, of which it then compiles the statistics."""
    if not _is_first(search):
        everyone = search.scope.population + children
        children[:] = search.evaluate(_through(search, search.recipe.survive, everyone), True)
    search.scope.population, search.given = children, len(children)


def _through(
    search: Search, operators: Sequence[Operator], individuals: list[Individual]
) -> list[Individual]:
    for operator in operators:
        search.given = len(individuals)
        individuals = search.apply(operator, individuals)
    return individuals


def _refuse_cycle(search: Search, best: Individual) -> None:
    """`Dag.trusted` checks nothing, and a cyclic graph outscores all others."""
    try:
        if best.graph:
            topological_order(best.graph.parents, search.run.table.names, "Its arcs")
    except GraphError as error:
        suspects = dict.fromkeys([*search.makers_of_best, search.recipe.representation.name])
        raise PluginError(f"One of {listed(suspects)} made an invalid graph. {error}") from None


def _mean_score(population: Sequence[Individual]) -> float:
    scores = [one.score for one in population if one.is_evaluated]
    return fmean(scores) if scores else nan


def _distinct_share(population: Sequence[Individual]) -> float:
    """0 if all are of one equivalence class, and 1 if no two are."""
    kinds = {class_key(one.graph) if one.graph else one.genome for one in population}
    return (len(kinds) - 1) / (len(population) - 1) if len(population) > 1 else 0.0
