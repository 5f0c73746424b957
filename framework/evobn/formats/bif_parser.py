"""Reading BIF, in the dialects of JavaBayes, R bnlearn, pgmpy and pyAgrum."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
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

_BLOCK = re.compile(r"(network|variable|probability)\b|\Z")
_TITLE = re.compile(rf'((?:{_QUOTED}|[^{{}};"])*+)\{{')
_TYPE = re.compile(
    rf'type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{((?:{_QUOTED}|[^{{}};"])*+)\}}\s*+;?'
)
_SIDE = rf'((?:{_QUOTED}|[^|{{}};"])*+)'
_FAMILY = re.compile(rf"\({_SIDE}(?:\|{_SIDE})?\{{")
_ROW = re.compile(rf'(?:(table|default)\b|\(((?:{_QUOTED}|[^;{{}}"])*)\))([^;{{}}()]*+);')
_END = re.compile(rf'(\}})\s*+;?|property\s(?:{_QUOTED}|[^;"])*+;')


Contents = tuple[tuple[Variable, ...], Dag, tuple[np.ndarray, ...]]


def parse_bif(text: str, source: str = "BIF") -> Contents:
    """The variables, graph and tables in `text`. Errors name `source` and the line."""
    scanner = _Scanner(text, source)
    declared: dict[str, _Declaration] = {}
    blocks: list[_Block] = []
    while keyword := scanner.expect(_BLOCK, "'variable' or 'probability'")[1]:
        if keyword == "probability":
            blocks.append(_probability_block(scanner))
            continue
        title = scanner.expect(_TITLE, "a name and '{'")
        if keyword == "network":
            for _ in scanner.statements(_END, "a property"):
                pass
            continue
        name = _unquoted(title[1])
        if name in declared:
            raise scanner.error(title.start(), f"The variable {name!r} is declared twice.")
        states = _states(scanner, name, title.start())
        declared[name] = _Declaration(Variable(name, states), len(declared), title.start())
    if not declared:
        raise FileError(f"{source} declares no variable.")
    return _assembled(scanner, declared, blocks)


class _Scanner:
    """A place in the text, which moves on by one pattern at a time."""

    def __init__(self, text: str, source: str) -> None:
        self.text = _IGNORED.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
        self.source = source
        self.place = 0

    def accept(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if space := _SPACE.match(self.text, self.place):
            self.place = space.end()
        if match := pattern.match(self.text, self.place):
            self.place = match.end()
        return match

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if match := self.accept(pattern):
            return match
        instead = self.text[self.place : self.place + 40].partition("\n")[0]
        raise self.error(
            self.place, f"Expected {what}, not {repr(instead) if instead else 'the end'}."
        )

    def statements(self, pattern: re.Pattern[str], what: str) -> Iterator[re.Match[str]]:
        """Each statement up to the block's closing brace, without the properties."""
        while True:
            if not (end := self.accept(_END)):
                yield self.expect(pattern, f"{what} or '}}'")
            elif end[1]:
                return

    def error(self, place: int, message: str) -> FileError:
        line = self.text.count("\n", 0, place) + 1
        return FileError(f"{self.source}, line {line}: {message}")


class _Declaration(NamedTuple):
    variable: Variable
    number: int
    place: int


class _Block(NamedTuple):
    """A probability block, kept unread until every variable is declared."""

    header: re.Match[str]
    rows: list[re.Match[str]]


def _probability_block(scanner: _Scanner) -> _Block:
    header = scanner.expect(_FAMILY, "'( child | parents ) {'")
    return _Block(header, list(scanner.statements(_ROW, "a row of probabilities that ends in ';'")))


def _states(scanner: _Scanner, name: str, place: int) -> tuple[str, ...]:
    types = list(scanner.statements(_TYPE, "'type discrete [ n ] { states };'"))
    if len(types) != 1:
        raise scanner.error(place, f"{name!r} needs one 'type', and has {len(types)}.")
    count, place = int(types[0][1]), types[0].start()
    states = _names(types[0][2], count)
    if len(states) != count or not states:
        raise scanner.error(place, f"{name!r} declares {count} states, and lists {len(states)}.")
    if repeated := [state for state, times in Counter(states).items() if times > 1]:
        raise scanner.error(place, f"{name!r} repeats the state {listed(repeated)}.")
    return tuple(states)


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if re.fullmatch(_QUOTED, name) else name


def _names(text: str, count: int | None = None) -> list[str]:
    """Split at commas, which lets a name hold spaces, or at spaces too if that gives too few."""
    if '"' not in text:
        names = [name.strip() for name in text.split(",")]
        if len(names) == count and all(names):
            return names
    return [_unquoted(word) for word in _WORD.findall(text)]


def _family(scanner: _Scanner, block: _Block, declared: dict[str, _Declaration]) -> list[str]:
    """The child, and then its parents as the file orders them."""
    inside = ",".join(side for side in block.header.groups() if side).rstrip()
    if not inside.endswith(")"):
        raise scanner.error(block.header.start(), "Expected ')' before '{'.")
    family = []
    for item in _ITEM.findall(inside[:-1]):
        family += [_unquoted(item)] if _unquoted(item) in declared else _names(item)
    for name in family:
        if name not in declared:
            raise scanner.error(block.header.start(), unknown("variable", name, declared))
    if not family or len(set(family)) < len(family):
        raise scanner.error(block.header.start(), "Name the child, and each parent, once.")
    return family


