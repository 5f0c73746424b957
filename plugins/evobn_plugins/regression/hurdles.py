"""A measurement with heaps: a logistic says which heap a row is in, and a regression the rest."""

from collections.abc import Callable
from functools import lru_cache
from math import inf

import numpy as np

from evobn.kit import Limits, Numeric, Parents, Queries, Rows
from evobn_plugins.logistic.responses import Response
from evobn_plugins.regression.fitted import Heaped
from evobn_plugins.regression.responses import Responses

KEPT_CELLS = 1 << 28
"""Of the rows outside the heaps, which each child with heaps has a copy of."""
MOST_COVARIANCES = 1 << 26
"""Of the rows outside the heaps, for all such children together."""


def fitters(rows: Rows) -> Callable[[int], "Responses | Hurdle"]:
    """Gives each child its hurdle if it has heaps and rows outside them, or else `Responses`."""
    whole = Responses(rows)

    @lru_cache(max(KEPT_CELLS // rows.sampled.rows.size, 2))
    def with_heaps(child: int) -> Responses | Hurdle:
        heaps = rows.profiles[child].heaps
        codes = (rows.values(child)[:, None] == heaps) @ np.arange(1, len(heaps) + 1)
        return Hurdle(whole, heaps, codes) if rows.prices.shape < inf and 0 in codes else whole

    return lambda child: with_heaps(child) if rows.profiles[child].heaps else whole


class Hurdle:
    """One child with heaps. An identity holds in the heaps too, and needs no logistic."""

    def __init__(self, whole: Responses, heaps: tuple[float, ...], codes: np.ndarray) -> None:
        rows, self._whole, self._heaps = whole.rows, whole, heaps
        self._logistic = Response(rows, codes, 1 + len(heaps), is_ordered=False)
        cells = len(rows.sampled.rows) ** 2 * sum(bool(profile.heaps) for profile in rows.profiles)
        self._rest = Responses(rows.where(codes == 0, cells <= MOST_COVARIANCES))

    def scores(self, queries: Queries) -> np.ndarray:
        """The sum of those of the two parts."""
        scores, is_exact = self._rest.judged(queries)
        if is_exact.any():
            is_exact[is_exact] = self._whole.judged(queries.part(is_exact))[1]
        due = ~is_exact & (scores > -inf)
        telling = (self._telling(parents) for _, parents in queries.part(due).families())
        scores[due] += list(map(self._logistic.score, telling))
        return scores

    def screen(self, queries: Queries) -> np.ndarray:
        """A parent may gain in either part."""
        of_rest = np.maximum(self._rest.screen(queries), -self._whole.rows.prices.parameter)
        return of_rest + np.maximum(self._logistic.screen(queries), 0)

    def fit(self, child: int, parents: Parents) -> Numeric:
        """The model whose score `scores` gives."""
        rest = self._rest.fit(child, parents)
        if rest.is_exact and (whole := self._whole.fit(child, parents)).is_exact:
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
