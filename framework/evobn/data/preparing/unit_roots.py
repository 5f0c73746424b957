"""Whether a series returns to a level or to a line, or drifts, by Dickey and Fuller's regressions.

A series comes as `y[lag, row]`, and a regression as `[column, row]` with its response last.
"""

from math import exp, inf, log, sqrt
from typing import NamedTuple

import numpy as np

DRIFT_PRICE, LEVEL_PRICE, TREND_PRICE = 2.0, 3.0, 7.0
"""In natural logs, against a plain random walk, and near the tests' critical values."""
BEND_PRICE = 5.0
"""For each further term of a trend. It is high, since a random walk bends too."""
JUMP_PRICE = 3.0
"""If one change of level fits better than a trend by so much, the series does not follow that."""
SURE = 2.0
"""With such log odds against a unit root, there is none."""
LATE = 0.08
"""The share of the steps that an excursion at the end may take."""
CROSSINGS = 2
"""For each term of a curve, its intercept and one more. A smooth series fools the tests."""
EXACT = 1e-9
"""With less than this share of its variance left, a column is a function of others."""


class Course(NamedTuple):
    """Where a series goes."""

    terms: int
    """Of its trend: 0 for none, 1 for a line, and more for a curve."""
    drift: float
    """The probability of a unit root."""
    luck: float = 0.0
    """The intercept of its changes, if that is no trend."""
    hint: float = 0.0
    """The t statistic of the trend's next term, less what chance gives."""


def course_of(y: np.ndarray, trends: np.ndarray, units: np.ndarray) -> Course:
    """Weigh a level, a random walk, a walk at a steady pace, and ever more of the `trends`."""
    (change, *earlier), rows = y[:-1] - y[1:], len(units)
    curve = within(np.vstack([trends, y[0]]), units)
    off_curve, _ = nested_squares(curve @ curve.T, list(range(len(trends))))
    if (is_exact := off_curve <= 100 * EXACT * off_curve[0]).any() or not change.any():
        return Course(int(is_exact.argmax()), 0.0)
    # Each further unit's mean pulls the statistic down by so much (Levin, Lin and Chu).
    pull = 1.22 * (sqrt(len(np.unique(units))) - 1)

    def returning(*terms: np.ndarray, kept: np.ndarray | slice = slice(None)) -> float:
        t = _t(within(np.vstack([*terms, *earlier, y[1], change])[:, kept], units[kept]))
        return min(t + pull, 0) ** 2 / 2

    steady = np.vstack([*earlier, np.ones(rows), change])
    pace, paced = float(slopes(steady)[-1]), _t(steady) ** 2 / 2
    # An excursion that the table ends in has had no time to return.
    ages = (units.searchsorted(units, "right") - np.arange(rows)) / np.bincount(units)[units]
    terms, odds = 0, max(returning(), returning(kept=ages > LATE)) - LEVEL_PRICE
    is_crossed = np.array([_is_crossed(curve[[*range(k), -1]]) for k in range(len(curve))])
    odds = odds if is_crossed[0] else -inf
    beside = within(np.vstack([*y[1:], *trends, y[0]]), units)
    left = nested_squares(beside @ beside.T, list(range(len(beside) - 1)))[0][len(y) - 1 :]
    if len(trends):
        gains = rows / 2 * np.log(left[1] / left[1:]) - BEND_PRICE * np.arange(len(trends))
        gains += paced + returning(trends[0]) - TREND_PRICE
        jump = _after_a_jump(trends[0], curve[-1]) * exp(2 * JUMP_PRICE / rows)
        gains[(off_curve[1:] > jump) | ~is_crossed[1:]] = -inf
        if max(walk := paced - DRIFT_PRICE, gains.max()) > max(0, odds):
            terms, odds = 1 + int(gains.argmax()) * (gains.max() > walk), gains.max() - walk
    drift = 0.0 if odds > SURE else round(1 / (1 + exp(odds)), 3)
    hint = sqrt(max(rows * log(left[terms] / left[min(terms + 1, len(trends))]) - 1, 0))
    return Course(int(terms), drift, 0.0 if terms else pace, hint)


def grows_ever_faster(y: np.ndarray, units: np.ndarray) -> bool:
    """Whether its own lags could mimic it only by exploding."""
    change, *earlier = y[:-1] - y[1:]
    return _t(within(np.vstack([*earlier, y[1], change]), units)) > 3


def within(columns: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Less their means in each unit, whose rows lie together."""
    (firsts,) = np.nonzero(np.diff(units, prepend=-1))
    sizes = np.diff(firsts, append=len(units))
    return columns - (np.add.reduceat(columns, firsts, axis=1) / sizes).repeat(sizes, axis=1)


def nested_squares(gram: np.ndarray, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The response's residual squares and the rank, after 0, 1, 2, … of the `columns`."""
    block = gram[np.ix_(kept := [*columns, -1], kept)]
    units = np.sqrt(np.diag(block).clip(1e-300))
    factor = np.linalg.cholesky(block / np.outer(units, units) + EXACT * np.eye(len(kept)))
    is_new = np.diag(factor)[:-1] ** 2 > 1e3 * EXACT
    return np.cumsum((units[-1] * factor[-1, ::-1]) ** 2)[::-1], np.cumsum([0, *is_new])


def slopes(columns: np.ndarray) -> np.ndarray:
    """By least squares. A column that those before it add up to gets none."""
    _, ranks = nested_squares(gram := columns @ columns.T, list(range(len(columns) - 1)))
    found, (kept,) = np.zeros(len(columns) - 1), np.diff(ranks).nonzero()
    found[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, -1])
    return found


def _t(columns: np.ndarray) -> float:
    """The root of the last regressor's likelihood-ratio statistic, with its slope's sign."""
    *_, without, with_it = nested_squares(columns @ columns.T, list(range(len(columns) - 1)))[0]
    return float(np.sign(slopes(columns)[-1]) * sqrt(columns.shape[1] * log(without / with_it)))


def _is_crossed(curve: np.ndarray) -> bool:
    """Whether a series crosses its fitted curve often enough to show that it returns to it."""
    left = curve[-1] - slopes(curve) @ curve[:-1]
    return bool(np.count_nonzero(np.diff(left > 0)) >= CROSSINGS * (len(curve) + 1))


def _after_a_jump(times: np.ndarray, y: np.ndarray) -> float:
    """The squares that the best single change of level leaves of a centred series."""
    before, sums = np.arange(1, len(y)), y[np.argsort(times, stable=True)].cumsum()[:-1]
    return float(y @ y - (sums**2 * len(y) / (before * (len(y) - before))).max())
