"""Outside learners: plain functions of a frame, each called in a process that can be ended."""

from __future__ import annotations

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
from evobn.studies.answers import found_in
from evobn.studies.dispatch import attempt, pack
from evobn.studies.workers import Worker, WorkerDied

LOADING_SECONDS = 300
"""For starting a process and importing a learner's libraries, which are off the clock."""

_idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
_loaded: list[Callable[[], dict[str, Any]]] = []


@dataclass(frozen=True)
class Learner:
    """A function from a frame to arcs, a graph, an equivalence class or probabilities."""

    function: Callable[..., Any] | bytes
    """It travels packed, so that only the process that calls it imports its libraries."""

    def learn(
        self, frame: pd.DataFrame, seed: int, time_limit: float | None, timeout: float | None
    ) -> dict[str, Any]:
        """Its `arcs` and `seconds`, or an `error`. Without a timeout, it stays in this process."""
        if timeout is None and callable(self.function):
            return _timed(self.function, frame, seed, time_limit)
        worker = _free_worker()
        try:
            arguments = self._parcel, pack(frame), seed, time_limit
            outcome = worker.call(attempt, _load, *arguments, timeout=LOADING_SECONDS)
            if "error" not in outcome:
                outcome = worker.call(attempt, _call_loaded, timeout, timeout=timeout)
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
        return Learner, (self._parcel,)


def close_idle_workers() -> None:
    """End the processes that this one keeps for learners, whose modules may be edited next."""
    with suppress(queue.Empty):
        while True:
            _idle.get_nowait().close()


def taken_by(function: Callable[..., Any], **offered: Any) -> dict[str, Any]:
    """Those of some keyword arguments that a function names, and that no `partial` has fixed."""
    try:
        named = inspect.signature(function).parameters.keys()
    except (TypeError, ValueError):
        return {}
    free = named - getattr(function, "keywords", {}).keys()
    return {key: value for key, value in offered.items() if key in free}


def _free_worker() -> Worker:
    with suppress(queue.Empty):
        while not (worker := _idle.get_nowait()).is_alive:
            worker.close()
        return worker
    # The order of a set of names, which many learners follow, depends on this seed.
    return Worker(PYTHONHASHSEED="0")


def _load(function: bytes, frame: bytes, seed: int, time_limit: float | None) -> dict[str, Any]:
    _loaded[:] = [
        partial(_timed, learner := pickle.loads(function), pickle.loads(frame), seed, time_limit)
    ]
    _import_ahead(learner)
    return {}


def _import_ahead(function: Any) -> None:
    """Make the imports in a function's own body, so that its first run does not pay for them."""
    code = getattr(getattr(function, "func", function), "__code__", None)
    module = ""
    for step in dis.get_instructions(code) if code else ():
        with suppress(Exception):  # the call itself will say what is wrong
            if step.opname == "IMPORT_NAME":
                import_module(module := step.argval)
            elif step.opname == "IMPORT_FROM":
                __import__(module, fromlist=[step.argval])


def _call_loaded(timeout: float | None) -> dict[str, Any]:
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        # If the study is killed, no one else can end a learner that hangs in compiled code.
        faulthandler.dump_traceback_later((timeout or 1e6) + 10, exit=True, file=nowhere)
        try:
            return _loaded.pop()()
        finally:
            faulthandler.cancel_dump_traceback_later()


def _timed(
    function: Callable[..., Any], frame: pd.DataFrame, seed: int, time_limit: float | None
) -> dict[str, Any]:
    columns = list(frame.columns)  # before the learner can change them
    options = taken_by(function, seed=seed, **({"time_limit": time_limit} if time_limit else {}))
    with seeded_globals(np.random.default_rng(seed)):
        began = perf_counter()
        try:
            returned = function(frame, **options)
            if inspect.isgenerator(returned):  # whose work is still to come
                returned = list(returned)
        except (Exception, SystemExit) as error:
            return {"error": f"The learner raised {raised(error)}"}
        seconds = perf_counter() - began
    try:
        return {**found_in(returned, columns), "seconds": seconds}
    except EvobnError as error:
        return {"error": f"The learner returned no graph. {error}"}
