"""A study's data sets and entrants: their labels, and the entrants at every point of its grid."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from evobn.components.recipes import Recipe, recipe
from evobn.components.stop_rules import Stop
from evobn.data.reading.sources import is_path
from evobn.errors import RecipeError, unknown

Variant = tuple[Recipe | Callable[..., Any], dict[str, Any]]
"""A recipe or a function, and the point of the grid that made it."""


def variants(
    entrants: Mapping[str, Any], grid: Mapping[str, Sequence[Any]], lifts_limits: bool
) -> dict[str, Variant]:
    """Each entrant under each combination of its settings, by its label."""
    axes: dict[str, dict[str, Sequence[Any]]] = {label: {} for label in entrants}
    recipes = [label for label, entrant in entrants.items() if not callable(entrant)]
    for key, values in grid.items():
        owner, _, setting = key.rpartition(":")
        if owner and owner not in entrants:
            raise RecipeError("In the grid: " + unknown("recipe", owner, entrants))
        if not values:
            raise RecipeError(f"The grid has no value for {key!r}.")
        if not (owner or recipes):
            raise RecipeError(f"For a function, the grid's key is its label and then ':{key}'.")
        for label in [owner] if owner else recipes:
            is_limit = setting.removeprefix("stop.") in Stop.model_fields and label in recipes
            if lifts_limits and is_limit:
                raise RecipeError(f"The budget takes the place of {key!r}, unless own_stop is set.")
            axes[label][setting] = values

    by_label: dict[str, Variant] = {}
    for label, entrant in entrants.items():
        for values in product(*axes[label].values()):
            point = dict(zip(axes[label], values, strict=True))
            shown = {key: cell(value) for key, value in point.items()}
            varied = [f"{key}={shown[key]}" for key in point if len(axes[label][key]) > 1]
            name = " ".join([label, *varied])
            if name in by_label:
                raise RecipeError(f"The grid makes {name!r} twice.")
            if label in recipes:
                by_label[name] = recipe(entrant, **point), shown
            else:
                by_label[name] = partial(entrant, **point) if point else entrant, shown
    return by_label


def cell(value: Any) -> Any:
    """A setting's value, as a cell of a table."""
    if hasattr(value, "describe"):
        changed = value.model_dump(exclude_defaults=True)
        return value.name + (str(changed) if changed else "")
    return value if isinstance(value, str | int | float) else str(value)


def labelled(members: Any, what: str) -> dict[str, Any]:
    """Name the members of a list, or a lone one. A mapping brings its own names."""
    if isinstance(members, Mapping):
        labels, members = list(map(str, members)), list(members.values())
    else:
        members = members if isinstance(members, list | tuple) else [members]
        names = [_name_of(member, what) for member in members]
        labels = [
            f"{name} {names[: place + 1].count(name)}" if names.count(name) > 1 else name
            for place, name in enumerate(names)
        ]
    if not labels:
        raise RecipeError(f"There is no {what} to compare.")
    return dict(zip(labels, members, strict=True))


def for_each(option: Any, labels: Collection[str]) -> Mapping[str, Any]:
    """One thing for every data set, or a mapping that has one for some of them."""
    if not isinstance(option, Mapping):
        return dict.fromkeys(labels, option)
    for label in option:
        if label not in labels:
            raise RecipeError(unknown("data set", label, labels))
    return option


def files_among(values: Iterable[Any]) -> tuple[Path, ...]:
    return tuple(Path(value).expanduser().absolute() for value in values if is_path(value))


def _name_of(member: Any, default: str) -> str:
    if is_path(member):
        return Path(Path(member).name.removesuffix(".gz")).stem
    if callable(member):
        name = getattr(getattr(member, "func", member), "__name__", type(member).__name__)
        return name.strip("<>")
    return member.name if "name" in getattr(type(member), "model_fields", ()) else default
