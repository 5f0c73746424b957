"""Finds, from a text file's first lines, what separates its cells and where its table begins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from evobn.data.limits import MOST_LINE_BYTES
from evobn.data.spelling import NUMBER, looks_numeric
from evobn.errors import DataError

SEPARATORS = "\t;|, "
"""Where two fit equally well, the earlier wins: commas and spaces also occur inside cells."""
SAMPLE_ROWS = 100
MATRIX = (
    "This is a matrix of correlations, covariances or distances. evobn needs the rows that it was "
    "worked out from."
)
_SCORE_FILE = re.compile(rf"\s*\d+\s*\n\S+ \d+\s*\n{NUMBER} \d+\s")


@dataclass(frozen=True)
class Dialect:
    """How the cells of a text file are laid out."""

    separator: str
    width: int
    quotes: bool
    title_lines: int = 0
    """Lines above the table."""
    tidy: bool = True
    """Whether rows are plain CSV of one width, with no spaces to align them."""
    unnamed: int | None = None
    """The column that the first row has no cell for, as when R writes row names."""


def records(
    lines: Iterable[str], separator: str, quotes: bool, strict: bool = True, lone: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not a blank line, and the number of the line that it begins on.

    In a `lone` column, `""` is a row with an empty cell.
    """
    if separator == " ":
        lines = (line.strip(" \t\r\n") + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))
    quote = '"' if quotes else None
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )
    number = 1
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and (lone or cells[0].strip())):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(number, str(error)) from None


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row is too empty to be a row of a table that is so wide."""
    filled = sum(bool(cell.strip()) for cell in cells)
    return 2 * filled <= width or cells[0].startswith("#")


def dialect_of(head: str, separator: str | None, quotes: bool, find_titles: bool) -> Dialect:
    """Choose the separator that gives the most rows of one width."""
    samples = {mark: _sample(head, mark, quotes) for mark in separator or SEPARATORS}
    separator = separator or max(samples, key=lambda mark: _merit(mark, *samples[mark]))
    rows = samples[separator][0]
    width = _usual_width(rows)
    if not rows or (width == 1 and len(samples) > 1):
        return Dialect(separator if len(samples) == 1 else ",", 1, quotes, tidy=False)

    start = 0
    while find_titles and len(rows[start][1]) != width and _is_title(rows[start][1], width):
        start += 1
    (line, first), body = rows[start], [cells for _, cells in rows[start + 1 :]]
    unnamed = _unnamed(body) if len(first) == width - 1 else None
    if unnamed is None:
        width = len(first)
    padded = f'{separator} "' in head or (separator == " " and _is_aligned(head))
    return Dialect(separator, width, quotes, line - 1, unnamed is None and not padded, unnamed)


def check_is_table(head: str) -> None:
    """Refuse local scores and the triangle of a matrix, which would pass for one odd column."""
    lines = [re.findall(r"[^\s,;]+", line) for line in head.splitlines()[:12] if line.strip()]
    growth = [len(b) - len(a) for a, b in pairwise(lines[2:])]
    is_triangle = len(growth) > 1 and set(growth) in ({1}, {-1})
    if is_triangle and all(looks_numeric(cell) for cells in lines[2:] for cell in cells[1:]):
        raise DataError(MATRIX)
    if _SCORE_FILE.match(head) and any(growth):
        raise DataError("This is a file of local scores. End its name in .jkl, to use it as one.")


def check_spaces(head: str, is_csv: bool) -> None:
    """Ask if single spaces may lie within cells, as in a lone column of `New York`, `San Diego`."""
    rows = [tuple(line.split()) for line in head.splitlines()[1:SAMPLE_ROWS] if line.strip()]
    if '"' in head or _is_aligned(head) or all(looks_numeric(c) for row in rows for c in row):
        return
    if is_csv or len({row[0] for row in rows}) == len(set(rows)) < len(rows) / 2:
        raise DataError(
            f"{' '.join(rows[0])[:60]!r} could be one cell or several. Give --separator space if "
            "spaces part the cells, and --separator , if there is just one column."
        )


def _sample(head: str, separator: str, quotes: bool) -> tuple[list[tuple[int, list[str]]], bool]:
    """The first rows, and whether their quotes are where this separator would have them."""
    if separator not in head and separator != ",":
        return [], False
    for strict in (True, False):
        rows: list[tuple[int, list[str]]] = []
        try:
            found = records(io.StringIO(head, newline=""), separator, quotes, strict)
            rows.extend(islice(found, SAMPLE_ROWS))
        except csv.Error as error:
            if "expected after" in error.args[1]:
                continue
        return rows, strict
    return [], False


def _usual_width(rows: list[tuple[int, list[str]]]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    # Titles are single cells, and in a short table they can be as many as the rows.
    return max(widths, key=lambda width: (widths[width], width > 1), default=1)


def _merit(
    separator: str, rows: list[tuple[int, list[str]]], well_quoted: bool
) -> tuple[float, ...]:
    width = _usual_width(rows)
    share = sum(len(cells) == width for _, cells in rows) / max(len(rows), 1)
    splits = width > 1 and (separator != " " or share >= 0.9)
    return (splits, well_quoted, separator != " ", share) if splits else (False, width == 1)


def _unnamed(body: list[list[str]]) -> int | None:
    """Which column a header that is one cell short does not name, if that is plain."""
    if all(not cells[-1].strip() for cells in body):
        return len(body[0]) - 1
    labels = [cells[0] for cells in body]
    counted = labels == [str(row) for row in range(1, len(body) + 1)]
    return 0 if counted or len(set(labels)) == len(labels) >= SAMPLE_ROWS // 2 else None


def _is_aligned(head: str) -> bool:
    return head.startswith(" ") or any(gap in head for gap in ("  ", "\n ", " \n", " \r"))
