"""How the command line spells lists, settings and evidence."""

import csv
import tomllib
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import evobn
from evobn.errors import DataError, RecipeError

Options = dict[str, Any]
Texts = tuple[str, ...]


def split(text: str) -> list[str]:
    """Split at commas, as CSV does, so that quotes keep a name with a comma whole."""
    return [part.strip() for part in next(csv.reader([text], skipinitialspace=True))] or [""]


def groups_in(texts: Iterable[str]) -> list[list[str]]:
    return list(map(split, texts))


def names_in(texts: Iterable[str]) -> list[str]:
    return [name for text in texts for name in split(text)]


def value_in(text: str) -> Any:
    """It is read as TOML if it can be, and is text otherwise."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def settings_in(texts: Iterable[str], read: Any = value_in, form: str = "KEY=VALUE") -> Options:
    """Split each text at its first `=`, and `read` what follows."""
    settings = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise RecipeError(f"{text!r} is not of the form {form}.")
        settings[key.strip()] = read(value)
    return settings


def values_in(text: str) -> list[Any]:
    """Split `A,B`. Values that hold commas themselves are written as TOML."""
    values = value_in(f"[{text}]")
    return values if isinstance(values, list) else list(map(value_in, text.split(",")))


def space_in(texts: Iterable[str]) -> dict[str, Any]:
    """Read each `KEY`, `KEY=LOW:HIGH` or `KEY=A,B`."""
    space = {}
    for text in texts:
        key, equals, span = text.partition("=")
        ends = tuple(map(value_in, span.split(":")))
        is_interval = len(ends) == 2 and all(isinstance(end, int | float) for end in ends)
        space[key.strip()] = None if not equals else ends if is_interval else values_in(span)
    return space


def assignments(texts: Iterable[str], names: Sequence[Hashable]) -> dict[str, str]:
    """Split each text at the `=` that ends a variable's name. Either side may hold more of them."""
    known, states = set(map(str, names)), dict[str, str]()
    for text in texts:
        cuts = [place for place, letter in enumerate(text) if letter == "="]
        if not cuts:
            raise DataError(f"{text!r} is not of the form VARIABLE=STATE.")
        cut = next((cut for cut in cuts if text[:cut].strip() in known), cuts[0])
        name, state = text[:cut].strip(), text[cut + 1 :].strip()
        if states.setdefault(name, state) != state:
            raise DataError(f"{name!r} is given twice, as {states[name]!r} and as {state!r}.")
    return states


def evidence_in(texts: dict[str, str], variables: Sequence["evobn.Variable"]) -> dict[str, Any]:
    """Read each text as several states, a likelihood or a range, unless it is one state."""
    from evobn.graphs.named import indexer

    index = indexer([variable.name for variable in variables])
    return {name: _observed(text, variables[index(name)]) for name, text in texts.items()}


def plan_in(texts: dict[str, str], network: "evobn.Network") -> dict[str, Any]:
    """Read each text as a value for each step, unless it is one value."""
    plan: dict[str, Any] = dict(texts)
    for name, text in texts.items():
        if len(split(text)) > 1 and text not in network.variables[network.index(name)].states:
            plan[name] = split(text)
    return plan


def _observed(text: str, variable: "evobn.Variable") -> Any:
    from evobn.data.spelling import number_in

    if text in variable.states:
        return text
    low, dots, high = (part.strip() for part in text.partition(".."))
    if dots and all(not end or number_in(end) is not None for end in (low, high)):
        return number_in(low), number_in(high)
    parts = split(text)
    if len(parts) < 2 or variable.kind == "measurement":
        return text
    pairs = [part.rpartition(":") for part in parts]
    if set(parts) <= set(variable.states) or not all(colon for _, colon, _ in pairs):
        return parts
    weights = {state.strip(): weight.strip() for state, _, weight in pairs}
    return {
        state: odds if number_in(odds) is None else float(odds) for state, odds in weights.items()
    }
