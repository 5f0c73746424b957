"""Reading experiments and series, and drawing rows from them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn


def counting(rows=40, **columns):
    """`x` is the row's number, and a half."""
    return pd.DataFrame({"x": np.arange(rows) + 0.5, **columns})


def pairs(data, lag=1):
    rows = (data.unadjusted().numbers[name].astype(int).tolist() for name in (f"x_lag{lag}", "x"))
    return list(zip(*rows, strict=True))


def experiments(cells):
    return pd.DataFrame({"a": [0, 1, 0, 1], "b, c": [0, 0, 1, 1], "d": [1, 0, 0, 1], "set": cells})


@pytest.mark.parametrize(
    ("cells", "targets"),
    [
        (["", "a", "a; d", "b, c"], {}),
        ([None, "a", "d+a", "b, c"], {}),
        (["none", ["a"], ["a", "d"], "b, c"], {}),
        ([0, 1, 2, 3], {0: None, 1: "a", 2: ["a", "d"], 3: "b, c"}),
        ([np.nan, 1.0, 2.0, 3.0], {"1": "a", "2": ["a", "d"], "3": "b, c"}),
    ],
)
def test_a_column_says_what_was_set(cells, targets):
    data = evobn.prepare(experiments(cells), interventions="set", targets=targets)
    assert data.names == ("a", "b, c", "d")
    rows = {name: np.flatnonzero(mask).tolist() for name, mask in data.is_set.items()}
    assert rows == {"a": [1, 2], "b, c": [3], "d": [2]}
    assert data.fingerprint != evobn.prepare(experiments(cells), drop="set").fingerprint


def test_experiments_on_a_dropped_column_take_their_rows_with_them():
    table = experiments(["", "a", "d", ""])
    with pytest.warns(evobn.Notice, match="1 rows were left out.*'d'"):
        data = evobn.prepare(table, interventions="set", drop="d")
    assert data.is_set["a"].tolist() == [False, True, False]
    assert evobn.prepare(table, interventions="set", drop="d", targets={"d": []}).rows == 4
    assert evobn.prepare(experiments(["d"] * 4), interventions="set", drop="d").rows == 4


def test_labels_with_a_number_are_times():
    table = counting(visit=[f"Week {number}" for number in range(40)]).drop(20)[::-1]
    assert pairs(evobn.prepare(table, lags=1, time="visit"))[18:20] == [(18, 19), (21, 22)]


def test_a_column_that_sets_nothing_leaves_an_ordinary_table():
    table = experiments([""] * 4)
    data = evobn.prepare(table, interventions="set")
    assert data.fingerprint == evobn.prepare(table, drop="set").fingerprint


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1 << 30), st.integers(1, 3))
def test_a_lag_is_the_same_unit_so_many_steps_earlier(seed, lags):
    rng = np.random.default_rng(seed)
    table = counting(90, who=np.repeat(list("abc"), 30), t=np.tile(np.arange(30) * 5, 3))
    table = table.sample(frac=0.9, random_state=rng)
    data = evobn.prepare(table, lags=lags, time="t", unit="who")
    present = set(table.index)
    whole = [r for r in sorted(present) if r % 30 >= lags and present >= set(range(r - lags, r))]
    for lag in range(1, lags + 1):
        assert pairs(data, lag) == [(row - lag, row) for row in whole]
        assert data.variables[lag].cuts == data.variables[0].cuts
        assert (data.codes[lag] == np.searchsorted(data.variables[0].cuts, data.column(lag))).all()


@pytest.mark.parametrize(
    ("frequency", "form"),
    [
        ("D", "%Y-%m-%d"),
        ("D", "%d/%m/%Y"),
        ("MS", "%d/%m/%Y"),
        ("MS", "%m/%d/%Y"),
        ("B", "%Y-%m-%d"),
        ("h", "%Y-%m-%d %H:%M"),
        ("ME", "%Y%m"),
        ("MS", "%b %Y"),
        ("W", "%G-W%V"),
        ("YS", "%Y"),
        ("QS", None),
    ],
)
def test_dates_order_the_rows_and_show_a_gap(frequency, form, tmp_path):
    dates = pd.date_range("2019-12-01", periods=40, freq=frequency)
    texts = dates.strftime(form) if form else dates.to_period().astype(str)
    counting(when=texts).drop(20)[::-1].to_csv(tmp_path / "t.csv", index=False)
    data = evobn.prepare(tmp_path / "t.csv", lags=1, time="when")
    assert pairs(data) == [(row - 1, row) for row in range(1, 40) if row not in (20, 21)]


def test_the_one_column_of_dates_is_the_time_unless_it_is_dropped():
    table = counting(day=pd.date_range("2024-03-20", periods=40, tz="Europe/Paris"))[::-1]
    assert pairs(evobn.prepare(table, lags=1)) == [(row - 1, row) for row in range(1, 40)]
    assert pairs(evobn.prepare(table, lags=1, drop="day"))[0] == (39, 38)


