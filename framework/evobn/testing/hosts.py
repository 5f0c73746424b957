"""Finds recipes in which a component can be tried."""

from collections.abc import Iterator
from contextlib import suppress
from zlib import crc32

from evobn.components.base import Component
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, recipe
from evobn.components.wrappers import When
from evobn.errors import EvobnError, RecipeError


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
