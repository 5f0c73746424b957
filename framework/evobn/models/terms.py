"""How parents enter a local model: as bases, whose products are the terms of a predictor."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import isfinite, prod
from typing import Literal, Protocol

import numpy as np

from evobn.models.scales import IDENTITY, Scale, Span, require_rising


class Given(Protocol):
    """`given[v]` is a flat array of floats: variable `v`'s numbers, or the codes of its states."""

    def __getitem__(self, variable: int, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Line:
    """A measurement on some scale, or an ordered category's rank, less `centre`."""

    parent: int
    scale: Scale = IDENTITY
    centre: float = 0.0
    span: Span | None = None
    """A number outside it counts as the nearer end."""
    kind: Literal["line"] = "line"

    width = 1

    @property
    def parents(self) -> tuple[int, ...]:
        """The variables that it reads."""
        return (self.parent,)

    def columns(self, given: Given) -> np.ndarray:
        """One row of the array for each coefficient."""
        x = given[self.parent]
        return (self.scale.forward(x.clip(*self.span) if self.span else x) - self.centre)[None]

    @property
    def is_straight(self) -> bool:
        """Whether it is the parent's own number, however far that goes."""
        return self.scale == IDENTITY and not self.span


@dataclass(frozen=True)
class Spline:
    """A natural cubic spline. It is 0 at the first knot, and its coefficients at the others."""

    line: Line
    knots: tuple[float, ...]
    """On the scale of `line`."""
    kind: Literal["spline"] = "spline"

    def __post_init__(self) -> None:
        require_rising(self.knots)

    @property
    def parents(self) -> tuple[int, ...]:
        """The variables that it reads."""
        return self.line.parents

    @property
    def width(self) -> int:
        """How many coefficients it has."""
        return len(self.knots) - 1

    def columns(self, given: Given) -> np.ndarray:
        """One row of the array for each coefficient."""
        return self.weighted(np.eye(self.width), given)

    def weighted(self, block: np.ndarray, given: Given) -> np.ndarray:
        """`block @ columns`, without working out the columns."""
        return block @ self._cardinal @ self._powers(self.line.columns(given)[0])

    def _powers(self, x: np.ndarray) -> np.ndarray:
        """The truncated power basis, between knots that are mapped to 0 and 1."""
        first, length = self.knots[0], self.knots[-1] - self.knots[0]
        inner = (np.array(self.knots[:-1])[:, None] - first) / length
        x = (x - first) / length
        inside = np.minimum(x, 1)
        past = np.maximum(inside - inner, 0)
        cubes = past * past
        cubes *= past
        cubes /= 1 - inner
        cubes += 3 * (1 - inner) * (x - inside)
        cubes[:-1] -= cubes[-1]
        cubes[-1] = x
        return cubes

    @cached_property
    def _cardinal(self) -> np.ndarray:
        return np.linalg.inv(self._powers(np.array(self.knots[1:])))


@dataclass(frozen=True)
class States:
    """An indicator of each configuration of some categories but the first."""

    parents: tuple[int, ...]
    sizes: tuple[int, ...]
    kind: Literal["states"] = "states"

    @property
    def width(self) -> int:
        """How many coefficients it has."""
        return prod(self.sizes) - 1

    def configurations(self, given: Given) -> np.ndarray:
        """Number each row's configuration, with the last parent varying fastest."""
        index = np.zeros(1)
        for parent, size in zip(self.parents, self.sizes, strict=True):
            index = index * size + given[parent]
        return index.astype(np.intp)

    def columns(self, given: Given) -> np.ndarray:
        """One row of the array for each coefficient."""
        return (self.configurations(given) == np.arange(1, self.width + 1)[:, None]).astype(float)

    def weighted(self, block: np.ndarray, given: Given) -> np.ndarray:
        """`block @ columns`, without working out the columns."""
        levels = np.concatenate([np.zeros((len(block), 1)), block], axis=1)
        return levels.take(self.configurations(given), axis=1)


@dataclass(frozen=True)
class Equals:
    """An indicator of one value of a parent, such as one at which its rows heap up."""

    parent: int
    value: float
    kind: Literal["equals"] = "equals"

    width = 1

    @property
    def parents(self) -> tuple[int, ...]:
        """The variables that it reads."""
        return (self.parent,)

    def columns(self, given: Given) -> np.ndarray:
        """One row of the array for each coefficient."""
        return (given[self.parent] == self.value)[None].astype(float)


Basis = Line | Spline | States | Equals
Term = tuple[Basis, ...]
"""One basis is a main effect, and the product of more is an interaction."""


def width_of(term: Term) -> int:
    """How many coefficients a term has."""
    return prod(basis.width for basis in term)


def columns_of(term: Term, given: Given) -> np.ndarray:
    """Every product of one column from each basis, with the last basis varying fastest."""
    columns = term[0].columns(given)
    for basis in term[1:]:
        columns = (columns[:, None] * basis.columns(given)).reshape(-1, columns.shape[1])
    return columns


def design_of(terms: Sequence[Term], given: Given, rows: int) -> np.ndarray:
    """`[column, row]`: ones, and then the columns of each term."""
    return np.vstack([np.ones(rows), *(columns_of(term, given) for term in terms)])


def weighted_sum(term: Term, block: np.ndarray, given: Given) -> np.ndarray:
    """`block @ columns_of(term)`, by the quickest way."""
    if len(term) == 1 and isinstance(term[0], States | Spline):
        return term[0].weighted(block, given)
    if isinstance(term[0], States) and width_of(term[1:]) == 1:
        return term[0].weighted(block, given) * columns_of(term[1:], given)
    columns = columns_of(term, given)
    return block * columns if len(columns) == 1 else block @ columns


@dataclass(frozen=True)
class Predictor:
    """One or more outputs, each an intercept plus a weighted sum of the terms' columns."""

    intercepts: tuple[float, ...]
    terms: tuple[Term, ...] = ()
    coefficients: tuple[tuple[float, ...], ...] = ()
    """`coefficients[column][output]`, with the terms' columns end to end."""
    span: Span | None = None
    """The outputs keep within it, so that parents that were never seen together do no harm."""

    def __post_init__(self) -> None:
        rows = [self.intercepts, *self.coefficients]
        if not all(self.terms) or len(rows) != 1 + sum(map(width_of, self.terms)):
            raise ValueError("the coefficients do not suit the terms")
        if not all(len(row) == len(rows[0]) and all(map(isfinite, row)) for row in rows):
            raise ValueError("each output needs finite coefficients")

    @classmethod
    def of(
        cls, intercept: float, effects: dict[Basis | Term, float | Sequence[float]]
    ) -> "Predictor":
        """One output, from its `intercept` and the `effects`: each term's coefficients."""
        terms = tuple(term if isinstance(term, tuple) else (term,) for term in effects)
        flat = [(float(c),) for effect in effects.values() for c in np.atleast_1d(effect)]
        return cls((float(intercept),), terms, tuple(flat))

    @cached_property
    def parents(self) -> frozenset[int]:
        """The variables that it reads."""
        return frozenset(v for term in self.terms for basis in term for v in basis.parents)

    @cached_property
    def blocks(self) -> list[np.ndarray]:
        """For each term, `block[output, column]`."""
        matrix = np.array(self.coefficients, float).reshape(-1, len(self.intercepts) or 1).T
        ends = np.cumsum([0, *map(width_of, self.terms)]).tolist()
        return [matrix[:, a:b].copy() for a, b in pairwise(ends)]

    def __call__(self, given: Given) -> np.ndarray:
        """`outputs[output, row]`. Without terms there is one row, which stands for all."""
        total = np.array(self.intercepts)[:, None]
        for term, block in zip(self.terms, self.blocks, strict=True):
            total = total + weighted_sum(term, block, given)
        return total.clip(*self.span) if self.span else total

    @property
    def is_straight(self) -> bool:
        """Whether it is a sum of straight lines, perhaps one for each state of some parents."""
        numeric = ([b for b in term if not isinstance(b, States)] for term in self.terms)
        return all(map(_is_one_line, filter(None, numeric)))

    def is_linear_in(self, free: Collection[int]) -> bool:
        """Whether it is a sum of lines in the `free` variables, once the others are known."""
        reading = [[b for b in term if set(b.parents) & set(free)] for term in self.terms]
        return not (self.span and any(reading)) and all(map(_is_one_line, filter(None, reading)))

    def line(self, known: Mapping[int, float]) -> tuple[float, dict[int, float]] | None:
        """The first intercept, and a slope on each parent that is not `known`, if it is linear."""
        free = sorted(self.parents - known.keys())
        if not self.is_linear_in(free):
            return None
        origin = {v: np.array([known.get(v, 0.0)], float) for v in self.parents}
        slopes = dict.fromkeys(free, 0.0)
        for term, block in zip(self.terms, self.blocks, strict=True):
            for line in (b for b in term if isinstance(b, Line) and b.parent in slopes):
                others = tuple(basis for basis in term if basis is not line)
                slope = weighted_sum(others, block, origin) if others else block
                slopes[line.parent] += slope.item(0)
        return self(origin).item(0), slopes


def _is_one_line(bases: Sequence[Basis]) -> bool:
    return len(bases) == 1 and isinstance(bases[0], Line) and bases[0].is_straight
