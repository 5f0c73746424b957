"""Trends, seasons and drift: the links that they must not make, and the forecasts that they do."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm

import evobn
from evobn.cli.main import main
from tests.benchmarks.seasons import (
    autoregression,
    baselines,
    ending_on_a_record,
    links_between,
    monthly,
    seasonal_states,
    swings,
    unrelated,
)
from tests.support import DATA

MONTHS = np.arange(240)
WAVE = 3 * np.sin(2 * np.pi * MONTHS / 12)


def noise(seed=0, series=1):
    return np.random.default_rng(seed).normal(size=(len(MONTHS), series)).squeeze()


def baseline(table, **options):
    return evobn.prepare(table, lags=1, **options).timing.baselines[0]


def forecast(table, steps):
    return evobn.learn(table, lags=2).network.forecast(table, steps, paths=500)


@pytest.fixture(scope="module")
def shop():
    """Sales are twice the last month's ads, on a trend and a season that the ads share."""
    ads = 20 + 0.05 * MONTHS + WAVE + noise(1)
    table = monthly(np.column_stack([ads, 2 * np.roll(ads, 1) + WAVE + noise(2) / 2]))[1:]
    table = table.rename(columns={"s0": "ads", "s1": "sales"}).reset_index(drop=True)
    return table, evobn.learn(table[:200], lags=1)


@pytest.mark.parametrize("dated", [True, False])
def test_series_that_share_only_a_trend_and_a_season_have_no_links(dated):
    table = monthly(unrelated("a trend and a season", 0, 200, 5))
    table = table if dated else table.drop(columns="month")
    assert not links_between(table)
    assert len(links_between(table, trend=False, period=0)) > 4


@pytest.mark.parametrize(
    "shown", [lambda x: np.where(x > 0, "wet", "dry"), lambda x: (x - 0.5).clip(0).round(2)]
)
def test_categories_and_heaps_that_share_only_a_season_have_no_links(shown):
    table = monthly(shown(noise(series=4) + WAVE[:, None] / 2))
    assert not links_between(table, lags=1)
    assert links_between(table, lags=1, period=0)


def test_random_walks_with_drift_seldom_have_a_link():
    tables = (monthly(unrelated("random walks with drift", seed, 200, 4)) for seed in range(20))
    assert sum(bool(links_between(table)) for table in tables) <= 1


def test_a_walk_may_follow_the_changes_of_another():
    steps = autoregression(np.random.default_rng(0), 200, 3, 0, [(0, 1, 0.5)])
    assert links_between(monthly((steps + 0.3).cumsum(axis=0))) == {
        ("s0", 1, "s1"),
        ("s0", 2, "s1"),
    }


@pytest.mark.parametrize(
    ("frequency", "period"),
    [("MS", 12), ("ME", 12), ("QS", 4), ("D", 7), ("B", 5), ("h", 24), ("W", 52.1786)],
)
def test_the_dates_give_the_period_and_it_holds_across_a_gap(frequency, period):
    x = 3 * np.cos(2 * np.pi * MONTHS / period) + noise() / 3
    table = pd.DataFrame({"x": x}, pd.date_range("2001-01-01", periods=240, freq=frequency))
    data = evobn.prepare(table.drop(table.index[100:103]), lags=1)
    assert [own.period for own in data.timing.baselines[0].seasons] == [period]
    assert data.numbers["x"].std() == pytest.approx(1 / 3, rel=0.15)


def test_the_user_may_give_another_period():
    table = monthly(3 * np.sin(2 * np.pi * MONTHS / 9)[:, None] + noise()[:, None])
    assert not baseline(table).seasons
    (season,) = baseline(table, period=9).seasons
    assert np.ptp(season.at(np.arange(9.0))) == pytest.approx(6, rel=0.1)
    with pytest.raises(evobn.EvobnError, match="2 steps or more"):
        baseline(table, period=1)
    with pytest.raises(evobn.DataError, match="Give `lags` too"):
        evobn.prepare(table, period=9)


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("period", [9, 15.3])
def test_series_that_share_only_a_cycle_have_no_links_and_carry_it_on(period, dated):
    waves = 3 * np.sin(2 * np.pi * MONTHS[:, None] / period + np.arange(4))
    table = monthly(waves + noise(series=4))[:220]
    table = table if dated else table.drop(columns="month")
    assert not links_between(table)
    assert [season.period for season in baseline(table).seasons] == [pytest.approx(period, 0.005)]
    assert forecast(table, 20)["mean"].to_numpy() == pytest.approx(waves[220:].ravel(), abs=0.8)
    assert not baseline(table, period=0).seasons


