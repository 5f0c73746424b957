"""Lévy and Cauchy moves for orderings and graphs, where a distance is a number of small moves."""

from abc import abstractmethod
from math import ceil

from pydantic import PositiveFloat

import evobn
from evobn import Dag, Run
from evobn_plugins.cuckoo.steps import LevyExponent, control_factor, levy_steps
from evobn_plugins.ga import AddArc, DeleteArc, ReverseArc
from evobn_plugins.memetic import Ordering, Relocate


class Walk(evobn.Mutation):
    """Make at least one small move, and at most one for each variable."""

    genome = (Ordering, Dag)
    moves: tuple[evobn.Mutation, ...] = ()
    """Each step draws one. By default a variable is relocated, or an arc added, cut or turned."""

    @abstractmethod
    def length(self, run: Run) -> float:
        """Draw how far to go."""

    def mutate(self, genome: Ordering | Dag, run: Run) -> Ordering | Dag:
        moves = self.moves or run.cache("small moves", lambda: _small_moves(genome))
        steps = max(ceil(min(self.length(run), len(genome))), 1)
        for choice, chance in run.rng.random((steps, 2)).tolist():
            move = moves[int(choice * len(moves))]
            if chance < move.rate:
                with move.blamed():
                    genome = move.mutate(genome, run)
        return genome


def _small_moves(genome: Ordering | Dag) -> tuple[evobn.Mutation, ...]:
    return (AddArc(), DeleteArc(), ReverseArc()) if isinstance(genome, Dag) else (Relocate(),)


class LevyWalk(Walk):
    """Make a Lévy-distributed number of small moves: mostly one, now and then very many."""

    beta: LevyExponent = 1.5
    """The lower, the more long walks."""
    scale: PositiveFloat = 1.0
    """Multiplies the number of moves."""

    def length(self, run: Run) -> float:
        return self.scale * abs(levy_steps(run.rng, self.beta, 1).item())


class CauchyWalk(Walk):
    """Make a Cauchy-distributed number of small moves, fewer and fewer as the run goes on."""

    scale: PositiveFloat = 2.0
    """The median number of moves at the start."""

    def length(self, run: Run) -> float:
        return self.scale * control_factor(run) * abs(run.rng.standard_cauchy())
