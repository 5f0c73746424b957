"""Family scores: worked out in batches, checked, and cached."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from evobn.graphs.constraints import MOST_SEARCHED_CELLS, Constraints
from evobn.graphs.dag import Dag, Parents, including, without
from evobn.scoring.regimes import ExperimentScorer
from evobn.scoring.seasons import scorer_given_time
from evobn.scoring.units import bound
from evobn.statistics.counter import Counter
from evobn.statistics.queries import Family, Queries, padded

BYTES_PER_ENTRY = 160
QUICK_FAMILY = 100


class FamilyScores:
    """One score on one dataset. The cache starts afresh when it outgrows `cache_megabytes`.

    Args:
        cache_megabytes: The most memory that cached scores may take.
        charge: It is told how many families each call asks for, cached or not, and may raise.
    """

    def __init__(
        self,
        score: Any,
        counter: Counter,
        cache_megabytes: float = 256,
        charge: Callable[[int], None] = lambda _: None,
    ) -> None:
        """`score` is a `DecomposableScore`, and `counter` brings the data and the threads."""
        self.score, self.data, self.threads = score, counter.data, counter.threads
        bind = partial(ExperimentScorer if self.data.targets else bound, score)
        with score.blamed():
            self._scorer = scorer_given_time(bind, counter)
        self._known: list[dict[Parents, float]] = [{} for _ in counter.data.variables]
        self._capacity = cache_megabytes * 2**20 / BYTES_PER_ENTRY
        self._size, self._charge = 0, charge

    @property
    def is_linear(self) -> bool:
        """Whether it reads numbers as quickly as a linear regression on their moments does."""
        reads_numbers = not (self.score.reads_counts or self.score.listed)
        return reads_numbers and self.score.family_work(self.data) <= QUICK_FAMILY

    def of(self, child: int, parents: Parents) -> float:
        """The score of one family, whose parents are in ascending order."""
        if (known := self._known[child].get(parents)) is None:
            return self.many([(child, parents)])[0]
        self._charge(1)
        return known

    def many(self, families: Sequence[Family]) -> list[float]:
        """The scores of many families, the new ones counted in one batch."""
        self._charge(len(families))
        self._make_room()
        known = self._known
        self._learn((child, parents) for child, parents in families if parents not in known[child])
        return [known[child][parents] for child, parents in families]

    def totals(self, graphs: Sequence[Dag]) -> list[float]:
        """The scores of whole graphs."""
        self._charge(len(graphs) * len(self._known))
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

    def scorable(self, dag: Dag, required: Dag, strengths: np.ndarray) -> Dag:
        """Drop the weakest parents of each family that the score rules out as a whole.

        Args:
            required: The arcs that must stay.
            strengths: A number at `[parent, child]`.
        """
        kept = list(dag.parents)
        for child, parents in enumerate(dag.parents):
            optional = set(parents) - set(required.parents[child])
            for weakest in sorted(optional, key=strengths[:, child].item):
                if self.of(child, kept[child]) > -np.inf:
                    break
                kept[child] = without(kept[child], weakest)
        return Dag.trusted(tuple(kept))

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
        among: np.ndarray | bool = True,
    ) -> np.ndarray:
        """The same for families as arrays, with just the variables that `among` marks.

        Given the families' own scores as `floors`, what cannot beat them may stay -inf.
        """
        states = constraints.state_counts
        has_room = (bases >= 0).sum(axis=1) < constraints.max_parents
        most_states = has_room * MOST_SEARCHED_CELLS / states[children] / states[bases].prod(axis=1)
        if floors is not None:
            most_states = np.minimum(most_states, self.most_added_states(children, bases, floors))
            most_states = np.minimum(most_states, self._scorer.most_useful_states(bases))

        wanted = constraints.allowed_parents[children] & (states[:-1] <= most_states[:, None])
        wanted &= among
        members, slots = np.nonzero(bases >= 0)
        wanted[members, bases[members, slots]] = False
        scores = np.full(wanted.shape, -np.inf)
        groups, added = np.divmod(np.flatnonzero(wanted), wanted.shape[1])
        queries = Queries(children, bases, groups, added)
        scores[wanted] = self.of_queries(queries, only_gains=floors is not None)
        return scores

    def forward_selection(self, constraints: Constraints, among: np.ndarray | bool = True) -> Dag:
        """Give each variable its best further parent for as long as that gains, as K2 does.

        Args:
            among: True at `[child, parent]` where it may try that arc. With the constraints, it
                must rule out every cycle.
        """
        parents = list(constraints.required.parents)
        growing, held = np.arange(len(parents)), np.array(self.many([*enumerate(parents)]))
        pools = np.broadcast_to(among, (len(parents),) * 2)
        while len(growing):
            bases = padded([parents[v] for v in growing])
            scores = self.extensions_of(growing, bases, constraints, among=pools[growing])
            gains = scores.max(axis=1) > held + self.score.resolution
            growing, held = growing[gains], scores[gains].max(axis=1)
            for child, parent in zip(growing, scores[gains].argmax(axis=1).tolist(), strict=True):
                parents[child] = including(parents[child], parent)
        return Dag.trusted(tuple(parents))

    def most_added_states(
        self, children: np.ndarray, bases: np.ndarray, floors: np.ndarray
    ) -> np.ndarray:
        """Further parents with more states than this cannot take a family above its floor."""
        with self.score.blamed():
            return self._scorer.most_added_states(children, bases, floors)

    def of_arrays(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The scores of families with padded rows of parents, without the cache."""
        return self.of_queries(Queries.each(children, parents))

    def of_queries(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        """Scores without the cache. That of -inf rules a family out, unless it has no parents.

        Args:
            only_gains: Let a family that loses to its base get -inf, where that saves time.
        """
        self._charge(len(queries.added))
        return self._scores(queries, only_gains)

    def _scores(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        if not len(queries.added):
            return np.empty(0)
        scores = self._scorer(queries, only_gains)
        if not (np.isfinite(scores).all() or self.score.listed):
            (wrong,) = np.nonzero(~(scores < np.inf) | (np.isinf(scores) & (queries.sizes() == 0)))
            for child, parents in queries.part(wrong[:1]).families():
                names = self.data.names
                family = f"{names[child]!r} given {[names[parent] for parent in parents]}"
                raise self.score.fault(f"returned {scores[wrong[0]]} for {family}")
        return scores

    def _make_room(self) -> None:
        if self._size > self._capacity:
            self._known, self._size = [{} for _ in self._known], 0

    def _learn(self, families: Iterable[Family]) -> None:
        if new := list(dict.fromkeys(families)):
            scores = self._scores(Queries.of(new)).tolist()
            for (child, parents), score in zip(new, scores, strict=True):
                self._known[child][parents] = score
            self._size += len(new)
