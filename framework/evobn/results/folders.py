"""The files that make up a saved result, and the table that it was learnt from."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evobn.checks.check import TABLES
from evobn.errors import FileError

FILES = ("result.json", "arcs.csv", "network.bif", "report.html")
SAVED_TABLES = (*TABLES, "probabilities", "chains")
"""Those that saving adds to a result."""

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"format":\s*\d+,\s*"variables"')


def file_of(table_name: str) -> str:
    """The file that holds one of a result's `tables`."""
    return re.sub(r"\W+", "-", table_name) + ".csv"


def files_for(folder: Path, tables: Iterable[str]) -> list[Path]:
    """The files that saving a result with these tables may write."""
    return [folder / name for name in (*FILES, *map(file_of, [*tables, *SAVED_TABLES]))]


def result_files(folder: Path) -> set[Path]:
    """The files of the result in a folder, even of a damaged one; none if it holds no result."""
    match _fields(folder, "tables"):
        case None:
            return set()
        case {"tables": dict(tables)}:
            return {folder / name for name in (*FILES, *map(file_of, tables))}
    return set(files_for(folder, ()))


def training_file(folder: Path) -> Path | None:
    """The table that the result in a folder was learnt from, if both are on record."""
    match _fields(folder, "origin"):
        case {"origin": {"path": str(path)}}:
            return Path(absolute_path(folder, path))
    return None


def relative_path(folder: Path, file: str) -> str:
    """Such a path lets a folder move together with its table, and names no home folder."""
    home = folder.resolve()
    return os.path.relpath(file, home) if Path(file).anchor == home.anchor else file


def absolute_path(folder: Path, file: str) -> str:
    return os.path.normpath(folder.resolve() / file)


@contextmanager
def refusing_damage(verdict: str) -> Iterator[None]:
    """Turn whatever a damaged file makes its reader raise into one error."""
    try:
        yield
    except FileError:
        raise
    except DAMAGE as error:
        cause = " ".join(str(error).splitlines()[:3])[:200]
        raise FileError(f"{verdict}: {cause}") from None


def _fields(folder: Path, wanted: str) -> dict[str, Any] | None:
    """A field of `result.json`, or all of them; none if it is damaged; `None` if it is not ours."""
    path = folder / "result.json"
    try:
        text = path.read_bytes() if path.is_file() else b""
    except OSError:
        return None
    is_ours = bool(_OPENING.match(text))
    # evobn gives each field a line, which spares parsing the network.
    line = re.search(rb'^ ("%s": .*),$' % wanted.encode(), text, re.MULTILINE) if is_ours else None
    with suppress(ValueError, RecursionError):
        fields = json.loads(b"{%s}" % line[1] if line else text)
        if isinstance(fields, dict) and (is_ours or {"format", "cpdag_arcs"} <= fields.keys()):
            return fields
    return {} if is_ours else None
