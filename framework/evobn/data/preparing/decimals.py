"""Decimal commas and grouped thousands, respelt as plain numbers."""

import re
from itertools import pairwise

from evobn.data.column import Column
from evobn.data.preparing.dates import holds_dates
from evobn.data.preparing.kinds import FEW_VALUES
from evobn.data.spelling import LIMIT_SIGN, UNITS
from evobn.errors import DataError, listed

SAMPLE_VALUES = 2000
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    digits = rf"(?:[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]} \u00a0\u202f'’][0-9]{{3}})+|[0-9]+)"
    number = rf"(?:{digits}(?:[{mark}][0-9]+)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return re.compile(rf"{LIMIT_SIGN}?[-+−－({UNITS}]*{number}[-){UNITS}]*")


_NUMBERS = {mark: _pattern(mark) for mark in _OTHER}
_PLAIN = {
    mark: str.maketrans({"'": None, "’": None, other: None, mark: "."})
    for mark, other in _OTHER.items()
}
_MARKED = re.compile(r"[0-9]?[,'’][0-9]")
_DECIMAL_POINT = re.compile(r"\.(?:[0-9]{0,2}(?![0-9])|[0-9]{4})(?<=[0-9])|(?<![0-9])0\.[0-9]")
_GROUPING_POINT = re.compile(r"[0-9]\.[0-9]{3}(\.[0-9]{3})?")
_HUNDREDS = re.compile(r"^\D*[0-9]{3}\D*$", re.MULTILINE)
_DIGIT = re.compile(r"[0-9]")
_TICKS = re.compile(r"[1-9][0-9]?(,[1-9][0-9]?)+")


def with_points(
    columns: list[Column], decimal: str | None, separator: str | None
) -> tuple[list[Column], list[str]]:
    """Respell the columns of numbers. A notice names those found to have decimal commas."""
    marked = [_has_commas(c) or _may_group_by_points(c, separator) for c in columns]
    if decimal is None and not any(marked):
        return columns, []
    fits = [_marks_that_fit(column, decimal is None, separator) for column in columns]
    certain = {marks for marks in fits if len(marks) == 1}
    usual = certain.pop() if len(certain) == 1 else None
    respelt, with_commas = [], []
    for column, marks, is_marked in zip(columns, fits, marked, strict=True):
        if decimal:
            mark = decimal if decimal in marks else ""
        elif len(marks) == 2:
            mark = usual or (_only_choice(column) if is_marked else ".")
        else:
            mark = marks
        if mark == "," or (mark and is_marked):
            is_number, plain = _NUMBERS[mark].fullmatch, _PLAIN[mark]
            texts = [text.translate(plain) if is_number(text) else text for text in column.texts]
            if mark == "," and decimal is None and texts != column.texts:
                with_commas.append(column.name)
            column = column.respelt(texts)
        respelt.append(column)
    return respelt, [f"Read decimal commas in {listed(with_commas)}."] * bool(with_commas)


def _has_commas(column: Column) -> bool:
    joined = "\n".join(column.texts) if column.is_text else ""
    return any(mark in joined for mark in ",'’") and bool(_MARKED.search(joined))


def _may_group_by_points(column: Column, separator: str | None) -> bool:
    """Whether `1.813` may be thousands: beside `950` or `1.000.000`, or between semicolons."""
    if not column.is_text or "." not in (joined := "\n".join(column.texts)):
        return False
    if _DECIMAL_POINT.search(joined) or not (groups := _GROUPING_POINT.findall(joined)):
        return False
    return separator == ";" or any(groups) or bool(_HUNDREDS.search(joined))


def _marks_that_fit(column: Column, spare_lists: bool, separator: str | None) -> str:
    """The decimal marks under which the column is numbers. Both fit `1,234`, and `12`."""
    if not column.is_text or holds_dates(column):
        return ""
    texts = list(filter(_DIGIT.search, column.values[:SAMPLE_VALUES]))
    fitting = {mark: sum(1 for t in texts if n.fullmatch(t)) for mark, n in _NUMBERS.items()}
    best = max(fitting.values())
    if not best or best < 0.8 * len(texts):
        return ""
    if spare_lists and fitting[","] > fitting["."] and _lists_choices(column, texts, separator):
        return ""
    return "".join(mark for mark in fitting if fitting[mark] == best)


def _lists_choices(column: Column, texts: list[str], separator: str | None) -> bool:
    """Whether `1,3` is two ticked boxes of a form, rather than a decimal."""
    several = [text for text in texts if "," in text]
    if several and separator == "," and len(texts) <= FEW_VALUES:
        return True
    if not several or not all(map(_TICKS.fullmatch, several)):
        return False
    lists = [list(map(int, text.split(","))) for text in several]
    ascending = all(a < b for boxes in lists for a, b in pairwise(boxes))
    varied = all(len({boxes[place] for boxes in lists}) > 2 for place in (0, 1))
    if max(map(len, lists)) > 2 or (ascending and varied):
        return True
    if separator == "," and {str(box) for boxes in lists for box in boxes} <= set(texts):
        raise DataError(
            f"In {column.name!r}, {several[0]!r} could be a decimal or a list of choices. "
            f"Give --decimal , or --discrete '{column.name}'."
        )
    return False


def _only_choice(column: Column) -> str:
    """What to do when nothing in the file says what a mark means."""
    doubtful = next((text for text in column.texts if "," in text or "." in text), None)
    if doubtful is None:
        return "."
    if "," in doubtful and len(column.values) <= FEW_VALUES:
        return ""
    raise DataError(
        f"In {column.name!r}, the mark in {doubtful!r} could set off decimals or thousands. "
        "Give the decimal mark: --decimal , or --decimal ."
    )
