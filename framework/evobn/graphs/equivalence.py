"""Partly directed graphs, and the equivalence class of a DAG."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from heapq import heapify, heappop, heappush
from itertools import combinations
from math import inf

from evobn.errors import GraphError
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Dag, Parents, including, leads_to


class Pdag:
    """A partly directed graph. It starts undirected, and is oriented in place.

    Args:
        edges: Pairs of variables, each of which becomes an undirected edge.
    """

    def __init__(self, size: int, edges: Iterable[Arc]) -> None:
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.undirected: list[set[int]] = [set() for _ in range(size)]
        for a, b in edges:
            self.undirected[a].add(b)
            self.undirected[b].add(a)
        self.adjacent = [frozenset(neighbours) for neighbours in self.undirected]

    @classmethod
    def from_arcs(cls, size: int, arcs: Iterable[Arc]) -> Pdag:
        """Build one in which two opposite arcs are an undirected edge."""
        given = set(arcs)
        for a, b in given:
            if a == b or a not in range(size) or b not in range(size):
                raise GraphError(f"{(a, b)} does not join two of the variables 0 to {size - 1}.")
        pdag = cls(size, given)
        for parent, child in given:
            if (child, parent) not in given:
                pdag.orient(parent, child)
        return pdag

    @property
    def arcs(self) -> list[Arc]:
        """Every arc, with an undirected edge as two."""
        pairs = enumerate(zip(self.parents, self.undirected, strict=True))
        return [(a, b) for b, (parents, others) in pairs for a in sorted(parents | others)]

    def orient(self, parent: int, child: int) -> None:
        """Direct an edge."""
        self.undirected[parent].discard(child)
        self.undirected[child].discard(parent)
        self.parents[child].add(parent)

    def orient_by(self, constraints: Constraints) -> None:
        """Direct each edge that the user's knowledge allows one way only."""
        for a, b in self.arcs:
            if a in self.undirected[b] and constraints.allowed[a, b] > constraints.allowed[b, a]:
                self.orient(a, b)

    def propagate(self, permitted: Callable[[int, int], bool] = lambda _a, _b: True) -> None:
        """Direct every edge that Meek's rules compel, where `permitted(parent, child)` agrees."""
        changed = True
        while changed:
            changed = False
            for a, neighbours in enumerate(self.undirected):
                for b in sorted(neighbours):
                    if self.obstacle(a, b) and permitted(a, b):
                        self.orient(a, b)
                        changed = True

    def can_orient(self, parent: int, child: int, constraints: Constraints) -> bool:
        """Whether the constraints allow that direction, and it closes no cycle."""
        may_join = constraints.may_join(parent, child, tuple(self.parents[child]))
        return may_join and not leads_to(self.parents, child, [parent])

    def to_dag(self, constraints: Constraints | None = None, ranking: Sequence[Arc] = ()) -> Dag:
        """Direct the undirected edges so as to make no new collider, where that can be done.

        `ranking` lists edges strongest first, each turned the way to take if either will do.
        An edge that fits the constraints neither way is left out, the weaker before the stronger.
        """
        size = len(self.parents)
        constraints = constraints or Constraints.from_knowledge(range(size), [1] * size)
        order = sinks_first(self.parents, self.undirected, set(ranking))
        place = {node: place for place, node in enumerate(order)}
        edges = (*ranking, *self.arcs)
        arcs = dict.fromkeys((a, b) if place[a] > place[b] else (b, a) for a, b in edges)
        free = [(a, b) for a, b in arcs if a in self.undirected[b]]
        dag = constraints.assemble([*((a, b) for a, b in arcs if a in self.parents[b]), *free])
        # An arc that would give its child too many parents may still fit the other way round.
        spare = [(b, a) for a, b in free if a not in dag.parents[b]]
        return constraints.assemble([*dag.arcs, *spare]) if spare else dag

    def obstacle(self, a: int, b: int) -> tuple[int, ...]:
        """What `b -> a` would force, by Meek's rules, if anything.

        That is a cycle through one variable, or a new collider of two variables at `a`.
        """
        parents, adjacent = self.parents, self.adjacent
        if apart := parents[a] - adjacent[b]:
            return min(apart), b
        for c in parents[b]:
            if a in parents[c]:
                return (c,)
        for c, d in combinations(self.undirected[a] & parents[b], 2):
            if d not in adjacent[c]:
                return c, d
        for c in parents[b] & adjacent[a]:
            if apart := (parents[c] & self.undirected[a]) - adjacent[b] - {b}:
                return min(apart), b
        return ()


