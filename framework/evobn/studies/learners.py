"""Outside learners: plain functions of a frame, each called in a process that can be ended."""

import dis
import faulthandler
import inspect
import os
import pickle
import queue
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from evobn.components.deap_adapter import seeded_globals
from evobn.errors import EvobnError, PluginError, raised
from evobn.results.frames import plain_frame
from evobn.studies.answers import read_answer
from evobn.studies.dispatch import Outcome, attempt, pack
from evobn.studies.workers import Worker, WorkerDied

LOADING_SECONDS = 300
"""For starting a process and importing a learner's libraries, which are off the clock."""

_idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
_loaded: list[Callable[[], Outcome]] = []


@dataclass(frozen=True)
class Learner:
    """A function from a frame to arcs, a graph, an equivalence class or probabilities."""

    function: Any
    """It travels packed, so that only the process that calls it imports its libraries."""
    timeout: float | None
    """When it is ended. Without one, it stays in this process, where a debugger reaches it."""

    def learn(self, frame: pd.DataFrame, seed: int, time_limit: float | None) -> Outcome:
        """Its `arcs`, `tables` and `seconds`, or an `error`."""
        if self.timeout is None:
            return _timed(self.function, frame, seed, time_limit)
        load = partial(attempt, _load, self._parcel, pack(frame), seed, time_limit)
        call = partial(attempt, _call_loaded, self.timeout)
        worker = _free_worker()
        try:
            outcome = worker.call(load, LOADING_SECONDS) or worker.call(call, self.timeout)
        except BaseException as error:
            worker.close()
            if isinstance(error, WorkerDied):
                raise PluginError(f"The learner did not return. {error}") from None
            raise
        _idle.put(worker)
        return outcome

    @property
    def _parcel(self) -> bytes:
        return self.function if isinstance(self.function, bytes) else pack(self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return Learner, (self._parcel, self.timeout)


def close_idle_workers() -> None:
    """End the processes that this one keeps for learners, whose modules may be edited next."""
    with suppress(queue.Empty):
        while True:
            _idle.get_nowait().close()


def takes(function: Callable[..., Any], keyword: str) -> bool:
    """Whether a function names an argument that no `partial` has fixed."""
    try:
        named = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False
    return keyword in named and keyword not in getattr(function, "keywords", ())


def _free_worker() -> Worker:
    with suppress(queue.Empty):
        while (worker := _idle.get_nowait()).poll() is not None:
            worker.close()
        return worker
    # The order of a set of names, which many learners follow, depends on this seed.
    return Worker(PYTHONHASHSEED="0")


def _load(parcel: bytes, frame: bytes, seed: int, time_limit: float | None) -> Outcome:
    """Prepare a call, and make the imports in the function's body, so that no run pays for them."""
    function, module = pickle.loads(parcel), ""
    _loaded[:] = [partial(_timed, function, pickle.loads(frame), seed, time_limit)]
    code = getattr(getattr(function, "func", function), "__code__", None)
    for step in dis.get_instructions(code) if code else ():
        with suppress(Exception):  # the call itself will say what is wrong
            if step.opname == "IMPORT_NAME":
                import_module(module := step.argval)
            elif step.opname == "IMPORT_FROM":
                __import__(module, fromlist=[step.argval])
    return {}


def _call_loaded(timeout: float) -> Outcome:
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        # If the study is killed, no one else can end a learner that hangs in compiled code.
        faulthandler.dump_traceback_later(timeout + 10, exit=True, file=nowhere)
        try:
            return _loaded.pop()()
        finally:
            faulthandler.cancel_dump_traceback_later()


def _timed(
    function: Callable[..., Any], frame: pd.DataFrame, seed: int, time_limit: float | None
) -> Outcome:
    columns = list(frame.columns)  # before the learner can change them
    offered = {"seed": seed, "time_limit": time_limit}.items()
    options = {key: value for key, value in offered if value is not None and takes(function, key)}
    with seeded_globals(np.random.default_rng(seed)):
        began = perf_counter()
        try:
            answer = function(frame, **options)
            if inspect.isgenerator(answer):  # whose work is still to come
                answer = list(answer)
        except (Exception, SystemExit) as error:
            return {"error": f"The learner raised {raised(error)}"}
        seconds = perf_counter() - began
    try:
        arcs, tables = read_answer(answer, columns)
    except EvobnError as error:
        return {"error": f"The learner returned no graph. {error}"}
    plain_tables = {name: plain_frame(table) for name, table in tables.items()}
    return {"arcs": arcs, "tables": plain_tables, "seconds": seconds}
