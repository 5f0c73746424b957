"""Tests of conditional independence, as the fitness of triplets ⟨x, y | Z⟩."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat

from evobn.components.fitness import Fitness
from evobn.components.run import Run
from evobn.data.dataset import Dataset
from evobn.graphs.dag import Dag
from evobn.scoring.seasons import keeps_time, measured_given_time
from evobn.scoring.units import UnitTables
from evobn.statistics.counter import Counter, python_work
from evobn.statistics.queries import NOBODY, Family, Queries
from evobn.statistics.tables import Tables, adjusted_freedom
from evobn.statistics.unset_rows import measured_where_not_set

BYTES_PER_ENTRY = 400


class Triplet(NamedTuple):
    """The statement that `x` and `y` are independent given some other variables."""

    x: int
    """The variable with the lower number."""
    y: int
    """Greater than `x`."""
    given: tuple[int, ...] = ()
    """In ascending order."""

    @classmethod
    def of(cls, x: int, y: int, given: Iterable[int] = ()) -> Triplet:
        """Build a triplet from variables in any order."""
        ordered = tuple(sorted(given))
        return cls(x, y, ordered) if x < y else cls(y, x, ordered)


class Evidence(NamedTuple):
    """What a test made of one triplet."""

    statistic: float
    """The test's statistic."""
    degrees_of_freedom: float
    """Those of the statistic's distribution under independence."""
    p_value: float
    """The chance of so extreme a statistic under independence."""
    informative: bool
    """Whether enough rows are behind the test for a large p-value to mean independence."""
    independent: bool
    """Whether the test is informative and does not reject independence."""


class ConditionalTest(Fitness):
    """A test of whether x and y are independent given Z. A triplet's fitness is its p-value.

    Write `p_value`, or `bind` for speed. The cache and every search by tests come with it.
    """

    genome = Triplet
    is_symmetric: ClassVar[bool] = False
    """Whether x and y may trade places, which makes a batch quicker."""

    alpha: float = Field(0.05, gt=0, lt=1)
    """The significance level: a smaller p-value rejects independence."""

    def p_value(self, x: int, y: int, given: tuple[int, ...], data: Dataset) -> float:
        """Test one triplet. `data` has just the rows that have all its variables."""
        raise NotImplementedError("A test needs a `p_value` or a `bind` method")

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        """Read the data once, and return a function that answers as `measure` does."""
        from scipy.special import chdtri  # slow to import, and most runs test nothing

        rows = data.repeated()  # so that a `p_value` that ignores the weights is still right

        def measure(queries: Queries) -> np.ndarray:
            bases = queries._replace(added=np.full_like(queries.added, NOBODY)).families()
            asked = zip(bases, queries.added.tolist(), strict=True)
            p_values = np.array([self._on_whole_rows(x, y, z, rows) for (x, z), y in asked], float)
            is_known = ~np.isnan(p_values)
            p_values[~is_known] = 1.0
            statistics = chdtri(1, p_values.clip(1e-300))
            return np.column_stack([statistics, np.ones_like(p_values), p_values, is_known])

        return measure

    def chi_square(self, statistics: np.ndarray) -> np.ndarray:
        """The statistics on the scale of χ², by which searches rank strong dependences."""
        return statistics

    @property
    def reads_counts(self) -> bool:
        """It gets a measurement's numbers."""
        return False

    def evidence(self, triplets: Sequence[Triplet], run: Run) -> list[Evidence]:
        """Test the triplets, those that are not in the run's cache in one batch."""
        known: dict[Triplet, Evidence] = run.cache((type(self), repr(self)), dict)
        if len(known) * BYTES_PER_ENTRY > run.settings.cache_megabytes * 2**20:
            known.clear()
        if new := [triplet for triplet in dict.fromkeys(triplets) if triplet not in known]:
            known.update(zip(new, self.test(new, run.counter), strict=True))
        run.clock.charge(len(triplets) - len(new))
        return [known[triplet] for triplet in triplets]

    def test(self, triplets: Sequence[Triplet], counter: Counter) -> list[Evidence]:
        """Test the triplets, without a cache."""
        # Tables that share an end and Z are counted together, so pick the end that more share.
        ends = [(end, given) for x, y, given in triplets for end in (x, y)]
        shares = collections.Counter(ends if self.is_symmetric else ())
        numbers: dict[Family, int] = {}
        groups, added = np.empty((2, len(triplets)), np.int64)
        for place, (by_x, by_y) in enumerate(zip(ends[::2], ends[1::2], strict=True)):
            base, other = (by_y, by_x) if shares[by_y] > shares[by_x] else (by_x, by_y)
            groups[place], added[place] = numbers.setdefault(base, len(numbers)), other[0]
        order = groups.argsort(kind="stable")
        queries = Queries.of(list(numbers))._replace(groups=groups[order], added=added[order])
        *figures, informative = self.measure_units(queries, counter)[order.argsort()].T
        verdicts = informative > 0, (informative > 0) & (figures[-1] >= self.alpha)
        return list(map(Evidence, *(column.tolist() for column in (*figures, *verdicts))))

    def measure_units(self, queries: Queries, counter: Counter) -> np.ndarray:
        """As `measure`, with the evidence counted by any groups of rows, and given the time."""
        if keeps_time(counter.data):
            return measured_given_time(self.measure_units, queries, counter)
        if counter.data.groups is None:
            return self.measure(queries, counter)
        if (key := (UnitTables, self.reads_units)) not in counter.bound:
            counter.bound[key] = UnitTables(self, counter)
        return np.asarray(counter.bound[key].tested(self.measure, queries))

    def measure(self, queries: Queries, counter: Counter) -> np.ndarray:
        """Test each child against its added variable, given its base.

        Return a row for each: the statistic, its degrees of freedom, p, and 1 if it is informative.
        """
        if not len(queries.added):
            return np.empty((0, 4))
        if counter.data.targets:
            return measured_where_not_set(partial(ConditionalTest.measure, self), queries, counter)
        if (key := (type(self), repr(self))) not in counter.bound:
            with self.blamed():
                counter.bound[key] = self.bind(counter.data)

        def piece(queries: Queries) -> np.ndarray:
            with self.blamed():
                return np.asarray(counter.bound[key](queries), float).reshape(-1, 4)

        is_plain = type(self).bind is ConditionalTest.bind
        work = python_work(counter.data) if is_plain else 200
        return self._checked(counter.map(queries, piece, work, on_threads=not is_plain))

    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """The p-values, and 0 where a test is uninformative."""
        return [found.p_value * found.informative for found in self.evidence(genomes, run)]

    def _on_whole_rows(self, x: int, y: int, given: tuple[int, ...], data: Dataset) -> float:
        """NaN where too few rows are left for a test."""
        rows = data.having([x, y, *given])
        return self.p_value(x, y, given, rows) if rows.rows > len(given) + 3 else np.nan

    def _checked(self, found: np.ndarray) -> np.ndarray:
        statistics, _, p_values, _ = found.T
        if not (np.isfinite(statistics) & (p_values >= 0) & (p_values <= 1)).all():
            raise self.fault("returned a statistic that is not finite, or a p-value outside 0 to 1")
        return found


