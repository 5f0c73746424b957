"""The regression of a measurement on its parents."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

import evobn
from evobn.kit import Conditional, Numeric, Parents, Profile, Queries, Rows, validated
from evobn_plugins.regression.fitted import Heaped, LocationScale
from evobn_plugins.regression.strata import Stratified

__all__ = ["Regression", "Stratified"]


class Regression(evobn.LocalModel):
    """A regression with curves, interactions, a scale, a spread, a noise and heaps of its own.

    It starts as least squares, and takes each of those only where that pays its price.
    """

    fitted = LocationScale

    def suits(self, profile: Profile) -> bool:
        return profile.is_number

    def fit(self, rows: Rows, child: int, parents: Parents) -> Numeric:
        return _fitter(rows, child).fit(child, parents)

    def scores(self, rows: Rows, queries: Queries) -> np.ndarray:
        scores = np.empty(len(queries.added))
        for fitter, due in _fitters(rows, queries):
            scores[due] = fitter.scores(queries.part(due))
        return scores

    def screen(self, rows: Rows, queries: Queries) -> np.ndarray:
        promises = np.empty(len(queries.added))
        for fitter, due in _fitters(rows, queries):
            promises[due] = fitter.screen(queries.only(due))
        # The sample of a long table would miss a faint line.
        return np.fmax(promises, super().screen(rows, queries)) if rows.thinning > 1 else promises

    def restored(self, fields: Mapping[str, Any]) -> Conditional:
        if heap := fields.get("heap"):  # as results of format 3 have it
            hurdle = {"values": [heap["value"]], "chances": heap["chance"], "regression": fields}
            fields = {"kind": fields["kind"], "limits": fields["limits"], **hurdle}
        return validated(Heaped if "values" in fields else LocationScale, fields)


def _fitter(rows: Rows, child: int) -> Any:
    from evobn_plugins.regression.hurdles import fitters  # slow to import

    return rows.cache(Regression, partial(fitters, rows))(child)


def _fitters(rows: Rows, queries: Queries) -> Iterator[tuple[Any, np.ndarray]]:
    """Each with its families. The children without heaps share one."""
    children = queries.children[queries.groups]
    is_plain = np.ones(len(children), bool)
    for child in np.unique(children).tolist():
        if rows.profiles[child].heaps:
            is_plain &= children != child
            yield _fitter(rows, child), children == child
    if is_plain.any():
        yield _fitter(rows, children[is_plain][0]), is_plain


@evobn.hookimpl
def register_local_models() -> list[type[evobn.LocalModel]]:
    return [Regression, Stratified]
