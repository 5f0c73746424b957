"""Many graphs as one answer, and the probabilities of arcs that they give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum, inf, nan
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from evobn.errors import GraphError
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import holders_of

PROBABILITIES = ["from", "to", "arc", "joined", "directed"]
FIRM = 0.9
"""The least `directed` of an arc whose direction is vouched for."""
DIGITS = 10
"""Shares are rounded, so that nine graphs in ten reach 0.9 in whatever order they are added."""


@dataclass(frozen=True)
class WeightedGraphs:
    """Distinct graphs, likeliest first. `of` makes them."""

    dags: tuple[Dag, ...]
    """The graphs."""
    weights: tuple[float, ...]
    """They sum to 1."""
    scores: tuple[float, ...]
    """NaN where none was given."""

    @classmethod
    def of(
        cls,
        graphs: Sequence[Dag],
        weights: Iterable[float] | None = None,
        scores: Iterable[float] | None = None,
    ) -> WeightedGraphs:
        """Gather graphs, of which any may repeat.

        Args:
            weights: One for each graph, on any scale. By default they are equal.
            scores: One for each graph.
        """
        given = [1.0] * len(graphs) if weights is None else list(map(float, weights))
        if len(given) != len(graphs) or not 0 < (total := fsum(given)) < inf or min(given) < 0:
            raise GraphError("Give each graph a weight, with none negative and some above 0.")
        summed: dict[Dag, float] = defaultdict(float)
        for dag, weight in zip(graphs, given, strict=True):
            summed[dag] += weight / total
        known = {} if scores is None else dict(zip(graphs, map(float, scores), strict=True))
        dags = tuple(sorted(filter(summed.get, summed), key=summed.__getitem__, reverse=True))
        return cls(dags, tuple(summed[dag] for dag in dags), tuple(known.get(d, nan) for d in dags))

    @property
    def covering(self) -> list[Dag]:
        """A few of the graphs, which between them have every family that any has."""
        columns = zip(*(dag.parents for dag in self.dags), strict=True)
        lasts = ({parents: place for place, parents in enumerate(column)} for column in columns)
        places = {place for last in lasts for place in last.values()}
        return [self.dags[place] for place in sorted(places)]

    def votes(self, constraints: Constraints) -> Votes:
        """The share of the weight that each arc has, in the graphs and in their classes."""
        weights, size = np.array(self.weights), len(constraints.names)
        shares = np.zeros((2, size, size))
        for share, holders in zip(shares, holders_of(self.dags, constraints), strict=True):
            for child, parents in enumerate(holders):
                share[list(parents), child] = _bits(parents.values(), len(weights)) @ weights
        return Votes(*shares.round(DIGITS))


@dataclass(frozen=True)
class Votes:
    """Shares of some graphs' weight, as arrays indexed `[parent, child]`."""

    arc: np.ndarray
    """That of the graphs which have the arc."""
    directed: np.ndarray
    """That of the graphs whose equivalence class has it."""

    @cached_property
    def joined(self) -> np.ndarray:
        """That of the graphs which join the two variables, either way."""
        return np.minimum(self.arc + self.arc.T, 1).round(DIGITS)

    @cached_property
    def reversible(self) -> np.ndarray:
        """That of the graphs which join them, and whose class leaves the direction open."""
        return np.asarray(self.joined - self.directed - self.directed.T).round(DIGITS)

    def direction(self, a: int, b: int) -> float:
        """Of those that join them, the share from `a` to `b`. A reversible arc counts half."""
        share = (self.directed[a, b] + self.reversible[a, b] / 2) / self.joined[a, b]
        return round(float(share), DIGITS - 2)

    def leans(self, a: int, b: int) -> bool:
        """Whether `a -> b` has more votes than the opposite arc, and than leaving it open."""
        return bool(self.directed[a, b] > max(self.directed[b, a], self.reversible[a, b]))

    def arcs(self, threshold: float = 0) -> list[Arc]:
        """The pairs that are joined at least so often, each its likelier way, strongest first."""
        seen = np.argwhere(np.triu(self.joined * (self.joined >= threshold))).tolist()
        turned = [(a, b) if self.direction(a, b) >= 0.5 else (b, a) for a, b in seen]
        return sorted(turned, key=lambda arc: (-self.joined[arc], -self.direction(*arc)))

    def probabilities(self, names: Sequence[Hashable]) -> pd.DataFrame:
        """A row for each way round of every pair that some graph joins, likeliest first."""
        arcs, labels = np.nonzero(self.joined), np.fromiter(names, object)
        ends = [pd.Series(labels[end], dtype=object) for end in arcs]
        shares = [share[arcs] for share in (self.arc, self.joined, self.directed)]
        frame = pd.DataFrame(dict(zip(PROBABILITIES, [*ends, *shares], strict=True)))
        order = np.lexsort((-frame["arc"], -frame["joined"]))
        return frame.take(order).reset_index(drop=True)


class Sureness(NamedTuple):
    """How far one arc of a graph can be trusted."""

    joined: float
    directed: float

    @property
    def verdict(self) -> Literal["firm", "doubtful", "unsure"]:
        """A `doubtful` arc may be absent. An `unsure` one is there, but may point the other way."""
        if self.directed >= FIRM:
            return "firm"
        return "doubtful" if self.joined < FIRM else "unsure"

    @property
    def figure(self) -> str:
        """`directed`, rounded down, so that no arc looks firm unless it is."""
        return f"{int(round(100 * self.directed, DIGITS)) / 100:.2f}"


def _bits(numbers: Iterable[int], bits: int) -> np.ndarray:
    """A row for each number, with its lowest so many bits."""
    length = -(-bits // 8)
    packed = b"".join(number.to_bytes(length, "little") for number in numbers)
    rows = np.frombuffer(packed, np.uint8).reshape(-1, length)
    return np.unpackbits(rows, axis=1, count=bits, bitorder="little")
