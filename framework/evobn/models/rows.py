"""The weighted rows that local models are scored on and fitted to, with their features."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import inf
from typing import Any, NamedTuple

import numpy as np

from evobn.data.timing import series_of
from evobn.models.expansions import Expansion, Parts
from evobn.models.profiles import Profile
from evobn.models.terms import Predictor, Term
from evobn.statistics.moments import Moments

MOST_FEATURES = 5000
"""The covariances of more would take too much memory, so they are worked out when needed."""
BLOCK_CELLS = 1 << 18
ONE = -1
"""The feature that is 1 in every row."""


class Prices(NamedTuple):
    """What a model pays, in natural logs. An infinite price rules a part out."""

    parameter: float
    """For each coefficient."""
    curve: float = 2.0
    """For leaving the straight line, besides the coefficients."""
    interaction: float = 3.0
    """For a product of two parents, likewise."""
    spread: float = 2.0
    """For each thing that the spread follows, likewise."""
    shape: float = 0.0
    """For another scale, a free shape of noise, or heaps, likewise."""


USUAL = Prices(1.0)
PLAIN = Prices(1.0, inf, inf, inf, inf)
"""Lines with normal noise, and nothing else."""


class Covariances(NamedTuple):
    """The features' means and covariances, which are empty if there are too many."""

    means: np.ndarray
    matrix: np.ndarray
    size: float
    """The weight of the rows behind them."""


class Features(NamedTuple):
    """As kernels read them. Arrays with an entry for each variable describe its `Expansion`."""

    rows: np.ndarray
    """`[feature, row]` of the sample, each with mean 0 and variance 1 or 0. The last is `ONE`."""
    weights: np.ndarray
    """Of the sample's rows."""
    starts: np.ndarray
    """The features of `v` are `starts[v]:starts[v + 1]`."""
    fewest: np.ndarray
    lines: np.ndarray
    main: np.ndarray
    is_hidden: np.ndarray
    series: np.ndarray
    """A number for each variable, which a series with a logarithmic scale shares with its lags."""
    whole: Covariances
    """Of all the rows or, if that is not known, of the sample."""
    sample: Covariances


