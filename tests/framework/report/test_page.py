from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.graphs.weighted import Sureness
from evobn.report.page import report_html
from tests.framework.report.browser import CHROMIUM, NEXT_FRAME, chromium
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

    def opened(result, fragment=""):
        (tmp_path / "report.html").write_text(report_html(result), encoding="utf-8")
        tab.open(tmp_path / "report.html", fragment)
        return tab

    yield opened
    tab.resize(1440)
    assert tab.complaints == []
    assert len(tab.heard("Network.requestWillBeSent")) == 1


def assessed(name, rows):
    network = standard_network(name)
    return evobn.assess(network, network.sample(rows), "bic")


@pytest.fixture(scope="module")
def alarm():
    return assessed("alarm", rows=500)


def coins(names, rows=40):
    return pd.DataFrame(np.random.default_rng(0).integers(2, size=(rows, len(names))), None, names)


def test_a_check_is_plotted_and_its_names_stay_text(show):
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    table = pd.DataFrame({HOSTILE[0]: np.exp(2 * x), HOSTILE[1]: x + noise})
    result = evobn.assess([], table)
    result.network = evobn.fit([], table, linear=True)
    found = evobn.check(result)
    tab = show(result)
    assert tab.texts("#check li") == found.problems
    assert tab.texts("#check .along") == [HOSTILE[0], "correlation in the table"]
    assert len(tab.texts("#check circle")) == len(found.pairs)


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
    assert tab.texts("#table .subject") == ["either"]
    assert list(map(tuple, cells[:, :2])) == list(given)
    shown = np.char.strip(cells[:, 2:4], "<>").astype(float)
    np.testing.assert_allclose(shown, network.tables[either], atol=1e-3)
    np.testing.assert_array_equal(cells[:, 4].astype(float), network.support[either])

    assert "Firm is not causal" in tab.texts("#legend")[0]
    assert tab.styles(".line", "strokeDasharray").count("none") == len(tab.texts(".arc.data"))


def test_thin_rows_and_rows_without_data_are_marked(show):
    table = pd.DataFrame([(0, 0, 0)] * 10 + [(1, 1, 1)] * 9, columns=list("abc"))
    tab = show(evobn.assess([("a", "c"), ("b", "c")], table))
    tab.click_variable("c")
    assert [row[:2] for row in tab.texts(".values.unseen")] == ["01", "10"]
    assert [row[:2] for row in tab.texts(".values.thin")] == ["11"]
    assert tab.styles(".values", "fontStyle") == ["normal", "italic", "italic", "italic"]


def test_an_arc_shows_its_worth_and_strength_and_sure_arcs_still_differ(show):
    result = evobn.bootstrap(chain_table(3), "hill-climb", replicates=4, workers=0)
    result.worth["worth"] = [400.0, 4.0]
    tab = show(result)
    assert tab.texts("#arcs td:nth-child(5)") == ["100%", "100%"]
    strong, weak = (float(width[:-2]) for width in tab.styles(".line", "strokeWidth"))
    assert strong > 3 * weak
    tab.click_arc(*result.worth.iloc[1, :2])
    assert tab.texts("#panel h3") == [
        "Worth: 4.0",
        "Joined: 100%",
        "Directed: 0%",
        "Direction: joined, direction unsure",
    ]
    assert tab.texts(".arc .share") == ["0%", "0%"]
    assert "evobn.bootstrap(" in tab.texts("#repeat pre")[0]


def test_the_mouse_pans_zooms_and_searches(show, alarm):
    tab = show(alarm)
    where = "drawnBoxes[0].getBoundingClientRect().x"
    zoom, x = tab.value(f"[zoom(), {where}]")
    tab.drag((40, 400), (70, 400), (100, 400))
    assert tab.value(where) == pytest.approx(x + 60, abs=1)
    tab.mouse("mouseWheel", 100, 400, deltaX=0, deltaY=-100)
    assert tab.value("zoom()") > zoom
    tab.search("hr")
    assert tab.texts("#panel .chip") == ["HR", "HRBP", "HREKG", "HRSAT"]
    tab.press("Enter")
    assert tab.texts("#panel h2") == ["HR"]
    tab.press("Escape")
    assert (tab.value("zoom()"), tab.texts(".marked")) == (zoom, [])