class IndependenceTest(ConditionalTest):
    """A test over counts. It gets measurements as bins.

    Write `statistic`, or `statistics` for speed. Counting and threads come with it.
    """

    freedom: Literal["adjusted", "nominal"] = "adjusted"
    """Whether the degrees of freedom leave out the empty strata, rows and columns of a table."""
    rows_per_degree: NonNegativeFloat = 5
    """With fewer rows for each degree of freedom, a test is no evidence of independence."""

    def statistic(self, counts: np.ndarray) -> float:
        """Measure the dependence in `counts[stratum, x, y]`, so that without any it follows χ².

        A stratum is a configuration of Z. None is empty, but its rows and columns may be.
        """
        raise NotImplementedError("A test needs a `statistic` or a `statistics` method")

    def statistics(self, tables: Tables) -> np.ndarray:
        """Measure many tables. It may be called from several threads at once."""
        strata = (self.counts(tables, table) for table in range(len(tables)))
        return np.array([self.statistic(counts) if len(counts) else 0 for counts in strata], float)

    def p_values(self, tables: Tables, statistics: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        """The upper tails of χ². Write this too if the statistic follows another law.

        Args:
            degrees: Each table's degrees of freedom.
        """
        from scipy.special import chdtrc  # slow to import, and most runs test nothing

        return np.asarray(chdtrc(np.maximum(degrees, 1), np.maximum(statistics, 0)))

    @staticmethod
    def counts(tables: Tables, table: int) -> np.ndarray:
        """One table of a batch, as `statistic` gets it.

        Args:
            table: Its number in the batch.
        """
        counts = tables[table].reshape(-1, tables.added_states[table], tables.states[table])
        return np.asarray(counts[counts.any(axis=(1, 2))].transpose(0, 2, 1))

    def measure(self, queries: Queries, counter: Counter) -> np.ndarray:
        """Judge each piece of a batch on the thread that counted it."""
        if counter.data.targets:
            return measured_where_not_set(partial(IndependenceTest.measure, self), queries, counter)
        return counter.reduce(queries, self._judge) if len(queries.added) else np.empty((0, 4))

    @property
    def reads_counts(self) -> bool:
        """It gets a measurement's bins."""
        return True

    def _judge(self, tables: Tables) -> np.ndarray:
        heights, widths = tables.added_states, tables.states
        adjusted, rows = adjusted_freedom(tables.cells, tables.starts, heights, widths)
        nominal = (heights - 1) * (widths - 1) * (tables.configurations / heights)
        degrees = adjusted if self.freedom == "adjusted" else nominal
        with self.blamed():
            statistics = np.asarray(self.statistics(tables), dtype=float).reshape(len(tables))
            statistics = statistics.round(8)  # so that the order of a sum breaks no tie
            p_values = np.where(adjusted > 0, self.p_values(tables, statistics, degrees), 1.0)
        # Where x or y never varies within a stratum, there is nothing to measure.
        statistics = np.where(adjusted > 0, statistics, 0.0)
        informative = (adjusted > 0) & (rows >= self.rows_per_degree * degrees)
        return self._checked(np.column_stack([statistics, degrees, p_values, informative]))
