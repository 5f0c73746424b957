"""Nuisance models: of any column's mean given some variables, and of which rows are complete."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial
from math import inf, log
from typing import Final

import numpy as np

from evobn.analysis.effects.contrast import LEAST_EVIDENCE
from evobn.components.local_models import default_modelling
from evobn.data.dataset import MISSING, Dataset
from evobn.data.variable import Variable
from evobn.models.families import Columns
from evobn.models.rows import Prices
from evobn.models.terms import Predictor
from evobn.statistics.queries import Queries

OF_MEANS = Prices(0.7, 1.0, 2.0, spread=inf, shape=inf)
"""A bend that is too slight for BIC still biases an effect, so these are lower."""
LEAST_GAIN = 5.0
"""What a further predictor must gain besides its price."""
MOST_ADDED = 3
"""So many further columns with holes may come to be needed. Each one costs rows."""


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


def chances_of_completeness(data: Dataset, used: Sequence[int], weights: np.ndarray) -> np.ndarray:
    """For each row that has the `used` variables, the chance of that. It is 0 for the others.

    A variable's holes may depend on another that has holes itself. That one is then needed too,
    and the chance is a product: of having it, and of having the first given its value. This is
    Mohan and Pearl's recovery, which assumes that no hole depends on its own value.
    """
    holes = _Holes(data, used, weights)
    tellers: dict[int, list[int]] = {}
    order: list[int] = []

    def visit(variable: int) -> None:
        if variable not in tellers:
            tellers[variable] = holes.tellers_of(variable)
            for teller in tellers[variable]:
                visit(teller)
            order.append(variable)

    for variable in used:
        if data.has_holes[variable]:
            visit(variable)
    first = [variable for variable in order if not tellers[variable]]
    chances, before = np.ones(data.rows), list[int]()
    for group in filter(None, [first, *([v] for v in order if tellers[v])]):
        chances *= holes.chances(group, tellers[group[0]], before)
        before += group
    is_complete = holes.having(order)
    return bounded(chances, is_complete.mean(), data.sample_size) * is_complete


class _Holes:
    """Logistic regressions of whether cells are there."""

    def __init__(self, data: Dataset, used: Sequence[int], weights: np.ndarray) -> None:
        self._data, self._used, self._weights, self._needed = data, used, weights, set(used)
        self._full = np.flatnonzero(~data.is_constant & ~data.has_holes).tolist()
        self._holey = np.flatnonzero(~data.is_constant & data.has_holes).tolist()

    def having(self, variables: Sequence[int]) -> np.ndarray:
        """Which rows have them all."""
        return np.asarray((self._data.codes[list(variables)] != MISSING).all(axis=0))

    def tellers_of(self, variable: int) -> list[int]:
        """The variables with holes that this one's holes depend on, by forward selection."""
        tellers: list[int] = []
        while others := [v for v in self._holey if self._may_tell(v, variable, tellers)]:
            chances = self.chances([variable], tellers, [])
            errors = (self.having([variable]) - chances) * self.having(tellers)
            best = max(others, key=partial(self._dependence, errors, chances * (1 - chances)))
            if best not in self._response([variable], [*tellers, best], []).predictors(tellers):
                break
            tellers.append(best)
            self._needed.add(best)
        return tellers

    def chances(self, group: list[int], tellers: list[int], before: list[int]) -> np.ndarray:
        """Of having the whole `group`, in the rows that have the `tellers` and those `before`."""
        chances = np.ones(self._data.rows)
        is_given = self.having([*tellers, *before])
        if is_given.any() and not self.having(group)[is_given].all():
            response = self._response(group, tellers, before)
            chances[is_given] = response.chances({*response.predictors(tellers), *self._used})
        return chances

    def _may_tell(self, teller: int, variable: int, tellers: list[int]) -> bool:
        needed = self._needed | {teller}
        return (
            teller not in (variable, *tellers)
            and len(needed) <= len(self._used) + MOST_ADDED
            and self.having(list(needed)).sum() >= LEAST_EVIDENCE + len(self._used)
            and not self.having([variable])[self.having([*tellers, teller])].all()
        )

    def _dependence(self, errors: np.ndarray, variances: np.ndarray, teller: int) -> float:
        """χ² of the errors across the teller's states or bins, less its degrees of freedom."""
        codes, weights = self._data.codes[teller] - MISSING, self._weights
        sums, spreads = (np.bincount(codes, weights * x)[1:] for x in (errors, variances))
        return float((sums**2 / (spreads + 1e-9)).sum() - np.count_nonzero(spreads))

    def _response(self, group: list[int], tellers: list[int], before: list[int]) -> Response:
        (kept,) = self.having([*tellers, *before]).nonzero()
        data = replace(self._data, weights=self._weights).take(kept)
        varying = [v for v in (*self._full, *tellers) if not data.is_constant[v]]
        return Response(data, varying, 1.0 * self.having(group)[kept], is_binary=True)
