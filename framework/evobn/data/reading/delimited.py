"""Reads CSV and its relatives, compressed or not, into a grid of text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from evobn.data import limits
from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.reading.dialect import Dialect, dialect_of
from evobn.data.spelling import looks_numeric
from evobn.errors import DataError, FileError

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STANDARD_INPUT = Path("-")
FEW_LINES = 4
CHUNK_CHARACTERS = BATCH_CELLS = 1 << 20
LARGE_BYTES = 1 << 28
_LINE_BREAK = re.compile(r"[\r\n]+")
_ESCAPED_QUOTE = b'\\"'
_TEXT = pa.dictionary(pa.int32(), pa.string())


def read_delimited(path: Path, options: TableOptions) -> Table:
    """Read every row of the table, the header too."""
    try:
        content, lines = _utf8_content(path, options.encoding)
    except LookupError:
        raise FileError(f"There is no text encoding called {options.encoding!r}.") from None
    except UnicodeError:
        raise FileError(
            f"{path} is not {options.encoding.upper()} text. Save it as UTF-8, or name its "
            "encoding (--encoding cp1252, --encoding utf-16)."
        ) from None
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise FileError(f"{path} is damaged or cut short: {error}.") from None
    skipped = len(_drop_lines(content, options.skip_rows or 0))
    dialect = dialect_of(_lines(content), options, is_csv=".csv" in path.name.lower())
    limits.check_shape(lines - 1, dialect.width)
    titles = _drop_lines(content, dialect.first_line - 1 - skipped)
    columns = _tidy_columns(content, dialect) if dialect.is_tidy else None
    if columns is None:
        columns = _loose_columns(content, dialect)
        if options.quotes is None and _swallows_rows(columns, dialect.separator):
            rows = dialect.records(_lines(content))
            line = next(line for line, cells in rows if _has_line_break(cells))
            raise DataError(
                f"Line {line} opens a quote that takes in lines that look like rows. If they are "
                "rows, give --no-quotes (quotes=False). If they are one cell, give --quotes."
            )
    return Table(columns, True, dialect.separator, titles=list(filter(None, titles)))


def _utf8_content(path: Path, encoding: str) -> tuple[bytearray, int]:
    """The file's bytes and its number of lines."""
    content, lines = bytearray(), 0
    for chunk, breaks in _chunks(path, encoding):
        if len(content) <= LARGE_BYTES < len(content) + len(chunk):
            # Go through it once without keeping it, so that a refusal takes little memory.
            deque(_chunks(path, encoding), maxlen=0)
        content += chunk
        lines += breaks
        if 0 in chunk:
            line = content.count(b"\n", 0, content.index(0)) + 1
            raise FileError(
                f"Line {line} of {path} holds a zero byte. The file is damaged, or is not "
                f"{encoding.upper()} text (--encoding names another)."
            )
    return content, lines


def _chunks(path: Path, encoding: str) -> Iterator[tuple[bytes, int]]:
    """Some whole lines at a time, and how many, until a limit is passed."""
    source = io.BytesIO(_piped(sys.stdin.buffer)) if path == STANDARD_INPUT else path.open("rb")
    size, lines, unpack = 0, 0, OPENERS.get(path.suffix.lower(), io.BufferedReader)
    with source, io.TextIOWrapper(unpack(source), encoding, newline="") as file:
        while text := file.read(CHUNK_CHARACTERS):
            start_of_line = max(map(text.rfind, "\r\n")) + 1
            text += file.readline(limits.MOST_LINE_BYTES)
            if len(text) - start_of_line > limits.MOST_LINE_BYTES:
                raise DataError(f"A line is over the limit of {limits.MOST_LINE_BYTES / 1e6:g} MB.")
            # Joined files have a byte-order mark each.
            chunk = text.removeprefix("\ufeff").replace("\n\ufeff", "\n").encode()
            breaks = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            size, lines = size + len(chunk), lines + breaks
            limits.check_shape(lines - 1, 1)
            limits.check_bytes(size, limits.MOST_FILE_BYTES)
            yield chunk, breaks


