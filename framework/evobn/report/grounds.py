"""A result's arcs, and why each points its way: by time, knowledge, an experiment or the data."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import isfinite, nan
from typing import Literal

from evobn.findings import Findings
from evobn.graphs.equivalence import Pdag, cpdag
from evobn.graphs.named import dag_of, indexer
from evobn.report.verdicts import conflicts

Ground = Literal["data", "time", "knowledge", "experiment", "implied", "lean", "unsure", "doubtful"]

LABELS: dict[Ground, str] = {
    "data": "firm",
    "time": "firm, by time",
    "knowledge": "firm, by your knowledge",
    "experiment": "firm, by experiment",
    "implied": "firm, by other arcs",
    "lean": "joined, direction unsure, with a lean",
    "unsure": "joined, direction unsure",
    "doubtful": "perhaps not joined",
}


@dataclass(frozen=True)
class ShownArc:
    """An arc between two places among the result's variables."""

    parent: int
    child: int
    ground: Ground
    why: str
    worth: float | None
    joined: float | None
    directed: float | None


def shown_arcs(result: Findings) -> list[ShownArc]:
    """The result's arcs, strongest first."""
    worths = {(a, b): worth for a, b, worth in result.worth[["from", "to", "worth"]].to_numpy()}
    grounds, arcs = _Grounds(result), []
    for arc in result.arcs:
        (parent, child), worth = map(grounds.index, arc), float(worths.get(arc, nan))
        figures = worth if isfinite(worth) else None, *result.sureness.get(arc, (None, None))
        arcs.append(ShownArc(parent, child, *grounds.of(*arc), *figures))
    return sorted(arcs, key=lambda arc: (-round(arc.joined or 0, 2), -(arc.worth or 0)))


class _Grounds:
    """It reads only what a result saves, so that a reopened one has the same."""

    def __init__(self, result: Findings) -> None:
        self.result, self.names = result, [variable.name for variable in result.variables]
        self.index = index = indexer(self.names)
        self.required, self.forbidden = (
            {(str(a), str(b)) for a, b in result.settings.get(key, ())}
            for key in ("required", "forbidden")
        )
        tiers = enumerate(result.settings.get("tiers", ()))
        self.tiers = {str(name): place for place, tier in tiers for name in tier}
        self.hidden = {str(v.name) for v in result.variables if v.kind == "hidden"}
        self.disputed = {edge for kind, edge, _ in conflicts(result) if kind == "direction"}
        self.margins = {(a, b): margin for a, b, margin in result.leans.to_numpy().tolist()}
        self.by_colliders = cpdag(dag_of(result.arcs, self.names))
        directions = [(index(a), index(b)) for a, b in result.cpdag_arcs]
        self.by_all = Pdag.from_arcs(len(self.names), directions)

    def of(self, parent: Hashable, child: Hashable) -> tuple[Ground, str]:
        """Whether the arc is firm, with its most direct ground if so; and the reason in words."""
        sureness = self.result.sureness.get((parent, child))
        if sureness and sureness.verdict == "firm":
            return self._in_the_graph(parent, child)
        if (parent, child) in self.result.reversible:
            return self._open(parent, child)
        _, why = self._in_the_graph(parent, child)
        if sureness is None:
            return "unsure", f"How sure it is has not been worked out. In this graph: {why}"
        if sureness.verdict == "doubtful":
            return "doubtful", f"Graphs that fit nearly as well lack it. In this one: {why}"
        return "unsure", f"Graphs that fit nearly as well disagree. In this one: {why}"

    def _in_the_graph(self, parent: Hashable, child: Hashable) -> tuple[Ground, str]:
        if parent in self.result.lagged:
            series, lag = self.result.lagged[parent]
            steps = f"{lag} step{'s' * (lag > 1)}"
            return "time", f"It leaves {series} {steps} earlier, and time runs one way."
        if known := self._known(str(parent), str(child)):
            return "knowledge", known
        a, b = self.index(parent), self.index(child)
        compelled = self._compelled(self.by_colliders, a, b)
        targets = [str(end) for end in (parent, child) if end in self.result.targets]
        # Two variables that were always set together tell nothing of the arc between them.
        if len(targets) == 1 or (targets and not compelled):
            named = " and ".join(targets)
            return "experiment", f"Experiments set {named}, which tells the two directions apart."
        if not compelled and (implied := self._compelled(self.by_all, a, b)):
            return "implied", implied
        return "data", compelled or "No collider here directs it, but tests or other graphs do."

    def _compelled(self, pdag: Pdag, a: int, b: int) -> str | None:
        """The collider that `a -> b` is part of, or the collider or cycle that it avoids."""
        names, x, y = self.names, self.names[a], self.names[b]
        if a not in pdag.parents[b]:
            return None
        if others := [names[c] for c in sorted(pdag.parents[b] - pdag.adjacent[a] - {a})]:
            z = max(others, key=lambda other: self.result.sureness.get((other, y), (0, 0))[1])
            return (
                f"{x} → {y} ← {z} is a collider, since {x} and {z} are not joined. Turning either "
                "arc would change what is independent."
            )
        match pdag.obstacle(a, b):
            case (c,):
                return f"Turned round, it would close the cycle {x} → {names[c]} → {y} → {x}."
            case (c, d):
                or_else = "close a cycle, or else " * (c not in pdag.parents[a])
                collider = f"{names[c]} → {x} ← {names[d]}"
                return f"Turned round, it would {or_else}make the new collider {collider}."
        return None

    def _open(self, parent: Hashable, child: Hashable) -> tuple[Ground, str]:
        for ends in (parent, child), (child, parent):
            if ends in self.margins:
                return "lean" if ends == (parent, child) else "unsure", (
                    f"The dependences cannot settle it, but the shape of the data favours "
                    f"{ends[0]} → {ends[1]}, by {self.margins[ends]:,.1f} in score. That is only a "
                    "hint: it rests on the form of the curves and of the noise."
                )
        why = "The dependences cannot settle it."
        if {f"{parent} - {child}", f"{child} - {parent}"} & self.disputed:
            why = "The tests conflict on its direction, as the list of conflicts tells."
        if "replicates" in self.result.settings:
            why = "The bootstrap's replicates do not settle it."
        return "unsure", f"{why} The arrow shows the way that the network uses."

    def _known(self, parent: str, child: str) -> str | None:
        if (parent, child) in self.required:
            return "You required this arc."
        if (child, parent) in self.forbidden:
            return "You forbade the opposite arc."
        if parent in self.tiers and self.tiers[parent] < self.tiers.get(child, -1):
            return f"You put {parent} in an earlier tier than {child}."
        if parent in self.hidden:
            return f"You declared {parent} hidden, and a hidden variable is taken to be a cause."
        return None
