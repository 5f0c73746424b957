"""The settings of a recipe that can be tuned, and the range of each."""

import inspect
from collections.abc import Iterator, Mapping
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


class Interval(NamedTuple):
    """Any number between two, or any whole one if both are whole."""

    low: float
    high: float
    is_whole: bool


class Setting(NamedTuple):
    """A value, and the types and the constraints that declare what it may be."""

    value: Any
    kinds: list[Any]


Domain = Interval | list[Any]


def ranges_of(recipe: Recipe, space: Any) -> dict[str, Domain]:
    """The range of each setting in `space`: a list of paths, or a mapping from path to range."""
    settings = settings_of(recipe)
    declared = {path: span for path, setting in settings.items() if (span := _declared(setting))}
    if space is None:
        space = [path for path in declared if path.partition(".")[0] in BY_DEFAULT]
    if isinstance(space, str | list | tuple):
        space = dict.fromkeys([space] if isinstance(space, str) else space)
    if not isinstance(space, Mapping):
        raise RecipeError(
            f"`space` is {space!r:.60}, and must list settings or map them to ranges."
        )
    ranges: dict[str, Domain] = {}
    for written, wanted in space.items():
        path = _spelt(str(written), recipe)
        meant = [known for known in settings if f"{known}.".startswith(f"{path}.")]
        if wanted is not None:
            ranges[path] = _stated(path, wanted, settings.get(path))
        elif not meant:
            raise RecipeError(f"In {recipe.name!r}: {unknown('setting', written, settings)}")
        elif declared.keys().isdisjoint(meant):
            raise RecipeError(
                f"{written!r} declares no range. Give it (low, high) or a list of values."
            )
        else:
            ranges |= {known: declared[known] for known in meant if known in declared}
    if not ranges:
        raise RecipeError(f"There is no setting of {recipe.name!r} to tune.")
    return ranges


def suggested(proposal: Any, ranges: Mapping[str, Domain]) -> dict[str, Any]:
    """The settings that an Optuna trial picks from the ranges."""
    settings = {}
    for path, span in ranges.items():
        if isinstance(span, list):  # by number, since Optuna takes only plain values
            settings[path] = span[proposal.suggest_categorical(path, range(len(span)))]
        else:
            suggest = proposal.suggest_int if span.is_whole else proposal.suggest_float
            settings[path] = suggest(path, span.low, span.high, log=0 < 10 * span.low <= span.high)
    return settings


def point_of(recipe: Recipe, ranges: Mapping[str, Domain]) -> dict[str, Any] | None:
    """The recipe's own settings as Optuna has them, if the ranges allow them."""
    settings, point = settings_of(recipe), {}
    for path, span in ranges.items():
        match span, settings.get(path):
            case Interval(low, high), Setting(value) if _is_number(value) and low <= value <= high:
                point[path] = value
            case list(values), Setting(value) if value in values:
                point[path] = values.index(value)
            case _:
                return None
    return point


def settings_of(recipe: Recipe) -> dict[str, Setting]:
    """Every field at any depth, by its path, and the parameters of the recipe's function."""
    settings = dict(_fields(recipe, ""))
    if recipe._call:
        build, arguments = recipe._call
        for name, parameter in inspect.signature(build, eval_str=True).parameters.items():
            value = arguments.get(name, parameter.default)
            settings.setdefault(name, Setting(value, _kinds(parameter.annotation)))
    return settings


def _fields(owner: Recipe | Component, prefix: str) -> Iterator[tuple[str, Setting]]:
    for key, value in owner:
        yield prefix + key, Setting(value, _kinds(type(owner).model_fields[key]))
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


def _declared(setting: Setting) -> Domain | None:
    value, kinds = setting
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


def _kinds(declared: Any) -> list[Any]:
    """The types and the constraints in a field or an annotation, through unions and `Annotated`."""
    if isinstance(declared, FieldInfo):
        members = declared.annotation, *declared.metadata
    elif get_origin(declared) in (None, Literal, tuple, list, dict):
        return [declared]
    else:
        members = get_args(declared)
    return [kind for member in members for kind in _kinds(member)]


def _bounds(kinds: list[Any], is_whole: bool) -> tuple[float, float]:
    ge, gt, le, lt = (
        [getattr(kind, name) for kind in kinds if _is_number(getattr(kind, name, None))]
        for name in ("ge", "gt", "le", "lt")
    )
    low, high = max([-inf, *ge, *gt]), min([inf, *le, *lt])
    # An open end is left out, by enough that a log scale does not dwell on it.
    margin = 1 if is_whole else (high - low) / 1000 if isfinite(high - low) else 1e-12
    return low + margin * (low in gt), high - margin * (high in lt)


def _stated(path: str, wanted: Any, setting: Setting | None) -> Domain:
    if isinstance(wanted, list | range) and len(wanted):
        return list(wanted)
    is_pair = isinstance(wanted, tuple) and len(wanted) == 2 and all(map(_is_number, wanted))
    if not (is_pair and wanted[0] < wanted[1]):
        raise RecipeError(
            f"The range of {path!r} is {wanted!r:.60}. Give (low, high), or a list of values."
        )
    takes_floats = setting is not None and float in setting.kinds
    is_whole = all(isinstance(end, Integral) for end in wanted) and not takes_floats
    return Interval(wanted[0], wanted[1], is_whole)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
