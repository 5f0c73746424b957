"""Cells that may not mean what they spell: `NA` among codes, `.` or `<0.5` among numbers, -999."""

import re
from collections.abc import Collection, Hashable

import numpy as np

from evobn.data.column import Column
from evobn.data.options import TableOptions
from evobn.data.preparing.kinds import FEW_VALUES
from evobn.data.reading.frames import spellings
from evobn.data.spelling import LIMIT_SIGN, amount_in, looks_numeric, text_of
from evobn.errors import DataError, listed

SAMPLE_VALUES = 50
INFINITE = "Infinite cells count as missing in {}."

_INFINITIES = frozenset(
    sign + word
    for sign in ("", "+", "-")
    for word in ("inf", "Inf", "INF", "Infinity", "infinity", "∞")
)
_CODE = re.compile(r"[A-Z]{2,5}")
_GENOTYPE = re.compile(r"[ABCGT]{2}")
_REGIONS = {"EU", "SA", "EMEA", "APAC"}
_PLACEHOLDER = re.compile(r"\.{1,3}|\*{1,3}|\.[a-z]|[nN](?i:\.?/?a\.?|an|ull)")
_DASH = re.compile(r"[-–—]{1,3}")
_SIGNS = re.compile(rf"\0({_PLACEHOLDER.pattern}|{_DASH.pattern})(?=\0)")
_NINES = [10**digits - less for digits in range(2, 10) for less in (0.01, 0.1, 1, 2, 3)]
_SENTINELS = [-1, -9, *(sign * n for n in (777, 888, 7777, 8888, *_NINES) for sign in (1, -1))]
_NO_ANSWER = re.compile(r"(?i)n.?t know|unknown|refus|no answer|not appl|missing|^(dk|n/?a)$")
_CENSORED = re.compile(rf"({LIMIT_SIGN})(.+)")


def markers_in(
    column: Column, in_file: bool, options: TableOptions, known: Collection[str] = ()
) -> frozenset[str]:
    """The texts that mean missing in a column. It is `known` already what some texts mean.

    A state that a file declares is no default marker, unless the variable was made without it.
    """
    markers = options.markers(in_file)
    if markers and options.table_markers is None:
        if column.declared and not known:
            markers -= set(column.labels.values() if column.labels else column.texts) - {""}
        if "NA" in markers and "NA" not in known and _has_code_na(column):
            if not options.settles_markers(column.name):
                raise _question(column.name, {"NA": "a code like the others"})
            markers -= {"NA"}
    declared = set(options.declared_markers(column.name))
    for state, label, code in spellings(column.labels or {}):
        is_hole = column.declared and label in markers and state not in known
        if is_hole or declared.intersection((state, label, code)):
            markers |= {state if column.declared else code}
    return markers | declared


def _has_code_na(column: Column) -> bool:
    """Whether `NA` stands among codes like it, as Namibia's or North America's does."""
    if not column.is_text or "NA" not in column.texts:
        return False
    others = [text for text in column.texts[:SAMPLE_VALUES] if text not in ("", "NA")]
    if all(map(_GENOTYPE.fullmatch, others)):
        return False
    codes = list(filter(_CODE.fullmatch, others))
    is_like = sum(len(code) == 2 for code in codes) >= 2 or not _REGIONS.isdisjoint(codes)
    return is_like and 2 * len(codes) > len(others)


def without_signs(
    column: Column, in_file: bool, options: TableOptions
) -> tuple[Column, tuple[str, ...]]:
    """Make holes of the likes of `.` and `*` among a file's numbers, and say which those were.

    A dash may be zero, as it is in accounts, so it is asked about, as are numbers such as -999.
    """
    signs, holes = [] if in_file and column.declared else _signs_in(column), tuple[str, ...]()
    if signs and in_file and options.table_markers is None:
        holes = tuple(sorted(filter(_PLACEHOLDER.fullmatch, signs)))
        column = column.without(frozenset(holes))
    if not options.settles_markers(column.name):
        _check_codes(column, [sign for sign in signs if sign not in holes])
    return column, holes


