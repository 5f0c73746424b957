"""The real-vector genome: a point in a box, or random keys that stand for a graph."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

import evobn
from evobn import Dag, Individual, Run
from evobn.kit import GrowParentSets
from evobn_plugins.memetic import Ordering, Orderings

Bound = Annotated[float, Field(ge=-1e100, le=1e100, allow_inf_nan=False)]
"""Limited, so that no step between two nests overflows."""
Interval = tuple[Bound, Bound]


class Vector(tuple[float, ...]):
    """One real number for each coordinate."""

    __slots__ = ()


class Box(evobn.Representation):
    """Vectors whose coordinates each lie between two bounds."""

    genome = Vector
    genes = "reals"

    @abstractmethod
    def intervals(self, run: Run) -> Sequence[Interval]:
        """The lowest and the highest value of each coordinate."""

    def random(self, run: Run) -> Vector:
        return Vector(run.rng.uniform(*_bounds(run)).tolist())

    def problem(self, genome: Vector, run: Run) -> str | None:
        low, high = _bounds(run)
        if len(genome) != len(low):
            return f"it has {len(genome)} coordinates, not {len(low)}"
        point = np.array(genome)
        if (inside := (low <= point) & (point <= high)).all():
            return None
        stray = int(inside.argmin())
        return f"coordinate {stray} is {genome[stray]}, outside [{low[stray]}, {high[stray]}]"

    def from_genes(self, genes: list[Any], run: Run) -> Vector:
        return Vector(np.clip(genes, *_bounds(run)).tolist())


class Vectors(Box):
    """Points of a box, for a plain function to score."""

    domain: tuple[Interval, ...] = Field(((0.0, 1.0),) * 2, min_length=1)
    """The lowest and the highest value of each coordinate."""

    def intervals(self, run: Run) -> Sequence[Interval]:
        return self.domain

    @model_validator(mode="after")
    def _refuse_backward_intervals(self) -> Self:
        for coordinate, (low, high) in enumerate(self.domain):
            if low > high:
                raise ValueError(f"The domain of coordinate {coordinate} is {low} down to {high}.")
        return self


class RandomKeys(Box):
    """A key for each variable, which takes its best parents from those with lower keys."""

    orderings: Orderings = Field(default_factory=lambda: Orderings(breadth=0))
    """Finds each ordering's graph. Over many generations, breadth costs time and finds no more."""

    def intervals(self, run: Run) -> Sequence[Interval]:
        return [(0.0, 1.0)] * len(run.data.variables)

    def decode(self, genome: Vector, run: Run) -> Dag:
        return self.orderings.decode(Ordering(np.argsort(genome, kind="stable").tolist()), run)

    def decode_all(self, genomes: Sequence[Vector], run: Run) -> list[Dag]:
        orders = np.argsort(genomes, axis=1, kind="stable").tolist() if genomes else []
        return self.orderings.decode_all(list(map(Ordering, orders)), run)

    @property
    def growth(self) -> GrowParentSets:
        return self.orderings.growth

    def encode(self, dag: Dag, run: Run) -> Vector:
        places = np.argsort(self.orderings.encode(dag, run))
        low, high = _bounds(run)
        return Vector((low + (high - low) * (places + 0.5) / len(places)).tolist())

    def conflict(self, recipe: evobn.Recipe) -> str | None:
        return self.orderings.conflict(recipe)


class SignedKeys(RandomKeys):
    """Random keys from −1 to 1. Cauchy mutation never moves a key that was clipped to 0."""

    def intervals(self, run: Run) -> Sequence[Interval]:
        return [(-1.0, 1.0)] * len(run.data.variables)


class ArrayObjective(evobn.Objective):
    """A function of a vector, which it is handed as a NumPy array."""

    genome = Vector

    def evaluate(self, genomes: Sequence[Vector], graphs: Sequence[Dag], run: Run) -> list[float]:
        sign = -1 if self.minimise else 1
        return [sign * float(self.function(point)) for point in np.array(genomes)]


def positions(individuals: Sequence[Individual]) -> np.ndarray:
    """The individuals' vectors, one to a row."""
    return np.array([individual.genome for individual in individuals], float)


def moved(individuals: Sequence[Individual], targets: np.ndarray, run: Run) -> list[Individual]:
    """Children at the rows of `targets`, clipped to the domain. One that stays keeps its score."""
    vectors = map(Vector, targets.clip(*_bounds(run)).tolist())
    return [
        individual if vector == individual.genome else individual.child(vector)
        for individual, vector in zip(individuals, vectors, strict=True)
    ]


def _bounds(run: Run) -> tuple[np.ndarray, np.ndarray]:
    def work_out() -> tuple[np.ndarray, np.ndarray]:
        box = run.recipe.representation
        if not isinstance(box, Box):
            raise box.fault("makes vectors, and so must be a subclass of Box")
        low, high = np.array(box.intervals(run), float).T
        return low, high

    return run.cache("vector bounds", work_out)
