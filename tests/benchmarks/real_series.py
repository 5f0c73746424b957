"""Forecasts of real series, against statsmodels: `python -m tests.benchmarks.real_series`.

evobn's forecasts were designed on the tables of `designed`. Those of `held_back` have since
been looked at, to keep or reject later changes.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels import datasets
from statsmodels.datasets import elec_equip
from statsmodels.tsa.api import VAR, AutoReg, ExponentialSmoothing

import evobn
from tests.benchmarks.harness import main, show
from tests.support import DATA

ORIGINS = 12


class Series(NamedTuple):
    table: pd.DataFrame
    lags: int
    period: int | None
    """For exponential smoothing. evobn has only the dates, if there are any."""
    steps: int


def shipped(name, columns, start, frequency):
    table = getattr(datasets, name).load_pandas().data[columns]
    return table.set_axis(pd.date_range(start, periods=len(table), freq=frequency))


def to_design_on():
    co2 = datasets.co2.load_pandas().data.resample("MS").mean().interpolate()
    pox = pd.read_csv(DATA / "real" / "chickenpox.txt", sep="\t")
    return {
        "Chickenpox": Series(pox.iloc[:, :5], 2, 52, 8),
        "The Nile": Series(shipped("nile", ["volume"], "1871", "YS"), 2, None, 5),
        "CO₂": Series(co2, 2, 12, 12),
        "Danish money": Series(
            shipped("danish_data", ["lrm", "lry", "lpy", "ibo", "ide"], "1974", "QS"), 2, 4, 4
        ),
        "German rates": Series(
            shipped("interest_inflation", ["Dp", "R"], "1972-04", "QS"), 2, 4, 4
        ),
    }


def to_report_on():
    seas = datasets.elnino.load_pandas().data.drop(columns="YEAR").to_numpy().ravel()
    seas = pd.DataFrame({"sea": seas}, pd.date_range("1950", periods=len(seas), freq="MS"))
    orders = elec_equip.load().data
    bikes = pd.read_csv(DATA / "real" / "seoul-bike.txt.gz", sep="\t")
    weather = bikes[["Visibility", "SolarRadiation"]].groupby(bikes.index // 24).mean()
    pox = pd.read_csv(DATA / "real" / "chickenpox.txt", sep="\t")
    bikes = bikes[["RentedBikeCount", "Temperature", "Humidity", "WindSpeed"]]
    days = bikes.groupby(bikes.index // 24).mean()
    births = datasets.fertility.load_pandas().data.set_index("Country Code")
    births = births.loc[["BRA", "EGY", "FRA", "JPN"], "1960":"2011"].T.astype(float)
    firms = datasets.grunfeld.load_pandas().data.pivot(
        index="year", columns="firm", values="invest"
    )
    return {
        "US output": Series(
            shipped("macrodata", ["realgdp", "realcons", "realinv"], "1959", "QS"), 2, 4, 8
        ),
        "US rates": Series(
            shipped("macrodata", ["unemp", "infl", "tbilrate"], "1959", "QS"), 2, 4, 8
        ),
        "Sunspots": Series(shipped("sunspots", ["SUNACTIVITY"], "1700", "YS"), 3, None, 5),
        "El Niño": Series(seas, 2, 12, 12),
        "Electrical orders": Series(orders.set_axis(["orders"], axis=1), 2, 12, 12),
        "Seoul's bikes, by the hour": Series(bikes, 2, 24, 24),
        "Seoul's bikes, by the day": Series(days, 2, 7, 7),
        "US prices": Series(shipped("macrodata", ["cpi", "m1"], "1959", "QS"), 2, 4, 8),
        "US spending": Series(
            shipped("macrodata", ["realgovt", "realdpi", "realint"], "1959", "QS"), 2, 4, 8
        ),
        "Births in four countries": Series(births.reset_index(drop=True), 2, None, 5),
        "Three firms' investment": Series(firms.iloc[:, :3].reset_index(drop=True), 1, None, 2),
        "US population": Series(shipped("macrodata", ["pop"], "1959", "QS"), 2, 4, 8),
        "Copper": Series(
            shipped("copper", ["WORLDCONSUMPTION", "COPPERPRICE"], "1951", "YS"), 1, None, 2
        ),
        "Chickenpox in five other counties": Series(pox.iloc[:, -5:], 2, 52, 8),
        "Seoul's haze and sun, by the day": Series(weather, 2, 7, 7),
    }


def by_var(past, series):
    values = past.to_numpy(float)
    if values.shape[1] == 1:
        return AutoReg(values[:, 0], series.lags).fit().forecast(series.steps)[:, None]
    return VAR(values).fit(series.lags).forecast(values[-series.lags :], series.steps)


def by_smoothing(past, series):
    """For each column, the form with the best AIC, on its last 1,000 steps."""
    forms = [
        {
            "trend": trend,
            "damped_trend": is_damped,
            "seasonal": period and "add",
            "seasonal_periods": period,
        }
        for trend, is_damped in ((None, False), ("add", False), ("add", True))
        for period in {None, series.period}
    ]

    def forecast(x):
        fits = (ExponentialSmoothing(x[-1000:], **form).fit(use_brute=False) for form in forms)
        return min(fits, key=lambda fit: fit.aic).forecast(series.steps)

    return np.column_stack([forecast(x) for x in past.to_numpy(float).T])


def windows(series):
    """The past and the next steps, at origins that are spread over the table's last 40%."""
    rows = len(series.table)
    for origin in np.linspace(0.6 * rows, rows - series.steps, ORIGINS).astype(int):
        yield series.table[:origin], series.table[origin:][: series.steps].to_numpy(float)


def errors(series, forecaster):
    """`[origin, step, column]`."""
    return np.array([forecaster(past, series) - true for past, true in windows(series)])


def size(errors):
    """The geometric mean of the columns' root mean square errors."""
    return float(np.exp(np.log((errors**2).mean(axis=(0, 1))).mean() / 2))


def of_evobn(series):
    """The errors with and without `adapt`, and whether the intervals held the truth."""
    found = []
    for past, true in windows(series):
        network = evobn.learn(past, lags=series.lags, continuous=list(past), threads=1).network
        on, off = (network.forecast(past, series.steps, adapt=own) for own in (True, False))
        means, plain, low, high = np.reshape(
            [on["mean"], off["mean"], on["low"], on["high"]], (4, *true.shape)
        )
        found.append([means - true, plain - true, (low <= true) & (true <= high)])
    return np.swapaxes(found, 0, 1)


def compared(title, tables):
    rows = []
    for name, series in tables.items():
        with warnings.catch_warnings(action="ignore"):
            ours, plain, held = of_evobn(series)
            peers = {"VAR": errors(series, by_var), "Smoothing": errors(series, by_smoothing)}
        row = {"Series": name, "Steps": series.steps}
        row |= {peer: size(ours) / size(own) for peer, own in peers.items()}
        row["Better, first step"] = size(ours[:, :1]) / min(
            size(own[:, :1]) for own in peers.values()
        )
        rows.append(row | {"Without `adapt`": size(ours) / size(plain), "Held": held.mean()})
    show(f"{title}: evobn's error as a share of each other's", rows)


def designed():
    compared("Series that forecasts were designed on", to_design_on())


def held_back():
    compared("Other series", to_report_on())


if __name__ == "__main__":
    main(designed, held_back)
