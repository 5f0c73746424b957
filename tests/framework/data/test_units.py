"""Which rows are found to belong together."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.data.resamples import latest
from tests.benchmarks.units import Kind
from tests.support import public


def visits():
    return Kind().table(0, is_linked=False, is_plain=False)


def numbers(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def test_draws_keep_the_rows_of_a_unit_together():
    data, rng = evobn.prepare(visits(), unit="who"), np.random.default_rng(0)
    assert data.groups.tolist() == visits()["who"].tolist()
    for part in (*data.split(0.5, rng), *data.hold_out(0.5, rng)):
        assert np.bincount(part.groups).tolist() == [10] * 15
        first = part.column(0)[part.groups == 0]
        assert first.tolist() == visits().query(f"who == {part.unit.states[0]}")["a"].tolist()
    assert not (np.bincount(data.resample(rng).groups) % 10).any()


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("id", int),
        ("patient_id", str),
        ("SubjectID", int),
        ("firm", "f{}".format),
        ("x", "P{}".format),
    ],
)
def test_an_id_that_recurs_is_the_unit(name, spell):
    table = visits()
    table[name] = table.pop("who").map(spell)
    data = evobn.prepare(table)
    assert data.unit.name == name
    assert f"{name!r} was taken as the unit" in data.notices[0]
    for options in {"independent": True}, {"discrete": [name]}, {"drop": [name]}:
        assert evobn.prepare(table, **options).groups is None


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_numbers_that_act_as_labels_are_the_unit_under_any_name(is_shuffled):
    table = visits().rename(columns={"who": "lfdnr"})
    table = table.sample(frac=1, random_state=0) if is_shuffled else table
    assert evobn.prepare(table).unit.name == "lfdnr"


def test_a_surveys_party_scale_and_the_column_that_sorts_it_are_no_units():
    votes = pytest.importorskip("statsmodels.api").datasets.anes96.load_pandas().data
    assert evobn.prepare(votes.sort_values("popul")).unit is None


def test_a_dose_that_other_columns_follow_smoothly_is_no_unit():
    dose = np.arange(30).repeat(10)
    assert evobn.prepare(numbers(300, 3).add(dose / 5, axis=0).assign(dose=dose)).groups is None


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("hour", np.arange(300) % 24),
        ("model year", np.arange(300) // 25 + 70),
        ("cover", [f"Type{k % 12}" for k in range(300)]),
        ("subject", ["maths", "art", "music", "history", "physics", "Latin"] * 50),
        ("household", np.random.default_rng(0).geometric(0.35, 300)),
        ("id", np.arange(300)),
        ("category_id", np.arange(300) % 30),
        ("lipid", np.arange(300) % 30),
        ("region_id", np.arange(300) % 12),
    ],
)
def test_an_ordinary_column_is_no_unit(name, cells):
    assert evobn.prepare(numbers(300, 3).assign(**{name: cells})).groups is None


def test_copies_count_only_where_the_user_says_so():
    table = numbers(100, 8).round(1)
    table = pd.concat([table] * 5).assign(times=1)
    data = evobn.prepare(table)
    assert data.rows == 100
    assert "left out: 400 of 500 rows" in data.notices[0]
    assert data.resample(np.random.default_rng(0)).sample_size == 100
    for options in {"independent": True}, {"frequency_weights": "times"}:
        assert evobn.prepare(table, **options).sample_size == 500
    assert evobn.prepare(table, lags=1).rows == 499


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(3, 6), st.sampled_from([200, 3000]), st.floats(0, 3), st.floats(0, 0.5))
def test_coarse_measurements_agree_by_chance(columns, rows, shared, zeros):
    table = (3 * numbers(rows, columns).add(shared * numbers(rows, 1, 1)["x0"], axis=0)).round()
    table[: int(zeros * rows)] = 0
    table = table.assign(total=table.sum(axis=1), square=table["x0"] ** 2)
    data = evobn.prepare(table, continuous=list(table))
    assert data.groups is None
    assert data.rows == rows


def test_a_ratio_of_two_measurements_is_no_third():
    table = (numbers(1000, 2) * [8, 12] + [170, 75]).round()
    table["bmi"] = (table["x1"] / table["x0"] ** 2 * 1e4).round(1)
    assert evobn.prepare(table).rows == 1000


@pytest.mark.parametrize("name", ["abalone.txt", "auto-mpg.txt", "job-training.csv", "student.txt"])
def test_a_real_table_keeps_its_rows_and_its_categories(name):
    data = evobn.prepare(path := public(f"real/{name}"))
    assert data.groups is None
    assert data.rows == evobn.prepare(path, independent=True).rows


def test_real_repeated_measures_are_grouped():
    assert {"age", "height", "weight"} < set(evobn.prepare(public("real/wearables.txt.gz")).static)


def test_rows_that_share_several_measurements_are_a_group():
    people = np.random.default_rng(0).permutation(np.arange(40).repeat(6))
    table = numbers(40, 3).iloc[people].assign(pulse=numbers(240, 1, 1)["x0"].to_numpy())
    data = evobn.prepare(table)
    assert data.static == ("x0", "x1", "x2")
    assert pd.factorize(data.groups)[0].tolist() == pd.factorize(people)[0].tolist()


@pytest.mark.parametrize("times", [3, 20])
def test_trials_under_one_condition_are_no_copies(times):
    table = numbers(60, 3).iloc[np.arange(60).repeat(times)]
    table = table.assign(failed=np.random.default_rng(1).random(len(table)) < 0.1)
    data = evobn.prepare(table)
    assert (data.rows, data.groups.max() + 1) == (len(table), 60)


def test_two_visits_make_a_unit():
    table = Kind(200, 2).table(0, False, False).rename(columns={"who": "id"})
    assert evobn.learn(table).arcs == []


def test_a_row_without_its_id_is_a_unit_by_itself():
    table = visits().rename(columns={"who": "id"})
    table.loc[[4, 77], "id"] = np.nan
    result = evobn.learn(table)
    assert np.bincount(result.data.groups)[30:].tolist() == [1, 1]
    assert result.arcs == []
    assert np.isfinite(result.network.log_likelihood(table))


def test_an_id_may_be_in_the_index():
    table = visits().rename(columns={"who": "firm"}).assign(year=np.arange(300) % 10)
    assert evobn.prepare(table.set_index(["firm", "year"])).unit.name == "firm"


def test_names_that_key_a_panel_are_units():
    names = np.array([a + b for a in "BCDFGH" for b in "aeiou"])
    table = visits()
    table["country"] = names[table.pop("who")]
    assert evobn.prepare(table).unit is None
    table["year"] = 2000 + np.arange(300) % 10
    assert evobn.prepare(table.sample(200, random_state=0)).unit.name == "country"
    table["country"] = np.random.default_rng(0).choice(names, 300)
    assert evobn.prepare(table).unit is None


def test_knowledge_and_graphs_may_name_the_id():
    table = visits().rename(columns={"who": "id"})
    known = {"tiers": [["id", "a"], list("bcdef")], "forbidden": [("b", "id")]}
    assert evobn.learn(table, **known).arcs == []
    assert evobn.bootstrap(table, replicates=2, workers=0, **known).arcs == []
    assert ("id", "a") in evobn.learn(table, required=[("id", "a")]).arcs
    assert list(evobn.fit(zip(["id"], "a", strict=True), table).graph.edges) == [("id", "a")]
    assert evobn.score([("id", "a")], table) == evobn.score([("id", "a")], table, discrete=["id"])


def test_the_latest_rows_are_those_of_each_unit():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"unit": 2 * rng.integers(40, size=300), "step": rng.permutation(300)})
    steps = rows.groupby("unit").step
    expected = steps.rank(ascending=False) <= (0.3 * steps.transform("size")).round()
    assert (latest(rows.to_numpy().T, 0.3) == expected).all()
