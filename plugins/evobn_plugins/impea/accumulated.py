"""C-IMPEA: the skeleton of the pairs with the least evidence of independence."""

from math import comb

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

import evobn
from evobn import Answer, Dataset, Run
from evobn_plugins.independence.aggregate import MOST_ROWS, Aggregate, least
from evobn_plugins.independence.unrefuted import Unrefuted


class Accumulated(Unrefuted):
    """C-IMPEA: sum the statements' fitness for each pair, and join the pairs with the least."""

    edges: NonNegativeInt | None = None
    """How many edges the graph has. By default, as many as no statement removes."""

    def check_data(self, data: Dataset) -> None:
        variables = len(data.variables)
        self._require_edges(0, comb(variables, 2), f"these {variables} variables")

    def solve(self, run: Run) -> Answer:
        self._check_knowledge(run)
        aggregate = self._aggregate(run)
        sums, allowed = _sums(aggregate), run.constraints.allowed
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
        ranks = keys.take(pairs)
        xs, ys = np.divmod(pairs[least(ranks, MOST_ROWS)], len(sums))
        names = aggregate.names
        table = pd.DataFrame({"x": names[xs], "y": names[ys], "sum": sums[xs, ys]})
        chosen = least(ranks, count)
        answer = self._answer(aggregate, pairs[chosen], ranks[chosen], accumulated=table)
        if (found := len(answer.dag.arcs)) < count:
            run.notice(f"Only {found} of the {count} edges fit into a legal graph.")
        return answer

    def _check_knowledge(self, run: Run) -> None:
        """`check_data` sees the table alone."""
        knowledge, variables = run.constraints, len(run.constraints.names)
        most = min(
            int(np.triu(knowledge.allowed | knowledge.allowed.T).sum()),
            comb(variables, 2) - comb(max(variables - knowledge.max_parents, 0), 2),
        )
        graphs = f"these {variables} variables, with what is known of it,"
        self._require_edges(len(knowledge.required.arcs), most, graphs)

    def _require_edges(self, fewest: int, most: int, graphs: str) -> None:
        if self.edges is not None and not fewest <= self.edges <= most:
            raise evobn.RecipeError(
                f"In {self.name!r}: Option 'edges' is {self.edges}, but a graph on {graphs} "
                f"has from {fewest} to {most}."
            )


def _sums(aggregate: Aggregate) -> np.ndarray:
    """At `[x, y]`, for x < y, the fitness summed over the pair's statements."""
    run, triplets = aggregate.run, list(aggregate.statements)
    sums = np.zeros(aggregate.standing.shape)
    sums[aggregate.screened_ends] = aggregate.screened[:, 4] * aggregate.screened[:, 5]
    for (x, y, _), value in zip(triplets, run.fitness.evaluate(triplets, [], run), strict=True):
        sums[x, y] += value or 1  # a redundant edge has no fitness
    return sums
