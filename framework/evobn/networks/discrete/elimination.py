"""Bucket elimination, row by row, over only the variables that the row lacks.

Everything is in logarithms, so nothing underflows. A bucket that is too large is split into
mini-buckets, whose messages then serve only as the proposal for importance sampling.
"""

from math import exp, inf, log

import numpy as np

from evobn.compiling import inner_kernel, subroutines
from evobn.networks.discrete.arrays import Factors, Holes, Inferred, Task, Workspace

BARREN = -2
"""Marks a hole that nobody asks about and that has nothing known below it. It sums to 1."""

step = subroutines(forceinline=True)


@step
def _find_holes(task: Task, row: int, asks_all: bool, work: Workspace) -> int:
    """Number the row's holes. The state of hole `h` is written as `-3 - h`."""
    layout, states, count = task.layout, work.states, 0
    for variable in layout.upward:
        size = layout.cardinalities[variable]
        states[variable] = task.codes[variable, row] if size > 1 else 0
        if states[variable] < 0:
            states[variable], matters = BARREN, task.slots[variable] >= 0
            for at in range(layout.mention_starts[variable], layout.mention_starts[variable + 1]):
                matters |= states[layout.mentions[at]] != BARREN
            if matters:
                work.holes.variables[count], work.holes.sizes[count] = variable, size
                work.holes.asked[count] = asks_all or task.slots[variable] >= 0
                work.holes.maximised[count] = task.seeks_likeliest and task.slots[variable] >= 0
                states[variable] = -3 - count
                count += 1
    return count


@step
def _slice_tables(task: Task, row: int, holes: int, work: Workspace) -> int:
    """Make a factor of each table that mentions a hole. Return how many there are."""
    layout, factors, count = task.layout, work.factors, 0
    for hole in range(holes):
        variable = work.holes.variables[hole]
        for mention in range(layout.mention_starts[variable], layout.mention_starts[variable + 1]):
            child = layout.mentions[mention]
            if work.states[child] == BARREN or work.seen[child] == row:
                continue
            work.seen[child] = row
            if len(task.is_set) and task.is_set[child, row]:
                continue
            offset, stride, width = layout.table_starts[child], 1, 0
            for at in range(layout.member_starts[child], layout.member_starts[child + 1]):
                state = work.states[layout.members[at]]
                if state >= 0:
                    offset += state * stride
                else:
                    factors.scopes[count, width], factors.strides[count, width] = -3 - state, stride
                    width += 1
                stride *= layout.cardinalities[layout.members[at]]
            factors.offsets[count], factors.widths[count] = offset, width
            count += 1
    return count


@step
def _link(members: np.ndarray, count: int, work: Workspace) -> None:
    """Make neighbours of some holes. A hole's cost is the size of its clique."""
    for first in range(count):
        for second in range(count):
            one, other = members[first], members[second]
            if not work.linked[one, other]:
                work.linked[one, other] = True
                work.costs[one] *= work.holes.sizes[other]


@step
def _list_neighbours(hole: int, count: int, work: Workspace) -> int:
    """Write the hole's remaining neighbours into `marks`, and count them."""
    neighbours = 0
    for other in range(count):
        if work.linked[hole, other] and work.holes.turns[other] < 0 and other != hole:
            work.holes.marks[neighbours] = other
            neighbours += 1
    return neighbours


@step
def _fill_in(hole: int, count: int, work: Workspace) -> int:
    """The links that summing out a hole would add, each weighed by the states of its ends."""
    holes, total = work.holes, 0
    for first in range(_list_neighbours(hole, count, work)):
        for second in range(first):
            one, other = holes.marks[first], holes.marks[second]
            total += 0 if work.linked[one, other] else holes.sizes[one] * holes.sizes[other]
    return total


