"""The generalised covariance measure (Shah and Peters, 2020), for variables of any kind.

If x and y are independent given Z, then what Z leaves of a function of x is uncorrelated with
what it leaves of a function of y.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.linalg.lapack import dsyev
from scipy.special import chdtrc

from evobn import Dataset
from evobn.kit import (
    MISSING,
    Columns,
    Deviations,
    Expansion,
    Modelling,
    Queries,
    degree_for,
    unweighted_sample,
)
from evobn_plugins.score_tests import MOST_PRODUCTS

LINE_SHARE, OTHER_SHARE = 0.55, 0.15
"""How the significance level is shared among a line, two curves and the spread."""
CURVE_FEATURES = 4
ROWS_PER_OPTIONAL_TERM = 12
ROWS_PER_DEGREE = 5
MOST_ROBUST_DEGREES = 40
BEYOND_DOUBT = 1e-8
"""If the lines' p-value is below this, nothing else is compared."""
NOTHING_LEFT = 1e-9
UNINFORMATIVE = 0.0, 0.0, 1.0, 0.0


class CovarianceTests:
    """Tests on one table, each on the rows of a sample that have all its variables."""

    def __init__(self, data: Dataset) -> None:
        sample, deviations = unweighted_sample(data), Deviations(data) if data.unit else None
        self._is_seen, self._has_holes = data.codes[:, sample] != MISSING, data.has_holes
        self._worth = deviations and deviations.worth
        features = _deviations(deviations, data, sample) if deviations else _features(data, sample)
        self._features, self._fewest = zip(*features, strict=True)
        """Each variable's `[feature, row]`, and how many first ones are its line or contrasts."""

    def __call__(self, queries: Queries) -> np.ndarray:
        """A row for each test, as `ConditionalTest.measure` gives."""
        figures, shared = np.empty((len(queries.added), 4)), None
        for place, (group, y) in enumerate(zip(queries.groups, queries.added, strict=True)):
            x, given = queries.children[group], [z for z in queries.bases[group] if z >= 0]
            holed = [v for v in (x, y, *given) if self._has_holes[v]]
            if shared != (group, holed):
                rows = self._is_seen[holed].all(axis=0) if holed else slice(None)
                regression = _Regression(self._design(given, rows))
                shared, of_x = (group, holed), self._residuals(x, regression, rows)
            worth = self._worth.usual / self._worth.excess[x, y] if self._worth else 1
            of_y = self._residuals(y, regression, rows)
            figures[place] = _combined(of_x, of_y, int(regression.spare * worth))
        return figures

    def _design(self, given: list[int], rows: np.ndarray | slice) -> np.ndarray:
        """The lines and contrasts of Z, then its curves and interactions as the rows allow."""
        ones = np.ones(self._is_seen.shape[1])[rows]
        blocks = [(self._features[z][:, rows], self._fewest[z]) for z in given]
        lines = [features[:fewest] for features, fewest in blocks]
        bends = [features[fewest : fewest + 2] for features, fewest in blocks]
        rest = [features[fewest + 2 :] for features, fewest in blocks]
        pairs = [(a, b) for a, b in combinations(lines, 2) if len(a) * len(b) <= MOST_PRODUCTS]
        terms = [ones[None], *lines]
        for optional in (bends, [_products(a, b) for a, b in pairs], rest):
            if sum(map(len, terms + optional)) <= len(ones) / ROWS_PER_OPTIONAL_TERM:
                terms += optional
        return np.vstack(terms)

    def _residuals(
        self, variable: int, regression: "_Regression", rows: np.ndarray | slice
    ) -> list[np.ndarray]:
        """What Z leaves of a variable's line, of its curve, and of its line's spread."""
        fewest, features = self._fewest[variable], self._features[variable]
        left = regression.residuals(features[: max(fewest, CURVE_FEATURES), rows])
        line = _varying(left[:fewest])
        if len(features) == fewest:
            return [line, left[:0], left[:0]]
        if self._worth:  # units may differ in their spreads too
            return [line, _varying(left), left[:0]]
        return [line, _varying(left), _varying(regression.residuals(np.abs(line)))]


