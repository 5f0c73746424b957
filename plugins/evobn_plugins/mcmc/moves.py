"""The built-in moves as operators, and the one that repeats them without leaving the kernel."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import graphs_of, thread_map
from evobn_plugins.mcmc import kernel
from evobn_plugins.mcmc.chains import Samples, ladders_of, plausible_sets

DRAWS_PER_CALL = 10_000
"""The kernel returns after about so many, so that the clock is looked at."""
FEWEST_SWEEPS = 16


class CompiledMove(evobn.Move):
    """A move among the listed parent sets."""

    code: ClassVar[int]

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        return _advanced(individuals, [self.code], 1, run)


class RedrawParents(CompiledMove):
    """Draw each variable's parents afresh, given the rest of the graph: a Gibbs sweep."""

    code = kernel.REDRAW


class ReverseAndRedraw(CompiledMove):
    """Turn arcs round, with new parents for both ends: Grzegorczyk and Husmeier's reversal."""

    code = kernel.REVERSE


class SwapChains(CompiledMove):
    """Let neighbours on a ladder swap their graphs: parallel tempering."""

    code = kernel.SWAP


class ComponentCrossover(CompiledMove):
    """Let neighbours on a ladder swap the parent sets of a strong component of their union.

    That closes no cycle and undoes itself, so it is partition crossover as a valid move.
    """

    code = kernel.CROSS


class Sweeps(evobn.Move):
    """Make built-in moves in turn, many times over, with a sample after each time."""

    moves: tuple[CompiledMove, ...] = (
        RedrawParents(),
        ReverseAndRedraw(),
        SwapChains(),
        ComponentCrossover(),
    )
    """Those of one chain are made first, and then those between chains."""
    draws: PositiveInt = 1500
    """It sweeps so often that each chain draws about so many sets, and at least 16 times."""
    most: PositiveInt = 100
    """The most sweeps."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        sweeps = min(max(self.draws // len(run.table.names), FEWEST_SWEEPS), self.most)
        return _advanced(individuals, [move.code for move in self.moves], sweeps, run)


def _advanced(
    individuals: list[Individual], codes: Sequence[int], sweeps: int, run: Run
) -> list[Individual]:
    sets, ladders = plausible_sets(run), ladders_of(individuals)
    chains = sets.entries_of([one.genome for one in individuals], run.families)
    lists, moves = sets.lists, np.array(codes, np.int64)

    def climb(task: tuple[list[int], int]) -> tuple[np.ndarray, int]:
        places, seed = task
        ladder, room = chains[places], kernel.Room.of(lists, seed)
        coldness = 1 / np.array([individuals[place].temperature for place in places])
        path = np.empty((sweeps, ladder.shape[1]), np.int32)
        step = 2 * max(DRAWS_PER_CALL // ladder.size // 2, 1)
        for first in range(0, sweeps, step):
            run.clock.check()
            kernel.advance(lists, ladder, coldness, moves, path[first : first + step], room)
        chains[places] = ladder
        return path, int(room.read[0])

    seeds = run.rng.integers(1 << 62, size=len(ladders)).tolist()
    found = thread_map(climb, list(zip(ladders, seeds, strict=True)), run.families.threads)
    run.clock.charge(sum(read for _, read in found))
    Samples.of(run).add(lists, [path for path, _ in found])
    return [
        one if graph == one.genome else one.child(graph)
        for one, graph in zip(individuals, graphs_of(lists, chains), strict=True)
    ]
