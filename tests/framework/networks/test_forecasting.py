"""Networks with lags: their links, their forecasts, and what is saved of them."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from evobn.drawing.looks import looks_of

LINKS = {("x", 1, "x"), ("x", 2, "y"), ("y", 0, "z")}
ARCS = [("x_lag1", "x"), ("x_lag2", "y"), ("y", "z")]


def series(kind="numbers", rows=800, seed=0):
    """x follows itself, y follows x two steps later, and z follows y at once."""
    rng = np.random.default_rng(seed)

    def following(value):
        if kind == "numbers":
            return 0.7 * value + rng.normal()
        return value if rng.random() < 0.6 else rng.integers(3)

    x = [0, 0]
    for _ in range(rows):
        x.append(following(x[-1]))
    y = list(map(following, x[:-2]))
    table = pd.DataFrame({"x": x[2:], "y": y, "z": map(following, y)})
    return table if kind == "numbers" else table.map("abc".__getitem__)


def links_of(result):
    return set(result.tables["links"].itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def linear():
    return evobn.fit(ARCS, series(), lags=2, linear=True)


@pytest.mark.parametrize("kind", ["numbers", "states"])
@pytest.mark.parametrize("recipe", ["memetic", "exact", "hill-climb", "pc", "p-impea"])
def test_the_links_are_found_and_time_directs_the_one_within_a_step(recipe, kind):
    strict = {"alpha": 0.001} if recipe.startswith("p") else {}
    result = evobn.learn(series(kind), recipe, lags=2, **strict)
    assert links_of(result) == LINKS
    assert not result.reversible
    assert not len(result.tables.get("conflicts", ()))


@pytest.mark.parametrize("kind", ["numbers", "states"])
def test_they_are_found_with_holes(kind):
    table = series(kind)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05)
    assert links_of(evobn.learn(table, lags=2)) == LINKS


def test_the_bootstrap_gives_links():
    assert links_of(evobn.bootstrap(series("states"), lags=2, replicates=4, workers=0)) == LINKS


def test_no_arc_can_be_required_into_the_past():
    with pytest.raises(evobn.GraphError, match="'y' -> 'x_lag1' points into the past"):
        evobn.learn(series(), lags=1, required=[("y", "x_lag1")])


def test_a_graph_with_lags_asks_for_them():
    with pytest.raises(evobn.GraphError, match=r"'x_lag2' is a lag of 'x'\. Give --lags"):
        evobn.fit(ARCS, series(), lags=1)


def test_a_picture_tells_the_lags_apart_and_leaves_out_the_idle_ones():
    names, looks = looks_of(evobn.assess(ARCS, series("states"), lags=2))
    assert names == ["x", "y", "z", "x_lag1", "x_lag2"]
    assert [looks[3, 0].meaning, looks[4, 1].meaning] == [
        "From 1 step earlier",
        "From 2 steps earlier",
    ]


def test_a_linear_forecast_has_the_mean_and_interval_of_the_formula(linear):
    table = series()
    intercept, slopes, std = linear.named_lines()["x"]
    found = linear.forecast(table, 4, level=0.9, paths=20_000).query("variable == 'x'")
    mean, variance = table["x"].iloc[-1], 0
    for row in found.itertuples():
        mean = intercept + slopes["x_lag1"] * mean
        variance = std**2 + slopes["x_lag1"] ** 2 * variance
        reach = 1.645 * variance**0.5
        assert [row.low, row.mean, row.high] == pytest.approx(
            [mean - reach, mean, mean + reach], abs=0.05
        )
    assert list(found.columns) == ["step", "variable", "mean", "low", "high"]


def test_a_category_follows_the_powers_of_its_table():
    table = series("states")
    network = evobn.fit(ARCS, table, lags=2)
    found = network.forecast(table, 3, paths=20_000).query("variable == 'x' and step == 3")
    expected = np.linalg.matrix_power(network.table("x"), 3)["abc".index(table["x"].iloc[-1])]
    assert found["probability"].tolist() == pytest.approx(expected, abs=0.015)


def test_what_is_held_reaches_its_effects_after_their_lag(linear):
    free, held = (
        linear.forecast(series(), 3, do=do).query("variable == 'y'") for do in (None, {"x": 3})
    )
    assert held["mean"].tolist()[:2] == pytest.approx(free["mean"].tolist()[:2], abs=0.01)
    assert held["mean"].iloc[2] == pytest.approx(0.7 * 3, abs=0.2)


def test_a_hole_in_the_last_row_is_one_more_step_to_forecast(linear):
    table = series()
    ahead = linear.forecast(table[:-1], 2, paths=20_000).query("step == 2")
    table.iloc[-1] = np.nan
    with pytest.warns(evobn.Notice, match="lacks 3 of the cells"):
        found = linear.forecast(table, paths=20_000)
    figures = ["mean", "low", "high"]
    assert found[figures].to_numpy() == pytest.approx(ahead[figures].to_numpy(), abs=0.12)


def test_new_rows_get_their_lags_from_the_rows_before(linear):
    table = series(rows=30, seed=1)
    intercept, slopes, _ = linear.named_lines()["x"]
    expected = intercept + slopes["x_lag1"] * table["x"].shift()
    assert linear.posteriors(table, "x")["mean"][1:].tolist() == pytest.approx(
        expected[1:].tolist()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "`steps` is 0"),
        ({"level": 95}, "`level` is 95"),
        ({"do": {"x_lag1": 0}}, "'x_lag1' is in the past"),
        ({"time": "day"}, "no column 'day'"),
    ],
)
def test_a_bad_question_is_named(linear, options, message):
    with pytest.raises(evobn.DataError, match=message):
        linear.forecast(series(), **options)


def test_a_series_that_explodes_is_named():
    table = pd.DataFrame({"x": 1.5 ** np.arange(30) + np.random.default_rng(0).normal(size=30)})
    network = evobn.fit([("x_lag1", "x")], table, lags=1, linear=True)
    with pytest.raises(evobn.DataError, match="'x' grows without bound"):
        network.forecast(table, 2000, paths=10)


def test_the_empty_rows_and_notes_below_a_file_are_no_steps(linear, tmp_path):
    (path := tmp_path / "h.csv").write_text(series().to_csv(index=False) + ",,\nSource: a b,,\n")
    pd.testing.assert_frame_equal(linear.forecast(path), linear.forecast(series()))


def test_a_frames_index_holds_times_and_units_and_a_unit_without_rows_is_not_forecast():
    sites = pd.Categorical(["a"] * 400 + ["c"] * 400, [*"abc"])
    table = series().assign(site=sites, t=np.tile(np.arange(400), 2))
    design = {"lags": 2, "time": "t", "unit": "site", "linear": True}
    indexed = table.set_index(["site", "t"])[::-1]
    found = evobn.fit(ARCS, indexed, **design).forecast(indexed)
    pd.testing.assert_frame_equal(found, evobn.fit(ARCS, table, **design).forecast(table))
    assert found["unit"].tolist() == [*"aaaccc"]


def test_a_network_without_lags_says_so():
    with pytest.raises(evobn.DataError, match="--lags"):
        evobn.demo_network().forecast(series())


def test_a_saved_panel_forecasts_each_unit_from_its_own_end(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2020-01-01", periods=400, freq="W")
    units = [series(rows=400, seed=seed).assign(day=days, site=f"s{seed}") for seed in range(2)]
    pd.concat(units).sample(frac=1, random_state=0).to_csv("panel.csv", index=False)
    for line in "learn panel.csv --lags 2 --unit site --out found", "forecast found panel.csv":
        done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
    found = pd.read_csv(io.StringIO(done.stdout)).query("variable == 'y'")
    assert found["unit"].tolist() == ["s0", "s1"]
    expected = [0.7 * own["x"].iloc[-2] for own in units]
    assert found["mean"].tolist() == pytest.approx(expected, abs=0.2)
    result = evobn.load("found")
    assert links_of(result) == LINKS
    assert (result.timing.time, result.timing.step) == ("day", 7)
    assert result.training_data().rows == 796
