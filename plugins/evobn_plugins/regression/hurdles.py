"""A measurement with heaps: a logistic says which heap a row is in, and a regression the rest."""

from math import inf

import numpy as np

from evobn.kit import Limits, Numeric, Parents, Queries
from evobn_plugins.logistic.responses import Response
from evobn_plugins.regression.fitted import Heaped
from evobn_plugins.regression.responses import Responses

MOST_COVARIANCES = 1 << 26
"""Of the rows outside the heaps, for all such children together."""


class Hurdle:
    """One child with heaps. An identity holds in the heaps too, and needs no logistic."""

    def __init__(self, whole: Responses, child: int, codes: np.ndarray) -> None:
        rows, self._whole, self._child = whole.rows, whole, child
        self._heaps = rows.profiles[child].heaps
        self._logistic = Response(rows, codes, 1 + len(self._heaps), is_ordered=False)
        cells = len(rows.features.rows) ** 2 * sum(bool(profile.heaps) for profile in rows.profiles)
        self._rest = Responses(rows.where(codes == 0, cells <= MOST_COVARIANCES))

    @classmethod
    def of(cls, whole: Responses, child: int) -> "Hurdle | None":
        """If the child has heaps, and rows outside them."""
        rows = whole.rows
        if rows.prices.shape == inf or not (heaps := rows.profiles[child].heaps):
            return None
        codes = (rows.values(child)[:, None] == heaps) @ np.arange(1, len(heaps) + 1)
        return cls(whole, child, codes) if (codes == 0).any() else None

    def scores(self, parents: np.ndarray) -> np.ndarray:
        """Of each padded row of parents."""
        children = np.full(len(parents), self._child)
        scores, is_exact = self._rest.scores(children, parents)
        if is_exact.any():
            is_exact[is_exact] = self._whole.scores(children[is_exact], parents[is_exact])[1]
        for place in np.flatnonzero(~is_exact & (scores > -inf)):
            members = tuple(sorted(parents[place][parents[place] >= 0].tolist()))
            scores[place] += self._logistic.score(self._telling(members))
        return scores

    def screen(self, queries: Queries) -> np.ndarray:
        """A parent may gain in either part."""
        price, promises = self._whole.rows.prices.parameter, self._rest.screen(queries)
        for group in range(len(queries.children)):
            due = queries.groups == group
            of_heaps = self._logistic.screen(queries.only(due))
            promises[due] = np.maximum(promises[due], -price) + np.maximum(of_heaps, 0)
        return promises

    def fit(self, parents: Parents) -> Numeric:
        """The model whose score `scores` gives."""
        rest = self._rest.fit(self._child, parents)
        if rest.is_exact and (whole := self._whole.fit(self._child, parents)).is_exact:
            return whole
        chances = self._logistic.fit(self._telling(parents))
        low, high = rest.limits.low, rest.limits.high
        low = None if low is None else min(low, *self._heaps)
        high = None if high is None else max(high, *self._heaps)
        limits = Limits(low, high, rest.limits.is_whole)
        return Heaped(self._heaps, chances, rest, limits=limits, price=rest.price + chances.price)

    def _telling(self, parents: Parents) -> Parents:
        """The parents, if they pay for their place in the logistic."""
        return max((), parents, key=self._logistic.score)
