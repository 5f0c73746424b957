"""The linear effects of static columns on the units' levels."""

import numpy as np

from evobn.data.dataset import Dataset
from evobn.graphs.dag import Parents
from evobn.models.deviations import NOTHING_LEFT, Deviations


class LevelRegressions:
    """Regressions of a child's means on static columns, beside parents that change.

    Args:
        size: What all the rows are worth within their units.
    """

    def __init__(self, data: Dataset, deviations: Deviations, size: float) -> None:
        self._owners, self._size = deviations.owners, size
        self._is_static = data.is_static[self._owners]
        means = np.nan_to_num(deviations.means(deviations.recorded))
        self._between, self._units = np.cov(means, bias=True), means.shape[1]
        self._within = np.cov(deviations.lines, aweights=deviations.weights, ddof=0)

    def by_slopes_between(self, child: int, parents: Parents, added: Parents) -> float:
        """What `added` gains in log-likelihood, if the parents' means have free slopes."""
        y, given, more = (np.isin(self._owners, v) for v in (child, parents, added))
        before, after = (_partial(self._between, x)[y, y] for x in (given, given | more))
        return float(
            self._units / 2 * np.log(before.clip(NOTHING_LEFT) / after.clip(NOTHING_LEFT)).sum()
        )

    def by_slopes_within(self, child: int, parents: Parents, added: Parents) -> float:
        """The same if they keep their slopes within the units, which no tie of levels can bias.

        It is Wald's test in the second step of Hausman and Taylor's estimator (1981).
        """
        y, given, more = (np.isin(self._owners, v) for v in (child, parents, added))
        x, within = given & ~self._is_static, self._within
        inverse, levels = _inverse(within, x), np.eye(len(y))[y]
        levels[:, x] = -within[np.ix_(y, x)] @ inverse
        between = _partial(self._between, given & self._is_static)
        left, precision = _partial(between, more), _inverse(between, more)
        effects, spare = precision @ between[more], max(self._units - (given | more).sum() - 1, 1)
        of_slopes, gain = effects[:, x] @ inverse @ effects[:, x].T / self._size, 0.0
        for level in levels:
            errors = level @ left @ level / spare * precision + level @ within @ level * of_slopes
            statistic = (effect := effects @ level) @ np.linalg.pinv(errors) @ effect
            gain += self._units / 2 * np.log1p(max(statistic, 0) / spare)
        return float(gain)


def _inverse(covariances: np.ndarray, lines: np.ndarray) -> np.ndarray:
    return np.linalg.pinv(covariances[np.ix_(lines, lines)], NOTHING_LEFT, hermitian=True)


def _partial(covariances: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Of what is left of all lines, beside the given ones."""
    explained = covariances[:, given] @ _inverse(covariances, given) @ covariances[given]
    return np.asarray(covariances - explained)