@step
def _choose_order(count: int, slices: int, is_thorough: bool, work: Workspace) -> float:
    """Take the smallest clique next or, thoroughly, the least fill-in. Count the cliques' cells."""
    holes, costs, fills, cells = work.holes, work.costs, work.holes.fills, 0.0
    summed = count
    for hole in range(count):
        summed -= holes.maximised[hole]
        costs[hole], holes.turns[hole], holes.buckets[hole] = 1.0, -1, -1
        fills[hole] = -1 if is_thorough else 0
        for other in range(count):
            work.linked[hole, other] = False
    for factor in range(slices):
        _link(work.factors.scopes[factor], work.factors.widths[factor], work)
    for turn in range(count):
        best, least, least_fill = 0, inf, 1 << 62
        for hole in range(count):
            if holes.turns[hole] >= 0 or (turn < summed and holes.maximised[hole]):
                continue
            if fills[hole] < 0:
                fills[hole] = _fill_in(hole, count, work)
            if fills[hole] < least_fill or (fills[hole] == least_fill and costs[hole] <= least):
                best, least, least_fill = hole, costs[hole], fills[hole]
        holes.order[turn], holes.turns[best] = best, turn
        clique = float(holes.sizes[best])  # worked out afresh, since a hub's cost can overflow
        neighbours = _list_neighbours(best, count, work)
        for neighbour in holes.marks[:neighbours]:
            clique *= holes.sizes[neighbour]
            costs[neighbour] /= holes.sizes[best]
            for other in range(count if is_thorough else 0):
                fills[other] = -1 if work.linked[neighbour, other] else fills[other]
        _link(holes.marks, neighbours, work)
        cells += clique
    return cells


@step
def _file(factor: int, factors: Factors, holes: Holes) -> int:
    """Put a factor in the bucket of the first of its holes to be summed out. Return that hole."""
    first = factors.scopes[factor, 0]
    for slot in range(1, factors.widths[factor]):
        if holes.turns[factors.scopes[factor, slot]] < holes.turns[first]:
            first = factors.scopes[factor, slot]
    factors.following[factor], holes.buckets[first] = holes.buckets[first], factor
    return first


@step
def _open_message(message: int, hole: int, first: int, most: float, work: Workspace) -> int:
    """Give a message the scope of as many factors, from `first` on, as fit. Return the next."""
    factors, sizes, marks = work.factors, work.holes.sizes, work.holes.marks
    marks[hole], width, cells, factor = message, 0, 1, first
    while factor >= 0:
        grown = float(cells * sizes[hole])
        for slot in range(factors.widths[factor]):
            if marks[factors.scopes[factor, slot]] != message:
                grown *= sizes[factors.scopes[factor, slot]]
        if grown > most and grown > cells * sizes[hole] and factor != first:
            break
        for slot in range(factors.widths[factor]):
            other = factors.scopes[factor, slot]
            if marks[other] != message:
                marks[other] = message
                factors.scopes[message, width], factors.strides[message, width] = other, cells
                width, cells = width + 1, cells * sizes[other]
        factor = factors.following[factor]
    factors.scopes[message, width], factors.strides[message, width] = hole, cells
    factors.widths[message] = width
    return factor


@step
def _align(factor: int, message: int, work: Workspace) -> int:
    """Find the factor's cell for each cell of the message's clique. Return how many those are."""
    factors, places, cells = work.factors, work.places, 1
    places[0] = factors.offsets[factor]
    width = factors.widths[message]
    for axis in range(width + 1):
        # The summed-out hole varies fastest, and then the message's own, first to last.
        hole, stride = factors.scopes[message, axis - 1 if axis else width], 0
        for slot in range(factors.widths[factor]):
            if factors.scopes[factor, slot] == hole:
                stride = factors.strides[factor, slot]
        for state in range(1, work.holes.sizes[hole]):
            later = places[state * cells :]
            for cell in range(cells):
                later[cell] = places[cell] + state * stride
        cells *= work.holes.sizes[hole]
    return cells


@step
def _multiply(first: int, end: int, message: int, slices: int, work: Workspace) -> None:
    """Fill the message's clique with the product of a bucket's factors from `first` to `end`."""
    factors, clique, factor = work.factors, work.clique, first
    while factor != end:
        values = factors.tables if factor < slices else factors.messages
        for cell in range(_align(factor, message, work)):
            clique[cell] = values[work.places[cell]] + (clique[cell] if factor != first else 0.0)
        factor = factors.following[factor]


