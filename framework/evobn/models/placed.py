"""Local models that have a row's place as one more parent: its unit, or its time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evobn.data.variable import Variable
from evobn.models.conditionals import Categorical, Conditional, Gaussian, Numeric
from evobn.models.terms import Given, Predictor

KIND = "with-levels"


class Reader:
    """What a place does to one family. By default it changes nothing."""

    moves_child = False

    def parents(self, given: Given) -> Given:
        """The parents as the model was fitted to them."""
        return given

    def removed(self, given: Given, x: np.ndarray) -> np.ndarray:
        """The child's recorded numbers as the model was fitted to them."""
        return x

    def restored(self, given: Given, x: np.ndarray) -> np.ndarray:
        """The inverse of `removed`."""
        return x

    def log_stretch(self, given: Given) -> np.ndarray | float:
        """The log of the slope of `restored`."""
        return 0.0


@dataclass(frozen=True)
class Levels(Reader):
    """A variable's levels in each unit, which its model reads as the parents -1, -2 and so on."""

    parent: int
    """The unit."""
    levels: tuple[tuple[float, ...], ...]
    """`[level, unit]`. A measurement has one level, and a category one for each contrast."""

    @cached_property
    def array(self) -> np.ndarray:
        """The `levels`."""
        return np.array(self.levels)

    def parents(self, given: Given) -> Given:
        return WithLevels(given, self.array[:, given[self.parent].astype(np.intp)])


@dataclass(frozen=True)
class WithLevels:
    """Some rows' values, and their `levels[level, row]`."""

    given: Given
    levels: np.ndarray

    def __getitem__(self, variable: int, /) -> np.ndarray:
        return self.levels[~variable] if variable < 0 else self.given[variable]


@dataclass(frozen=True)
class Placed(Conditional):
    """Any model, behind a reader. Only one with `Levels` is ever shown or saved."""

    reader: Reader
    model: Any

    @staticmethod
    def of(reader: Reader, model: Conditional) -> "Placed":
        """A category's or a measurement's, as the model is."""
        if isinstance(model, Numeric):
            return PlacedNumber(reader, model, limits=model.limits, unseen=model.unseen)
        return PlacedCategory(reader, model, unseen=model.unseen)

    @property
    def predictor(self) -> Predictor | None:
        return self.model.predictor

    def describe(self, variables: Sequence[Variable], child: int) -> str:
        return str(self.model.describe(self.with_levels(variables), child))

    def coefficients(self, variables: Sequence[Variable], child: int) -> Any:
        return self.model.coefficients(self.with_levels(variables), child)

    def saved(self) -> dict[str, Any]:
        assert isinstance(self.reader, Levels)
        return {"kind": KIND, **asdict(self.reader), "model": self.model.saved()}

    def renumbered(self, number: Callable[[int], int]) -> Self:
        return super().renumbered(lambda parent: parent if parent < 0 else number(parent))

    def with_levels(self, variables: Sequence[Variable]) -> list[Variable]:
        """The variables, and then the levels, so that a negative number finds its level."""
        assert isinstance(self.reader, Levels)
        name = f"the level of each {variables[self.reader.parent].name}"
        count = len(self.reader.levels)
        names = [f"{name} ({k})" if count > 1 else name for k in range(count, 0, -1)]
        return [*variables, *(Variable(name, ("any",), kind="measurement") for name in names)]


@dataclass(frozen=True)
class PlacedCategory(Placed, Categorical):
    """That of a category."""

    def log_probabilities(self, given: Given) -> np.ndarray:
        return np.asarray(self.model.log_probabilities(self.reader.parents(given)))


@dataclass(frozen=True)
class PlacedNumber(Placed, Numeric):
    """That of a measurement."""

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        logs = self.model.log_density(self.reader.parents(given), self.reader.removed(given, x))
        return np.asarray(logs - self.reader.log_stretch(given))

    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        return self.model.scores(self.reader.parents(given), self.reader.removed(given, x))

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        x = self.model.at_scores(self.reader.parents(given), scores)
        x = self.model.limits.bounded(x) if self.reader.moves_child else x
        return self.reader.restored(given, x)

    def outcomes(self, given: Given) -> Iterator[tuple[Any, np.ndarray]]:
        for mass, x in self.model.outcomes(self.reader.parents(given)):
            yield mass, self.limits.bounded(self.reader.restored(given, x))

    def gaussian(self, known: Mapping[int, float]) -> Gaussian | None:
        if not (isinstance(reader := self.reader, Levels) and reader.parent in known):
            return None
        levels = {~k: row[int(known[reader.parent])] for k, row in enumerate(reader.levels)}
        return self.model.gaussian({**known, **levels})

    @property
    def heaps(self) -> tuple[float, ...]:
        return () if self.reader.moves_child else self.model.heaps

    @property
    def rest(self) -> Numeric:
        return replace(self, model=self.model.rest) if self.heaps else self
