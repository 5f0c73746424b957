"""Decomposable scores: any sum over families, and the kind that reads tables of counts."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import InstanceOf

from evobn.components.fitness import Fitness
from evobn.components.run import Run
from evobn.data.dataset import Dataset
from evobn.errors import DataError
from evobn.graphs.constraints import MOST_SEARCHED_CELLS
from evobn.graphs.dag import Dag, Parents
from evobn.scoring.local_scores import LocalScores
from evobn.scoring.scorer import Scorer
from evobn.statistics.counter import Counter, python_work
from evobn.statistics.queries import Queries
from evobn.statistics.tables import Tables


class DecomposableScore(Fitness):
    """A sum, over the variables, of a score for each family. Higher is better.

    Write `family`, or `bind` for speed. The cache and every search come with it.
    """

    resolution = 1e-6
    needs_completion = True
    needs_only_family: ClassVar[bool] = False
    """Whether a family scores the same in a table that has no other column."""

    def family(self, child: int, parents: Parents, data: Dataset) -> float:
        """Score one family, or return -inf to rule it out."""
        if self._has_only_family:
            raise NotImplementedError("A score needs a `family` or a `bind` method")
        return float(self.bind(data)(Queries.of([(child, tuple(parents))]))[0])

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        """Read the data once, and return a function that scores batches, on any thread."""
        rows = data.repeated()  # so that a `family` that ignores the weights is still right
        return lambda queries: np.array([self.family(*one, rows) for one in queries.families()])

    def possible_arcs(self, data: Dataset) -> np.ndarray | None:
        """True at `[parent, child]` where the score has a model for that arc, if not everywhere."""
        return None

    def family_work(self, data: Dataset) -> float:
        """Roughly the nanoseconds that a small family takes, by which searches plan their work."""
        return python_work(data) if self._has_only_family else 100

    def arc_charge(self, data: Dataset) -> float | None:
        """What `sparse` should charge for an arc by default, if not its usual charge."""
        return None

    def ceiling(self, counter: Counter) -> Callable[[Queries], np.ndarray] | None:
        """A function that bounds families' scores from above, quickly, for an exact search."""
        return None

    def scorer(self, counter: Counter) -> Scorer:
        """The bound score, with its batches shared among the counter's threads."""
        return _FunctionScorer(self, counter, on_threads=not self._has_only_family)

    def for_prediction(self, penalty: float) -> "DecomposableScore":
        """The score by which an estimator picks its target's predictors.

        Args:
            penalty: What a parameter should cost, in units of BIC's price.
        """
        return self

    @property
    def over_counts(self) -> "Score | None":
        """The same score as a function of each family's table, if it is one."""
        return None

    @property
    def reads_counts(self) -> bool:
        """Only a score over counts gets a measurement's bins."""
        return self.over_counts is not None

    @property
    def reads_shapes(self) -> bool:
        """Whether the shape of the data can favour one of two equivalent graphs."""
        return False

    def evaluate(self, genomes: Sequence[Any], graphs: Sequence[Dag], run: Run) -> Sequence[float]:
        """Sum each graph's cached family scores."""
        return run.families.totals(graphs)

    def conflict(self, recipe: Any) -> str | None:
        """A score needs genomes that decode to graphs."""
        if recipe.representation.makes_graphs:
            return super().conflict(recipe)
        return f"it scores graphs, and the representation {recipe.representation.name!r} makes none"

    @property
    def _has_only_family(self) -> bool:
        return type(self).bind is DecomposableScore.bind


class Score(DecomposableScore):
    """A score over counts: a function of each family's table. It gets measurements as bins.

    Write `local`, or `batch` for speed. Counting and threads come with it.
    """

    def local(self, counts: np.ndarray) -> float:
        """Score one family.

        `counts` has a column for each state of the child, and a row, in no particular order,
        for each configuration of the parents, seen or not.
        """
        raise NotImplementedError("A score needs a `local` or a `batch` method")

    def batch(self, tables: Tables) -> np.ndarray:
        """Score many families. It may be called from several threads at once."""
        return np.array(
            [self.local(_with_unseen_rows(tables, t)) for t in range(len(tables))], float
        )

    def most_configurations(self, states: np.ndarray, size: float, floor: np.ndarray) -> np.ndarray:
        """How many parent configurations a child can have and still score above `floor`.

        Searches skip the families that have more, given the child's `states` and the sample `size`.
        """
        return np.full(len(states), np.inf)

    def useful_configurations(self, size: float) -> float:
        """A guess at how many are worth trying on a sample of this size. `exact` ignores it."""
        return np.inf

    def promising(self, tables: Tables, charge: Any = 0.0) -> np.ndarray | None:
        """Which tables' added parent may gain more than `charge`, if that is quick to guess.

        A search that looks only for gains then spares a slow score the other tables.
        """
        return None

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        """Count on the calling thread."""
        return self.scorer(Counter(data, threads=1))

    def family_work(self, data: Dataset) -> float:
        """The cells of a table with two parents, and the words of their bitsets."""
        return float(data.cardinalities.mean() ** 3 * (1 + data.rows / 2048))

    def scorer(self, counter: Counter) -> Scorer:
        """Score each piece of a batch on the thread that counted it."""
        return _CountScorer(self, counter)

    @property
    def over_counts(self) -> "Score":
        """Itself."""
        return self