@step
def _exp(power: float) -> float:
    """For a power of 0 or less. The library is slow at the ends, and -inf less -inf must give 0."""
    return 1.0 if power == 0 else exp(power) if power > -inf else 0.0


@step
def _largest(values: np.ndarray) -> float:
    top = -inf
    for term in range(len(values)):
        top = max(top, values[term])
    return top


@step
def _log_sum(values: np.ndarray) -> float:
    top, total = _largest(values), 0.0
    for term in range(len(values)):
        total += _exp(values[term] - top)
    return top + log(total) if top > -inf else top


@step
def _collect(count: int, slices: int, most: float, work: Workspace) -> float:
    """Sum out every hole, in cliques of at most `most` cells. Return the logarithm of the total."""
    holes, factors = work.holes, work.factors
    for hole in range(count):
        holes.marks[hole] = -1
    for factor in range(slices):
        _file(factor, factors, holes)
    message, used, total = slices, 0, 0.0
    for turn in range(count):
        hole = holes.order[turn]
        first, size = holes.buckets[hole], holes.sizes[hole]
        while first >= 0:
            end = _open_message(message, hole, first, most, work)
            _multiply(first, end, message, slices, work)
            cells = factors.strides[message, factors.widths[message]]
            if holes.maximised[hole]:
                for cell in range(cells):
                    factors.messages[used + cell] = _largest(work.clique[cell * size :][:size])
            else:
                for cell in range(cells):
                    factors.messages[used + cell] = _log_sum(work.clique[cell * size :][:size])
            factors.offsets[message], holes.sent[hole] = used, message
            if factors.widths[message]:
                holes.asked[_file(message, factors, holes)] |= holes.asked[hole]
            else:
                total += factors.messages[used]
            first, message, used = end, message + 1, used + cells
    return total


@step
def _spread(factor: int, message: int, weight: float, sums: np.ndarray, work: Workspace) -> None:
    """Add the clique's posterior to the factor's cells in `sums`."""
    for cell in range(_align(factor, message, work)):
        sums[work.places[cell]] += weight * work.clique[cell]


@step
def _distribute(
    count: int, slices: int, task: Task, row: int, work: Workspace, found: Inferred
) -> None:
    """Turn each clique into its posterior, last first, and add that to the beliefs and counts."""
    holes, factors, clique = work.holes, work.factors, work.clique
    for turn in range(count - 1, -1, -1):
        hole = holes.order[turn]
        if not holes.asked[hole]:
            continue
        message, factor = holes.sent[hole], holes.buckets[hole]
        slot = task.slots[holes.variables[hole]]
        offset, cells = factors.offsets[message], factors.strides[message, factors.widths[message]]
        _multiply(factor, np.int64(-1), message, slices, work)
        size = holes.sizes[hole]
        beliefs = found.beliefs[row, slot:][: size if slot >= 0 else 0]
        for cell in range(cells):
            joint, total = clique[cell * size :], factors.messages[offset + cell]
            mass = work.masses[offset + cell] if factors.widths[message] else 1.0
            for state in range(size):
                joint[state] = mass * _exp(joint[state] - total) if mass else 0.0
            for state in range(len(beliefs)):
                beliefs[state] += joint[state]
        while factor >= 0:
            if factor < slices:
                if len(found.counts):
                    _spread(factor, message, task.weights[row], found.counts, work)
            elif holes.asked[factors.scopes[factor, factors.widths[factor]]]:
                for cell in range(factors.strides[factor, factors.widths[factor]]):
                    work.masses[factors.offsets[factor] + cell] = 0.0
                _spread(factor, message, 1.0, work.masses, work)
            factor = factors.following[factor]


