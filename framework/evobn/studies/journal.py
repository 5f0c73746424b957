"""Finished runs on disk, one JSON file each, named by a digest of all that went into the run."""

import json
from pathlib import Path
from typing import Any

from evobn.errors import FileError, notify
from evobn.files import PathLike, read_text, write_file
from evobn.studies.fingerprints import Fingerprints

FORMAT = 1


class Journal:
    """A folder of outcomes. Studies may share one, and reuse the runs that they have in common."""

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder)
        self._fingerprints = Fingerprints()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"Cannot keep a journal in {folder}: {error.strerror}.") from None

    def entry(self, call: tuple[Any, ...]) -> Path:
        """The file for a function and its arguments."""
        return self._folder / f"{self._fingerprints.of(call)[:32]}.json"

    def read(self, entry: Path) -> dict[str, Any] | None:
        """The outcome in a file, if the run was finished before."""
        if not entry.exists():
            return None
        try:
            saved = json.loads(read_text(entry))
            version, outcome = saved["format"], saved.get("outcome")
        except (ValueError, KeyError, TypeError):
            notify(f"{entry} is damaged, so its run is made again.")
            return None
        if version != FORMAT:
            raise FileError(f"{entry} has format {version!r}, and this evobn reads {FORMAT}.")
        return outcome

    def write(self, entry: Path, outcome: dict[str, Any]) -> None:
        """Keep an outcome, whole or not at all."""
        write_file(entry, json.dumps({"format": FORMAT, "outcome": outcome}))
