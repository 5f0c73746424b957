"""Decimal commas and grouped thousands, respelt as plain numbers."""

import re

from evobn.data.column import Column
from evobn.data.spelling import UNITS
from evobn.errors import DataError

FEW_VALUES = 10
SAMPLE_VALUES = 2000
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    digits = rf"(?:[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]} \u00a0\u202f'’][0-9]{{3}})+|[0-9]+)"
    number = rf"(?:{digits}(?:[{mark}][0-9]+)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return re.compile(rf"[-+−{UNITS}]*{number}[{UNITS}]*")


_NUMBERS = {mark: _pattern(mark) for mark in _OTHER}
_PLAIN = {
    mark: str.maketrans({"'": None, "’": None, other: None, mark: "."})
    for mark, other in _OTHER.items()
}
_MARKED = re.compile(r"[0-9]?[,'’][0-9]")


def with_points(
    columns: list[Column], decimal: str | None, separator: str | None
) -> tuple[list[Column], list[Column]]:
    """Respell the columns of numbers. Also return those that were found to have decimal commas."""
    if decimal is None and not any(map(_has_commas, columns)):
        return columns, []
    fits = [_marks_that_fit(column, decimal is None and separator == ",") for column in columns]
    certain = {marks for marks in fits if len(marks) == 1}
    usual = decimal or (certain.pop() if len(certain) == 1 else None)
    respelt, found = [], []
    for column, marks in zip(columns, fits, strict=True):
        mark = marks if len(marks) < 2 else usual or _only_choice(column)
        if mark == "," or (mark and _has_commas(column)):
            is_number, plain = _NUMBERS[mark].fullmatch, _PLAIN[mark]
            texts = [text.translate(plain) if is_number(text) else text for text in column.texts]
            if mark == "," and decimal is None and texts != column.texts:
                found.append(column)
            column = column.respelt(texts)
        respelt.append(column)
    return respelt, found


def _has_commas(column: Column) -> bool:
    if not isinstance(column.values, list):
        return False
    joined = "\n".join(column.values)
    return any(mark in joined for mark in ",'’") and bool(_MARKED.search(joined))


def _marks_that_fit(column: Column, spare_lists: bool) -> str:
    """The decimal marks under which the column is numbers. Both fit `1,234`, and `12`."""
    if not isinstance(column.values, list):
        return ""
    texts = column.values[:SAMPLE_VALUES]
    fitting = {mark: sum(1 for t in texts if n.fullmatch(t)) for mark, n in _NUMBERS.items()}
    best = max(fitting.values())
    if best < 0.8 * len(texts):
        return ""
    if spare_lists and len(texts) <= FEW_VALUES and fitting[","] > fitting["."]:
        return ""  # in a file with commas between cells, "1,3" is more likely two ticked boxes
    return "".join(mark for mark in fitting if fitting[mark] == best)


def _only_choice(column: Column) -> str:
    """What to do when nothing in the file says what a comma means."""
    doubtful = next((text for text in column.texts if "," in text), None)
    if doubtful is None:
        return "."
    if len(column.values) <= FEW_VALUES:
        return ""
    raise DataError(
        f"In {column.name!r}, the comma in {doubtful!r} could mark decimals or thousands. "
        "Give --decimal , or --decimal ."
    )
