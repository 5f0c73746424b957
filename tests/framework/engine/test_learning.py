import os
import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import evobn
from tests.support import ROOT, chain_table, standard_network

RECIPES = list(evobn.Catalogue.current().shelves["recipe"])


@pytest.fixture(scope="module")
def child():
    return standard_network("child").sample(1000)


def brief(name):
    return evobn.recipe(name, generations=5, **({"edges": 5} if name == "c-impea" else {}))


def test_a_result_describes_its_graph():
    table = chain_table().assign(constant="same")
    result = evobn.learn(table, score="bic")
    assert list(result.graph) == list(result.cpdag) == list(table)
    assert result.graph.degree("constant") == 0
    assert result.score == pytest.approx(evobn.score(result.graph, table, "bic"))
    assert result.cpdag.number_of_edges() == 2 * len(result.reversible) == 10
    assert result.history.generation.tolist() == list(range(len(result.history)))
    assert result.history.best.is_monotonic_increasing
    assert result.history.best.iloc[-1] == result.score
    parent, child, worth = result.worth.iloc[0]
    lacking = [arc for arc in result.arcs if arc != (parent, child)]
    assert worth == pytest.approx(result.score - evobn.score(lacking, table, "bic"))


@pytest.mark.parametrize("name", RECIPES)
def test_knowledge_holds_in_every_recipe(name):
    result = evobn.learn(
        chain_table(),
        brief(name),
        required=[("f", "a")],
        forbidden=[("b", "c"), ("c", "b"), ("d", "e")],
        tiers=[["d"], ["c"]],
        max_parents=1,
    )
    assert nx.is_directed_acyclic_graph(result.graph)
    assert max(degree for _, degree in result.graph.in_degree) <= 1
    for graph in (result.graph, result.cpdag):
        assert graph.has_edge("f", "a")
        assert not {("a", "f"), ("b", "c"), ("c", "b"), ("d", "e"), ("c", "d")} & set(graph.edges)


@pytest.mark.parametrize("name", RECIPES)
def test_one_seed_gives_one_result(name, child):
    table = child.iloc[:, : 12 if name == "exact" else None]
    random.seed(1)
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first = evobn.learn(table, brief(name), seed=3, threads=1)
    second = evobn.learn(table.iloc[:, ::-1], brief(name), seed=3, threads=3)
    assert (first.arcs, first.score) == (second.arcs, second.score)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_the_hash_seed_changes_nothing():
    code = "import evobn; print(evobn.learn(evobn.demo_network().sample(500)).arcs)"
    other = {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | other, cwd=ROOT
    )
    assert printed.decode().strip() == str(evobn.learn(evobn.demo_network().sample(500)).arcs)


def test_the_order_of_rows_and_states_changes_nothing(child):
    turned = child.apply(lambda c: c.cat.reorder_categories(c.cat.categories[::-1], ordered=True))
    assert evobn.learn(child).arcs == evobn.learn(turned.iloc[::-1]).arcs


@pytest.mark.parametrize("name", RECIPES)
def test_the_smallest_table(name):
    recipe = evobn.recipe(name, generations=3, **({"edges": 0} if name == "c-impea" else {}))
    assert len(evobn.learn(chain_table(2, rows=4), recipe).graph) == 2


@pytest.mark.parametrize("name", ["memetic", "ga", "hill-climb", "pc"])
def test_a_single_column(name):
    assert list(evobn.learn(chain_table(1), name).graph) == ["a"]


@pytest.mark.parametrize("name", RECIPES)
def test_a_limit_that_has_passed_still_gives_a_valid_graph(name):
    result = evobn.learn(chain_table(), brief(name), time_limit=1e-9, required=[("a", "c")])
    assert result.stopped == "time limit"
    assert ("a", "c") in result.arcs
    assert result.score == pytest.approx(
        evobn.score(result.graph, chain_table(), result.score_name)
    )


def test_an_interrupt_keeps_the_best_graph_so_far():
    evolution = evobn.evolve(chain_table(), "ga")
    for run in evolution:
        if run.generation == 3:
            best = run.best.score
            run.clock.interrupt()
    assert (evolution.finish().stopped, evolution.finish().score) == ("interrupted", best)


