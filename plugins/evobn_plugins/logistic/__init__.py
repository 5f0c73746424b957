"""The logistic regression of a category on its parents."""

from typing import TYPE_CHECKING

import numpy as np

import evobn
from evobn.kit import LogOdds, Parents, Profile, Queries, Rows

if TYPE_CHECKING:
    from evobn_plugins.logistic.responses import Response

__all__ = ["Logistic"]


class Logistic(evobn.LocalModel):
    """A multinomial logistic regression, with curves and interactions where those pay.

    Ordered states share their slopes, as in the adjacent-categories model, unless more slopes pay.
    """

    fitted = LogOdds

    def suits(self, profile: Profile) -> bool:
        return not profile.is_number

    def fit(self, rows: Rows, child: int, parents: Parents) -> LogOdds:
        return _response(rows, child).fit(parents)

    def scores(self, rows: Rows, queries: Queries) -> np.ndarray:
        families = queries.families()
        return np.array([_response(rows, child).score(parents) for child, parents in families])

    def screen(self, rows: Rows, queries: Queries) -> np.ndarray:
        promises, children = np.empty(len(queries.added)), queries.children[queries.groups]
        for child in np.unique(children):
            due = children == child
            promises[due] = _response(rows, child).screen(queries.part(due))
        return np.fmax(promises, super().screen(rows, queries)) if rows.thinning > 1 else promises


def _response(rows: Rows, child: int) -> "Response":
    def create() -> "Response":
        from evobn_plugins.logistic.responses import Response  # slow to import

        profile, codes = rows.profiles[child], rows.values(child).astype(np.intp)
        return Response(rows, codes, len(profile.variable.states), profile.is_ordered)

    return rows.cache((Logistic, int(child)), create)


@evobn.hookimpl
def register_local_models() -> list[type[evobn.LocalModel]]:
    return [Logistic]
