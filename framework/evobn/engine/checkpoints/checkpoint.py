"""When a run is saved, and whether it may resume: with the same data, settings and recipe."""

import json
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from time import perf_counter
from typing import Any

from evobn.engine.checkpoints.archive import read_archive, refusing_damage, write_archive
from evobn.engine.checkpoints.codec import Encoder, Unsavable, Vocabulary, decoded
from evobn.engine.checkpoints.migration import upgraded
from evobn.engine.checkpoints.snapshots import restore, snapshot_of
from evobn.engine.loop import forget_scores, stop_reason
from evobn.engine.search import Search
from evobn.errors import EvobnError, FileError, PluginError, RecipeError, notify

WORK_PER_SAVE = 20
"""A run works this many times as long as its last save took, before it saves again."""
MOST_DIFFERENCES = 4
FREE_SETTINGS = {"time_limit", "threads", "cache_megabytes", "plugins", "checkpoint"}
"""They change no generation."""
RECIPE_SETTINGS = {"score", "start"}
"""They are compared as parts of the recipe."""
UNORDERED_SETTINGS = {"required", "forbidden"}


class Checkpoint:
    """Keeps a file up to date with the generations that a run has finished."""

    def __init__(self, path: Path, search: Search) -> None:
        """Resume the search from the file, if there is one."""
        self._path = path.expanduser().resolve()
        self._search = search
        self._identity = identity_of(search)
        self._vocabulary = Vocabulary(search)
        self._former: dict[str, Any] = {}
        """Parts of a named recipe that has been revised since the run began, as they were then."""
        self._counts_every_row = counts_every_row(path)
        self._unsaved: dict[str, Any] | None = None
        self._due = 0.0
        # An empty file is what `tempfile` and `touch` leave for us to fill.
        with refusing_damage(self._path):
            if self._path.exists() and self._path.stat().st_size:
                self._resume()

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
        document = {"identity": self._identity, "is_stop_free": is_stop_free, "root": root}
        document |= {"former": self._former, "nodes": encoder.nodes}
        document["counts_every_row"] = self._counts_every_row
        write_archive(self._path, document, encoder.arrays)

    def _resume(self) -> None:
        search, state, path = self._search, self._search.state, self._path
        document, arrays = read_archive(path)
        document = upgraded(document, search)
        found = differences(document["identity"], self._identity, stop=not document["is_stop_free"])
        if differing := "; ".join(islice(found, MOST_DIFFERENCES)):
            raise RecipeError(
                f"The checkpoint {path} is of another run: {differing}. "
                "Name another file, or delete it to start afresh."
            )
        if former := document["former"]:
            with search.catalogue.active():
                search.recipe = search.recipe.replace(**former)
            self._former, self._vocabulary = former, Vocabulary(search)
        try:
            snapshot = decoded(document["nodes"], arrays, self._vocabulary)[document["root"]]
        except Unsavable as error:
            raise FileError(f"The checkpoint {path} cannot be used: it holds {error}.") from None
        if document["outdated"]:
            self._carry_over(snapshot)
            return
        restore(search, snapshot)
        if not state.finished and not state.round:
            state.finished = stop_reason(search)
        how = ", with the recipe as it was when the run began" if former else ""
        notify(f"Resuming from {path}, after generation {state.generation}{how}.")

    def _carry_over(self, snapshot: dict[str, Any]) -> None:
        """Go on with the saved genomes and history, on the table as it is now prepared."""
        search, state, problem = self._search, self._search.state, self._search.problem
        now = {"data": problem.observed.table, "fitness": problem.fitness, "stop": problem.stop}
        restore(search, snapshot | now | {"round": 0, "lasting_states": {}, "finished": None})
        forget_scores(state)
        notify(
            f"Resuming from {self._path}, after generation {state.generation}. An earlier evobn "
            "modelled this table differently, so its population is scored anew."
        )


def counts_every_row(path: Path | None) -> bool:
    """Whether a saved run began before format 4, when no ID was a unit and no row a copy."""
    if path is None:
        return False
    with refusing_damage(path := path.expanduser().resolve()):
        if not (path.exists() and path.stat().st_size):
            return False
    document = read_archive(path)[0]
    return bool(document["format"] < 4 or document.get("counts_every_row"))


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


def identity_of(search: Search) -> dict[str, Any]:
    """Plain data, as it comes back from JSON."""
    settings = {
        key: sorted(set(value), key=str) if key in UNORDERED_SETTINGS else value
        for key, value in search.problem.settings
        if key not in FREE_SETTINGS | RECIPE_SETTINGS
    }
    recipe = search.recipe.describe()
    del recipe["name"]
    identity = {"stop": recipe.pop("stop"), "recipe": recipe, "settings": settings, "data": None}
    if search.problem.observations:
        table = search.problem.observed.table
        identity["data"] = {
            "variables": list(map(str, table.names)),
            "rows": table.rows,
            "fingerprint": table.fingerprint,
        }
    return json.loads(json.dumps(identity, default=str))


def differences(saved: dict[str, Any], now: dict[str, Any], *, stop: bool) -> Iterator[str]:
    """Say what differs. The stop rule counts only if `stop` is set."""
    if saved["data"] != now["data"]:
        yield f"the data differs ({_data_difference(saved['data'], now['data'])})"
    for key, value in ({"forbid_within": []} | saved["settings"]).items():  # older ones lack it
        if value != now["settings"].get(key):
            yield _changed(key, value, now["settings"].get(key))
    yield from _changes("", saved["recipe"], now["recipe"])
    if stop:
        for change in _changes("stop", saved["stop"], now["stop"]):
            yield f"{change}, and the completion has planned its rounds by it"


def _data_difference(saved: Any, now: Any) -> str:
    if saved is None or now is None:
        return "only one of the two runs has a table"
    if odd := sorted(set(saved["variables"]) ^ set(now["variables"])):
        return f"only one of the two tables has the variable {odd[0]!r}"
    if saved["rows"] != now["rows"]:
        return f"it had {saved['rows']:,} rows and has {now['rows']:,}"
    return "in its cells, its states or its weights"


def _changes(path: str, saved: Any, now: Any) -> Iterator[str]:
    """The fields that differ, by the dotted paths that `--set` takes."""
    if isinstance(saved, dict) and isinstance(now, dict) and saved.get("name") == now.get("name"):
        for key in saved | now:
            yield from _changes(f"{path}.{key}".lstrip("."), saved.get(key), now.get(key))
    elif isinstance(saved, list) and isinstance(now, list):
        for place, pair in enumerate(zip_longest(saved, now)):
            yield from _changes(f"{path}.{place}", *pair)
    elif saved != now:
        yield _changed(f"the recipe's {path}", saved, now)


def _changed(what: str, saved: Any, now: Any) -> str:
    def shown(value: Any) -> str:
        value = value.get("name", value) if isinstance(value, dict) else value
        return "unset" if value in (None, []) else f"{value!r:.80}"

    return f"{what} was {shown(saved)} and is {shown(now)}"
