"""Reads CSV and its relatives, compressed or not, into a grid of text."""

import bz2
import codecs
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
from evobn.data.reading.dialect import Dialect, check_is_table, check_spaces, dialect_of, records
from evobn.data.spelling import looks_numeric
from evobn.errors import DataError, FileError

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STANDARD_INPUT = Path("-")
FEW_LINES = 4
HEAD_BYTES = 1 << 16
CHUNK_BYTES = 1 << 23
LARGE_BYTES = 1 << 28
BATCH_CELLS = 1 << 20
_LINE_BREAK = re.compile(r"[\r\n]+")
_ESCAPED_QUOTE = b'\\"'
_TEXT = pa.dictionary(pa.int32(), pa.string())


def read_delimited(path: Path, options: TableOptions) -> Table:
    """Read every row of the table, the header too."""
    try:
        content, lines = _utf8_content(path, options.encoding)
        skipped = options.skip_rows or 0
        _drop_lines(content, skipped)
        quotes = options.quotes is not False
        check_is_table(head := _head(content))
        dialect = dialect_of(head, options.separator, quotes, options.skip_rows is None)
        if dialect.separator == " " and options.separator is None and not dialect.title_lines:
            check_spaces(head, is_csv=".csv" in path.name.lower())
        limits.check_shape(lines - 1, dialect.width)
        titles = _drop_lines(content, dialect.title_lines)
        columns = _tidy_columns(content, dialect) if dialect.tidy else None
        if columns is None:
            columns = _loose_columns(content, dialect, skipped + dialect.title_lines)
            if options.quotes is None and _swallows_rows(columns, dialect):
                raise _stray_quote(content, dialect, skipped + dialect.title_lines)
    except UnicodeError:
        raise FileError(
            f"{path} is not {options.encoding.upper()} text. Save it as UTF-8, or name its "
            "encoding (--encoding cp1252, --encoding utf-16)."
        ) from None
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise FileError(f"{path} is damaged or cut short: {error}.") from None
    return Table(columns, True, dialect.separator, titles=[t for t in titles if t])


def _utf8_content(path: Path, encoding: str) -> tuple[bytearray, int]:
    """The file's bytes and its number of lines."""
    try:
        "".encode(encoding)
    except LookupError:
        raise FileError(f"There is no text encoding called {encoding!r}.") from None
    if path != STANDARD_INPUT:
        limits.check_bytes(path.stat().st_size, limits.MOST_FILE_BYTES)
    content, lines = bytearray(), 0
    for chunk, breaks in _chunks(path, encoding):
        grows_large = len(content) <= LARGE_BYTES < len(content) + len(chunk)
        if grows_large and path.suffix.lower() in OPENERS:
            # Unpack it all once without keeping it, so that a refusal takes little memory.
            deque(_chunks(path, encoding), maxlen=0)
        content += chunk
        lines += breaks
    if content.startswith(codecs.BOM_UTF8):
        del content[: len(codecs.BOM_UTF8)]
    return content, lines


def _opened(path: Path, encoding: str) -> IO[str]:
    if path == STANDARD_INPUT:
        return io.TextIOWrapper(io.BytesIO(_piped(sys.stdin.buffer)), encoding, newline="")
    return OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding, newline="")


@lru_cache(maxsize=1)  # a command may read its table twice, and a pipe gives it once
def _piped(stream: IO[bytes]) -> bytes:
    return stream.read()


def _chunks(path: Path, encoding: str) -> Iterator[tuple[bytes, int]]:
    """Pieces of the file, each with its number of line breaks, until a limit is passed."""
    size = lines = unbroken = 0
    with _opened(path, encoding) as file:
        while text := file.read(CHUNK_BYTES):
            if "\0" in text:
                line = lines + text.count("\n", 0, text.index("\0")) + 1
                raise FileError(
                    f"Line {line} of {path} holds a zero byte. The file is damaged, or is not "
                    f"{encoding.upper()} text (--encoding names another)."
                )
            chunk = text.replace("\n\ufeff", "\n").encode()  # joined files have a mark each
            size += len(chunk)
            breaks = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            lines += breaks
            first = found.start() if (found := _LINE_BREAK.search(text)) else len(text)
            limits.check_line(unbroken + first)
            unbroken = unbroken * (not found) + len(text) - 1 - max(map(text.rfind, "\r\n"))
            limits.check_shape(lines - 1, 1)
            limits.check_bytes(size, limits.MOST_FILE_BYTES)
            yield chunk, breaks


def _lines(content: bytearray) -> Iterator[str]:
    return io.TextIOWrapper(pa.BufferReader(content), "utf-8", newline="")


