import json
import re
import subprocess
import sys
from html import unescape
from itertools import product

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.report import contents
from evobn.report.curve import MOST_POINTS, convergence_svg
from evobn.report.page import report_html
from tests.framework.report.browser import CHROMIUM, chromium
from tests.support import chain_table, standard_network

HOSTILE = [
    "</script><script>console.log(1)</script>",
    '<img src=x onerror="console.log(2)">',
    "<!--",
    "$title",
]


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM:
        pytest.skip("chromium is not on the PATH")
    with chromium() as opened:
        yield opened


@pytest.fixture
def show(tab, tmp_path):
    """Opens a result's report, and checks afterwards that it ran cleanly and fetched nothing."""

    def opened(result):
        (tmp_path / "report.html").write_text(report_html(result), encoding="utf-8")
        tab.open(tmp_path / "report.html")
        return tab

    yield opened
    assert tab.complaints == []
    assert len(tab.heard("Network.requestWillBeSent")) == 1


def assessed(name, rows=2000):
    network = standard_network(name)
    return evobn.assess(network, network.sample(rows), "bic")


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def test_a_click_shows_the_blanket_and_the_table(show):
    result = assessed("asia", rows=1000)
    tab = show(result)
    tab.click_variable("either")
    assert tab.texts("#panel .parent") == ["tub", "lung"]
    assert tab.texts("#panel .child") == ["xray", "dysp"]
    assert tab.texts("#panel .spouse") == ["bronc"]

    network = result.network
    either = network.names.index("either")
    given = product(*(network.variables[parent].states for parent in network.dag.parents[either]))
    cells = np.reshape(tab.texts("#table td"), (4, 5))
    assert list(map(tuple, cells[:, :2])) == list(given)
    np.testing.assert_allclose(cells[:, 2:4].astype(float), network.tables[either], atol=6e-4)
    np.testing.assert_array_equal(cells[:, 4].astype(float), network.support[either])

    assert "Settled is not causal" in tab.texts("#legend")[0]
    dashed = "cy.edges().filter(edge => edge.style('line-style') === 'dashed').length"
    assert tab.value(dashed) == len(result.reversible) == 3


def test_rows_without_data_are_marked(show):
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 0, 1, 1], "c": [0, 1, 2, 2]})
    tab = show(evobn.assess([("a", "c"), ("b", "c")], table))
    tab.click_variable("c")
    assert [row[:2] for row in tab.texts("#table tr.unseen")] == ["01", "10"]


def test_pan_zoom_and_search(show):
    tab = show(assessed("alarm"))
    zoom, pan = tab.value("[cy.zoom(), cy.pan().x]")
    tab.drag((40, 400), (70, 400), (100, 400))
    assert tab.value("cy.pan().x") == pytest.approx(pan + 60, abs=31)
    tab.click("#zoom-in")
    assert tab.value("cy.zoom()") > zoom
    tab.search("hr")
    assert tab.texts("#panel .chip") == ["HR", "HRBP", "HREKG", "HRSAT"]
    tab.press("Enter")
    assert tab.texts("#panel h2") == ["HR"]
    tab.press("Escape")
    assert tab.value("[cy.zoom(), cy.elements('.dimmed').length]") == [zoom, 0]


def test_a_scattered_blanket_is_gathered_and_put_back(show):
    arcs = [("hub", f"v{n}") for n in range(30)] + [("v0", "v1"), ("other", "v0")]
    arcs += [(f"v{n}", f"w{n}-{k}") for n in range(30) for k in range(3)]
    names = list(dict.fromkeys(end for arc in arcs for end in arc))
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(50, len(names))), columns=names)
    tab = show(evobn.assess(arcs, table))
    places = "cy.nodes().map(node => ({...node.position()}))"
    before = tab.value(places)
    tab.click("#panel .chip")
    assert tab.value("cy.nodes().filter(node => node.visible()).length") == 32
    assert tab.value(places) != before
    tab.click("#whole")
    assert tab.value(places) == before


def test_users_text_stays_text(show):
    table = chain_table(4).map(HOSTILE.__getitem__).set_axis(HOSTILE, axis=1)
    result = evobn.learn(table, "hill-climb", required=[HOSTILE[:2]], threads=1)
    result.notices, result.command, result.left_out = HOSTILE, HOSTILE[0], {HOSTILE[1]: HOSTILE[0]}
    tab = show(result)
    tab.click_variable(HOSTILE[1])
    assert tab.texts("#panel h2") == [HOSTILE[1]]
    assert set(HOSTILE[:3]) <= set(tab.texts("#table th"))
    assert tab.texts("#notices li") == tab.texts("#columns button") == HOSTILE
    assert tab.value("[document.scripts.length, document.images.length]") == [3, 0]


def test_a_table_too_large_to_fit_leaves_the_rest(show):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(40, 27)))
    tab = show(evobn.assess([(parent, 0) for parent in range(1, 27)], table))
    tab.click_variable("0")
    assert len(tab.texts("#panel .parent")) == 26
    assert "fewer parents" in tab.texts("#panel")[0]


def test_a_bootstrap_shows_its_strengths(show):
    result = evobn.bootstrap(chain_table(3), "hill-climb", replicates=4, threads=1)
    tab = show(result)
    assert tab.texts("#arcs td:nth-child(5)") == ["100%", "100%"]
    assert "evobn.bootstrap(" in tab.texts("#repeat pre")[0]


def test_a_loaded_result_gives_the_same_page(tmp_path):
    evobn.learn(chain_table(), "hill-climb", threads=1).save(tmp_path)
    assert report_html(evobn.load(tmp_path)) == (tmp_path / "report.html").read_text("utf-8")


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


def test_large_tables_keep_their_fullest_rows(monkeypatch):
    monkeypatch.setattr(contents, "MOST_CELLS", 60)
    result = evobn.assess([(parent, "f") for parent in "abcde"], chain_table())
    *small, large = data_of(report_html(result))["tables"]
    assert [len(table["rows"]) for table in small] == [1] * 5
    support = result.network.support[-1]
    assert (large["height"], large["unseen"]) == (243, np.sum(support == 0))
    assert sorted(large["support"]) == sorted(support)[-15:]
    np.testing.assert_allclose(
        large["probabilities"], result.network.tables[-1][large["rows"]], atol=1e-4
    )


def test_the_curve_is_thinned_and_breaks_between_rounds():
    rows = [{"generation": n, "best": -1e4 / (n + 1), "round": n // 3000} for n in range(9000)]
    lines = re.findall(r'points="(.*?)"', convergence_svg(rows))
    assert len(lines) == 3
    assert sum(len(line.split()) for line in lines) <= MOST_POINTS + 1
    assert convergence_svg([{"generation": 0, "best": float("nan")}]) is None
    assert "nan" not in convergence_svg([{"generation": 0, "best": 0.0}])


def test_the_report_imports_nothing_slow():
    code = "import sys, evobn.report.page; print({'matplotlib', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
