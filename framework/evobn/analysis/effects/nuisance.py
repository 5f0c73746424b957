"""Nuisance models: the local models, asked for the mean of any column given some variables."""

from collections.abc import Container, Sequence
from dataclasses import replace
from math import inf, log
from typing import Final

import numpy as np

from evobn.components.local_models import default_modelling
from evobn.data.dataset import Dataset
from evobn.data.variable import Variable
from evobn.models.families import Columns
from evobn.models.rows import Prices
from evobn.models.terms import Predictor
from evobn.statistics.queries import Queries

OF_MEANS = Prices(0.7, 1.0, 2.0, spread=inf, shape=inf)
"""A bend that is too slight for BIC still biases an effect, so these are lower."""
LEAST_GAIN = 5.0
"""What a further predictor must gain besides its price."""


def bounded(chances: np.ndarray, usual: float, rows: float) -> np.ndarray:
    """By Gruber and others' bound, without which a few rows would decide a weighted mean."""
    return chances.clip(min(5 / rows**0.5 / log(rows), usual))


def with_column(data: Dataset, x: np.ndarray, states: int) -> Dataset:
    """With one more variable: a category of so many `states`, or with none a measurement."""
    kind: Final = "category" if states else "measurement"
    variable = Variable(object(), tuple(map(str, range(states or 2))), kind=kind)
    numbers = {**data.numbers, **({} if states else {variable.name: x})}
    codes = np.vstack([data.codes, (x * bool(states)).astype(np.int16)])
    return replace(data, variables=(*data.variables, variable), codes=codes, numbers=numbers)


class Response:
    """A number, or a 0 or 1, for each row of a table whose `variables` have no holes."""

    def __init__(
        self, data: Dataset, variables: Sequence[int], x: np.ndarray, is_binary: bool
    ) -> None:
        self._variables, self._child = list(variables), len(variables)
        self._data = with_column(replace(data.select(variables), timing=None), x, 2 * is_binary)
        degree = round(data.sample_size**0.2)
        modelling = replace(default_modelling(), prices=OF_MEANS, degree=degree)
        self._rows = Columns(self._data, modelling).rows
        (self._family,) = modelling.suiting(self._rows.profiles[self._child])

    def predictor(self) -> Predictor:
        """Of its mean or its log odds, on all the variables."""
        model = self._family.fit(self._rows, self._child, tuple(range(self._child)))
        predictor = model.renumbered(self._variables.__getitem__).predictor
        assert predictor is not None
        return predictor

    def chances(self, given: Container[int]) -> np.ndarray:
        """Each row's chance of a 1, `given` some of the variables."""
        parents = tuple(place for place, v in enumerate(self._variables) if v in given)
        model = self._family.fit(self._rows, self._child, parents)
        return model.expectations({v: self._data.column(v).astype(float) for v in parents})[1]

    def predictors(self, known: Sequence[int]) -> list[int]:
        """Those `known` to tell of it, and the others that pay their way, by forward selection."""
        chosen = [self._variables.index(v) for v in known if v in self._variables]
        while others := [place for place in range(self._child) if place not in chosen]:
            base = [(self._child, tuple(sorted(chosen)))]
            groups, added = np.zeros(len(others), int), np.array(others)
            asked = Queries.of(base)._replace(groups=groups, added=added)
            best = others[self._family.screen(self._rows, asked).argmax()]
            before, after = self._family.scores(self._rows, Queries.of(base * 2, [-1, best]))
            if not after > before + LEAST_GAIN:
                break
            chosen.append(best)
        return [self._variables[place] for place in chosen]
