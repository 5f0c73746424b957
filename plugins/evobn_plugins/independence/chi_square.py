"""The tests over counts whose statistics follow χ²: Pearson's, and the G test."""

from math import log

import numpy as np

import evobn
from evobn.kit import Tables, kernel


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
