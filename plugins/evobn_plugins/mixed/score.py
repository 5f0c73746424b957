"""The score for tables with measurements or ordered categories."""

from collections.abc import Callable
from math import log
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat

import evobn
from evobn import Dataset
from evobn.kit import Counter, Modelling, Prices, Queries, Scorer, degree_for, registered_models
from evobn_plugins.gaussian.columns import has_order, require_finite


class Mixed(evobn.DecomposableScore):
    """BIC of the best local model: a regression, a logistic or a table.

    Any variable may be a parent of any other. An effect is a line, a curve or an interaction, and
    a measurement's scale, spread and noise are free, wherever that pays its price.
    """

    penalty: NonNegativeFloat = 1.0
    """Multiplies BIC's penalty of ln(rows) / 2 for each parameter."""
    curve_charge: NonNegativeFloat = 2.0
    """What a curve pays besides its parameters."""
    interaction_charge: NonNegativeFloat = 3.0
    """What an interaction of two parents pays besides its parameters."""
    additive: bool = False
    """Whether categories alone may have a logistic too. It keeps more weak parents, but is slow."""
    degree: int | None = Field(None, ge=0, le=20)
    """The most terms that a curve adds to a line. By default 3 to 12, by the table's size."""
    models: tuple[evobn.LocalModel, ...] | None = None
    """The families of models that compete for each variable. By default, all registered ones."""

    def check_data(self, data: Dataset) -> None:
        require_finite(data, self)

    def for_data(self, data: Dataset) -> "Mixed":
        if self.degree is not None and self.models is not None:
            return self
        degree = degree_for(data) if self.degree is None else self.degree
        return self.replace(degree=degree, models=self.models or registered_models())

    def upgraded(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        """Before format 4 it had models of its own, which these replace."""
        return {"models": self.describe().get("models")} | saved

    def modelling(self) -> Modelling:
        prices = Prices(*map(float, (self.penalty, self.curve_charge, self.interaction_charge)))
        return Modelling(self.models or registered_models(), prices, self.degree)

    def arc_charge(self, data: Dataset) -> float:
        """The log odds against an arc, if each variable that clearly has one has just one.

        The more of the variables are categories, the nearer it is to the charge of their tables.
        """
        from evobn_plugins.mixed.density import clearly_dependent

        size, categories = len(data.variables), 1 - data.is_measurement.mean()
        odds = max(size**2 / max(clearly_dependent(data), 1), size ** (1.5 * categories))
        return round(log(odds), 2)

    def family_work(self, data: Dataset) -> float:
        """Only a family with numbers in it is slow."""
        has_numbers = [v.is_quantity or has_order(v) for v in data.variables]
        return 101 + min(3 * float(np.mean(has_numbers)), 1) * min(data.rows, 4096) / 2

    @property
    def needs_only_family(self) -> bool:  # type: ignore[override]
        return self.degree is not None

    @property
    def reads_shapes(self) -> bool:
        return True

    @property
    def reads_units(self) -> bool:
        return True

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        return self.scorer(Counter(data, threads=1))

    def scorer(self, counter: Counter) -> Scorer:
        from evobn_plugins.mixed.family_scores import MixedFamilies  # slow to import
        from evobn_plugins.mixed.within import WithinFamilies

        if counter.data.unit:
            return WithinFamilies(counter, self.modelling().prices)
        return MixedFamilies(counter, self.modelling(), self.additive)
