import json
import re
import subprocess
import sys
from html import escape, unescape
from importlib.metadata import version
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import evobn
from evobn.graphs.weighted import Sureness
from evobn.report import charts, fits
from evobn.report.grounds import shown_arcs
from evobn.report.methods import methods
from evobn.report.page import report_html
from tests.support import chain_table


def data_of(result):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', report_html(result))[1])


def grounds_of(result):
    names = [variable.name for variable in result.variables]
    return {names[arc.parent] + names[arc.child]: arc.ground for arc in shown_arcs(result)}


@pytest.fixture(scope="module")
def measured():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 1000))
    group = np.where(z > 0, "high", "low")
    table = pd.DataFrame({"x": x, "group": group, "y": 2 * x + 10 * (z > 0) + noise})
    return evobn.learn(table, "hill-climb", threads=1, tiers=[["x", "group"], ["y"]])


def test_a_reopened_result_gives_the_same_page(tmp_path, measured):
    measured.save(tmp_path)
    assert report_html(evobn.load(tmp_path)) == (tmp_path / "report.html").read_text("utf-8")


def test_curves_and_bands_follow_the_formula(measured):
    curves = data_of(measured)["models"][2]["curves"]
    along_x, by_group = curves["0"], curves["1"]
    np.testing.assert_allclose(along_x["mean"], 2 * np.array(along_x["x"]) + 5, atol=0.6)
    np.testing.assert_allclose(by_group["mean"], [10, 0], atol=0.4)
    spread = 1.2816 * np.sqrt(2**2 + 1)
    np.testing.assert_allclose(by_group["band"], np.add.outer([-spread, spread], [10, 0]), atol=0.5)


def test_of_very_many_arcs_the_strongest_get_curves(measured, monkeypatch):
    monkeypatch.setattr(fits, "MOST_CURVES", 1)
    assert list(data_of(measured)["models"][2]["curves"]) == ["1"]


def test_probabilities_are_rounded_once():
    row = [0.97049, 0, 1e-9, 0.9996, 1]
    assert fits.spelt(np.array([row])) == [["0.970", "0.000", "<0.001", ">0.999", "1.000"]]


def test_large_tables_keep_their_fullest_rows(monkeypatch):
    monkeypatch.setattr(fits, "MOST_CELLS", 60)
    result = evobn.assess([(parent, "f") for parent in "abcde"], chain_table())
    *small, large = data_of(result)["models"]
    assert [len(table["rows"]) for table in small] == [1] * 5
    support = result.network.support[-1]
    assert (large["height"], large["unseen"]) == (243, np.sum(support == 0))
    assert sorted(large["support"]) == sorted(support)[-15:]
    assert large["probabilities"] == fits.spelt(result.network.tables[-1][large["rows"]])


@pytest.mark.parametrize(
    "knowledge",
    [{"required": [("b", "c")]}, {"forbidden": [("c", "b")]}, {"tiers": [["b"], ["c"]]}],
)
def test_what_knowledge_settles_is_told_from_what_follows(knowledge):
    grounds = grounds_of(evobn.learn(chain_table(4), "pc", threads=1, **knowledge))
    assert (grounds.pop("bc"), grounds.pop("cd")) == ("knowledge", "implied")
    assert list(grounds.values()) == ["unsure"]


def test_what_an_experiment_settles_is_told_from_what_the_data_do():
    table = chain_table().assign(set=lambda rows: np.where(rows.index % 2, "e", ""))
    result = evobn.assess(map(tuple, ["ac", "bc", "cd", "ef"]), table, interventions="set")
    assert grounds_of(result) == {
        "ac": "doubtful",
        "bc": "unsure",
        "cd": "unsure",
        "ef": "experiment",
    }
    result.sureness = dict.fromkeys(result.arcs, Sureness(1, 1))
    assert grounds_of(result) == {"ac": "data", "bc": "data", "cd": "data", "ef": "experiment"}