@dataclass(eq=False)
class Rows:
    """Some variables without holes. A child or a parent is given by its place among them."""

    profiles: Sequence[Profile]
    """What is known of each variable's column."""
    columns: Sequence[np.ndarray]
    """Each variable's numbers or codes, in all the rows."""
    all_weights: np.ndarray
    """Of all the rows."""
    prices: Prices
    """What a model pays for its parts."""
    degree: int
    """The most terms that a curve adds to a line."""
    sample: np.ndarray
    """The rows that `values` has: all of a short table."""
    weights: np.ndarray
    """Of the sample's rows."""
    has_covariances: bool = True
    """Whether those of all the features are worked out at once."""
    between: Callable[[], None] = lambda: None
    """It is called while the features are worked out, and may raise to stop that."""
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @cached_property
    def size(self) -> float:
        """The weight of all the rows."""
        return float(self.all_weights.sum())

    @cached_property
    def thinning(self) -> float:
        """How many rows each unit of the sample's weight stands for."""
        return round(self.size / float(self.weights.sum()), 9)

    def values(self, variable: int) -> np.ndarray:
        """A variable's numbers or codes in the sample."""
        return self.columns[variable][self.sample].astype(float)

    def given(self, parents: Iterable[int]) -> dict[int, np.ndarray]:
        """Their values as a fitted model reads them."""
        return {self.profiles[parent].index: self.values(parent) for parent in parents}

    def design(self, parents: Sequence[int]) -> np.ndarray:
        """`[column, row]`: ones, and then a standardised line or contrasts for each parent."""
        return self.sampled.rows[self.simplest(parents)].astype(float)

    def predictor(self, parents: Sequence[int], coefficients: np.ndarray) -> Predictor:
        """The predictor that equals `coefficients @ design(parents)`, and reads any new rows.

        Args:
            coefficients: One for each column of the design, or a row of them for each output.
        """
        factors = [(feature, ONE) for feature in self.simplest(parents)]
        return self.predictor_of(factors, coefficients)

    def simplest(self, parents: Sequence[int]) -> list[int]:
        """`ONE`, and the features by which each parent enters in its simplest form."""
        features = self.sampled
        firsts = features.starts[:-1] + features.main
        stops = firsts + features.fewest
        return [ONE, *(feature for v in parents for feature in range(firsts[v], stops[v]))]

    def predictor_of(self, factors: Iterable[Sequence[int]], coefficients: np.ndarray) -> Predictor:
        """The same for any features.

        Args:
            factors: For each coefficient, the two features whose product it weighs.
            coefficients: As for `predictor`.
        """
        factors, weights = list(factors), np.atleast_2d(coefficients).T
        used = Counter(self._owner(a) for a, _ in {(a, b) for a, b in factors if b == ONE})
        blocks: dict[Term, np.ndarray] = {(): np.zeros((1, weights.shape[1]))}
        for (a, b), weight in zip(factors, weights, strict=True):
            is_line = b == ONE and used[self._owner(a)] == 1
            of_a, of_b = self._spelt(a, is_line), self._spelt(b, is_line)
            for (first, x), (second, y) in product(of_a.items(), of_b.items()):
                term = tuple(basis for basis in (first, second) if basis is not None)
                blocks[term] = blocks.get(term, 0) + np.outer(np.outer(x, y), weight)
        intercepts, *slopes = map(tuple, np.vstack(list(blocks.values())).tolist())
        return Predictor(intercepts, tuple(blocks)[1:], tuple(slopes))

    def standardising(self, variable: int, line: int) -> tuple[float, float]:
        """The mean and the deviation that turn a variable, on one of its scales, into a feature.

        Args:
            line: 0 for its own scale, and 1 for the normalising one.
        """
        (_, means, units), (basis, slope) = self._expanded, self.expansions[variable].lines[line]
        feature = self._starts[variable] + line
        return basis.centre + means[feature] / slope, units[feature] / slope

    def where(self, chosen: np.ndarray, has_covariances: bool = True) -> "Rows":
        """Some of the sample's rows, which stand for as many as they did.

        Args:
            chosen: True for each row of the sample that is kept.
            has_covariances: As in `Rows`.
        """
        weights = self.weights[chosen]
        part = replace(self, sample=self.sample[chosen], weights=weights)
        part.all_weights, part.has_covariances = weights * self.thinning, has_covariances
        (rows, means, units), part.expansions = self._expanded, self.expansions
        rows, shifts, stretches = _standardised(rows.compress(chosen, axis=1), weights)
        part._expanded = rows, means + units * shifts, units * stretches
        return part

    def cache(self, key: Hashable, create: Callable[[], Any]) -> Any:
        """Keep what a family works out from these rows alone.

        Args:
            key: What it is kept under.
        """
        return self._kept[key] if key in self._kept else self._kept.setdefault(key, create())

    @cached_property
    def expansions(self) -> list[Expansion]:
        """Each variable's features, as functions of its values."""
        return [Expansion.of(self.profiles[v], self.degree) for v in self._variables()]

    @cached_property
    def features(self) -> Features:
        """The features in the sample's rows, and their covariances."""
        if not self.knows_more:
            return self.sampled
        rows, means, units = self._expanded
        raw = _covariances(self._expand, len(rows), self.all_weights)
        units = np.where(units > 0, units, inf)
        whole = (raw.means - means) / units, raw.matrix / np.outer(units, units), raw.size
        return self.sampled._replace(whole=Covariances(*whole))

    @cached_property
    def sampled(self) -> Features:
        """The same with the sample's covariances for `whole`, which spares a pass over all rows."""
        rows = self._expanded[0]
        known = Covariances(np.empty(0), np.empty((0, 0)), float(self.weights.sum()))
        if self.has_covariances and len(rows) <= MOST_FEATURES:
            known = _covariances(lambda part: rows[:-1, part], len(rows), self.weights)
        shapes = [(e.fewest, max(len(e.lines), 1), e.main) for e in self.expansions]
        fewest, lines, main = map(np.array, zip(*shapes, strict=True))
        is_hidden = np.array([profile.variable.kind == "hidden" for profile in self.profiles])
        weights, series = self.weights.astype(np.float32), _logged_series(self.profiles)
        return Features(
            rows, weights, self._starts, fewest, lines, main, is_hidden, series, known, known
        )

    @property
    def knows_more(self) -> bool:
        """Whether the `features` have the covariances of more rows than the sample's."""
        has_more = self.thinning > 1 and len(self.all_weights) > len(self.sample)
        return has_more and len(self.sampled.sample.means) > 0

    @cached_property
    def moments(self) -> Moments:
        """Of each variable's main line, or its first contrast."""
        features, varies = self.features, self.features.fewest > 0
        lines = np.minimum(features.starts[:-1] + features.main, len(features.rows) - 2)
        if len(features.whole.means):
            matrix = features.whole.matrix[np.ix_(lines, lines)]
        else:
            (scatter,) = Moments.of(features.rows[lines].astype(float), self.weights).scatter
            matrix = scatter / features.sample.size
        return Moments(np.array([self.size]), self.size * (matrix * np.outer(varies, varies))[None])

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *(expansion.width for expansion in self.expansions)])

    @cached_property
    def _expanded(self) -> tuple[np.ndarray, ...]:
        rows = np.ones((self._starts[-1] + 1, len(self.sample)), np.float32)
        return _standardised(self._expand(self.sample, rows), self.weights)

    def _expand(self, chosen: np.ndarray | slice, out: np.ndarray | None = None) -> np.ndarray:
        """`[feature, row]` of some rows, not standardised."""
        out = np.empty((self._starts[-1], len(self.columns[0][chosen]))) if out is None else out
        for v in self._variables():
            x, index = self.columns[v][chosen].astype(float), self.profiles[v].index
            out[self._starts[v] : self._starts[v + 1]] = self.expansions[v](index, x)
        return out

    def _variables(self) -> Iterator[int]:
        for variable in range(len(self.profiles)):
            self.between()
            yield variable

    def _owner(self, feature: int) -> int:
        return int(self._starts.searchsorted(feature, "right")) - 1

    def _spelt(self, feature: int, is_alone: bool) -> Parts:
        if feature == ONE:
            return {None: np.ones(1)}
        (_, means, units), owner = self._expanded, self._owner(feature)
        parts = self.expansions[owner].spelt(feature - self._starts[owner], is_alone)
        parts[None] = parts.get(None, np.zeros(1)) - means[feature]
        return {basis: block / (units[feature] or inf) for basis, block in parts.items()}


