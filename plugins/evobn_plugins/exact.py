"""The proven optimum of a decomposable score, on few variables: the yardstick for any search."""

from collections.abc import Callable

import numpy as np

import evobn
from evobn import Dag, Dataset, Individual, Run
from evobn.kit import MOST_ENUMERATED_VARIABLES, Entries, enumerate_sets, inner_kernel
from evobn_plugins.memetic import memetic_quick

SETS_AT_ONCE = 1 << 14


class DynamicProgramming(evobn.Operator):
    """Find the best of all graphs, as Silander and Myllymäki do, and end the run."""

    genome = evobn.Dag
    needs_score = True

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        entries = enumerate_sets(run.families, run.constraints, run.counter)
        optimum = Individual(best_graph(entries, run))
        run.evaluate([optimum])
        run.finish("the optimum is proven")
        return [optimum]

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        if recipe.completion:
            return f"it proves nothing of a table that {recipe.completion.name!r} has filled"
        return super().conflict(recipe)

    def check_data(self, data: Dataset) -> None:
        if len(data.variables) > MOST_ENUMERATED_VARIABLES:
            raise evobn.RecipeError(
                f"An exact search takes at most {MOST_ENUMERATED_VARIABLES} variables, and the "
                f"table has {len(data.variables)}. Keep fewer columns, or use the default recipe."
            )
        if data.has_holes.any():
            raise evobn.RecipeError(
                "An exact search needs a table without holes, since with them no score is a sum "
                "over families. Fill them, make missing a state, or use the default recipe."
            )


def exact() -> evobn.Recipe:
    """The proven optimum, for up to 25 variables. Cut short, it gives a quick search's graph."""
    return evobn.Recipe(
        population=1,
        start=evobn.FromRecipe(recipe=memetic_quick()),
        vary=(DynamicProgramming(),),
        stop=evobn.Stop(),
    )


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [DynamicProgramming]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [exact]


def best_graph(entries: Entries, run: Run) -> Dag:
    """The best graph whose parent sets are all listed."""
    size = len(run.data.variables)
    owners, members, scores = entries.part(np.lexsort((-entries.scores, entries.owners)))
    starts = np.searchsorted(owners, np.arange(size + 1))
    masks = np.where(members >= 0, 1 << members.clip(0), 0).sum(axis=1)
    totals, sinks = np.zeros(1 << size), np.zeros(1 << size, np.int8)
    for first in range(1, 1 << size, SETS_AT_ONCE):
        run.clock.check()
        end = min(first + SETS_AT_ONCE, 1 << size)
        run.clock.charge(_fill((starts, masks, scores), totals, sinks, first, end))
    if totals[-1] == -np.inf:
        raise evobn.RecipeError(f"The score {run.fitness.name!r} rules out the required arcs.")

    parents: list[list[int]] = [[] for _ in range(size)]
    left = (1 << size) - 1
    while left:
        sink = int(sinks[left])
        left ^= 1 << sink
        listed = masks[starts[sink] : starts[sink + 1]]
        mask = int(listed[(listed & ~left == 0).argmax()])
        parents[sink] = [variable for variable in range(size) if mask >> variable & 1]
    return Dag(tuple(map(tuple, parents)))


@inner_kernel
def _fill(lists: tuple, totals: np.ndarray, sinks: np.ndarray, first: int, end: int) -> int:
    """Some variable of each set comes last, with its best parents. Return the sets read."""
    starts, masks, scores = lists
    read = 0
    for members in range(first, end):
        best = -np.inf
        for sink in range(len(starts) - 1):
            if members >> sink & 1:
                others = members ^ 1 << sink
                rest = totals[others]
                for entry in range(starts[sink], starts[sink + 1]):
                    read += 1
                    if rest + scores[np.uint64(entry)] <= best:
                        break
                    if masks[np.uint64(entry)] & ~others == 0:
                        best, sinks[members] = rest + scores[np.uint64(entry)], sink
        totals[members] = best
    return read