def reasons_of(arcs):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(40, 6)), columns=list("abcdef"))
    result = evobn.assess(arcs, table[sorted({end for arc in arcs for end in arc})], "bic")
    result.sureness, names = dict.fromkeys(result.arcs, Sureness(1, 1)), result.sorted_names
    return {(names[arc.parent], names[arc.child]): arc.why for arc in shown_arcs(result)}, result


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sets(st.sampled_from(list(combinations("abcdef", 2))), min_size=3))
@example({tuple(arc) for arc in ["ab", "ac", "ad", "bd", "cd"]})
@example({tuple(arc) for arc in ["ac", "bc", "cd", "ad"]})
def test_a_reason_names_a_collider_or_a_cycle_that_is_really_there(arcs):
    reasons, result = reasons_of(sorted(arcs))
    for a, b in arcs - result.reversible:
        why, turned = reasons[a, b], arcs - {(a, b)} | {(b, a)}
        if cycle := re.search(r"the cycle (.) → (.) → (.) → (.)", why):
            assert set(pairwise(cycle.groups())) <= turned
            continue
        left, middle, right = re.search("(.) → (.) ← (.)", why).groups()
        assert not {(left, right), (right, left)} & arcs
        if "or else" in why:
            assert {(left, b), (right, b)} <= arcs
            assert middle == a
        else:
            assert {(left, middle), (right, middle)} <= (turned if "new" in why else arcs)


def test_the_terms_of_a_curve_have_plain_names_that_say_what_they_are():
    x, noise = np.random.default_rng(0).uniform(0, 6, (2, 800))
    network = evobn.fit([("x", "y")], pd.DataFrame({"x": x, "y": np.sin(x) + noise / 30}))
    terms = network.coefficients("y").drop("(intercept)")
    assert (terms.size > 2, network.coefficients("y").name) == (True, "y")
    for term, change in terms.items():
        start, end = re.fullmatch(r"x from ([\d.]{1,5}) to ([\d.]{1,5})", term).groups()
        assert change == pytest.approx(np.sin(float(end)) - np.sin(float(start)), abs=0.1)


def test_the_methods_are_true_of_the_run(tmp_path):
    table = chain_table(4, 300).astype(float)
    table.iloc[:7, 0] = np.nan
    knowledge = {"required": [("a", "b")], "tiers": [["a"], ["d"]], "max_parents": 2}
    recipe = evobn.recipe("ga", population=6, generations=2)
    score = {"name": "bdeu", "equivalent_sample_size": 4}
    result = evobn.learn(table, recipe, score=score, seed=5, threads=1, **knowledge)
    result.save(tmp_path)
    paragraph = methods(evobn.load(tmp_path))
    for fact in [
        f"4 variables was learnt from 300 rows with evobn {version('evobn')}.",
        "7 missing cells. Unobserved values were dealt with by “auto” (Fill",
        "seed 5 and the recipe “ga” (A genetic algorithm",
        "population = 6), with changes to its stop.",
        "1 required arc, 2 tiers and at most 2 parents",
        "“bdeu” (The Dirichlet score",
        "equivalent_sample_size = 4",
        f"T = {result.tables['chains']['temperature'][0]:.3g}.",
        f"held for {len(result.firm)} arc",
    ]:
        assert fact in paragraph
    assert escape(paragraph) in (tmp_path / "report.html").read_text("utf-8")


def test_the_methods_claim_no_step_that_was_not_taken():
    table = chain_table(3)
    fitted = methods(evobn.assess([("a", "b")], table))
    assert ("was given" in fitted, re.search("search|missing|Unobserved", fitted)) == (True, None)
    agreed = methods(evobn.bootstrap(table, "hill-climb", replicates=3, workers=0))
    assert re.search("recipe “hill-climb”.*No knowledge.*3 resamples, drawn without", agreed)
    assert "Markov" not in agreed
    tested = evobn.learn(table, evobn.recipe("p-impea", alpha=0.02), threads=1)
    assert re.search("guided by .*alpha = 0.02", methods(tested))
    assert "a dependence if p &lt; 0.02." in report_html(tested)


def test_the_methods_tell_of_a_time_limit_that_was_not_reached():
    paragraph = methods(evobn.learn(chain_table(3), "hill-climb", time_limit=600, threads=1))
    assert ("time limit of 600 s" in paragraph, "cut short" in paragraph) == (True, False)


def test_the_methods_tell_of_time_weights_and_closed_groups():
    a, b, c = np.random.default_rng(0).normal(size=(3, 200))
    table = pd.DataFrame({"a": a + np.arange(200) / 10, "b": b, "c": c})
    result = evobn.learn(table, lags=2, forbid_within=[["b", "c"]], threads=1)
    assert re.search("3 variables.*past 2 steps.*out of 1 of.*1 arc-free group", methods(result))
    weighted = evobn.assess([], chain_table(2).assign(w=2), frequency_weights="w")
    assert "The column w gave the rows' weights." in methods(weighted)


def test_a_plugins_score_describes_itself_without_the_plugin(tmp_path):
    class Flat(evobn.Score):
        """Every family costs the same. This is left out."""

        cost: float = 2.5

        def local(self, counts):
            return -self.cost

    evobn.learn(chain_table(2), "hill-climb", score=Flat(), threads=1).save(tmp_path)
    assert "“flat” (Every family costs the same; cost = 2.5)." in methods(evobn.load(tmp_path))


