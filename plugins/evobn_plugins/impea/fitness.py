"""The adjusted local fitness of a triplet."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, cast

import numpy as np
from pydantic import Field

import evobn
from evobn import ConditionalTest, Dag, Run
from evobn.kit import Evidence, Triplet
from evobn_plugins.independence import ChiSquare


class LocalFitness(evobn.Fitness):
    """A test's p-value, less for a long Z, and with a slope where the test rejects."""

    genome = Triplet

    test: ConditionalTest = Field(default_factory=ChiSquare)
    """The test whose p-value it adjusts."""
    parsimony: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        (1, 0.9, 0.8, 0.7, 0.6, 0.5), min_length=1
    )
    """The factor for each size of Z, from 0. The last also serves for larger ones."""

    @property
    def reads_counts(self) -> bool:
        return self.test.reads_counts

    def evaluate(self, genomes: Sequence[Triplet], graphs: Sequence[Dag], run: Run) -> list[float]:
        from scipy.special import chdtri  # slow to import

        with self.test.blamed():
            evidence = self.test.evidence(genomes, run)
        statistic, degrees, p_value, informative, _ = columns(evidence, self.test)
        alpha = self.test.alpha
        distinct, places = np.unique(np.maximum(degrees, 1), return_inverse=True)
        critical = chdtri(distinct, alpha)[places]
        slope = alpha * critical / np.maximum(statistic, critical)
        fitness = np.where(p_value >= alpha, p_value * informative, slope)
        sizes = [len(triplet.given) for triplet in genomes]
        return (fitness * np.take(self.parsimony, sizes, mode="clip")).tolist()


def columns(evidence: Sequence[Evidence], test: ConditionalTest) -> np.ndarray:
    """An array of floats for each field of `Evidence`, with the statistics as χ²."""
    fields = np.fromiter(chain.from_iterable(evidence), float).reshape(-1, len(Evidence._fields)).T
    fields[0] = test.chi_square(fields[0])
    return fields


def chosen_test(fitness: evobn.Fitness) -> ConditionalTest:
    """The test behind a fitness that `lacks_test` has passed."""
    return fitness.test if isinstance(fitness, LocalFitness) else cast(ConditionalTest, fitness)


def lacks_test(recipe: evobn.Recipe) -> str | None:
    """The conflict of a component that decides by tests with a recipe that has none."""
    if isinstance(recipe.fitness, ConditionalTest | LocalFitness):
        return None
    return f"it needs an independence test, and the fitness {recipe.fitness.name!r} is none"
