"""Fits the work on an answer into the time that is left, by timing smaller amounts of it."""

from collections.abc import Callable
from math import inf
from typing import TypeVar

from evobn import Run

Done = TypeVar("Done")

GRACE = 0.04
"""The share of the time limit by which an answer may overrun it."""
LEAST_GRACE, GRACE_IF_INTERRUPTED = 0.01, 1.0
"""In seconds."""
GROWTH = 16
"""The most that one attempt exceeds the last by."""


def deadline_of(run: Run) -> float:
    """The time on the run's clock by which the answer is due. It may be infinite."""
    clock = run.clock
    spare = max(clock.remaining, 0) + GRACE * clock.limit + LEAST_GRACE
    return clock.seconds + min(spare, GRACE_IF_INTERRUPTED if clock.is_interrupted else inf)


def as_much_as_fits(
    attempt: Callable[[int], Done], least: int, whole: int, deadline: float, run: Run
) -> Done:
    """`attempt(whole)` if that ends by the deadline, or else the largest attempt that does.

    The first is of `least`. Each begins anew, and its time says how large the next can be.
    """
    amount = whole if deadline == inf else min(least, whole)
    while True:
        began = run.clock.seconds
        done = attempt(amount)
        now = run.clock.seconds
        affordable = amount * (deadline - now) / max(now - began, 1e-9)
        if amount == whole or affordable < min(2 * amount, whole):
            return done
        # An estimate is trusted only so far, unless it leaves as wide a margin.
        is_ample = affordable >= GROWTH * whole
        amount = whole if is_ample else int(min(affordable, GROWTH * amount, whole))
