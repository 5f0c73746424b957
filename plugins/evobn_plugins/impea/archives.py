"""Which statements become immortal."""

from typing import Literal

from pydantic import Field, PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import Triplet
from evobn_plugins.impea.fitness import chosen_test, lacks_test
from evobn_plugins.impea.model import Model
from evobn_plugins.niching import Archive


class Immortals(Archive):
    """Archive statements that their test does not reject, and remove their edges for good."""

    genome = Triplet
    size: PositiveInt | None = None
    """The most that sharing counts. The statements themselves are all kept."""
    rules: Literal["paper", "all"] = "all"
    """The paper admits only those with p = 1, with an empty Z, or whose ⟨x, y | ∅⟩ is immortal."""
    epsilon: float = Field(1e-5, ge=0, lt=1)
    """A p-value within this of 1 counts as 1."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        triplets = [one.genome for one in individuals]
        model, evidence = Model.of(run), chosen_test(run.fitness).evidence(triplets, run)
        model.note(triplets, evidence)
        for triplet, found in zip(triplets, evidence, strict=True):
            if found.independent and (
                self.rules == "all"
                or found.p_value >= 1 - self.epsilon
                or not triplet.given
                or triplet._replace(given=()) in model.statements
            ):
                model.accept(triplet, found)
        return super().__call__(individuals, run)

    def admits(self, individual: Individual, run: Run) -> bool:
        return individual.genome in Model.of(run).statements

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return super().conflict(recipe) or lacks_test(recipe)
