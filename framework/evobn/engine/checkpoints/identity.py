"""Whether a saved run is this one, even if an earlier format described it otherwise."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, zip_longest
from typing import Any

from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.recipes import Recipe
from evobn.data.preparing.latent import hidden_in
from evobn.engine.search import Search
from evobn.scoring.parent_sets import ParentSets

FREE_SETTINGS = {"time_limit", "threads", "cache_megabytes", "plugins", "checkpoint"}
"""They change no generation."""
RECIPE_SETTINGS = {"score", "start"}
"""They are compared as parts of the recipe."""
UNORDERED_SETTINGS = {"required", "forbidden"}
FORMAT_1_CLASSES = {
    "Individual": (Individual, {"made_by"}),
    "Candidates": (ParentSets, {"explored", "extended", "pairs_tried"}),
}
"""By its name then: each class now, and its notes on work done, which nothing reads any more."""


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


def upgraded(document: dict[str, Any], search: Search) -> dict[str, Any]:
    """The document as the present format would have it. It says if its scores are `outdated`."""
    identity, version = document["identity"], document["format"]
    then = identity["recipe"] | {"stop": identity["stop"]}
    # The stop rule is the call's to choose.
    revised = [key for key in _revised_fields(then, search.recipe, version) if key != "stop"]
    document["former"] = {key: then.get(key) for key in revised} | document.get("former", {})
    document["outdated"] = False
    if version == 1:
        _upgrade_records(document["nodes"])
    if version < 4:
        then = _rewritten(then, search.recipe, _with_new_fields)
        now = _rewritten(then, search.recipe, partial(_upgraded, version=version))
        is_remodelled = "fitness" not in revised and now["fitness"] != then["fitness"]
        document["outdated"] = _upgrade_data(identity["data"], search, version, is_remodelled)
        identity["stop"], identity["recipe"] = now.pop("stop"), now
    return document


def _upgrade_data(saved: Any, search: Search, version: int, is_remodelled: bool) -> bool:
    """Whether the run was on bins, on drawn hidden states, on units, or by other models.

    Bins and draws were not saved, so such a table is known only by its names and its rows' count.
    """
    if not (saved and search.problem.observations):
        return False
    table = search.problem.observed.table
    is_same = table.has_fingerprint(saved["fingerprint"])
    was_binned = version < 3 and any(variable.cuts for variable in table.variables)
    if is_same or was_binned or hidden_in(table):
        saved["fingerprint"] = table.fingerprint
    has_quantities = any(variable.is_quantity for variable in table.variables)
    had_no_numbers = version < 3 and has_quantities and not search.problem.fitness.reads_counts
    return not is_same or is_remodelled or had_no_numbers or table.groups is not None


def _rewritten(saved: Any, now: Any, change: Callable[[Any, Any], dict[str, Any]]) -> Any:
    """A saved description, with a change made to it and to each part, beside the present one."""
    if isinstance(saved, list) and isinstance(now, tuple) and len(saved) == len(now):
        return [_rewritten(*pair, change) for pair in zip(saved, now, strict=True)]
    if not (isinstance(saved, dict) and isinstance(now, Component | Recipe)):
        return saved
    saved = change(saved, now)
    return saved | {key: _rewritten(saved[key], part, change) for key, part in now if key in saved}


def _with_new_fields(saved: dict[str, Any], now: Component | Recipe) -> dict[str, Any]:
    """A field that a component has gained was at its default."""
    if isinstance(now, Recipe) or saved.get("name") != now.name:
        return saved
    unset = {key for key, value in now if value == type(now).model_fields[key].default}
    return {key: value for key, value in now.describe().items() if key in unset} | saved


def _upgraded(saved: dict[str, Any], now: Component | Recipe, version: int) -> dict[str, Any]:
    if isinstance(now, Component):
        return now.upgraded(saved, version)
    revised, is_inner = _revised_fields(saved, now, version), "name" in saved
    saved = saved | {key: value for key, value in now.describe().items() if key in revised}
    has_default = saved.get("fitness", {}).get("name") == now.fitness.name
    if version == 1 and is_inner and has_default and not now.names_its_fitness:
        del saved["fitness"]  # a recipe within a recipe now leaves the default unnamed
    return saved


def _revised_fields(saved: dict[str, Any], recipe: Recipe, version: int) -> list[str]:
    return [key for part in recipe.parts() for key in part.revised_fields(saved, recipe, version)]


def _upgrade_records(nodes: list[list[Any]]) -> None:
    """Drop the fields that are gone. The new ones take their defaults when they are decoded."""
    dropped = {}
    for place, (tag, *members) in enumerate(nodes):
        if tag == "class" and members[1] in FORMAT_1_CLASSES:
            kind, fields = FORMAT_1_CLASSES[members[1]]
            if members[0] == kind.__module__ or members[0] not in sys.modules:
                nodes[place], dropped[place] = [tag, kind.__module__, kind.__name__], fields
        elif tag == "record" and (fields := dropped.get(members[0][0], set())):
            pairs = zip(members[1::2], members[2::2], strict=True)
            nodes[place] = [tag, members[0], *chain(*(p for p in pairs if p[0] not in fields))]