def test_each_column_has_its_reason():
    rng = np.random.default_rng(0)
    amounts = rng.normal(500, 30, 300)
    columns = {"few": amounts > 500, "fine": amounts, "whole": rng.permutation(amounts).round()}
    columns |= {"zip": rng.integers(100, 115, 300), "cut": amounts**2, "told": amounts // 5}
    columns["stray"] = ["n/k"] * 9 + list(map(str, amounts[9:]))
    data = evobn.prepare(pd.DataFrame(columns), bins={"cut": 3}, discrete=["told"])
    words = ["no more than 10", "fractions", "a guess", "Its name", "bins", "discrete", "a word"]
    for variable, word in zip(data.variables, words, strict=True):
        assert word in variable.reason


def test_the_curve_ends_at_the_headers_score(measured):
    chart = data_of(measured)["convergence"]
    assert (chart["yLabel"], chart["lines"][0]["y"][-1]) == ("score", pytest.approx(measured.score))


def test_rounds_on_filled_cells_show_no_score_and_are_thinned():
    result = evobn.assess([], chain_table(2))
    result.generations = [
        {"generation": n, "best": -1e4 / (n + 1), "round": n // 3000} for n in range(9000)
    ]
    lines = data_of(result)["convergence"]["lines"]
    assert [line["y"][-1] for line in lines] == [0, 0, 0]
    assert sum(len(line["x"]) for line in lines) <= charts.MOST_POINTS + 2 * len(lines)
    result.generations = [{"generation": 0, "best": float("nan")}]
    assert data_of(result)["convergence"] is None


@pytest.mark.parametrize("is_given", [False, True])
def test_the_page_repeats_the_run(tmp_path, monkeypatch, is_given):
    monkeypatch.chdir(tmp_path)
    chain_table().to_csv("chain.csv", index=False)
    options = {"score": "k2", "drop": ["f"]}
    recipe = evobn.recipe("ga", generations=2, population=6)
    result = evobn.learn("chain.csv", recipe, seed=3, required=[("a", "e")], threads=1, **options)
    if is_given:
        result = evobn.assess(result, "chain.csv", **options)
    call, *toml = map(unescape, re.findall(r"<pre.*?>(.*?)</pre>", report_html(result), re.S))
    (tmp_path / "recipe.toml").write_text("".join(toml))
    again = eval(call, {"evobn": evobn, "graph": result.graph})
    assert (again.arcs, again.score) == (result.arcs, result.score)


def test_the_call_for_a_frame_has_the_options_that_show_in_the_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = chain_table(4).assign(set=lambda rows: np.where(rows.index % 2, "b", ""))
    options = {"interventions": "set", "lags": 1, "drop": ["d"]}
    result = evobn.learn(table, "hill-climb", threads=1, **options)
    call, toml = map(unescape, re.findall(r"<pre.*?>(.*?)</pre>", report_html(result), re.S))
    (tmp_path / "recipe.toml").write_text(toml)
    again = eval(call, {"evobn": evobn, "data": table})
    assert (again.arcs, again.score) == (result.arcs, result.score)


def test_the_page_says_which_score_was_at_work(measured):
    page = report_html(measured)
    assert "score (sparse mixed)" in page
    assert f"less {measured.recipe['fitness']['charge']:g} for each arc." in page
    by_tests = evobn.learn(chain_table(3), "pc", threads=1)
    assert (by_tests.score_name, by_tests.score_title) == ("sparse", "sparse adaptive")
    assert evobn.assess([], chain_table(2), "sparse-k2").score_title == "sparse-k2"


def test_likely_edges_that_the_graph_lacks_are_listed():
    page = report_html(evobn.assess([("b", "a")], chain_table(3)))
    assert re.search("Edges that the graph lacks</h2>.*?<td>100%</td>", page)


def test_an_arc_says_when_tests_conflict_on_its_direction():
    result = evobn.assess([("a", "b"), ("b", "c")], chain_table(3))
    conflict = {"kind": "direction", "left_out": "b - a", "reason": ""}
    result.tables = {"conflicts": pd.DataFrame([conflict])}
    disputed = {arc.parent: "conflict" in arc.why for arc in shown_arcs(result)}
    assert disputed == {0: True, 1: False}


def test_the_report_imports_nothing_slow():
    code = "import sys, evobn.report.page; print({'matplotlib', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
