"""The dynamic programme: the best graph on each set of variables, from those on its subsets."""

import numpy as np

import evobn
from evobn import Dag, Run
from evobn.kit import inner_kernel
from evobn_plugins.exact.enumeration import Undominated

SETS_AT_ONCE = 1 << 14


def best_graph(lists: list[Undominated], run: Run) -> Dag:
    """The best graph whose parent sets are all listed."""
    size = len(lists)
    starts = np.cumsum([0, *(len(own.masks) for own in lists)])
    masks, scores = (np.concatenate(column) for column in zip(*lists, strict=True))
    totals, sinks = np.zeros(1 << size), np.zeros(1 << size, np.int8)
    for first in range(1, 1 << size, SETS_AT_ONCE):
        run.clock.check()
        _fill(starts, masks, scores, totals, sinks, first, min(first + SETS_AT_ONCE, 1 << size))
    if totals[-1] == -np.inf:
        raise evobn.RecipeError(f"The score {run.fitness.name!r} rules out the required arcs.")

    parents: list[list[int]] = [[] for _ in lists]
    left = (1 << size) - 1
    while left:
        sink = int(sinks[left])
        left ^= 1 << sink
        own = lists[sink].masks
        mask = int(own[(own & ~left == 0).argmax()])
        parents[sink] = [variable for variable in range(size) if mask >> variable & 1]
    return Dag(tuple(map(tuple, parents)))


@inner_kernel
def _fill(
    starts: np.ndarray,
    masks: np.ndarray,
    scores: np.ndarray,
    totals: np.ndarray,
    sinks: np.ndarray,
    first: int,
    end: int,
) -> None:
    """Some variable of each set comes last, with its best parents among the others."""
    for members in range(first, end):
        best = -np.inf
        for sink in range(len(starts) - 1):
            if members >> sink & 1:
                others = members ^ 1 << sink
                rest = totals[others]
                for entry in range(starts[sink], starts[sink + 1]):
                    if rest + scores[np.uint64(entry)] <= best:
                        break
                    if masks[np.uint64(entry)] & ~others == 0:
                        best, sinks[members] = rest + scores[np.uint64(entry)], sink
        totals[members] = best
