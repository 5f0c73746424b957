"""The two ways to count: AND and popcount over bitsets, or one pass over the rows."""

from collections.abc import Callable
from math import ceil, prod
from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import intrinsic

from evobn.compiling import inner_kernel, subroutine
from evobn.data.dataset import Dataset
from evobn.statistics.queries import Queries

MOST_BITSET_STATES = 32
BITSET_CELLS = 768
"""Past this many popcounts for a table, a pass over the rows is quicker."""
BLOCK_WORDS = 256
"""Bitsets are counted this many words at a time, so that the masks stay in the cache."""


class PackedColumns(NamedTuple):
    """The data as kernels read it. The last entry of each per-variable array describes `NOBODY`."""

    codes: np.ndarray
    weights: np.ndarray
    """One for each row; empty if all rows weigh `unit`."""
    unit: float
    cardinalities: np.ndarray
    has_holes: np.ndarray
    bitsets: np.ndarray
    """`bitsets[block, first_bitset[v] + state]` marks the block's rows where `v` is in `state`."""
    first_bitset: np.ndarray
    """Negative for a variable without bitsets."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Only rows of equal weight can be counted as bits."""
        weights = np.ones(1) if data.weights is None else np.array(data.weights, np.float64)
        is_even, states = (weights == weights[0]).all(), data.cardinalities
        counts = np.where(is_even & (states <= MOST_BITSET_STATES), states, 0)
        first_bitset = np.where(counts > 0, counts.cumsum() - counts, -1)
        stride = 32 if data.rows > 1024 else 8  # the words that a vectorised loop takes at once
        words = min(ceil(data.rows / 64 / stride) * stride, BLOCK_WORDS)
        bitsets = _aligned(np.zeros, ceil(data.rows / 64 / words), counts.sum(), words)
        codes = np.require(data.codes, np.int16, ["C", "W"])
        _pack_bitsets(codes, first_bitset, bitsets)
        return cls(
            codes=codes,
            weights=np.empty(0) if is_even else weights,
            unit=float(weights[0]),
            cardinalities=np.append(states, 1),
            has_holes=np.append(data.has_holes, False),
            bitsets=bitsets,
            first_bitset=np.append(first_bitset, 0),
        )


class Shapes(NamedTuple):
    """An entry for each of some tables."""

    configurations: np.ndarray
    parents: np.ndarray
    most_cells: np.ndarray
    by_bitsets: np.ndarray


class Masks(NamedTuple):
    """Room for the rows of one block that fall in each non-empty cell of a family's table."""

    bits: np.ndarray
    labels: np.ndarray
    """Which cell each mask stands for. At last, the stratum of that cell."""
    child_states: np.ndarray
    sizes: np.ndarray


@intrinsic
def _popcount(_typing: Any, word: Any) -> Any:
    """Count the set bits of an integer, in a form that LLVM vectorises."""
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


popcount: Any = _popcount  # kernels call it without the typing context


def _aligned(allocate: Callable[..., np.ndarray], *shape: int) -> np.ndarray:
    """Bitsets that start on a cache line, so that no vector load straddles two."""
    raw = allocate(prod(shape) + 8, np.int64)
    first = -raw.ctypes.data % 64 // 8
    return raw[first : first + prod(shape)].reshape(shape)


@inner_kernel
def _pack_bitsets(codes: np.ndarray, first_bitset: np.ndarray, bitsets: np.ndarray) -> None:
    """Set one bit for each observed cell of the variables that have bitsets."""
    for variable in range(len(codes)):
        first = first_bitset[variable]
        if first < 0:
            continue
        for row in range(codes.shape[1]):
            state = codes[variable, row]
            if state >= 0:
                block, word = divmod(row >> 6, BLOCK_WORDS)
                bitsets[block, first + state, word] |= 1 << (row & 63)


