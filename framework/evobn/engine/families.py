"""Family scores: counted in batches, checked, and cached."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evobn.components.fitness import Score
from evobn.counting.counter import Counter
from evobn.counting.tables import Family, Queries, Tables
from evobn.graphs.constraints import MOST_SEARCHED_CELLS, Constraints
from evobn.graphs.dag import Dag, Parents

BYTES_PER_ENTRY = 160
CELLS_PER_ROW = 4
"""A table with more cells than this for each row of data cannot win under BIC, and is not tried."""
CELLS_ALWAYS_TRIED = 4096


class FamilyScores:
    """One score on one dataset. The cache starts afresh when it outgrows `cache_megabytes`."""

    def __init__(self, score: Score, counter: Counter, cache_megabytes: float = 256) -> None:
        self.score = score
        self._counter = counter
        self._known: list[dict[Parents, float]] = [{} for _ in counter.data.variables]
        self._capacity = cache_megabytes * 2**20 / BYTES_PER_ENTRY
        self._size = 0

    def of(self, child: int, parents: Parents) -> float:
        """The score of one family, whose parents are in ascending order."""
        known = self._known[child].get(parents)
        return self.many([(child, parents)])[0] if known is None else known

    def many(self, families: Sequence[Family]) -> list[float]:
        """The scores of many families, the new ones counted in one batch."""
        self._make_room()
        known = self._known
        self._learn((child, parents) for child, parents in families if parents not in known[child])
        return [known[child][parents] for child, parents in families]

    def totals(self, graphs: Sequence[Dag]) -> list[float]:
        """The scores of whole graphs."""
        self._make_room()
        known, new, waiting = self._known, [], []
        totals = [0.0] * len(graphs)
        for place, graph in enumerate(graphs):
            found: list[Any] = list(map(dict.get, known, graph.parents))
            try:
                totals[place] = sum(found)
            except TypeError:  # a family is new, and looking for one first takes longer
                waiting.append(place)
                new += [(v, graph.parents[v]) for v, score in enumerate(found) if score is None]
        self._learn(new)
        for place in waiting:
            totals[place] = sum(map(dict.__getitem__, known, graphs[place].parents))
        return totals

    def extensions(self, families: Sequence[Family], constraints: Constraints) -> np.ndarray:
        """Score each family with each variable as one more parent: `scores[family, variable]`.

        This is many times quicker than asking for those families one by one, so it has no cache.
        An entry is -inf if the constraints exclude it.
        """
        children, bases, _, _ = Queries.of(families)
        return self.extensions_of(children, bases, constraints)

    def extensions_of(
        self,
        children: np.ndarray,
        bases: np.ndarray,
        constraints: Constraints,
        floors: np.ndarray | None = None,
    ) -> np.ndarray:
        """The same for families as arrays. What cannot beat its family's floor may stay -inf."""
        data = self._counter.data
        cardinalities = np.append(data.cardinalities, 1).astype(float)
        states, sizes = cardinalities[children], (bases >= 0).sum(axis=1)
        worthwhile = max(CELLS_PER_ROW * data.sample_size, CELLS_ALWAYS_TRIED)
        most_cells = np.minimum(np.where(sizes > 0, worthwhile, np.inf), MOST_SEARCHED_CELLS)
        most = np.where(sizes < constraints.max_parents, most_cells / states, 0)
        if floors is not None:
            most = np.minimum(
                most, self.score.most_configurations(states, data.sample_size, floors)
            )
        most_states = most / cardinalities[bases].prod(axis=1)

        wanted = constraints.allowed.T[children] & (data.cardinalities <= most_states[:, None])
        members, slots = np.nonzero(bases >= 0)
        wanted[members, bases[members, slots]] = False
        scores = np.full(wanted.shape, -np.inf)
        groups, added = np.divmod(np.flatnonzero(wanted), wanted.shape[1])
        summary = self._checked if floors is None else self._checked_if_promising
        scores[wanted] = self._counter.reduce(Queries(children, bases, groups, added), summary)
        return scores

    def _make_room(self) -> None:
        if self._size > self._capacity:
            self._known, self._size = [{} for _ in self._known], 0

    def _learn(self, families: Iterable[Family]) -> None:
        if new := list(dict.fromkeys(families)):
            scores = self._counter.reduce(Queries.of(new), self._checked).tolist()
            for (child, parents), score in zip(new, scores, strict=True):
                self._known[child][parents] = score
            self._size += len(new)

    def _checked(self, tables: Tables) -> np.ndarray:
        with self.score.blamed():
            scores = np.asarray(self.score.batch(tables), dtype=float).reshape(len(tables))
        if not np.isfinite(scores).all():
            raise self.score.fault(f"returned {scores[~np.isfinite(scores)][0]} for a family")
        return scores

    def _checked_if_promising(self, tables: Tables) -> np.ndarray:
        with self.score.blamed():
            promising = self.score.promising(tables)
        if promising is None:
            return self._checked(tables)
        if promising.sum() > 0.6 * len(tables):  # picking them out would cost more than it saves
            return np.where(promising, self._checked(tables), -np.inf)
        scores = np.full(len(tables), -np.inf)
        scores[promising] = self._checked(tables.where(promising))
        return scores