@pytest.mark.parametrize(
    ("measure", "limit"), [("generations", 4), ("evaluations", 500), ("families", 90)]
)
def test_stop_rules_fire_in_the_generation_that_reaches_them(measure, limit):
    recipe = evobn.recipe("ga", population=10, stop=evobn.Stop(**{measure: limit}))
    spent = [getattr(run.spent(), measure) for run in evobn.evolve(chain_table(), recipe)]
    assert spent[-2] < limit <= spent[-1]


def test_stagnation():
    best = evobn.learn(chain_table(), evobn.recipe("ga", stagnation=7)).history.best.tolist()
    assert best[-9] < best[-8] == best[-1]


def test_a_tiny_cache_changes_nothing():
    small = evobn.learn(chain_table(), brief("ga"), cache_megabytes=0.001)
    large = evobn.learn(chain_table(), brief("ga"))
    assert small.arcs == large.arcs
    assert small.spent["families"] == large.spent["families"]


@pytest.mark.parametrize("name", ["ga", "memetic", "hill-climb"])
def test_a_start_is_never_lost(name):
    table, chain = chain_table(), list(zip("abcde", "bcdef", strict=True))
    idle = evobn.recipe(name, generations=0)
    assert evobn.learn(table, idle, start=chain).score >= evobn.score(chain, table) - 1e-6
    assert evobn.distance(evobn.learn(table, idle, start="hill-climb"), chain).skeleton == 0


def test_any_function_of_a_genome_serves():
    recipe = evobn.recipe("ga", fitness=lambda dag: -abs(len(dag.arcs) - 9), generations=20)
    result = evobn.learn(chain_table(), recipe)
    assert (len(result.arcs), result.score) == (9, 0)


def test_a_given_graph_is_assessed_as_it_is():
    arcs = [("a", "h"), ("b", "c")]
    result = evobn.assess(arcs, chain_table(8), "bic")
    assert set(result.arcs) == result.reversible == set(arcs)
    assert result.score == pytest.approx(evobn.score(arcs, chain_table(8), "bic"))
    assert (result.worth.worth > 0).tolist() == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_parent": 2}, "Did you mean 'max_parents'"),
        ({"recipe": "memtic"}, "Did you mean 'memetic'"),
        ({"score": "bdue"}, "Did you mean 'bdeu'"),
        ({"required": [("age", "hieght")]}, "Did you mean 'height'"),
        ({"required": [("age", "pay")], "forbidden": [("age", "pay")]}, "'age' -> 'pay' is both"),
        ({"required": [("age", "pay"), ("pay", "age")]}, "cycle: 'age' -> 'pay' -> 'age'"),
        ({"required": [("age", "pay")], "tiers": [["pay"], ["age"]]}, "earlier tier"),
        ({"required": [("age", "pay")], "max_parents": 0}, "'pay' has 1 required"),
        ({"tiers": [["age"], ["age"]]}, "'age' is in two tiers"),
        ({"start": [("age", "pay"), ("pay", "age")]}, "starting graph.*cycle"),
        ({"populaton": 3}, "Did you mean 'population'"),
        ({"recipe": "ga", "population": 0}, "the population is 0"),
        ({"required": ("age", "pay")}, r"\(from, to\) pairs"),
        ({"time_limit": -1}, "'time_limit' is -1"),
    ],
)
def test_bad_options_are_named(options, message):
    table = pd.DataFrame({"age": [0, 1, 1], "height": [1, 0, 1], "pay": [0, 0, 1]})
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.learn(table, **options)


def test_options_come_in_the_forms_that_users_have_at_hand():
    known = nx.DiGraph([("f", "a")])
    options = {"required": known.edges, "forbidden": None, "tiers": ["d", "c"]}
    result = evobn.learn(chain_table(), "ga", population=7, generations=2, **options)
    assert (result.recipe["population"], len(result.history)) == (7, 3)
    assert (result.settings["required"], result.settings["tiers"]) == ([["f", "a"]], [["d"], ["c"]])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run, one: run.evaluate([one.child(type(one.genome)([0, 99]))]), "every variable"),
        (lambda run, one: run.local_score(0, [99]), "numbered from 0 to 5"),
    ],
)
def test_what_an_operator_asks_for_is_checked_before_a_kernel_gets_it(mistake, message):
    class Careless(evobn.Operator):
        def __call__(self, individuals, run):
            mistake(run, individuals[0])
            return individuals

    with pytest.raises(evobn.PluginError, match=f"'careless'.*{message}"):
        evobn.learn(chain_table(), vary=[Careless()])
