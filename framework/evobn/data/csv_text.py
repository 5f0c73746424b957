"""CSV text that a spreadsheet shows rather than runs."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from evobn.data.spelling import NUMBER

MOST_JOINED_FIELDS = 4096

# Apostrophes in front belong to the pattern, so that guarding can always be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
# Signs, numbers, phone numbers and words call no function or program, and read no other cell.
_HARMLESS = re.compile(
    rf"""'*\s*(?: [-+/]+ | {NUMBER} | [-+][\d ().,/%-]+ | @[\w .,@/-]*
        | (?!.*\b[A-Za-z]{{1,3}}\d+\b) [-+][\w .,'%@/-]* )\s*""",
    re.VERBOSE,
)
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n\ufeff]')


def csv_text(frame: pd.DataFrame) -> str:
    """Write a frame without its index. Text like `=1+1` gets an apostrophe in front."""
    header = ",".join(_field(name) for name in frame.columns) + "\n"
    if frame.empty:
        return header
    ends = [","] * (frame.shape[1] - 1) + ["\n"]
    # A blank line would be skipped, so a lone missing cell is written as empty quotes.
    blank = '""' if len(ends) == 1 else ""
    # Neighbours with few values between them are spelt together, which leaves less to join.
    groups: list[tuple[np.ndarray, np.ndarray]] = []
    for (_, cells), end in zip(frame.items(), ends, strict=True):
        codes, fields = _fields(cells, blank, end)
        if groups and len(groups[-1][1]) * len(fields) <= min(len(frame) // 8, MOST_JOINED_FIELDS):
            earlier_codes, earlier_fields = groups.pop()
            codes = earlier_codes * len(fields) + codes
            fields = np.add.outer(earlier_fields, fields).ravel()
        groups.append((codes, fields))
    pieces = np.column_stack([fields[codes] for codes, fields in groups])
    return "".join([header, *pieces.ravel().tolist()])


def guarded_columns(frame: pd.DataFrame) -> list[Hashable]:
    """The columns in which `csv_text` puts an apostrophe before the name or a cell."""

    def texts(cells: pd.Series) -> Iterable[object]:
        if cells.dtype.kind in "biufmM":
            return ()
        return cells if cells.dtype == object else cells.unique()

    return [
        name
        for name, cells in frame.items()
        if any(_is_formula(str(text)) for text in (name, *texts(cells)))
    ]


def unguarded(text: str) -> str:
    """Take off the apostrophe that `csv_text` puts before a formula."""
    return text[1:] if text.startswith("'") and _is_formula(text) else text


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def _field(value: object) -> str:
    text = str(value)
    if _is_formula(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _fields(cells: pd.Series, blank: str, end: str) -> tuple[np.ndarray, np.ndarray]:
    """Spell each distinct value once. Return which one each row has, and their spellings."""
    if cells.dtype == object:  # where 1, 1.0 and True would count as one value
        cells = cells.map(str, na_action="ignore")
    codes, values = pd.factorize(cells)
    if cells.dtype == np.float32:  # whose 0.1 is 0.10000000149 as a Python float
        values = values.to_numpy()
    fields = [blank + end, *((_field(value) or blank) + end for value in values)]
    return np.asarray(codes) + 1, np.array(fields, dtype=object)
