"""A recipe's test, and the independence model: what that test has shown so far."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, zip_longest
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import evobn
from evobn import ConditionalTest, Run
from evobn.kit import Arc, Evidence, Queries, Triplet

PAIRS_AT_ONCE = 8192
Level = Annotated[float, Field(gt=0, lt=1)]


@dataclass
class Model:
    """The statements accepted, and the edges that none has removed. Matrices are symmetric."""

    standing: np.ndarray
    """The pairs that may yet be edges."""
    dependence: np.ndarray
    """The strength of each pair's dependence given nothing, once they are screened."""
    weakest: np.ndarray
    """The least strength that any test of the pair has found."""
    screened_out: np.ndarray | None = None
    """A row for each pair that showed no dependence: x, y and the first fields of `Evidence`."""
    statements: dict[Triplet, Evidence] = field(default_factory=dict)
    """The other statements accepted."""
    vacuous: dict[Triplet, Evidence] = field(default_factory=dict)
    """The triplets whose x and y never both vary once Z is known."""

    @classmethod
    def of(cls, run: Run) -> Model:
        """The run's model. At first every pair stands that could show a dependence."""
        return run.state("independence model", lambda: cls._blank(run))

    @classmethod
    def _blank(cls, run: Run) -> Model:
        allowed, varies = run.constraints.allowed, ~run.data.is_constant
        # A pair that the user forbids is tested all the same: its separator directs other edges.
        forbidden = ~(run.knowledge.allowed | run.knowledge.allowed.T) & varies & varies[:, None]
        standing = allowed | allowed.T | forbidden
        np.fill_diagonal(standing, False)
        shape = standing.shape
        return cls(standing, np.zeros(shape, np.float32), np.full(shape, np.inf, np.float32))

    def note(
        self, triplets: Sequence[Triplet], evidence: Sequence[Evidence], test: ConditionalTest
    ) -> None:
        """Keep track of how near each pair has come to independence."""
        xs, ys = [triplet.x for triplet in triplets], [triplet.y for triplet in triplets]
        statistic, degrees, _, informative, _ = columns(evidence, test)
        strengths = np.where(informative > 0, strength(statistic, degrees), np.inf)
        for place in np.flatnonzero(degrees == 0).tolist():
            self.vacuous[triplets[place]] = evidence[place]
        ends = np.array([xs + ys, ys + xs], dtype=int)
        np.minimum.at(self.weakest, tuple(ends), np.tile(strengths, 2).astype(np.float32))

    def accept(self, triplet: Triplet, evidence: Evidence, *, removes: bool = True) -> None:
        """Record a statement, which takes its edge out of the search if it `removes` it."""
        self.statements[triplet] = evidence
        if removes:
            self.standing[triplet.x, triplet.y] = self.standing[triplet.y, triplet.x] = False

    def screen(self, run: Run, false_discovery: float, level: float) -> None:
        """Test every pair given nothing, once, and keep those that show a dependence.

        That takes a p-value among Benjamini and Hochberg's discoveries, or an informative test
        that rejects at `level`. So a pair with too few rows has no edge, and no statement either.
        """
        if self.screened_out is not None:
            return
        test = chosen_test(run.fitness)
        xs, ys = np.nonzero(np.triu(self.standing))
        size = len(self.standing)
        everyone, nothing = np.arange(size), np.empty((size, 0), np.int64)
        rows, done = np.empty((len(xs), 6)), 0
        try:
            while done < len(xs):
                part = slice(done, done + PAIRS_AT_ONCE)
                x, y = xs[part].copy(), ys[part].copy()
                with test.blamed():
                    found = test.measure_units(Queries(everyone, nothing, x, y), run.counter)
                rows[part] = np.column_stack([x, y, found])
                strengths = strength(test.chi_square(found[:, 0]), found[:, 1])
                for matrix in self.dependence, self.weakest:
                    matrix[x, y] = matrix[y, x] = strengths
                done += len(x)
        finally:  # a time limit leaves the edges that have been shown so far
            p_value, informative = rows[:done, 4].copy(), rows[:done, 5] > 0
            shown = _discoveries(p_value, false_discovery) | (informative & (p_value < level))
            standing = run.constraints.required.matrix()
            standing[xs[:done][shown], ys[:done][shown]] = True
            self.standing = standing | standing.T
            self.screened_out = rows[:done].compress(~shown, axis=0)

    def neighbours(self, x: int, y: int) -> list[int]:
        """The other variables that are joined to `x` or to `y`."""
        (around,) = (self.standing[x] | self.standing[y]).nonzero()
        return [node for node in around.tolist() if node != x and node != y]

    def sides(self, x: int, y: int, standing: np.ndarray | None = None) -> list[list[int]]:
        """The other neighbours of `x`, and those of `y`, the most dependent on both first."""
        standing = self.standing if standing is None else standing
        relevance = np.minimum(self.dependence[x], self.dependence[y])
        sides = []
        for end, other in (x, y), (y, x):
            (around,) = standing[end].nonzero()
            side = around[(-relevance[around]).argsort(kind="stable")].tolist()
            sides.append([node for node in side if node != other])
        return sides


def _discoveries(p_values: np.ndarray, rate: float) -> np.ndarray:
    small = np.sort(p_values[p_values <= rate])
    passing = small[small * len(p_values) <= rate * np.arange(1, len(small) + 1)]
    return p_values <= passing.max(initial=-1)


def subsets(sides: list[list[int]], sizes: Iterable[int]) -> Iterator[tuple[int, ...]]:
    """Each subset of either side once: the smallest first, and then the most relevant."""
    first_side = set(sides[0])
    for size in sizes:
        for first, second in zip_longest(*(combinations(side, size) for side in sides)):
            if first is not None:
                yield tuple(sorted(first))
            if second is not None and not first_side.issuperset(second):
                yield tuple(sorted(second))


def open_edges(run: Run) -> list[Arc]:
    """The standing edges that the user does not require, the least dependent first."""
    model, required = Model.of(run), run.constraints.required.matrix()
    xs, ys = np.nonzero(np.triu(model.standing & ~(required | required.T)))
    order = np.argsort(model.dependence[xs, ys], kind="stable")
    return list(zip(xs[order].tolist(), ys[order].tolist(), strict=True))


def at_level(test: ConditionalTest, alpha: float | None) -> ConditionalTest:
    """The test with that significance level, or with its own."""
    return test if alpha is None else test.replace(alpha=alpha)


def chosen_test(fitness: evobn.Fitness) -> ConditionalTest:
    """A fitness that passes `lacks_test` is a test, or adjusts the one in its field `test`."""
    test: Any = fitness if isinstance(fitness, ConditionalTest) else getattr(fitness, "test", None)
    return test


def lacks_test(recipe: evobn.Recipe) -> str | None:
    """The conflict of a component that decides by tests with a recipe that has none."""
    if isinstance(chosen_test(recipe.fitness), ConditionalTest):
        return None
    return f"it needs an independence test, and the fitness {recipe.fitness.name!r} is none"


def columns(evidence: Sequence[Evidence], test: ConditionalTest) -> np.ndarray:
    """An array of floats for each field of `Evidence`, with the statistics as χ²."""
    fields = np.fromiter(chain.from_iterable(evidence), float).reshape(-1, len(Evidence._fields)).T
    fields[0] = test.chi_square(fields[0])
    return fields


def strength(statistic: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """χ² as a normal deviate (Wilson and Hilferty), which still ranks where p rounds to 0."""
    spread = 2 / (9 * np.maximum(degrees, 1))
    return (np.cbrt(statistic / np.maximum(degrees, 1)) - 1 + spread) / np.sqrt(spread)
