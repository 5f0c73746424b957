"""The three algorithms of examples/algorithms do their jobs, and resume like any other."""

import runpy
from itertools import permutations, product

import numpy as np
import pytest

import evobn
from evobn import Dag, Individual
from tests.support import ROOT, chain_table

FOLDER = ROOT / "examples" / "algorithms"
NAMES = ["particle_swarm", "gomea", "nsga2"]
TABLE = chain_table()
CHAIN = list(zip("abcde", "bcdef", strict=True))


def names_in(example):
    return runpy.run_path(FOLDER / f"{example}.py")


def evolution(example, data=TABLE, **options):
    """A short run of the example, taken by name from its file."""
    plugins = [FOLDER / f"{example}.py"]
    recipe = evobn.recipe(example.replace("_", "-"), plugins, population=8, generations=8)
    return evobn.evolve(data, recipe, plugins=plugins, threads=1, **options)


@pytest.mark.parametrize("example", NAMES)
def test_the_script_comes_near_the_demo_network(example, capsys):
    result = runpy.run_path(FOLDER / f"{example}.py", run_name="__main__")["result"]
    assert evobn.distance(result, evobn.demo_network()).skeleton <= 2
    assert repr(result) in capsys.readouterr().out


@pytest.mark.parametrize("example", NAMES)
def test_it_resumes_to_the_same_result(example, tmp_path):
    whole = evolution(example)
    expected = whole.finish()
    for run in evolution(example, checkpoint=tmp_path / "run"):
        if run.generation == 4:
            break
    resumed = evolution(example, checkpoint=tmp_path / "run")
    assert next(resumed).generation >= 4
    result = resumed.finish()
    assert result.arcs == expected.arcs
    assert result.history.drop(columns="seconds").equals(expected.history.drop(columns="seconds"))
    assert [one.genome for one in resumed.run.population] == [
        one.genome for one in whole.run.population
    ]


@pytest.mark.parametrize("example", NAMES)
def test_it_takes_holes_and_knowledge(example):
    holed = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.1)
    result = evolution(example, holed, required=[("f", "a")], forbidden=[("a", "b")]).finish()
    assert ("f", "a") in result.arcs
    assert ("a", "b") not in result.arcs


def test_the_swarm_closes_in_on_an_optimum():
    swarm = names_in("particle_swarm")["particle_swarm"]().replace(
        representation={"name": "vectors", "domain": [(0, 1)] * 4},
        fitness=lambda x: -np.abs(np.subtract(x, 0.3)).sum(),
    )
    assert evobn.learn(None, swarm).genome == pytest.approx([0.3] * 4, abs=1e-3)


def test_a_particle_forgets_a_record_that_was_set_on_other_data():
    run = next(evolution("particle_swarm"))
    remember = names_in("particle_swarm")["Remember"]()
    particle = run.population[0].attach(memory=None, record=0.0, round=run.round)
    assert remember([particle], run)[0].attachments["memory"] is None
    run.round += 1
    assert remember([particle], run)[0].attachments["memory"] == particle.genome


def test_variables_that_vary_together_are_linked():
    graphs = [
        Dag([(), (0,) * x, (0,) * y, (0,) * x, (0,) * y]) for x, y in product((0, 1), repeat=2)
    ]
    groups = list(map(sorted, names_in("gomea")["linkage_tree"](graphs)))
    assert [1, 3] in groups
    assert [2, 4] in groups


def test_optimal_mixing_joins_the_halves_of_two_graphs_and_harms_none():
    run, mixing = evobn.evolve(TABLE, "ga").run, names_in("gomea")["OptimalMixing"]()
    arcs = [(v, v + 1) for v in range(5)]
    graphs = [Dag.from_arcs(6, half) for half in (arcs[:2], arcs[2:], [(1, 0), (5, 0)])]
    parents = run.evaluate([Individual(graph) for graph in graphs * 4])
    children = run.evaluate(mixing(parents, run))
    assert not any(run.beats(p.score, c.score) for p, c in zip(parents, children, strict=True))
    assert Dag.from_arcs(6, arcs) in [child.genome for child in children]


def test_the_front_is_the_one_that_brute_force_finds():
    table = evobn.prepare(TABLE[list("abcd")])
    run, best = evobn.evolve(table, "ga").run, {}
    for order, chosen in product(permutations(range(4)), product((0, 1), repeat=6)):
        pairs = [(a, b) for place, a in enumerate(order) for b in order[place + 1 :]]
        graph = Dag.from_arcs(4, [pair for pair, is_in in zip(pairs, chosen, strict=True) if is_in])
        score = sum(run.local_score(*family) for family in enumerate(graph.parents))
        best[sum(chosen)] = max(score, best.get(sum(chosen), -np.inf))
    expected = [best[size] for size in range(max(best, key=best.get) + 1)]

    front = evobn.learn(table, names_in("nsga2")["nsga2"](population=12)).tables["front"]
    assert front["score"].tolist() == pytest.approx(expected)
    assert [evobn.score(arcs, table) for arcs in front["arcs"]] == pytest.approx(expected)