class Listed(DecomposableScore):
    """Local scores that were worked out beforehand. It reads no rows."""

    scores: InstanceOf[LocalScores]
    """The parent sets that are allowed, with their scores."""

    @property
    def listed(self) -> LocalScores:
        """Searches take these sets as their lists, and look for no others."""
        return self.scores

    def check_data(self, data: Dataset) -> None:
        """The variables must be numbered as the sets have them."""
        if list(map(str, data.names)) != list(map(str, self.scores.table.sorted().names)):
            raise DataError("The local scores and the table do not have the same variables.")
        if data.has_holes.any():
            raise DataError("Local scores stand for a table without holes, and this one has some.")

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        """Look the families up."""
        return self.scores.look_up

    def possible_arcs(self, data: Dataset) -> np.ndarray:
        """Those in some listed set."""
        (owners, parents, _), size = self.scores.entries, len(data.variables)
        possible = np.zeros((size + 1, size), bool)  # the last row takes the padding
        possible[parents, owners[:, None]] = True
        return possible[:size]

    def describe(self) -> dict[str, Any]:
        """The sets themselves are too many to record."""
        return {"name": self.name, "sets": len(self.scores), "digest": self.scores.fingerprint}


def lacks_score(recipe: Any) -> str | None:
    """The conflict of a component that asks for family scores with a recipe that has none."""
    if isinstance(recipe.fitness, DecomposableScore):
        return None
    return f"it needs a decomposable score, and the fitness {recipe.fitness.name!r} is none"


class _FunctionScorer(Scorer):
    def __init__(self, score: DecomposableScore, counter: Counter, on_threads: bool) -> None:
        self._score, self._counter, self._on_threads = score, counter, on_threads
        self._function, self._work = score.bind(counter.data), score.family_work(counter.data)

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        return self._counter.map(queries, self._piece, self._work, self._on_threads)

    def _piece(self, queries: Queries) -> np.ndarray:
        with self._score.blamed():
            return np.asarray(self._function(queries), dtype=float).reshape(len(queries.added))


class _CountScorer(Scorer):
    def __init__(self, score: Score, counter: Counter) -> None:
        self._score, self._counter = score, counter
        self._states = np.append(counter.data.cardinalities, 1).astype(float)

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        return self._counter.reduce(queries, self._if_promising if only_gains else self._piece)

    def most_added_states(
        self, children: np.ndarray, bases: np.ndarray, floors: np.ndarray
    ) -> np.ndarray:
        states, size = self._states, self._counter.data.sample_size
        most = self._score.most_configurations(states[children], size, floors)
        return np.asarray(most / states[bases].prod(axis=1))

    def most_useful_states(self, bases: np.ndarray) -> np.ndarray:
        most = self._score.useful_configurations(self._counter.data.sample_size)
        return np.asarray(most / self._states[bases].prod(axis=1))

    def _piece(self, tables: Tables) -> np.ndarray:
        with self._score.blamed():
            return np.asarray(self._score.batch(tables), dtype=float).reshape(len(tables))

    def _if_promising(self, tables: Tables) -> np.ndarray:
        with self._score.blamed():
            promising = self._score.promising(tables)
        if promising is None:
            return self._piece(tables)
        scores = np.full(len(tables), -np.inf)
        scores[promising] = self._piece(tables.where(promising))
        return scores


def _with_unseen_rows(tables: Tables, table: int) -> np.ndarray:
    seen, rows = tables[table], tables.configurations[table]
    if len(seen) == rows:
        return seen
    if rows * seen.shape[1] > MOST_SEARCHED_CELLS:
        raise ValueError(f"a table of {rows:.3g} rows is too large for `local`; write `batch`")
    counts = np.zeros((int(rows), seen.shape[1]))
    counts[: len(seen)] = seen
    return counts
