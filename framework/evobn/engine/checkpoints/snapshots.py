"""A run's state at the end of a generation, copied so that the next one cannot change it."""

from collections import deque
from copy import copy
from dataclasses import fields, is_dataclass
from operator import is_
from typing import Any

import numpy as np

from evobn.components.completions import Round
from evobn.components.individual import Individual
from evobn.engine.search import Search
from evobn.graphs.dag import Dag

_IMMUTABLE = frozenset({type(None), bool, int, float, str, bytes, frozenset, Dag})


def snapshot_of(search: Search) -> dict[str, Any]:
    """Take a snapshot. It is taken after every generation, so it shares whatever cannot change."""
    state, problem, observations = search.state, search.problem, search.problem.observations
    copies: dict[int, Any] = {}
    copied = {
        name: list(value) if name == "history" else _copied(value, copies)
        for name, value in vars(state).items()
    }
    # A stop rule is asked again on resuming, in case its limit was raised.
    by_rule = state.finished and state.finished == search.stop_reason()
    return copied | {
        "finished": None if by_rule else state.finished,
        "rng": search.rng.bit_generator.state,
        "spent": search.spent(),
        "fitness": problem.fitness,
        "stop": problem.stop,
        "data": observations and observations.data,
        "doubted": observations and observations.doubted,
        "allowed": observations and observations.constraints.allowed,
    }


def restore(search: Search, snapshot: dict[str, Any]) -> None:
    """Put a new search where the snapshot was taken."""
    state, problem = search.state, search.problem
    state.history.extend(snapshot.pop("history"))
    state.tallies.update(snapshot.pop("tallies"))
    vars(state).update({name: snapshot[name] for name in vars(state) if name in snapshot})
    search.clock.work = {key: getattr(snapshot["spent"], key) for key in search.clock.work}
    search.rng.bit_generator.state = snapshot["rng"]
    if problem.observations:
        doubted = snapshot.get("doubted", ())  # formats before 4 have none
        planned = Round(snapshot["data"], snapshot["fitness"], snapshot["stop"], doubted)
        search.problem = problem.in_round(planned).limited_to(snapshot["allowed"])
    # The run's seconds go on from where they were, and the time limit is this call's own.
    search.clock.started -= snapshot["spent"].seconds
    search.clock.limit += snapshot["spent"].seconds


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
        before = {field.name: getattr(value, field.name) for field in fields(value)}
        copied = {name: _copied(member, copies) for name, member in before.items()}
        is_frozen = value.__dataclass_params__.frozen  # type: ignore[attr-defined]
        if is_frozen and all(map(is_, before.values(), copied.values())):
            return value
        return record(type(value), copied)
    return value


def record(kind: type, values: dict[str, Any]) -> Any:
    """An instance of a dataclass, made without calling any of its code."""
    instance: Any = object.__new__(kind)
    for field in fields(kind):
        object.__setattr__(instance, field.name, values[field.name])
    return instance