def test_a_smooth_bystander_does_not_hide_a_cycle():
    waves = 3 * np.sin(2 * np.pi * MONTHS[:, None] / 9) + noise(series=3)
    table = monthly(waves).assign(stock=np.exp(MONTHS / 100))
    assert [season.period for season in baseline(table).seasons] == [9]


def test_a_series_that_swings_by_itself_is_no_shared_cycle():
    for seed in range(12):
        table = monthly(swings(np.random.default_rng(seed), 200, 4))
        assert {season.period for season in baseline(table).seasons} <= {12}


@pytest.mark.parametrize("shape", [np.sin, lambda angles: np.sign(np.sin(angles + 0.1))])
def test_a_stimulus_that_comes_round_keeps_its_links(shape):
    stimulus = shape(2 * np.pi * MONTHS / 22)
    table = monthly(np.column_stack([stimulus, 3 * stimulus[:, None] + noise(series=2)]))
    joined = {frozenset((a, b)) for a, _, b in links_between(table, lags=1)}
    assert joined == {frozenset(("s0", "s1")), frozenset(("s0", "s2"))}


def test_tests_see_the_season_of_a_category():
    table = seasonal_states(np.random.default_rng(0), 240, 3)
    assert not links_between(table, 1, recipe="pc")
    assert links_between(table, 1, recipe="pc", period=0)


def test_a_middle_state_does_not_hide_the_season_of_a_category():
    for rng in map(np.random.default_rng, range(4)):
        assert not links_between(seasonal_states(rng, 240, 4, cuts=(-0.7, 0.7)), 1)


def test_a_forecast_carries_the_season_of_a_category_on(tmp_path):
    table = seasonal_states(np.random.default_rng(0), 480, 1)
    evobn.learn(table, lags=1).save(tmp_path / "rain")
    wet = evobn.load(tmp_path / "rain").network.forecast(table, 12).query("state == 'wet'")
    assert wet["probability"].to_numpy() == pytest.approx(norm.cdf(WAVE[:12] / 2), abs=0.1)


@pytest.mark.parametrize("parent", ["s0", "s0_lag1"])
def test_setting_a_seasonal_category_takes_its_season_from_its_child(parent):
    table = seasonal_states(rng := np.random.default_rng(0), 480, 2)
    is_wet = np.roll(table["s0"] == "wet", parent != "s0")
    table["mud"] = np.where(rng.random(480) < np.where(is_wet, 0.9, 0.1), "yes", "no")
    found = evobn.fit([(parent, "mud")], table, lags=1).forecast(table, 12, do={"s0": "dry"})
    chances = found.set_index(["state", "variable"])["probability"].sort_index()
    assert chances["yes", "mud"].to_numpy()[1:] == pytest.approx(0.1, abs=0.06)
    assert np.ptp(chances["wet", "s1"]) > 0.6


@pytest.fixture(scope="module")
def rains():
    """The rain has a season, and makes mud, which has the same season, and a level, with none."""
    rng, wave = np.random.default_rng(1), np.sin(2 * np.pi * np.arange(960) / 12)
    is_wet = rng.random(960) < expit(3 * wave)
    is_muddy = rng.random(960) < expit(-1 + 1.5 * is_wet + 2 * wave)
    table = monthly(2 * is_wet[:, None] + rng.normal(0, 0.5, (960, 1)))
    table = table.assign(rain=np.where(is_wet, "yes", "no"), mud=np.where(is_muddy, "yes", "no"))
    design = np.column_stack([np.ones(960), is_wet, wave])
    a, b, c = minimize(
        lambda slopes: np.logaddexp(0, (1 - 2 * is_muddy) * (design @ slopes)).sum(), np.zeros(3)
    ).x
    mud = {"no": expit(a + c * wave[:12]), "yes": expit(a + b + c * wave[:12])}
    return table, evobn.fit([("rain", "mud"), ("rain", "s0")], table, lags=1), mud


