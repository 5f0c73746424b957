"""The two models that the default scheme fills holes from: a generous one, and a wary one."""

from collections.abc import Iterable
from math import log

import numpy as np

from evobn import Dag, Run
from evobn.kit import (
    Arc,
    Constraints,
    Counter,
    Family,
    FamilyScores,
    Fitting,
    ObservedScore,
    Parents,
    Tables,
    on_available_rows,
    without,
)
from evobn_plugins.completion.imputation import completed, fitted
from evobn_plugins.scores import Aic

REGROWTHS = 3
SHORTLIST = 64
"""Of a wide table, a dense graph's parents come from so many that score best beside the known."""


class Lenient(Aic):
    """A likelihood so lightly penalised that it keeps every arc that might be real."""

    def cost(self, size: float) -> float:
        return 0.5

    def batch(self, tables: Tables) -> np.ndarray:
        return super().batch(tables) - 0.3 * log(tables.variables) * tables.parents


def generous(graph: Dag, copies: int, seconds: float, run: Run) -> Fitting:
    """Fit a dense graph in the order of `graph`. It is free of a sparse one's mistakes."""
    deadline, order, model = run.clock.seconds + seconds, graph.order(), fitted(graph, run)
    candidates = None
    for _ in range(REGROWTHS):
        counter = Counter(completed(model, copies, run), run.settings.threads, run.clock.check)
        scores = FamilyScores(Lenient(), counter)
        if candidates is None:
            candidates = _shortlisted(graph, order, scores, run)
        model = fitted(scores.forward_selection(candidates), run)
        if run.clock.seconds > deadline:
            break
    return model


def _shortlisted(graph: Dag, order: list[int], scores: FamilyScores, run: Run) -> Constraints:
    """Allow each variable those before it or, of many, the best alone and beside its parents."""
    places = np.argsort(order)
    constraints = run.constraints.limited_to(places[:, None] < places)
    if len(graph) <= SHORTLIST:
        return constraints
    is_listed, everyone = np.zeros((len(graph),) * 2, bool), np.arange(len(graph))
    for known in (constraints.required, graph):
        extended = scores.extensions(list(enumerate(known.parents)), constraints)
        best = np.argsort(-extended, axis=1, kind="stable")[:, : SHORTLIST // 2]
        is_listed[best.T, everyone] = True
    return constraints.limited_to(is_listed | graph.matrix().astype(bool))


def pruned(graph: Dag, run: Run, trusted: Iterable[Arc] = ()) -> Fitting:
    """Fit `graph` without the arcs that only filled cells speak for. Trusted pairs are spared."""
    spared = set(map(frozenset, [*trusted, *run.constraints.required.arcs]))
    doubted = list(range(len(graph)))
    while True:
        model = fitted(graph, run)
        observed, weakest = ObservedScore(model, run.families.score), {}
        for child in doubted:
            worths = {
                parent: observed.worth(parent, child)
                for parent in graph.parents[child]
                if {parent, child} not in spared and observed.known_worth(parent, child) <= 0
            }
            # One at a time, because two parents may each be needless only beside the other.
            if worths and min(worths.values()) <= 0:
                weakest[child] = min(worths, key=worths.__getitem__)
        if not weakest:
            return model
        for child, parent in weakest.items():
            graph = graph.remove(parent, child)
        doubted = list(weakest)


def pruned_on_available_rows(
    graph: Dag, seconds: float, run: Run, known: dict[Family, Parents]
) -> Dag:
    """The same for a score that reads numbers: an arc must pay on the rows that have its family."""
    deadline, families = run.clock.seconds + seconds, list(enumerate(graph.parents))
    for family in families:
        if family not in known and run.clock.seconds <= deadline:
            known[family] = _paying_parents(*family, run)
    return Dag(tuple(known.get(family, family[1]) for family in families))


def _paying_parents(child: int, parents: Parents, run: Run) -> Parents:
    while free := [p for p in parents if p not in run.constraints.required.parents[child]]:
        run.clock.check()
        sets = [parents, *(without(parents, parent) for parent in free)]
        (whole, *lacking), _ = on_available_rows(run.table, run.recipe.fitness, child, sets)
        if np.isnan(whole):  # no rows have the family, so each parent is judged alone
            weakest = np.argmin([_gain_alone(parent, child, run) for parent in free])
        elif max(lacking) >= whole:
            weakest = np.argmax(lacking)
        else:
            break
        parents = sets[1 + int(weakest)]
    return parents


def _gain_alone(parent: int, child: int, run: Run) -> float:
    (joined, apart), _ = on_available_rows(run.table, run.recipe.fitness, child, [(parent,), ()])
    return -np.inf if np.isnan(joined) else joined - apart
