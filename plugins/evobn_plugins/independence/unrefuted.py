"""From the statements to a skeleton, which is then oriented, as far as the time allows."""

from collections.abc import Callable
from math import inf
from typing import TypeVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

import evobn
from evobn import Answer, Run
from evobn.kit import Triplet
from evobn_plugins.independence.aggregate import MOST_ROWS, Aggregate, least
from evobn_plugins.independence.model import lacks_test
from evobn_plugins.independence.orientation import Orientation

LEAST_WORK = 32
"""What is oriented however late it is."""
MOST_WORK = 1_000_000
"""The most edges and pairs of adjacent edges to orient. A search that has hardly begun has more."""
Done = TypeVar("Done")
GRACE = 0.04
"""The share of the time limit by which an answer may overrun it."""
LEAST_GRACE, GRACE_IF_INTERRUPTED = 0.01, 1.0
"""In seconds."""
GROWTH = 16
"""The most that one attempt exceeds the last by."""


class Unrefuted(evobn.Solution):
    """P-IMPEA and PC: an edge wherever no statement removes it."""

    genome = Triplet
    drop_redundant: bool = True
    """Also remove an edge whose ends never both vary once their shared neighbours are known."""
    second_look: NonNegativeInt = 16
    """How many more sets are tried on the ends of each triple, before it is called a collider."""

    def solve(self, run: Run) -> Answer:
        aggregate = self._aggregate(run)
        pairs = np.flatnonzero(aggregate.standing)
        return self._answer(aggregate, pairs, -aggregate.support(pairs))

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return super().conflict(recipe) or lacks_test(recipe)

    def _aggregate(self, run: Run) -> Aggregate:
        aggregate = Aggregate(run)
        if self.drop_redundant:
            aggregate.drop_redundant()
        return aggregate

    def _answer(
        self, aggregate: Aggregate, pairs: np.ndarray, ranks: np.ndarray, **tables: pd.DataFrame
    ) -> Answer:
        """Orient `pairs`, which are flat indices, those of least rank first."""
        run, size = aggregate.run, len(aggregate.standing)
        tables = {"statements": aggregate.statement_table(), **tables}
        degrees = np.bincount(np.concatenate(np.divmod(pairs, size)))
        work = len(pairs) + int((degrees * (degrees - 1) // 2).sum())

        def attempt(amount: int) -> tuple[Answer, int]:
            """What is left once every edge is paid for goes to the second look."""
            edges = _edges_within(amount, pairs, ranks, size)
            sets = max(amount // max(work, 1) - 1, 0)
            return _oriented(aggregate, edges, sets), len(edges)

        whole = min(work * (1 + self.second_look), MOST_WORK)
        # Every attempt visits each variable, so a much smaller one would time only that.
        first = max(LEAST_WORK, size // 2)
        answer, kept = as_much_as_fits(attempt, first, whole, deadline_of(run), run)
        if kept < len(pairs):
            run.notice(
                "There was no time to orient all the edges that still stood. "
                "The graph has only the strongest edges of each variable."
            )
        if len(answer.tables["conflicts"]):
            run.notice("Some test results conflict. The table 'conflicts' says what was left out.")
        return Answer(answer.dag, answer.cpdag, {**tables, **answer.tables})


def _oriented(aggregate: Aggregate, edges: np.ndarray, sets: int) -> Answer:
    """Direct `edges`, strongest first, after trying so many more sets on each triple's ends."""
    orientation = Orientation([(x, y) for x, y in edges.tolist()], aggregate.run.constraints)
    triples = list(orientation.triples())
    if sets:
        aggregate = aggregate.reconsidered(triples, sets)
    orientation.direct(*aggregate.verdicts(triples))
    dag, cpdag = orientation.graphs()
    conflicts = pd.DataFrame(
        orientation.conflicts[:MOST_ROWS], columns=["kind", "left_out", "reason"]
    )
    return Answer(dag, cpdag, {"conflicts": conflicts})


def _edges_within(work: int, pairs: np.ndarray, ranks: np.ndarray, size: int) -> np.ndarray:
    """Each variable's best edge, its second best, and so on, for as long as the work allows."""
    # Even ranking them all can take too long, where the search has hardly begun.
    edges = np.column_stack(np.divmod(pairs[least(ranks, 8 * work)], size))
    order = np.argsort(_earlier_edges(edges).min(axis=1), kind="stable")
    costs = 1 + _earlier_edges(edges[order]).sum(axis=1)
    return edges[np.sort(order[np.cumsum(costs) <= work])]


def _earlier_edges(edges: np.ndarray) -> np.ndarray:
    """For both ends of each edge, how many edges before it meet that variable."""
    ends = edges.ravel()
    order = np.argsort(ends, kind="stable")
    earlier = np.empty_like(ends)
    earlier[order] = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    return earlier.reshape(-1, 2)


def deadline_of(run: Run) -> float:
    """The time on the run's clock by which the answer is due. It may be infinite."""
    clock = run.clock
    spare = max(clock.remaining, 0) + GRACE * clock.limit + LEAST_GRACE
    return clock.seconds + min(spare, GRACE_IF_INTERRUPTED if clock.is_interrupted else inf)


def as_much_as_fits(
    attempt: Callable[[int], Done], least: int, whole: int, deadline: float, run: Run
) -> Done:
    """`attempt(whole)` if that ends by the deadline, or else the largest attempt that does.

    The first is of `least`. Each begins anew, and its time says how large the next can be.
    """
    amount = whole if deadline == inf else min(least, whole)
    while True:
        began = run.clock.seconds
        done = attempt(amount)
        now = run.clock.seconds
        affordable = amount * (deadline - now) / max(now - began, 1e-9)
        if amount == whole or affordable < min(2 * amount, whole):
            return done
        # An estimate is trusted only so far, unless it leaves as wide a margin.
        is_ample = affordable >= GROWTH * whole
        amount = whole if is_ample else int(min(affordable, GROWTH * amount, whole))
