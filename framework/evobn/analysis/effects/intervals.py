"""Estimates with their errors, and the interval of a weighted mixture of them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit


class Estimate(NamedTuple):
    """A number whose error follows Student's t."""

    value: float
    std_error: float
    freedom: float


Mixture = list[tuple[float, Estimate]]
"""Estimates of one thing, each with a weight. The first is the one to quote."""


def interval(mixture: Iterable[tuple[float, Estimate]], level: float) -> tuple[float, float]:
    """Turek and Fletcher's model-averaged tail areas: each end leaves out as much on average."""
    weights, values, errors, freedoms = np.array([(weight, *x) for weight, x in mixture]).T
    shares = np.array([[1 - level], [1 + level]]) / 2
    ends = values + errors * stdtrit(freedoms, shares)
    low, high = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
    for _ in range(40 * (len(weights) > 1)):
        middle = (low + high) / 2
        areas = stdtr(freedoms, (middle - values) / errors.clip(1e-150))
        is_short = areas @ weights[:, None] < shares * weights.sum()
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return low.item(0), high.item(1)
