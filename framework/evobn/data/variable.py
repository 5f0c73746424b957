"""A variable and its states."""

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(frozen=True)
class Variable:
    """What was made of one column. It is saved with the network and applied to new rows."""

    name: Hashable
    """The column's name as the user gave it, which need not be text."""
    states: tuple[str, ...]
