"""The file, a ZIP archive of one JSON document and NumPy arrays, and when it is written."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from evobn.engine.checkpoints.codec import Encoder, Unsavable, Vocabulary, decoded
from evobn.engine.checkpoints.identity import differences, identity_of, upgraded
from evobn.engine.checkpoints.snapshots import restore, snapshot_of
from evobn.engine.search import Search
from evobn.errors import EvobnError, FileError, PluginError, RecipeError, notify
from evobn.files import write_file

FORMAT = 4
DOCUMENT = "checkpoint.json"
MOST_GIGABYTES = 8
WORK_PER_SAVE = 20
"""A run works this many times as long as its last save took, before it saves again."""
MOST_DIFFERENCES = 4
OUTDATED = ". An earlier evobn modelled this table differently, so its population is scored anew"


class Checkpoint:
    """Keeps a file up to date with the generations that a run has finished."""

    def __init__(self, path: Path, search: Search) -> None:
        """Resume the search from the file, if there is one."""
        self._path, self._search = path.expanduser().resolve(), search
        self._header: dict[str, Any] = {"format": FORMAT, "identity": identity_of(search)}
        self._vocabulary = Vocabulary(search)
        self._unsaved: dict[str, Any] | None = None
        self._due = 0.0
        with _opened(self._path) as saved:
            if saved:
                self._resume(*saved)

    def keep(self) -> None:
        """Note the generation that has just ended, if it is whole, and save it if that is due."""
        if self._search.state.is_halted:
            return
        self._unsaved = snapshot_of(self._search)
        if perf_counter() >= self._due:
            self.save()

    def save(self) -> None:
        """Write the last generation that was noted, whatever has happened to the run since."""
        if (snapshot := self._unsaved) is None:
            return
        started = perf_counter()
        try:
            self._write(snapshot)
        except FileError as error:
            self._search.run.notice(f"The search goes on without its checkpoint. {error}")
        except EvobnError:
            self._unsaved = None  # only a save that Ctrl-C cut short is worth another try
            raise
        self._unsaved = None
        self._due = perf_counter() + WORK_PER_SAVE * (perf_counter() - started)

    def _write(self, snapshot: dict[str, Any]) -> None:
        encoder = Encoder(self._vocabulary)
        (root,) = _encoded(snapshot, encoder)
        # Only a first round that runs by the recipe's own stop rule can be made longer.
        is_stop_free = snapshot["round"] <= 1 and snapshot["stop"] is self._search.recipe.stop
        document = self._header | {"is_stop_free": is_stop_free, "root": root}
        document |= {"nodes": encoder.nodes, "arrays": len(encoder.arrays)}
        content = BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(DOCUMENT, json.dumps(document, separators=(",", ":")))
            for number, array in enumerate(encoder.arrays):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        write_file(self._path, content.getvalue())

    def _resume(self, document: dict[str, Any], archive: zipfile.ZipFile) -> None:
        search, state, path = self._search, self._search.state, self._path
        document, identity = upgraded(document, search), self._header["identity"]
        found = differences(document["identity"], identity, stop=not document["is_stop_free"])
        if differing := "; ".join(islice(found, MOST_DIFFERENCES)):
            raise RecipeError(
                f"The checkpoint {path} is of another run: {differing}. "
                "Name another file, or delete it to start afresh."
            )
        self._header |= {key: document[key] for key in ("former", "counts_every_row")}
        if former := document["former"]:  # parts of a named recipe that has been revised since
            with search.catalogue.active():
                search.recipe = search.recipe.replace(**former)
            self._vocabulary = Vocabulary(search)
        members = (BytesIO(archive.read(f"{n}.npy")) for n in range(document["arrays"]))
        arrays = [np.lib.format.read_array(member, allow_pickle=False) for member in members]
        try:
            snapshot = decoded(document["nodes"], arrays, self._vocabulary)[document["root"]]
        except Unsavable as error:
            raise FileError(f"The checkpoint {path} cannot be used: it holds {error}.") from None
        if document["outdated"]:  # the genomes and the history go on, on the table as it is now
            now = {"data": search.run.table, "fitness": search.run.fitness, "stop": search.run.stop}
            restore(search, snapshot | now | {"round": 0, "lasting_states": {}, "finished": None})
            state.forget_scores()
            how = OUTDATED
        else:
            restore(search, snapshot)
            if not state.finished and not state.round:
                state.finished = search.stop_reason()
            how = ", with the recipe as it was when the run began" if former else ""
        notify(f"Resuming from {path}, after generation {state.generation}{how}.")


def counts_every_row(path: Path) -> bool:
    """Whether a saved run began before format 4, when no ID was a unit and no row a copy."""
    with _opened(path.expanduser().resolve()) as saved:
        return bool(saved and saved[0]["counts_every_row"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile] | None]:
    """The document and its archive, if any. What a damaged one raises is blamed on the file."""
    malformed = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError)
    try:
        if not (path.exists() and path.stat().st_size):  # `tempfile` and `touch` leave it empty
            yield None
            return
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_GIGABYTES << 30:
                raise FileError(f"The checkpoint {path} unpacks to more than {MOST_GIGABYTES} GB.")
            document = json.loads(archive.read(DOCUMENT))
            if (version := document["format"]) not in range(1, FORMAT + 1):
                reason = f"has format {version!r}, and this evobn reads 1 to {FORMAT}"
                raise FileError(f"The checkpoint {path} {reason}.")
            yield {"counts_every_row": version < 4} | document, archive
    except EvobnError:
        raise
    except OSError as error:
        raise FileError(f"Cannot read the checkpoint {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, *malformed) as error:
        raise FileError(
            f"{path} is not a checkpoint, or is damaged. It was left as it is: name another file."
        ) from error


def _encoded(snapshot: dict[str, Any], encoder: Encoder) -> list[int]:
    """Encode what plugins have put in the snapshot piece by piece, to name the one at fault."""
    states = [*snapshot["states"].items(), *snapshot["lasting_states"].items()]
    pieces = [
        *((f"The run state of {owner}", state) for owner, state in states),
        ("A genome or an attachment", [snapshot["population"], snapshot["best"]]),
        ("The completion's round", snapshot),
    ]
    for place, piece in pieces:
        try:
            encoder.add(piece)
        except (Unsavable, RecursionError) as error:
            what = error if isinstance(error, Unsavable) else "itself"
            raise PluginError(
                f"{place} holds {what}, and a checkpoint cannot save that. Keep to numbers, text, "
                "arrays, tuples, lists, sets, dicts and dataclasses, or use run.cache."
            ) from None
    return encoder.add(snapshot)
