"""Reading and writing whole files."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from evobn.errors import FileError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """Return a file's text."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full before any replaces an older one, so a failure loses nothing."""
    drafts = {path: path.with_name(f".{path.name}.{uuid.uuid4().hex}") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("xb") as draft:
                draft.write(content.encode() if isinstance(content, str) else content)
                draft.flush()
                os.fsync(draft.fileno())
        for path in contents:
            drafts[path].replace(path)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for leftover in filter(os.path.exists, drafts.values()):
            leftover.unlink()


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write one file, whole or not at all."""
    write_files({Path(path): content})
