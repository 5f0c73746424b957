"""The mixed score, bound to a table: each family gets the best model that suits its child."""

import numpy as np

from evobn.kit import NOBODY, Columns, Counter, Modelling, Queries, Scorer, fingerprints
from evobn_plugins.discrete.bayesian import Adaptive, shortlist

KEPT_SCORES = 1 << 20
MOST_TABLE_CELLS = 1 << 20
FINALISTS = np.array([24, 8, 8, 4])
"""So many of a set's extensions are fitted, by its size. A category gets the least."""


class MixedFamilies(Scorer):
    """Families of unordered categories are counted as ever. The others are fitted.

    Arrays that a parent indexes end with an entry for `NOBODY`.
    """

    def __init__(self, counter: Counter, modelling: Modelling, additive: bool) -> None:
        if counter.data.has_holes.any():
            raise ValueError("it was bound to a table with holes")
        data, self._counter = counter.data.without_strays(), counter
        self._rows = rows = Columns(data, modelling).rows
        rows.between = counter.between
        rows.sampled  # noqa: B018 (before the threads ask for them)
        suiting = list(map(modelling.suiting, rows.profiles))
        self._suits = [np.array([f in suited for suited in suiting]) for f in modelling.families]
        self._families = modelling.families
        self._counted, self._tables = Adaptive().scorer(counter), Adaptive().bind(counter.data)
        self._is_category = np.append(~data.is_measurement, True)
        has_line = [profile.is_ordered or additive for profile in rows.profiles]
        self._is_nominal = self._is_category & ~np.append(has_line, False)
        """The categories that enter a category's model only through its table."""
        self._states = np.append(np.where(data.is_measurement, np.inf, data.cardinalities), 1)
        self._known: dict[int, float] = {}

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        children, bases, groups, added = queries
        is_counted = self._is_nominal[children] & self._is_nominal[bases].all(axis=1)
        is_counted = is_counted[groups] & self._is_nominal[added]
        scores = np.empty(len(added))
        if is_counted.any():
            scores[is_counted] = self._counted(queries.part(is_counted), only_gains)
        if not is_counted.all():
            rest = queries.part(~is_counted)
            scores[~is_counted] = self._gaining(rest) if only_gains else self._fitted(rest)
        return scores

    def _fitted(self, queries: Queries) -> np.ndarray:
        """A set is reached from each of its subsets, so the scores of fits are kept."""
        children, parents = queries.arrays()
        marks = fingerprints(children, np.sort(parents, axis=1)).tolist()
        known = self._known if len(self._known) < KEPT_SCORES else {}
        places = {mark: place for place, mark in enumerate(marks) if mark not in known}
        if places:
            new, work = queries.part(np.sort(list(places.values()))), 1000 + len(self._rows.sample)
            scores = self._counter.map(new, self._scores, work).tolist()
            known.update(zip(sorted(places, key=places.__getitem__), scores, strict=True))
        self._known = known
        return np.array([known[mark] for mark in marks])

    def _gaining(self, queries: Queries) -> np.ndarray:
        """Only the most promising extensions of each base are fitted."""
        self._rows.moments  # noqa: B018 (before the threads ask for them)
        promises = self._counter.map(queries, self._promises, 40 + len(self._rows.sample) / 8)
        sizes = (queries.bases >= 0).sum(axis=1).clip(max=len(FINALISTS) - 1)
        most = FINALISTS[np.where(self._is_category[queries.children] & (sizes > 0), -1, sizes)]
        scores = np.full(len(promises), -np.inf)
        if len(finalists := shortlist(promises, queries.groups, most)):
            scores[finalists] = self._fitted(queries.part(finalists))
        return scores

    def _promises(self, queries: Queries) -> np.ndarray:
        promises = self._best(queries, screens=True)
        if np.isfinite(tables := self._table_scores(queries)).any():
            plain = self._table_scores(Queries.each(queries.children, queries.bases))
            with np.errstate(invalid="ignore"):
                promises = np.fmax(promises, tables - plain[queries.groups])
        return promises

    def _scores(self, queries: Queries) -> np.ndarray:
        """A category's is its table's on some parents, plus what the others add to a model.

        So no parent is credited with the difference between a table and another kind of model.
        """
        scores, (children, parents) = self._table_scores(queries), queries.arrays()
        if (is_number := ~self._is_category[children]).any():
            scores[is_number] = self._best(queries.part(is_number))
        for is_tabled in self._is_nominal, self._is_category:
            tabled = np.where(is_tabled[parents] & is_tabled[children, None], parents, NOBODY)
            if (is_due := ~is_number & (tabled != parents).any(axis=1)).any():
                part = Queries.each(children[is_due], tabled[is_due])
                whole, modelled = self._best(queries.part(is_due)), self._best(part)
                with np.errstate(invalid="ignore"):
                    combined = self._table_scores(part) + whole - modelled
                scores[is_due] = np.fmax(scores[is_due], combined)
        return scores

    def _best(self, queries: Queries, screens: bool = False) -> np.ndarray:
        """The highest score, or promise, among the families of models that suit each child."""
        best = np.full(len(queries.added), -np.inf)
        for family, suits in zip(self._families, self._suits, strict=True):
            if (due := suits[queries.children[queries.groups]]).any():
                with family.blamed():
                    if screens:
                        rival = family.screen(self._rows, queries.only(due))
                    else:
                        rival = family.scores(self._rows, queries.part(due))
                    # A promise of NaN is none, while such a score must come to light as a fault.
                    best[due] = (np.fmax if screens else np.maximum)(best[due], rival)
        return best

    def _table_scores(self, queries: Queries) -> np.ndarray:
        """Those of families of categories alone, and -inf for the others."""
        states, (children, bases, groups, added) = self._states, queries
        cells = (states[children] * states[bases].prod(axis=1))[groups] * states[added]
        scores = np.full(len(cells), -np.inf)
        if (fits := cells <= MOST_TABLE_CELLS).any():
            scores[fits] = self._tables(queries.part(fits))
        return scores
