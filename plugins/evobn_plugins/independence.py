"""Tests of independence: Pearson's χ², the G test, and an oracle that knows the graph."""

from math import log
from typing import Any

import numpy as np
from pydantic import field_validator

import evobn
from evobn.kit import NOBODY, Counter, Queries, Tables, dag_of, kernel, nodes_and_arcs, separates


@kernel
def divergences(
    cells: np.ndarray, starts: np.ndarray, heights: np.ndarray, widths: np.ndarray, pearson: bool
) -> np.ndarray:
    """Each table's Σ (O − E)² / E, or 2 Σ O ln(O / E), with E from the margins of each stratum."""
    sums = np.zeros(len(widths))
    row_sums, column_sums = np.empty(heights.max()), np.empty(widths.max())
    for table in range(len(widths)):
        height, width = heights[table], widths[table]
        for stratum in range(starts[table], starts[table + 1], height * width):
            row_sums[:height], column_sums[:width], total = 0.0, 0.0, 0.0
            for row in range(height):
                for column in range(width):
                    observed = cells[np.uint64(stratum + row * width + column)]
                    row_sums[row] += observed
                    column_sums[column] += observed
                total += row_sums[row]
            for row in range(height):
                for column in range(width if row_sums[row] > 0 else 0):
                    observed = cells[np.uint64(stratum + row * width + column)]
                    expected = row_sums[row] * column_sums[column] / total
                    if pearson and expected > 0:
                        sums[table] += (observed - expected) ** 2 / expected
                    elif observed > 0:
                        sums[table] += 2 * observed * log(observed / expected)
    return sums


class ChiSquare(evobn.IndependenceTest):
    """Pearson's χ², without a continuity correction."""

    is_symmetric = True

    def statistics(self, tables: Tables) -> np.ndarray:
        return divergences(tables.cells, tables.starts, tables.added_states, tables.states, True)


class G(evobn.IndependenceTest):
    """The likelihood-ratio test: twice the rows times the conditional mutual information."""

    is_symmetric = True

    def statistics(self, tables: Tables) -> np.ndarray:
        return divergences(tables.cells, tables.starts, tables.added_states, tables.states, False)


class Oracle(evobn.IndependenceTest):
    """Answer by d-separation in a known graph, to study a search apart from sampling error."""

    graph: tuple[tuple[Any, Any], ...] = ()
    """Its arcs. A networkx graph, a network or a result also serves."""

    def measure(self, queries: Queries, counter: Counter) -> np.ndarray:
        dag = dag_of(self.graph, counter.data.names, "The oracle's arcs")
        children, bases = queries.children[queries.groups], queries.bases[queries.groups]
        answers = [
            separates(dag, x, y, set(given) - {NOBODY})
            for x, y, given in zip(
                children.tolist(), queries.added.tolist(), bases.tolist(), strict=True
            )
        ]
        dependent, independent = [counter.data.sample_size, 1, 0, 1], [0, 1, 1, 1]
        return np.where(np.array(answers, dtype=bool)[:, None], independent, dependent)

    @field_validator("graph", mode="before")
    @classmethod
    def _arcs_of(cls, graph: Any) -> Any:
        return nodes_and_arcs(graph)[1]


@evobn.hookimpl
def register_fitness() -> list[type[evobn.Fitness]]:
    return [ChiSquare, G, Oracle]
