import numpy as np
import pandas as pd
import pytest

import evobn
from evobn_plugins.impea import Breed, Explore, SetCrossover, Triplet
from examples.papers.impea_combs import comb, is_apart
from tests.support import chain_table

TEETH = ", ".join(f"z{tooth}" for tooth in range(1, 9))


@pytest.fixture(scope="module")
def long_comb():
    return evobn.prepare(comb(8, seed=3, children=4).sample(50_000, 3))


@pytest.fixture(scope="module")
def bred(long_comb):
    return evobn.learn(long_comb, "p-impea")


def separator(result):
    return result.tables["statements"].set_index(["x", "y"]).given["x", "y"]


def test_breeding_finds_the_set_that_enumeration_misses_with_more_tests(long_comb, bred):
    alone = evobn.learn(long_comb, evobn.recipe("p-impea", vary=[Explore(patience=256)]))
    assert separator(bred) == TEETH
    assert alone.spent["families"] > bred.spent["families"]
    assert not is_apart(alone)


def test_breeding_works_on_measurements():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 8)), columns=TEETH.split(", "))
    table = table.assign(**{end: table.sum(axis=1) + rng.normal(size=3000) for end in "xy"})
    recipe = evobn.recipe("p-impea", test="fisher-z", alpha=0.01)
    assert separator(evobn.learn(table, recipe)) == TEETH
    assert not is_apart(evobn.learn(table, recipe.replace(vary=[Explore()])))


def test_a_run_that_is_resumed_while_it_breeds_is_the_same(long_comb, bred, tmp_path):
    for run in evobn.evolve(long_comb, "p-impea", checkpoint=tmp_path / "run"):
        if run.generation == bred.spent["generations"] - 3:
            assert run.result().tallies["set-mutation"]["calls"] > 1
            break
    resumed = evobn.learn(long_comb, "p-impea", checkpoint=tmp_path / "run")
    assert resumed.spent["evaluations"] == bred.spent["evaluations"]
    assert resumed.tables["statements"].equals(bred.tables["statements"])


@pytest.mark.parametrize("population", [1, 200])
def test_breeding_alone_ends_by_itself(population):
    recipe = evobn.recipe(
        "p-impea", population=population, alpha=0.001, vary=[Breed(min_neighbours=0)]
    )
    result = evobn.learn(chain_table(4, rows=3000), recipe)
    assert "breed" in result.stopped
    assert set(map(frozenset, result.arcs)) == set(map(frozenset, ["ab", "bc", "cd"]))


def test_set_crossover_keeps_what_the_parents_share():
    run = evobn.evolve(chain_table(8), "p-impea").run
    parents = Triplet(0, 1, (2, 3)), Triplet(0, 1, (3, 4))
    unions, mixes = zip(*(SetCrossover().cross(*parents, run) for _ in range(50)), strict=True)
    assert set(unions) == {Triplet(0, 1, (2, 3, 4))}
    assert {mix.given for mix in mixes} == {(3,), (2, 3), (3, 4), (2, 3, 4)}
