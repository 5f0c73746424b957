import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import evobn
from evobn.cli.main import main
from evobn.kit import Triplet
from evobn_plugins.independence import ChiSquare, G
from tests.support import chain_table


def two_of_four_strata():
    cells = {(0, 0): 10, (0, 1): 4, (1, 0): 4, (1, 1): 10}
    rows = [(*cell, z, z) for z in (0, 1) for cell, count in cells.items() for _ in range(count)]
    return pd.DataFrame(rows, columns=list("xyzw"))


@pytest.mark.parametrize(
    ("test", "statistic", "p_value"),
    [("g", 10.626290, 0.004926), ("chi-square", 10.285714, 0.005841)],
)
def test_empty_strata_have_no_degrees_of_freedom(test, statistic, p_value):
    found = evobn.independence_test(two_of_four_strata(), "x", "y", ["z", "w"], test=test)
    assert found[:3] == pytest.approx((statistic, 2, p_value), abs=1e-6)
    assert found.informative
    assert not found.independent


def test_nominal_degrees_count_every_stratum():
    test = G(freedom="nominal")
    found = evobn.independence_test(two_of_four_strata(), "x", "y", ["z", "w"], test=test)
    assert found[1:3] == pytest.approx((4, stats.chi2.sf(10.626290, 4)))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.integers(0, 2), st.sampled_from([0, 0.2]), st.booleans())
def test_statistics_equal_scipys_with_holes_too(seed, size, holes, pearson):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.integers(rng.integers(2, 5), size=90) for name in "xyzw"})
    table = table.astype(str).mask(rng.random(table.shape) < holes)
    others = ["z", "w"][:size]
    seen = table[["x", "y", *others]].dropna().assign(everyone=0)
    expected = np.zeros(2)
    for _, rows in seen.groupby(["everyone", *others]):
        counts = pd.crosstab(rows.x, rows.y)
        answer = stats.chi2_contingency(counts, correction=False, lambda_=int(pearson))
        expected += answer.statistic, answer.dof
    found = evobn.independence_test(table, "x", "y", others, test=ChiSquare() if pearson else G())
    assert found[:3] == pytest.approx((*expected, stats.chi2.sf(*expected)), abs=1e-7)


def test_a_test_among_copies_is_no_evidence():
    table = pd.DataFrame(dict.fromkeys("xyz", np.arange(100) % 2))
    assert evobn.independence_test(table, "x", "y", "z") == (0, 0, 1, False, False)


def test_too_few_rows_are_no_evidence():
    table = pd.DataFrame(np.random.default_rng(0).choice(list("abcdefgh"), (60, 2)))
    found = evobn.independence_test(table, 0, 1, test="chi-square")
    assert found.p_value > 0.05
    assert not found.independent


class Pearson(evobn.IndependenceTest):
    def statistic(self, counts):
        margins = counts.sum(2, keepdims=True) * counts.sum(1, keepdims=True)
        expected = margins / counts.sum((1, 2), keepdims=True)
        return ((counts - expected)[expected > 0] ** 2 / expected[expected > 0]).sum()


def test_one_method_gets_batches_and_a_capped_cache():
    run = evobn.evolve(chain_table(), "pc", cache_megabytes=0.001).run
    triplets = [Triplet.of(x, y, [z]) for x, y, z in itertools.permutations(range(5), 3)]
    test, counted = Pearson(), []
    run.counter.charge = counted.append
    assert np.allclose(test.evidence(triplets, run), ChiSquare().test(triplets, run.counter))
    test.evidence(triplets[:1], run)
    test.evidence(triplets[:1], run)
    assert counted == [30, 60, 1]


def test_a_faulty_test_is_named():
    class Broken(evobn.IndependenceTest):
        def statistic(self, counts):
            return float("nan")

    with pytest.raises(evobn.PluginError, match="'broken'"):
        evobn.learn(chain_table(), evobn.recipe("p-impea", test=Broken()))


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        (("a", "bb"), {}, "Did you mean 'b'"),
        (("a", "b", ["a"]), {}, "'a' is in the question twice"),
        (("a", "b"), {"test": "bic"}, "not an independence test"),
        (("a", "b"), {"test": "chisquare"}, "Did you mean 'chi-square'"),
        (("a", "b"), {"alpha": 2}, "'alpha'"),
    ],
)
def test_bad_questions_are_explained(question, options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.independence_test(chain_table(), *question, **options)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6), st.integers(0, 4))
def test_d_separation_equals_networkxs(seed, size):
    rng = np.random.default_rng(seed)
    graph = nx.DiGraph(np.triu(rng.random((8, 8)) < 0.3, 1))
    x, y, *others = rng.permutation(8)[: size + 2].tolist()
    assert evobn.d_separated(graph, x, y, others) == nx.is_d_separator(graph, x, y, set(others))


def test_the_command_asks_a_table_or_a_graph(tmp_path):
    def said(source, *words):
        return CliRunner().invoke(main, ["independence", str(tmp_path / source), *words]).output

    chain_table().to_csv(tmp_path / "table.csv", index=False)
    evobn.learn(chain_table(), "pc").network.save(tmp_path / "network.bif")
    assert "a and c are dependent" in said("table.csv", "a", "c")
    assert "show no dependence given b" in said("table.csv", "a", "c", "--given", "b")
    assert "d-connected" in said("network.bif", "a", "c")
    assert "d-separated given b" in said("network.bif", "a", "c", "--given", "b")
