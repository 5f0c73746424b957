"""The test of independence for tables with measurements or ordered categories."""

from collections.abc import Callable
from typing import Any

import numpy as np

import evobn
from evobn import Dataset
from evobn.kit import Counter, Queries
from evobn_plugins.gaussian.columns import require_finite
from evobn_plugins.independence.chi_square import G


class MixedTest(G):
    """The default test: G among categories, and else a test of residuals that sees curves too."""

    def check_data(self, data: Dataset) -> None:
        require_finite(data, self)

    def for_data(self, data: Dataset) -> Any:
        needs_residuals = data.unit or any(v.is_quantity for v in data.variables)
        return self if needs_residuals else G(**dict(self))

    @property
    def reads_units(self) -> bool:
        return True

    def upgraded(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        """Before format 3, the default was `g` on any table."""
        return saved | {"name": self.name} if version < 3 and saved["name"] == G.name else saved

    @property
    def reads_counts(self) -> bool:
        return False

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        from evobn_plugins.mixed.covariance_measure import CovarianceTests  # slow to import

        return CovarianceTests(data)

    def measure(self, queries: Queries, counter: Counter) -> np.ndarray:
        is_quantity = np.array([*(v.is_quantity for v in counter.data.variables), False])
        has_any = is_quantity[np.column_stack(queries.arrays())].any(axis=1)
        has_any |= counter.data.unit is not None
        figures = np.empty((len(has_any), 4))
        figures[has_any] = evobn.ConditionalTest.measure(self, queries.part(has_any), counter)
        figures[~has_any] = super().measure(queries.part(~has_any), counter)
        return figures
