"""The settings of a recipe that can be tuned, and the range of each."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil, floor, inf, isfinite
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from evobn.components.base import Component
from evobn.components.edits import path_names
from evobn.components.recipes import Recipe
from evobn.components.stop_rules import Stop
from evobn.errors import RecipeError, unknown

REACH = 4
"""A setting without narrow bounds is tried from its value over this, to its value times this."""
BY_DEFAULT = ("representation", "population", "vary", "survive")
"""The others say what is looked for, and for how long."""


@dataclass(frozen=True)
class Interval:
    """Any number between two, or any whole one if both are whole."""

    low: float
    high: float
    is_whole: bool

    @property
    def is_log(self) -> bool:
        """Whether it spans a factor of ten, and is best searched by ratios."""
        return self.low > 0 and self.high >= 10 * self.low

    def __contains__(self, value: object) -> bool:
        return _is_number(value) and self.low <= value <= self.high  # type: ignore[operator]


Domain = Interval | list[Any]


class Setting(NamedTuple):
    """A value, and the field that declares what it may be."""

    value: Any
    field: FieldInfo


def ranges_of(recipe: Recipe, space: Any) -> dict[str, Domain]:
    """The range of each setting in `space`: a list of paths, or a mapping from path to range."""
    settings = settings_of(recipe)
    if space is None:
        space = [part for part in BY_DEFAULT if _declared(settings, part)]
    if not isinstance(space, Mapping):
        if not isinstance(space, str | list | tuple):
            raise RecipeError(
                f"`space` is {space!r:.60}, and must list settings or map them to ranges."
            )
        space = dict.fromkeys([space] if isinstance(space, str) else space)
    ranges: dict[str, Domain] = {}
    for written, wanted in space.items():
        path = _spelt(str(written), recipe)
        if wanted is not None:
            ranges[path] = _stated(path, wanted, settings.get(path))
        elif declared := _declared(settings, path):
            ranges |= declared
        elif any(_is_under(known, path) for known in settings):
            raise RecipeError(
                f"{written!r} declares no range. Give it (low, high) or a list of values."
            )
        else:
            raise RecipeError(f"In {recipe.name!r}: {unknown('setting', written, settings)}")
    if not ranges:
        raise RecipeError(f"There is no setting of {recipe.name!r} to tune.")
    return ranges


def settings_of(recipe: Recipe) -> dict[str, Setting]:
    """Every field at any depth, by its path, and the parameters of the recipe's function."""
    settings = dict(_fields(recipe, ""))
    if recipe._call:
        build, arguments = recipe._call
        for name, parameter in inspect.signature(build, eval_str=True).parameters.items():
            value = arguments.get(name, parameter.default)
            settings.setdefault(
                name, Setting(value, FieldInfo.from_annotation(parameter.annotation))
            )
    return settings


def _fields(owner: Recipe | Component, prefix: str) -> Iterator[tuple[str, Setting]]:
    for key, value in owner:
        yield prefix + key, Setting(value, type(owner).model_fields[key])
        if isinstance(value, Component):
            yield from _fields(value, f"{prefix}{key}.")
        elif isinstance(value, tuple) and all(isinstance(step, Component) for step in value):
            for name, step in zip(path_names(value), value, strict=True):
                yield from _fields(step, f"{prefix}{key}.{name}.")


def _spelt(path: str, recipe: Recipe) -> str:
    """A path as `settings_of` has it, since `vary.0.size` and `generations` are settings too."""
    role, *rest = path.split(".")
    if role in ("vary", "survive") and rest and rest[0].isdecimal():
        names = dict(enumerate(path_names(getattr(recipe, role))))
        return ".".join([role, names.get(int(rest[0]), rest[0]), *rest[1:]])
    is_parameter = recipe._call and path in inspect.signature(recipe._call[0]).parameters
    return f"stop.{path}" if path in Stop.model_fields and not is_parameter else path


def _is_under(path: str, parent: str) -> bool:
    return path == parent or path.startswith(parent + ".")


def _declared(settings: Mapping[str, Setting], parent: str) -> dict[str, Domain]:
    spans = {
        path: _of_field(setting) for path, setting in settings.items() if _is_under(path, parent)
    }
    return {path: span for path, span in spans.items() if span is not None}


def _of_field(setting: Setting) -> Domain | None:
    value, kinds = setting.value, list(_kinds(setting.field))
    if isinstance(value, bool):
        return [False, True]
    choices = [arg for kind in kinds if get_origin(kind) is Literal for arg in get_args(kind)]
    if not _is_number(value):
        return choices if len(choices) > 1 else None
    is_whole = isinstance(value, Integral) and float not in kinds
    low, high = _bounds(kinds, is_whole)
    if not high - low <= 100 * max(abs(value), 1):
        near = sorted((value / REACH, value * REACH))
        low, high = max(low, ceil(near[0]) if is_whole else near[0]), min(high, near[1])
    if is_whole:
        low, high = ceil(low), floor(high)
    return Interval(low, high, is_whole) if low < high else None


def _kinds(declared: Any) -> Iterator[Any]:
    """The types and the constraints in an annotation, through unions and `Annotated`."""
    if isinstance(declared, FieldInfo):
        members = [declared.annotation, *declared.metadata]
    elif get_origin(declared) in (None, Literal):
        yield declared
        return
    else:
        is_collection = get_origin(declared) in (tuple, list, dict)
        members = [] if is_collection else list(get_args(declared))
    for member in members:
        yield from _kinds(member)


def _bounds(kinds: list[Any], is_whole: bool) -> tuple[float, float]:
    def ends(name: str) -> list[float]:
        return [end for kind in kinds if _is_number(end := getattr(kind, name, None))]  # type: ignore[misc]

    low, high = max([-inf, *ends("ge"), *ends("gt")]), min([inf, *ends("le"), *ends("lt")])
    # An open end is left out, by enough that a log scale does not dwell on it.
    margin = 1 if is_whole else (high - low) / 1000 if isfinite(high - low) else 1e-12
    return low + margin * (low in ends("gt")), high - margin * (high in ends("lt"))


def _stated(path: str, wanted: Any, setting: Setting | None) -> Domain:
    if isinstance(wanted, list | range) and len(wanted):
        return list(wanted)
    is_pair = isinstance(wanted, tuple) and len(wanted) == 2 and all(map(_is_number, wanted))
    if not (is_pair and wanted[0] < wanted[1]):
        raise RecipeError(
            f"The range of {path!r} is {wanted!r:.60}. Give (low, high), or a list of values."
        )
    takes_floats = setting is not None and float in list(_kinds(setting.field))
    is_whole = all(isinstance(end, Integral) for end in wanted) and not takes_floats
    return Interval(wanted[0], wanted[1], is_whole)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