def _logged_series(profiles: Sequence[Profile]) -> np.ndarray:
    names = [str(profile.variable.name) for profile in profiles]
    logged = {str(p.variable.name) for p in profiles if p.may_drift and p.has_logarithm}
    shared = [series_of(name) if series_of(name) in logged else name for name in names]
    return np.unique(np.array(shared), return_inverse=True)[1]


def _standardised(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Centre and scale all features but the last, in place. Also give their means and units."""
    features, shares = rows[:-1], (weights / weights.sum()).astype(np.float32)
    means = features @ shares
    features -= means[:, None]
    units = np.sqrt(np.einsum("fr,fr,r->f", features, features, shares))
    units[units < 1e-5 * (1 + abs(means))] = 0
    features /= np.where(units > 0, units, np.float32(inf))[:, None]
    return rows, means.astype(float), units.astype(float)


def _covariances(
    block: Callable[[slice], np.ndarray], width: int, weights: np.ndarray
) -> Covariances:
    """Of features that come a block of rows at a time. Their means are near 0 already."""
    totals, products = np.zeros(width - 1), np.zeros((width - 1, width - 1))
    step = max(BLOCK_CELLS // width, 2048)
    for first in range(0, len(weights), step):  # BLAS has threads of its own
        roots = np.sqrt(weights[first : first + step])
        weighted = block(slice(first, first + step)) * roots
        totals += weighted @ roots
        products += weighted @ weighted.T
    size = float(weights.sum())
    return Covariances(totals / size, products / size - np.outer(totals, totals) / size**2, size)
