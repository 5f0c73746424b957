"""Networks of tables alone: from counts, and by EM with an exact E-step where there are holes."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from math import prod

import numpy as np

from evobn.clock import Halted
from evobn.data.dataset import Dataset
from evobn.errors import DataError, listed, notify
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.graphs.dag import Dag
from evobn.networks.cells import known_cells, logarithm, set_cells, weighted_sum
from evobn.networks.discrete.arrays import lay_out
from evobn.networks.discrete.inference import Effort, Inference
from evobn.networks.em import converge
from evobn.networks.experiments import with_unrecorded_filled
from evobn.networks.fitter import fitted_to
from evobn.networks.model import Node
from evobn.networks.network import Network
from evobn.networks.pseudo_counts import prior_of
from evobn.networks.rows import announce_sampling
from evobn.networks.sparse import stored_forms

MOST_STEPS = 200
TOLERANCE = 1e-7
"""EM has converged when a step gains less than this share of its objective."""
STEP_EFFORT = Effort(cells=2.0**23, draws=2.0**19)
"""EM passes over the table many times, so each pass gets less than a single question does."""
MOST_EM_CELLS = 1 << 22
"""EM holds every cell of every table, so it takes no more than this, or than the data has."""


def counted_network(
    dag: Dag, data: Dataset, smoothing: float | None, check: Callable[[], None]
) -> Network:
    """After as many steps of EM as `check` allows."""
    if data.has_holes.any() and Fitting.suits(dag, data):
        fitting = Fitting(dag, data, smoothing, effort_within(check))
        with suppress(Halted):
            fitting.converge()
        announce_sampling(fitting.inference)
        known = fitting.split(fitting.known_counts)
        if names := listed(data.names[v] for v, counts in enumerate(known) if not counts.any()):
            notify(f"No row has the whole family of {names}, so their tables are largely a guess.")
        return fitting.network()
    if data.has_holes.any():
        notify("The tables are too large for EM, so each rests on the rows that have its family.")
    parts = ((counts, prior_of(counts, smoothing)) for counts in _known_counts(data, dag))
    return _network(dag, data, parts)


def effort_within(check: Callable[[], None]) -> Effort:
    """That of a step of EM, which `check` may halt."""
    return replace(STEP_EFFORT, between=check)


class Fitting:
    """The tables of one graph on one dataset. They start from the rows that have a whole family.

    Args:
        smoothing: As in `evobn.fit`.
    """

    def __init__(
        self, dag: Dag, data: Dataset, smoothing: float | None = None, effort: Effort = STEP_EFFORT
    ) -> None:
        refuse_huge_tables(dag, data)
        self.dag, self.data, self.effort = dag, data, effort
        layout = lay_out(dag, data.cardinalities.tolist())
        self._starts = layout.table_starts
        sizes = np.diff(self._starts)
        self._widths = data.cardinalities.repeat(sizes // data.cardinalities)
        self._even = 1 / data.cardinalities.repeat(sizes)
        known = list(_known_counts(data, dag))
        self.known_counts = self.counts = np.concatenate(known, axis=None)
        priors = [prior_of(counts, smoothing)[None].repeat(len(counts), axis=0) for counts in known]
        self._prior = np.concatenate(priors, axis=None)

        is_set = set_cells(data, for_fitting=True)
        self.inference = Inference(layout, data.codes, data.weights, effort, is_set=is_set)
        # EM could never leave a zero, so it starts from none.
        nudge = self._even if smoothing == 0 and data.has_holes.any() else 0
        self.probabilities = self._normalised(self.known_counts + self._prior + nudge)

    @staticmethod
    def suits(dag: Dag, data: Dataset) -> bool:
        """Whether the tables' cells are in proportion to the data. A huge table is refused."""
        refuse_huge_tables(dag, data)
        return sum(_table_sizes(data, dag)) <= max(MOST_EM_CELLS, data.codes.size)

    def steps(self) -> Iterator[float]:
        """Take EM steps for ever, yielding log-likelihood plus log prior from before each."""
        fixed = self.known_counts + self._prior
        used = fixed > 0
        while True:
            log_tables = logarithm(self.probabilities)
            expected = self.inference.counts(log_tables)
            self.counts = self.known_counts + expected.counts
            self.probabilities = self._normalised(self.counts + self._prior)
            yield weighted_sum(expected.log_sums, self.data) + fixed[used] @ log_tables[used]

    def converge(
        self,
        tolerance: float = TOLERANCE,
        most_steps: int = MOST_STEPS,
        between: Callable[[], None] = lambda: None,
    ) -> "Fitting":
        """Take steps until one gains next to nothing. `between` them may raise to stop sooner.

        Args:
            tolerance: The share of the objective below which a gain is next to nothing.
            most_steps: The most steps to take.
        """
        steps = islice(self.steps(), most_steps if self.data.has_holes.any() else 0)
        converge(steps, lambda objective: tolerance * abs(objective), between)
        return self

    def network(self) -> Network:
        """The network as it stands."""
        priors = (prior[0] for prior in self.split(self._prior))
        return _network(self.dag, self.data, zip(self.split(self.counts), priors, strict=True))

    def with_unrecorded_drawn(self, data: Dataset, seed: int) -> Dataset:
        """With draws in the holes that an experiment set, of which the tables say nothing."""
        return with_unrecorded_filled(self.network(), data, True, seed) if data.targets else data

    def split(self, cells: np.ndarray) -> tuple[np.ndarray, ...]:
        """Cut cells that lie end to end into tables.

        Args:
            cells: A value for each cell of each table.
        """
        parts = zip(np.split(cells, self._starts[1:-1]), self.data.cardinalities, strict=True)
        return tuple(part.reshape(-1, states) for part, states in parts)

    def _normalised(self, cells: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(cells, self._widths.cumsum() - self._widths).repeat(self._widths)
        return np.divide(cells, totals, out=self._even.copy(), where=totals > 0)


def _network(dag: Dag, data: Dataset, parts: Iterable[tuple[np.ndarray, np.ndarray]]) -> Network:
    """From each table's counts and prior. Only one table at a time need be whole in memory."""
    tables, support = zip(*(stored_forms(*part) for part in parts), strict=True)
    return fitted_to(data, list(map(Node, data.variables, dag.parents, tables, support)))


def _known_counts(data: Dataset, dag: Dag) -> Iterator[np.ndarray]:
    """Count each table in turn, on the rows that have its family."""
    known = known_cells(data, dag, set_cells(data, for_fitting=True))
    shapes = zip(_table_sizes(data, dag), data.cardinalities, strict=True)
    for (rows, cells), (size, states) in zip(known, shapes, strict=True):
        counts = np.bincount(cells, None if data.weights is None else data.weights[rows], size)
        yield counts.astype(float).reshape(-1, states)


def _table_sizes(data: Dataset, dag: Dag) -> list[int]:
    """How many cells each table has."""
    sizes = data.cardinalities.tolist()
    return [prod(sizes[v] for v in (*parents, child)) for child, parents in enumerate(dag.parents)]


def refuse_huge_tables(dag: Dag, data: Dataset, but: Collection[int] = ()) -> None:
    """Name the first table that is past the limit."""
    for child, size in enumerate(_table_sizes(data, dag)):
        if size > MOST_TABLE_CELLS and child not in but:
            raise DataError(
                f"The table of {data.names[child]!r} would have {Decimal(size):.3g} cells, and the "
                f"limit is {MOST_TABLE_CELLS:,}. Give it fewer parents."
            )
