"""Where a command may write. That is settled before its work begins."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import click

from evobn.cli.options import PATH, option
from evobn.files import check_writable

INPUTS = ("data", "source", "graph", "start", "test", "truth", "checkpoint")
"""The parameters, of any command, that name something which it reads."""

folder_option = option(
    "--out",
    "Where to save, replacing any result there. By default, a new evobn-out folder.",
    "DIR",
    type=PATH,
)


def check_destinations(paths: Iterable[Path], ours: Collection[Path] | None = None) -> None:
    """Refuse paths that the running command must not write."""
    values = map(click.get_current_context().params.get, INPUTS)
    names = [name for value in values for name in (value if isinstance(value, tuple) else [value])]
    inputs = [Path("/dev/stdin" if name == "-" else name) for name in names if name]
    check_writable(paths, [file for path in inputs for file in _files_behind(path)], ours)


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


def result_folder(out: Path | None, *tables: str) -> Path:
    """The folder of `--out`, or a new one. A result with these tables can be saved in it."""
    from evobn.results.folders import files_for, result_files

    folder = out or new_folder()
    earlier = result_files(folder)
    check_destinations([*files_for(folder, tables), *earlier], earlier)
    return folder


def new_folder() -> Path:
    """Make the first `evobn-out` that no other command has. It goes again if it stays empty."""
    folders = (Path(f"evobn-out-{number}" if number > 1 else "evobn-out") for number in count(1))
    folder = next(filter(_claim, folders))

    @click.get_current_context().call_on_close
    def remove_if_empty() -> None:
        with suppress(OSError):
            folder.rmdir()

    return folder


def _claim(folder: Path) -> bool:
    try:
        folder.mkdir()
    except OSError as error:  # any other cause is named when the folder is checked
        return not isinstance(error, FileExistsError)
    return True
