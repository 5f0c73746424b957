"""DEAP's operators through the adapter."""

import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from time import sleep

import numpy as np
import pytest
from deap import base, tools

import evobn
from evobn import Deap, Individual
from evobn.components.deap_adapter import TOOLS
from evobn.kit import seeded_globals
from evobn_plugins.cuckoo import Vector, Vectors
from evobn_plugins.memetic import Ordering
from tests.support import chain_table

TABLE = evobn.prepare(chain_table())
ARGUMENTS = {
    "cxBlend": {"alpha": 0.5},
    "cxSimulatedBinary": {"eta": 2},
    "cxSimulatedBinaryBounded": {"eta": 2, "low": 0, "up": 1},
    "cxUniform": {"indpb": 0.5},
    "cxUniformPartialyMatched": {"indpb": 0.5},
    "mutFlipBit": {"indpb": 0.1},
    "mutGaussian": {"mu": 0, "sigma": np.ones(6), "indpb": 0.5},
    "mutPolynomialBounded": {"eta": 2, "low": (0,) * 6, "up": 1, "indpb": 0.5},
    "mutShuffleIndexes": {"indpb": 0.2},
    "mutUniformInt": {"low": 0, "up": 1, "indpb": 0.2},
    "selEpsilonLexicase": {"epsilon": 1},
    "selNSGA3": {"ref_points": tools.uniform_reference_points(1, 4), "nd": "standard"},
    "selTournament": {"tournsize": 3},
}


def on_vectors(*vary, population=8, size=3, generations=5):
    return evobn.Recipe(
        representation=Vectors(domain=[(-9, 9)] * size),
        fitness=sum,
        population=population,
        vary=vary,
        stop=evobn.Stop(generations=generations),
    )


def selected(operator, scores, population):
    run = evobn.evolve(None, on_vectors(population=population)).run
    individuals = [Individual(Vector([0.0]), score).ranked(score) for score in scores]
    chosen = operator(individuals, run)
    assert [one.fitness.values for one in individuals] == [(score,) for score in scores]
    assert set(chosen) <= set(individuals)
    return [one.score for one in chosen]


@pytest.mark.parametrize("name", TOOLS)
def test_each_tool_runs_wherever_it_is_accepted_and_survives_toml(name):
    operator, accepted = Deap(getattr(tools, name), **ARGUMENTS.get(name, {})), 0
    for representation in ("dags", "orderings", "random-keys"):
        try:
            recipe = evobn.Recipe(
                representation=representation,
                population=8,
                vary=[operator],
                stop=evobn.Stop(generations=2),
            )
        except evobn.RecipeError:
            continue
        accepted += 1
        assert evobn.Recipe.from_toml(recipe.to_toml()) == recipe
        assert pickle.loads(pickle.dumps(recipe)) == recipe
        result = evobn.learn(TABLE, recipe, threads=1, required=[("c", "a")], max_parents=2)
        assert ("c", "a") in result.arcs
        assert result.tallies[name]["calls"] == 2
        assert (result.tallies[name]["evaluated"] > 0) == (operator.role != "select")
    assert accepted


def test_a_crossover_gives_what_deap_itself_gives():
    run = evobn.evolve(TABLE, "memetic").run
    parents = [Individual(Ordering(range(6))), Individual(Ordering([3, 5, 0, 4, 2, 1]))]
    children = Deap(tools.cxOrdered)(parents, run)

    rng = np.random.default_rng(0)
    rng.random(1)  # the draw against the rate
    with seeded_globals(rng):
        expected = tools.cxOrdered([0, 1, 2, 3, 4, 5], [3, 5, 0, 4, 2, 1])
    assert tuple(list(child.genome) for child in children) == expected
    assert [one.genome for one in parents] == [(0, 1, 2, 3, 4, 5), (3, 5, 0, 4, 2, 1)]


def test_a_whole_deap_algorithm_reaches_the_corner_of_the_domain():
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=2, indpb=0.5)
    steps = Deap(toolbox.select), Deap(toolbox.mate, rate=0.5), Deap(toolbox.mutate)
    assert steps[0] == Deap("selTournament", tournsize=3)
    assert evobn.learn(None, on_vectors(*steps, generations=40)).genome == (9, 9, 9)


def test_a_decorated_operator_keeps_its_decoration():
    def zeroing(function):
        return wraps(function)(lambda genes, **_: ([0] * len(genes),))

    toolbox = base.Toolbox()
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=2, indpb=0.5)
    toolbox.decorate("mutate", zeroing)
    run, operator = next(evobn.evolve(None, on_vectors())), Deap(toolbox.mutate)
    assert {one.genome for one in operator(run.population, run)} == {(0, 0, 0)}
    assert operator.describe()["function"] not in TOOLS


def test_the_rate_is_the_share_that_changes():
    run = next(evobn.evolve(None, on_vectors(population=1000)))
    children = Deap(tools.mutGaussian, mu=0, sigma=1, indpb=1, rate=0.2)(run.population, run)
    assert 150 < sum(not child.is_evaluated for child in children) < 250


