"""P-IMPEA and C-IMPEA: two ways from the statements to a skeleton, which is then oriented."""

from __future__ import annotations

from math import comb

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

import evobn
from evobn import Answer, Run
from evobn.kit import Triplet
from evobn_plugins.impea.aggregate import MOST_ROWS, Aggregate, least
from evobn_plugins.impea.fitness import lacks_test
from evobn_plugins.impea.orientation import Orientation

# Rough costs, by which the work on an answer is fitted into the time that is left.
SECONDS_PER_EDGE, SECONDS_PER_TRIPLE, SECONDS_PER_ROW_TESTED = 60e-6, 30e-6, 4e-9
SECONDS_PER_ROW_LISTED = 10e-6
MOST_SECONDS = 60


class Unrefuted(evobn.Solution):
    """P-IMPEA: an edge wherever no statement removes it."""

    genome = Triplet
    drop_redundant: bool = True
    """Also remove an edge whose ends never both vary once their shared neighbours are known."""
    second_look: NonNegativeInt = 16
    """How many more sets are tried on the ends of each triple, before it is called a collider."""

    def solve(self, run: Run) -> Answer:
        aggregate = self._aggregate(run)
        pairs = np.flatnonzero(aggregate.standing)
        # Even ranking them all can take too long, where the search has hardly begun.
        most = int(8 * _spare_seconds(run) / SECONDS_PER_EDGE)
        strongest = pairs[least(-aggregate.support(pairs), most)]
        edges = np.column_stack(np.divmod(strongest, len(aggregate.standing)))
        return self._answer(aggregate, edges, {})

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return super().conflict(recipe) or lacks_test(recipe)

    def _answer(
        self, aggregate: Aggregate, edges: np.ndarray, tables: dict[str, pd.DataFrame]
    ) -> Answer:
        """Orient `edges`, which come strongest first."""
        run = aggregate.run
        statements = aggregate.statement_table(_affordable_rows(run))
        kept = _affordable_edges(edges, run)
        if len(kept) < len(edges):
            run.notice(
                "There was no time to orient all the edges that still stood. "
                "The graph has only the strongest edges of each variable."
            )
        orientation = Orientation([(x, y) for x, y in kept.tolist()], run.constraints)
        triples = list(orientation.triples())
        if len(triples) * self.second_look * _seconds_per_triple(run) < 2 * _spare_seconds(run):
            aggregate.reconsider(triples, self.second_look)
        orientation.direct(*aggregate.verdicts(triples))
        dag, cpdag = orientation.graphs()
        conflicts = aggregate.conflict_table(orientation.conflicts)
        if len(conflicts):
            run.notice("Some test results conflict. The table 'conflicts' says what was left out.")
        return Answer(dag, cpdag, {"statements": statements, "conflicts": conflicts, **tables})

    def _aggregate(self, run: Run) -> Aggregate:
        aggregate = Aggregate(run)
        if self.drop_redundant:
            aggregate.drop_redundant()
        return aggregate


class Accumulated(Unrefuted):
    """C-IMPEA: sum the statements' fitness for each pair, and join the pairs with the least."""

    edges: NonNegativeInt | None = None
    """How many edges the graph has. By default, as many as no statement removes."""

    def solve(self, run: Run) -> Answer:
        self.check(run)
        aggregate = self._aggregate(run)
        sums, allowed = aggregate.accumulated(), run.constraints.allowed
        possible = np.triu(allowed | allowed.T)
        count = (aggregate.standing & possible).sum() if self.edges is None else self.edges
        # Standing edges all sum to 0, and go by their weakest test. A pair that was screened
        # out has had no other test to add to its sum, so it comes last.
        keys, standing = sums.copy(), np.flatnonzero(aggregate.standing)
        support = aggregate.support(standing)
        keys.flat[standing] = support.min(initial=0) - support - 1
        keys[aggregate.screened_ends] += sums.max() + 1
        keys[aggregate.required] = -np.inf
        pairs = np.flatnonzero(possible)
        listed = _affordable_rows(run)
        xs, ys = np.divmod(pairs[least(keys.take(pairs), max(count, listed))], len(sums))
        table = aggregate.accumulation_table(sums, xs[:listed], ys[:listed])
        answer = self._answer(aggregate, np.column_stack([xs, ys])[:count], {"accumulated": table})
        if (found := len(answer.dag.arcs)) < count:
            run.notice(f"Only {found} of the {count} edges fit into a legal graph.")
        return answer

    def check(self, run: Run) -> None:
        """Refuse a number of edges that no graph on these variables has."""
        knowledge, variables = run.constraints, len(run.constraints.names)
        most = min(
            int(np.triu(knowledge.allowed | knowledge.allowed.T).sum()),
            comb(variables, 2) - comb(max(variables - knowledge.max_parents, 0), 2),
        )
        fewest = len(knowledge.required.arcs)
        if self.edges is not None and not fewest <= self.edges <= most:
            raise evobn.RecipeError(
                f"In {self.name!r}: Option 'edges' is {self.edges}, but a graph on these "
                f"{variables} variables, with what is known of it, has from {fewest} to {most}."
            )


def _spare_seconds(run: Run) -> float:
    """What the answer may take: the rest of the time limit, and a little of its grace."""
    clock = run.clock
    most = 1 if clock.is_interrupted else MOST_SECONDS
    return min(max(clock.remaining, 0) + 0.04 * clock.limit + 0.01, most)


def _seconds_per_triple(run: Run) -> float:
    return SECONDS_PER_TRIPLE + SECONDS_PER_ROW_TESTED * run.data.rows


def _affordable_rows(run: Run) -> int:
    return min(int(_spare_seconds(run) / SECONDS_PER_ROW_LISTED), MOST_ROWS)


def _affordable_edges(edges: np.ndarray, run: Run) -> np.ndarray:
    """All the edges if there is time, or else each variable's best, its second best, and so on."""
    order = np.argsort(_earlier_edges(edges).min(axis=1), kind="stable")
    costs = SECONDS_PER_EDGE + _seconds_per_triple(run) * _earlier_edges(edges[order]).sum(axis=1)
    return edges[np.sort(order[np.cumsum(costs) <= _spare_seconds(run)])]


def _earlier_edges(edges: np.ndarray) -> np.ndarray:
    """For both ends of each edge, how many edges before it meet that variable."""
    ends = edges.ravel()
    order = np.argsort(ends, kind="stable")
    counts = np.bincount(ends)
    earlier = np.empty_like(ends)
    earlier[order] = np.arange(len(ends)) - np.repeat(np.cumsum(counts) - counts, counts)
    return earlier.reshape(-1, 2)
