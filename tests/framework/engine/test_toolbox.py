"""DEAP's own algorithms on evobn's genomes, fitness and operators."""

import random

import numpy as np
import pytest
from deap import algorithms, base, tools

import evobn
from tests.support import chain_table, standard_network

TABLE = chain_table()
ALGORITHMS = {
    "simple": lambda *given, **options: algorithms.eaSimple(*given, 0.5, 0.5, 25, **options),
    "plus": lambda *given, **options: algorithms.eaMuPlusLambda(
        *given, 20, 30, 0.4, 0.6, 20, **options
    ),
    "comma": lambda *given, **options: algorithms.eaMuCommaLambda(
        *given, 20, 40, 0.4, 0.6, 20, **options
    ),
}


@pytest.fixture(autouse=True)
def _seed_deap():
    random.seed(0)


@pytest.mark.parametrize("recipe", ["ga", "memetic", "ccsa"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_deaps_algorithms_find_the_chain(algorithm, recipe):
    toolbox, best = evobn.toolbox(TABLE, recipe, score="bic"), tools.HallOfFame(3)
    assert isinstance(toolbox, base.Toolbox)
    ALGORITHMS[algorithm](toolbox.population(n=20), toolbox, halloffame=best, verbose=False)
    result = toolbox.result(best[0])
    assert len({one.genome for one in best}) == 3
    assert result.score == best[0].fitness.values[0]
    assert result.score == pytest.approx(evobn.score(result, TABLE, "bic"))
    assert result.score > evobn.learn(TABLE, score="bic").score - 40


def test_orderings_gain_parent_sets_under_a_selection_of_deaps():
    table = standard_network("child").sample(2000, seed=0)
    toolbox, best = evobn.toolbox(table, score="bic"), tools.HallOfFame(1)
    toolbox.register("select", tools.selBest)
    algorithms.eaMuPlusLambda(toolbox.population(), toolbox, 8, 8, 0.3, 0.7, 12, None, best, False)
    assert toolbox.result(best[0]).score == pytest.approx(evobn.learn(table, score="bic").score)


@pytest.mark.parametrize(("weights", "sign"), [(None, -1), ((1.0, -1.0), 1)])
def test_a_pareto_front_of_fit_and_size(weights, sign):
    toolbox, front = evobn.toolbox(TABLE, "ga", weights=weights), tools.ParetoFront()
    score = toolbox.evaluate
    toolbox.register("evaluate", lambda one: (*score(one), sign * len(one.graph.arcs)))
    toolbox.register("select", tools.selNSGA2)
    algorithms.eaMuPlusLambda(
        toolbox.population(20), toolbox, 20, 20, 0.3, 0.7, 30, None, front, False
    )
    sizes = [len(toolbox.result(one).arcs) for one in front]
    assert sizes == sorted(sizes, reverse=True)
    assert {0, 1, 2, 3} <= set(sizes)


def test_variation_works_in_place_and_leaves_a_clone_alone():
    toolbox = evobn.toolbox(TABLE, "hill-climb", required=[("f", "a")])
    (empty,) = toolbox.population()
    climbed = toolbox.clone(empty)
    toolbox.mutate(climbed)
    assert toolbox.evaluate(climbed) > toolbox.evaluate(empty)
    assert toolbox.result(empty).arcs == [("f", "a")]


def test_a_table_with_holes_is_scored_on_its_observed_cells():
    table = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.1)
    toolbox = evobn.toolbox(table)
    result = toolbox.result(toolbox.individual())
    assert result.score == evobn.score(result, table)
