"""Exact inference for one row with large cliques, by products of matrices.

Factors are multiplied two at a time, and a hole is summed out by the last product that mentions
it. So BLAS does the arithmetic, and the largest cliques are never stored. A hole's posterior is
the derivative of the total by a factor of ones over that hole, which a backward pass finds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import log, prod

import numpy as np
from numpy.lib.stride_tricks import as_strided

from evobn.networks.discrete.arrays import Inferred, Task, Workspace, workspace
from evobn.networks.discrete.elimination import infer_rows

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


def contract(task: Task, row: int, holes: int, found: Inferred) -> bool:
    """Sum out a row's `holes` and find its beliefs. Return False if they may underflow."""
    # With no room for a clique, the kernel only slices the tables and orders the holes.
    work = workspace(task, holes, 0, 0)
    work.holes.order[:] = work.factors.widths[:] = -1
    infer_rows(task, np.array([row]), np.empty((0, 0)), work, found)
    order = work.holes.order[work.holes.order >= 0].tolist()
    sizes = work.holes.sizes[: len(order)].tolist()
    slots = task.slots[work.holes.variables[: len(order)]].tolist()
    waiting = [_slice(work, factor) for factor in range((work.factors.widths >= 0).sum())]
    mentions = Counter(hole for tensor in waiting for hole in tensor.holes)
    for hole in [hole for hole in mentions if slots[hole] >= 0 or mentions[hole] == 1]:
        waiting.append(Tensor(np.ones(sizes[hole]), (hole,), is_asked=slots[hole] >= 0))
        mentions[hole] += 1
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
        return False
    found.log_sums[row] = sum(map(log, totals))
    for hole, posterior in _posteriors(waiting):
        found.beliefs[row, slots[hole] :][: sizes[hole]] = posterior
    return True


def _slice(work: Workspace, factor: int) -> Tensor:
    factors, width = work.factors, work.factors.widths[factor]
    scope, first = factors.scopes[factor, :width], factors.tables[factors.offsets[factor] :]
    strides = factors.strides[factor, :width] * first.itemsize
    logs = as_strided(first, work.holes.sizes[scope], strides)
    return Tensor(np.exp(logs), tuple(scope.tolist()))


def _posteriors(totals: list[Tensor]) -> Iterator[tuple[int, np.ndarray]]:
    waiting = [(total, Tensor(np.ones(()), ())) for total in totals if total.is_asked]
    while waiting:
        tensor, derivative = waiting.pop()
        if not tensor.sources:
            yield tensor.holes[0], derivative.values / derivative.values.sum()
        for source, other in zip(tensor.sources, tensor.sources[::-1], strict=True):
            if source.is_asked:
                summed = set(other.holes).difference(source.holes)
                waiting.append((source, _product(derivative, other, summed)))


def _product(first: Tensor, second: Tensor, summed: set[int]) -> Tensor:
    """Multiply two tensors, and sum out some of the holes that both have."""
    inner = [hole for hole in first.holes if hole in summed]
    both = [hole for hole in first.holes if hole in second.holes and hole not in summed]
    left = [hole for hole in first.holes if hole not in second.holes]
    right = [hole for hole in second.holes if hole not in first.holes]
    shape = first.values.shape + second.values.shape
    sizes = dict(zip(first.holes + second.holes, shape, strict=True))

    def stacked(tensor: Tensor, *groups: list[int]) -> np.ndarray:
        axes = [tensor.holes.index(hole) for group in groups for hole in group]
        return tensor.values.transpose(axes).reshape([prod(sizes[h] for h in g) for g in groups])

    multiply = np.matmul if inner else np.multiply
    values = multiply(stacked(first, both, left, inner), stacked(second, both, inner, right))
    holes = (*both, *left, *right)
    return Tensor(values.reshape([sizes[hole] for hole in holes]), holes)
