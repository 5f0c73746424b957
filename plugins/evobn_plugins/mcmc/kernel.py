"""The built-in moves, compiled. A chain is a row with an entry of the lists for each variable."""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from evobn.kit import NOBODY, Lists, by_reference, inner_kernel, last_place, subroutine

REDRAW, REVERSE, SWAP, CROSS = range(4)
NEGLIGIBLE = -10.0
"""A draw reads no further than the sets whose log odds against the best possible one are this."""


class Room(NamedTuple):
    """What the kernel works in."""

    children: np.ndarray
    """Those of `v` in the chain at hand are `children[v, :counts[v]]`."""
    counts: np.ndarray
    marks: np.ndarray
    queue: np.ndarray
    search: np.ndarray
    """Three more numbers for each variable, for a search in depth."""
    entries: np.ndarray
    """The sets that a draw chooses among."""
    totals: np.ndarray
    """Their cumulative weights."""
    generator: np.ndarray
    read: np.ndarray
    """How many listed sets have been looked at."""

    @classmethod
    def of(cls, lists: Lists, seed: int) -> "Room":
        """For one thread."""
        size, longest = len(lists.starts) - 1, np.diff(lists.starts).max()
        shapes = size, size, size, (3, size), longest
        return cls(
            np.empty((size, size), np.int16),
            *(np.zeros(shape, np.int64) for shape in shapes),  # type: ignore[call-arg]
            np.zeros(longest),
            np.array([seed], np.uint64),
            np.zeros(1, np.int64),
        )


@inner_kernel
def advance(
    sets: Lists,
    chains: np.ndarray,
    coldness: np.ndarray,
    moves: np.ndarray,
    path: np.ndarray,
    space: Room,
) -> None:
    """Make the moves on a ladder, once for each row of `path`, which gets the coldest chain."""
    lists, room = by_reference(sets), by_reference(space)
    size, parity = chains.shape[1], int(2 * _uniform(room))
    for step in range(len(path)):
        for rung in range(len(chains)):
            chain, beta = chains[rung], coldness[rung]
            for variable in range(size):
                room.counts[variable] = 0
            for variable in range(size):
                _attach(lists, variable, chain[variable], room)
            for move in moves:
                for variable in range(size):
                    if move == REDRAW:
                        _redraw(lists, chain, variable, beta, room)
                    elif move == REVERSE:
                        _reverse(lists, chain, beta, room)
        # Even and odd pairs take turns, so that a graph keeps travelling one way along the ladder.
        for rung in range((step + parity) % 2, len(chains) - 1, 2):
            cold, hot, gap = chains[rung], chains[rung + 1], coldness[rung] - coldness[rung + 1]
            for move in moves:
                if move == SWAP:
                    for variable in range(size):
                        room.queue[variable] = variable
                    _exchange(lists, cold, hot, room.queue, gap, room)
                elif move == CROSS:
                    _cross(lists, cold, hot, gap, room)
        for variable in range(size):
            path[step, variable] = chains[0, variable]


@subroutine
def _redraw(lists: Lists, chain: np.ndarray, child: int, beta: float, room: Room) -> None:
    _, entry = _draw(lists, child, NOBODY, beta, room)
    if entry != chain[child]:
        _detach(lists, child, chain[child], room)
        _attach(lists, child, entry, room)
        chain[child] = entry


@subroutine
def _reverse(lists: Lists, chain: np.ndarray, beta: float, room: Room) -> None:
    child = int(_uniform(room) * len(chain))
    choices = _size(lists, chain[child])
    if not choices:
        return
    parent = np.int64(lists.parents[chain[child], int(_uniform(room) * choices)])
    _detach(lists, child, chain[child], room)
    _detach(lists, parent, chain[parent], room)
    forth, of_parent = _draw(lists, parent, child, beta, room)
    if forth > -inf:
        _attach(lists, parent, of_parent, room)
        rest, of_child = _draw(lists, child, NOBODY, beta, room)
        _detach(lists, parent, of_parent, room)
        back = _draw(lists, child, parent, beta, room)[0]
        _attach(lists, child, chain[child], room)
        back += _draw(lists, parent, NOBODY, beta, room)[0]
        _detach(lists, child, chain[child], room)
        if log(_uniform(room) * _size(lists, of_parent) / choices) < forth + rest - back:
            chain[parent], chain[child] = of_parent, of_child
    _attach(lists, child, chain[child], room)
    _attach(lists, parent, chain[parent], room)