def test_the_keyboard_pans_zooms_and_keeps_its_place(show, alarm):
    tab = show(alarm)
    where = "drawnBoxes[0].getBoundingClientRect().x"
    zoom, x = tab.value(f"[zoom(), {where}]")
    tab.value("byId('graph').focus()")
    tab.press("ArrowRight")
    assert tab.value(where) == pytest.approx(x - 80, abs=1)
    tab.press("+")
    assert tab.value("zoom()") == pytest.approx(1.4 * zoom)

    row = "document.querySelectorAll('#arcs button')[90]"
    tab.value(f"{row}.focus()")
    tab.press("Enter")
    tab.value("panel.querySelector('.chip').focus()")
    tab.press("Enter")
    assert tab.value("document.activeElement === panel.querySelector('h2')")
    tab.press("Escape")
    assert tab.value(f"document.activeElement === {row}")


def test_back_returns_to_the_last_choice(show):
    tab = show(assessed("asia", rows=200))
    tab.click_variable("either")
    tab.click_variable("smoke")
    tab.click("#panel [data-arc]")
    arc = tab.texts("#panel h2")
    tab.click('nav [href="#columns"]')
    for title in [*arc, "smoke", "either", "Explore"]:
        tab.go(-1)
        assert tab.texts("#panel h2") == [title]
    tab.go(1)
    assert tab.texts(".chosen title") == ["either"]


@pytest.mark.parametrize(
    ("fragment", "title"),
    [
        ("#variable=a%26b%20%25", "a&b %"),
        ("#from=a%26b+%25&to=arcs", "a&b % → arcs"),
        ("#variable=arcs", "arcs"),
        ("#variable=%", "0 matches"),
        ("#arcs", "Explore"),
    ],
)
def test_a_link_names_a_variable_or_an_arc(show, fragment, title):
    names = ["a&b %", "arcs"]
    assert show(evobn.assess([names], coins(names)), fragment).texts("#panel h2") == [title]


def test_the_keyboard_skips_a_long_list(show, alarm):
    tab = show(alarm)
    tab.click("#arcs h2")
    tab.press("Tab")
    assert tab.texts(":focus") == ["Skip this list"]
    assert tab.styles(":focus", "opacity") == ["1"]
    tab.press("Enter")
    tab.press("Tab")
    after = "document.activeElement.closest('section').compareDocumentPosition(byId('arcs'))"
    assert tab.value(f"{after} === Node.DOCUMENT_POSITION_PRECEDING")


def test_a_list_that_scrolls_says_so_until_its_end(show, alarm):
    tab = show(alarm)
    tab.click("#arcs h2")
    box = "document.querySelector('#arcs .scroll')"
    cue = f"getComputedStyle({box}, '::after').content"
    assert tab.value(cue) == '"more ↓"'
    tab.value(f"{box}.scrollTop = 1e6; {NEXT_FRAME}")
    assert tab.value(cue) == "none"
    assert tab.value("panel.dataset.more") is None
    tab.click("#panel .chip")
    assert tab.value("panel.dataset.more") == "more ↓"


LABEL_SIZES = """[...document.querySelectorAll("svg text")]
    .filter(text => text.checkVisibility() && text.getBoundingClientRect().width)
    .map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"""


@pytest.mark.parametrize("size", [(1440, 900), (1280, 720), (960, 600)])
def test_no_label_in_the_first_view_is_under_9_px(show, tab, alarm, size):
    tab.resize(*size)
    show(alarm)
    assert len(sizes := tab.value(LABEL_SIZES)) > 37
    assert min(sizes) >= 9
    assert tab.value("byId('part').hidden") == tab.value("isInView(wholeArea)")
    tab.click("#whole")
    assert tab.value("[byId('part').hidden, isInView(wholeArea)]") == [True, True]


