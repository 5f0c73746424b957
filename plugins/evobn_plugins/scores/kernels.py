"""Sums over the cells of many tables at once."""

import threading
from math import lgamma, log

import numpy as np
from numba import njit

GRID = 2.0**28
"""Terms are rounded to multiples of 1/GRID. Their sums are then exact, so a score does not
depend on the order of states or rows, and ties are real ties."""

MEMO_PRIORS = 251
MEMO_COUNTS = 2048
_per_thread = threading.local()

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


def log_evidences(
    cells: np.ndarray, starts: np.ndarray, states: np.ndarray, row_priors: np.ndarray
) -> np.ndarray:
    """Each table's marginal likelihood, under a Dirichlet prior spread evenly over each row."""
    if not hasattr(_per_thread, "memos"):
        _per_thread.memos = np.zeros((2, MEMO_PRIORS, MEMO_COUNTS + 1))
    return _log_evidences(cells, starts, states, row_priors, *_per_thread.memos)


@njit(cache=True, nogil=True)
def _log_evidences(
    cells: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    row_priors: np.ndarray,
    row_memo: np.ndarray,
    cell_memo: np.ndarray,
) -> np.ndarray:
    sums = np.empty(len(states))
    for table in range(len(states)):
        row_prior, cell_prior = row_priors[table], row_priors[table] / states[table]
        row_line, cell_line = _memo_line(row_memo, row_prior), _memo_line(cell_memo, cell_prior)
        total = 0.0
        for row in range(starts[table], starts[table + 1], states[table]):
            in_row = 0.0
            for state in range(states[table]):
                count = cells[np.uint64(row + state)]
                in_row += count
                total += _log_rising(cell_memo, cell_line, cell_prior, count)
            total -= _log_rising(row_memo, row_line, row_prior, in_row)
        sums[table] = total
    return sums


@njit(cache=True, nogil=True, _nrt=False)
def _memo_line(memo: np.ndarray, prior: float) -> np.uint64:
    """The line of `memo` for this prior, which ends with it. A line of another prior is wiped."""
    line = np.uint64(np.float64(prior).view(np.uint64) % np.uint64(MEMO_PRIORS))
    if memo[line, MEMO_COUNTS] != prior:
        for count in range(MEMO_COUNTS):
            memo[line, count] = np.nan
        memo[line, MEMO_COUNTS] = prior
    return line


@njit(cache=True, nogil=True, _nrt=False, forceinline=True)
def _log_rising(memo: np.ndarray, line: np.uint64, prior: float, count: float) -> float:
    """ln Γ(prior + count) - ln Γ(prior). Few priors and counts recur, and lgamma is slow."""
    whole = np.uint64(count)
    is_memorable = whole == count and count < MEMO_COUNTS
    if is_memorable and not np.isnan(memo[line, whole]):
        return memo[line, whole]
    term = _on_grid(lgamma(prior + count) - lgamma(prior))
    if is_memorable:
        memo[line, whole] = term
    return term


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
