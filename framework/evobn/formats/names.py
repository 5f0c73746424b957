"""Names that other tools can read, as close to the user's as possible."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

from evobn.data.spelling import printable
from evobn.errors import notify

# What R bnlearn, pgmpy and pyAgrum all accept. pyAgrum reads a leading 1e or 1. as a number.
_VARIABLE = re.compile(r"(?!\d+([eE]|$))\w+", re.ASCII)
_STATE = re.compile(r"[+-]?\d+|(?!\d+[eE])\d*[A-Za-z_][\w.-]*", re.ASCII)
_KEYWORD = re.compile("network|variable|probability|property|type|discrete|table|default")
_IDENTIFIER = re.compile(r"[A-Za-z]\w*", re.ASCII)
_HUGIN_KEYWORDS = {
    *("net", "class", "node", "potential", "data", "states", "instance", "temporal"),
    *("continuous", "decision", "utility", "function", "experience"),
}
_SIGNS = {
    "<=": "le",
    "≤": "le",
    ">=": "ge",
    "≥": "ge",
    "<": "lt",
    ">": "gt",
    "+": "plus",
    "%": "pct",
    "–": "to",
}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_BEFORE_NUMBER = re.compile(r"(table|default)(?=[\d.eE-])")
"""pgmpy takes these words for keywords inside a name too, if what follows could be a number."""
_INTERVAL = re.compile(r"[(\[]([^,]+),([^,]+)[)\]]")


def bif_variable(name: str) -> str:
    """`M. Work` becomes `M_Work`, and `0` becomes `X0`."""
    return _legal(name, _VARIABLE, r"\W", "X")


@lru_cache(1 << 12)  # most variables share their states
def bif_state(state: str) -> str:
    """`<5` becomes `lt_5`, `(0, 10]` becomes `0_to_10`, and `1.5` becomes `_1.5`."""
    if interval := _INTERVAL.fullmatch(state):
        state = interval.expand(r"\1 to \2")
    return _legal(state, _STATE, r"[^\w.-]", "_")


@lru_cache(1 << 12)
def identifier(name: str) -> str:
    """For GeNIe and Hugin, a letter comes first: `0` becomes `X0`, and `-1.5` `minus_1_5`."""
    name = re.sub(r"(?<![\w.])-(?=\.?\d)", "minus ", _INTERVAL.sub(r"\1 to \2", name))
    name = _legal(name, _IDENTIFIER, r"\W", "X")
    return f"{name}_" if name in _HUGIN_KEYWORDS else name


def _legal(name: str, pattern: re.Pattern[str], illegal: str, prefix: str) -> str:
    if not pattern.fullmatch(name):
        name = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", name)
        if not name.isascii():
            name = "".join(map(_ascii, unicodedata.normalize("NFKD", name)))
        name = re.sub(f"{illegal}+", "_", name).strip("_")
    if _KEYWORD.fullmatch(name):
        return f"{name}_"
    name = _BEFORE_NUMBER.sub(r"\1_", name)
    return name if pattern.fullmatch(name) else prefix + name


def _ascii(character: str) -> str:
    """Accents go, and the letters of other scripts become their code points."""
    if character.isascii():
        return character
    if unicodedata.combining(character):
        return ""
    return f"u{ord(character):04x}" if character.isalnum() else " "


def respelled(
    names: Sequence[Hashable], spell: Callable[[str], str] = str, key: Callable[[str], str] = str
) -> list[str]:
    """Spell each name, and number those whose `key` would clash. Legal names are served first."""
    spelled = [spell(str(name)) for name in names]
    taken: set[str] = set()
    for place in sorted(range(len(names)), key=lambda place: spelled[place] != names[place]):
        stem, number = spelled[place], 1
        while key(spelled[place]) in taken:
            number += 1
            spelled[place] = spell(f"{stem}_{number}")
        taken.add(key(spelled[place]))
    return spelled


def names_for(
    where: str, names: Iterable[Hashable], spell: Callable[[str], str] = printable
) -> dict[Hashable, str]:
    """Each name as a format spells it, with a notice of any changes."""
    spelled = respelled(names := list(names), spell)
    report_changes(where, changes(names, spelled))
    return dict(zip(names, spelled, strict=True))


def changes(names: Sequence[Hashable], spelled: Sequence[str]) -> list[str]:
    """Describe each name that had to change."""
    pairs = zip(names, spelled, strict=True)
    return [f"{str(old)!r} is {new}" for old, new in pairs if str(old) != new]


def report_changes(where: str, changed: Sequence[str]) -> None:
    """Tell of the first two changes, in one line."""
    if changed:
        rest = f"; and {len(changed) - 2} more" if len(changed) > 2 else ""
        notify(f"Some names are spelt differently in {where}: {'; '.join(changed[:2])}{rest}.")