@pytest.mark.parametrize("dates", [pd.date_range, pd.period_range])
def test_so_is_a_frames_index_of_dates(dates):
    table = counting().set_index(dates("2024-03-20", periods=40, freq="W"))[::-1]
    data = evobn.prepare(table, lags=1, drop_rows=20)
    assert pairs(data) == [(row - 1, row) for row in range(1, 40) if row not in (20, 21)]
    assert data.names == ("x", "x_lag1")


def test_weights_are_not_guessed_to_be_the_times():
    data = evobn.prepare(counting(days=range(1, 41)), lags=1, frequency_weights="days")
    assert (data.timing.time, data.weights.tolist()) == (None, list(range(2, 41)))


def test_a_unit_that_may_be_mistyped_is_named():
    data = evobn.prepare(counting(who=["Ann"] * 39 + ["ann"]), lags=1, unit="who")
    assert "Units that differ only in case or form were kept apart: 'Ann', 'ann'." in data.notices


def test_without_times_a_dropped_row_is_a_gap_and_units_may_take_turns():
    assert (9, 11) not in pairs(evobn.prepare(counting(), lags=1, drop_rows=11))
    data = evobn.prepare(counting(who=list("ab") * 20), lags=1, unit="who")
    assert sorted(pairs(data)) == [(row - 2, row) for row in range(2, 40)]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (experiments(["", "a", "a,e", ""]), {"interventions": "set"}, "Row 3 of 'set'.*'e'"),
        (experiments([0, 1, 0, 1]), {"interventions": "set", "targets": {1: "a"}}, "Row 1.*'0'"),
        (experiments([0, 1, 0, 1]), {"interventions": "set", "targets": {1: "e"}}, "column 'e'"),
        (experiments([0, 1, 0, 1]), {"interventions": "sett"}, "column 'sett'"),
        (counting(), {"targets": {1: "x"}}, "Name it with `interventions`"),
        (counting(), {"lags": 40}, "too few rows for lags=40.* has 40"),
        (counting(), {"lags": 10**12}, "too few rows"),
        (counting(), {"lags": -1}, "'lags' is -1"),
        (counting(u=np.arange(40) // 2), {"lags": 2, "unit": "u"}, "within one 'u' has 2"),
        (counting(t=[*range(39), 7]), {"lags": 1, "time": "t"}, "Rows 8 and 40 .* time '7'"),
        (counting(t=[*range(39), None]), {"lags": 1, "time": "t"}, "Row 40 has nothing in 't'"),
        (counting(t=[*range(39), "late"]), {"lags": 1, "time": "t"}, "Row 40 has 'late' in 't'"),
        (counting(t=range(40)), {"time": "t"}, "Give `lags` too"),
        (counting(t=range(40)), {"lags": 1, "time": "t", "unit": "t"}, "a different column"),
        (counting(x_lag1=[0, 1] * 20), {"lags": 1}, "'x_lag1' is the name of a lag of 'x'"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.prepare(table, **options)


@pytest.mark.parametrize("weights", [{}, {"frequency_weights": "n"}])
def test_draws_keep_the_size_of_each_experiment(weights):
    table = counting(100, y=[0, 1] * 50, n=2, set=[""] * 60 + ["x"] * 30 + ["y"] * 10)
    data, rng = evobn.prepare(table, interventions="set", **weights), np.random.default_rng(0)

    def sizes(part):
        own = np.ones(part.rows) if part.weights is None else part.weights / 2
        return [own.sum(), own[part.is_set["x"]].sum(), own[part.is_set["y"]].sum()]

    for _ in range(5):
        assert sizes(drawn := data.resample(rng)) == [100, 30, 10]
        assert len(set(drawn.numbers["x"])) < 100
        assert list(map(sizes, data.hold_out(0.2, rng))) == [[80, 24, 8], [20, 6, 2]]


def test_a_series_is_drawn_in_blocks_and_its_end_is_held_out():
    data, rng = evobn.prepare(counting(1001), lags=1, trend=False), np.random.default_rng(0)
    for drawn in data.split(0.5, rng)[1], data.resample(rng):
        rows = np.unique(drawn.numbers["x"])
        stretches = np.diff(np.flatnonzero(np.diff(rows) > 1))
        assert len(stretches) > 5
        assert not (stretches % 10).any()
    train, test = data.hold_out(0.2, rng)
    assert test.rows == 200
    assert train.numbers["x"].max() < test.numbers["x"].min()


def test_a_wide_panel_is_drawn_by_whole_units():
    data = evobn.prepare(counting(100, u=np.arange(100) // 5), lags=1, unit="u")
    train, test = (own.numbers["x"] // 5 for own in data.hold_out(0.25, np.random.default_rng(0)))
    assert len(set(test)) == 5
    assert set(train).isdisjoint(test)
