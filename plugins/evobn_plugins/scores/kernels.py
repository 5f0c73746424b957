"""Sums over the cells of many tables at once."""

from math import lgamma, log

import numpy as np
from numba import njit

GRID = 2.0**28
"""Terms are rounded to multiples of 1/GRID. Their sums are then exact, so a score does not
depend on the order of states or rows, and ties are real ties."""

_counts = np.arange(1 << 14)
N_LOG_N = np.rint(_counts * np.log(np.maximum(_counts, 1)) * GRID) / GRID


@njit(cache=True, nogil=True, inline="always")
def _on_grid(term: float) -> float:
    return float(np.rint(term * GRID) / GRID)


@njit(cache=True, nogil=True, inline="always")
def _n_log_n(count: float) -> float:
    whole = np.uint64(count)
    return (
        N_LOG_N[whole] if whole == count and whole < len(N_LOG_N) else _on_grid(count * log(count))
    )


@njit(cache=True, nogil=True)
def log_likelihoods(cells: np.ndarray, starts: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Each table's maximised log-likelihood: Σ n ln n over cells, less the same over rows."""
    sums = np.empty(len(states))
    for table in range(len(states)):
        total = 0.0
        for row in range(starts[table], starts[table + 1], states[table]):
            in_row = 0.0
            for state in range(states[table]):
                count = cells[np.uint64(row + state)]
                in_row += count
                total += _n_log_n(count)
            total -= _n_log_n(in_row)
        sums[table] = total
    return sums


@njit(cache=True, nogil=True)
def log_evidences(
    cells: np.ndarray, starts: np.ndarray, states: np.ndarray, row_priors: np.ndarray
) -> np.ndarray:
    """Each table's marginal likelihood, under a Dirichlet prior spread evenly over each row."""
    sums = np.empty(len(states))
    for table in range(len(states)):
        row_prior, cell_prior = row_priors[table], row_priors[table] / states[table]
        empty_row, empty_cell = lgamma(row_prior), lgamma(cell_prior)
        total = 0.0
        for row in range(starts[table], starts[table + 1], states[table]):
            in_row = 0.0
            for state in range(states[table]):
                count = cells[np.uint64(row + state)]
                if count > 0:
                    in_row += count
                    total += _on_grid(lgamma(cell_prior + count) - empty_cell)
            if in_row > 0:
                total -= _on_grid(lgamma(row_prior + in_row) - empty_row)
        sums[table] = total
    return sums


@njit(cache=True, nogil=True)
def seen_configurations(cells: np.ndarray, starts: np.ndarray, states: np.ndarray) -> np.ndarray:
    """How many rows of each table are not empty."""
    seen = np.zeros(len(states))
    for table in range(len(states)):
        for row in range(starts[table], starts[table + 1], states[table]):
            in_row = 0.0
            for state in range(states[table]):
                in_row += cells[np.uint64(row + state)]
            seen[table] += in_row > 0
    return seen