@step
def _cell(factor: int, factors: Factors, particle: np.ndarray) -> int:
    """The factor's cell when the holes are filled from `particle`."""
    cell = factors.offsets[factor]
    for slot in range(factors.widths[factor]):
        cell += factors.strides[factor, slot] * particle[factors.scopes[factor, slot]]
    return cell


@step
def _draw(
    count: int, slices: int, task: Task, shifts: np.ndarray, number: int, work: Workspace
) -> float:
    """Fill one particle, last hole first. Return the logarithm of its importance weight."""
    holes, factors, odds, weight = work.holes, work.factors, work.clique, 0.0
    particle = work.particles[number]
    for turn in range(count - 1, -1, -1):
        hole = holes.order[turn]
        size, factor, particle[hole] = holes.sizes[hole], holes.buckets[hole], 0
        for state in range(size):
            odds[state] = 0.0
        while factor >= 0:
            values = factors.tables if factor < slices else factors.messages
            cell = _cell(factor, factors, particle)
            for slot in range(factors.widths[factor]):
                if factors.scopes[factor, slot] == hole:
                    for state in range(size):
                        odds[state] += values[cell + state * factors.strides[factor, slot]]
            factor = factors.following[factor]
        total = _log_sum(odds[:size])
        left = shifts[hole] + work.lattice[hole, number]
        left -= left >= 1
        least = -inf
        if task.seeks_likeliest:  # the first of the best states
            least, left = _largest(odds[:size]) - 1e-9, 0.0
        for state in range(size):
            if odds[state] > least and left >= 0:
                particle[hole] = state
                left -= exp(odds[state] - total)
        weight = weight + total - odds[particle[hole]] if total > -inf < weight else -inf
    for factor in range(slices):
        weight += factors.tables[_cell(factor, factors, particle)]
    return weight


@step
def _tally(count: int, slices: int, task: Task, row: int, work: Workspace, found: Inferred) -> None:
    """Estimate the beliefs and counts from the weighted particles."""
    for number in range(len(work.particles)):
        particle, share = work.particles[number], work.particle_weights[number]
        for hole in range(count if found.beliefs.size else 0):
            slot = task.slots[work.holes.variables[hole]]
            if slot >= 0:
                found.beliefs[row, slot + particle[hole]] += share
        for factor in range(slices if len(found.counts) else 0):
            found.counts[_cell(factor, work.factors, particle)] += share * task.weights[row]


@step
def _fill(count: int, row: int, work: Workspace, found: Inferred) -> None:
    """Write evenly spaced picks from the weighted particles."""
    copies, number, passed = found.draws.shape[1], -1, 0.0
    for copy in range(copies):
        while passed < (copy + 0.5) / copies:
            number += 1
            passed += work.particle_weights[number]
        for hole in range(count):
            found.draws[work.holes.variables[hole], copy, row] = work.particles[number, hole]


@inner_kernel
def infer_rows(
    task: Task, rows: np.ndarray, shifts: np.ndarray, work: Workspace, found: Inferred
) -> None:
    """Work out what `found` has room for. A row with too many cells only has them counted."""
    weights, is_exact = work.particle_weights, task.most_clique_cells == inf
    for place in range(len(rows)):
        row = rows[place]
        holes = _find_holes(task, row, len(found.counts) > 0, work)
        slices = _slice_tables(task, row, holes, work)
        found.cells[row] = _choose_order(holes, slices, task.is_thorough, work)
        if is_exact and found.cells[row] > len(work.clique):
            continue
        total = _collect(holes, slices, task.most_clique_cells, work)
        if total > -inf and len(weights):
            for number in range(len(weights)):
                weights[number] = _draw(holes, slices, task, shifts[place], number, work)
            total = _log_sum(weights)
            for number in range(len(weights)):
                weights[number] = exp(weights[number] - total)
            total -= log(len(weights))
        found.log_sums[row] = total
        if total == -inf:
            continue
        if not is_exact:
            _tally(holes, slices, task, row, work, found)
        elif found.counts.size or found.beliefs.size:
            _distribute(holes, slices, task, row, work, found)
        _fill(holes, row, work, found)
