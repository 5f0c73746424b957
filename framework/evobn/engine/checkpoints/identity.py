"""What makes a run the same run: its data, its settings and its recipe."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from evobn.engine.search import Search

FREE_SETTINGS = {"time_limit", "threads", "cache_megabytes", "plugins", "checkpoint"}
"""They change no generation."""
RECIPE_SETTINGS = {"score", "start"}
"""They are compared as parts of the recipe."""
UNORDERED_SETTINGS = {"required", "forbidden"}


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
    for key, value in saved["settings"].items():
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
