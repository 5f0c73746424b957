"""How values are spelt as states, and how states are ordered."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf)"
_NUMBER = re.compile(NUMBER)
UNITS = "$€£¥% \u00a0\u202f"
"""What a spreadsheet's number formats put around a number, or between its thousands."""
LIMIT_SIGN = "(?:[<>]=?|[≤≥])"
_DRESSING = f"[{UNITS}]"
_NEGATIVE = r"^(?:\(([0-9.]+)\)|([0-9.]+)-|[−－]([0-9.].*))$"  # as ledgers and typesetters write it
_SPACED_LIST = r"[0-9] +[0-9]{1,2}(?:[^0-9]|$)"  # `1 3` is two ticked boxes, not thirteen
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A number or a date, such as `１２．５`.
_FULL_WIDTH = re.compile(r"(?=.*\d)[\d\s!-@！-＠eEｅＥ年月日¥￥]+")
_DIGITS = re.compile(r"([0-9]+(?:\.[0-9]+)?)")


def trimmed(text: str) -> str:
    """Take off the spaces around a text, and settle how its accents and digits are stored."""
    text = text.strip()
    return unicodedata.normalize("NFKC" if _FULL_WIDTH.fullmatch(text) else "NFC", text)


def text_of(value: object) -> str:
    """The state that a value stands for: no spaces around it, and 1.0 is `1`."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e15:
        return str(int(value))
    if isinstance(value, bytes):
        return trimmed(value.decode(errors="backslashreplace"))
    return trimmed(str(value))


def told_apart(*values: object) -> list[str]:
    """Spell numbers to six digits, or to as many more as show how they differ. Texts stay."""
    numbers = np.unique([v for v in values if isinstance(v, Real) and np.isfinite(float(v))])
    ratio = np.abs(numbers).max() / np.diff(numbers).min() if len(numbers) > 1 else 1
    digits = max(6, int(np.log10(ratio)) + 3)
    return [text_of(float(f"{v:.{digits}g}") if isinstance(v, Real) else v) for v in values]


def number_in(text: str) -> float | None:
    """The number that a text spells, if it spells one."""
    return float(text) if _NUMBER.fullmatch(text) else None


def amount_in(text: str) -> float | None:
    """The number in a cell that may be dressed as `$1 200` or `12 %`."""
    if " " in text and re.search(_SPACED_LIST, text):
        return None
    bare = re.sub(_NEGATIVE, r"-\1\2\3", re.sub(_DRESSING, "", text))
    return number_in(bare.replace("−", "-"))


def looks_numeric(text: str) -> bool:
    """Whether a cell is a number in some country's spelling."""
    return amount_in(text) is not None or amount_in(re.sub("[.,'’]", "", text)) is not None


def amounts_in(texts: Sequence[str]) -> np.ndarray:
    """`amount_in` for many texts, with NaN for those that are no numbers."""
    cells = pa.array(texts, pa.string())
    if (
        not all(map(_NUMBER.fullmatch, texts[:5]))
        or pc.match_substring_regex(cells, f"^{NUMBER}$").false_count
    ):
        if " " in "".join(texts):
            cells = pc.if_else(pc.match_substring_regex(cells, _SPACED_LIST), "", cells)
        cells = pc.replace_substring_regex(cells, _DRESSING, "")
        cells = pc.replace_substring_regex(cells, _NEGATIVE, r"-\1\2\3")
        cells = pc.replace_substring(cells, "−", "-")
        cells = pc.if_else(pc.match_substring_regex(cells, f"^{NUMBER}$"), cells, "nan")
    return np.asarray(cells.cast(pa.float64()))


def natural_order(text: str) -> tuple[object, ...]:
    """A sort key: numbers by value, then words, in which `dose 2` comes before `dose 10`."""
    if (number := number_in(text)) is not None:
        return (0, number, text)
    parts = _DIGITS.split(text.casefold())
    return (1, [float(part) if index % 2 else part for index, part in enumerate(parts)], text)


def printable(name: object) -> str:
    """A name without control characters, which XML forbids and no font draws."""
    return _CONTROL.sub(" ", str(name))