def test_just_the_firm_arcs_are_solid(show, alarm):
    tab = show(alarm)
    dashes = zip(tab.texts(".arc title"), tab.styles(".arc .line", "strokeDasharray"), strict=True)
    solid = {tuple(title.split(" → ")) for title, dash in dashes if dash == "none"}
    assert set() < solid == set(alarm.firm) < set(alarm.arcs) - alarm.reversible


def test_a_curve_shows_its_rows_fades_without_them_and_says_that_it_is_adjusted(show):
    x, z, noise = np.random.default_rng(0).uniform(0, 1, (3, 600))
    x[:200] += 3
    table = pd.DataFrame({"x": x, "z": z, "y": x + z + noise})
    result = evobn.assess([("x", "y"), ("z", "y")], table)
    result.network = evobn.fit(result.arcs, table)
    tab = show(result, "#from=x&to=y")
    at = np.array(tab.value("report.models[2].curves[0].x"))
    bars = np.array(tab.value("[...panel.querySelectorAll('.rows')].map(r => r.getBBox().height)"))
    ink = np.array(tab.styles("#panel stop", "stopOpacity"), float)
    low, gap, high = abs(at - 0.5) < 0.3, abs(at - 2) < 0.7, abs(at - 3.5) < 0.3
    assert bars[low].mean() / bars[high].mean() == pytest.approx(2, rel=0.2)
    assert bars[gap].max() < 1
    assert (ink[low | high].min(), ink[gap].max() < 0.25) == (1, True)
    assert len(tab.texts("#panel g[mask] polyline")) == 1
    assert tab.texts("#panel .up") == ["y, adjusted"]
    assert "Adjusted for z:" in tab.texts("#panel")[0]


def test_printing_keeps_every_row(show, alarm):
    tab = show(alarm)
    boxes = "[...document.querySelectorAll('.scroll, pre')]"
    clipped = f"{boxes}.filter(box => box.scrollHeight > box.clientHeight)"
    assert tab.value(f"{clipped}.length")
    tab.call("Emulation.setEmulatedMedia", media="print")
    assert (tab.value(f"{clipped}.length"), len(tab.texts("#arcs tbody tr"))) == (0, 46)
    assert set(tab.styles("section", "contentVisibility")) == {"visible"}
    tab.call("Emulation.setEmulatedMedia", media="")


BROKEN_WORDS = """{
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const broken = [];
    while (walker.nextNode())
        for (const word of walker.currentNode.data.matchAll(/[A-Za-z]+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    broken;
}"""


@pytest.mark.parametrize("width", [420, 960])
def test_long_names_stay_whole_and_hide_no_probability(show, tab, width):
    names = [f"DiabetesPedigreeFunctionOf{who}" for who in ("Mother", "Father", "Aunt", "Child")]
    tab.resize(width)
    show(evobn.assess([(parent, names[-1]) for parent in names[:-1]], coins(names)))
    tab.click_variable(names[-1])
    assert tab.value(BROKEN_WORDS) == []
    assert tab.value("document.documentElement.scrollWidth") <= width
    assert tab.value("byId('table').offsetWidth <= byId('table').parentNode.clientWidth")
    assert tab.texts(".stacked .conditions div")[5] == f"{names[2]} = 1"


CLIPPED = """[...document.querySelectorAll("#panel, section .scroll")]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.parentNode.id)"""


def test_on_a_phone_long_names_push_nothing_out_of_sight(show, tab):
    names = ["Herzkranzgefaesserkrankungsrisiko", "systolic_blood_pressure_at_the_second_visit" * 2]
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    tab.resize(420)
    show(evobn.assess([names], pd.DataFrame({names[0]: x, names[1]: x + noise})))
    tab.click("#arcs td:nth-child(2) button")
    assert tab.texts("#panel h2") == [names[1]]
    assert (tab.value(CLIPPED), tab.value(BROKEN_WORDS)) == ([], [])
    assert len(tab.texts("#panel .chart text:not(.level)")) >= 3


