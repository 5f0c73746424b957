"""Sums over the cells of many tables at once."""

import threading
from math import lgamma, log, pi
from typing import NamedTuple

import numpy as np

from evobn.kit import Tables, inner_kernel, subroutine, subroutines

GRID = 2.0**28
"""Terms are rounded to multiples of 1/GRID. Their sums are then exact, so a score does not
depend on the order of states or rows, and ties are real ties."""

NO_PRIORS = np.empty(0)
MEMO_PRIORS = 1021
MEMO_COUNTS = 128
_per_thread = threading.local()

_counts = np.arange(1 << 14)
N_LOG_N = np.rint(_counts * np.log(np.maximum(_counts, 1)) * GRID) / GRID

inlined = subroutines(forceinline=True)


@inlined
def _on_grid(term: float) -> float:
    return float(np.rint(term * GRID) / GRID)


@inlined
def _n_log_n(count: float) -> float:
    whole = np.int64(count)
    if whole == count and whole < len(N_LOG_N):
        return N_LOG_N[np.uint64(whole)]
    return _on_grid(count * log(count))


class Counts(NamedTuple):
    """What kernels read of some `Tables`."""

    cells: np.ndarray
    starts: np.ndarray
    states: np.ndarray
    added_states: np.ndarray


def _counts_of(tables: Tables) -> Counts:
    return Counts(tables.cells, tables.starts, tables.states, tables.added_states)


def log_likelihoods(tables: Tables) -> np.ndarray:
    """How well each table fits its own counts, at best."""
    found = np.empty(len(tables))
    _log_likelihoods(_counts_of(tables), found)
    return found


@inner_kernel
def _log_likelihoods(counts: Counts, found: np.ndarray) -> None:
    cells, starts, states, _ = counts
    for table in range(len(states)):
        found[table] = _fit(cells, starts[table], starts[table + 1], states[table])[0]


def added_gains(tables: Tables) -> np.ndarray:
    """Two rows: what each added parent gains in log-likelihood, and the parameters that it adds."""
    found, base = np.empty((2, len(tables))), np.empty(np.diff(tables.starts).max(initial=0))
    _added_gains(_counts_of(tables), tables.queries.groups, tables.sample_size, base, found)
    return found


@inner_kernel
def _added_gains(
    counts: Counts, groups: np.ndarray, sample_size: float, base: np.ndarray, found: np.ndarray
) -> None:
    """Extensions of one base that count every row of the data share the base's table."""
    cells, starts, states, added_states = counts
    shared_by, base_fit, base_parameters = -1, 0.0, 0
    for table in range(len(states)):
        first, end, width = starts[table], starts[table + 1], states[table]
        fit, parameters, size = _fit(cells, first, end, width)
        if size != sample_size or groups[table] != shared_by:
            filled, height = 0, added_states[table]
            for stratum in range(first, end, height * width):
                for column in range(stratum, stratum + width):
                    total = 0.0
                    for row in range(height):
                        total += cells[np.uint64(column + row * width)]
                    base[np.uint64(filled)], filled = total, filled + 1
            base_fit, base_parameters, _ = _fit(base, 0, filled, width)
            shared_by = groups[table] if size == sample_size else -1
        found[0, table], found[1, table] = fit - base_fit, parameters - base_parameters


@inlined
def _fit(cells: np.ndarray, place: int, end: int, width: int) -> tuple[float, int, float]:
    """One table's largest log-likelihood, its free parameters that are in use, and its sum.

    They are Σ n ln n, and the number of n above 0, over its cells, less the same over its rows.
    """
    fit, parameters, size = 0.0, 0, 0.0
    while place < end:
        in_row, of_cells, stop = 0.0, 0.0, place + width
        while place < stop:
            count = cells[np.uint64(place)]
            in_row, of_cells, place = in_row + count, of_cells + _n_log_n(count), place + 1
            parameters += count > 0
        fit, size = fit + (of_cells - _n_log_n(in_row)), size + in_row
        parameters -= in_row > 0
    return fit, parameters, size


def log_evidences(
    tables: Tables, even: np.ndarray, centred: np.ndarray = NO_PRIORS, least: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Marginal likelihoods under Dirichlet priors, as `[prior, table]`, and each table's rows seen.

    A prior is a number of imaginary rows for each parent configuration. `even[prior, table]`
    spreads them evenly over the child's states, and `centred[prior]` by the child's frequencies.
    An even prior is raised until the configurations that were seen have `least` between them.
    """
    if not hasattr(_per_thread, "memo"):
        _per_thread.memo = np.zeros((MEMO_PRIORS, MEMO_COUNTS + 1))
    largest, widest = np.diff(tables.starts).max(initial=0), tables.states.max(initial=0)
    room = np.empty(2 * largest + 1), np.zeros(widest + 2, np.int64), np.empty(widest + 1)
    found = np.empty((len(even) + len(centred) + 1, len(tables)))
    _log_evidences(_counts_of(tables), (even, centred, least), _per_thread.memo, room, found)
    return found[:-1], found[-1]


@inner_kernel
def _log_evidences(
    tables: Counts, priors: tuple, memo: np.ndarray, room: tuple, found: np.ndarray
) -> None:
    cells, starts, states, _ = tables
    even, centred, least = priors
    counts, ends, margin = room
    for table in range(len(states)):
        width = states[table]
        _gather_columns(cells[starts[table] : starts[table + 1]], width, counts, ends, margin)
        seen = found[-1, table] = (ends[width + 1] - ends[width]) or 1
        for prior in range(len(found) - 1):
            is_even = prior < len(even)
            weight = even[prior, table] if is_even else centred[prior - len(even)]
            if is_even and weight < least / seen:
                weight = least / seen
            total = -_sum_log_rising(memo, weight, counts, ends[width], ends[width + 1])
            for state in range(width):
                share = 1 / width if is_even else (margin[state] + 1) / (margin[width] + width)
                total += _sum_log_rising(memo, weight * share, counts, ends[state], ends[state + 1])
            found[prior, table] = total


@subroutine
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
