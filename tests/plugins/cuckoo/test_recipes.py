"""The vector genomes, and whole runs of the cuckoo recipes."""

from itertools import pairwise

import numpy as np
import pytest

import evobn
from evobn_plugins.cuckoo import LevyFlight, NewNests, Vector, Vectors
from tests.support import chain_table

TABLE = chain_table()
CHAIN = list(zip("abcde", "bcdef", strict=True))


def bowl(x):
    return ((x - [1, -2]) ** 2).sum()


@pytest.mark.parametrize("name", ["cuckoo", "ccsa"])
def test_a_function_is_minimised(name):
    result = evobn.learn(None, evobn.recipe(name, minimise=bowl, domain=[(-5, 5), (-9, 0)]))
    assert result.genome == pytest.approx((1, -2), abs=0.02)
    assert result.score == -bowl(np.array(result.genome))
    assert len(result.history) == 201


def test_no_nest_is_lost_or_gets_worse():
    recipe = evobn.recipe("ccsa", minimise=bowl, domain=[(-5, 5)] * 2, generations=30)
    scores = [sorted(one.score for one in run.population) for run in evobn.evolve(None, recipe)]
    assert np.shape(scores) == (31, 20)
    assert (np.diff(scores, axis=0) >= 0).all()


def test_cauchy_mutation_waits_for_a_plateau():
    def calls(threshold):
        recipe = evobn.recipe(
            "ccsa", minimise=bowl, domain=[(-5, 5)] * 2, generations=10, threshold=threshold
        )
        return evobn.learn(None, recipe).tallies.get("cauchy-mutation", {}).get("calls", 0)

    assert calls(0) < calls(1e9) == 9


@pytest.mark.parametrize("name", ["cuckoo", "ccsa"])
def test_a_table_gives_its_graph(name):
    result = evobn.learn(TABLE, evobn.recipe(name, generations=30), threads=1)
    assert evobn.distance(result, CHAIN).cpdag == 0
    assert result.score == pytest.approx(evobn.score(result.arcs, TABLE))


def test_arcs_run_from_lower_keys_to_higher():
    *_, run = evobn.evolve(TABLE, evobn.recipe("ccsa", generations=5), threads=1)
    arcs = [(one.genome[a], one.genome[b]) for one in run.population for a, b in one.graph.arcs]
    assert arcs
    assert all(parent <= child for parent, child in arcs)


def test_a_starting_graph_becomes_a_nest():
    result = evobn.learn(TABLE, evobn.recipe("cuckoo", population=1, generations=0), start=CHAIN)
    assert sorted(result.arcs) == CHAIN


@pytest.mark.parametrize("name", ["cuckoo", "ccsa", "bnsl-id-ccsa"])
def test_a_recipe_survives_toml(name):
    recipe = evobn.recipe(name, abandon=0.5)
    assert evobn.Recipe.from_toml(recipe.to_toml()) == recipe


def test_a_run_on_a_function_resumes(tmp_path):
    recipe = evobn.recipe("ccsa", minimise=bowl, domain=[(-5, 5)] * 2, generations=16)
    for run in evobn.evolve(None, recipe, checkpoint=tmp_path / "run"):
        if run.generation == 8:
            break
    resumed = evobn.evolve(None, recipe, checkpoint=tmp_path / "run")
    assert next(resumed).generation >= 8
    assert resumed.finish().genome == evobn.learn(None, recipe).genome


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minimise": bowl}, "both `minimise` and `domain`"),
        ({"domain": [(0, 1)]}, "both `minimise` and `domain`"),
        ({"minimise": bowl, "domain": [(0, 1), (3, 2)]}, "coordinate 1"),
        ({"minimise": bowl, "domain": [(0, np.inf)]}, "finite"),
        ({"minimise": bowl, "domain": [(-1e308, 1e308)]}, "domain"),
        ({"minimise": bowl, "domain": []}, "domain"),
        ({"minimise": bowl, "domain": (0, 1)}, "domain"),
        ({"abandon": 2}, "abandon"),
        ({"threshold": -1}, "threshold"),
        ({"fitness": bowl}, "'random-keys'.*'objective'"),
        ({"representation": Vectors()}, "'vectors'"),
        ({"representation": "dags"}, "'levy-flight'.*'dags'"),
    ],
)
def test_bad_recipes_are_refused(options, message):
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.recipe("ccsa", **options)


def test_a_function_that_returns_nan_is_named():
    def broken(x):
        return np.nan

    with pytest.raises(evobn.PluginError, match=r"broken.*NaN"):
        evobn.learn(None, evobn.recipe("ccsa", minimise=broken, domain=[(0, 1)]))


@pytest.mark.parametrize(
    ("point", "message"),
    [((0.5, 2), "coordinate 1 is 2"), ((np.nan, 0), "coordinate 0 is nan"), ((0,), "not 2")],
)
def test_an_operator_that_leaves_the_domain_is_named(point, message):
    class Stray(evobn.Mutation):
        def mutate(self, genome, run):
            return Vector(point)

    recipe = evobn.Recipe(representation=Vectors(), fitness=sum, vary=[LevyFlight(), Stray()])
    with pytest.raises(evobn.PluginError, match=f"'stray'.*{message}"):
        evobn.learn(None, recipe)


def test_bnsl_id_ccsa_has_the_papers_settings():
    recipe = evobn.recipe("bnsl-id-ccsa")
    assert (recipe.fitness.score.name, recipe.population, recipe.stop.generations) == (
        "k2",
        20,
        200,
    )
    assert (recipe.vary[2].operator.probability, recipe.completion.patience) == (0.25, 5)
    assert recipe.vary[1:] == evobn.recipe("ccsa").vary


def test_bnsl_id_ccsa_searches_each_completion_anew_and_finds_the_chain():
    table = chain_table(rows=1000)
    holed = table.mask(np.random.default_rng(0).random(table.shape) < 0.15)
    result = evobn.learn(holed, evobn.recipe("bnsl-id-ccsa", generations=10, rounds=4), threads=1)
    assert result.history["round"][1:].value_counts().to_dict() == dict.fromkeys([1, 2, 3, 4], 10)
    assert evobn.distance(result, CHAIN).skeleton == 0


def test_each_round_begins_with_new_orderings_of_the_best_graph():
    holed = TABLE.mask(np.eye(*TABLE.shape, dtype=bool))
    recipe = evobn.recipe("bnsl-id-ccsa", generations=2, rounds=2).replace(vary=[NewNests()])
    runs = evobn.evolve(holed, recipe)
    nests, graphs = zip(
        *(({x.genome for x in r.population}, r.best_graph) for r in runs), strict=True
    )
    assert [len(old & new) for old, new in pairwise(nests)] == [20, 20, 0, 20]
    assert all(keys[a] < keys[b] for keys in nests[3] for a, b in graphs[2].arcs)


def test_signed_keys_lie_on_both_sides_of_zero_and_encode_a_graph():
    recipe = evobn.recipe("cuckoo", population=1, generations=0, representation="signed-keys")
    result = evobn.learn(TABLE, recipe, start=CHAIN)
    assert sorted(result.arcs) == CHAIN
    assert result.genome == pytest.approx(np.linspace(-5 / 6, 5 / 6, 6))


def test_bnsl_id_ccsa_stops_when_the_graph_stands_still():
    holed = TABLE[["a", "b"]].mask(np.eye(len(TABLE), 2, dtype=bool))
    recipe = evobn.recipe("bnsl-id-ccsa", generations=2, patience=2)
    result = evobn.learn(holed, recipe, required=[("a", "b")])
    assert result.history["round"].max() in (2, 3)
