"""Reading and writing whole files. Everything that evobn writes goes through `write_files`."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from evobn.errors import FileError

PathLike = str | os.PathLike[str]

DRAFT = ".evobn-draft"


def read_text(path: PathLike) -> str:
    """Return a file's text."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def check_writable(
    paths: Iterable[Path], inputs: Collection[PathLike] = (), ours: Collection[Path] | None = None
) -> None:
    """Refuse paths that cannot be written, or not without destroying something.

    `inputs` are the files that the work reads. Where evobn chose the names, `ours` are the files
    that it wrote there earlier, and no other is replaced. A file that the user names may be.
    """
    for path in paths:
        with _writing(path):
            target = _real(path)
            folder = next(folder for folder in target.parents if folder.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise FileError(
                    f"Cannot save in {path.parent}: {folder} is not a folder open to writing."
                )
            if any(_is_same(target, source) for source in inputs):
                raise FileError(
                    f"Cannot write {path}: it is the file being read, or the training table "
                    "itself. Choose another name."
                )
            if not target.exists():
                continue
            if not target.is_file():
                raise FileError(f"Cannot write {path}: it is not an ordinary file.")
            if ours is not None and path not in ours and target.stat().st_size:
                raise FileError(
                    f"Cannot write {path}: a file of that name is there, and evobn did not "
                    "save it. Move it, or choose another folder."
                )
            if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
                raise FileError(f"Cannot write {path}: it is read-only.")


def write_files(
    contents: Mapping[Path, str | bytes],
    inputs: Collection[PathLike] = (),
    earlier: Callable[[], Collection[Path]] | None = None,
) -> None:
    """Write every file in full before any replaces an older one, so a failure loses nothing.

    Where the files make up a folder's output, `earlier` lists those of the output that is there
    now. They alone are replaced, and any that are left over are removed.
    """
    check_writable(contents, inputs)
    folders = {_real(path).parent for path in contents}
    with ExitStack() as stack:
        for folder in sorted(folders):  # in one order, so that two writers cannot deadlock
            with _writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
            _lock(folder, stack)
        outdated: set[Path] = set()
        if earlier:
            check_writable({*contents, *(ours := earlier())}, inputs, ours)
            outdated = set(ours) - contents.keys()
            outdated.update(left for folder in folders for left in folder.glob(f".*{DRAFT}"))
        for path, content in contents.items():
            with _writing(path):
                _write_draft(path, content, stack)
        try:
            _put_in_place(contents)
        except KeyboardInterrupt:
            _put_in_place(contents)  # or the folder would hold files of two outputs
            raise
        for path in outdated:
            with _writing(path):
                path.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes, inputs: Collection[PathLike] = ()) -> None:
    """Write one file, whole or not at all."""
    write_files({Path(path): content}, inputs)


def _write_draft(path: Path, content: str | bytes, stack: ExitStack) -> None:
    """It takes the mode and the owner of the file to be replaced, and goes when `stack` closes."""
    draft, old = _draft_of(path), path.stat() if path.exists() else None
    draft.unlink(missing_ok=True)  # one that a kill left
    stack.callback(draft.unlink, missing_ok=True)
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if old and sys.platform != "win32":
            for owner in (-1, old.st_uid):  # anyone may keep the group, and only root the user
                with suppress(OSError):
                    os.fchown(file.fileno(), owner, old.st_gid)
            with suppress(OSError):  # some file systems have no modes
                os.fchmod(file.fileno(), mode)
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(paths: Iterable[Path]) -> None:
    for path in paths:
        if (draft := _draft_of(path)).exists():
            with _writing(path):
                draft.replace(_real(path))


def _draft_of(path: Path) -> Path:
    return (target := _real(path)).with_name(f".{target.name}{DRAFT}")


def _real(path: PathLike) -> Path:
    """Where a path leads. Writing there keeps a symbolic link."""
    return Path(os.path.realpath(path))


def _is_same(target: Path, source: PathLike) -> bool:
    with suppress(OSError):
        return target.samefile(source)
    return target == _real(source)


def _lock(folder: Path, stack: ExitStack) -> None:
    """Wait for any other writer in the folder. The system lifts the lock of one that is killed."""
    with suppress(ImportError, OSError):  # Windows and some network drives lock no folder
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child may share it


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from None
