"""From a skeleton and the verdicts on its triples to a partly directed graph, and then a DAG."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from evobn import Dag
from evobn.kit import Arc, Constraints, Pdag, leads_to

EXCLUDED = "the knowledge excludes it"
TOO_MANY = "it would make too many parents, or too large a table"
TORN = "either way makes a cycle or an unsupported collider"


class Triple(NamedTuple):
    """A path a – middle – b, whose ends are not adjacent, with a < b."""

    a: int
    middle: int
    b: int


class Orientation:
    """Directs edges by the knowledge, then by colliders, then by Meek's rules.

    Whatever contradicts an earlier decision is left out, and noted in `conflicts`.
    """

    def __init__(self, edges: Sequence[Arc], constraints: Constraints) -> None:
        """`edges` come strongest first."""
        self.conflicts: list[tuple[str, str, str]] = []
        """The kind of each thing that was left out, the thing itself, and the reason."""
        self._constraints = constraints
        allowed = constraints.allowed.item
        one_way = [
            (a, b) for edge in edges for a, b in (edge, edge[::-1]) if allowed(a, b) > allowed(b, a)
        ]
        known = constraints.assemble(one_way)
        self._edges = []
        for a, b in edges:
            if (allowed(a, b) and allowed(b, a)) or _joins(known, a, b):
                self._edges.append((a, b))
            else:
                self._leave_out("edge", (a, b), EXCLUDED)
        self._pdag = Pdag(len(known), [*self._edges, *known.arcs])
        for arc in known.arcs:
            self._pdag.orient(*arc)
        self._doubtful: set[Triple] = set()
        self._doubted_middles: set[int] = set()
        self._torn: set[Arc] = set()

    def triples(self) -> Iterator[Triple]:
        """The places where a collider could be."""
        adjacent = self._pdag.adjacent
        for middle, around in enumerate(adjacent):
            for a, b in combinations(sorted(around), 2):
                if b not in adjacent[a]:
                    yield Triple(a, middle, b)

    def direct(self, colliders: Sequence[Triple], undecided: Sequence[Triple]) -> None:
        """Apply `colliders`, strongest first. No rule relies on an `undecided` triple."""
        self._doubtful = {*colliders, *undecided}
        self._doubted_middles = {triple.middle for triple in undecided}
        for triple in colliders:
            if reason := self._collide(*triple):
                self._leave_out("collider", triple, reason)
                self._doubted_middles.add(triple.middle)
        self._pdag.propagate(self._may_follow)
        for a, b in sorted(self._torn):
            if b in self._pdag.undirected[a]:
                self._leave_out("direction", (a, b), TORN)

    def graphs(self) -> tuple[Dag, list[Arc]]:
        """A legal DAG, and its arcs with those that nothing directed given both ways."""
        dag = self._pdag.to_dag(self._constraints, self._edges)
        for edge in self._edges:
            if not _joins(dag, *edge):
                self._leave_out("edge", edge, TOO_MANY)
        return dag, dag.arcs + [(b, a) for a, b in dag.arcs if a in self._pdag.undirected[b]]

    def _leave_out(self, kind: str, nodes: tuple[int, ...], reason: str) -> None:
        shape = "{} -> {} <- {}" if kind == "collider" else "{} - {}"
        names = (self._constraints.names[node] for node in nodes)
        self.conflicts.append((kind, shape.format(*names), reason))

    def _collide(self, a: int, middle: int, b: int) -> str | None:
        """Point both edges into `middle`, or neither and say why."""
        pdag = self._pdag
        new = [end for end in (a, b) if end not in pdag.parents[middle]]
        parents = tuple(pdag.parents[middle])
        for end in new:
            if not self._constraints.allowed[end, middle]:
                return EXCLUDED
            if middle in pdag.parents[end]:
                return "a stronger collider points the other way"
            if not self._constraints.may_join(end, middle, parents):
                return TOO_MANY
            parents += (end,)
        if leads_to(pdag.parents, middle, new):
            return "it would close a cycle"
        for end in new:
            pdag.orient(end, middle)
        return None

    def _may_follow(self, a: int, b: int) -> bool:
        """Whether `a -> b`, which a rule compels, rests on the tests and contradicts none."""
        parents = self._pdag.parents
        avoids_cycle = any(a in parents[c] for c in parents[b])
        if not (avoids_cycle or self._repels(a, b) or a not in self._doubted_middles):
            return False
        if (self._repels(b, a) and not avoids_cycle) or leads_to(parents, b, [a]):
            self._torn.add((min(a, b), max(a, b)))
            return False
        return self._constraints.may_join(a, b, tuple(parents[b]))

    def _repels(self, node: int, other: int) -> bool:
        """Whether `other -> node` would make a collider where the tests say that there is none."""
        rivals = self._pdag.parents[node] - self._pdag.adjacent[other]
        return any((min(r, other), node, max(r, other)) not in self._doubtful for r in rivals)


def _joins(dag: Dag, a: int, b: int) -> bool:
    return a in dag.parents[b] or b in dag.parents[a]
