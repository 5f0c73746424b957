"""The time limit, and how a search is cut short."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

NEVER = 1 << 30


class Halted(BaseException):
    """Unwinds a generation that must not finish. No plugin's `except Exception` can swallow it."""


class Clock:
    """Measures a run from the user's call, and halts it when time is up or when asked to."""

    def __init__(self, limit: float | None = None, within: "Clock | None" = None) -> None:
        self.started = perf_counter()
        self.limit = math.inf if limit is None else limit
        self.is_armed = False
        """Only the search is halted, never the work of making its result."""
        self._within = within
        self._interrupted = False

    @property
    def seconds(self) -> float:
        """The time so far."""
        return perf_counter() - self.started

    @property
    def remaining(self) -> float:
        """The time left, which may be infinite."""
        return self.limit - self.seconds

    @property
    def limits(self) -> dict[str, float]:
        """The most of each measure of a run's work that it allows."""
        return {"seconds": self.limit} if self.limit < math.inf else {}

    @property
    def is_interrupted(self) -> bool:
        """Whether this run, or the run that it is part of, was asked to stop."""
        return self._interrupted or (self._within is not None and self._within.is_interrupted)

    def interrupt(self) -> None:
        """Halt at the next check. A signal handler or another thread may call this."""
        self._interrupted = True

    def check(self) -> None:
        """Raise `Halted` if the search must end. Long loops call this every few milliseconds."""
        if self.is_armed and self.is_interrupted:
            raise Halted("interrupted")
        if self.is_armed and self.remaining <= 0:
            raise Halted("time limit")


@contextmanager
def punctual(time_limit: object) -> Iterator[None]:
    """Under a short limit, put off Python's full garbage collection, which is a pause of 0.1 s."""
    young, middle, old = gc.get_threshold()
    if not isinstance(time_limit, int | float) or time_limit > 10 or old == NEVER:
        yield
        return
    gc.set_threshold(young, middle, NEVER)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)
