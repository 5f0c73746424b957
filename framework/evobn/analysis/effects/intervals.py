"""Estimates with their errors, the interval of a weighted mixture of them, and what divides it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from evobn.data.resampling import renumbered


class Estimate(NamedTuple):
    """A number whose error follows Student's t."""

    value: float
    std_error: float
    freedom: float


Mixture = list[tuple[float, Estimate]]
"""Estimates of one thing, each with a weight. The first is the one to quote."""


def interval(mixture: Iterable[tuple[float, Estimate]], level: float) -> tuple[float, float]:
    """Turek and Fletcher's model-averaged tail areas: each end leaves out as much on average.

    It spans the first estimate's own interval too.
    """
    weights, values, errors, freedoms = np.array([(weight, *own) for weight, own in mixture]).T
    shares = np.array([[1 - level], [1 + level]]) / 2
    ends = values + errors * stdtrit(freedoms, shares)
    low, high = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
    for _ in range(40 * (len(weights) > 1)):
        middle = (low + high) / 2
        areas = stdtr(freedoms, (middle - values) / errors.clip(1e-150))
        is_short = areas @ weights[:, None] < shares * weights.sum()
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return min(low.item(0), ends.item(0, 0)), max(high.item(1), ends.item(1, 0))


def deciding(sets: Sequence[Collection[int]], mixture: Mixture, slight: float) -> list[int]:
    """The members of some sets that move their estimates by a standard error, by forward selection.

    A member that is in or out for less than a `slight` weight does not count.
    """
    weights, values, errors, _ = np.array([(weight, *x) for weight, x in mixture]).T
    splits = {v: np.array([v in members for members in sets]) for v in sorted(set().union(*sets))}
    splits = {v: has for v, has in splits.items() if min(weights @ has, weights @ ~has) >= slight}
    found, groups = [], np.zeros(len(sets), int)
    while splits:
        means = np.bincount(groups, weights * values) / np.bincount(groups, weights)
        left = weights * (values - means[groups])
        gaps = {v: abs(left @ (x / (weights @ x) - ~x / (weights @ ~x))) for v, x in splits.items()}
        best = max(gaps, key=gaps.__getitem__)
        if gaps[best] <= np.average(errors, weights=weights) + 1e-9 * abs(values).max():
            break
        found.append(best)
        groups = renumbered(2 * groups + splits.pop(best))
    return found