def measure_tables(columns: PackedColumns, queries: Queries) -> Shapes:
    """What each table will look like, and how it is best counted."""
    size = len(queries.added)
    shapes = Shapes(*(np.empty(size, kind) for kind in (np.float64, np.int64, np.int64, np.bool_)))
    _measure(columns, queries, shapes)
    return shapes


@inner_kernel
def _measure(columns: PackedColumns, queries: Queries, shapes: Shapes) -> None:
    children, bases, groups, added = queries
    configurations, parents, most_cells, by_bitsets = shapes
    cardinalities, first_bitset = columns.cardinalities, columns.first_bitset
    rows = columns.codes.shape[1]
    strata, size, states, packed = 1.0, 0, 1, True
    for table in range(len(added)):
        group, extra = groups[table], added[table]
        if table == 0 or group != groups[table - 1]:
            strata, size, states = 1.0, 0, cardinalities[children[group]]
            packed = first_bitset[children[group]] >= 0
            for parent in bases[group]:
                strata *= cardinalities[parent]
                size += parent >= 0
                packed &= first_bitset[parent] >= 0
        configurations[table] = strata * cardinalities[extra]
        parents[table] = size + (extra >= 0)
        popcounts = strata * states * (cardinalities[extra] - 1 if cardinalities[extra] > 3 else 2)
        by_bitsets[table] = packed and first_bitset[extra] >= 0 and popcounts <= BITSET_CELLS
        height = np.int64(strata) if by_bitsets[table] or strata < rows else rows
        most_cells[table] = height * cardinalities[extra] * states


def count_tables(
    columns: PackedColumns, queries: Queries, shapes: Shapes
) -> tuple[np.ndarray, np.ndarray]:
    """Count the tables. Return their cells, and where each table starts."""
    rows, height = columns.codes.shape[1], (queries.bases.shape[1] + 1) * BITSET_CELLS // 2 + 2
    bits = _aligned(np.empty, height, columns.bitsets.shape[2])
    most_ranks = int(min(shapes.configurations.max(initial=0), rows * columns.cardinalities.max()))
    masks = Masks(bits, *np.empty((3, height), np.int64))
    room = masks, np.empty(rows, np.int64), np.empty(most_ranks + 1, np.int32)
    cells, starts = np.empty(shapes.most_cells.sum()), np.zeros(len(queries.added) + 1, np.int64)
    _count(columns, queries, shapes, room, (cells, starts))
    return cells, starts


@inner_kernel
def _count(
    columns: PackedColumns, queries: Queries, shapes: Shapes, room: tuple, out: tuple
) -> None:
    children, bases, groups, added = queries
    _, _, most_cells, by_bitsets = shapes
    masks, strata, ranks = room
    cells, starts = out
    first = 0
    while first < len(added):
        group, last = groups[first], first
        any_by_bitsets = any_by_rows = False
        while last < len(added) and groups[last] == group:
            any_by_bitsets |= by_bitsets[last]
            any_by_rows |= not by_bitsets[last]
            last += 1
        child, base = children[group], bases[group]
        states = columns.cardinalities[child]
        seen = _number_strata(columns, base, strata, ranks) if any_by_rows else 0
        for table in range(first, last):
            seen_cells = seen * columns.cardinalities[added[table]] * states
            size = most_cells[table] if by_bitsets[table] else seen_cells
            starts[table + 1] = starts[table] + size
            counts = cells[starts[table] :]
            for cell in range(size):
                counts[cell] = 0.0
            if not by_bitsets[table]:
                _count_rows(columns, child, added[table], strata, counts)
        for block in range(len(columns.bitsets) if any_by_bitsets else 0):
            live = _mask_cells(columns, block, child, base, masks)
            for table in range(first, last):
                if by_bitsets[table]:
                    counts = cells[starts[table] :]
                    _intersect(columns, block, masks, live, states, added[table], counts)
        first = last


