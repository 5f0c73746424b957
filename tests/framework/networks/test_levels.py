"""A network knows its units' levels."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from tests.benchmarks.units import Kind


def people(lags=0):
    table = Kind(40, 12, 0.6, lags=lags, memory=0.4 * lags).table(0, True, False)
    table = table.rename(columns={"who": "id"})
    arm = table["id"] % 2
    return table.assign(arm=arm, a=table["a"] + 5 * arm, f=np.where(table["f"] > 0, "high", "low"))


@pytest.fixture(scope="module")
def result():
    return evobn.learn(people().query("id < 30"), threads=1)


def test_samples_are_like_the_table(result):
    table, drawn = people().query("id < 30"), result.network.sample(5000)
    numbers = list("abcde")
    assert np.allclose(drawn[numbers].corr(), table[numbers].corr(), atol=0.08)
    assert np.allclose(drawn[numbers].std(), table[numbers].std(), rtol=0.08)
    assert evobn.check(result).problems == []
    assert set(result.network.graph.edges) == set(result.arcs)


def test_the_unit_can_be_queried(result):
    network, rows = result.network, people().query("id == 3")
    assert network.query("c", {"id": 3}).mean() == pytest.approx(rows["c"].mean(), abs=0.3)
    assert network.query("f", {"id": 3})["high"] == pytest.approx(
        (rows["f"] == "high").mean(), abs=0.15
    )
    assert network.query("arm", {"id": 3})["1"] > 0.99
    assert network.query("id", rows[list("abcde")].mean().to_dict()).idxmax() == "3"
    low, high = (network.query("a", do={"arm": arm}).mean() for arm in (0, 1))
    assert high - low == pytest.approx(
        np.diff(people().query("id < 30").groupby("arm")["a"].mean()), abs=0.3
    )


def test_holes_are_filled_at_the_level_of_a_known_unit_or_a_new_one(result):
    table = people()
    holed = table.assign(e=table["e"].mask(table.index % 4 == 0))
    errors = (result.network.impute(holed)["e"] - table["e"])[::4]
    assert errors[table["id"] < 30].std() < 1.2 > errors[table["id"] >= 30].std()
    assert table["e"].std() > 2.4


def test_a_saved_network_keeps_its_levels(result, tmp_path):
    result.save(tmp_path)
    for rows in people(), people().drop(columns="id"):
        expected = result.network.log_probabilities(rows)
        assert np.isfinite(expected).all()
        assert np.allclose(evobn.load(tmp_path).network.log_probabilities(rows), expected)


def test_a_forecast_returns_to_each_units_own_level():
    table = people(lags=1)
    network = evobn.learn(table.query("id < 30"), lags=1, threads=1).network
    last = network.forecast(table, steps=15, paths=200).query("step == 15")
    means = table.groupby("id")["d"].mean().to_numpy()
    errors = last.query("variable == 'd'")["mean"].to_numpy() - means
    assert errors[:30].std() < means.std() / 5 > errors[30:].std()
    shares = (table["f"] == "high").groupby(table["id"]).mean()
    assert np.corrcoef(last.query("state == 'high'")["probability"], shares)[0, 1] > 0.9


def test_standard_errors_are_those_within_and_between_units():
    rng, who = np.random.default_rng(0), np.arange(200).repeat(6)
    arm, x = who % 2, 3 * rng.normal(size=200)[who] + rng.normal(size=1200)
    y = arm + 0.2 * x + 2 * rng.normal(size=200)[who] + rng.normal(size=1200)
    table = pd.DataFrame({"id": who, "arm": arm, "x": x, "y": y})
    network = evobn.fit([("arm", "y"), ("x", "y")], table)
    errors = evobn.coefficients(network, table, "y")["std_error"]
    assert errors["x"] == pytest.approx(1000**-0.5, rel=0.2)
    assert errors.filter(like="arm").item() == pytest.approx(
        (4 * (4 + 1 / 6) / 200) ** 0.5, rel=0.2
    )


@pytest.mark.parametrize(("lags", "matches"), [("0", "12 of 480"), ("1", "11 of 440")])
def test_the_commands_take_an_id_as_the_unit(lags, matches, tmp_path):
    people().to_csv(table := tmp_path / "visits.csv", index=False)
    run, folder = CliRunner().invoke, str(tmp_path / "learnt")
    assert (
        "taken as the unit"
        in run(main, ["learn", str(table), "--lags", lags, "--out", folder]).output
    )
    assert matches in run(main, ["query", folder, "c", "--given", "id=3"]).output


@pytest.mark.parametrize("visits", [2, 6])
def test_fitted_slopes_are_those_within_units(visits):
    rng, who = np.random.default_rng(0), np.arange(6000 // visits).repeat(visits)
    size = 2 * rng.normal(size=6000)[who]
    table = pd.DataFrame({"id": who, "ads": size, "sales": size})
    table[["ads", "sales"]] += rng.normal(size=(6000, 2))
    within = table.drop(columns="id") - table.groupby("id").transform("mean")
    fitted = evobn.fit([("ads", "sales")], table).coefficients("sales")["ads"]
    assert fitted == pytest.approx(np.polyfit(within["ads"], within["sales"], 1)[0], abs=0.025)