@pytest.mark.parametrize("name", ["cxOnePoint", "cxTwoPoint", "mutShuffleIndexes"])
def test_a_single_gene_is_left_as_it_is(name):
    result = evobn.learn(None, on_vectors(Deap(name, **ARGUMENTS.get(name, {})), size=1))
    assert result.spent["evaluations"] == 8


@pytest.mark.parametrize("name", ["selRoulette", "selStochasticUniversalSampling"])
def test_wheels_favour_the_best_of_negative_scores(name):
    assert len(selected(Deap(name), [-10, -20, -30], 3)) == 3
    picks = Counter(selected(Deap(name), [-10, -20, -30, -np.inf], 600))
    assert picks[-10] > picks[-20] > picks[-30] > 0
    assert picks.total() == 600


def test_a_wheel_keeps_the_proportions_of_positive_scores():
    picks = Counter(selected(Deap("selStochasticUniversalSampling"), [10, 30], 100))
    assert picks == {10: 25, 30: 75}


def test_k_replaces_the_size_of_the_population():
    assert selected(Deap(tools.selBest, k=2), [-3, -1, -2], 3) == [-1, -2]


def test_nsga2_keeps_the_front_and_marks_no_input():
    run = evobn.evolve(None, on_vectors(population=3)).run
    points = [(0, 0), (3, 0), (1, 1), (2, 2), (0, 3)]
    individuals = [Individual(Vector(point), 0).ranked(*point) for point in points]
    assert {one.genome for one in Deap(tools.selNSGA2)(individuals, run)} == {
        (3, 0),
        (2, 2),
        (0, 3),
    }
    assert not any(hasattr(one.fitness, "crowding_dist") for one in individuals)


def jitter(genes, width):
    """Draws from both global generators, and lets another thread in between."""
    genes[0] += random.uniform(-width, width)
    sleep(1e-5)
    genes[1] += np.random.normal(0, width)  # noqa: NPY002
    return (genes,)


def jittered(seed):
    return evobn.learn(None, on_vectors(Deap(jitter, role="mutate", width=1)), seed=seed).genome


def test_runs_in_threads_give_what_they_give_alone():
    alone = [jittered(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(jittered, range(4))) == alone
    assert len(set(alone)) == 4


def test_the_callers_generators_are_untouched():
    def draws(between):
        random.seed(1)
        np.random.seed(1)  # noqa: NPY002
        np.random.normal()  # noqa: NPY002
        between(0)
        return random.random(), np.random.normal(size=3).tolist()  # noqa: NPY002

    assert draws(jittered) == draws(lambda seed: None)


def test_an_argument_is_set_by_its_path():
    recipe = on_vectors(Deap(tools.selTournament, tournsize=3))
    changed = evobn.recipe(recipe, **{"vary.selTournament.tournsize": 5})
    assert changed.vary[0].arguments == {"tournsize": 5}


@pytest.mark.parametrize("name", ["os.system", "initRepeat", "__import__", "emo", "<jitter>", 3])
def test_a_file_names_only_deaps_operators(name):
    with pytest.raises(evobn.RecipeError, match=str(name)):
        evobn.Recipe.from_toml(f'[[vary]]\nname = "deap"\nrole = "mutate"\nfunction = {name!r}')


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (None, {}, "'function' is required"),
        ("selTurnament", {}, "Did you mean 'selTournament'"),
        (tools.selTournament, {"turnsize": 2}, "Did you mean 'tournsize'"),
        (tools.selTournament, {}, "missing.*'tournsize'"),
        (tools.selBest, {"rate": 0.5}, "no rate"),
        (tools.selBest, {"k": -1}, "'k'"),
        (tools.selBest, {"fit_attr": "score"}, "fit_attr"),
        (tools.selBest, {"role": "mate"}, "role"),
        (tools.selBest, {"arguments": 1}, "arguments"),
        (tools.mutESLogNormal, {"c": 1, "indpb": 1}, "mutESLogNormal"),
        (tools.selNSGA3WithMemory(np.eye(2)), {}, "selNSGA3WithMemory"),
        (jitter, {"width": 1}, "'role' is required"),
    ],
)
def test_a_call_that_cannot_work_is_refused(function, options, message):
    with pytest.raises(evobn.RecipeError, match=message):
        Deap(function, **options)


@pytest.mark.parametrize(
    ("recipe", "name", "message"),
    [
        ("memetic", "mutGaussian", "'mutGaussian'.*'orderings'"),
        ("memetic", "cxTwoPoint", "'cxTwoPoint'.*'orderings'"),
        ("ga", "cxOrdered", "'cxOrdered'.*'dags'"),
        ("ccsa", "selTournamentDCD", "multiple of 4"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused(recipe, name, message):
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.recipe(recipe, population=6, vary=[Deap(name, **ARGUMENTS.get(name, {}))])


def mutate_forgetfully(genes):
    return genes


def mutate_wrongly(genes):
    raise KeyError("gene")


def select_strangers(individuals, k):
    return [[0.0]] * k


@pytest.mark.parametrize("function", [mutate_forgetfully, mutate_wrongly, select_strangers])
def test_a_faulty_function_is_named_and_the_generators_are_restored(function):
    before = random.getstate()
    with pytest.raises(evobn.PluginError, match=function.__name__):
        evobn.learn(None, on_vectors(Deap(function)))
    assert random.getstate() == before
