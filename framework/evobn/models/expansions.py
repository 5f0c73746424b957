"""The functions of one variable that a model may use: its lines, curve terms and contrasts."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from evobn.models.profiles import Profile
from evobn.models.terms import Basis, Equals, Line, Spline, States, weighted_sum

MOST_LEVELS = 32
"""A category's rarest states are pooled, so that it has no more."""
MOST_BENDS = 11
REDUNDANT = 1e-4
"""A function with less than this share of its variance left would only magnify noise."""

Parts = dict[Basis | None, np.ndarray]
"""A sum of bases, each with `[feature, column]` of coefficients. `None` is the constant."""


@dataclass(frozen=True)
class Expansion:
    """A variable's features, each with mean 0 and variance 1 in its column.

    As a parent it enters by one of its `lines`, by its `fewest` first features, or by more.
    """

    parts: Parts
    """All the features. They stay level outside the column's range."""
    lines: tuple[tuple[Line, float], ...] = ()
    """The first features again, each as a line and its slope: on its own scale, then on another."""
    fewest: int = 0
    main: int = 0
    """The line to use where only one can be tried."""

    @classmethod
    def of(cls, profile: Profile, degree: int) -> "Expansion":
        """With up to `degree` terms for a curve."""
        if len(profile.tally.values) < 2:
            return cls({None: np.empty((0, 1))})
        if degree not in (known := _KNOWN.setdefault(profile, {})):
            known[degree] = (_of_number if profile.is_number else _of_category)(profile, degree)
        return known[degree]

    @property
    def width(self) -> int:
        """How many features it has."""
        return len(self.parts[None])

    def __call__(self, index: int, x: np.ndarray) -> np.ndarray:
        """`[feature, row]`, for the variable whose number is `index`."""
        given, features = {index: x}, self.parts[None].repeat(len(x), axis=1)
        for basis, block in self.parts.items():
            used = block[len(self.lines) :]
            if basis is not None and len(used):
                features[len(self.lines) :] += weighted_sum((basis,), used, given)
        for place, (line, slope) in enumerate(self.lines):
            features[place] = slope * line.columns(given)[0]
        return features

    def spelt(self, feature: int, is_alone: bool) -> Parts:
        """One `feature` as a sum of bases. A line that `is_alone` goes on for ever."""
        if is_alone and feature < len(self.lines):
            line, slope = self.lines[feature]
            return {line: np.array([slope])}
        return {
            basis: block[feature] for basis, block in self.parts.items() if block[feature].any()
        }


_KNOWN: WeakKeyDictionary[Profile, dict[int, Expansion]] = WeakKeyDictionary()


def _of_category(profile: Profile, degree: int) -> Expansion:
    """Contrasts between the states. Those of ordered ones are polynomials, from a line on."""
    states, codes = len(profile.variable.states), profile.tally.values.astype(np.intp)
    shares = np.bincount(codes, profile.tally.weights / profile.tally.size, states)
    if is_line := profile.is_ordered and (degree > 0 or profile.variable.kind == "ordered"):
        functions = chebvander(np.linspace(-1, 1, states), min(states - 1, MOST_BENDS + 1)).T[1:]
    else:
        commonest = np.argsort(-shares, kind="stable")[: min(len(codes), MOST_LEVELS) - 1]
        functions = 1.0 * (commonest[:, None] == np.arange(states))
    functions -= (functions @ shares)[:, None]
    contrasts = orthonormalising(functions * shares @ functions.T) @ functions
    first = contrasts[:, :1]
    parts: Parts = {None: first, States((profile.index,), (states,)): contrasts[:, 1:] - first}
    if not is_line:
        return Expansion(parts, fewest=len(contrasts))
    return Expansion(parts, (_standardised(Line(profile.index), profile),), fewest=1)


def _of_number(profile: Profile, degree: int) -> Expansion:
    """Its lines, an indicator of each heap, and then ever rougher splines."""
    tally, straight = profile.tally, [Line(profile.index)]
    if scale := profile.normalising if degree else None:
        span = None
        if profile.heaps or not profile.has_logarithm:
            span = tuple(profile.rest.values[[0, -1]].tolist())
        elif not profile.may_drift:  # a logarithm plunges just below the least value
            span = profile.low, profile.reach[1]
        straight.append(Line(profile.index, scale.scale, span=span))
    lines = tuple(_standardised(line, profile) for line in straight)
    main = int(degree > 0 and profile.has_logarithm)
    clipped = [replace(line, span=line.span or profile.reach) for line, _ in lines]

    heaps = [Equals(profile.index, heap) for heap in profile.heaps if degree]
    functions: dict[Basis, np.ndarray] = dict.fromkeys([*clipped, *heaps], np.eye(1))
    if (bends := min(degree, len(profile.rest.values) // 3)) > 0:
        functions.update([_splines(clipped[main], profile, bends)])
    given = {profile.index: tally.values}
    values = np.vstack([weighted_sum((basis,), block, given) for basis, block in functions.items()])
    means = tally.mean(values)[:, None]
    values -= means
    values *= np.sqrt(tally.weights / tally.size)
    matrix = orthonormalising(values @ values.T, len(lines))
    matrix[: len(lines)] = np.eye(len(lines), len(values)) * [[slope] for _, slope in lines]
    parts: Parts = {None: -matrix @ means}
    for first, (basis, block) in enumerate(functions.items()):  # only the last has several
        parts[basis] = matrix[:, first : first + len(block)] @ block
    return Expansion(parts, lines, 1, main)


def _splines(line: Line, profile: Profile, bends: int) -> tuple[Spline, np.ndarray]:
    """Polynomials in a blend of value and rank, as the heights of a spline at its knots.

    Ranks alone would flatten the tails, and values alone would spend every term on outliers.
    """
    x = line.columns({profile.index: profile.rest.values})[0]
    blend = profile.rest.midranks + (x - x[0]) / (x[-1] - x[0])
    places = np.linspace(-1, 1, bends + 2)
    knots = np.interp(np.linspace(blend[0], blend[-1], bends + 2), blend, x)
    heights = chebvander(places, bends + 1).T[[2, 1, *range(3, bends + 2)]]  # a bend comes first
    return Spline(line, tuple(knots.tolist())), heights[:, 1:] - heights[:, :1]


def _standardised(line: Line, profile: Profile) -> tuple[Line, float]:
    values = line.columns({profile.index: profile.tally.values})[0]
    centre = values[0] + profile.tally.mean(values - values[0])
    return replace(line, centre=float(centre)), 1 / float(profile.tally.std(values - centre))


def orthonormalising(
    covariance: np.ndarray, needed: int = 0, redundant: float = REDUNDANT
) -> np.ndarray:
    """The matrix that makes functions orthonormal, by Gram and Schmidt's process.

    Args:
        covariance: Of the functions.
        needed: So many first ones are never dropped.
        redundant: A later one is dropped if less than this share of its variance is left.
    """
    kept = np.empty((0, len(covariance)))
    for place, unit in enumerate(np.eye(len(covariance))):
        rest = unit - (kept @ covariance[place]) @ kept
        left, least = rest @ covariance @ rest, redundant * covariance[place, place]
        if left > least or place < needed:
            kept = np.vstack([kept, rest / np.sqrt(max(left, least * redundant))])
    return kept
