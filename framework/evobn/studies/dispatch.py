"""Makes many calls on any executor, and keeps each outcome as it arrives."""

import operator
import os
import pickle
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import cloudpickle
from pydantic import Field, model_validator

from evobn.components.catalogue import FILE_MODULES, load_plugin, plugin_name
from evobn.errors import EvobnError, Notice, RecipeError, listed
from evobn.options import Options
from evobn.parallel import available_cores
from evobn.progress import Progress, reporting
from evobn.studies.journal import Journal
from evobn.studies.measures import UNDONE
from evobn.studies.workers import LocalWorkers

Call = tuple[Any, ...]
"""A function, then its arguments."""
Outcome = dict[str, Any]
"""Plain data, as JSON holds it. That of a failed call has an `error`."""

MOST_CALLS = 1_000_000
CONNECTION_SECONDS = 10


class Execution(Options):
    """Where the runs are made. No result depends on it."""

    workers: int | None = Field(None, ge=0, le=1024)
    """Local processes: one for each core by default. With 0, the runs stay in this process."""
    executor: Any = None
    """A `concurrent.futures` executor, a Dask client, or the address of a Dask scheduler."""
    journal: Path | None = None
    """A folder that keeps each finished run, so that it is never made again."""
    progress: Progress = None
    """`True` for a bar, or a function to call with the runs that are over and the runs in all."""

    @model_validator(mode="after")
    def _check_executor(self) -> Self:
        executor = self.executor
        if executor is not None and self.workers is not None:
            raise ValueError("Give either workers or an executor, not both.")
        if not (isinstance(executor, Executor | str | None) or hasattr(executor, "get_executor")):
            raise ValueError(f"{executor!r:.60} is no executor, Dask client or Dask address.")
        return self


def dispatch(
    calls: Sequence[Call], execution: Execution, threads: int | None
) -> list[Outcome | None]:
    """Each call's outcome, or `None` for those that Ctrl-C left undone. A call uses `threads`."""
    journal = Journal(execution.journal) if execution.journal else None
    outcomes = [journal.read(call) if journal else None for call in calls]
    left = {place: call for place, call in enumerate(calls) if outcomes[place] is None}
    done = len(calls) - len(left)
    with (
        suppress(KeyboardInterrupt),
        reporting(execution.progress, "Learning", "runs") as report,
        closing(_arrivals(left, execution, threads)) as arrivals,
    ):
        report(done, len(calls))
        for place, outcome in arrivals if left else ():
            outcomes[place] = outcome
            if journal and "error" not in outcome:
                journal.write(calls[place], outcome)
            done += 1
            report(done, len(calls))
    return outcomes


@contextmanager
def started(execution: Execution, threads: int | None) -> Iterator[Execution]:
    """The same place, with its local workers or its connection kept open for the block."""
    if isinstance(execution.executor, str):
        executor = _connect(execution.executor)
    elif execution.executor is None and execution.workers != 0:
        executor = LocalWorkers(execution.workers or max(available_cores() // (threads or 1), 1))
    else:
        yield execution
        return
    with closing(executor):
        yield execution.replace(workers=None, executor=executor)


def failures(errors: Sequence[Any], what: str, labels: Sequence[str] = ()) -> list[str]:
    """Say how many calls failed, once for each kind of error, and how many were not made."""
    kinds, of_all = defaultdict(list), f"of {len(errors)} {what}"
    for place, error in enumerate(errors):
        if isinstance(error, str):
            kinds[error if error == UNDONE else _gist(error)].append(place)
    undone, notices = len(kinds.pop(UNDONE, ())), []
    for places in kinds.values():
        whose = f", of {listed(dict.fromkeys(labels[p] for p in places))}" if labels else ""
        notices.append(f"{len(places)} {of_all} failed{whose}. {errors[places[0]]}")
    return notices + [f"Interrupted with {undone} {of_all} not made."] * bool(undone)


def distinct(notices: Iterable[str]) -> list[str]:
    """The first of each kind among many runs' notices, which often differ only in the details."""
    kinds: dict[str, str] = {}
    for notice in notices:
        kinds.setdefault(_gist(notice), notice)
    return list(kinds.values())


def _gist(message: str) -> str:
    """A message without its names and numbers."""
    return re.sub(r"'[^']*'|[\d,. ]+", "", message)


def _arrivals(
    calls: Mapping[int, Call], execution: Execution, threads: int | None
) -> Generator[tuple[int, Outcome], None, None]:
    """Each call's place and outcome, as it ends."""
    if execution.workers != 0:
        with started(execution, threads) as running:
            yield from _submitted(calls, running.executor)
        return
    for place, call in calls.items():
        # As in a worker, a run's notices travel with its outcome, and are given once for all.
        with warnings.catch_warnings(action="ignore", category=Notice):
            outcome = attempt(*call)
        yield place, outcome


def _submitted(calls: Mapping[int, Call], executor: Any) -> Iterator[tuple[int, Outcome]]:
    """Submit every call. What the calls share, such as a table, is packed only once."""
    parts = {id(part): part for call in calls.values() for part in call}
    parcels = {key: pack(part) for key, part in parts.items()}
    if not isinstance(executor, Executor):
        # A Dask client leaves the large parcels with its scheduler, where they outlive any worker.
        large = {key: parcel for key, parcel in parcels.items() if len(parcel) > 1 << 16}
        parcels |= {key: executor.submit(bytes, parcel) for key, parcel in large.items()}
        executor = executor.get_executor(pure=False)
    places: dict[Future[Outcome], int] = {}
    try:
        for place, call in calls.items():
            future = executor.submit(_unpack_and_attempt, *(parcels[id(part)] for part in call))
            places[future] = place
        for future in as_completed(places):
            yield places[future], attempt(future.result)
    finally:
        for future in places:
            future.cancel()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise RecipeError("A scheduler's address needs Dask: pip install distributed.") from None
    try:
        return Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RecipeError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None


class _Hooks:
    """The hooks of a plugin file or a script, without the rest of its module."""

    def __init__(self, plugin: Any) -> None:
        self.__name__ = plugin_name(plugin)
        members = vars(load_plugin(plugin)).items()
        vars(self).update({name: hook for name, hook in members if hasattr(hook, "evobn_impl")})


def portable(plugin: Any) -> Any:
    """The same plugin, in a form that works where its file is not."""
    is_local = isinstance(plugin, str | os.PathLike) or plugin is sys.modules["__main__"]
    return _Hooks(plugin) if is_local else plugin


def pack(value: Any) -> bytes:
    """Pickle a value. Classes from a script, a notebook or a plugin file travel whole."""
    for name, module in list(sys.modules.items()):
        if name.startswith(FILE_MODULES):
            cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise RecipeError(
            f"A recipe or a plugin cannot be sent to a worker: {error}. "
            "With workers=0 the runs stay in this process."
        ) from error


def _unpack_and_attempt(*parcels: bytes) -> Outcome:
    return attempt(lambda: operator.call(*map(pickle.loads, parcels)))


def attempt(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """A function's outcome or, if it raises, `{"error": message}`."""
    try:
        return function(*arguments)
    except Exception as error:
        is_ours = isinstance(error, EvobnError)
        return {"error": str(error) if is_ours else f"{type(error).__name__}: {error}"}
