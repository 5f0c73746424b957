"""A variable and its states."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from evobn.data.spelling import amount_in, number_in, text_of
from evobn.errors import DataError, listed, unknown

MISSING = -1
"""The code of an empty cell."""

_TRUTHS = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Variable:
    """What was made of one column. It is saved with the network and applied to new rows."""

    name: Hashable
    """The column's name as the user gave it, which need not be text."""
    states: tuple[str, ...]
    """The names of its states or, for a measurement, of its bins."""
    cuts: tuple[float, ...] = ()
    """If there are any, the first states are bins. A number equal to a cut is in the lower bin."""
    missing_state: bool = False
    """Whether the last state stands for an empty cell."""
    missing_markers: tuple[str, ...] = ()
    """Values that the user declared to mean missing, such as `-999`."""
    # Saved fingerprints are digests of the repr, so the kind stays out of it.
    kind: Literal["category", "ordered", "measurement", "hidden"] = field(
        default="category", repr=False
    )
    """An ordered category has its states in order. A measurement's states are its bins.

    A hidden variable is a category that the user declared, and that has no column.
    """
    reason: str = field(default="", repr=False, compare=False)
    """Why the column got its kind, in a sentence or two."""
    is_unit: bool = field(default=False, repr=False)
    """Whether its states are the units of a table, each with levels of its own."""

    @property
    def treatment(self) -> str:
        """What was made of the column, in a few words."""
        if self.kind == "measurement":
            phrase = "a measurement"
        elif self.kind == "hidden":
            phrase = f"hidden; {len(self.states)} states"
        elif self.cuts:
            phrase = f"{len(self.cuts) + 1} bins, cut at {', '.join(map(text_of, self.cuts))}"
        elif len(self.states) == 1:
            phrase = "constant"
        else:
            phrase = "ordered states" if self.kind == "ordered" else "states as written"
        return f"{phrase}; missing is a state" if self.missing_state else phrase

    @property
    def is_quantity(self) -> bool:
        """Whether counts alone would waste what it tells. Bins that the user asked for do not."""
        is_ordered = self.kind == "ordered" and not self.cuts and len(self.states) > 2
        return is_ordered or self.kind == "measurement"

    @property
    def has_numbers(self) -> bool:
        """Whether all its states spell numbers that its column holds."""
        return self.kind != "hidden" and all(number_in(state) is not None for state in self.states)

    @property
    def empty_code(self) -> int:
        """The code that an empty cell gets."""
        return len(self.states) - 1 if self.missing_state else MISSING

    def code(self, value: object) -> int:
        """The index of a state, given as its text or as a raw value. A null is an empty cell."""
        if pd.isna(value) is True:
            return self.empty_code
        if isinstance(value, str) and value in self.states:
            return self.states.index(value)
        text = text_of(value)
        if text in self.states:
            return self.states.index(text)
        if any(_same(text, marker) for marker in self.missing_markers):
            return self.empty_code
        if self.cuts:
            if (amount := amount_in(text)) is None:
                raise DataError(
                    f"{self.name!r} takes a number. {unknown('bin', text, self.states)}"
                )
            return bisect_left(self.cuts, amount)
        equal = [code for code, state in enumerate(self.states) if _same(text, state)]
        if len(equal) == 1:
            return equal[0]
        if len(self.states) > 2 and None not in map(number_in, (text, *self.states)):
            raise DataError(
                f"In {self.name!r}: Unknown state {text!r}. The column was read as a category of "
                f"{listed(self.states, 10)}. If it is a quantity, learn with it in --continuous."
            )
        raise DataError(f"In {self.name!r}: {unknown('state', text, self.states)}")


def _same(text: str, other: str) -> bool:
    """Whether two texts are one value, as `1`, `1.0`, `True` and `TRUE` are."""
    first, second = (_TRUTHS.get(cell.lower(), number_in(cell)) for cell in (text, other))
    return text == text_of(other) or (first is not None and first == second)