def _assembled(
    scanner: _Scanner, declared: dict[str, _Declaration], blocks: list[_Block]
) -> Contents:
    families: dict[str, tuple[_Block, list[_Declaration]]] = {}
    cells = 0
    for block in blocks:
        child, *_ = names = _family(scanner, block, declared)
        if child in families:
            raise scanner.error(block.header.start(), f"{child!r} has a second probability block.")
        families[child] = block, [declared[name] for name in names]
        size = prod(len(declared[name].variable.states) for name in names)
        cells += size
        if size > MOST_TABLE_CELLS or cells > MOST_NETWORK_CELLS:
            raise scanner.error(
                block.header.start(),
                f"The table of {child!r}, with {len(names) - 1} parents, is too large. The limits "
                f"are {MOST_TABLE_CELLS:,} cells a table and {MOST_NETWORK_CELLS:,} a network.",
            )
    parents, tables = [], []
    for name, declaration in declared.items():
        if name not in families:
            raise scanner.error(declaration.place, f"{name!r} has no probability block.")
        block, (_, *listed_parents) = families[name]
        table = _table(scanner, block, declaration.variable, [p.variable for p in listed_parents])
        # Parents of one state have no effect on the layout, and NumPy allows only 64 axes.
        varying = [parent for parent in listed_parents if len(parent.variable.states) > 1]
        cube = table.reshape(*(len(parent.variable.states) for parent in varying), -1)
        ascending = np.argsort([parent.number for parent in varying])
        tables.append(cube.transpose(*ascending, -1).reshape(table.shape))
        parents.append(tuple(parent.number for parent in listed_parents))
    topological_order(parents, list(declared), f"The arcs of {scanner.source}")
    variables = tuple(declaration.variable for declaration in declared.values())
    return variables, Dag(tuple(parents)), tuple(tables)


def _table(
    scanner: _Scanner, block: _Block, child: Variable, parents: Sequence[Variable]
) -> np.ndarray:
    """The block's table, with the last of `parents` varying fastest."""
    codes = [{state: code for code, state in enumerate(parent.states)} for parent in parents]
    height, width = prod(map(len, codes)), len(child.states)
    table = np.zeros((height, width))
    places = np.zeros(height, dtype=np.int64)  # where each row was given, or 0
    defaults = [row for row in block.rows if row[1] == "default"]
    if len(defaults) > 1:
        raise scanner.error(defaults[1].start(), f"{child.name!r} has a second default row.")
    at: int | slice | np.ndarray
    for row in [*(row for row in block.rows if row[1] != "default"), *defaults]:
        if row[1] == "default":
            at = places == 0
            table[at] = _numbers(scanner, row, width)
        elif row[1] == "table":
            at = slice(None)
            table[at] = np.reshape(_numbers(scanner, row, table.size), (width, height)).T
        else:
            at = _configuration(scanner, row, parents, codes)
            table[at] = _numbers(scanner, row, width)
        if places[at].any():
            raise scanner.error(row.start(), f"A row of {child.name!r} is given a second time.")
        places[at] = row.start()
    if not places.all():
        missing = f"{np.sum(places == 0)} of its {height} rows"
        raise scanner.error(block.header.start(), f"The table of {child.name!r} lacks {missing}.")
    sums = table.clip(-1, 2).sum(axis=1)
    if len(wrong := np.flatnonzero(~(abs(sums - 1) <= ROUNDING) | (table < 0).any(axis=1))):
        raise scanner.error(
            places[wrong[0]],
            f"The probabilities of {child.name!r} must be from 0 to 1 and sum to 1, "
            f"not {listed(table[wrong[0]].tolist())}.",
        )
    # Rows that are right but for the last bit stay as written, so that they survive a round trip.
    return table / np.where(abs(sums - 1) < 1e-12, 1, sums)[:, None]


def _configuration(
    scanner: _Scanner, row: re.Match[str], parents: Sequence[Variable], codes: list[dict[str, int]]
) -> int:
    states = _names(row[2], len(parents))
    if len(states) != len(parents):
        raise scanner.error(row.start(), f"Expected {len(parents)} states, not {len(states)}.")
    index = 0
    for parent, known, state in zip(parents, codes, states, strict=True):
        if state not in known:
            raise scanner.error(row.start(), unknown(f"{parent.name!r} state", state, known))
        index = index * len(known) + known[state]
    return index


def _numbers(scanner: _Scanner, row: re.Match[str], count: int) -> list[float]:
    words = row[3].replace(",", " ").split()
    if len(words) != count:
        raise scanner.error(row.start(), f"Expected {count} probabilities, not {len(words)}.")
    try:
        return list(map(float, words))
    except ValueError:
        raise scanner.error(row.start(), f"Expected only numbers, not {listed(words)}.") from None
