"""Brings a checkpoint of an earlier format up to the present one, with its components' help."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.recipes import Recipe
from evobn.data.preparing.latent import hidden_in
from evobn.engine.search import Search
from evobn.scoring.parent_sets import ParentSets

FORMAT_1_CLASSES = {
    "Individual": (Individual, {"made_by"}),
    "Candidates": (ParentSets, {"explored", "extended", "pairs_tried"}),
}
"""By its name then: each class now, and its notes on work done, which nothing reads any more."""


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
