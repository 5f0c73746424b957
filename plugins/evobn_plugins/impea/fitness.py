"""The adjusted local fitness of a triplet."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

import evobn
from evobn import ConditionalTest, Dag, Dataset, Run
from evobn.kit import Triplet
from evobn_plugins.independence import ChiSquare
from evobn_plugins.independence.model import columns
from evobn_plugins.mixed import MixedTest


class LocalFitness(evobn.Fitness):
    """A test's p-value, less for a long Z, and with a slope where the test rejects."""

    genome = Triplet

    test: ConditionalTest = Field(default_factory=ChiSquare)
    """The test whose p-value it adjusts."""
    for_measurements: ConditionalTest | None = None
    """If given, it takes the place of `test` on a table with measurements, at the same level."""
    parsimony: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        (1, 0.9, 0.8, 0.7, 0.6, 0.5), min_length=1
    )
    """The factor for each size of Z, from 0. The last also serves for larger ones."""

    def for_data(self, data: Dataset) -> Self:
        stand_in = self.for_measurements if data.numbers else None
        test = stand_in.replace(alpha=self.test.alpha) if stand_in else self.test
        return self.replace(test=test.for_data(data), for_measurements=None)

    def revised_fields(self, saved: dict[str, Any], recipe: Any, version: int) -> list[str]:
        """Before format 4, `impea-paper` tested measurements by their bins."""
        tests = saved.get("fitness", {}).get("test", {}).get("name"), self.test.name
        is_earlier = version < 4 and tests == (ChiSquare.name, MixedTest.name)
        return ["fitness"] * (is_earlier and recipe.name == "impea-paper")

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
