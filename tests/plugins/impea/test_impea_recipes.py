import itertools
import runpy
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.clock import Clock, Halted
from evobn.kit import Constraints, cpdag
from evobn_plugins import pc
from evobn_plugins.independence import Oracle
from evobn_plugins.independence.orientation import Orientation
from examples.papers.impea_combs import comb
from tests.support import ROOT, chain_table, standard_network

GUIDED = ["pc", "p-impea", "c-impea"]
PAPER = evobn.recipe("impea-paper", population=40, generations=8)
EVERY = [*GUIDED, pytest.param(PAPER, id="impea-paper"), "impea-memetic"]


def skeleton(arcs):
    return set(map(frozenset, arcs))


def noise(rows, columns, states=2):
    return pd.DataFrame(np.random.default_rng(0).integers(states, size=(rows, columns)))


def by_oracle(name, arcs, size, **options):
    return evobn.learn(noise(50, size), evobn.recipe(name, test=Oracle(graph=arcs)), **options)


@pytest.mark.parametrize("name", ["pc", "p-impea"])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**6), st.integers(2, 8), st.sampled_from([0.2, 0.4, 0.7]))
def test_the_oracle_gives_the_true_cpdag(name, seed, size, density):
    rng = np.random.default_rng(seed)
    pairs = itertools.combinations(rng.permutation(size).tolist(), 2)
    arcs = [pair for pair in pairs if rng.random() < density]
    result = by_oracle(name, arcs, size)
    assert set(result.cpdag_arcs) == set(cpdag(evobn.Dag.from_arcs(size, arcs)).arcs)
    assert evobn.distance(result.arcs, arcs).cpdag == 0
    assert result.tables["conflicts"].empty


def test_pc_has_causal_learns_skeleton():
    peer = pytest.importorskip("causallearn.search.ConstraintBased.PC")
    table = standard_network("sachs").sample(20_000)
    codes = np.column_stack([column.cat.codes for _, column in table.items()])
    marks = peer.pc(codes, 0.05, "chisq", show_progress=False).G.graph
    expected = skeleton(table.columns[list(pair)] for pair in zip(*marks.nonzero(), strict=True))
    assert skeleton(evobn.learn(table, evobn.recipe("pc", test="chi-square")).arcs) == expected


def test_the_pilot_sample_changes_no_result(monkeypatch):
    table = standard_network("child").sample(20_000)

    def learn_and_count():
        evolution, counted = evobn.evolve(table, "pc"), []
        evolution.run.counter.charge = counted.append
        return evolution.finish(), sum(counted)

    piloted, fewer = learn_and_count()
    monkeypatch.setattr(pc, "PILOT_ROWS", 10**9)
    plain, more = learn_and_count()
    assert fewer < more
    assert skeleton(piloted.arcs) == skeleton(plain.arcs)
    assert piloted.tables["statements"].equals(plain.tables["statements"])


def test_only_a_large_set_opens_the_comb():
    table = comb(4, seed=1).sample(50_000)
    assert frozenset("xy") in skeleton(evobn.learn(table, evobn.recipe("pc", max_nodes=3)).arcs)
    result = evobn.learn(table, "p-impea")
    assert set(result.cpdag_arcs) == set(comb(4).graph.edges)
    statements = result.tables["statements"].set_index(["x", "y"])
    assert statements.given["x", "y"] == "z1, z2, z3, z4"
    expected = evobn.independence_test(table, "x", "y", ["z1", "z2", "z3", "z4"])
    assert statements.p_value["x", "y"] == pytest.approx(expected.p_value)


def test_a_cycle_of_colliders_is_settled_by_evidence():
    free = Constraints.from_knowledge("abcd", [2] * 4)
    orientation = Orientation([(0, 1), (1, 2), (2, 3), (0, 3)], free)
    orientation.direct(list(orientation.triples()), [])
    _, arcs = orientation.graphs()
    assert set(arcs) == {(1, 0), (3, 0), (1, 2), (3, 2)}
    assert [what for _, what, _ in orientation.conflicts] == ["a -> b <- c", "a -> d <- c"]


@pytest.mark.parametrize("name", GUIDED)
def test_conflicts_are_reported(name):
    shared = noise(3000, 4)
    table = pd.DataFrame({"abcd"[v]: shared[v] + shared[(v + 1) % 4] for v in range(4)})
    with pytest.warns(evobn.Notice, match="conflict"):
        result = evobn.learn(table, name)
    assert len(result.arcs) == 4
    assert nx.is_directed_acyclic_graph(result.graph)
    assert list(result.tables["conflicts"].kind) == ["collider"] * 2


