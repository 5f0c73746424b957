"""Iterated local search over orderings, by insertion moves. It only reads the parent sets."""

from typing import NamedTuple

import numpy as np

from evobn.kit import (
    Lists,
    best_entries,
    best_entry,
    by_reference,
    inner_kernel,
    last_place,
    subroutine,
)

TOLERANCE = 1e-4
"""A smaller gain is rounding."""
KICKED = 4
"""The most variables that one kick moves."""


class Walk(NamedTuple):
    """An ordering under way, and room to weigh its moves."""

    order: np.ndarray
    places: np.ndarray
    """The inverse of `order`."""
    choices: np.ndarray
    """Each variable's best entry among those whose parents all precede it."""
    active: np.ndarray
    """Don't-look bits, inverted: who may have a better place. A spare entry takes the padding."""
    gains: np.ndarray
    """What the variable last weighed would gain at each place."""
    then: np.ndarray
    """The entry that the variable at each place would choose once passed; -1 if the same."""
    seed: np.ndarray
    read: np.ndarray
    """Its one entry counts the listed sets that have been read."""


def new_walk(lists: Lists, order: np.ndarray, seed: int) -> Walk:
    """Begin at `order`."""
    size, (seeds, read) = len(order), np.array([[seed], [0]])
    room = np.ones(size + 1, np.bool_), np.empty(size), np.empty(size, np.int64)
    return Walk(order.copy(), np.argsort(order), best_entries(lists, order), *room, seeds, read)


def climb(lists: Lists, walk: Walk, scans: int) -> np.ndarray:
    """Climb to a summit, then kick it and climb again, for `scans` scans of a variable's moves."""
    order, places, choices = np.empty((3, len(walk.order)), np.int64)
    _iterate(lists, walk, scans, (order, places, choices))
    return order


@inner_kernel
def _iterate(sets: Lists, start: Walk, scans: int, summit: tuple[np.ndarray, ...]) -> None:
    """`summit` keeps the order, places and choices that the walk falls back to."""
    lists, walk = by_reference(sets), by_reference(start)
    _local_search(lists, walk, 4 * scans + len(walk.order))
    order, places, choices = summit
    is_kept = True
    while True:
        if is_kept:
            for v in range(len(order)):
                order[v], places[v], choices[v] = walk.order[v], walk.places[v], walk.choices[v]
        else:
            for v in range(len(order)):
                walk.order[v], walk.places[v], walk.choices[v] = order[v], places[v], choices[v]
        if scans <= 0:
            return
        lost = _kick(lists, walk)
        regained, spent = _local_search(lists, walk, scans)
        scans, is_kept = scans - spent - 1, lost + regained > -TOLERANCE


@subroutine
def _local_search(lists: Lists, walk: Walk, most_scans: int) -> tuple[float, int]:
    """Move active variables to their best places until none is left. Return gain and scans."""
    size, gained, unimproved, scans = len(walk.order), 0.0, 0, 0
    mover = _below(size, walk.seed)
    while unimproved < size and scans < most_scans:
        mover, unimproved = mover + 1 if mover + 1 < size else 0, unimproved + 1
        if walk.active[mover]:
            weigh_moves(lists, walk, mover, 0.0)
            target = _any_best(walk.gains, walk.seed)
            is_gain = walk.gains[target] > TOLERANCE
            _move(lists, walk, mover, target, is_gain)
            walk.active[mover] = False
            gained, scans = gained + walk.gains[target], scans + 1
            unimproved = 0 if is_gain else unimproved
    return gained, scans


@subroutine
def _kick(lists: Lists, walk: Walk) -> float:
    """Move a few related variables to random places. Return the gain, which is seldom positive."""
    gained, mover = 0.0, _below(len(walk.order), walk.seed)
    for _ in range(1 + _below(KICKED, walk.seed)):
        weigh_moves(lists, walk, mover, np.inf)
        target = _below(len(walk.order), walk.seed)
        if walk.gains[target] > -np.inf:
            gained += walk.gains[target]
            _move(lists, walk, mover, target, True)
        length = lists.starts[mover + 1] - lists.starts[mover]
        good_set = lists.parents[lists.starts[mover] + _below(min(length, 8), walk.seed)]
        count = 0
        for parent in good_set:
            count += parent >= 0
        if count:
            mover = good_set[_below(count, walk.seed)]
    return gained


@subroutine
def weigh_moves(lists: Lists, walk: Walk, mover: int, loss_bound: float) -> None:
    """Fill `walk.gains` and `walk.then`. A place sure to lose too much may get -inf."""
    gains, here = walk.gains, walk.places[mover]
    for place in range(len(gains)):
        gains[place], walk.then[place] = 0.0, -1
    # First the gain of each single step, then their running sums outwards from here.
    on_the_left = _weigh_others(lists, walk, mover)
    _weigh_mover(lists, walk, mover, on_the_left + loss_bound + TOLERANCE)
    total = 0.0
    for place in range(here + 1, len(gains)):
        total = gains[np.uint64(place)] = total + gains[np.uint64(place)]
    total = 0.0
    for place in range(here - 1, -1, -1):
        total = gains[np.uint64(place)] = total + gains[np.uint64(place)]


