"""The regression of a measurement on its parents."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

import evobn
from evobn.kit import Conditional, Numeric, Parents, Profile, Queries, Rows, validated
from evobn_plugins.regression.fitted import Heaped, LocationScale
from evobn_plugins.regression.strata import Stratified

if TYPE_CHECKING:
    from evobn_plugins.regression.hurdles import Hurdle
    from evobn_plugins.regression.responses import Responses

__all__ = ["Regression", "Stratified"]

KEPT_CELLS = 1 << 28
"""Of the rows outside the heaps, which each child with heaps has a copy of."""


class Regression(evobn.LocalModel):
    """A regression with curves, interactions, a scale, a spread, a noise and heaps of its own.

    It starts as least squares, and takes each of those only where that pays its price.
    """

    fitted = LocationScale

    def suits(self, profile: Profile) -> bool:
        return profile.is_number

    def fit(self, rows: Rows, child: int, parents: Parents) -> Numeric:
        hurdle = _hurdle(rows, child)
        return hurdle.fit(parents) if hurdle else _responses(rows).fit(child, parents)

    def scores(self, rows: Rows, queries: Queries) -> np.ndarray:
        children, parents = queries.arrays()
        scores = np.empty(len(children))
        for hurdle, due in _by_hurdle(rows, children):
            if hurdle:
                scores[due] = hurdle.scores(parents[due])
            else:
                scores[due], _ = _responses(rows).scores(children[due], parents[due])
        return scores

    def screen(self, rows: Rows, queries: Queries) -> np.ndarray:
        promises = np.empty(len(queries.added))
        for hurdle, due in _by_hurdle(rows, queries.children[queries.groups]):
            promises[due] = (hurdle or _responses(rows)).screen(queries.only(due))
        # The sample of a long table would miss a faint line.
        return np.fmax(promises, super().screen(rows, queries)) if rows.thinning > 1 else promises

    def restored(self, fields: Mapping[str, Any]) -> Conditional:
        if heap := fields.get("heap"):  # as results of format 3 have it
            hurdle = {"values": [heap["value"]], "chances": heap["chance"], "regression": fields}
            fields = {"kind": fields["kind"], "limits": fields["limits"], **hurdle}
        return validated(Heaped if "values" in fields else LocationScale, fields)


def _by_hurdle(rows: Rows, children: np.ndarray) -> Iterator[tuple["Hurdle | None", np.ndarray]]:
    is_plain = np.ones(len(children), bool)
    for child in np.unique(children).tolist():
        if hurdle := _hurdle(rows, child):
            is_plain &= children != child
            yield hurdle, children == child
    if is_plain.any():
        yield None, is_plain


def _responses(rows: Rows) -> "Responses":
    from evobn_plugins.regression.responses import Responses  # slow to import

    return rows.cache(Responses, partial(Responses, rows))


def _hurdle(rows: Rows, child: int) -> "Hurdle | None":
    if not rows.profiles[child].heaps:
        return None
    from evobn_plugins.regression.hurdles import Hurdle

    kept = lru_cache(max(KEPT_CELLS // rows.features.rows.size, 2))
    return rows.cache(Hurdle, lambda: kept(partial(Hurdle.of, _responses(rows))))(child)


@evobn.hookimpl
def register_local_models() -> list[type[evobn.LocalModel]]:
    return [Regression, Stratified]
