"""Probability tables from data, by expectation-maximisation where it has holes."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from math import inf, prod
from numbers import Real
from typing import Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare
from evobn.errors import DataError
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of
from evobn.networks.arrays import lay_out
from evobn.networks.cells import known_counts, logarithm, weighted_sum
from evobn.networks.inference import Effort, Inference
from evobn.networks.network import Network
from evobn.networks.queries import announce_sampling
from evobn.networks.smoothing import best_weight

MOST_STEPS = 200
TOLERANCE = 1e-7
"""EM has converged when a step gains less than this share of its objective."""
STEP_EFFORT = Effort(cells=2.0**23, draws=2.0**19)
"""EM passes over the table many times, so each pass gets less than a single question does."""


def fit(graph: Any, data: Any, smoothing: float | None = None, **table_options: Any) -> Network:
    """Fit a probability table for each column, by EM if the data has holes.

    `smoothing` is how many imaginary rows are spread evenly over each row of a table, and 0 gives
    maximum likelihood. By default each table gets the weight that predicts left-out rows best.
    """
    if smoothing is not None and not (isinstance(smoothing, Real) and 0 <= smoothing < inf):
        raise DataError(f"The smoothing is {smoothing!r}. It must be a number, 0 or more.")
    table = prepare(data, **table_options)
    fitting = Fitting(dag_of(graph, table.names), table, smoothing).converge()
    announce_sampling(fitting.inference)
    return fitting.network()


class Fitting:
    """The tables of one graph on one dataset. They start from the rows that have a whole family."""

    def __init__(
        self, dag: Dag, data: Dataset, smoothing: float | None = None, effort: Effort = STEP_EFFORT
    ) -> None:
        _refuse_huge_tables(dag, data)
        self.dag, self.data, self.effort = dag, data, effort
        layout = lay_out(dag, data.cardinalities.tolist())
        self._starts = layout.table_starts
        sizes = np.diff(self._starts)
        self._widths = data.cardinalities.repeat(sizes // data.cardinalities)
        self._even = 1 / data.cardinalities.repeat(sizes)
        self.known_counts = self.counts = known_counts(data, dag, self._starts)
        strengths = [
            best_weight(own) if smoothing is None else smoothing for own in self.split(self.counts)
        ]
        self._prior = self._even * np.repeat(strengths, sizes)

        self._is_complete = not data.has_holes.any()
        rows = slice(0 if self._is_complete else None)
        weights = None if data.weights is None else data.weights[rows]
        self.inference = Inference(layout, data.codes[:, rows], weights, effort)
        # EM could never leave a zero, so it starts from none.
        nudge = self._even if smoothing == 0 and not self._is_complete else 0
        self.probabilities = self._normalised(self.known_counts + self._prior + nudge)

    def steps(self) -> Iterator[float]:
        """Take EM steps for ever, yielding log-likelihood plus log prior from before each."""
        fixed = self.known_counts + self._prior
        used = fixed > 0
        while True:
            log_tables = logarithm(self.probabilities)
            found = self.inference.counts(log_tables)
            self.counts = self.known_counts + found.counts
            self.probabilities = self._normalised(self.counts + self._prior)
            yield weighted_sum(found.log_sums, self.data) + float(
                (fixed[used] * log_tables[used]).sum()
            )

    def converge(self, tolerance: float = TOLERANCE, most_steps: int = MOST_STEPS) -> "Fitting":
        """Take steps until one gains next to nothing."""
        before = -inf
        for objective in islice(self.steps(), 0 if self._is_complete else most_steps):
            if objective - before <= tolerance * abs(objective):
                break
            before = objective
        return self

    def network(self) -> Network:
        """The network as it stands."""
        support = tuple(own.sum(axis=1) for own in self.split(self.counts))
        return Network(self.data.variables, self.dag, self.split(self.probabilities), support)

    def split(self, cells: np.ndarray) -> tuple[np.ndarray, ...]:
        """Cut cells that lie end to end into tables."""
        parts = zip(np.split(cells, self._starts[1:-1]), self.data.cardinalities, strict=True)
        return tuple(part.reshape(-1, states) for part, states in parts)

    def _normalised(self, cells: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(cells, self._widths.cumsum() - self._widths).repeat(self._widths)
        return np.divide(cells, totals, out=self._even.copy(), where=totals > 0)


def _refuse_huge_tables(dag: Dag, data: Dataset) -> None:
    sizes = data.cardinalities.tolist()
    for child, parents in enumerate(dag.parents):
        if (size := prod(sizes[member] for member in (*parents, child))) > MOST_TABLE_CELLS:
            raise DataError(
                f"The table of {data.names[child]!r} would have {Decimal(size):.3g} cells, and the "
                f"limit is {MOST_TABLE_CELLS:,}. Give it fewer parents."
            )