@subroutine
def _number_strata(
    columns: PackedColumns, base: np.ndarray, strata: np.ndarray, rank: np.ndarray
) -> int:
    """Number the configurations of `base` that occur, in order, and write each row's into `strata`.

    A row with a hole there gets -1. Renumbering after each variable means that nothing overflows.
    """
    for row in range(len(strata)):
        strata[row] = 0
    seen = 1
    for variable in base:
        if variable < 0:
            break
        codes, states = columns.codes[variable], columns.cardinalities[variable]
        possible = seen * states + 1
        for configuration in range(possible):
            rank[configuration] = 0
        for row in range(len(strata)):
            whole = strata[row] >= 0 and codes[row] >= 0
            strata[row] = strata[row] * states + codes[row] + 1 if whole else 0
        for row in range(len(strata)):
            rank[np.uint64(strata[row])] = 1
        rank[0], seen = -1, 0
        for configuration in range(1, possible):
            rank[configuration], seen = seen, seen + rank[configuration]
        for row in range(len(strata)):
            strata[row] = rank[np.uint64(strata[row])]
    return seen


@subroutine
def _count_rows(
    columns: PackedColumns, child: int, extra: int, strata: np.ndarray, counts: np.ndarray
) -> None:
    """Add each row's weight to its cell."""
    states, extra_states = columns.cardinalities[child], columns.cardinalities[extra]
    child_codes, extra_codes = columns.codes[child], columns.codes[extra]
    weights, unit = columns.weights, columns.unit
    for row in range(len(strata)):
        extra_state = extra_codes[row] if extra >= 0 else 0
        if strata[row] | extra_state | child_codes[row] >= 0:
            cell = (strata[row] * extra_states + extra_state) * states + child_codes[row]
            counts[np.uint64(cell)] += weights[row] if len(weights) else unit


@subroutine
def _mask_cells(
    columns: PackedColumns, block: int, child: int, base: np.ndarray, masks: Masks
) -> tuple[int, int]:
    """Split a block's rows into a mask for each cell of the family. Return where those lie.

    Each variable in turn splits the masks so far, and the parts that are not empty are appended.
    """
    (bits, labels, child_states, sizes), bitsets = masks, columns.bitsets[block]
    for word in range(bits.shape[1]):
        bits[0, word] = -1
    labels[0], begin, end = 0, 0, 1
    for position in range(len(base) + 1):
        variable = base[position] if position < len(base) else child
        if variable < 0:
            continue
        first, states, made = columns.first_bitset[variable], columns.cardinalities[variable], end
        for mask in range(begin, end):
            for state in range(states):
                size = 0
                for word in range(bits.shape[1]):
                    both = bits[np.uint64(mask), word] & bitsets[np.uint64(first + state), word]
                    bits[np.uint64(made), word] = both
                    size += popcount(both)
                labels[made], sizes[made] = labels[mask] * states + state, size
                made += size > 0
        begin, end = end, made
    for mask in range(begin, end):
        labels[mask], child_states[mask] = divmod(labels[mask], columns.cardinalities[child])
    return begin, end


@subroutine
def _intersect(
    columns: PackedColumns,
    block: int,
    masks: Masks,
    live: tuple[int, int],
    states: int,
    extra: int,
    counts: np.ndarray,
) -> None:
    """Add to one table the rows that each mask shares with each state of the added variable."""
    extra_states, first = columns.cardinalities[extra], columns.first_bitset[extra]
    bitsets = columns.bitsets[block]
    # Without holes, the last state holds whatever the others leave.
    counted = extra_states if columns.has_holes[extra] else extra_states - 1
    for mask in range(np.uint64(live[0]), np.uint64(live[1])):
        cell = masks.labels[mask] * extra_states * states + masks.child_states[mask]
        left = masks.sizes[mask]
        for state in range(counted):
            common = 0
            for word in range(bitsets.shape[1]):
                common += popcount(masks.bits[mask, word] & bitsets[np.uint64(first + state), word])
            counts[np.uint64(cell + state * states)] += common * columns.unit
            left -= common
        if counted < extra_states:
            counts[np.uint64(cell + counted * states)] += left * columns.unit
