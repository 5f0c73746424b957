"""A table's variables as numbers."""

from collections.abc import Iterable

import numpy as np

import evobn
from evobn import Dataset, Variable


def numbers_of(data: Dataset, variables: Iterable[int] | None = None) -> np.ndarray:
    """`[variable, row]`, with NaN for a hole. `require_numbers` says which variables have any."""
    chosen = range(len(data.variables)) if variables is None else list(variables)
    numbers = np.empty((len(chosen), data.rows))
    for place, variable in enumerate(chosen):
        column = data.column(variable)
        if not data.is_measurement[variable]:
            column = np.append(state_numbers(data.variables[variable]), np.nan)[column]
        numbers[place] = column
    return numbers


def require_numbers(data: Dataset, reader: evobn.Component, advice: str) -> None:
    """Refuse a category whose states are neither numbers nor in order."""
    for variable, is_measurement in zip(data.variables, data.is_measurement, strict=True):
        if not is_measurement and not np.isfinite(state_numbers(variable)).all():
            states = ", ".join(map(repr, variable.states[-3:]))
            raise evobn.DataError(
                f"{reader.name!r} needs numbers, and {variable.name!r} has states such as "
                f"{states}. Drop it, {advice}."
            )
    require_finite(data, reader)


def require_finite(data: Dataset, reader: evobn.Component) -> None:
    """Refuse a measurement whose squares would overflow."""
    for name, numbers in data.numbers.items():
        if (largest := np.fmax.reduce(np.abs(numbers), initial=0)) > 1e100:
            raise evobn.DataError(
                f"{reader.name!r} cannot use {name!r}, which holds a number as large as "
                f"{largest:g}. If that means missing, give --missing."
            )


def state_numbers(variable: Variable) -> np.ndarray:
    """The numbers that the states spell or, failing that, their ranks if they have an order."""
    try:
        return np.array(variable.states, float)
    except ValueError:
        has_order = variable.kind != "category" or len(variable.states) == 1
        return np.arange(len(variable.states)) * (1.0 if has_order else np.nan)


def has_order(variable: Variable) -> bool:
    """Whether a line through its states says less than a contrast for each."""
    return len(variable.states) > 2 and bool(np.isfinite(state_numbers(variable)).all())
