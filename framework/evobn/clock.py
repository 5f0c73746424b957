"""The time limit and the budget of work, and how they cut a search short."""

import gc
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import perf_counter
from typing import Any

NEVER = 1 << 30
SPENT = "budget spent"

_charging = threading.Lock()


class Halted(BaseException):
    """Unwinds a generation that must not finish. No plugin's `except Exception` can swallow it."""


class Stopwatch:
    """A time that stands still while any pause lasts."""

    def __init__(self) -> None:
        self._pauses, self._changing = 0, threading.Lock()
        self._paused: tuple[float | None, float] = None, 0.0
        """When this pause began, and how long the earlier ones took."""

    def now(self) -> float:
        """The time, in seconds from some origin."""
        since, earlier = self._paused
        return (perf_counter() if since is None else since) - earlier

    def pause(self) -> None:
        """Stop the time until the matching `resume`."""
        with self._changing:
            if not self._pauses:
                self._paused = perf_counter(), self._paused[1]
            self._pauses += 1

    def resume(self) -> None:
        """Let the time go on."""
        with self._changing:
            if self._pauses == 1:
                self._paused = None, perf_counter() - self.now()
            self._pauses = max(self._pauses - 1, 0)


def listener(on_start: Callable[[], None], on_end: Callable[[], None] = lambda: None) -> Any:
    """What Numba takes to call these functions around an event, such as compiling."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _event: object) -> None:
            on_start()

        def on_end(self, _event: object) -> None:
            on_end()

    return Listener()


@cache
def _without_compiling() -> Stopwatch:
    """Compiling happens once after installing, and is no part of a run's time."""
    from numba.core import event

    stopwatch = Stopwatch()
    event.register("numba:compile", listener(stopwatch.pause, stopwatch.resume))
    return stopwatch


class Clock:
    """Measures a run's time and work, and halts it when either is used up or when asked to."""

    def __init__(self, limit: float | None = None, within: "Clock | None" = None) -> None:
        self.started = self.now()
        self.limit = math.inf if limit is None else limit
        self.work = {"evaluations": 0, "families": 0}
        self.budget: dict[str, int] = {}
        """The most of some measures of `work`."""
        self.is_armed = False
        """Only the search is halted. The work of making its result has an `Allowance`."""
        self._within = within
        self._interrupted = False

    def now(self) -> float:
        """The time that it goes by, in seconds from some origin."""
        return _without_compiling().now()

    @property
    def seconds(self) -> float:
        """The time so far."""
        return self.now() - self.started

    @property
    def remaining(self) -> float:
        """The time left, which may be infinite."""
        return self.limit - self.seconds

    @property
    def limits(self) -> dict[str, float]:
        """What a run is paced by: its budget, which is the same anywhere, or else the time."""
        return dict(self.budget) or ({"seconds": self.limit} if self.limit < math.inf else {})

    def left(self, measure: str) -> float:
        """What remains of the budget in a measure of work, which may be infinite."""
        return self.budget.get(measure, math.inf) - self.work[measure]

    def charge(self, amount: int, measure: str = "families") -> None:
        """Count work. If the budget runs out within it, halt there, so that it is of no use."""
        with _charging:
            allowed = int(min(amount, max(self.left(measure), 0))) if self.is_armed else amount
            self.work[measure] += allowed
        if self._within:
            self._within.charge(allowed, measure)
        if allowed < amount:
            raise Halted(SPENT)

    @contextmanager
    def uncharged(self) -> Iterator[None]:
        """A block for the engine's bookkeeping, which is no work of the algorithm's."""
        kept = self.work, self.budget, self._within
        self.work, self.budget, self._within = dict(self.work), {}, None
        try:
            yield
        finally:
            self.work, self.budget, self._within = kept

    def part(self, share: float) -> "Clock":
        """The clock of a run inside this one, which may use a share of what is left."""
        part = Clock(self.remaining * share, within=self)
        part.budget = {measure: int(self.left(measure) * share) for measure in self.budget}
        return part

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
        if self.is_armed and self.left("evaluations") <= 0:
            raise Halted(SPENT)


class Allowance:
    """The time for one step after a search.

    Args:
        seconds: How long it may take.
        clock: The run's clock. Without one there is no limit.
        after_interrupt: The seconds that an interrupt cuts it to.
    """

    def __init__(
        self, seconds: float = math.inf, clock: Clock | None = None, after_interrupt: float = 0.0
    ) -> None:
        self.ran_out = False
        self._clock, self._after_interrupt = clock, after_interrupt
        self._began, self._seconds = clock.now() if clock else 0.0, seconds

    def check(self, share: float = 1.0) -> None:
        """Raise `Halted` if that share of it is spent."""
        if not self._clock:
            return
        spent = self._clock.now() - self._began
        if self._clock.is_interrupted:
            self._seconds = min(self._seconds, spent + self._after_interrupt)
        if spent > share * self._seconds:
            self.ran_out = True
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
