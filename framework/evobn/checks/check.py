"""What a check found, and which of it is a problem."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

ALPHA = 0.01
"""The chance that one kind of test raises any false alarm."""
TOLERANCES = {"margin": 0.1, "calibration": 0.1, "pair": 0.15}
"""The least difference that matters: in a share of the rows, or in a correlation."""
TABLES = ("check-variables", "check-pairs", "check-curves")
"""The names under which a result keeps its check."""
MEASURES = ("calibration", "margin")
FIGURES = ["explained", "log_likelihood", "calibration", "calibration_p", "margin", "margin_p"]
PAIRS = ["first", "second", "first_feature", "second_feature", "observed", "expected", "p"]
POINTS = ["variable", "measure", "at", "observed", "expected"]


def is_problem(measure: str, distance: Any, p: Any) -> Any:
    """Whether a difference is more than chance, and enough to matter."""
    return (p < ALPHA) & (distance >= TOLERANCES[measure])


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """How like a table a network is. Each p-value allows for the number of tests of its kind."""

    variables: pd.DataFrame
    """By variable: `explained`, `log_likelihood`, and `calibration` and `margin` with their p."""
    pairs: pd.DataFrame
    """The pairs that differ most, with their `observed` and `expected` correlations, and `p`."""
    curves: pd.DataFrame
    """The `observed` and `expected` shares behind each bad margin or calibration."""

    @classmethod
    def among(cls, tables: Mapping[str, pd.DataFrame]) -> Self | None:
        """The check that a result keeps, unless it has none, or a damaged one.

        Args:
            tables: The result's `tables`.
        """
        try:
            variables, pairs, curves = (tables[name] for name in TABLES)
            check = cls(
                variables.set_index("variable")[FIGURES].astype(float),
                pairs[PAIRS].astype(dict.fromkeys(PAIRS[4:], float)),
                curves[POINTS].astype(dict.fromkeys(POINTS[3:], float)),
            )
            list(check._problems())  # reads all that a report will
        except (LookupError, TypeError, ValueError, AttributeError):
            return None
        return check

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Its tables, as a result keeps them."""
        frames = self.variables.reset_index(), self.pairs, self.curves
        return dict(zip(TABLES, frames, strict=True))

    @cached_property
    def problems(self) -> list[str]:
        """What is off by more than chance and by enough to matter, in sentences, worst first."""
        return [
            sentence for _, sentence in sorted(self._problems(), key=lambda problem: -problem[0])
        ]

    def _problems(self) -> Iterator[tuple[float, str]]:
        for (name, measure), curve in self.curves.groupby(["variable", "measure"], sort=False):
            distance, p = self.variables.loc[[name], [measure, f"{measure}_p"]].iloc[0]
            if is_problem(measure, distance, p):
                worst = curve.loc[(curve["observed"] - curve["expected"]).map(abs).idxmax()]
                yield distance, _of_variable(*worst)
        named: set[Hashable] = set()
        for first, second, *features, observed, expected, p in self.pairs.to_numpy():
            # One bad model spoils many pairs, so each must bring a new variable.
            distance, is_new = abs(observed - expected), not {first, second} <= named
            if is_new and is_problem("pair", distance, p):
                named |= {first, second}
                ends = " and ".join(map(_feature, (first, second), features))
                yield distance / 2, _of_pair(ends, observed, expected)  # its range is 2

    def __repr__(self) -> str:
        return f"<Check: {len(self.variables)} variables, {len(self.problems)} problems>"


def _of_pair(ends: str, observed: float, expected: float) -> str:
    return (
        f"The network {'misses' if abs(observed) > abs(expected) else 'invents'} dependence "
        f"between {ends}: their correlation is {observed:z.2f} in the table, and "
        f"{expected:z.2f} in samples."
    )


def _of_variable(name: Hashable, measure: str, at: Any, observed: float, expected: float) -> str:
    if measure == "calibration":
        return (
            f"{name!r} is badly calibrated: {observed:.0%} of held-out rows rank in the first "
            f"{expected:.0%} of what is predicted for them."
        )
    where = repr(at) if isinstance(at, str) else f"at most {at:,.6g}"
    return (
        f"Samples of {name!r} are unlike the table: {expected:.0%} of them are {where}, "
        f"against {observed:.0%} of its rows."
    )


def _feature(name: Hashable, feature: str) -> str:
    if feature == "extremeness":
        return f"the extremes of {name!r}"
    return repr(name) if feature == "rank" else f"{name!r} = {feature.removeprefix('= ')!r}"
