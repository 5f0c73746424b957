"""Every parent set that beats all of its subsets. No other can be in an optimal graph."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evobn import Run
from evobn.kit import MOST_SEARCHED_CELLS, Queries

BASES_AT_ONCE = 1 << 14

Ceiling = Callable[[Queries], np.ndarray]


class Undominated(NamedTuple):
    """One variable's sets, best first."""

    masks: np.ndarray
    """Bit `v` is set if `v` is a parent."""
    scores: np.ndarray


def undominated_sets(run: Run) -> list[Undominated]:
    """Each variable's sets, under the run's constraints."""
    size, score = len(run.data.variables), run.fitness
    # Bounding every family pays only if most are to be weighed.
    with score.blamed():
        ceiling = (
            score.ceiling(run.counter) if run.constraints.max_parents > min(4, size // 4) else None
        )
    return [_of_child(child, ceiling, run) for child in range(size)]


def _of_child(child: int, ceiling: Ceiling | None, run: Run) -> Undominated:
    """Go through the sets by size, extending each by the variables after its last free member."""
    constraints, states = run.constraints, run.constraints.state_counts
    required = np.array(constraints.required.parents[child], np.int64)
    free = np.setdiff1d(np.flatnonzero(constraints.allowed[:, child]), required)
    # By the bits of its free members: the best score of each set or of any subset of it.
    best = np.full(1 << len(free), -np.inf)
    best[0] = run.local_score(child, required.tolist())
    level = np.empty((1, 0), np.int8)
    found = [(np.zeros(1, np.int64), best[:1].copy())]

    def extend(members: np.ndarray) -> np.ndarray:
        run.clock.check()
        bits = (1 << members.astype(np.int64)).sum(axis=1)
        bases = np.sort(np.column_stack([free[members], np.tile(required, (len(members), 1))]))
        children = np.full(len(bases), child)
        most_states = np.minimum(
            MOST_SEARCHED_CELLS / states[child] / states[bases].prod(axis=1),
            run.families.most_added_states(children, bases, best[bits]),
        )
        is_later = np.arange(len(free)) > members.max(axis=1, initial=-1)[:, None]
        groups, added = np.nonzero(is_later & (states[free] <= most_states[:, None]))
        extended = bits[groups] | 1 << added
        floors = best[bits[groups]]
        for member in members.T:
            np.maximum(floors, best[extended ^ 1 << member[groups].astype(np.int64)], out=floors)

        queries, scores = (
            Queries(children, bases, groups, free[added]),
            np.full(len(added), -np.inf),
        )
        may_win = ceiling(queries) > floors if ceiling else slice(None)
        scores[may_win] = run.families.of_queries(queries.part(may_win))
        best[extended], wins = np.maximum(scores, floors), scores > floors
        found.append((extended[wins], scores[wins]))
        return np.column_stack([members[groups], added.astype(np.int8)])

    while len(level) and level.shape[1] + len(required) < constraints.max_parents:
        firsts = range(0, len(level), BASES_AT_ONCE)
        level = np.concatenate([extend(level[first : first + BASES_AT_ONCE]) for first in firsts])

    bits, scores = map(np.concatenate, zip(*found, strict=True))
    masks = (bits[:, None] >> np.arange(len(free)) & 1) @ (1 << free) + (1 << required).sum()
    order = np.argsort(-scores, kind="stable")
    return Undominated(masks[order], scores[order])