def test_an_arrow_points_at_the_child_between_right_to_left_names(show):
    tab = show(evobn.assess([("גיל", "מחלה")], coins(["גיל", "מחלה"])))
    tab.click("#arcs [data-arc]")
    lefts = """[...panel.firstChild.childNodes].filter(node => node.data).map(node => {
        const range = new Range();
        range.selectNode(node);
        return range.getBoundingClientRect().left;
    })"""
    parent, child = tab.value(lefts)
    assert parent < child


def test_the_page_leads_to_its_sections_and_to_what_is_joined_to_nothing(show):
    tab = show(evobn.assess([("a", "b")], coins(list("abc"))))
    assert tab.texts("nav a") == tab.texts("section h2")
    assert tab.texts("#panel h3, #panel .chip")[1:] == ["a", "b", "Joined to nothing (1)", "c"]
    tab.search("no such name")
    assert tab.texts(".has-marks") == []
    tab.click('nav [href="#repeat"]')
    assert tab.value("byId('repeat').getBoundingClientRect().top < innerHeight")


def test_a_scattered_blanket_is_gathered_and_put_back(show):
    arcs = [("hub", f"v{n}") for n in range(30)] + [("v0", "v1"), ("other", "v0")]
    arcs += [(f"v{n}", f"w{n}-{k}") for n in range(30) for k in range(3)]
    tab = show(evobn.assess(arcs, coins(list(dict.fromkeys(end for arc in arcs for end in arc)))))
    tab.click("#panel .chip")
    assert (len(tab.texts("#gathered .node")), tab.styles("#scene", "display")) == (32, ["none"])
    tab.click("#whole")
    assert (tab.texts("#gathered .node"), tab.styles("#scene", "display")) == ([], ["inline"])


def test_a_measurement_has_a_curve_and_a_lean_never_looks_settled(show):
    x, noise = np.random.default_rng(0).uniform(-2, 2, (2, 400))
    result = evobn.assess([("x", "y")], pd.DataFrame({"x": x, "y": x**2 + noise / 4}))
    result.tables = {"leans": pd.DataFrame({"from": ["x"], "to": ["y"], "margin": [12.34]})}
    result.sureness = {("x", "y"): Sureness(1, 0)}
    tab = show(result)
    assert tab.styles(".lean .line", "strokeDasharray") == ["7px, 5px"]
    tab.click_arc("x", "y")
    assert "Direction: joined, direction unsure, with a lean" in tab.texts("#panel h3")
    assert "favours x → y, by 12.3" in tab.texts("#panel")[0]
    heights = tab.value("Array.from(panel.querySelector('polyline').points, point => -point.y)")
    assert np.corrcoef(heights, np.linspace(-2, 2, len(heights)) ** 2)[0, 1] > 0.98


def test_tests_say_why_two_variables_are_not_joined(show):
    result = evobn.learn(chain_table(3), evobn.recipe("pc", alpha=0.01), threads=1)
    conflict = {"kind": "collider", "left_out": "a -> b <- c", "reason": "it would close a cycle"}
    result.tables["conflicts"] = pd.DataFrame([conflict])
    tab = show(result)
    p_value = f"p = {result.tables['statements']['p_value'].item():.2g}"
    assert "a dependence if p < 0.01." in tab.texts("#separations p")[0]
    assert tab.texts("#separations td") == ["a", "c", "b", p_value]
    assert sorted(tab.texts("#conflicts td")) == sorted(conflict.values())
    assert (tab.texts("#curve"), "fitness" in tab.texts("header")[0]) == ([], False)
    tab.click_variable("c")
    assert tab.texts("#apart td") == ["a", "b", p_value]
    assert "p < 0.01" in tab.texts("#panel")[0]


