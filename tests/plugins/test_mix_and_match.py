"""Everything that is registered: it keeps the contract, and runs with all that it claims to fit."""

from functools import cache
from itertools import filterfalse, product
from zlib import crc32

import pytest

import evobn
from evobn.testing import check_component
from evobn.testing.checks import advanced
from evobn.testing.hosts import (
    hosts_of,
    named_recipes,
    small_table,
    strict_knowledge,
)

CATALOGUE = evobn.Catalogue.current()
FIELDS = {
    "greedy": {"operator": "reverse-arc"},
    "annealing": {"operator": "reverse-arc"},
    "via": {"representation": "orderings", "operator": "climb"},
    "one-of": {"operators": ["add-arc", "swap-families"]},
    "bandit": {"operators": ["add-arc", "delete-arc"]},
    "islands": {"recipes": ["memetic-quick", evobn.recipe("ga", population=3)], "interval": 1},
    "when": {"trigger": {"name": "every", "generations": 2}, "operator": "shuffle"},
    "deap": {"function": "mutShuffleIndexes", "indpb": 0.2},
    "from-recipe": {"recipe": evobn.recipe("ga", population=4, generations=2)},
    "tabu": {"steps": 3},
}
"""Fields that have no default, or a slow one."""


def registered(kind):
    shelf = CATALOGUE.shelves[kind]
    return [entry.build(**FIELDS.get(name, {})) for name, entry in shelf.items()]


def name_of(component):
    return type(component).name


KINDS = {kind: registered(kind) for kind in CATALOGUE.shelves if kind != "recipe"}
COMPLETE, HOLED = (evobn.prepare(small_table(holes).head(80)) for holes in (False, True))
NAMED = list(named_recipes())
BRIEF = {"population": 3, "stop": evobn.Stop(generations=1), "survive": evobn.Recipe().survive}
KNOWLEDGE = strict_knowledge(COMPLETE) | {"max_parents": 2}


def test_every_installed_plugin_loads():
    assert CATALOGUE.failures == []
    assert len(NAMED) == len(CATALOGUE.shelves["recipe"])


def few_hosts(component):
    """What fits most representations gets one, by lot. The tests below run it with the others."""
    hosts = hosts_of(component)
    return hosts if len(hosts) < 5 else [hosts[crc32(component.name.encode()) % len(hosts)]]


@pytest.mark.parametrize("component", sum(KINDS.values(), []), ids=name_of)  # noqa: RUF017
def test_it_keeps_the_contract(component, monkeypatch):
    monkeypatch.setattr("evobn.testing.checks.hosts_of", few_hosts)
    monkeypatch.setattr("evobn.testing.hosts.named_recipes", lambda: NAMED)
    check_component(component)


def built(**parts):
    """The recipe; or `None` if it is refused, which must be with the names of two of its parts."""
    try:
        return evobn.Recipe(**BRIEF, **parts)
    except evobn.RecipeError as error:
        message = str(error)
    chosen = [*parts.pop("vary", ()), *filter(None, parts.values())]
    names = {inner.name for part in chosen for inner in part.parts()}
    assert sum(repr(name) in message for name in names) >= 2, message
    return None


def assert_runs(recipe):
    data = HOLED if recipe.completion else COMPLETE
    graph = advanced(evobn.evolve(data, recipe, threads=1, **KNOWLEDGE), until=2).result().graph
    assert all(graph.has_edge(*arc) for arc in KNOWLEDGE["required"])
    assert not any(graph.has_edge(*arc) for arc in KNOWLEDGE["forbidden"])


@cache
def settings():
    """Each representation, fitness, solution and completion that a recipe accepts together."""
    places = {kind: KINDS[kind] for kind in ("representation", "fitness", "solution")}
    places["completion"] = [None, *KINDS["completion"]]
    every = (dict(zip(places, choice, strict=True)) for choice in product(*places.values()))
    return [setting for setting in every if built(**setting)]


def covering(choices):
    """A few of the settings, in which each of their components still appears."""
    unseen = [({part.name for part in one.values() if part}, one) for one in choices]
    while unseen:
        names, widest = max(unseen, key=lambda pair: len(pair[0]))
        yield widest
        unseen = [(own - names, one) for own, one in unseen if own - names]


def samples_with_holes(setting):
    """That is slow, and no operator has a part in it. Each representation still runs it."""
    return setting["solution"].name == "central-class" and setting["completion"]


@pytest.mark.parametrize("operator", KINDS["operator"], ids=name_of)
def test_an_operator_runs_with_all_that_it_fits_and_is_refused_by_name_elsewhere(operator):
    fitting = [setting for setting in settings() if built(vary=[operator], **setting)]
    assert fitting
    for setting in covering(filterfalse(samples_with_holes, fitting)):
        assert_runs(built(vary=[operator], **setting))


@pytest.mark.parametrize("representation", KINDS["representation"], ids=name_of)
def test_a_representation_runs_with_all_that_it_fits(representation):
    fitting = [one for one in settings() if one["representation"] is representation]
    assert fitting or not representation.makes_graphs
    for setting in covering(fitting):
        assert_runs(built(**setting))
    for start, setting in product(KINDS["start"], fitting[:1]):
        if recipe := built(start=start, **setting):
            assert_runs(recipe)
