"""Searches for parent sets that adding one paying parent in each generation would miss."""

import numpy as np

from evobn.graphs.constraints import Constraints
from evobn.parallel import thread_map
from evobn.scoring.families import FamilyScores
from evobn.scoring.lists import GRID, Entries, Lists, first_places
from evobn.scoring.neighbourhoods import Sets, families, less_one, ranks_among_equals
from evobn.scoring.parent_sets import extensions, scored, slabs

DEFICIT = 1.4
"""A set stays in the beam while it loses no more than this many useless parents would."""
MOST_LEVELS = 6


def beam_search(
    children: np.ndarray, width: int, scores: FamilyScores, constraints: Constraints
) -> list[Entries]:
    """Add parents one at a time from those that do not pay alone, keeping the best few sets.

    It finds the families in which several rare conditions must hold at once, as in a noisy AND.
    """

    def search(part: slice) -> list[Entries]:
        searched = children[part]
        beam = scored(families(constraints.required).part(searched), scores)
        values = scores.extensions_of(*beam.sets, constraints)
        is_faint = np.isfinite(values) & (values <= beam.scores[:, None])
        losses = np.sort(np.where(is_faint, beam.scores[:, None] - values, np.inf))
        usual = losses[np.arange(len(searched)), is_faint.sum(axis=1) // 2]
        floors, found = beam.scores - DEFICIT * usual, []
        values[~is_faint] = -np.inf
        for _ in range(MOST_LEVELS):
            beam = _best(beam, values, floors[np.searchsorted(searched, beam.owners)], width)
            if not len(beam.owners):
                break
            found.append(beam)
            among = is_faint[np.searchsorted(searched, beam.owners)]
            values = scores.extensions_of(*beam.sets, constraints, beam.scores, among)
        return found

    parts = slabs(len(children), width * len(constraints.names))
    return [entries for found in thread_map(search, parts, scores.threads) for entries in found]


def _best(bases: Entries, values: np.ndarray, floors: np.ndarray, width: int) -> Entries:
    """For each child, the best few distinct extensions above its floor."""
    entries = bases.extended(values, values > floors[:, None])
    entries = entries.part(first_places(entries.sets))
    entries = entries.part(np.lexsort((-entries.scores.round(6), entries.owners)))
    return entries.part(ranks_among_equals(entries.owners) < width)


def trio_search(
    members: np.ndarray, lists: Lists, scores: FamilyScores, constraints: Constraints
) -> list[Entries]:
    """Try every three of these variables, which finds those that tell nothing apart, as in XOR.

    Such a trio shows from any of its members, so it is tried once if all its arcs are allowed.
    """
    allowed, is_single = constraints.allowed.copy(), (lists.parents >= 0).sum(axis=1) == 1
    known = lists.parents[is_single, 0], lists.owners[is_single]
    allowed[known] = allowed[known[::-1]] = False
    is_member = np.isin(np.arange(len(allowed)), members)
    among_members = allowed & is_member & is_member[:, None]
    is_mutual = among_members & among_members.T
    parents, children = np.nonzero(among_members & ~np.triu(is_mutual))
    bases = scored(Sets(children, parents[:, None]).legal(constraints), scores)
    bases = bases.part(np.isfinite(bases.scores))

    def later(part: slice) -> np.ndarray:
        child, parent = bases.owners[part], bases.parents[part, 0]
        is_free = is_mutual[child] & is_mutual[parent] & is_mutual[child, parent][:, None]
        return among_members.T[child] & (~is_free | (np.arange(len(allowed)) > parent[:, None]))

    return extensions(bases, later, scores, constraints)


def grow_shrink(
    sets: Sets, pools: np.ndarray, scores: FamilyScores, constraints: Constraints
) -> list[Entries]:
    """Where each set ends when it takes the best parents that its row of `pools` marks."""
    found = []
    for part in slabs(*pools.shape):
        grown = _grown(scored(sets.part(part), scores), pools[part], scores, constraints)
        found += [grown, *_shrunk(grown, scores, constraints)]
    return found


def _grown(
    growing: Entries, pools: np.ndarray, scores: FamilyScores, constraints: Constraints
) -> Entries:
    ended = []
    while len(growing.owners):
        values = scores.extensions_of(*growing.sets, constraints, growing.scores, pools)
        added, best = values.argmax(axis=1), values.max(axis=1)
        gains = best > growing.scores + 1 / GRID
        ended.append(growing.part(~gains))
        larger = Sets.of(growing.owners[gains], np.column_stack([growing.parents, added])[gains])
        growing, pools = Entries(*larger, best[gains]), pools[gains]
    return Entries.joined(*ended)


def _shrunk(shrinking: Entries, scores: FamilyScores, constraints: Constraints) -> list[Entries]:
    steps = []
    while len(sources := np.nonzero(shrinking.parents >= 0)[0]):
        smaller = scored(less_one(shrinking.sets)[0], scores)
        gains = np.where(constraints.admit(*smaller.sets), smaller.scores, -np.inf)
        with np.errstate(invalid="ignore"):  # both may be ruled out
            gains -= shrinking.scores[sources]
        order = np.lexsort((-gains, sources))
        best = order[np.unique(sources[order], return_index=True)[1]]
        steps.append(shrinking := smaller.part(best[gains[best] > 0]))
    return steps