def _check_codes(column: Column, signs: list[str]) -> None:
    """Ask about all that may mean missing at once, since the answer settles the whole column."""
    labelled = {} if column.declared or not column.labels else _non_answers(column, column.labels)
    far = _sentinels(column, labelled)
    # A sign or a number in a single cell is too little to ask about, unless it is like -999.
    recurs = any(_cells_of(column, text) > 1 for text in (*signs, *far))
    if labelled or recurs or any(float(text) <= -99 for text in far):
        raise _question(column.name, dict.fromkeys(signs, "a value") | labelled | far)


def _cells_of(column: Column, text: str) -> int:
    return int(column.counts().sum() - column.without(frozenset({text})).counts().sum())


def _signs_in(column: Column) -> list[str]:
    values = column.values
    if not isinstance(values, list) or len(values) < 3:
        return []
    if not (signs := _SIGNS.findall("\0" + "\0".join(values) + "\0")):
        return []
    others = [text for text in values[:SAMPLE_VALUES] if text not in signs]
    return signs if sum(map(looks_numeric, others)) >= max(0.8 * len(others), 2) else []


def without_infinities(column: Column) -> Column:
    """The column with a hole for each infinite cell, or the column itself if it has none."""
    if column.is_text and _INFINITIES.isdisjoint(column.values):
        return column  # most columns are spared a reading as numbers
    return column.without(_INFINITIES)


def _sentinels(column: Column, labelled: Collection[str]) -> dict[str, str]:
    """Numbers such as -999 that lie far from the rest, besides the `labelled` non-answers."""
    if len(column.values) <= FEW_VALUES and "-9" not in "".join(column.texts) and not labelled:
        return {}  # among a few codes, 99 is a state like any other
    numbers = column.without(frozenset(labelled)).numbers
    numbers, far = numbers[np.isfinite(numbers)], dict[str, str]()
    if len(numbers) < 3 or (numbers.min() not in _SENTINELS and numbers.max() not in _SENTINELS):
        return far
    rest = numbers[~np.isin(numbers, _SENTINELS)]
    for code in np.intersect1d(numbers, _SENTINELS) if len(rest) > 1 else ():
        gap, width = max(rest.min() - code, code - rest.max()), np.ptp(rest)
        if gap > width or (code <= -99 and (rest.min() >= 0 or gap > width / 4)):
            span = f"{text_of(rest.min())} to {text_of(rest.max())}"
            far[text_of(code)] = f"a value far from the rest ({span})"
    return far


def _non_answers(column: Column, labels: dict[str, str]) -> dict[str, str]:
    """Among numbers, the labelled codes that are no end of the scale, as 98, `Refused`."""
    plain = np.sort(column.numbers[[text not in labels for text in column.texts]])
    reach, found = np.diff(plain).max(initial=1), {}
    for code in sorted(labels.keys() & column.texts, key=float):
        is_apart = np.abs(plain - float(code)).min(initial=np.inf) > reach and code != "0"
        if _NO_ANSWER.search(label := labels[code]) or (is_apart and code not in label):
            found[code] = f"a value labelled {label!r}"
    return found


def _question(name: Hashable, doubts: dict[str, str]) -> DataError:
    """The `doubts` are texts, each with what it is if it does not mean missing."""
    texts = "each of " * (len(doubts) > 1) + listed(doubts, len(doubts))
    key = '"{}="'.format(str(name).replace('"', '""')) if "," in str(name) else f"{name}="
    key = key.replace("'", r"'\''")  # for the shell
    return DataError(
        f"In {name!r}, {texts} could mean missing or be "
        f"{' or '.join(dict.fromkeys(doubts.values()))}. If it means missing, give "
        f"--missing '{key}{','.join(doubts)}' (missing={{{name!r}: {list(doubts)}}}). If not, give "
        f"--missing '{key}' (missing={{{name!r}: []}})."
    )


def uncensored(column: Column) -> Column:
    """The column with a number for each limit such as `<0.5`, or itself if it has none."""
    if not column.is_text or not re.search("[<>≤≥]", "".join(column.texts)):
        return column
    return column.respelt(list(map(_substitute, column.texts)))


def _substitute(text: str) -> str:
    """Half of a positive upper limit, as laboratories take it, and any other limit itself."""
    if not (found := _CENSORED.fullmatch(text)) or (limit := amount_in(found[2])) is None:
        return text
    return repr(limit / 2 if found[1][0] in "<≤" and limit > 0 else limit)
