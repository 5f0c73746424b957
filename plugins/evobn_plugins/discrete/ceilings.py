"""Upper bounds on `adaptive` for every family at once, from one walk over the sets of variables.

With n rows in a cell and a prior a, a marginal likelihood has the term ln Γ(a + n) − ln Γ(a), for
each cell of the family, less the like for each configuration of the parents. So a few sums over the
cells of each set serve all the families that the set takes part in.
"""

from collections.abc import Callable
from math import log, log1p, pi
from typing import NamedTuple

import numpy as np

from evobn import Dataset
from evobn.kit import MOST_SEARCHED_CELLS, Counter, Queries, inner_kernel, subroutine, thread_map

BLOCK_BITS = 10
"""Sets that differ only in the first so many variables are walked in one call."""
MOST_TERMS = 1 << 24
SEEN, LOG_FACTORIALS, HARMONICS, CENTRED = range(4)


class Lattice(NamedTuple):
    """The data and the priors, and what is known of each set, which its bits number."""

    codes: np.ndarray
    """`[variable, row]`."""
    states: np.ndarray
    even: np.ndarray
    """In ascending order."""
    by_count: np.ndarray
    """`[n, column]`: what a cell of n rows adds to each column of `sums`, beyond n lone rows."""
    by_state: np.ndarray
    """`[three priors, state, n, prior]`: the same for a child's state under the centred priors."""
    row_states: np.ndarray
    """The codes, with the states of all variables numbered on from each other."""
    alone: np.ndarray
    """Each variable's log-likelihood under a centred prior, if no rows shared a configuration."""
    sums: np.ndarray
    ceilings: np.ndarray
    """`[child, parents]`, where the parents' bits close up over the child's."""


class Path(NamedTuple):
    """The rows as a walk has split them, by one more variable at each depth."""

    rows: np.ndarray
    """`[depth, place]`: those that share a cell with another."""
    cells: np.ndarray
    """The cell of each."""
    sizes: np.ndarray
    """`[0 or 1, depth]`: how many there are of these rows, and of those cells."""
    counts: np.ndarray
    """For each cell of the last split that has several rows: their number."""
    examples: np.ndarray
    """One of them."""
    numbers: np.ndarray


