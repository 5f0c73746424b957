"""A run's state at the end of a generation, copied so that the next one cannot change it."""

from __future__ import annotations

from collections import deque
from copy import copy
from dataclasses import fields, is_dataclass
from operator import is_
from typing import TYPE_CHECKING, Any

import numpy as np

from evobn.components.individual import Individual
from evobn.graphs.dag import Dag

if TYPE_CHECKING:
    from evobn.engine.run import Run

COPIED = (
    "generation",
    "round",
    "population",
    "best",
    "stagnation",
    "evaluations",
    "tallies",
    "notices",
    "states",
    "lasting_states",
    "round_began",
)
"""The attributes of a run that change in place."""
SHARED = ("data", "fitness", "stop")
"""Those that are only ever replaced."""

_IMMUTABLE = frozenset({type(None), bool, int, float, str, bytes, frozenset, Dag})


def snapshot_of(run: Run) -> dict[str, Any]:
    """Take a snapshot. It is taken after every generation, so it shares whatever cannot change."""
    copies: dict[int, Any] = {}
    has_data = run.source is not None
    # A stop rule is asked again on resuming, in case its limit was raised.
    by_rule = run.finished and run.finished == run.stop.reason(run)
    return {
        **{name: _copied(getattr(run, name), copies) for name in COPIED},
        **{name: getattr(run, name) for name in SHARED if has_data or name != "data"},
        "history": list(run.history),
        "finished": None if by_rule else run.finished,
        "rng": run.rng.bit_generator.state,
        "allowed": run.constraints.allowed if has_data else None,
        "spent": run.spent(),
    }


def restore(run: Run, snapshot: dict[str, Any]) -> None:
    """Put a new run where the snapshot was taken."""
    for name in (*COPIED, *SHARED, "history", "finished"):
        if name in snapshot:
            setattr(run, name, snapshot[name])
    run.rng.bit_generator.state = snapshot["rng"]
    if snapshot["allowed"] is not None:
        run.constraints = run.constraints.limited_to(snapshot["allowed"])
    run.counted_before = snapshot["spent"].families
    # The run's seconds go on from where they were, and the time limit is this call's own.
    run.clock.started -= snapshot["spent"].seconds
    run.clock.limit += snapshot["spent"].seconds


def _copied(value: Any, copies: dict[int, Any]) -> Any:
    """A deep copy that shares genomes, attachments, and the members of sets."""
    if type(value) in _IMMUTABLE:
        return value
    if id(value) not in copies:
        copies[id(value)] = value  # a cycle ends here, and is refused when it is saved
        copies[id(value)] = _rebuilt(value, copies)
    return copies[id(value)]


def _rebuilt(value: Any, copies: dict[int, Any]) -> Any:
    if isinstance(value, Individual | set):
        return value.copy()
    if isinstance(value, np.ndarray):
        return value.copy("K")
    if isinstance(value, list | deque | dict):
        twin = copy(value)
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if type(member) not in _IMMUTABLE:
                twin[key] = _copied(member, copies)
        return twin
    if isinstance(value, tuple):
        members = [_copied(member, copies) for member in value]
        return value if all(map(is_, members, value)) else tuple.__new__(type(value), members)
    if is_dataclass(value) and not isinstance(value, type):
        own = {field.name: getattr(value, field.name) for field in fields(value)}
        copied = {name: _copied(member, copies) for name, member in own.items()}
        is_frozen = value.__dataclass_params__.frozen  # type: ignore[attr-defined]
        if is_frozen and all(map(is_, own.values(), copied.values())):
            return value
        return record(type(value), copied)
    return value


def record(kind: type, values: dict[str, Any]) -> Any:
    """An instance of a dataclass, made without calling any of its code."""
    instance: Any = object.__new__(kind)
    for field in fields(kind):
        object.__setattr__(instance, field.name, values[field.name])
    return instance