@subroutine
def _draw(lists: Lists, child: int, member: int, beta: float, room: Room) -> tuple[float, int]:
    """The log weight of a child's sets that hold `member` and close no cycle, and one of them."""
    first, end = lists.starts[child], lists.starts[child + 1]
    if member != NOBODY:
        first = end = 0
        for run in range(lists.run_starts[member], lists.run_starts[member + 1]):
            if lists.owners[lists.mentions[lists.runs[run]]] == child:
                first, end = lists.runs[run], lists.runs[run + 1]
                break
    descendants = _mark_descendants(child, room)
    count, total, best = 0, 0.0, -inf
    for place in range(first, end):
        entry = place if member == NOBODY else lists.mentions[place]
        weight = beta * lists.scores[entry]
        if weight < best + NEGLIGIBLE:
            end = place
            break
        if last_place(lists.parents, entry, room.marks, child) < 1:  # no parent is marked
            best = max(best, weight)
            total += exp(weight - best)
            room.entries[count], room.totals[count] = entry, total
            count += 1
    for place in range(descendants):
        room.marks[room.queue[place]] = 0
    room.read[0] += end - first
    chosen, point = 0, _uniform(room) * total
    while chosen < count - 1 and room.totals[chosen] < point:
        chosen += 1
    return best + log(total), room.entries[chosen]


@subroutine
def _mark_descendants(variable: int, room: Room) -> int:
    """They are left in the queue, and their number is returned."""
    room.queue[0], head, tail = variable, 0, 1
    while head < tail:
        parent, head = room.queue[head], head + 1
        for place in range(room.counts[parent]):
            child = room.children[parent, place]
            if not room.marks[child]:
                room.marks[child], room.queue[tail], tail = 1, child, tail + 1
    return tail


@subroutine
def _size(lists: Lists, entry: int) -> int:
    size = 0
    while size < lists.parents.shape[1] and lists.parents[entry, size] >= 0:
        size += 1
    return size


@subroutine
def _attach(lists: Lists, child: int, entry: int, room: Room) -> None:
    for slot in range(_size(lists, entry)):
        parent = lists.parents[entry, slot]
        room.children[parent, room.counts[parent]] = child
        room.counts[parent] += 1


@subroutine
def _detach(lists: Lists, child: int, entry: int, room: Room) -> None:
    for slot in range(_size(lists, entry)):
        parent, place = lists.parents[entry, slot], 0
        while room.children[parent, place] != child:
            place += 1
        room.counts[parent] -= 1
        room.children[parent, place] = room.children[parent, room.counts[parent]]


@subroutine
def _exchange(
    lists: Lists, cold: np.ndarray, hot: np.ndarray, group: np.ndarray, gap: float, room: Room
) -> None:
    """Let two chains swap the parent sets of a group of variables, by Metropolis's rule."""
    gain = 0.0
    for variable in group:
        gain += lists.scores[hot[variable]] - lists.scores[cold[variable]]
    if log(_uniform(room)) < gap * gain:
        for variable in group:
            cold[variable], hot[variable] = hot[variable], cold[variable]


@subroutine
def _cross(lists: Lists, cold: np.ndarray, hot: np.ndarray, gap: float, room: Room) -> None:
    """Offer to exchange each strong component of the graphs' union, as Tarjan's search finds it.

    A variable's mark is its place on the stack, from 1.
    """
    size, width, marks, stack = len(cold), lists.parents.shape[1], room.marks, room.queue
    lowest, tried, came_from = room.search[0], room.search[1], room.search[2]
    height = 0
    for root in range(size):
        variable, came_from[root] = (NOBODY if marks[root] else root), NOBODY
        while variable != NOBODY:
            if not marks[variable]:
                stack[height], height = variable, height + 1
                marks[variable], lowest[variable], tried[variable] = height, height, 0
            slot = tried[variable]
            if slot < 2 * width:
                entry = cold[variable] if slot < width else hot[variable]
                parent = lists.parents[entry, slot if slot < width else slot - width]
                if parent >= 0 and not marks[parent]:
                    came_from[parent], variable = variable, parent
                    continue
                if parent >= 0:
                    lowest[variable] = min(lowest[variable], lowest[parent])
                tried[variable] += 1
                continue
            if lowest[variable] == marks[variable]:
                group, height = stack[marks[variable] - 1 : height], marks[variable] - 1
                if len(group) > 1:  # one variable's sets are better redrawn
                    _exchange(lists, cold, hot, group, gap, room)
                for member in group:
                    lowest[member] = size + 1
            variable = came_from[variable]
    for variable in range(size):
        marks[variable] = 0


@subroutine
def _uniform(room: Room) -> float:
    """Steele, Lea and Flood's SplitMix64."""
    room.generator[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = room.generator[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(11)) / 2.0**53