def _features(data: Dataset, sample: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    columns, degree = Columns(data, Modelling(())), min(degree_for(data), 8)
    for variable, is_seen in enumerate(data.codes[:, sample] != MISSING):
        expansion = Expansion.of(columns.profile(variable), degree)
        features, main = np.zeros((expansion.width, len(sample))), expansion.main
        cells = data.column(variable)[sample[is_seen]].astype(float)
        features[:, is_seen] = expansion(variable, cells)
        if main:
            features[[0, main]] = features[[main, 0]]
        yield features, expansion.fewest


def _deviations(
    deviations: Deviations, data: Dataset, sample: np.ndarray
) -> Iterator[tuple[np.ndarray, int]]:
    for variable in range(len(data.variables)):
        lines = deviations.lines[deviations.owners == variable]
        yield np.vstack([lines, deviations.curves(variable)])[:, sample], len(lines)


class _Regression:
    def __init__(self, design: np.ndarray) -> None:
        whitening = _whitening(design)
        self._design, self._inverse = design, whitening.T @ whitening / max(design.shape[1], 1)
        self.spare = design.shape[1] - len(whitening)
        """The rows that are left over."""

    def residuals(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(features - features @ self._design.T @ self._inverse @ self._design)


def _combined(x: list[np.ndarray], y: list[np.ndarray], spare: int) -> tuple[float, ...]:
    """The most telling of the comparisons, with a weighted Bonferroni correction."""
    if (of_lines := _statistic(x[0], y[0], spare)) is None:
        return UNINFORMATIVE
    pairs = () if chdtrc(*of_lines[::-1]) < BEYOND_DOUBT else ((0, 1), (1, 0), (2, 2))
    others = (_statistic(x[a], y[b], spare) for a, b in pairs)
    statistics, degrees = np.transpose([of_lines, *filter(None, others)])
    shares = np.append(LINE_SHARE, np.full(len(degrees) - 1, OTHER_SHARE))
    p_values = chdtrc(degrees, statistics) * shares.sum() / shares
    best = np.lexsort((degrees - statistics, p_values))[0]
    is_informative = spare >= ROWS_PER_DEGREE * degrees[0]
    return statistics[best], degrees[best], min(p_values[best], 1.0), is_informative


def _statistic(x: np.ndarray, y: np.ndarray, spare: int) -> tuple[float, int] | None:
    """χ² of the residuals' products, and its degrees of freedom, if both have anything left."""
    if spare < 2 or not len(x) or not len(y):
        return None
    if len(x) * len(y) > MOST_ROBUST_DEGREES:  # Pillai's trace, which takes the spread for even
        moments = _whitening(x) @ (x @ y.T / x.shape[1]) @ _whitening(y).T
    else:
        products = _products(x, y)
        moments = _whitening(products, 0) @ products.sum(axis=1) / x.shape[1]
    statistic = round(spare * float(np.vdot(moments, moments)), 8)
    return (statistic, moments.size) if moments.size else None


def _varying(features: np.ndarray) -> np.ndarray:
    return np.asarray(features[np.vecdot(features, features) > NOTHING_LEFT * features.shape[1]])


def _products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray((a[:, None] * b).reshape(len(a) * len(b), a.shape[1]))


def _whitening(features: np.ndarray, floor: float = NOTHING_LEFT) -> np.ndarray:
    """The matrix that makes features orthonormal, without the redundant ones."""
    squares, axes, _ = dsyev(features @ features.T / max(features.shape[1], 1))  # less overhead
    kept = squares > max(floor, NOTHING_LEFT * squares.max(initial=0))
    return np.asarray((axes[:, kept] / np.sqrt(squares[kept])).T)