def adaptive_ceilings(
    counter: Counter, even: tuple[float, ...], centred: tuple[float, ...]
) -> Callable[[Queries], np.ndarray] | None:
    """A function that bounds families' scores from above, unless the rows have weights."""
    data = counter.data
    if data.weights is not None or max(data.rows, 1024) * data.cardinalities.sum() > MOST_TERMS:
        return None
    lattice = _lattice(data, np.sort(even), np.resize(centred, -(-len(centred) // 3) * 3))
    size = len(data.variables)
    low = min(size, BLOCK_BITS)

    def walk(block: int) -> None:
        counter.between()
        rows, cells = np.empty((2, size + 1, data.rows), np.int32)
        room = np.zeros((3, data.rows * data.cardinalities.max() + 1), np.int32)
        _walk(lattice, block << low, low, Path(rows, cells, np.zeros((2, size + 1), int), *room))

    blocks = np.arange(1 << size - low)
    for members in range(size - low + 1):  # a set needs the sums of its subsets
        thread_map(walk, blocks[np.bitwise_count(blocks) == members].tolist(), counter.threads)
    ceilings = lattice.ceilings

    def ceiling(queries: Queries) -> np.ndarray:
        bits = np.append(1 << np.arange(size), 0)
        sets = bits[queries.bases].sum(axis=1)[queries.groups] + bits[queries.added]
        children = queries.children[queries.groups]
        found = ceilings[children, sets & (bits[children] - 1) | sets >> children + 1 << children]
        return found + 1e-6 * abs(found) + 1e-3  # for the rounding to single precision

    return ceiling


def _lattice(data: Dataset, even: np.ndarray, centred: np.ndarray) -> Lattice:
    size, states = len(data.variables), data.cardinalities
    margins = [np.bincount(data.codes[v], minlength=states[v]) for v in range(size)]
    shares = [(margin + 1) / (data.rows + len(margin)) for margin in margins]
    later = np.arange(1, data.rows)  # how many rows of a cell come before each but the first

    def summed(terms: np.ndarray) -> np.ndarray:
        return np.concatenate([np.zeros((2, *terms.shape[1:])), terms.cumsum(axis=0)])

    by_count = [-np.ones(len(later)), np.log(later), 1 / later, *np.log1p(later / centred[:, None])]
    priors = np.concatenate(shares)[:, None, None] * centred.reshape(-1, 3)
    return Lattice(
        codes=np.ascontiguousarray(data.codes),
        states=states,
        even=even,
        by_count=summed(np.column_stack(by_count)),
        by_state=np.ascontiguousarray(
            summed(np.log1p(later[:, None, None, None] / priors)).transpose(2, 1, 0, 3)
        ),
        row_states=(data.codes + (states.cumsum() - states)[:, None]).astype(np.uint16),
        alone=np.array([margins[v] @ np.log(shares[v]) for v in range(size)]),
        sums=np.zeros((1 << size, CENTRED + len(centred))),
        ceilings=np.full((size, 1 << size - 1), np.inf, np.float32),
    )


@inner_kernel
def _walk(lattice: Lattice, first: int, low: int, path: Path) -> None:
    """Visit the sets of one block in order, splitting the rows by one variable at each step."""
    rows, cells, sizes, counts, examples, _ = path
    size, height = lattice.codes.shape
    for row in range(height):
        rows[0, row], cells[0, row] = row, 0
    sizes[0, 0], sizes[1, 0] = height, 1
    for members in range(first, first + (1 << low)):
        depth, configurations, shared = 0, 1.0, 1
        for variable in range(size - 1, -1, -1):
            if members >> variable & 1 and configurations <= MOST_SEARCHED_CELLS:
                configurations *= lattice.states[variable]
                is_last = members & ((1 << variable) - 1) == 0
                if (is_last or members == first) and configurations <= MOST_SEARCHED_CELLS:
                    shared = _split(lattice, variable, depth, path)
                depth += 1
        if not members:
            counts[0], examples[0] = height, 0
        if configurations <= MOST_SEARCHED_CELLS:
            _bound_families(lattice, members, configurations, counts[:shared], examples)


@subroutine
def _split(lattice: Lattice, variable: int, depth: int, path: Path) -> int:
    """Split the cells of one depth. Return how many of the parts have several rows."""
    rows, cells, sizes, counts, examples, numbers = path
    codes, states = lattice.codes[variable], lattice.states[variable]
    before, after, old, new = rows[depth], rows[depth + 1], cells[depth], cells[depth + 1]
    for cell in range(sizes[1, depth] * states):
        numbers[cell] = 0
    for place in range(np.uint64(sizes[0, depth])):
        split = np.uint32(old[place] * states + codes[np.uint32(before[place])])
        new[place], examples[split] = split, before[place]
        numbers[split] += 1
    shared = 0
    for cell in range(np.uint64(sizes[1, depth] * states)):
        count = numbers[cell]
        counts[np.uint64(shared)], examples[np.uint64(shared)] = count, examples[cell]
        numbers[cell] = shared if count > 1 else -1
        shared += count > 1
    kept = 0
    for place in range(np.uint64(sizes[0, depth] if variable else 0)):  # the first is split last
        number = numbers[np.uint32(new[place])]
        after[np.uint64(kept)], new[np.uint64(kept)] = before[place], number
        kept += number >= 0
    sizes[0, depth + 1], sizes[1, depth + 1] = kept, shared
    return shared


@subroutine
def _bound_families(
    lattice: Lattice, members: int, configurations: float, counts: np.ndarray, examples: np.ndarray
) -> None:
    """Sum over the cells of a set, and bound the score of each member given the others."""
    size, height = lattice.codes.shape
    sums, by_count, by_state = lattice.sums[members], lattice.by_count, lattice.by_state
    for column in range(0, len(sums), 3):
        a = b = c = 0.0  # three sums at a time stay in registers
        for cell in range(np.uint64(len(counts))):
            terms = by_count[np.uint32(counts[cell]), column:]
            a, b, c = a + terms[0], b + terms[1], c + terms[2]
        sums[column], sums[column + 1], sums[column + 2] = a, b, c
    sums[SEEN] += height
    for child in range(size):
        if not members >> child & 1:
            continue
        parents, states, best = members ^ 1 << child, lattice.states[child], -np.inf
        theirs, row_states = lattice.sums[parents], lattice.row_states[child]
        for prior in range(len(by_state)):
            a = b = c = lattice.alone[child] - (states - 1) / 2 * log1p(theirs[SEEN])
            three = by_state[prior]
            for cell in range(np.uint64(len(counts))):
                state, count = row_states[np.uint32(examples[cell])], np.uint32(counts[cell])
                a += three[state, count, 0]
                b += three[state, count, 1]
                c += three[state, count, 2]
            rest = theirs[CENTRED + 3 * prior :]
            best = max(best, a - rest[0], b - rest[1], c - rest[2])
        for size_of_prior in lattice.even:
            # For i ≥ 1, ln(a + i) lies below ln i + a / i, by less than a² / 2i².
            row = max(size_of_prior * states / configurations, lattice.even[0] / theirs[SEEN])
            above = _tangent(sums, row / states)
            best = max(best, above - _tangent(theirs, row) + theirs[SEEN] * (row * pi) ** 2 / 12)
        lattice.ceilings[child, parents & ((1 << child) - 1) | parents >> child + 1 << child] = best


@subroutine
def _tangent(sums: np.ndarray, prior: float) -> float:
    return float(sums[SEEN] * log(prior) + sums[LOG_FACTORIALS] + prior * sums[HARMONICS])
