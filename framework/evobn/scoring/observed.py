"""A score over counts, on a table with holes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from evobn.data.dataset import MISSING
from evobn.graphs.dag import Arc, without
from evobn.networks.cells import logarithm, set_cells, weighted_sum
from evobn.networks.counted import Fitting
from evobn.networks.discrete.arrays import Inferred
from evobn.networks.discrete.inference import Inference
from evobn.statistics.queries import Family, Queries
from evobn.statistics.tables import Tables


class ObservedScore:
    """A score in which only the observed cells are evidence, as Cheeseman and Stutz have it.

    Expected counts give the penalty, which is what a score takes off their likelihood.
    The likelihood itself is that of the observed cells, with the holes summed out.

    Args:
        model: The graph's `Fitting` on the table.
    """

    def __init__(self, model: Fitting, score: Any) -> None:
        self._model, self._score = model, score.over_counts
        self._log_tables = logarithm(model.probabilities)
        self._known = model.split(model.known_counts)
        self._tables = model.split(model.probabilities)

    @cached_property
    def _found(self) -> Inferred:
        return self._model.inference.counts(self._log_tables, barren=True)

    @cached_property
    def _expected(self) -> tuple[np.ndarray, ...]:
        return self._model.split(self._model.known_counts + self._found.counts)

    @property
    def total(self) -> float:
        """The score of the whole graph."""
        model = self._model
        likelihood = weighted_sum(self._found.log_sums, model.data)
        likelihood += _likelihood(model.known_counts, model.probabilities)
        scores = self._scores(self._expected, list(enumerate(model.dag.parents))).sum()
        return float(likelihood + scores - sum(map(_likelihood, self._expected, self._tables)))

    def known_worth(self, parent: int, child: int) -> float:
        """What an arc gains on just the rows that have its whole family. This is quick."""
        return self._known_worth[parent, child]

    @cached_property
    def _known_worth(self) -> dict[Arc, float]:
        arcs = self._model.dag.arcs
        gains = self._gains([self._known[child] for _, child in arcs], arcs)
        return dict(zip(arcs, gains, strict=True))

    def worth(self, parent: int, child: int) -> float:
        """What an arc gains on all the observed cells, if the other tables stay as they are."""
        model, expected, table = self._model, self._expected[child], self._tables[child]
        # Without the arc, each row of the table is its average over the parent's states.
        shares = self._by_parent(expected, parent, child).sum(axis=3, keepdims=True) + 1e-9
        rows = self._by_parent(table, parent, child)
        average = (shares * rows).sum(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)
        lacking = np.broadcast_to(average, rows.shape).reshape(table.shape)

        log_tables = self._log_tables.copy()
        model.split(log_tables)[child][:] = logarithm(lacking)
        family = [child, *model.dag.parents[child]]
        touched = (model.data.codes[family] == MISSING).any(axis=0)
        lost = np.zeros(model.data.rows)
        is_set = set_cells(model.data, for_fitting=True)
        others = Inference(
            model.inference.layout,
            model.data.codes[:, touched],
            effort=model.effort,
            is_set=None if is_set is None else is_set[:, touched],
        )
        lost[touched] = self._found.log_sums[touched] - others.log_sums(log_tables).log_sums
        filled = expected - self._known[child]
        presumed = _likelihood(filled, table) - _likelihood(filled, lacking)
        (gain,) = self._gains([expected], [(parent, child)])
        return gain - presumed + weighted_sum(lost, model.data)

    def _by_parent(self, table: np.ndarray, parent: int, child: int) -> np.ndarray:
        """View a table as `[earlier parents, parent, later parents, child]`."""
        sizes, parents = self._model.data.cardinalities, self._model.dag.parents[child]
        earlier = sizes[list(parents[: parents.index(parent)])].prod()
        return table.reshape(earlier, sizes[parent], -1, sizes[child])

    def _gains(self, counts: Sequence[np.ndarray], arcs: Sequence[Arc]) -> list[float]:
        """What each arc gains on the given counts of its child's table."""
        parents = self._model.dag.parents
        merged = [
            self._by_parent(table, *arc).sum(axis=1).reshape(-1, table.shape[1])
            for table, arc in zip(counts, arcs, strict=True)
        ]
        whole = self._scores(counts, [(child, parents[child]) for _, child in arcs])
        less = self._scores(merged, [(child, without(parents[child], p)) for p, child in arcs])
        return (whole - less).tolist()

    def _scores(self, counts: Sequence[np.ndarray], families: Sequence[Family]) -> np.ndarray:
        data, (heights, states) = self._model.data, np.array([table.shape for table in counts]).T
        tables = Tables(
            cells=np.concatenate(counts, axis=None),
            starts=np.append(0, (heights * states).cumsum()),
            states=states.copy(),
            added_states=np.ones(len(counts), np.int64),
            configurations=heights.astype(float),
            parents=np.array([len(parents) for _, parents in families]),
            sample_size=data.sample_size,
            names=data.names,
            queries=Queries.of(families),
        )
        with self._score.blamed():
            return np.asarray(self._score.batch(tables), dtype=float)


def _likelihood(counts: np.ndarray, probabilities: np.ndarray) -> float:
    used = (counts > 0) & (probabilities > 0)
    return float((counts[used] * np.log(probabilities[used])).sum())