@pytest.mark.parametrize(("rain", "level"), [("no", 0), ("yes", 2)])
def test_a_parent_gets_no_credit_for_a_season_that_it_only_shares(rains, rain, level):
    table, network, mud = rains
    found = network.marginals(["mud", "s0"], do={"rain": rain})
    assert found["mud"]["yes"] == pytest.approx(mud[rain].mean(), abs=0.015)
    assert (found["s0"].mean(), found["s0"].std()) == pytest.approx((level, 0.5), abs=0.1)
    ahead = network.forecast(table, 12, do={"rain": rain})
    chances = ahead.query("variable == 'mud' and state == 'yes'")["probability"]
    assert chances.to_numpy() == pytest.approx(mud[rain], abs=0.05)
    assert ahead["mean"].dropna().to_numpy() == pytest.approx(level, abs=0.2)


def test_an_effect_is_not_confounded_by_a_season(rains):
    table, network, mud = rains
    for outcome, true in ("mud", np.mean(mud["yes"] - mud["no"])), ("s0", 2):
        found = evobn.effect(network, table, "rain", outcome)
        assert found.estimate == pytest.approx(true, abs=0.06)
        assert found.low < true < found.high


def test_new_rows_and_the_check_see_the_season_of_a_category(rains):
    table, network, mud = rains
    rows = table[1:13]
    expected = [mud[rain][month % 12] for month, rain in rows["rain"].items()]
    assert network.posteriors(rows, "mud")["yes"].tolist() == pytest.approx(expected, abs=0.05)
    filled = network.impute(table[:24].assign(mud=None, rain="no"))["mud"]
    assert (filled[3], filled[9]) == ("yes", "no")
    assert not evobn.check(network, table).problems
    assert network.binned.query("mud", {"rain": "yes"}).sum() == pytest.approx(1)


def test_a_seasonal_cause_may_act_only_past_a_fixed_level(tmp_path):
    heat = 15 + 3 * WAVE + 3 * noise(1)
    table = monthly(np.column_stack([heat, 50 + 2 * (heat - 20).clip(0) + noise(2)]))
    evobn.learn(table, lags=1, tiers=[["s0*"], ["s1*"]]).save(tmp_path / "load")
    network = evobn.load(tmp_path / "load").network
    for degrees, load in (10, 50), (26, 62):
        assert network.query("s1", do={"s0": degrees}).mean() == pytest.approx(load, abs=1)
        ahead = network.forecast(table, 12, do={"s0": degrees}).query("variable == 's1'")
        assert ahead["mean"].to_numpy() == pytest.approx(load, abs=1.2)


def test_a_tilt_keeps_the_levels_of_a_panel():
    rng, levels = np.random.default_rng(0), np.arange(12) * 2.0
    is_wet = rng.random((12, 120)) < expit(WAVE[:120])
    depth = levels[:, None] + 2 * is_wet + rng.normal(0, 0.5, is_wet.shape)
    wells = [
        monthly(depth[well, :, None]).assign(rain=np.where(is_wet[well], "yes", "no"), well=well)
        for well in range(12)
    ]
    network = evobn.fit([("rain", "s0")], pd.concat(wells[:11]), lags=1, unit="well")
    ahead = network.forecast(pd.concat(wells[9:]), 6, do={"rain": "yes"}, paths=300)
    means = ahead["mean"].dropna().to_numpy().reshape(3, 6)
    assert means == pytest.approx(np.tile(levels[9:, None] + 2, 6), abs=0.4)


def test_drifting_series_are_drawn_where_they_were_together():
    walk = noise(3).cumsum()
    table = pd.DataFrame({"x": walk, "y": walk + noise(4).cumsum() / 4})
    drawn = evobn.learn(table, lags=1).network.sample(3000)
    assert drawn["x"].std() == pytest.approx(table["x"].std(), rel=0.1)
    assert drawn["x"].corr(drawn["y"]) == pytest.approx(table["x"].corr(table["y"]), abs=0.07)


def test_a_measurement_keeps_its_seasonal_cause_and_gains_no_other(rains):
    links = links_between(rains[0], lags=1)
    assert {frozenset((a, b)) for a, _, b in links} == {
        frozenset(("rain", "s0")),
        frozenset(("rain", "mud")),
    }


