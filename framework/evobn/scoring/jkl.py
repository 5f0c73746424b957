"""The text of a `.jkl` file of local scores.

It gives the number of variables; then, for each, its name and its number of sets; then a line for
each set: the score, the number of parents, and their names.
"""

from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evobn.errors import FileError, notify
from evobn.files import PathLike, read_text
from evobn.scoring.lists import Entries, fingerprints
from evobn.scoring.neighbourhoods import Sets
from evobn.statistics.queries import NOBODY

COUNT, SCORE = r"^[0-9]{1,9}$", r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


class _Lines:
    """The words of a file's lines, end to end. Empty lines and comments are left out."""

    def __init__(self, path: PathLike) -> None:
        text = pa.array([read_text(Path(path).expanduser())], pa.large_string())
        lines = pc.utf8_trim_whitespace(pc.split_pattern(text, "\n").flatten())
        is_used = pc.invert(pc.match_substring_regex(lines, "^(#|$)"))
        self._path, self._lines = path, lines.filter(is_used)
        self._numbers = np.flatnonzero(is_used) + 1
        split = pc.utf8_split_whitespace(self._lines)
        self.words, self.starts = split.values, split.offsets.to_numpy()
        self.widths = np.diff(self.starts)

    def error(self, line: int, problem: str) -> FileError:
        if not len(self._lines):
            return FileError(f"{self._path} is empty, and line 1 must count the variables.")
        text = self._lines[int(line)].as_py()
        return FileError(f"{self._path}, line {self._numbers[line]} ({text!r:.50}): {problem}.")

    def refuse(self, lines: np.ndarray, is_wrong: np.ndarray, problem: str) -> None:
        if is_wrong.any():
            raise self.error(lines[is_wrong.argmax()], problem)

    def count(self, line: int, width: int, expected: str) -> int:
        """The number, from 1, that ends a line of so many words."""
        is_whole = line < len(self.widths) and self.widths[line] == width
        last = self.words[self.starts[line + 1] - 1].as_py() if is_whole else ""
        if not (last.isdecimal() and len(last) < 10 and int(last)):
            raise self.error(line, f"expected {expected}")
        return int(last)

    def numbers(self, lines: np.ndarray, slot: int, pattern: str, problem: str) -> np.ndarray:
        words = self.words.take(self.starts[lines] + slot)
        self.refuse(lines, ~np.asarray(pc.match_substring_regex(words, pattern), bool), problem)
        return np.asarray(words.cast(pa.float64()))


def read_jkl(path: PathLike) -> tuple[tuple[str, ...], Entries]:
    """The variables' names, and their sets, numbered in the order of the file."""
    lines = _Lines(path)
    headers = _headers(lines)
    names, starts = tuple(headers), np.array(list(headers.values()))
    rows = np.delete(np.arange(len(lines.widths)), [0, *starts])
    owners, sizes = np.searchsorted(starts, rows) - 1, lines.widths[rows] - 2

    shape = "expected a score, a number of parents, and that many names"
    lines.refuse(rows, sizes < 0, shape)
    scores = lines.numbers(rows, 0, SCORE, "expected a score first")
    lines.refuse(rows, np.abs(scores) > 1e100, "the score is too large")
    lines.refuse(rows, lines.numbers(rows, 1, COUNT, shape) != sizes, shape)
    lines.refuse(rows, sizes >= len(names), "there are not so many other variables")

    is_filled = np.arange(sizes.max()) < sizes[:, None]
    members, slots = np.nonzero(is_filled)
    named = pc.index_in(lines.words.take(lines.starts[rows[members]] + 2 + slots), pa.array(names))
    parents = np.full(is_filled.shape, NOBODY)
    parents[is_filled] = numbers = np.asarray(named.fill_null(NOBODY))
    lines.refuse(rows[members], numbers == NOBODY, "a parent is none of the file's variables")
    lines.refuse(rows[members], numbers == owners[members], "a variable is its own parent")
    sets = Sets.of(owners, parents)
    lines.refuse(rows, (sets.parents >= 0).sum(axis=1) < sizes, "a parent is named twice")
    lines.refuse(rows, pd.Index(fingerprints(*sets)).duplicated(), "this set is listed twice")
    return names, Entries(*sets, scores)


def _headers(lines: _Lines) -> dict[str, int]:
    """The line at which each variable begins."""
    headers: dict[str, int] = {}
    line, end = 1, len(lines.widths)
    for _ in range(size := lines.count(0, 1, "the number of variables")):
        if line == end:
            raise lines.error(0, f"the file ends after {len(headers)} of these {size} variables")
        sets = lines.count(line, 2, "a variable's name, and its number of sets, from 1")
        if headers.setdefault(lines.words[lines.starts[line]].as_py(), line) != line:
            raise lines.error(line, "this variable is listed twice")
        if line + sets >= end:
            raise lines.error(line, f"the file ends after {end - line - 1} of these {sets} sets")
        line += 1 + sets
    if line < end:
        raise lines.error(line, f"the file goes on after its {size} variables")
    return headers


def jkl_text(names: Iterable[Hashable], entries: Entries) -> str:
    """Each variable's sets, best first, with scores that read back exactly."""
    words = _as_words([str(name) for name in names])
    entries = entries.part(np.lexsort((-entries.scores, entries.owners)))
    blocks: list[list[str]] = [[] for _ in words]
    for child, parents, score in zip(*(column.tolist() for column in entries), strict=True):
        named = [words[parent] for parent in parents if parent >= 0]
        blocks[child].append(" ".join([repr(score), str(len(named)), *named]) + "\n")
    return f"{len(words)}\n" + "".join(
        f"{word} {len(block)}\n{''.join(block)}" for word, block in zip(words, blocks, strict=True)
    )


def _as_words(names: list[str]) -> list[str]:
    words = ["_".join(name.replace("#", "_").split()) for name in names]
    if len(set(words) - {""}) < len(names):
        raise FileError("As single words, these names are not distinct. Save them numbered.")
    if words != names:
        notify("A name in a .jkl file is one word, so its spaces and any # are written as _.")
    return words
