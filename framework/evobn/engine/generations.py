"""One generation, as DEAP runs it. Nothing here knows any one algorithm."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from deap import algorithms, base

from evobn.components.growth import GrowParentSets
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.engine.search import PARENT_SETS, Search


def run_generation(search: Search) -> None:
    """Make the next population of a run or a scope."""
    toolbox = base.Toolbox()
    toolbox.register("generate", _children, search)
    toolbox.register("evaluate", attrgetter("fitness.wvalues"))
    toolbox.register("map", _map_in_one_batch, search)
    toolbox.register("update", _survive, search)
    scope = search.scope
    before = scope.best.score if scope.best else None
    algorithms.eaGenerateUpdate(toolbox, ngen=1, verbose=False)
    if scope.best and (before is None or search.run.beats(scope.best.score, before)):
        scope.stagnation = 0
    elif scope.best or search.state.generation:
        scope.stagnation += 1


def first_population(search: Search) -> list[Individual]:
    """The genomes of the recipe's start, and random ones to fill the places that are left."""
    recipe, representation, run = search.recipe, search.recipe.representation, search.run
    graphs = [] if search.outer else list(search.seeds)
    if start := recipe.start:
        with start.blamed():
            beginning = start.begin(run)
        search.check_graphs(beginning.seeds, start)
        if beginning.allowed is not None:
            if search.outer:
                raise start.fault("cannot narrow the search of a scope, which shares the run's")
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


def _survive(search: Search, children: list[Individual]) -> None:
    if not _is_first(search):
        everyone = search.scope.population + children
        children = search.evaluate(_through(search, search.recipe.survive, everyone), checked=True)
    search.scope.population, search.given = children, len(children)


def _through(
    search: Search, operators: Sequence[Operator], individuals: list[Individual]
) -> list[Individual]:
    for operator in operators:
        search.given = len(individuals)
        individuals = search.apply(operator, individuals)
    return individuals
