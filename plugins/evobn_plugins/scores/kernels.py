"""Sums over the cells of many tables at once."""

import threading
from math import lgamma, log, pi

import numpy as np

from evobn.kit import Tables, compiler, inner_kernel, kernel

GRID = 2.0**28
"""Terms are rounded to multiples of 1/GRID. Their sums are then exact, so a score does not
depend on the order of states or rows, and ties are real ties."""

NO_PRIORS = np.empty(0)
MEMO_PRIORS = 1021
MEMO_COUNTS = 128
_per_thread = threading.local()

_counts = np.arange(1 << 14)
N_LOG_N = np.rint(_counts * np.log(np.maximum(_counts, 1)) * GRID) / GRID

inlined = compiler(_nrt=False, forceinline=True)


@inlined
def _on_grid(term: float) -> float:
    return float(np.rint(term * GRID) / GRID)


@inlined
def _n_log_n(count: float) -> float:
    whole = np.uint64(count)
    return (
        N_LOG_N[whole] if whole == count and whole < len(N_LOG_N) else _on_grid(count * log(count))
    )


@kernel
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


@kernel
def gains_above_chance(
    cells: np.ndarray, starts: np.ndarray, states: np.ndarray, added_states: np.ndarray
) -> np.ndarray:
    """What each table's added parent gains in log-likelihood, less ½ for each new parameter."""
    gains = np.empty(len(states))
    for table in range(len(states)):
        width, height = states[table], added_states[table]
        gain = 0.0
        for stratum in range(starts[table], starts[table + 1], width * height):
            total = 0.0
            for row in range(height):
                in_row = 0.0
                for state in range(width):
                    count = cells[np.uint64(stratum + row * width + state)]
                    in_row += count
                    gain += _fit_less_half(count)
                gain -= _fit_less_half(in_row)
                total += in_row
            for state in range(width if total else 0):
                in_column = 0.0
                for row in range(height):
                    in_column += cells[np.uint64(stratum + row * width + state)]
                gain -= _fit_less_half(in_column)
            gain += _fit_less_half(total)
        gains[table] = gain
    return gains


@inlined
def _fit_less_half(count: float) -> float:
    return _n_log_n(count) - 0.5 * (count > 0)


def log_evidences(tables: Tables, even: np.ndarray, centred: np.ndarray = NO_PRIORS) -> np.ndarray:
    """Marginal likelihoods under Dirichlet priors: a row for each prior, a column for each table.

    A prior is a number of imaginary rows for each parent configuration. `even[prior, table]`
    spreads them evenly over the child's states, and `centred[prior]` by the child's frequencies.
    """
    if not hasattr(_per_thread, "memo"):
        _per_thread.memo = np.zeros((MEMO_PRIORS, MEMO_COUNTS + 1))
    return _log_evidences(
        tables.cells, tables.starts, tables.states, even, centred, _per_thread.memo
    )


@kernel
def _log_evidences(
    cells: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    even: np.ndarray,
    centred: np.ndarray,
    memo: np.ndarray,
) -> np.ndarray:
    sums = np.empty((len(even) + len(centred), len(states)))
    largest = most_states = 0
    for table in range(len(states)):
        largest = max(largest, starts[table + 1] - starts[table])
        most_states = max(most_states, states[table])
    counts, ends = np.empty(2 * largest + 1), np.zeros(most_states + 2, np.int64)
    margin = np.empty(most_states + 1)
    for table in range(len(states)):
        width = states[table]
        _gather_columns(cells[starts[table] : starts[table + 1]], width, counts, ends, margin)
        for prior in range(len(sums)):
            is_even = prior < len(even)
            weight = even[prior, table] if is_even else centred[prior - len(even)]
            total = -_sum_log_rising(memo, weight, counts, ends[width], ends[width + 1])
            for state in range(width):
                share = 1 / width if is_even else (margin[state] + 1) / (margin[width] + width)
                total += _sum_log_rising(memo, weight * share, counts, ends[state], ends[state + 1])
            sums[prior, table] = total
    return sums


@inner_kernel
def _gather_columns(
    table: np.ndarray, width: int, counts: np.ndarray, ends: np.ndarray, margin: np.ndarray
) -> None:
    """Lay out each column's non-zero cells, then the rows' non-zero totals as one more column."""
    end = 0
    for column in range(width + 1):
        total = 0.0
        for row in range(0, len(table), width):
            count = 0.0
            if column < width:
                count = table[np.uint64(row + column)]
            else:
                for state in range(width):
                    count += table[np.uint64(row + state)]
            counts[np.uint64(end)] = count
            end += count > 0
            total += count
        ends[column + 1], margin[column] = end, total


@inlined
def _sum_log_rising(
    memo: np.ndarray, prior: float, counts: np.ndarray, start: int, end: int
) -> float:
    """Σ ln Γ(prior + count) - ln Γ(prior). Few priors and counts recur, and lgamma is slow.

    Each line of `memo` serves one prior at a time, which it holds first. Zero means unknown.
    """
    line = np.float64(prior).view(np.uint64) % np.uint64(MEMO_PRIORS)
    if memo[line, 0] != prior:
        for count in range(MEMO_COUNTS):
            memo[line, count] = 0.0
        memo[line, 0], memo[line, MEMO_COUNTS] = prior, lgamma(prior)
    total = 0.0
    for place in range(start, end):
        count = counts[np.uint64(place)]
        whole = np.uint64(np.int64(count))
        is_memorable = whole == count and count < MEMO_COUNTS
        term = memo[line, whole] if is_memorable else 0.0
        if term == 0:
            term = _on_grid(_log_gamma(prior + count) - memo[line, MEMO_COUNTS])
            if is_memorable:
                memo[line, whole] = term
        total += term
    return total


@inlined
def _log_gamma(x: float) -> float:
    """Stirling's series is much quicker than lgamma, and from 16 up as exact as the grid."""
    if x < 16:
        return lgamma(x)
    inverse = 1 / x
    return (x - 0.5) * log(x) - x + log(2 * pi) / 2 + inverse * (1 / 12 - inverse * inverse / 360)


@kernel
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
