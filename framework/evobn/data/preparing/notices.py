"""Tells the user what was made of a table, in a few lines however many columns it has."""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.preparing.recognising import Kind
from evobn.data.variable import MISSING
from evobn.errors import listed

MOST_NAMED = 8
MANY_NUMBERS = 20


def notices_of(data: Dataset, markers: Sequence[str]) -> Iterator[str]:
    """One notice for each kind of decision. `markers` are those that were found."""
    if empty := _left_out(data, Kind.EMPTY):
        yield f"Left out as empty: {empty}."
    if ids := _left_out(data, Kind.ID):
        yield (
            f"Left out as IDs or free text, since their values seldom recur: {ids}. "
            "--discrete keeps a column."
        )
    if binned := [variable for variable in data.variables if variable.cuts]:
        parts = [f"{v.name!r} ({v.treatment.removeprefix('a measurement; ')})" for v in binned]
        yield (
            f"Binned {_some(parts)}, for the network's tables and for scores and tests over "
            "counts. --cuts, --bins and --discrete override this."
        )
    if mixed := [v for v in binned if len(v.states) > len(v.cuts) + 1 + v.missing_state]:
        parts = [f"{v.name!r} ({listed(v.states[len(v.cuts) + 1 :])})" for v in mixed]
        yield (
            f"Words among numbers became states of their own in {_some(parts)}. "
            "If they mean missing, give --missing."
        )
    many = (v for v in data.variables if len(v.states) > MANY_NUMBERS)
    if coded := listed(v.name for v in many if all(map(str.isdecimal, v.states))):
        yield f"Whole numbers were taken as states in {coded}. If they measure, give --continuous."
    if data.has_holes.any():
        yield _holes(data, markers)
    twins = {states: _twins(states) for states in {variable.states for variable in data.variables}}
    if parts := [f"{v.name!r} ({twins[v.states]})" for v in data.variables if twins[v.states]]:
        yield f"States that differ only in case or form were kept apart in {_some(parts)}."


def _twins(states: tuple[str, ...]) -> str:
    """Quote the first two states that may be one, typed in two ways."""
    seen: dict[str, str] = {}
    for state in states:
        plain = " ".join(unicodedata.normalize("NFKC", state).casefold().rstrip(".").split())
        if seen.setdefault(plain, state) != state:
            return listed([seen[plain], state])
    return ""


def _left_out(data: Dataset, kind: Kind) -> str:
    return listed(name for name, reason in data.left_out.items() if reason == kind.value)


def _holes(data: Dataset, markers: Sequence[str]) -> str:
    holed = np.flatnonzero(data.has_holes)
    counts = np.array([np.count_nonzero(data.codes[index] == MISSING) for index in holed])
    parts = [f"{data.names[holed[i]]!r} ({counts[i]:,})" for i in np.argsort(-counts, stable=True)]
    cells = "1 cell is" if counts.sum() == 1 else f"{counts.sum():,} cells are"
    spelt = f" Read as missing: {listed(markers)}; --missing changes the list." if markers else ""
    return f"{cells} missing, in {_some(parts)}.{spelt}"


def _some(parts: list[str]) -> str:
    rest = f" and {len(parts) - MOST_NAMED} more" if len(parts) > MOST_NAMED else ""
    return ", ".join(parts[:MOST_NAMED]) + rest
