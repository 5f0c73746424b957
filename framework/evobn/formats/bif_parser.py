"""Reading BIF, in the dialects of JavaBayes, R bnlearn, pgmpy and pyAgrum."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from evobn.data.variable import Variable
from evobn.errors import FileError, listed, unknown
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.graphs.dag import Dag, topological_order

MOST_NETWORK_CELLS = 4 * MOST_TABLE_CELLS
ROUNDING = 0.0101
"""How far a row's sum may be from 1: three times 0.33 passes."""

_QUOTED = r'"[^"\n]*+"'
# A property is skipped like a comment, because its text is free: it may hold the // of an address.
_IGNORED = re.compile(
    rf'({_QUOTED})|//[^\n]*+|/\*.*?(?:\*/|\Z)|^[ \t]*+property\s(?:{_QUOTED}|[^;"\n])*+;',
    re.DOTALL | re.MULTILINE,
)
_WORD = re.compile(rf'{_QUOTED}|[^\s,"]+')
_ITEM = re.compile(rf'(?:{_QUOTED}|[^,"])++')
_SPACE = re.compile(r"\s*+")

_KEYWORD = re.compile(r"(network|variable|probability)\b|\Z")
_TITLE = re.compile(rf'((?:{_QUOTED}|[^{{}};"])*+)\{{')
_TYPE = re.compile(
    rf'type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{((?:{_QUOTED}|[^{{}};"])*+)\}}\s*+;?'
)
_SIDE = rf'((?:{_QUOTED}|[^|{{}};"])*+)'
_FAMILY = re.compile(rf"\({_SIDE}(?:\|{_SIDE})?\{{")
_ROW = re.compile(rf'(?:(table|default)\b|\(((?:{_QUOTED}|[^;{{}}"])*)\))([^;{{}}()]*+);')
_PROPERTY = re.compile(rf'property\s(?:{_QUOTED}|[^;"])*+;')
_END = re.compile(r"\}\s*+;?")
_GRAMMAR = {
    "network": (_PROPERTY, "a property"),
    "variable": (_TYPE, "'type discrete [ n ] { states };'"),
    "probability": (_ROW, "a row of probabilities that ends in ';'"),
}
"""The statements in each kind of block."""

Contents = tuple[tuple[Variable, ...], Dag, tuple[np.ndarray, ...]]


class _Block(NamedTuple):
    """What stands before the braces, and the statements in them other than properties."""

    header: re.Match[str]
    statements: list[re.Match[str]]


class _Fault(Exception):
    """A message, and the match or the place in the text that it is about."""

    def __init__(self, where: re.Match[str] | int, message: str) -> None:
        super().__init__(message)
        self.place = where.start() if isinstance(where, re.Match) else where


def parse_bif(text: str, source: str = "BIF") -> Contents:
    """The variables, graph and tables in `text`. Errors name `source` and the line."""
    text = _IGNORED.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    try:
        blocks = _blocks(text)
        if not (declared := _declared(blocks["variable"])):
            raise FileError(f"{source} declares no variable.")
        families = _families(blocks["probability"], declared)
        numbers, parents, tables = {name: v for v, name in enumerate(declared)}, [], []
        for name, declaration in zip(declared, blocks["variable"], strict=True):
            if name not in families:
                raise _Fault(declaration.header, f"{name!r} has no probability block.")
            block, (child, *given) = families[name]
            parents.append(tuple(numbers[str(parent.name)] for parent in given))
            tables.append(_in_order(_table(block, child, given), given, parents[-1]))
    except _Fault as fault:
        line = text.count("\n", 0, fault.place) + 1
        raise FileError(f"{source}, line {line}: {fault}") from None
    topological_order(parents, list(declared), f"The arcs of {source}")
    return tuple(declared.values()), Dag(tuple(parents)), tuple(tables)


def _blocks(text: str) -> dict[str, list[_Block]]:
    """The blocks of each kind. The text is scanned by one pattern at a time."""
    place = 0

    def expect(what: str, *patterns: re.Pattern[str]) -> re.Match[str]:
        nonlocal place
        place = space.end() if (space := _SPACE.match(text, place)) else place
        for pattern in patterns:
            if match := pattern.match(text, place):
                place = match.end()
                return match
        instead = text[place : place + 40].partition("\n")[0]
        raise _Fault(place, f"Expected {what}, not {repr(instead) if instead else 'the end'}.")

    blocks: dict[str, list[_Block]] = {keyword: [] for keyword in _GRAMMAR}
    while keyword := expect("'variable' or 'probability'", _KEYWORD)[1]:
        if keyword == "probability":
            block = _Block(expect("'( child | parents ) {'", _FAMILY), [])
        else:
            block = _Block(expect("a name and '{'", _TITLE), [])
        statement, what = _GRAMMAR[keyword]
        while (match := expect(f"{what} or '}}'", _END, _PROPERTY, statement)).re is not _END:
            if match.re is not _PROPERTY:
                block.statements.append(match)
        blocks[keyword].append(block)
    return blocks