def class_key(dag: Dag) -> int:
    """A hash that equivalent graphs share, and that is far quicker than their `cpdag`.

    Turning a covered arc leaves the sum, over the families, of h(family) − h(parents) as it is.
    """
    return sum(map(_family_key, range(len(dag)), dag.parents))


@lru_cache(1 << 16)
def _family_key(child: int, parents: Parents) -> int:
    whole, part = (
        int.from_bytes(blake2b(" ".join(map(str, members)).encode(), digest_size=8).digest())
        for members in (including(parents, child), parents)
    )
    return whole - part


def cpdag(dag: Dag, constraints: Constraints | None = None) -> Pdag:
    """Keep the directions shared by every equivalent graph that the constraints allow.

    With experiments, that is Hauser and Bühlmann's interventional essential graph.
    """
    pdag = Pdag(len(dag), dag.arcs)
    for child, parents in enumerate(dag.parents):
        for a, b in combinations(parents, 2):
            if b not in pdag.adjacent[a]:
                pdag.orient(a, child)
                pdag.orient(b, child)
    if constraints is not None:
        pdag.orient_by(constraints)
        for arc in dag.arcs if constraints.regimes else ():
            if constraints.tells_apart(*arc):
                pdag.orient(*arc)
    pdag.propagate()
    return pdag


Holders = list[dict[int, int]]
"""At `[child][parent]`, a number with a bit for each of many graphs that has the arc."""


def holders_of(dags: Sequence[Dag], constraints: Constraints) -> tuple[Holders, Holders]:
    """Which graphs have each arc, and which have it in their `cpdag`.

    Each rule is applied to all the graphs at once, so thousands take as long as a few dozen.
    """
    has: Holders = []
    for column in zip(*(dag.parents for dag in dags), strict=True):
        by_set: dict[Parents, int] = defaultdict(int)
        for place, parents in enumerate(column):
            by_set[parents] |= 1 << place
        has.append(defaultdict(int))
        for parents, graphs in by_set.items():
            for parent in parents:
                has[-1][parent] |= graphs
    fixed = [dict.fromkeys(parents, 0) for parents in has]

    def joined(a: int, b: int) -> int:
        return has[a].get(b, 0) | has[b].get(a, 0)

    def compelled(a: int, b: int, graphs: int) -> int:
        """Those of the graphs in which a collider, or one of Meek's four rules, directs a -> b."""
        found, between = 0, []
        for c, holding in fixed[a].items():
            found |= holding & ~joined(c, b)
        for c, holding in has[b].items():
            if c == a or not (holding := holding & graphs):
                continue
            found |= holding & ~joined(c, a)
            if holding := holding & fixed[b][c] & ~found:
                found |= holding & fixed[c].get(a, 0)
                between.append((c, holding))
                for d, earlier in fixed[c].items():
                    found |= holding & earlier & joined(d, a) & ~joined(d, b)
        for (c, first), (d, second) in combinations(between, 2):
            found |= first & second & ~joined(c, d) & ~(has[a].get(c, 0) & has[a].get(d, 0))
        return found & graphs

    arcs = [(a, b) for b, parents in enumerate(has) for a in parents]
    for a, b in arcs:
        if not constraints.allowed.item(b, a) or constraints.tells_apart(a, b):
            fixed[b][a] = has[b][a]
    changed = True
    while changed:
        arcs, changed = [(a, b) for a, b in arcs if has[b][a] != fixed[b][a]], False
        for a, b in arcs:
            if found := compelled(a, b, has[b][a] & ~fixed[b][a]):
                fixed[b][a] |= found
                changed = True
    return has, fixed


def sinks_first(
    parents: Sequence[set[int]], undirected: Sequence[set[int]], preferred: set[Arc]
) -> Iterator[int]:
    """Dor and Tarsi's order, children first, that makes no new collider or, failing that, few.

    Among equals, it takes the variable that overturns the fewest `preferred` arcs.
    """
    left = {node: parents[node] | undirected[node] for node in range(len(parents))}
    for child, members in enumerate(parents):
        for parent in members:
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
