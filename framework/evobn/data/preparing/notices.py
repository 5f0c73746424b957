"""Tells the user what was made of a table, in a few lines however many columns it has."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from evobn.data.column import Column
from evobn.data.dataset import Dataset
from evobn.data.preparing.copies import copies
from evobn.data.preparing.dates import holds_dates
from evobn.data.preparing.kinds import Kind
from evobn.data.spelling import number_in
from evobn.data.variable import MISSING
from evobn.errors import listed

MANY_NUMBERS = 20

_some = partial(listed, quote=str)
_LIKE_A_CODE = re.compile(
    r"(?i)zip|post|site|family|house|cent(er|re)|clinic|school|region|district|ward|group|batch"
    r"|subject|patient|(\b|_)(id|no|nr)\b|code"
)


def notices_of(data: Dataset, columns: list[Column], told: Collection[Hashable]) -> Iterator[str]:
    """One notice for each kind of decision, those that can change the findings most first.

    `columns` are the variables' cells, and `told` those whose kind the user gave.
    """
    if pairs := [f"{copy!r} repeats {first!r}" for first, copy in copies(data, columns)]:
        yield (
            f"Some columns are copies, in other units or words: {_some(pairs)}. A copy takes arcs "
            "and effects from its original, so --drop one of each pair."
        )
    yield from _doubtful_states(data)
    if ids := _left_out(data, Kind.ID):
        yield (
            f"Left out as IDs or free text, since their values seldom recur: {ids}. "
            "--discrete keeps a column."
        )
    if dates := _left_out(data, Kind.DATES):
        yield f"Left out as dates: {dates}. To use them, add a column of the year, month or age."
    if empty := _left_out(data, Kind.EMPTY):
        yield f"Left out as empty: {empty}."
    yield from _guessed_kinds(data, columns, told)
    if data.has_holes.any():
        yield _holes(data, sorted({text for column in columns for text in column.markers if text}))
    if binned := listed((v.name for v in data.variables if v.cuts and v.kind != "measurement"), 3):
        yield f"Binned {binned}. `evobn columns` shows the cuts."


def _doubtful_states(data: Dataset) -> Iterator[str]:
    binned = (variable for variable in data.variables if variable.cuts)
    if mixed := [v for v in binned if len(v.states) > len(v.cuts) + 1 + v.missing_state]:
        parts = [f"{v.name!r} ({listed(v.states[len(v.cuts) + 1 :])})" for v in mixed]
        yield (
            f"Words among numbers became states of their own in {_some(parts)}. "
            "If they mean missing, give --missing."
        )
    twins = ((variable.name, twins_among(variable.states)) for variable in data.variables)
    if parts := [f"{name!r} ({pair})" for name, pair in twins if pair]:
        yield f"States that differ only in case or form were kept apart in {_some(parts)}."


def _guessed_kinds(
    data: Dataset, columns: list[Column], told: Collection[Hashable]
) -> Iterator[str]:
    cells = [(v, c) for v, c in zip(data.variables, columns, strict=True) if v.name not in told]
    binned = ((v.name, c.numbers) for v, c in cells if v.cuts)
    whole = [name for name, numbers in binned if not (np.floor(numbers) < numbers).any()]
    if quantities := listed(sorted(whole, key=lambda name: not _LIKE_A_CODE.search(str(name)))):
        yield f"Whole numbers were taken as quantities in {quantities}. For codes, give --discrete."
    many = (v for v, _ in cells if len(v.states) > MANY_NUMBERS and v.kind == "category")
    if coded := listed(v.name for v in many if all(map(str.isdecimal, v.states))):
        yield f"Whole numbers were taken as states in {coded}. If they measure, give --continuous."
    if dates := listed(
        v.name for v, c in cells if v.kind == "ordered" and not v.cuts and holds_dates(c)
    ):
        yield f"Dates were taken as ordered states in {dates}."


@lru_cache(maxsize=16)  # most columns of a wide table have the same states
def twins_among(states: tuple[str, ...]) -> str:
    """Quote the first two states that may be one, typed in two ways."""
    seen: dict[object, str] = {}
    for state in states:
        plain = " ".join(unicodedata.normalize("NFKC", state).casefold().rstrip(".").split())
        if (first := seen.setdefault(number_in(plain) or plain, state)) != state:
            return listed([first, state])
    return ""


def _left_out(data: Dataset, kind: Kind) -> str:
    return listed(name for name, reason in data.left_out.items() if reason == kind.value)


def _holes(data: Dataset, markers: Sequence[str]) -> str:
    holed = np.flatnonzero(data.has_holes)
    counts = np.array([np.count_nonzero(data.codes[index] == MISSING) for index in holed])
    parts = [f"{data.names[holed[i]]!r} ({counts[i]:,})" for i in np.argsort(-counts, stable=True)]
    cells = "1 cell is" if counts.sum() == 1 else f"{counts.sum():,} cells are"
    spelt = f" Read as missing: {listed(markers)}." if markers else ""
    return f"{cells} missing, in {_some(parts)}.{spelt}"
