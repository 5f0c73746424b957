"""Where a command may write. That is settled before its work begins."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import click

from evobn.cli.options import Decorator, bundled
from evobn.files import check_writable

READ = ("data", "source", "network", "graph", "start", "test", "truth", "checkpoint")
"""The parameters, of any command, that name something which it reads."""


def check_destinations(paths: Iterable[Path], ours: Collection[Path] | None = None) -> None:
    """Refuse paths that the running command must not write."""
    parameters = click.get_current_context().params
    given = (parameters.get(key) for key in READ)
    names = [name for value in given for name in (value if isinstance(value, tuple) else [value])]
    read = [Path("/dev/stdin" if n == "-" else n) for n in names if isinstance(n, str | Path)]
    check_writable(paths, [file for path in read for file in _files_behind(path)], ours)


def _files_behind(path: Path) -> Iterator[Path]:
    """A result stands for all its files and its training table, and a dataset for its parts."""
    from evobn.results.folders import result_files, training_file

    yield (path := path.expanduser())
    with suppress(OSError):  # reading it will say what is wrong
        folder = path if path.is_dir() else path.parent
        files = result_files(folder)
        if path in files or (files and path == folder):
            yield from filter(None, [*filter(Path.exists, files), training_file(folder)])
        elif path == folder:
            yield from path.rglob("*.parquet")


def folder_option(check: Callable[[Path], None]) -> Decorator:
    """Gives a command `out`, a folder that `check` has accepted."""

    def gather(arguments: dict[str, Any]) -> None:
        arguments["out"] = arguments["out"] or new_folder(Path())
        check(arguments["out"])

    option = click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Where to save, replacing any result there. By default, a new evobn-out folder.",
    )
    return bundled([option], gather)


def check_result_folder(folder: Path, tables: Iterable[str] = ()) -> None:
    """Refuse a folder that a result with these tables could not be saved in."""
    from evobn.results.folders import FILES, SAVED_TABLES, file_of, result_files

    ours, tables = result_files(folder), [*tables, *SAVED_TABLES]
    check_destinations([*(folder / name for name in (*FILES, *map(file_of, tables))), *ours], ours)


out_option = folder_option(check_result_folder)


def new_folder(parent: Path) -> Path:
    """Make the first `evobn-out` that no other command has. It goes again if it stays empty."""
    folders = (parent / (f"evobn-out-{n}" if n > 1 else "evobn-out") for n in count(1))
    folder = next(filter(_claim, folders))
    click.get_current_context().call_on_close(lambda: _remove_if_empty(folder))
    return folder


def _claim(folder: Path) -> bool:
    try:
        folder.mkdir()
    except OSError as error:  # any other cause is named when the folder is checked
        return not isinstance(error, FileExistsError)
    return True


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
