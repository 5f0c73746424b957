"""Each row's chance of having all the cells that an effect needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evobn.analysis.effects.contrast import LEAST_EVIDENCE
from evobn.analysis.effects.nuisance import Response, bounded
from evobn.data.dataset import MISSING, Dataset

MOST_ADDED = 3
"""So many further columns with holes may come to be needed. Each one costs rows."""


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
