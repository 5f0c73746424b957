"""What each method of inference can say of one question."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evobn.networks.queries.distributions import Distribution

Marginal: TypeAlias = pd.Series | Distribution


class Impossible(Exception):
    """The evidence has no probability."""

    def __init__(self, was_sampled: bool) -> None:
        self.was_sampled = was_sampled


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