@pytest.mark.parametrize("recipe", EVERY)
def test_knowledge_holds_in_the_graph_and_its_cpdag(recipe):
    forbidden = [("b", "c"), ("c", "b"), ("c", "d")]
    knowledge = {"required": [("a", "f")], "forbidden": forbidden, "tiers": [["e"], ["d", "f"]]}
    result = evobn.learn(chain_table(), recipe, max_parents=1, **knowledge)
    assert ("a", "f") in result.arcs
    assert set(result.arcs) <= set(result.cpdag_arcs)
    assert skeleton(result.arcs) == skeleton(result.cpdag_arcs)
    assert set(result.cpdag_arcs).isdisjoint([*forbidden, ("f", "a"), ("d", "e"), ("f", "e")])
    assert max(dict(result.graph.in_degree).values()) == 1


@pytest.mark.parametrize("name", GUIDED)
def test_awkward_tables(name):
    assert evobn.learn(noise(100, 30, 15), name).arcs == []
    assert len(evobn.learn(pd.DataFrame(dict.fromkeys("ab", np.arange(1000) % 50)), name).arcs) == 1
    copies = pd.DataFrame(dict.fromkeys("abc", np.arange(5000) % 2)).assign(constant=1)
    result = evobn.learn(copies, name)
    assert len(result.arcs) == 2
    assert result.graph.degree["constant"] == 0


def test_one_column_holds_no_triplet():
    assert list(evobn.learn(chain_table(1), "pc").graph) == ["a"]
    with pytest.raises(evobn.RecipeError, match="two variables"):
        evobn.learn(chain_table(1), "p-impea")


@pytest.mark.parametrize("name", GUIDED)
def test_holes_weights_threads_and_the_order_of_columns(name):
    table, chain = chain_table(rows=3000), skeleton(itertools.pairwise("abcdef"))
    holed = table.mask(np.random.default_rng(1).random(table.shape) < 0.2)
    assert skeleton(evobn.learn(holed, name).arcs) == chain
    plain = evobn.learn(table, name, threads=1)
    counts = table.iloc[:, ::-1].value_counts().reset_index()
    weighted = evobn.learn(counts, name, frequency_weights="count", threads=2)
    assert set(weighted.cpdag_arcs) == set(plain.cpdag_arcs)
    pd.testing.assert_frame_equal(weighted.tables["statements"], plain.tables["statements"])


@pytest.mark.parametrize("edges", [0, 3, 8, 15])
def test_c_impea_has_the_edges_asked_for(edges):
    result = evobn.learn(chain_table(), evobn.recipe("c-impea", edges=edges))
    accumulated = result.tables["accumulated"]
    assert skeleton(result.arcs) == skeleton(accumulated[["x", "y"]].to_numpy()[:edges])
    assert skeleton(accumulated[["x", "y"]].to_numpy()[:5]) == skeleton(
        itertools.pairwise("abcdef")
    )


def test_an_impossible_number_of_edges():
    with pytest.raises(evobn.RecipeError, match=r"'edges' is 16.*from 0 to 15"):
        evobn.evolve(chain_table(), evobn.recipe("c-impea", edges=16))
    with pytest.raises(evobn.RecipeError, match=r"'edges' is 6.*from 0 to 5"):
        evobn.learn(chain_table(), evobn.recipe("c-impea", edges=6), max_parents=1)


@pytest.mark.parametrize("recipe", EVERY)
@pytest.mark.parametrize("checks", [0, 1, 3, 10, 25])
def test_a_halt_anywhere_leaves_a_valid_graph(recipe, checks, monkeypatch):
    calls = itertools.count()

    def check(clock):
        if clock.is_armed and next(calls) >= checks:
            raise Halted("time limit")

    monkeypatch.setattr(Clock, "check", check)
    result = evobn.learn(chain_table(), recipe, required=[("f", "a")])
    assert ("f", "a") in result.arcs
    assert len(result.network.sample(1)) == 1


@pytest.mark.parametrize("name", ["pc", "c-impea"])
def test_a_resumed_run_is_the_same(name, tmp_path):
    table = standard_network("child").sample(1000)
    for run in evobn.evolve(table, name, checkpoint=tmp_path / "run"):
        if run.generation == 2:
            break
    resumed, whole = evobn.learn(table, name, checkpoint=tmp_path / "run"), evobn.learn(table, name)
    assert resumed.cpdag_arcs == whole.cpdag_arcs
    assert resumed.tables["statements"].equals(whole.tables["statements"])


@pytest.mark.parametrize("recipe", EVERY)
def test_recipes_round_trip_through_toml(recipe):
    built = evobn.recipe(recipe)
    assert evobn.Recipe.from_toml(built.to_toml()) == built


@pytest.mark.parametrize("script", ["impea_combs", "impea_insurance"])
def test_the_papers_experiments_run(script, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "papers")
    monkeypatch.setattr(sys, "argv", [script, "--quick", "--out", str(tmp_path)])
    runpy.run_path(ROOT / "examples" / "papers" / f"{script}.py", run_name="__main__")
    assert len(list(tmp_path.glob("*.png"))) == 2