def test_drawn_categories_go_together_by_the_season_that_they_share():
    table = seasonal_states(np.random.default_rng(0), 480, 2)
    drawn = evobn.learn(table, lags=1).network.sample(4000)
    agreement = [(rows["s0"] == rows["s1"]).mean() for rows in (drawn, table)]
    assert agreement[0] == pytest.approx(agreement[1], abs=0.04)
    assert agreement[1] > 0.65


def test_a_history_of_categories_without_times_is_placed_where_it_fits():
    table = seasonal_states(np.random.default_rng(0), 480, 2).drop(columns="month")
    found = evobn.learn(table, lags=1).network.forecast(table[425:475], 5)
    wet = found.query("variable == 's0' and state == 'wet'")["probability"].to_numpy()
    assert wet == pytest.approx(norm.cdf(WAVE[7:12] / 2), abs=0.1)


def test_a_second_cycle_is_not_hidden_by_the_first():
    waves = sum(2 * np.sin(2 * np.pi * MONTHS[:, None] / p + np.arange(4)) for p in (20.3, 37.2))
    table = monthly(waves + autoregression(np.random.default_rng(0), 240, 4))
    periods = sorted(season.period for season in baseline(table).seasons)
    assert periods == pytest.approx([20.3, 37.2], rel=0.03)
    assert not links_between(table)


def test_a_category_that_tells_the_time_is_forecast_as_it_comes_round():
    table = pd.DataFrame({"y": noise(), "shift": np.array(list("abcd"))[MONTHS % 4]})
    likely = forecast(table, 6).query("probability > 0.8")
    assert "".join(likely["state"]) == "abcdab"


