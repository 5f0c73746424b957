"""Arcs among rows that belong together."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.kit import Deviations
from tests.benchmarks.units import KINDS, PANEL, Kind, links


def pairs(result):
    return {"".join(sorted(arc)) for arc in result.arcs}


@pytest.mark.parametrize("lags", [0, 1])
def test_firms_that_share_only_their_levels(lags):
    table = PANEL.table(0, False, False)[["who", "a", "b"]]
    table = table.set_axis(["firm", "ads", "sales"], axis=1)
    assert evobn.learn(table.drop(columns="firm"), threads=1).arcs
    result = evobn.learn(table, unit="firm", lags=lags, threads=1)
    assert result.arcs == []
    assert (result.probabilities["joined"] < 0.5).all()


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("memetic", {}),
        ("exact", {}),
        ("pc", {"alpha": 0.005}),
        ("pc", {"alpha": 0.005, "test": "fisher-z"}),
        ("hill-climb", {"score": {"name": "sparse", "score": "gaussian-bic"}}),
        ("hill-climb", {"score": "bic"}),
    ],
)
def test_thirty_people_at_ten_visits(recipe, options):
    for is_linked, expected in (False, set()), (True, {"ab", "bc", "de"}):
        table = Kind(slope=0.9).table(1, is_linked, False).rename(columns={"who": "id"})
        assert pairs(evobn.learn(table, recipe, threads=1, **options)) == expected


def test_a_hundred_rows_five_times():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 8))).add_prefix("x")
    table = pd.concat([table] * 5, ignore_index=True)
    result = evobn.learn(table, threads=1)
    assert result.arcs == []
    assert "Exact copies" in result.notices[0]
    assert evobn.learn(table, "hill-climb", independent=True, threads=1).arcs


@pytest.mark.parametrize(
    "name", ["three states", "levels that multiply", "curved links", "a tenth of the cells missing"]
)
def test_other_kinds_of_column(name):
    kind = replace(KINDS[name], units=100)
    assert links(kind, 0, False, False, "hill-climb") == (0, 0)
    assert links(kind, 0, True, False, "hill-climb") == (0, 1)


def test_the_gain_of_an_arc_is_that_of_a_regression_with_a_dummy_for_each_unit():
    table = Kind().table(2, True, False)[["who", "a", "b"]]
    dummies = pd.get_dummies(table["who"]).to_numpy(float)
    without, with_a = (
        np.linalg.lstsq(design, table["b"])[1].item()
        for design in (dummies, np.column_stack([dummies, table["a"]]))
    )
    gain = np.diff([evobn.score(arcs, table, "mixed", unit="who") for arcs in ([], [("a", "b")])])
    assert gain == pytest.approx(270 / 2 * np.log(without / with_a) - np.log(270) / 2, abs=1e-3)


@pytest.mark.parametrize("memory", [0, 0.5])
def test_slopes_on_lags_are_free_of_nickells_bias(memory):
    table = Kind(3000, 6, lags=1, memory=memory).table(0, False, False)[["who", "a"]]
    data = evobn.prepare(table, unit="who", lags=1)
    deviations = Deviations(data)
    plain, corrected = (
        np.polyfit(past, present, 1)[0]
        for present, past in (deviations.centred(deviations.recorded), deviations.lines)
    )
    assert plain < memory - 0.15
    assert corrected == pytest.approx(memory, abs=0.03)


def test_static_columns_have_the_evidence_of_their_units():
    table = Kind(40, slope=0.8, static="abd").table(0, True, False)
    people = table.groupby("who").mean()
    for arc in ("a", "b"), ("d", "e"):
        by_unit, by_row = (
            np.diff([evobn.score(arcs, rows, "gaussian-bic", **more) for arcs in ([], [arc])])
            for rows, more in ((table, {"unit": "who"}), (people, {}))
        )
        assert by_unit == pytest.approx(by_row)


def test_a_static_cause_gets_no_arc_to_what_it_reaches_through_others():
    rng, who = np.random.default_rng(0), np.arange(100).repeat(8)
    dose = 2 * (who % 2) + rng.normal(size=100)[who] + rng.normal(size=800)
    pain = dose + rng.normal(size=100)[who] + rng.normal(size=800)
    table = pd.DataFrame({"id": who, "arm": who % 2, "dose": dose, "pain": pain})
    assert set(evobn.learn(table, threads=1).arcs) == {("arm", "dose"), ("dose", "pain")}
    backwards = evobn.learn(table, tiers=[["dose", "pain"], ["arm"]], threads=1)
    assert ("dose", "arm") in backwards.arcs


@pytest.mark.parametrize("name", ["a", "z"])
def test_a_static_cause_shows_a_collider(name):
    rng, who = np.random.default_rng(0), np.arange(200).repeat(4)
    parents, sex = rng.normal(size=200)[who], rng.normal(size=800)
    height = parents + 2 * sex + rng.normal(0, 0.5, 200)[who] + rng.normal(size=800)
    table = pd.DataFrame({"id": who, "parents": parents, name: sex, "height": height})
    assert set(evobn.learn(table, threads=1).arcs) == {("parents", "height"), (name, "height")}


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_link_in_a_short_panel_keeps_its_within_slope(seed):
    table = Kind(500, 4, 0.1, lags=1).table(seed, True, False)[["who", "a", "b"]]
    data = evobn.prepare(table, unit="who", lags=1)
    deviations, link = Deviations(data), [data.names.index(name) for name in ("a_lag1", "b")]
    plain, corrected = (
        np.polyfit(*lines[link], 1)[0]
        for lines in (deviations.centred(deviations.recorded), deviations.lines)
    )
    assert corrected == pytest.approx(plain, rel=0.1)


def test_units_that_differ_in_spread_are_worth_nearly_as_much_as_even_ones():
    data = evobn.prepare(Kind(100, spread=0.8).table(0, False, False), unit="who")
    deviations = Deviations(data)
    assert deviations.worth.least < 0.4
    assert deviations.evened[1].least > 0.85


def tied_levels(seed, curve=0.0):
    """`s` moves `a`, and `a` moves `b`. Something else raises one level and lowers the other."""
    rng, who = np.random.default_rng(seed), np.arange(300).repeat(4)
    s, tie, level = rng.normal(size=(3, 300))[:, who]
    a = s + 1.5 * tie + rng.normal(size=1200)
    b = 0.7 * a - 1.5 * tie + level + curve * s**2 + rng.normal(size=1200)
    return pd.DataFrame({"id": who, "s": s, "a": a, "b": b})


def test_tied_levels_seldom_bring_an_arc_from_a_static_column():
    graphs = [pairs(evobn.learn(tied_levels(seed), "hill-climb", threads=1)) for seed in range(5)]
    assert graphs.count({"as", "ab"}) >= 4


def test_a_curved_static_effect_stays_beside_tied_levels():
    assert ("s", "b") in evobn.learn(tied_levels(0, curve=2), "hill-climb", threads=1).arcs


@pytest.mark.parametrize(("recipe", "options"), [("hill-climb", {}), ("pc", {"alpha": 0.002})])
def test_erratic_columns_neither_hide_other_arcs_nor_get_any(recipe, options):
    table = Kind(40, 20, 0.25, trending="xyz").table(0, True, False)
    result = evobn.learn(table, recipe, unit="who", threads=1, **options)
    assert pairs(result) == {"ab", "bc", "de"}


def interacting(seed):
    rng, who = np.random.default_rng(seed), np.arange(100).repeat(8)
    a, b, noise = rng.normal(size=(3, 800)) + rng.normal(size=(3, 100))[:, who]
    return pd.DataFrame({"id": who, "a": a, "b": b, "y": a * b + noise})


def test_an_interaction_alone_is_found_within_units():
    assert set(evobn.learn(interacting(0), threads=1).arcs) == {("a", "y"), ("b", "y")}


def test_a_level_that_goes_with_a_slope_is_no_interaction():
    table = interacting(0)
    table["y"] += table["a"] * (1 + table.groupby("id")["b"].transform("mean") - table["b"])
    assert pairs(evobn.learn(table, threads=1)) == {"ay"}
