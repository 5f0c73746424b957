"""Every parent set that beats all of its subsets. No other can be in an optimal graph."""

from collections.abc import Callable, Iterator
from math import comb

import numpy as np

from evobn.errors import RecipeError
from evobn.graphs.constraints import MOST_SEARCHED_CELLS, Constraints
from evobn.scoring.families import FamilyScores
from evobn.scoring.lists import Entries
from evobn.scoring.neighbourhoods import Sets, families
from evobn.scoring.parent_sets import scored, slabs
from evobn.scoring.seasons import keeps_time
from evobn.statistics.counter import Counter
from evobn.statistics.queries import Queries

MOST_ENUMERATED_VARIABLES = 25
"""Up to so many, a number for every set of variables fits in memory."""

Ceiling = Callable[[Queries], np.ndarray]


def enumerate_sets(
    scores: FamilyScores,
    constraints: Constraints,
    counter: Counter,
    prune: bool = True,
    slack: float = 0.0,
) -> Entries:
    """Each variable's legal parent sets, with their scores.

    Args:
        prune: Leave out the sets that a subset scores as well as.
        slack: Keep those that no subset beats by this much.
    """
    size, ceiling = len(constraints.names), None
    if listed := scores.score.listed:
        return listed.entries.legal(constraints)
    if comb(size - 1, min(constraints.max_parents, size // 2)) > 1 << MOST_ENUMERATED_VARIABLES:
        raise RecipeError(f"{size} variables have too many parent sets. Lower max_parents.")
    # Bounding every family pays only if most are to be weighed.
    if prune and size <= MOST_ENUMERATED_VARIABLES and constraints.max_parents > min(4, size // 4):
        with scores.score.blamed():
            data = counter.data
            is_plain = data.groups is None and not keeps_time(data)
            ceiling = scores.score.ceiling(counter) if is_plain else None
    found = [least := scored(families(constraints.required), scores)]
    for child, floor in enumerate(least.scores):
        found += _of_child(child, floor, scores, constraints, ceiling, prune, slack)
    return Entries.joined(*found)


def _of_child(
    child: int,
    floor: float,
    scores: FamilyScores,
    constraints: Constraints,
    ceiling: Ceiling | None,
    prune: bool,
    slack: float,
) -> Iterator[Entries]:
    """Go through the sets by size, extending each by the variables after its last free member.

    For each set of one size, `best` has the best score of it or any subset, in colex order.
    """
    states, required = constraints.state_counts, np.array(constraints.required.parents[child], int)
    free = np.setdiff1d(np.flatnonzero(constraints.allowed[:, child]), required)
    level, best = np.empty((1, 0), np.int16), np.array([floor if prune else -np.inf])
    while len(level) and (size := level.shape[1]) + len(required) < constraints.max_parents:
        binomials = np.array([[comb(n, k) for n in range(len(free))] for k in range(size + 2)], int)
        following, next_best = [], np.full(comb(len(free), size + 1), -np.inf)
        for part in slabs(len(level), 1 + len(free) // 4):
            members = level[part]
            ranks, less_one = _colex_ranks(members, binomials)
            bases = np.sort(np.column_stack([free[members], np.tile(required, (len(members), 1))]))
            children = np.full(len(bases), child)
            most_states = np.minimum(
                MOST_SEARCHED_CELLS / states[child] / states[bases].prod(axis=1),
                scores.most_added_states(children, bases, best[ranks] - slack),
            )
            is_later = np.arange(len(free)) > members.max(axis=1, initial=-1)[:, None]
            groups, added = np.nonzero(is_later & (states[free] <= most_states[:, None]))
            floors = best[ranks[groups]]
            for rest in less_one.T:
                np.maximum(floors, best[rest[groups] + binomials[size, added]], out=floors)

            queries, bars = Queries(children, bases, groups, free[added]), floors - slack
            values, may_win = bars.copy(), ceiling(queries) > bars if ceiling else slice(None)
            values[may_win] = scores.of_queries(queries.part(may_win))
            if prune:
                next_best[ranks[groups] + binomials[size + 1, added]] = np.maximum(values, floors)
            yield Entries(*Sets.of(*queries.part(wins := values > bars).arrays()), values[wins])
            following.append(np.column_stack([members[groups], added.astype(np.int16)]))
        level, best = np.concatenate(following), next_best


def _colex_ranks(members: np.ndarray, binomials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each set's rank among those of its size, and its ranks without each of its members."""
    slots = np.arange(members.shape[1])
    in_place, shifted = binomials[slots + 1, members], binomials[slots, members]
    before = in_place.cumsum(axis=1) - in_place
    after = shifted.sum(axis=1, keepdims=True) - shifted.cumsum(axis=1)
    return in_place.sum(axis=1), before + after
