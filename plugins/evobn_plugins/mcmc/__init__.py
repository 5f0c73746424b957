"""A population that samples: Markov chains over graphs, on ladders of temperatures."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

import evobn
from evobn_plugins.mcmc.chains import LADDERS, Agreement, KeepChains, Ladder, WarmUp
from evobn_plugins.mcmc.holes import Imputations
from evobn_plugins.mcmc.moves import (
    ComponentCrossover,
    RedrawParents,
    ReverseAndRedraw,
    SwapChains,
    Sweeps,
)
from evobn_plugins.mcmc.replicates import SearchSubsamples
from evobn_plugins.mcmc.solutions import CentralClass, SampledGraphs

MOVES = [RedrawParents, ReverseAndRedraw, SwapChains, ComponentCrossover]


class TwoSearches(evobn.Start):
    """Start each ladder from a search of its own, so that two stuck ladders need not agree."""

    genome = evobn.Dag
    recipe: evobn.Recipe = Field(default_factory=lambda: evobn.recipe("memetic-quick"))
    """A recipe, or its name."""

    def begin(self, run: evobn.Run) -> evobn.Beginning:
        found = (run.solve_with(self.recipe, time_share=0.2).dag for _ in range(LADDERS))
        return run.state(self, lambda: evobn.Beginning(tuple(found)), lasting=True)


def mcmc(
    rungs: PositiveInt = 4, temperature: PositiveFloat | Literal["measured"] = 1.0
) -> evobn.Recipe:
    """Sample graphs from the posterior of the score, by two ladders of tempered chains.

    Args:
        rungs: How many chains each ladder has.
        temperature: What the score is divided by. `measured` allows for no model being right.
    """
    return evobn.Recipe(
        population=LADDERS * rungs,
        start=TwoSearches(),
        vary=(Ladder(temperature=temperature), WarmUp(), Sweeps()),
        survive=(KeepChains(),),
        solution=CentralClass(),
        completion=Imputations(),
        stop=Agreement(generations=300),
    )


def mcmc_quick() -> evobn.Recipe:
    """A short run of `mcmc` at the measured temperature. It gives any result its probabilities."""
    return mcmc(rungs=2, temperature="measured").replace(
        vary=(
            Ladder(temperature="measured", spacing=1.4),
            SearchSubsamples(),
            # At a high temperature, parents that are of no use at all would swamp the others.
            WarmUp(generations=5, effort=0.2, slack=6),
            Sweeps(draws=2000, most=50),
        ),
        solution=SampledGraphs(tolerance=0.5),
        completion=Imputations(rounds=2),
        stop=evobn.Stop(generations=10),
    )


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [Ladder, SearchSubsamples, WarmUp, *MOVES, Sweeps, KeepChains]


@evobn.hookimpl
def register_starts() -> list[type[evobn.Start]]:
    return [TwoSearches]


@evobn.hookimpl
def register_solutions() -> list[type[evobn.Solution]]:
    return [SampledGraphs, CentralClass]


@evobn.hookimpl
def register_completions() -> list[type[evobn.Completion]]:
    return [Imputations]


@evobn.hookimpl
def register_stop_rules() -> list[type[evobn.StopRule]]:
    return [Agreement]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [mcmc, mcmc_quick]
