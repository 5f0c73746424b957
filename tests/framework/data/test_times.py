"""Time never runs backwards, however a table spells it."""

import numpy as np
import pandas as pd
import pytest

import evobn
from tests.framework.data.test_design import counting, pairs
from tests.support import public

ROWS = 120


def dates(start, frequency, form=None, rows=ROWS, **zone):
    found = pd.date_range(start, periods=rows, freq=frequency, **zone)
    return found.strftime(form) if form else found


def forwards(rows=ROWS):
    return [(row - 1, row) for row in range(1, rows)]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    "columns",
    [
        {"date": dates("2024-01-01", "D", " %Y-%m-%d")},
        {"date": dates("2024-01-01", "D", "%d/%m/%Y  ")},
        {"Year": range(1905, 2025)},
        {"Jahr": range(1905, 2025)},
        {"when": 1990 + np.arange(ROWS) / 4},
        {"t": range(ROWS)},
        {"timestamp": 1_700_000_000 + 60 * np.arange(ROWS)},
        {"week": [f"week {number}" for number in range(ROWS)]},
        {"opens": dates("2024-01-01", "W"), "closes": dates("2024-01-05", "7D")},
        {"month": dates("1962-01-01", "MS", "%b-%y")},
        {"month": dates("1995-01-01", "MS", "%d/%m/%y")},
        {"day": dates("1968-10-01", "B", "%m/%d/%y")},
        {"day": dates("2023-11-01", "D", "%y-%m-%d")},
        {"day": dates("1999-11-01", "D", "%y/%m/%d")},
        {"day": dates("2024-01-01", "B") + pd.Timedelta(hours=16)},
        {"day": dates("2024-01-01", "B") + pd.to_timedelta(np.arange(ROWS) * 7 % 24, "h")},
        {"day": dates("2024-01-01", "B", "%d/%m/%Y 23:59")},
        {"day": dates("2024-01-01", "B", tz="Australia/Sydney")},
        {"day": dates("2024-01-01", "B", tz="America/Denver") + pd.Timedelta(hours=20)},
        {"hour": dates("2024-10-25", "h", tz="Europe/Paris")},
    ],
    ids=lambda columns: str(next(iter(columns.values()))[0]),
)
def test_times_are_found_and_leave_no_gap(columns, direction, tmp_path):
    counting(ROWS, **columns)[::direction].to_csv(tmp_path / "t.csv", index=False)
    assert pairs(evobn.prepare(tmp_path / "t.csv", lags=1)) == forwards()


@pytest.mark.parametrize("direction", [1, -1])
def test_a_whole_century_of_short_years_begins_at_an_end_of_the_table(direction):
    table = counting(100, day=dates("1925-01-01", "YS", "%b-%y", rows=100))[::direction]
    assert pairs(evobn.prepare(table, lags=1)) == forwards(100)


def test_years_order_a_panel_and_an_index():
    panel = counting(40, firm=np.repeat(["a", "b"], 20), year=[*range(2000, 2020)] * 2)
    data = evobn.prepare(panel.sample(frac=1, random_state=0), lags=1, unit="firm")
    assert pairs(data) == [pair for pair in forwards(40) if pair != (19, 20)]
    indexed = counting().set_axis(range(1980, 2020))[::-1]
    assert pairs(evobn.prepare(indexed, lags=1)) == forwards(40)
    indexed = counting().set_axis(dates("2024-01-01", "D", "%d %b %Y", rows=40))[::-1]
    assert pairs(evobn.prepare(indexed, lags=1)) == forwards(40)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_column_of_short_years_crosses_the_century(direction):
    table = counting(year=np.arange(80, 120) % 100)[::direction]
    assert pairs(evobn.prepare(table, lags=1)) == forwards(40)


def test_a_countdown_may_be_a_variable():
    table = counting(stock=range(40, 0, -1))
    assert pairs(evobn.prepare(table, lags=1, continuous="stock")) == forwards(40)


@pytest.mark.parametrize(
    "columns",
    [
        {"year": 2000 + np.arange(ROWS) // 12, "month": np.arange(ROWS) % 12 + 1},
        {"month": np.arange(ROWS) % 12 + 1},
        {"season": [f"{year}/{year + 1}" for year in range(1900, 2020)]},
        {"time": dates("2024-01-01", "min", "%H:%M")},
        {"time": np.random.default_rng(0).exponential(size=ROWS).cumsum()},
        {"row": range(ROWS)},
        {"a": dates("1965-01-01", "MS", "%m/%y")},
        {"b": dates("1965-01-01", "MS", "%y-%b")},
        {"c": dates("1985-01-01", "QS", "%m/%y")},
        {"e": pd.to_timedelta(90 * np.arange(ROWS), "s")},
        {"d": np.arange(ROWS) % 30 + 1},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_rows_that_may_be_newest_first_are_asked_about(columns):
    table = counting(ROWS, **columns)
    assert pairs(evobn.prepare(table, lags=1)) == forwards()
    with pytest.raises(evobn.DataError, match="newest rows may come first"):
        evobn.prepare(table[::-1], lags=1)
    assert pairs(evobn.prepare(table[::-1], lags=1, drop=list(columns)))[0] == (119, 118)


def test_durations_may_be_the_times():
    table = counting(since=pd.to_timedelta(7 * np.arange(40), "h"))[::-1]
    assert pairs(evobn.prepare(table, lags=1, time="since")) == forwards(40)


def test_so_is_a_history_for_a_network_that_was_learnt_without_times():
    network = evobn.fit([], counting(), lags=1)
    with pytest.raises(evobn.DataError, match="'day' falls from row to row"):
        network.forecast(counting(day=dates("2024-01-01", "D", rows=40))[::-1])


def test_measurements_and_months_that_begin_again_are_no_times():
    rng = np.random.default_rng(0)
    table = counting(ROWS, time=rng.gamma(5, size=ROWS), height=rng.integers(1700, 2100, ROWS))
    assert {"time", "height"} < set(evobn.prepare(table, lags=1).names)
    fiscal = counting(12, month=[*range(4, 13), 1, 2, 3])
    assert pairs(evobn.prepare(fiscal, lags=1)) == forwards(12)


@pytest.mark.parametrize("name", ["dates-after-spaces", "years-newest-first", "two-digit-years"])
def test_the_cause_leads_in_awkward_files(name):
    path = public(f"files/{name}.csv")
    result = evobn.learn(path, lags=1, threads=1)
    assert ("x_lag1", "y") in result.graph.edges
    assert ("y_lag1", "x") not in result.graph.edges
    if name == "two-digit-years":  # whose last x is -1.17
        forecast = result.network.forecast(path).set_index("variable")
        assert forecast["mean"]["y"] == pytest.approx(-2.35, abs=0.1)