def test_a_rise_that_each_stage_sets_back_is_no_trend():
    table = pd.DataFrame({"y": np.exp(MONTHS % 60 / 20 + noise() / 5), "stage": MONTHS // 60})
    assert not baseline(table).trend
    assert forecast(table, 10)["high"].max() < 3 * table["y"].max()


def test_years_are_not_offered_the_season_of_quarters():
    table = pd.DataFrame({"y": 3 * np.sin(np.pi * MONTHS / 2) + noise(), "t": MONTHS})
    assert baseline(table, time="t").seasons
    assert not baseline(table.assign(t=1780 + MONTHS), time="t").seasons


def test_a_jump_is_no_trend_and_a_policy_keeps_its_effect():
    policy = np.where(MONTHS >= 120, "on", "off")
    table = pd.DataFrame({"y": 4 * (policy == "on") + noise(), "policy": policy})
    assert not baseline(table[["y"]]).trend
    table["y"] += 0.02 * MONTHS
    assert "y has a trend of +0.02" in baseline(table).describe().replace("0.019", "0.02")


def test_a_column_that_tells_the_season_keeps_its_link():
    table = pd.DataFrame({"y": WAVE + noise(), "month": [f"m{m % 12}" for m in MONTHS]})
    network = evobn.learn(table, lags=1).network
    assert network.query("y", {"month": "m3"}).mean() == pytest.approx(3, abs=0.5)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(3, 80), st.floats(0, 0.5), st.booleans())
def test_the_recorded_numbers_come_back(seed, rows, holes, grows):
    rng = np.random.default_rng(seed)
    x = baselines(rng, rows, 2) + rng.normal(size=(rows, 2))
    x = np.where(rng.random(x.shape) < holes * (np.arange(rows) > 1)[:, None], np.nan, x)
    table = monthly(np.exp(x) if grows else x)
    numbers = evobn.prepare(table, lags=1, continuous=["s0", "s1"]).unadjusted().numbers
    assert numbers["s0"] == pytest.approx(table["s0"][1:].to_numpy(), nan_ok=True)
    assert numbers["s1_lag1"] == pytest.approx(table["s1"][:-1].to_numpy(), nan_ok=True)


def test_the_baselines_are_described_and_saved(shop, tmp_path):
    table, result = shop
    assert "a trend of +0.0" in (words := result.network.describe("ads"))
    assert "a season of 12 steps" in words
    assert result.data.describe()["treatment"]["ads"].endswith("a trend; a season of 12 steps")
    result.save(tmp_path / "shop")
    assert "a season of 12 steps" in (tmp_path / "shop" / "report.html").read_text()
    opened = evobn.load(tmp_path / "shop").network
    pd.testing.assert_frame_equal(opened.forecast(table, 3), result.network.forecast(table, 3))


def test_a_forecast_carries_the_trend_and_the_season_on(shop):
    table, result = shop
    found = result.network.forecast(table[:200], 36).query("variable == 'ads'")
    assert found["mean"].to_numpy() == pytest.approx((20 + 0.05 * MONTHS + WAVE)[201:237], abs=0.6)


def test_a_history_without_times_is_placed_where_it_fits(shop):
    table = shop[0].drop(columns="month")
    network = evobn.learn(table[:200], lags=1).network
    for first, end in (150, 200), (170, 221), (200, 230):
        whole, part = (network.forecast(table[a:end], 6, adapt=False) for a in (0, first))
        assert part["mean"].to_numpy() == pytest.approx(whole["mean"].to_numpy(), abs=0.2)


def test_samples_and_queries_are_in_recorded_numbers(shop):
    table, network = shop[0][:200], shop[1].network
    drawn = network.sample(4000)
    assert list(drawn) == ["ads", "sales", "ads_lag1", "sales_lag1"]
    for figure in pd.DataFrame.mean, pd.DataFrame.std, pd.DataFrame.corr:
        found, true = (figure(own[["ads", "sales"]]).to_numpy() for own in (drawn, table))
        assert found == pytest.approx(true, rel=0.06)
    low, high = (network.query("sales", do={"ads_lag1": x}).mean() for x in (24, 26))
    assert (low, high) == pytest.approx((48, 52), abs=0.5)


def test_the_bins_of_seasonal_series_can_be_queried(shop):
    binned = shop[1].network.binned
    lowest = binned.variables[binned.index("ads_lag1")].states[0]
    expected = binned.table("sales").loc[lowest].to_numpy()
    assert binned.query("sales", do={"ads_lag1": lowest}).to_numpy() == pytest.approx(expected)


def test_new_rows_are_read_at_their_times(shop):
    table, network = shop[0][200:], shop[1].network
    expected = (2 * table["ads"].shift() + WAVE[201:])[1:].to_numpy()
    assert network.posteriors(table, "sales")["mean"][1:].tolist() == pytest.approx(
        expected, abs=0.6
    )
    filled = network.impute(table.assign(sales=table["sales"].where(table.index % 2 == 0)))
    assert filled["sales"][1::2].tolist() == pytest.approx(expected[::2], abs=0.6)
    assert not evobn.check(network, table).problems


def test_the_likelihood_of_a_growing_series_is_that_of_its_recorded_numbers():
    logs = 0.02 * MONTHS + noise() / 20
    table = monthly(np.exp(logs)[:, None])
    true = norm.logpdf(logs, 0.02 * MONTHS, 1 / 20) - logs
    found = evobn.learn(table, lags=1).network.log_probabilities(table)
    assert found.mean() == pytest.approx(true.mean(), abs=0.05)


def test_a_series_on_its_record_returns_to_its_level():
    if not (path := DATA / "files" / "series-on-its-record.csv").exists():
        pytest.skip("the shared tables are absent")
    assert forecast(path, 30)["mean"].iloc[-1] == pytest.approx(16, abs=1)


def test_skewed_series_that_end_on_a_record_return_too():
    for seed in range(12):
        table, x = ending_on_a_record("log-normal", seed, 140)
        assert forecast(table, 30)["mean"].iloc[-1] < x.mean() + x.std()


def test_the_levels_of_a_panel_are_no_departures_from_its_trend():
    years, firms = np.tile(np.arange(30), 8), np.arange(8).repeat(30)
    table = pd.DataFrame({"year": 1980 + years, "firm": firms, "x": years / 2 + noise()})
    table["x"] += (levels := np.array([0, 18, 19, 20, 20, 21, 22, 40]))[firms]
    network = evobn.learn(table, lags=1, unit="firm").network
    found = network.forecast(table, 5, paths=300).query("step == 5")
    assert found["mean"].to_numpy() == pytest.approx(levels + 17, abs=1)


def test_an_interval_allows_for_a_bend_that_was_too_faint_to_take():
    held = 0
    for seed in range(20):
        table = monthly(unrelated("a curved trend", seed, 156, 1))
        last = forecast(table[:120], 36).iloc[-1]
        held += last["low"] < table["s0"].iloc[-1] < last["high"]
    assert held >= 17


def test_undated_working_days_share_a_week_and_no_link():
    week = 4 * np.sin(2 * np.pi * MONTHS[:, None] / 5 + np.arange(4))
    assert not links_between(pd.DataFrame(week + noise(series=4), columns=list("abcd")))


@pytest.mark.parametrize("row", [5, -2, -1])
def test_one_bad_cell_does_not_wreck_a_forecast(row):
    table = pd.DataFrame(20 + autoregression(np.random.default_rng(0), 120, 1, 0.7), columns=["x"])
    table.iloc[row] *= 10
    found = forecast(table, 12)
    assert found["mean"].to_numpy() == pytest.approx(20, abs=2)
    assert found["high"].max() < 25


@pytest.mark.parametrize("kind", ["growth of 2% a step", "random growth of 2% a step"])
def test_steady_growth_goes_on(kind):
    held = 0
    for seed in range(10):
        table = monthly(unrelated(kind, seed, 156, 1))
        last = forecast(table[:120], 36).iloc[-1]
        held += last["low"] < table["s0"].iloc[-1] < last["high"] < 2 * last["low"]
    assert held >= 9


@pytest.mark.parametrize("row", [5, -1])
def test_one_bad_cell_does_not_wreck_smooth_growth(row):
    true = 100 * (1.02 + noise() / 300).cumprod()
    table = pd.DataFrame({"x": true[:100].copy()})
    table.iloc[row] *= 10
    assert forecast(table, 12)["mean"].iloc[-1] == pytest.approx(true[111], rel=0.05)


def test_the_interval_of_a_walk_widens_as_the_root_of_the_steps():
    table = pd.DataFrame({"x": noise(3).cumsum()})
    last = forecast(table, 49).iloc[-1]
    assert last["high"] - last["low"] == pytest.approx(2 * 1.96 * 7, rel=0.2)


def test_a_forecast_follows_a_series_that_has_left_its_trend(shop):
    table, network = shop[0].copy(), shop[1].network
    table.loc[200:, ["ads", "sales"]] -= [10, 20]
    on, off = (network.forecast(table, 12, adapt=own)["mean"] for own in (True, False))
    assert (on - off)[-2:].tolist() == pytest.approx([-10, -20], rel=0.1)


def test_a_plan_sets_a_value_for_each_step(shop, tmp_path):
    table, result = shop
    found = result.network.forecast(table[:200], 4, do={"ads": [30, 20, 25, 30]})
    means = found.pivot(index="step", columns="variable", values="mean")
    assert means["ads"].tolist() == pytest.approx([30, 20, 25, 30])
    assert means["sales"][1:].tolist() == pytest.approx(
        WAVE[202:205] + np.array([60, 40, 50]), abs=1.2
    )
    with pytest.raises(evobn.DataError, match="2 values for 'ads', and `steps` is 4"):
        result.network.forecast(table, 4, do={"ads": [1, 2]})

    result.save(tmp_path / "shop")
    table[:200].to_csv(tmp_path / "h.csv", index=False)
    line = ["forecast", str(tmp_path / "shop"), str(tmp_path / "h.csv"), "--steps", "4"]
    done = CliRunner().invoke(main, [*line, "--do", "ads=30,20,25,30"], catch_exceptions=False)
    printed = pd.read_csv(io.StringIO(done.stdout))
    assert printed["mean"].tolist() == pytest.approx(found["mean"].tolist(), rel=1e-4)


@pytest.mark.parametrize(
    "knowledge",
    [lambda a, b: {"forbidden": [(b, a)]}, lambda a, b: {"tiers": [[a], [b]]}],
)
def test_a_bare_name_is_the_present_step_and_a_star_adds_its_lags(knowledge):
    values = autoregression(np.random.default_rng(0), 200, 2, 0.5, [(1, 0, 0.6)])
    table = pd.DataFrame(values, columns=["weather", "sales"])
    with pytest.warns(evobn.Notice, match=r"sales_lag1 -> weather is still allowed.*'sales\*'"):
        bare = evobn.learn(table, lags=2, **knowledge("weather", "sales"))
    assert ("sales_lag1", "weather") in bare.arcs
    bound = evobn.learn(table, lags=2, **knowledge("weather*", "sales*"))
    assert not [a for a, b in bound.arcs if b == "weather" and a.startswith("sales")]
    assert not any("bare name" in notice for notice in bound.notices)
