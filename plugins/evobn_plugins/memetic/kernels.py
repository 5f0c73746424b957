"""Local search over orderings. The kernels only read lists of scored parent sets."""

from typing import NamedTuple

import numpy as np
from numba import njit

from evobn_plugins.memetic.lists import Lists

TOLERANCE = 1e-4
"""A smaller gain is rounding."""


class Walk(NamedTuple):
    """An ordering under way."""

    order: np.ndarray
    places: np.ndarray
    """The inverse of `order`, with a last entry of -1 so that padding precedes everything."""
    choices: np.ndarray
    """Each variable's best entry among those whose parents all precede it."""


@njit(cache=True, nogil=True, inline="always")
def _last_place(parents: np.ndarray, entry: int, places: np.ndarray, ignored: int) -> int:
    """The place of an entry's latest parent."""
    last = -1
    for slot in range(parents.shape[1]):
        parent = parents[np.uint64(entry), slot]
        if parent < 0:
            break
        if parent != ignored:
            last = max(last, places[np.uint64(parent)])
    return last


@njit(cache=True, nogil=True, inline="always")
def _has_parent(parents: np.ndarray, entry: int, variable: int) -> bool:
    found = False
    for slot in range(parents.shape[1]):
        found |= parents[np.uint64(entry), slot] == variable
    return found


@njit(cache=True, nogil=True)
def start_walk(lists: Lists, order: np.ndarray) -> Walk:
    """Give each variable its best parents among those that precede it in `order`."""
    places, choices = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    for place in range(len(order)):
        places[order[place]] = place
    for variable in range(len(order)):
        entry = lists.starts[variable]
        while _last_place(lists.parents, entry, places, -1) >= places[variable]:
            entry += 1
        choices[variable] = entry
    return Walk(order.copy(), places, choices)


@njit(cache=True, nogil=True)
def _weigh_moves(lists: Lists, walk: Walk, mover: int, steps: np.ndarray, then: np.ndarray) -> None:
    """Find what `mover` gains by passing the variable at each place, on its way there.

    `then[place]` becomes the entry that the passed variable would choose, or -1 if it keeps its own.
    """
    parents, scores, places, choices = lists.parents, lists.scores, walk.places, walk.choices
    here, own = places[mover], choices[mover]
    steps[:], then[:] = 0.0, -1

    # Going right, the mover comes within reach of better parent sets.
    nearest = len(places)
    for entry in range(lists.starts[mover], own):
        needed = _last_place(parents, entry, places, -1)
        if needed < nearest:
            steps[needed] += scores[entry] - scores[own]
            if nearest < len(places):
                steps[nearest] -= scores[entry] - scores[own]
            nearest = needed

    # Going left, it loses them one after another.
    held, barrier = own, _last_place(parents, own, places, -1)
    for entry in range(own + 1, lists.starts[mover + 1]):
        if barrier < 0:
            break
        needed = _last_place(parents, entry, places, -1)
        if needed < barrier:
            steps[barrier] += scores[entry] - scores[held]
            held, barrier = entry, needed
    if barrier >= 0:
        steps[barrier] = -np.inf  # a required parent

    # Those that it passes gain it as a parent, or lose it.
    for mention in range(lists.mention_starts[mover], lists.mention_starts[mover + 1]):
        entry = lists.mentions[np.uint64(mention)]
        other = np.uint64(lists.owners[np.uint64(entry)])
        if entry > choices[other]:
            continue
        there = places[other]
        if entry == choices[other]:
            end = lists.starts[lists.owners[entry] + 1]
            while entry < end and (
                _has_parent(parents, entry, mover)
                or _last_place(parents, entry, places, -1) >= there
            ):
                entry += 1
            then[there] = entry
            steps[there] += scores[entry] - scores[choices[other]] if entry < end else -np.inf
        elif (
            there < here and then[there] < 0 and _last_place(parents, entry, places, mover) < there
        ):
            then[there] = entry
            steps[there] += scores[entry] - scores[choices[other]]


@njit(cache=True, nogil=True)
def _accumulate(steps: np.ndarray, here: int) -> None:
    """Turn the gain of each step into the gain of moving all the way from `here`."""
    for place in range(here + 1, len(steps)):
        steps[np.uint64(place)] += steps[np.uint64(place - 1)]
    for place in range(here - 1, -1, -1):
        steps[np.uint64(place)] += steps[np.uint64(place + 1)]


