"""A recipe's test, and its findings as arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import evobn
from evobn import ConditionalTest
from evobn.kit import Evidence

Level = Annotated[float, Field(gt=0, lt=1)]


def at_level(test: ConditionalTest, alpha: float | None) -> ConditionalTest:
    """The test with that significance level, or with its own."""
    return test if alpha is None else test.replace(alpha=alpha)


def chosen_test(fitness: evobn.Fitness) -> ConditionalTest:
    """The test behind a fitness that `lacks_test` has passed."""
    return _test_in(fitness)


def lacks_test(recipe: evobn.Recipe) -> str | None:
    """The conflict of a component that decides by tests with a recipe that has none."""
    if isinstance(_test_in(recipe.fitness), ConditionalTest):
        return None
    return f"it needs an independence test, and the fitness {recipe.fitness.name!r} is none"


def _test_in(fitness: evobn.Fitness) -> Any:
    """A fitness is a test, or adjusts the one in its field `test`."""
    return fitness if isinstance(fitness, ConditionalTest) else getattr(fitness, "test", None)


def columns(evidence: Sequence[Evidence], test: ConditionalTest) -> np.ndarray:
    """An array of floats for each field of `Evidence`, with the statistics as χ²."""
    fields = np.fromiter(chain.from_iterable(evidence), float).reshape(-1, len(Evidence._fields)).T
    fields[0] = test.chi_square(fields[0])
    return fields


def strength(statistic: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """χ² as a normal deviate (Wilson and Hilferty), which still ranks where p rounds to 0."""
    spread = 2 / (9 * np.maximum(degrees, 1))
    return (np.cbrt(statistic / np.maximum(degrees, 1)) - 1 + spread) / np.sqrt(spread)
