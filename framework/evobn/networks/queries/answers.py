"""What each method of inference can say of one question."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evobn.errors import DataError
from evobn.networks.queries.distributions import Distribution

Marginal: TypeAlias = pd.Series | Distribution
Refusal = Callable[[bool], DataError]
"""Makes the error for evidence that has no probability, from whether that was found by sampling."""


class Explanation(dict[Hashable, Any]):
    """The most probable state of each category and, given those, the mean of each measurement."""

    def __init__(self, values: Mapping[Hashable, Any], probability: float) -> None:
        super().__init__(values)
        self.probability = probability
        """Of all these states together, given the evidence."""


def probabilities(shares: np.ndarray, states: pd.Index, error: float = 0.0) -> pd.Series:
    """An answer about categories. `attrs["error"]` is the largest standard error in it."""
    answer = pd.Series(shares, states, name="probability", copy=False)
    answer.attrs["error"] = float(error)
    return answer


def standard_errors(runs: np.ndarray) -> np.ndarray:
    """Of the mean of some independent runs, which are the rows."""
    return runs.std(axis=0, ddof=1) / len(runs) ** 0.5