@njit(cache=True, nogil=True)
def _move(
    lists: Lists, walk: Walk, mover: int, target: int, then: np.ndarray, restless: np.ndarray
) -> None:
    """Carry out a move, and mark the variables that should now look for a better place."""
    order, places, choices = walk
    direction = 1 if target > places[mover] else -1
    for place in range(places[mover], target, direction):
        passed = order[place] = order[place + direction]
        places[passed] = place
        if then[place + direction] >= 0:
            _choose(lists.parents, choices, passed, then[place + direction], restless)
    order[target], places[mover] = mover, target
    entry = lists.starts[mover]
    while _last_place(lists.parents, entry, places, -1) >= target:
        entry += 1
    _choose(lists.parents, choices, mover, entry, restless)


@njit(cache=True, nogil=True, inline="always")
def _choose(
    parents: np.ndarray, choices: np.ndarray, variable: int, entry: int, restless: np.ndarray
) -> None:
    restless[variable] = True
    for slot in range(parents.shape[1]):
        restless[parents[choices[variable], slot]] = restless[parents[entry, slot]] = True
    choices[variable] = entry


@njit(cache=True, nogil=True, inline="always")
def _below(limit: int, seed: np.ndarray) -> int:
    """A random integer from a linear congruential generator, whose state is `seed[0]`."""
    seed[0] = seed[0] * 6364136223846793005 + 1442695040888963407
    return int(((seed[0] >> 33) & 0x7FFFFFFF) * limit >> 31)


@njit(cache=True, nogil=True)
def _settle(
    lists: Lists,
    walk: Walk,
    restless: np.ndarray,
    steps: np.ndarray,
    then: np.ndarray,
    seed: np.ndarray,
) -> float:
    """Move restless variables to their best places until none is left. Return the gain."""
    size, gained, calm = len(walk.order), 0.0, 0
    mover = _below(size, seed)
    while calm < size:
        mover, calm = mover + 1 if mover + 1 < size else 0, calm + 1
        if not restless[mover]:
            continue
        _weigh_moves(lists, walk, mover, steps, then)
        _accumulate(steps, walk.places[mover])
        best, ties = 0.0, 0
        for gain in steps:
            best = max(best, gain)
        for gain in steps:
            ties += gain > best - TOLERANCE / 4
        # Any of the equally good places will do, and drifting among them opens new moves.
        target, ties = -1, _below(ties, seed)
        while ties >= 0:
            target += 1
            ties -= steps[target] > best - TOLERANCE / 4
        if best > TOLERANCE:
            _move(lists, walk, mover, target, then, restless)
            calm = 0
        else:
            _move(lists, walk, mover, target, then, np.empty(len(restless), np.bool_))
        gained += steps[target]
        restless[mover] = False
    return gained


@njit(cache=True, nogil=True)
def climb(
    lists: Lists, order: np.ndarray, kicks: int, seed: np.ndarray, strength: int
) -> np.ndarray:
    """Climb to a summit, then try `kicks` times to reach a higher one from a disturbed copy."""
    size = len(order)
    walk, best = start_walk(lists, order), start_walk(lists, order)
    restless, steps, then = np.ones(size + 1, np.bool_), np.empty(size), np.empty(size, np.int64)
    for kick in range(kicks + 1):
        gained, mover = 0.0, _below(size, seed)
        for _ in range(1 + _below(strength, seed) if kick else 0):
            _weigh_moves(lists, walk, mover, steps, then)
            _accumulate(steps, walk.places[mover])
            target = _below(size, seed)
            if steps[target] > -np.inf:
                gained += steps[target]
                _move(lists, walk, mover, target, then, restless)
            mover = _relative(lists, mover, seed)
        gained += _settle(lists, walk, restless, steps, then, seed)
        winner, loser = (walk, best) if gained > -TOLERANCE or not kick else (best, walk)
        for v in range(size):
            loser.order[v], loser.places[v] = winner.order[v], winner.places[v]
            loser.choices[v] = winner.choices[v]
    return best.order


@njit(cache=True, nogil=True)
def _relative(lists: Lists, variable: int, seed: np.ndarray) -> int:
    """A parent from one of the variable's best sets, or itself if that set is empty."""
    length = lists.starts[variable + 1] - lists.starts[variable]
    entry = lists.starts[variable] + _below(min(length, 8), seed)
    count = 0
    for slot in range(lists.parents.shape[1]):
        count += lists.parents[entry, slot] >= 0
    return int(lists.parents[entry, _below(count, seed)]) if count else variable
