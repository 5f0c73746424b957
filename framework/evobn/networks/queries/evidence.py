"""Reads what was observed: a state or a number, several states, a likelihood, or a range."""

from collections.abc import Mapping
from math import inf, isfinite
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evobn.data.preparing.codes import number_of
from evobn.data.spelling import number_in, text_of
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError, listed
from evobn.networks.model import Model

Assignment = Mapping[Any, Any]
"""What is known of each of some variables, by their names."""


class Range(NamedTuple):
    """The numbers from `low` to `high`, with both ends."""

    low: float
    high: float


Soft = Range | np.ndarray
"""Evidence that leaves a variable uncertain. An array has a weight for each state."""


def read(
    network: Model, given: Assignment | None, what: str
) -> tuple[dict[int, float], dict[int, Soft]]:
    """The numbers and coded states, and the soft evidence. An empty cell says nothing."""
    if given is not None and not hasattr(given, "items"):
        raise DataError(f"`{what}` maps variables to states, and {given!r:.60} is no mapping.")
    values: dict[int, float] = {}
    soft: dict[int, Soft] = {}
    for name, value in () if given is None else given.items():
        place = network.index(name)
        evidence = observed(network.variables[place], place in network.regressions, value)
        if isinstance(evidence, Range) and evidence.low == evidence.high and what != "do":
            values[place] = evidence.low
        elif isinstance(evidence, Soft):
            soft[place] = evidence
        elif evidence is not None:
            values[place] = evidence
        elif what == "do":
            raise DataError(f"`do` needs a state for {name!r}, and {value!r} is none.")
    return values, soft


def observed(variable: Variable, is_number: bool, value: Any) -> float | Soft | None:
    """What is known of one variable, or None for an empty cell."""
    if pd.api.types.is_list_like(value):
        return _range(variable, value) if is_number else _likelihood(variable, value)
    if is_number:
        return number_of(value, variable)
    return None if (code := variable.code(value)) == MISSING else code


def agrees(column: np.ndarray, evidence: float | Soft | None) -> np.ndarray:
    """Which of a variable's numbers or codes the evidence allows."""
    if isinstance(evidence, Range):
        return (evidence.low <= column) & (column <= evidence.high)
    if isinstance(evidence, np.ndarray):
        return np.isin(column, np.flatnonzero(evidence))
    return column == evidence


def spelled_softly(variable: Variable, soft: Soft) -> str:
    """Write soft evidence as `a in low, mid` or `x from 1 to 2`."""
    if isinstance(soft, Range):
        return f"{variable.name} from {text_of(soft.low)} to {text_of(soft.high)}"
    return f"{variable.name} in {{{', '.join(np.array(variable.states)[soft > 0])}}}"


def _is_range(value: Any) -> bool:
    if not isinstance(value, tuple) or len(value) != 2:
        return False
    return all(isinstance(end, Real | None) and not isinstance(end, bool) for end in value)


def _range(variable: Variable, value: Any) -> Range:
    if not _is_range(value):
        raise DataError(
            f"{variable.name!r} takes a number, or a range as a tuple such as (4, 6) or (4, None), "
            f"and {value!r:.60} is neither."
        )
    low, high = value
    span = Range(-inf if low is None else float(low), inf if high is None else float(high))
    if not span.low <= span.high:
        raise DataError(f"The range of {variable.name!r} must run from low to high, not {value!r}.")
    return span


def _likelihood(variable: Variable, value: Any) -> np.ndarray:
    """A weight for each state, of which the largest is 1."""
    weights = np.zeros(len(variable.states))
    if _is_range(value):
        inside = _states_within(variable, _range(variable, value))
        weights[: len(inside)] = inside
    elif hasattr(value, "items"):
        if len(value) == 1 < len(weights):
            raise DataError(
                f"The likelihood of {variable.name!r} names one state. Only the ratios of the "
                f"weights count, so give those of {listed(variable.states)}."
            )
        for state, weight in value.items():
            if not (isinstance(weight, Real) and isfinite(weight) and float(weight) >= 0):
                raise DataError(
                    f"In the likelihood of {variable.name!r}, {state!r} has the weight "
                    f"{weight!r}. It must be a number, 0 or more."
                )
            weights[_code(variable, state)] = weight
    else:
        weights[[_code(variable, state) for state in value]] = 1
    if not weights.any():
        raise DataError(f"The evidence on {variable.name!r}, {value!r:.60}, allows no state.")
    return weights / weights.max()


def _code(variable: Variable, state: object) -> int:
    if pd.api.types.is_list_like(state) or (code := variable.code(state)) == MISSING:
        raise DataError(f"The evidence on {variable.name!r} lists {state!r}, which is no state.")
    return code


def _states_within(variable: Variable, span: Range) -> list[bool]:
    """A table knows nothing of what lies within a bin, so a range must take whole ones."""
    if cuts := variable.cuts:
        edges = (-inf, *cuts, inf)
        if not set(span) <= set(edges):
            raise DataError(
                f"{variable.name!r} is in bins, so a range must be open or end at its cuts: "
                f"{', '.join(map(text_of, cuts))}."
            )
        return [span.low <= edge < span.high for edge in edges[:-1]]
    numbers = [number_in(state) for state in variable.states]
    if all(number is None for number in numbers):
        raise DataError(
            f"{variable.name!r} takes no range, since its states are {listed(variable.states)}."
        )
    return [number is not None and span.low <= number <= span.high for number in numbers]
