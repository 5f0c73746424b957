"""A selection: an operator on the whole population, which fits any genome.

evobn learn survey.csv --plugin examples/plugins/selection.py --recipe ga --set vary.0=truncation
"""

import math

from pydantic import Field

import evobn


class Truncation(evobn.Selection):
    """Fill the population with individuals drawn evenly from its fittest part."""

    share: float = Field(0.3, gt=0, le=1)
    """How much of the population may breed."""

    def __call__(self, individuals, run):
        if not individuals:
            return []
        ranking = sorted(run.evaluate(individuals), key=lambda one: one.fitness, reverse=True)
        drawn = run.rng.integers(math.ceil(self.share * len(ranking)), size=run.places(individuals))
        return [ranking[place] for place in drawn]


@evobn.hookimpl
def register_operators():
    return [Truncation]


if __name__ == "__main__":
    recipe = evobn.recipe("ga", population=20).set("vary.tournament", Truncation(share=0.5))
    print(evobn.learn(evobn.demo_network().sample(1000), recipe))
