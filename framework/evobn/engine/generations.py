"""The loop. DEAP runs each generation, and nothing here knows any one algorithm."""

from collections.abc import Iterator, Sequence
from functools import reduce
from statistics import fmean
from types import SimpleNamespace

from deap.algorithms import eaGenerateUpdate

from evobn.components.completions import Completion
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.components.recipes import DEFAULT_COMPLETION, Recipe
from evobn.components.solutions import Answer
from evobn.engine.clock import Clock, Halted
from evobn.engine.concluding import answer_of
from evobn.engine.run import Run
from evobn.errors import GraphError, PluginError, listed
from evobn.graphs.dag import Dag, topological_order


def generations(run: Run) -> Iterator[Run]:
    """Advance `run` to its end, yielding it after each generation. It may be a resumed one."""
    completion = _completion(run)
    while not run.finished:
        recorded = len(run.history)
        run.clock.is_armed = True
        try:
            with run.catalogue.active():
                _advance(run, completion)
        except Halted as halt:
            run.finish(str(halt))
            run.is_halted = True
            if run.generation == recorded and run.best and run.best.is_evaluated:
                _record(run)
        finally:
            run.clock.is_armed = False
        if len(run.history) > recorded:
            yield run


def solve_within(outer: Run, recipe: Recipe, time_share: float) -> Answer:
    """Run `recipe` as a part of `outer`."""
    clock = Clock(outer.clock.remaining * time_share, within=outer.clock)
    inner = Run(outer.source, recipe, outer.settings, outer.catalogue, clock)
    inner.rng, inner.constraints, inner.notices = outer.rng, outer.constraints, outer.notices
    for _ in generations(inner):
        pass
    answer = answer_of(inner)
    outer.evaluations += inner.evaluations
    outer.counted_before += inner.spent().families
    return answer


def _advance(run: Run, completion: Completion | None) -> None:
    """Make the first population or the next, and see whether the search is over."""
    if not run.history:
        if completion:
            _next_round(run, completion)
        _populate(run)
    else:
        if completion and _stop_reason(run) and not _next_round(run, completion):
            run.finish("the completion is done")
            return
        _breed(run)
    _record(run)
    if not completion and not run.finished:
        run.finished = _stop_reason(run)


def _stop_reason(run: Run) -> str | None:
    with run.stop.blamed():
        return run.stop.reason(run)


def _populate(run: Run) -> None:
    recipe, representation = run.recipe, run.recipe.representation
    seeds: Sequence[object] = ()
    if recipe.start:
        with recipe.start.blamed():
            beginning = recipe.start.begin(run)
        run.check_graphs(beginning.seeds, recipe.start)
        if beginning.allowed is not None:
            run.constraints = run.constraints.limited_to(beginning.allowed)
        with representation.blamed():
            seeds = [representation.encode(seed, run) for seed in beginning.seeds]
    with representation.blamed():
        genomes = [
            *seeds,
            *(representation.random(run) for _ in range(len(seeds), recipe.population)),
        ]
    run.check_genomes(genomes, representation)
    run.round_began = run.spent()
    run.population = run.evaluate([Individual(genome) for genome in genomes], checked=True)


def _breed(run: Run) -> None:
    """One generation: DEAP calls `vary`, has the children evaluated, and calls `survive`."""

    def through(operators: Sequence[Operator], individuals: list[Individual]) -> list[Individual]:
        return reduce(
            lambda current, operator: run.apply(operator, current), operators, individuals
        )

    def vary() -> list[Individual]:
        children = [child.copy() for child in through(run.recipe.vary, run.population)]
        for child in children:
            child.born = run.generation
        return children

    def evaluate(_one_by_one: None, children: list[Individual]) -> list[tuple[float, ...]]:
        return [child.fitness.wvalues for child in run.evaluate(children, checked=True)]

    def survive(children: list[Individual]) -> None:
        run.population = run.evaluate(through(run.recipe.survive, run.population + children))

    best = run.best
    run.generation += 1
    toolbox = SimpleNamespace(generate=vary, evaluate=None, map=evaluate, update=survive)
    eaGenerateUpdate(toolbox, ngen=1, verbose=False)
    run.stagnation = run.stagnation + 1 if run.best is best else 0
    if run.best and run.best.graph and not run.stagnation:
        _refuse_cycle(run, run.best.graph, run.best.made_by)


def _refuse_cycle(run: Run, graph: Dag, operators: Sequence[str]) -> None:
    """`Dag.trusted` checks nothing, and a cyclic graph outscores all others."""
    try:
        topological_order(graph.parents, run.table.names, "Its arcs")
    except GraphError as error:
        suspects = listed(dict.fromkeys([*operators, run.recipe.representation.name]))
        raise PluginError(f"One of {suspects} made an invalid graph. {error}") from None


def _next_round(run: Run, completion: Completion) -> bool:
    """Begin the completion's next round, if it has one."""
    with completion.blamed():
        planned = completion.next_round(run)
    if planned is None:
        if not run.round:
            raise completion.fault("gave no round of search")
        return False
    run.begin_round(planned)
    run.evaluate([*filter(None, [run.best]), *run.population])
    return True


def _completion(run: Run) -> Completion | None:
    if run.source is None or not run.table.has_holes.any():
        return None
    if run.recipe.completion is None and run.recipe.fitness.needs_completion:
        default: Completion = run.catalogue.find("completion", DEFAULT_COMPLETION)()
        return default
    return run.recipe.completion


def _record(run: Run) -> None:
    scores = [one.score for one in run.population if one.is_evaluated]
    distinct = {one.graph or one.genome for one in run.population}
    run.history[run.generation :] = [
        {
            "generation": run.generation,
            "seconds": run.clock.seconds,
            "evaluations": run.evaluations,
            "best": run.best.score if run.best else float("nan"),
            "mean": fmean(scores) if scores else float("nan"),
            "diversity": len(distinct) / max(len(run.population), 1),
            "round": run.round,
        }
    ]
