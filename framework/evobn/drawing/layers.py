"""Sugiyama's method: nodes in layers, ordered so that few arcs cross, and lined up."""

import heapq
import random
from bisect import bisect, insort
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import inf

from evobn.graphs.dag import Arc

MOST_BENDS = 6000
"""Past this, the longest arcs are drawn straight, so that a dense graph is laid out quickly too."""
EFFORT = 8000
"""About how many times nodes are visited in the search for an order with few crossings."""


class Layers:
    """A connected graph in layers. A long arc has a bend, a node of its own, in each layer."""

    def __init__(self, size: int, arcs: Sequence[Arc]) -> None:
        self.rank = _ranks(size, arcs)
        self.above: list[list[int]] = [[] for _ in range(size)]
        self.below: list[list[int]] = [[] for _ in range(size)]
        self.paths = {
            arc: self._path(arc, size + MOST_BENDS)
            for arc in sorted(arcs, key=lambda arc: abs(self.rank[arc[0]] - self.rank[arc[1]]))
        }
        """The nodes along each arc, from the top down."""
        self.rows: list[list[int]] = [[] for _ in range(max(self.rank) + 1)]
        for node, rank in enumerate(self.rank):
            self.rows[rank].append(node)
        self._untangle()

    def lined_up(self, breadths: Sequence[float]) -> list[float]:
        """Each node's place along its layer: as near its neighbours as the breadths allow."""
        places = [0.0] * len(self.rank)
        neighbours = [above + below for above, below in zip(self.above, self.below, strict=True)]
        for sweep in range(self._sweeps(most=24)):
            for row in self.rows[:: -1 if sweep % 2 else 1]:
                wanted = [_mean(places, neighbours[node], places[node]) for node in row]
                spaced = _spaced(wanted, [breadths[node] for node in row])
                for node, place in zip(row, spaced, strict=True):
                    places[node] = place
        self._straighten(places, breadths)
        return places

    def _straighten(self, places: list[float], breadths: Sequence[float]) -> None:
        """Move the bends of each long arc into as few straight runs as their neighbours permit."""
        left = {b: a for row in self.rows for a, b in pairwise(row)}
        right = {a: b for b, a in left.items()}

        def limit(bend: int, beside: dict[int, int], side: int) -> float:
            if (other := beside.get(bend)) is None:
                return side * inf
            return places[other] - side * (breadths[other] + breadths[bend]) / 2

        for _, *bends, bottom in [*self.paths.values()] * 2:
            runs: list[tuple[list[int], float, float]] = []
            for bend in reversed(bends):
                run: list[int] = []
                low, high = limit(bend, left, -1), limit(bend, right, 1)
                if runs and max(low, runs[-1][1]) <= min(high, runs[-1][2]):
                    run, lowest, highest = runs.pop()
                    low, high = max(low, lowest), min(high, highest)
                run.append(bend)
                runs.append((run, low, high))
            place = places[bottom]
            for run, low, high in runs:
                place = min(max(place, low), high)
                for bend in run:
                    places[bend] = place

    def _sweeps(self, most: int) -> int:
        return min(max(EFFORT // len(self.rank), 8), most, 2 * len(self.rank))

    def _path(self, arc: Arc, most_nodes: int) -> list[int]:
        top, bottom = sorted(arc, key=self.rank.__getitem__)
        ranks = range(self.rank[top] + 1, self.rank[bottom])
        if ranks and len(self.rank) + len(ranks) > most_nodes:
            return [top, bottom]
        path = [top, *range(len(self.rank), len(self.rank) + len(ranks)), bottom]
        self.rank += ranks
        self.above += [[] for _ in ranks]
        self.below += [[] for _ in ranks]
        for upper, lower in pairwise(path):
            self.below[upper].append(lower)
            self.above[lower].append(upper)
        return path

    def _untangle(self) -> None:
        """Sort each layer by its neighbours' mean place, down and up, from several starts."""
        rng = random.Random(0)
        places = [0.0] * len(self.rank)
        best, fewest = self.rows, inf
        for sweep in range(self._sweeps(most=160)):
            if sweep % 8 == 0:
                places = [rng.random() for _ in places]
            neighbours = self.below if sweep % 2 else self.above
            for row in self.rows[:: -1 if sweep % 2 else 1]:
                row.sort(key=lambda node: _mean(places, neighbours[node], places[node]))
                for place, node in enumerate(row):
                    places[node] = (place + 0.5) / len(row)
            if sweep % 4 == 3:
                self._swap_neighbours(places)
            if (crossings := self._crossings(places)) < fewest:
                best, fewest = [list(row) for row in self.rows], crossings
            if not fewest:
                break
        self.rows = best

    def _swap_neighbours(self, places: list[float]) -> None:
        """Exchange nodes that stand side by side, wherever no more arcs then cross."""
        for row in self.rows * 2:
            for place in range(len(row) - 1):
                a, b = row[place : place + 2]
                gain = sum(
                    (places[of_a] > places[of_b]) - (places[of_a] < places[of_b])
                    for side in (self.above, self.below)
                    for of_a in side[a]
                    for of_b in side[b]
                )
                if gain >= 0:
                    row[place : place + 2] = b, a
                    places[a], places[b] = places[b], places[a]

    def _crossings(self, places: Sequence[float]) -> int:
        crossings = 0
        for row in self.rows:
            ends: list[float] = []
            for node in row:
                for end in sorted(places[lower] for lower in self.below[node]):
                    crossings += len(ends) - bisect(ends, end)
                    insort(ends, end)
        return crossings


def _ranks(size: int, arcs: Sequence[Arc]) -> list[int]:
    """Put each node below its parents, and then shorten the arcs."""
    turn = _turns(size, arcs)
    parents: list[list[int]] = [[] for _ in range(size)]
    children: list[list[int]] = [[] for _ in range(size)]
    for parent, child in (sorted(arc, key=turn.__getitem__) for arc in arcs):
        parents[child].append(parent)
        children[parent].append(child)
    ranks = [0] * size
    for node in turn:
        ranks[node] = max((ranks[parent] + 1 for parent in parents[node]), default=0)
    for node in reversed(turn):
        if children[node] and len(children[node]) >= len(parents[node]):
            ranks[node] = min(ranks[child] for child in children[node]) - 1
    _pull_together(ranks, parents, children)
    top = min(ranks)
    return [rank - top for rank in ranks]


def _pull_together(ranks: list[int], parents: list[list[int]], children: list[list[int]]) -> None:
    """Slide the smallest group of nodes the way most of its arcs pull, until it meets another."""
    groups = [[node] for node in range(len(ranks))]
    queue = [(1, node) for node in range(len(ranks))]
    while (entry := heapq.heappop(queue))[0] < len(ranks):
        size, first = entry
        group = groups[first]
        if len(group) != size:
            continue
        up, down = (
            [
                (abs(ranks[other] - ranks[node]) - 1, other)
                for node in group
                for other in neighbours[node]
                if groups[other] is not group
            ]
            for neighbours in (parents, children)
        )
        is_down = len(down) > len(up) or (len(down) == len(up) and min(down) < min(up))
        slack, other = min(down if is_down else up)
        for node in group:
            ranks[node] += slack if is_down else -slack
            groups[node] = groups[other]
        groups[other] += group
        heapq.heappush(queue, (len(groups[other]), other))


def _turns(size: int, arcs: Iterable[Arc]) -> dict[int, int]:
    """A topological order, which goes against a few arcs if they form cycles, as two graphs may."""
    waits_for = [0] * size
    children: list[list[int]] = [[] for _ in range(size)]
    for parent, child in arcs:
        waits_for[child] += 1
        children[parent].append(child)
    queue = sorted(zip(waits_for, range(size), strict=True))
    turns: dict[int, int] = {}
    while queue:
        _, node = heapq.heappop(queue)
        if node not in turns:
            turns[node] = len(turns)
            for child in children[node]:
                waits_for[child] -= 1
                heapq.heappush(queue, (waits_for[child], child))
    return turns


def _mean(places: Sequence[float], nodes: Sequence[int], otherwise: float) -> float:
    return sum(map(places.__getitem__, nodes)) / len(nodes) if nodes else otherwise


def _spaced(wanted: Sequence[float], breadths: Sequence[float]) -> list[float]:
    """The nearest places that keep the order and do not overlap, by pooling adjacent violators."""
    offsets = [end - own / 2 for end, own in zip(accumulate(breadths), breadths, strict=True)]
    pools: list[tuple[float, int]] = []
    for place, offset in zip(wanted, offsets, strict=True):
        mean, count = place - offset, 1
        while pools and pools[-1][0] > mean:
            other, more = pools.pop()
            mean, count = (mean * count + other * more) / (count + more), count + more
        pools.append((mean, count))
    shifts = (mean for mean, count in pools for _ in range(count))
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]
