"""The test of a partial correlation."""

from collections.abc import Callable

import numpy as np

import evobn
from evobn import Dataset
from evobn.kit import COLLINEAR, NOBODY, Moments, Queries
from evobn_plugins.gaussian.columns import numbers_of, require_numbers


class FisherZ(evobn.ConditionalTest):
    """Fisher's z of the partial correlation, for linear Gaussian data: R bnlearn's `zf`."""

    is_symmetric = True

    def check_data(self, data: Dataset) -> None:
        require_numbers(data, self, "give its order, or use the test 'g'")

    def chi_square(self, statistics: np.ndarray) -> np.ndarray:
        return statistics**2

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        numbers = numbers_of(data)
        moments, has_holes = Moments.of(numbers, data.weights), np.append(data.has_holes, False)

        def on_whole_rows(variables: np.ndarray) -> np.ndarray:
            """Test the first variable against the last, on the rows that have them all."""
            columns = numbers[variables[variables != NOBODY]]
            rows = ~np.isnan(columns).any(axis=0)
            if not rows.any():
                return np.array([0, 0, 1, 0])
            weights = None if data.weights is None else data.weights[rows]
            question = Queries.of([(0, tuple(range(1, len(columns) - 1)))], [len(columns) - 1])
            return _judged(Moments.of(columns[:, rows], weights), question)[0]

        def measure(queries: Queries) -> np.ndarray:
            figures = _judged(moments, queries)
            if data.has_holes.any():
                asked = np.column_stack(queries.arrays())
                for place in np.flatnonzero(has_holes[asked].any(axis=1)):
                    figures[place] = on_whole_rows(asked[place])
            return figures

        return measure


def _judged(moments: Moments, queries: Queries) -> np.ndarray:
    """z, the one degree of freedom of its square, p, and whether there was anything to measure."""
    from scipy.special import ndtr  # slow to import

    left, totals = moments.residuals(queries), moments.scatter[0].diagonal()
    child, added, product = left.child[:, 0], left.added[:, 0], left.product[:, 0]
    freedom = moments.sizes[0] - queries.sizes() - 2
    # Where Z fixes x or y, there is nothing to measure.
    varies = child > COLLINEAR * totals[queries.children[queries.groups]]
    is_informative = varies & ((added != 1) | (product != 0)) & (freedom > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = (product / np.sqrt(child * added)).clip(COLLINEAR - 1, 1 - COLLINEAR)
        z = np.where(is_informative, np.arctanh(correlation) * np.sqrt(freedom), 0).round(10)
    return np.column_stack([z, is_informative, 2 * ndtr(-abs(z)), is_informative])