def test_links_in_time_are_listed_and_an_idle_lag_is_not_drawn(show):
    arcs = [("a_lag2", "b"), ("a_lag1", "b"), ("a", "b")]
    result = evobn.assess(arcs, coins(["a", "b"]), lags=2)
    result.sureness = dict(zip(arcs, [Sureness(0.5, 0.5), *[Sureness(1, 1)] * 2], strict=True))
    tab = show(result)
    assert tab.texts("#links td:nth-child(2) button") == ["b", "lag 1", "lag 2"]
    assert tab.texts("#links td:nth-child(2) .doubtful") == ["lag 2"]
    assert tab.texts("#links td:nth-child(4) button") == ["b", "lag 0", "a", "lag 0"]
    assert sorted(tab.texts(".node title")) == ["a", "a_lag1", "a_lag2", "b"]
    tab.search("b_lag1")
    tab.press("Enter")
    assert "It is b, 1 step earlier." in tab.texts("#panel")[0]


def test_each_series_lists_those_that_it_leads_and_follows_strongest_first(show):
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 400))
    table = pd.DataFrame({"a": a, "b": b + 0.4 * np.roll(a, 1), "c": c + 2 * np.roll(a, 2)})
    table["d"] = d + 0.3 * np.roll(table["b"], 1) + np.roll(table["c"], 1)
    arcs = [("a_lag1", "b"), ("a_lag2", "c"), ("b_lag1", "d"), ("c_lag1", "d"), ("d_lag1", "d")]
    tab = show(evobn.assess(arcs, table, "gaussian-bic", lags=2))

    def names(row, column):
        return tab.texts(f"#links tr:nth-child({row}) td:nth-child({column}) [data-node]")

    assert [names(row, 2) for row in range(1, 5)] == [["c", "b"], ["d"], ["d"], []]
    assert [names(row, 3) for row in range(1, 5)] == [[], ["a"], ["a"], ["c", "b"]]
    assert tab.texts("#links td:nth-child(5) button") == ["lag 1"]


def test_a_hidden_variable_has_a_dashed_box_and_the_data_do_not_direct_its_arcs(show):
    result = evobn.assess([("a", "b")], coins(["a", "b"]))
    result.variables = (replace(result.variables[0], kind="hidden"), result.variables[1])
    result.cpdag_arcs, result.sureness = result.arcs, {("a", "b"): Sureness(1, 1)}
    tab = show(result)
    assert tab.texts("#arcs .ground") == ["firm, by your knowledge"]
    assert tab.styles(".node rect", "strokeDasharray") == ["4px, 3px", "none"]
    assert "It has no column" in tab.texts("#columns tbody tr")[0]


def test_users_text_stays_text(show):
    table = chain_table(4).map(HOSTILE.__getitem__).set_axis(HOSTILE, axis=1)
    result = evobn.learn(table, "pc", required=[HOSTILE[:2]], threads=1)
    result.notices, result.command, result.left_out = HOSTILE, HOSTILE[0], {HOSTILE[1]: HOSTILE[0]}
    tab = show(result)
    tab.click_variable(HOSTILE[1])
    assert tab.texts("#panel h2") == [HOSTILE[1]]
    assert set(HOSTILE[:3]) <= set(tab.texts("#table th"))
    assert tab.texts("#notices li") == tab.texts("#columns button") == HOSTILE
    tab.click("#panel [data-arc]")
    assert tab.value("[document.scripts.length, document.images.length]") == [2, 0]


def test_a_table_too_large_to_fit_leaves_the_rest(show):
    tab = show(evobn.assess([(parent, 0) for parent in range(1, 27)], coins(range(27))))
    tab.click_variable("0")
    assert len(tab.texts("#panel .parent")) == 26
    assert "fewer parents" in tab.texts("#panel")[0]
