"""Finds, from a text file's first lines, what separates its cells and where its table begins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from evobn.data.limits import MOST_LINE_BYTES
from evobn.data.options import TableOptions
from evobn.data.spelling import NUMBER, looks_numeric
from evobn.errors import DataError

SEPARATORS = "\t;|, "
"""Where two fit equally well, the earlier wins: commas and spaces also occur inside cells."""
SAMPLE_ROWS, HEAD_LINES, HEAD_CHARACTERS = 100, 12, 1 << 16
MATRIX = (
    "This is a matrix of correlations, covariances or distances. evobn needs the rows that it was "
    "worked out from."
)
_SCORE_FILE = re.compile(rf"\s*\d+\s*\n\S+ \d+\s*\n{NUMBER} \d+\s")

Record = tuple[int, list[str]]
"""The number of the line that a row begins on, and its cells."""


@dataclass(frozen=True)
class Dialect:
    """How the cells of a text file are laid out."""

    separator: str
    quotes: bool
    width: int = 0
    first_line: int = 1
    """The number of the line that the table begins on."""
    is_tidy: bool = False
    """Whether rows are plain CSV of one width, with no spaces to align them."""
    unnamed: int | None = None
    """The column that the first row has no cell for, as when R writes row names."""

    def records(self, lines: Iterable[str], strict: bool = True) -> Iterator[Record]:
        """Each row that is not a blank line. In a lone column, `""` is a row with an empty cell."""
        if self.separator == " ":
            lines = (line.strip(" \t\r\n") + "\n" for line in lines)
        csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))
        quote, number = '"' if self.quotes else None, self.first_line
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=quote, skipinitialspace=True, strict=strict
        )
        try:
            for cells in reader:
                if len(cells) > 1 or (cells and (self.width == 1 or cells[0].strip())):
                    yield number, cells
                number = self.first_line + reader.line_num
        except csv.Error as error:
            raise csv.Error(number, str(error)) from None

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Rows of the table's width. Empty cells at the end may be too many."""
        width, mark = self.width, self.separator
        for index, (line, cells) in enumerate(self.records(lines)):
            if index == 0 and self.unnamed is not None:
                cells.insert(self.unnamed, "")
            if len(cells) == width:
                yield cells
            elif len(cells) > width > 1 and not "".join(cells[width:]).strip():
                yield cells[:width]
            elif width == 1 or "".join(cells).strip():
                raise DataError(
                    f"Line {line} has {len(cells)} cell{'s' * (len(cells) > 1)} where the table "
                    f"has {width}: {mark.join(cells)[:60]!r}. Mend or remove that line. If "
                    f"{mark!r} is not the separator, or the table begins further down, give "
                    "--separator or --skip-rows."
                )


def dialect_of(lines: Iterator[str], options: TableOptions, is_csv: bool) -> Dialect:
    """Choose the separator that gives the most rows of one width."""
    head, quotes = "".join(islice(lines, HEAD_LINES)), options.quotes is not False
    _refuse_lookalikes(head)
    while len(head) < HEAD_CHARACTERS and (line := next(lines, "")):
        head += line
    marks = options.separator or [mark for mark in SEPARATORS if mark in head or mark == ","]
    blank = Dialect(options.separator or ",", quotes, first_line=1 + (options.skip_rows or 0))
    samples = (_sample(head, replace(blank, separator=mark)) for mark in marks)
    _, separator, rows, width = max(samples, key=lambda sample: sample[0])
    if not rows or (width == 1 and not options.separator):
        return replace(blank, width=1)

    while options.skip_rows is None and _is_title(rows[0][1], width):
        del rows[0]
    (first_line, first), body = rows[0], [cells for _, cells in rows[1:]]
    unnamed = _unnamed(body) if len(first) == width - 1 else None
    is_padded = f'{separator} "' in head or (separator == " " and _is_aligned(head))
    is_bare = first_line == blank.first_line and not (options.separator or is_padded or '"' in head)
    if separator == " " and is_bare:
        _check_spaces([tuple(cells) for cells in body], is_csv)
    width, is_tidy = len(first) + (unnamed is not None), unnamed is None and not is_padded
    return Dialect(separator, quotes, width, first_line, is_tidy, unnamed)


def _sample(head: str, dialect: Dialect) -> tuple[tuple[float, ...], str, list[Record], int]:
    """The merit of a separator, and then itself, its first rows and their usual width."""
    for is_well_quoted in (True, False):
        rows: list[Record] = []
        try:
            every = dialect.records(io.StringIO(head, newline=""), strict=is_well_quoted)
            rows.extend(islice(every, SAMPLE_ROWS))
        except csv.Error as error:
            if "expected after" in error.args[1]:
                continue
        break
    mark, widths = dialect.separator, Counter(len(cells) for _, cells in rows)
    # Titles are single cells, and in a short table they can be as many as the rows.
    width = max(widths, key=lambda width: (widths[width], width > 1), default=1)
    share = widths[width] / max(len(rows), 1)
    splits = width > 1 and (mark != " " or share >= 0.9)
    merit = (True, is_well_quoted, mark != " ", share) if splits else (False, width == 1)
    return merit, mark, rows, width


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row is too empty to be a row of a table that is so wide."""
    filled = sum(bool(cell.strip()) for cell in cells)
    return len(cells) != width and (2 * filled <= width or cells[0].startswith("#"))


def _refuse_lookalikes(head: str) -> None:
    """Local scores and the triangle of a matrix would pass for one odd column."""
    lines = [re.findall(r"[^\s,;]+", line) for line in head.splitlines() if line.strip()]
    growth = [len(b) - len(a) for a, b in pairwise(lines[2:])]
    is_triangle = len(growth) > 1 and set(growth) in ({1}, {-1})
    if is_triangle and all(looks_numeric(cell) for cells in lines[2:] for cell in cells[1:]):
        raise DataError(MATRIX)
    if _SCORE_FILE.match(head) and any(growth):
        raise DataError("This is a file of local scores. End its name in .jkl, to use it as one.")


def _check_spaces(rows: list[tuple[str, ...]], is_csv: bool) -> None:
    """Ask if single spaces may lie within cells, as in a lone column of `New York`, `San Diego`."""
    is_phrases = is_csv or len({row[0] for row in rows}) == len(set(rows)) < len(rows) / 2
    if is_phrases and not all(looks_numeric(cell) for row in rows for cell in row):
        raise DataError(
            f"{' '.join(rows[0])[:60]!r} could be one cell or several. Give --separator space if "
            "spaces part the cells, and --separator , if there is just one column."
        )


def _unnamed(body: list[list[str]]) -> int | None:
    """Which column a header that is one cell short does not name, if that is plain."""
    if all(not cells[-1].strip() for cells in body):
        return len(body[0]) - 1
    labels = [cells[0] for cells in body]
    counted = labels == [str(row) for row in range(1, len(body) + 1)]
    return 0 if counted or len(set(labels)) == len(labels) >= SAMPLE_ROWS // 2 else None


def _is_aligned(head: str) -> bool:
    return head.startswith(" ") or any(gap in head for gap in ("  ", "\n ", " \n", " \r"))
