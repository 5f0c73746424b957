"""Any score on a table of experiments: a variable is scored on the rows in which it was not set."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.scoring.scorer import Scorer
from evobn.scoring.units import bound
from evobn.statistics.counter import Counter
from evobn.statistics.queries import NOBODY, Queries

MOST_KEPT_BYTES = 1 << 31
"""Of bound scores. Those that do not fit are bound anew for each batch."""
BYTES_PER_CODE, BYTES_PER_NUMBER = 3, 40
"""Roughly what a bound score keeps of a cell: a copy, and bitsets or the fewest features."""


class ExperimentScorer(Scorer):
    """Binds the score once for each regime, and hands each family to that of its child."""

    def __init__(self, score: Any, counter: Counter) -> None:
        self._score, self._counter, data = score, counter, counter.data
        self._regimes = np.array(data.regimes)
        size = data.codes.size * (BYTES_PER_CODE if score.reads_counts else BYTES_PER_NUMBER)
        self._last_kept = MOST_KEPT_BYTES // size
        self._kept: dict[int, Scorer] = {}

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        scores = np.empty(len(queries.added))
        for regime, asked in self._by_regime(queries.children[queries.groups]):
            part = queries.only(asked)  # a score may prepare every group that it is given
            if regime <= self._last_kept:
                scores[asked] = self._scorer(regime)(part, only_gains)
            else:
                scores[asked] = self._in_passing(part, only_gains)
        return scores

    def most_added_states(
        self, children: np.ndarray, bases: np.ndarray, floors: np.ndarray
    ) -> np.ndarray:
        """Each regime's own bound, where asking for it costs no binding."""
        most = np.full(len(children), np.inf)
        for regime, asked in self._by_regime(children):
            if regime <= self._last_kept:
                scorer = self._scorer(regime)
                most[asked] = scorer.most_added_states(children[asked], bases[asked], floors[asked])
        return most

    def most_useful_states(self, bases: np.ndarray) -> np.ndarray:
        """The guess for all the rows, which is the most generous."""
        return self._scorer(0).most_useful_states(bases)

    def _by_regime(self, children: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        regimes = self._regimes[children]
        for regime in np.unique(regimes).tolist():
            yield regime, np.flatnonzero(regimes == regime)

    def _scorer(self, regime: int) -> Scorer:
        if regime not in self._kept:
            members = np.flatnonzero(self._regimes == regime).tolist()
            self._kept[regime] = self._bound(self._counter.data.not_setting(members[:1]))
        return self._kept[regime]

    def _in_passing(self, queries: Queries, only_gains: bool) -> np.ndarray:
        """Bind for this batch alone and, if the score allows, to just the columns that it names."""
        data, (children, bases, groups, added) = self._counter.data, queries
        if self._score.needs_only_family:
            used = np.setdiff1d(np.concatenate([children, bases.ravel(), added]), [NOBODY])
            places = np.full(len(data.variables) + 1, NOBODY)
            places[used] = np.arange(len(used))
            data = data.select(used.tolist())
            queries = Queries(places[children], places[bases], groups, places[added])
        return self._bound(data.not_setting([queries.children[0]]))(queries, only_gains)

    def _bound(self, rows: Dataset) -> Scorer:
        self._counter.between()
        if rows.sample_size < 2:
            return _Unobserved()
        with self._score.blamed():
            return bound(self._score, self._counter.of(replace(rows, is_set={})))


class _Unobserved(Scorer):
    """A variable that was always set adds nothing to the score, and has no parents."""

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        return np.where(queries.sizes() == 0, 0.0, -np.inf)
