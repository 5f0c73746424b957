"""Dor and Tarsi's extension of a partly directed graph to an acyclic one."""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from math import inf

from evobn.graphs.dag import Arc


def sinks_first(
    parents: Sequence[set[int]], undirected: Sequence[set[int]], preferred: set[Arc]
) -> Iterator[int]:
    """An order, children first, that makes no new collider or, if there is none such, few.

    Among equals, it takes the variable that overturns the fewest `preferred` arcs.
    """
    left = {node: parents[node] | undirected[node] for node in range(len(parents))}
    for child, own in enumerate(parents):
        for parent in own:
            left[parent].add(child)

    def harm(node: int) -> tuple[float, int, int]:
        around, free = left[node], left[node] & undirected[node]
        has_children = around - free - parents[node]
        colliders = inf if has_children else sum(len(around - left[v]) - 1 for v in free)
        return colliders, sum((node, other) in preferred for other in free), node

    harms = {node: harm(node) for node in left}
    queue = list(harms.values())
    heapify(queue)
    while left:
        *_, node = entry = heappop(queue)
        if node in left and entry == harms[node]:
            yield node
            around = left.pop(node)
            for other in around:
                left[other].discard(node)
            for other in around:
                harms[other] = harm(other)
                heappush(queue, harms[other])
