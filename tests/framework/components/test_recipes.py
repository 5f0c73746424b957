import pickle

import pytest

import evobn
from evobn_plugins.ga import AddArc, DeleteArc
from evobn_plugins.memetic import Climb
from tests.support import chain_table


@pytest.mark.parametrize("name", evobn.Catalogue.current().shelves["recipe"])
def test_recipes_round_trip(name):
    recipe = evobn.recipe(name, **({"edges": 5} if name == "c-impea" else {}))
    assert evobn.Recipe.from_toml(recipe.to_toml()) == recipe
    assert pickle.loads(pickle.dumps(recipe)) == recipe


def test_nested_components_round_trip(tmp_path):
    gated = evobn.When(evobn.Every(generations=2), evobn.Greedy(AddArc(rate=0.5)))
    recipe = evobn.recipe("ga", vary=[gated], start="hill-climb")
    (tmp_path / "mine.toml").write_text(recipe.to_toml())
    assert evobn.recipe(tmp_path / "mine.toml") == recipe


def test_settings_reach_parameters_fields_limits_and_paths():
    paths = {"vary.0.size": 5, "vary.add-arc.guidance": 0, "stop.stagnation": "none"}
    recipe = evobn.recipe("ga", crossover=0.1, fitness="k2", generations=3, **paths)
    assert (recipe.vary[0].size, recipe.vary[1].rate, recipe.vary[4].guidance) == (5, 0.1, 0)
    assert (recipe.fitness.name, recipe.stop) == ("k2", evobn.Stop(generations=3))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"populaton": 5}, "Did you mean 'population'"),
        ({"crossover": 2}, "'crossover' is 2"),
        ({"vary.0.sise": 2}, "Did you mean 'size'"),
        ({"vary": ["add-ark"]}, "Did you mean 'add-arc'"),
        ({"vary": [Climb()]}, "'climb' does not fit.*'dags'"),
        ({"vary": [evobn.Greedy(Climb())]}, "'climb' does not fit.*'dags'"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(settings, message):
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.recipe("ga", **settings)


@pytest.mark.parametrize(("text", "message"), [("format = 2", "format 2"), ("vary = [", "TOML")])
def test_bad_toml(text, message):
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.Recipe.from_toml(text)


def test_greedy_never_keeps_a_worse_child_and_when_gates_it():
    gated = evobn.When(evobn.Every(generations=3), evobn.Greedy(DeleteArc()))
    recipe = evobn.recipe(
        "ga", vary=[gated], survive=[{"name": "elitism", "elites": 0}], generations=9
    )
    result = evobn.learn(chain_table(), recipe)
    assert result.history["mean"].is_monotonic_increasing
    assert result.history["mean"].nunique() == 4
    assert result.operators.calls["delete-arc"] == 3


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ga", {"mutation": 0.1}),
        ("ga", {"generations": 2}),
        ("ccsa", {"generations": 2, "abandon": 0.5}),
        ("p-impea", {"population": 30, "alpha": 0.01}),
        ("c-impea", {"edges": 3}),
    ],
)
def test_a_recipe_object_takes_the_settings_of_its_name(name, settings):
    expected, changed = evobn.recipe(name, **settings), evobn.recipe(name)
    assert evobn.recipe(changed, **settings) == expected
    for key, value in settings.items():
        changed = changed.set(key, value)
    assert changed == expected


def test_a_setting_keeps_the_edits_that_were_made_before_it():
    ga = evobn.recipe("ga", population=30, mutation=0.1).set("vary.delete-arc.rate", 0.9)
    mine = ga.replace(vary=["shuffle", *ga.vary]).set("vary.add-arc.guidance", 0.1)
    changed = mine.set("mutation", 0.3)
    assert (changed.population, changed.vary[0].name) == (30, "shuffle")
    assert (changed.vary[3].rate, changed.vary[5].rate, changed.vary[5].guidance) == (0.3, 0.6, 0.1)


def test_a_grid_takes_a_parameter_of_a_recipe_object():
    table = evobn.demo_network().sample(100)
    recipe, grid = evobn.recipe("ga", population=4, generations=1), {"mutation": [0.1, 0.2]}
    study = evobn.compare(table, recipe, grid=grid, seeds=1, workers=0)
    assert study.table["error"].isna().tolist() == [True, True]
