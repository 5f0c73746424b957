"""What an effect compares: two values of the cause, by a mean or a probability, in some rows."""

from math import floor, log10
from typing import Any

import numpy as np

from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.codes import number_of
from evobn.data.spelling import number_in
from evobn.data.variable import Variable
from evobn.errors import DataError, listed
from evobn.graphs.named import indexer
from evobn.networks.queries.evidence import Range, agrees, observed

LEAST_EVIDENCE = 10
"""In rows."""
DOSES = 19
POPULATIONS = "untreated", "treated", "all"


class Contrast:
    """The user's choices, checked and coded.

    By default it compares a measurement's quartiles, or a category's first and last states.
    """

    def __init__(
        self, data: Dataset, cause: int, outcome: int, values: Any, state: Any, among: str
    ) -> None:
        variable, is_number = data.variables[cause], data.is_measurement[cause]
        name, pair = variable.name, values
        if values is None:
            ends = _quantiles(data, cause, 0.25 if is_number else 0)
            pair = ends if is_number else [variable.states[int(code)] for code in ends]
        if np.array(pair, object).shape != (2,):
            raise DataError(f"`values` takes two values of {name!r}, and not {pair!r:.60}.")
        self.values, self.coded = doses(data, cause, pair)
        if self.coded[0] == self.coded[1]:
            raise DataError(f"Both `values` of {name!r} are {self.values[0]!r}. Give two.")
        if among not in POPULATIONS:
            raise DataError(f"`among` is one of {listed(POPULATIONS)}, and not {among!r:.60}.")
        if among != "all" and is_number:
            raise DataError(
                f"{name!r} is a measurement, so no rows are {among}. That needs a category: cut it "
                "in two with `cuts` (--cuts)."
            )
        self.among = (*self.coded, None)[POPULATIONS.index(among)]
        """The state of the cause in the rows that the effect is averaged over, if not in all."""
        is_arbitrary = values is None and variable.kind == "category" and not variable.has_numbers
        self.passed_over = [x for x in variable.states if is_arbitrary and x not in self.values]
        """The other states of a cause without an order, if the user chose none."""
        self.state, self._worths = _worths(data, outcome, state)

    def outcomes(self, column: np.ndarray) -> np.ndarray:
        """The number that each row's outcome counts as."""
        return column if self._worths is None else self._worths[column.astype(np.intp)]


class Subgroup:
    """The rows in which some `variables` have the states, or lie in the ranges, that are given."""

    def __init__(self, data: Dataset, given: Any) -> None:
        if not hasattr(given, "items"):
            raise DataError(f"`given` maps variables to states, and {given!r:.60} is no mapping.")
        self._known = {
            v: observed(data.variables[v], data.is_measurement[v], value)
            for v, value in zip(map(indexer(data.names), given), given.values(), strict=True)
        }
        self.variables, rows = set(self._known), self.rows(data)
        self.ranging = {v for v in self.variables if rows.rows and not rows.is_constant[v]}
        """Those that still vary within it."""
        if given and rows.sample_size < LEAST_EVIDENCE:
            hints = (
                f" Give a range of {data.names[v]!r} as (low, high), or LOW..HIGH in the command."
                for v, known in self._known.items()
                if data.is_measurement[v] and not isinstance(known, Range)
            )
            raise DataError(
                f"Only {rows.rows} rows have {dict(given)!r:.80}. That is too few for an "
                f"effect.{next(hints, '')}"
            )

    def has(self, data: Dataset) -> np.ndarray:
        """Which rows are known to be in it."""
        is_member, recorded = np.ones(data.rows, bool), data.unadjusted() if self._known else data
        for variable, known in self._known.items():
            is_member &= agrees(recorded.column(variable), known)
        return is_member

    def rows(self, data: Dataset) -> Dataset:
        """Those rows."""
        return data.take(self.has(data).nonzero()[0]) if self._known else data


def doses(data: Dataset, cause: int, values: Any) -> tuple[list[Any], list[float]]:
    """Some values of a cause as they are shown, and coded. By default they span the table."""
    variable = data.variables[cause]
    if values is not None:
        coded = [_coded(data, cause, value) for value in np.array(values, object).ravel()]
    elif data.is_measurement[cause]:
        low, high = _quantiles(data, cause, 0.05)
        coded = np.linspace(low, high, DOSES).round(2 - floor(log10(high - low))).tolist()
    else:
        coded = np.unique(data.having([cause]).codes[cause]).tolist()
    return coded if data.is_measurement[cause] else [variable.states[int(v)] for v in coded], coded


def _quantiles(data: Dataset, cause: int, tail: float) -> tuple[float, float]:
    """Those that cut off this share at each end or, if they are equal, the ends themselves."""
    seen = data.select([cause]).having([0])
    shares = [0, tail, 1 - tail, 1]
    quantiles = np.quantile(seen.column(0), shares, weights=seen.weights, method="inverted_cdf")
    least, low, high, most = quantiles.tolist()
    return (low, high) if low < high else (least, most)


def _coded(data: Dataset, cause: int, value: Any) -> float:
    variable = data.variables[cause]
    if not data.is_measurement[cause]:
        return _code(variable, value)
    if (number := number_of(value, variable)) is None:
        raise DataError(f"{variable.name!r} takes a number, and not {value!r}.")
    return number


def _code(variable: Variable, value: Any) -> int:
    if (code := variable.code(value)) == MISSING:
        raise DataError(f"{value!r} is no state of {variable.name!r}.")
    return code


def _worths(data: Dataset, outcome: int, state: Any) -> tuple[str | None, np.ndarray | None]:
    """The state whose probability is compared, and the number that each state counts as."""
    variable = data.variables[outcome]
    if data.is_measurement[outcome]:
        if state is not None:
            raise DataError(f"{variable.name!r} is a measurement, and has no state {state!r}.")
        return None, None
    count = len(variable.states)
    if state is None and count > 2 and variable.has_numbers:
        return None, np.array(list(map(number_in, variable.states)))
    last = count - 1 - variable.missing_state
    code = last if state is None else _code(variable, state)
    return variable.states[code], 1.0 * (np.arange(count) == code)
