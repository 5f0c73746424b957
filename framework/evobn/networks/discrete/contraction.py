"""Exact inference for one row with large cliques, by products of matrices.

Factors are multiplied two at a time, and a hole is summed out by the last product that mentions
it. So BLAS does the arithmetic, and the largest cliques are never stored. A hole's posterior is
the derivative of the total by a factor of ones over that hole, which a backward pass finds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import log, prod

import numpy as np

SMALLEST_TOTAL = 1e-250
"""No factor exceeds 1, so what underflows on the way to a larger total cannot have mattered."""
MOST_COMPARED = 8


@dataclass(eq=False)
class Tensor:
    """A table of probabilities with an axis for each of some holes."""

    values: np.ndarray
    holes: tuple[int, ...]
    is_asked: bool = False
    """Whether a wanted posterior lies within it."""
    sources: tuple[Tensor, ...] = ()
    """The two that it is the product of, if it is asked."""


def contract(
    factors: Sequence[Tensor], order: Sequence[int], wanted: Collection[int]
) -> tuple[float, dict[int, np.ndarray]] | None:
    """The log of the factors' total and the `wanted` posteriors, or None if they may underflow."""
    sizes = {
        h: size
        for tensor in factors
        for h, size in zip(tensor.holes, tensor.values.shape, strict=True)
    }
    mentions = Counter(hole for tensor in factors for hole in tensor.holes)
    ones = [
        Tensor(np.ones(sizes[h]), (h,), h in wanted)
        for h in sizes
        if h in wanted or mentions[h] == 1
    ]
    mentions.update(tensor.holes[0] for tensor in ones)
    waiting = [*factors, *ones]
    for hole in order:
        bucket = [tensor for tensor in waiting if hole in tensor.holes]
        waiting = [tensor for tensor in waiting if hole not in tensor.holes]
        while len(bucket) > 1:
            bucket.sort(key=lambda tensor: tensor.values.size)
            first, second = min(
                combinations(bucket[:MOST_COMPARED], 2),
                key=lambda pair: prod(sizes[h] for h in {*pair[0].holes, *pair[1].holes}),
            )
            shared = set(first.holes).intersection(second.holes)
            mentions.subtract(shared)
            joined = _product(first, second, {h for h in shared if mentions[h] == 1})
            if first.is_asked or second.is_asked:
                joined.is_asked, joined.sources = True, (first, second)
            bucket = [tensor for tensor in bucket if tensor not in (first, second)] + [joined]
        waiting += bucket
    totals = [tensor.values.item() for tensor in waiting]
    if min(totals, default=1) < SMALLEST_TOTAL:
        return None
    return sum(map(log, totals)), _posteriors([tensor for tensor in waiting if tensor.is_asked])


def _posteriors(totals: list[Tensor]) -> dict[int, np.ndarray]:
    found, waiting = {}, [(total, Tensor(np.ones(()), ())) for total in totals]
    while waiting:
        tensor, derivative = waiting.pop()
        if not tensor.sources:
            found[tensor.holes[0]] = derivative.values / derivative.values.sum()
        for source, other in zip(tensor.sources, tensor.sources[::-1], strict=True):
            if source.is_asked:
                summed = set(other.holes).difference(source.holes)
                waiting.append((source, _product(derivative, other, summed)))
    return found


def _product(first: Tensor, second: Tensor, summed: set[int]) -> Tensor:
    """Multiply two tensors, and sum out some of the holes that both have."""
    inner = [hole for hole in first.holes if hole in summed]
    both = [hole for hole in first.holes if hole in second.holes and hole not in summed]
    left = [hole for hole in first.holes if hole not in second.holes]
    right = [hole for hole in second.holes if hole not in first.holes]
    sizes = dict(
        zip(first.holes + second.holes, first.values.shape + second.values.shape, strict=True)
    )

    def stacked(tensor: Tensor, *groups: list[int]) -> np.ndarray:
        axes = [tensor.holes.index(hole) for group in groups for hole in group]
        return tensor.values.transpose(axes).reshape([prod(sizes[h] for h in g) for g in groups])

    multiply = np.matmul if inner else np.multiply
    values = multiply(stacked(first, both, left, inner), stacked(second, both, inner, right))
    holes = (*both, *left, *right)
    return Tensor(values.reshape([sizes[hole] for hole in holes]), holes)
