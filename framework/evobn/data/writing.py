"""CSV text that a spreadsheet shows rather than runs."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evobn.data.spelling import NUMBER

# Apostrophes in front belong to the pattern, so that guarding can always be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HARMLESS = re.compile(rf"'*\s*(?:[-+/]+|{NUMBER}|[-+]\d+,\d+)\s*")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n\ufeff]')


def csv_text(frame: pd.DataFrame) -> str:
    """Write a frame without its index. Text like `=1+1` gets an apostrophe in front."""
    header = ",".join(_field(name) for name in frame.columns) + "\n"
    if frame.empty:
        return header
    ends = [","] * (frame.shape[1] - 1) + ["\n"]
    # A blank line would be skipped, so a lone missing cell is written as empty quotes.
    blank = '""' if len(ends) == 1 else ""
    columns = [
        _fields(cells, blank, end) for (_, cells), end in zip(frame.items(), ends, strict=True)
    ]
    nothing = pa.scalar("", pa.large_string())
    lines = pc.binary_join_element_wise(*columns, nothing)
    return header + "".join(lines.to_pylist())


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


def _fields(cells: pd.Series, blank: str, end: str) -> pa.Array:
    """Spell each distinct value once."""
    if cells.dtype == object:  # where 1, 1.0 and True would count as one value
        cells = cells.map(str, na_action="ignore")
    codes, values = pd.factorize(cells)
    fields = [blank + end, *((_field(value) or blank) + end for value in values)]
    return pa.array(fields, pa.large_string()).take(np.asarray(codes) + 1)