def _declared(blocks: list[_Block]) -> dict[str, Variable]:
    variables = {}
    for header, types in blocks:
        if (name := _unquoted(header[1])) in variables:
            raise _Fault(header, f"The variable {name!r} is declared twice.")
        if len(types) != 1:
            raise _Fault(header, f"{name!r} needs one 'type', and has {len(types)}.")
        states = _names(types[0][2], count := int(types[0][1]))
        if len(states) != count or not states:
            raise _Fault(types[0], f"{name!r} declares {count} states, and lists {len(states)}.")
        if repeated := [state for state, times in Counter(states).items() if times > 1]:
            raise _Fault(types[0], f"{name!r} repeats the state {listed(repeated)}.")
        variables[name] = Variable(name, tuple(states))
    return variables


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if re.fullmatch(_QUOTED, name) else name


def _names(text: str, count: int | None = None) -> list[str]:
    """Split at commas, which lets a name hold spaces, or at spaces too if that gives too few."""
    names = [name.strip() for name in text.split(",")]
    if '"' not in text and len(names) == count and all(names):
        return names
    return [_unquoted(word) for word in _WORD.findall(text)]


def _families(
    blocks: list[_Block], declared: dict[str, Variable]
) -> dict[str, tuple[_Block, list[Variable]]]:
    """Each child's block and its family: itself, and then its parents as the file orders them."""
    families, cells = {}, 0
    for block in blocks:
        inside = ",".join(side for side in block.header.groups() if side).rstrip()
        if not inside.endswith(")"):
            raise _Fault(block.header, "Expected ')' before '{'.")
        names = []
        for item in _ITEM.findall(inside[:-1]):
            names += [_unquoted(item)] if _unquoted(item) in declared else _names(item)
        for name in (name for name in names if name not in declared):
            raise _Fault(block.header, unknown("variable", name, declared))
        if not names or len(set(names)) < len(names):
            raise _Fault(block.header, "Name the child, and each parent, once.")
        if (child := names[0]) in families:
            raise _Fault(block.header, f"{child!r} has a second probability block.")
        families[child] = block, [declared[name] for name in names]
        size = prod(len(declared[name].states) for name in names)
        cells += size
        if size > MOST_TABLE_CELLS or cells > MOST_NETWORK_CELLS:
            raise _Fault(
                block.header,
                f"The table of {child!r}, with {len(names) - 1} parents, is too large. The limits "
                f"are {MOST_TABLE_CELLS:,} cells a table and {MOST_NETWORK_CELLS:,} a network.",
            )
    return families


def _in_order(table: np.ndarray, parents: list[Variable], numbers: Sequence[int]) -> np.ndarray:
    """The table with its parents in the order of their numbers."""
    # Parents of one state have no effect on the layout, and NumPy allows only 64 axes.
    sizes = {v: len(p.states) for v, p in zip(numbers, parents, strict=True) if len(p.states) > 1}
    cube = table.reshape(*sizes.values(), -1)
    return cube.transpose(*np.argsort(list(sizes)), -1).reshape(table.shape)


def _table(block: _Block, child: Variable, parents: list[Variable]) -> np.ndarray:
    """The block's table, with the last of `parents` varying fastest."""
    codes = {p.name: {state: code for code, state in enumerate(p.states)} for p in parents}
    height, width = prod(map(len, codes.values())), len(child.states)
    table = np.zeros((height, width))
    places = np.zeros(height, dtype=np.int64)  # where each row was given, or 0
    defaults = [row for row in block.statements if row[1] == "default"]
    if len(defaults) > 1:
        raise _Fault(defaults[1], f"{child.name!r} has a second default row.")
    at: int | slice | np.ndarray
    for row in [*(row for row in block.statements if row[1] != "default"), *defaults]:
        if row[1] == "table":
            at = slice(None)
            table[at] = np.reshape(_numbers(row, table.size), (width, height)).T
        else:
            at = places == 0 if row[1] == "default" else _configuration(row, codes)
            table[at] = _numbers(row, width)
        if places[at].any():
            raise _Fault(row, f"A row of {child.name!r} is given a second time.")
        places[at] = row.start()
    if not places.all():
        missing = f"{np.sum(places == 0)} of its {height} rows"
        raise _Fault(block.header, f"The table of {child.name!r} lacks {missing}.")
    sums = table.clip(-1, 2).sum(axis=1)
    if len(wrong := np.flatnonzero(~(abs(sums - 1) <= ROUNDING) | (table < 0).any(axis=1))):
        rule = f"The probabilities of {child.name!r} must be from 0 to 1 and sum to 1"
        raise _Fault(places[wrong[0]], f"{rule}, not {listed(table[wrong[0]].tolist())}.")
    # Rows that are right but for the last bit stay as written, so that they survive a round trip.
    return table / np.where(abs(sums - 1) < 1e-12, 1, sums)[:, None]


def _configuration(row: re.Match[str], codes: dict[Hashable, dict[str, int]]) -> int:
    """The number of a row of the table, from the codes of each parent's states."""
    states, index = _names(row[2], len(codes)), 0
    if len(states) != len(codes):
        raise _Fault(row, f"Expected {len(codes)} states, not {len(states)}.")
    for (parent, known), state in zip(codes.items(), states, strict=True):
        if state not in known:
            raise _Fault(row, unknown(f"{parent!r} state", state, known))
        index = index * len(known) + known[state]
    return index


def _numbers(row: re.Match[str], count: int) -> list[float]:
    words = row[3].replace(",", " ").split()
    if len(words) != count:
        raise _Fault(row, f"Expected {count} probabilities, not {len(words)}.")
    try:
        return list(map(float, words))
    except ValueError:
        raise _Fault(row, f"Expected only numbers, not {listed(words)}.") from None
