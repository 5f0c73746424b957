"""Searches of subsamples, which vote beside the chains.

Where no model fits, other rows often favour another graph by a margin that no temperature covers.
A search of other rows shows that directly.
"""

from pydantic import Field, NonNegativeInt, PositiveFloat

import evobn
from evobn import Dag, Individual, Run

SHARE = 1 / 9
"""Each one's weight: just enough that an arc is firm only if every one has it."""


def replicates_of(run: Run) -> list[Dag]:
    """The graphs so far."""
    return run.state("replicates", list, lasting=True)


class SearchSubsamples(evobn.Operator):
    """Search a subsample of the rows, as the bootstrap does. Its graph gets a ninth of the weight.

    It makes one such search in a generation, and more in all the higher the temperature is.
    """

    genome = Dag
    needs_score = True
    most: NonNegativeInt = Field(4, le=8)
    """How many there may be. The chains have the rest of the weight."""
    step: PositiveFloat = 3.0
    """There is one for each so much of the coldest chain's temperature."""
    recipe: evobn.Recipe = Field(default_factory=lambda: evobn.recipe("memetic-quick"))
    """A recipe, or its name."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        graphs = replicates_of(run)
        coldest = min((one.temperature for one in individuals), default=0)
        if len(graphs) < min(coldest // self.step, self.most):
            answer = run.solve_with(self.recipe, table=run.data.subsample(run.rng))
            run.clock.check()  # a search that was cut short would vote against good arcs
            graphs.append(answer.dag)
        return individuals
