"""Where a component is tried: in which recipes, on which table and under what knowledge."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import compress, product
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from evobn.components.base import Component
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, recipe
from evobn.components.wrappers import When
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare
from evobn.errors import EvobnError, RecipeError


def small_table(holes: bool = False) -> pd.DataFrame:
    """Six linked columns of two to four states, and one that is constant."""
    rng = np.random.default_rng(0)
    columns = {"a": rng.integers(2, size=240)}
    for name, parents in {"b": "", "c": "ab", "d": "c", "e": "d", "f": "ae"}.items():
        states = 2 + len(columns) % 3
        signal = sum(columns[parent] for parent in parents) % states
        noise = rng.integers(states, size=240)
        columns[name] = np.where(rng.random(240) < 0.8 * bool(parents), signal, noise)
    table = pd.DataFrame(columns).assign(g=0).astype(str)
    return table.mask(rng.random(table.shape) < 0.1) if holes else table


def table_for(component: Component) -> Dataset:
    """A small table that suits the component: with holes, or of measurements, if it needs them."""
    table = small_table(holes=component.kind == "completion")
    if all(getattr(part, "reads_counts", True) for part in component.parts()):
        return prepare(table)
    numbers = table.drop(columns="g").astype(float)
    return prepare(numbers + np.random.default_rng(0).normal(0, 0.3, numbers.shape))


def strict_knowledge(data: Dataset) -> dict[str, Any]:
    """Knowledge that excludes most arcs, and on `small_table` the arcs that fit best."""
    varying = list(compress(data.names, ~data.is_constant))
    if len(varying) < 2:
        return {}
    first, *middle, last = varying
    pairs = list(product(middle[:2], middle[2:]))
    return {
        "required": [(last, first)],
        "forbidden": [*pairs, *(pair[::-1] for pair in pairs)],
        "tiers": [[last], middle[:1]],
        "max_parents": 1,
    }


def named_recipes() -> Iterator[Recipe]:
    """Each recipe of the current catalogue that can be built from its defaults."""
    for name in Catalogue.current().shelves["recipe"]:
        with suppress(EvobnError):
            yield recipe(name)


def any_function(genome: object) -> float:
    """A fitness for genomes that stand for no graph."""
    return crc32(repr(genome).encode())


def placed(component: Component, host: Recipe) -> Recipe:
    """Put a component in its place in `host`. An operator joins the end of `vary`."""
    match component.kind:
        case "operator":
            return host.replace(vary=(*host.vary, component))
        case "trigger":
            return host.replace(
                survive=(*host.survive, *(When(component, s) for s in host.survive))
            )
        case "stop rule":
            return host.replace(stop=component)
    return host.replace(**{component.kind: component})


def hosts_of(component: Component) -> list[Recipe]:
    """One recipe with the component for each representation that it claims to fit."""
    hosts: dict[type, Recipe] = {}
    refusals = []
    named = sorted(named_recipes(), key=lambda host: not host.population)
    for host in (Recipe(), *named, Recipe(fitness=any_function)):
        try:
            joined = placed(component, host)
        except RecipeError as error:
            refusals.append(error)
        else:
            hosts.setdefault(type(joined.representation), joined)
    if not hosts:
        raise RecipeError(f"{refusals[0]} It fits no named recipe either: pass one as `recipe`.")
    return list(hosts.values())