def _head(content: bytearray) -> str:
    """Whole lines from the start: plenty if they are short, and a few however long they are."""
    head, size = [], 0
    for line in _lines(content):
        head.append(line)
        size += len(line)
        if size > HEAD_BYTES and len(head) >= 12:
            break
    return "".join(head)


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
    columns = [_column(cells) for cells in table.columns]
    # A line break in a cell may come from a quote that was never closed.
    spanning = quoted and any(map(_spans_lines, columns))
    return None if spanning else columns


def _spans_lines(column: Column) -> bool:
    joined = "".join(column.texts)
    return "\n" in joined or "\r" in joined


def _swallows_rows(columns: list[Column], dialect: Dialect) -> bool:
    """Whether most lines of the cells that span lines would be whole rows, but for the quotes."""
    mark, last = dialect.separator, dialect.width - 1
    spanning = [
        (place, cell)
        for place, column in enumerate(columns)
        if _spans_lines(column)
        for cell in filter(_LINE_BREAK.search, column.texts)
    ]
    if mark == "\t":  # which prose does not hold
        return any(mark in cell for _, cell in spanning)
    padded = (mark * place + cell + mark * (last - place) for place, cell in spanning)
    lines = [line.split(mark) for text in padded for line in _LINE_BREAK.split(text)]
    rows = [cells for cells in lines if len(cells) == dialect.width > 1]
    if 3 * len(rows) <= 2 * len(lines):
        return False
    # Prose has commas too, so a few lines count only if they hold what the columns do.
    return mark != "," or len(rows) > FEW_LINES or any(any(map(_fits, columns, r)) for r in rows)


def _fits(column: Column, cell: str) -> bool:
    is_number = looks_numeric(cell) and looks_numeric(column.texts[-1])
    return bool(cell) and (is_number or cell in column.texts)


def _stray_quote(content: bytearray, dialect: Dialect, lines_above: int) -> DataError:
    rows = records(_lines(content), dialect.separator, quotes=True, lone=True)
    line = next(line for line, cells in rows if _LINE_BREAK.search("".join(cells)))
    return DataError(
        f"Line {lines_above + line} opens a quote that takes in lines that look like rows. If they "
        "are rows, give --no-quotes (quotes=False). If they are one cell, give --quotes."
    )


def _loose_columns(content: bytearray, dialect: Dialect, lines_above: int) -> list[Column]:
    rows = _checked_rows(content, dialect, lines_above)
    chunks: list[list[pa.Array]] = [[] for _ in range(dialect.width)]
    while batch := list(islice(rows, BATCH_CELLS // dialect.width)):
        for own, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            own.append(pa.array(cells, pa.string()).dictionary_encode())
    return [_column(pa.chunked_array(own, _TEXT)) for own in chunks]


def _checked_rows(content: bytearray, dialect: Dialect, lines_above: int) -> Iterator[list[str]]:
    try:
        rows = records(_lines(content), dialect.separator, dialect.quotes, lone=dialect.width == 1)
        for index, (line, cells) in enumerate(rows):
            if index == 0 and dialect.unnamed is not None:
                cells.insert(dialect.unnamed, "")
            if len(cells) == dialect.width:
                yield cells
            elif len(cells) > dialect.width > 1 and not "".join(cells[dialect.width :]).strip():
                yield cells[: dialect.width]
            elif dialect.width == 1 or "".join(cells).strip():
                count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
                raise DataError(
                    f"Line {lines_above + line} has {count} where the table has "
                    f"{dialect.width}: {dialect.separator.join(cells)[:60]!r}. Mend or remove that "
                    f"line. If {dialect.separator!r} is not the separator, or the table begins "
                    "further down, give --separator or --skip-rows."
                )
    except csv.Error as error:
        raise _unclosed_quote(content, error.args[0], lines_above) from None


def _unclosed_quote(content: bytearray, line: int, lines_above: int) -> DataError:
    message = (
        f"Line {lines_above + line} has a quote that is not closed at the end of its cell. If "
        "quotes are ordinary characters in this file, give --no-quotes (quotes=False)."
    )
    if _ESCAPED_QUOTE in content:
        line = 1 + content.count(b"\n", 0, content.index(_ESCAPED_QUOTE))
        message = (
            f"The file's quotes do not pair up. Line {lines_above + line} has \\\", as R's "
            'write.table spells a quote, where CSV has "". Save it with write.csv, or with '
            'qmethod="double". If quotes are ordinary characters, give --no-quotes (quotes=False).'
        )
    return DataError(message)


def _column(cells: pa.ChunkedArray) -> Column:
    joined = cells.combine_chunks()
    values = joined.dictionary.to_pylist()
    codes = joined.indices.to_numpy()
    return Column(None, values, codes.astype(np.int16) if len(values) < 1 << 15 else codes)