@subroutine
def _weigh_others(lists: Lists, walk: Walk, mover: int) -> float:
    """Those passed gain the mover as a parent, or lose it. Return what those on its left gain."""
    parents, places, on_the_left, read = lists.parents, walk.places, 0.0, 0
    for run in range(lists.run_starts[mover], lists.run_starts[mover + 1]):
        other = lists.owners[lists.mentions[lists.runs[run]]]
        there, held, entry = places[other], walk.choices[other], -1
        if there < places[mover]:
            for mention in lists.mentions[lists.runs[run] : lists.runs[run + 1]]:
                if mention > held:
                    break
                read += 1
                if last_place(parents, np.int64(mention), places, mover) < there:
                    entry = mention
                    on_the_left += lists.scores[entry] - lists.scores[held]
                    break
        elif _has_parent(parents, held, mover):
            entry, end = held, lists.starts[other + 1]
            while entry < end and (
                _has_parent(parents, entry, mover)
                or last_place(parents, entry, places, mover) > there
            ):
                entry += 1
            read += entry - held
            if entry == end:  # the arc is required
                walk.gains[there], entry = -np.inf, -1
        if entry >= 0:
            walk.then[there] = entry
            walk.gains[there] += lists.scores[entry] - lists.scores[held]
    walk.read[0] += read
    return on_the_left


@subroutine
def _weigh_mover(lists: Lists, walk: Walk, mover: int, loss_bound: float) -> None:
    """Going right, the mover comes within reach of better sets. Going left, it loses its own."""
    parents, scores, places, gains = lists.parents, lists.scores, walk.places, walk.gains
    chosen, nearest = walk.choices[mover], len(places)
    for entry in range(lists.starts[mover], chosen):
        needed = last_place(parents, entry, places, mover)
        if needed < nearest:
            gains[needed] += scores[entry] - scores[chosen]
            if nearest < len(places):
                gains[nearest] -= scores[entry] - scores[chosen]
            nearest = needed

    walk.read[0] += 1 + chosen - lists.starts[mover]
    held, barrier = chosen, last_place(parents, chosen, places, mover)
    for entry in range(chosen + 1, lists.starts[mover + 1]):
        if barrier < 0 or scores[chosen] - scores[entry] > loss_bound:
            break
        walk.read[0] += 1
        needed = last_place(parents, entry, places, mover)
        if needed < barrier:
            gains[barrier] += scores[entry] - scores[held]
            held, barrier = entry, needed
    if barrier >= 0:
        gains[barrier] = -np.inf


@subroutine
def _any_best(gains: np.ndarray, seed: np.ndarray) -> int:
    """One of the best places, at random, because drifting among equals opens new moves."""
    best, ties = 0.0, 0
    for place in range(len(gains)):
        if gains[place] > best:
            best = gains[place]
    for place in range(len(gains)):
        ties += gains[place] > best - TOLERANCE / 4
    place, ties = -1, _below(ties, seed)
    while ties >= 0:
        place += 1
        ties -= gains[np.uint64(place)] > best - TOLERANCE / 4
    return place


@subroutine
def _move(lists: Lists, walk: Walk, mover: int, target: int, activates: bool) -> None:
    """Carry out the move just weighed. If it `activates`, look again at those it concerns."""
    order, places = walk.order, walk.places
    step = 1 if target > places[mover] else -1
    for place in range(places[mover], target, step):
        passed = order[np.uint64(place)] = order[np.uint64(place + step)]
        places[np.uint64(passed)] = place
        if walk.then[np.uint64(place + step)] >= 0:
            _choose(lists, walk, passed, walk.then[place + step], activates)
    order[target], places[mover] = mover, target
    _choose(lists, walk, mover, best_entry(lists, mover, places), activates)


@subroutine
def _choose(lists: Lists, walk: Walk, variable: int, entry: int, activates: bool) -> None:
    if activates:
        walk.active[variable] = True
        for slot in range(lists.parents.shape[1]):
            walk.active[lists.parents[walk.choices[variable], slot]] = True
            walk.active[lists.parents[entry, slot]] = True
    walk.choices[variable] = entry


@subroutine
def _has_parent(parents: np.ndarray, entry: int, variable: int) -> bool:
    for slot in range(parents.shape[1]):  # noqa: SIM110 (Numba has no `any` of a generator)
        if parents[np.uint64(entry), slot] == variable:
            return True
    return False


@subroutine
def _below(limit: int, seed: np.ndarray) -> int:
    """A random integer from a linear congruential generator, whose state is `seed[0]`."""
    seed[0] = seed[0] * 6364136223846793005 + 1442695040888963407
    return ((seed[0] >> 33) & 0x7FFFFFFF) * limit >> 31