@lru_cache(maxsize=1)  # a command may read its table twice, and a pipe gives it once
def _piped(stream: IO[bytes]) -> bytes:
    return stream.read()


def _lines(content: bytearray) -> Iterator[str]:
    return io.TextIOWrapper(pa.BufferReader(content), "utf-8", newline="")


def _drop_lines(content: bytearray, count: int) -> list[str]:
    dropped = list(islice(_lines(content), count))
    del content[: len("".join(dropped).encode())]
    return [line.strip() for line in dropped]


def _tidy_columns(content: bytearray, dialect: Dialect) -> list[Column] | None:
    """Parse on all cores. Give up on anything that needs a closer look, or a line number."""
    names = [str(index) for index in range(dialect.width)]
    quoted = dialect.quotes and b'"' in content
    if quoted and b"\\" in content and _ESCAPED_QUOTE in content:
        return None  # Arrow would take it for the end of the cell, and read on
    # A block costs a little for each column, so wide tables get large ones.
    block = max(1 << 22, dialect.width << 14)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, quote_char=quoted and '"', newlines_in_values=quoted
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = list(map(_column, table.columns))
    # A line break in a cell may come from a quote that was never closed.
    return None if quoted and any(_has_line_break(c.texts) for c in columns) else columns


def _has_line_break(cells: list[str]) -> bool:
    joined = "".join(cells)
    return "\n" in joined or "\r" in joined


def _swallows_rows(columns: list[Column], mark: str) -> bool:
    """Whether most lines of the cells that span lines would be whole rows, but for the quotes."""
    spanning = [
        (place, cell)
        for place, column in enumerate(columns)
        if _has_line_break(column.texts)
        for cell in filter(_LINE_BREAK.search, column.texts)
    ]
    if mark == "\t":  # which prose does not hold
        return any(mark in cell for _, cell in spanning)
    padded = (mark * place + cell + mark * (len(columns) - 1 - place) for place, cell in spanning)
    lines = [line.split(mark) for text in padded for line in _LINE_BREAK.split(text)]
    rows = [cells for cells in lines if len(cells) == len(columns) > 1]
    if 3 * len(rows) <= 2 * len(lines):
        return False
    # Prose has commas too, so a few lines count only if they hold what the columns do.
    return mark != "," or len(rows) > FEW_LINES or any(any(map(_fits, columns, r)) for r in rows)


def _fits(column: Column, cell: str) -> bool:
    is_number = looks_numeric(cell) and looks_numeric(column.texts[-1])
    return bool(cell) and (is_number or cell in column.texts)


def _loose_columns(content: bytearray, dialect: Dialect) -> list[Column]:
    rows = dialect.rows(_lines(content))
    chunks: list[list[pa.Array]] = [[] for _ in range(dialect.width)]
    try:
        while batch := list(islice(rows, BATCH_CELLS // dialect.width)):
            for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
                column.append(pa.array(cells, pa.string()).dictionary_encode())
    except csv.Error as error:
        cause = f"Line {error.args[0]} has a quote that is not closed at the end of its cell."
        if _ESCAPED_QUOTE in content:
            line = dialect.first_line + content.count(b"\n", 0, content.index(_ESCAPED_QUOTE))
            cause = (
                f"The file's quotes do not pair up. Line {line} has \\\", as R's write.table "
                'spells a quote, where CSV has "". Save it with write.csv, or qmethod="double".'
            )
        raise DataError(
            f"{cause} If quotes are ordinary characters here, give --no-quotes (quotes=False)."
        ) from None
    return [_column(pa.chunked_array(column, _TEXT)) for column in chunks]


def _column(cells: pa.ChunkedArray) -> Column:
    joined = cells.combine_chunks()
    values, codes = joined.dictionary.to_pylist(), joined.indices.to_numpy()
    return Column(None, values, codes.astype(np.int16) if len(values) < 1 << 15 else codes)
