"""Trends, seasons and drift, on made-up series: `python -m tests.benchmarks.seasons`."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import evobn
from tests.benchmarks.harness import main, show

SEEDS = range(1000, 1100)
HORIZONS = 1, 12, 36


def autoregression(rng, steps, series, kept=0.5, links=()):
    """Each series keeps a share of its last value. A link (a, b, slope) acts one step later."""
    slopes = kept * np.eye(series)
    for parent, child, slope in links:
        slopes[child, parent] = slope
    values = rng.normal(size=(steps + 100, series))
    for step in range(1, len(values)):
        values[step] += slopes @ values[step - 1]
    return values[100:]


def baselines(rng, steps, series, trend=True, season=True):
    """One trend and one yearly season of months, which each series has to its own degree."""
    months = np.arange(steps)[:, None]
    wave = np.sin(2 * np.pi * months / 12) + 0.5 * np.cos(4 * np.pi * months / 12)
    return (trend * 0.04 * months + season * 2 * wave) * rng.uniform(0.5, 1.5, series)


def monthly(values):
    table = pd.DataFrame(values, columns=[f"s{number}" for number in range(values.shape[1])])
    return table.assign(month=pd.date_range("1990-01-01", periods=len(table), freq="MS"))


def _added(**parts):
    return lambda rng, rest: 20 + rest + baselines(rng, *rest.shape, **parts)


KINDS = {
    "stationary": lambda rng, rest: 20 + rest,
    "a trend": _added(season=False),
    "a curved trend": lambda rng, rest: (
        20 + rest + (np.arange(len(rest))[:, None] / 50) ** 2 * rng.uniform(0.5, 1.5, rest.shape[1])
    ),
    "a season": _added(trend=False),
    "a trend and a season": _added(),
    "growth of 2% a step": lambda rng, rest: (
        100 * np.exp(0.02 * np.arange(len(rest))[:, None] + 0.03 * rest)
    ),
    "growth, times a season": lambda rng, rest: (
        100 * np.exp((baselines(rng, *rest.shape) + rest) / 10)
    ),
}
WALKS = {
    "random walks": lambda rng, steps: steps.cumsum(axis=0),
    "random walks with drift": lambda rng, steps: (steps + 0.3).cumsum(axis=0),
    "random growth of 2% a step": lambda rng, steps: 100 * (1.02 + 0.02 * steps).cumprod(axis=0),
}


def unrelated(kind, seed, steps, series):
    rng = np.random.default_rng(seed)
    if kind in WALKS:
        return WALKS[kind](rng, rng.normal(size=(steps, series)))
    if kind == "independent rows":
        return rng.normal(size=(steps, series))
    if kind == "slowly returning":
        return 20 + autoregression(rng, steps, series, 0.9)
    return KINDS[kind](rng, autoregression(rng, steps, series))


def links_between(table, lags=2, **options):
    links = evobn.learn(table, lags=lags, threads=1, **options).tables["links"]
    return {own for own in links.itertuples(index=False, name=None) if own[0] != own[2]}


def false_links(seeds=SEEDS):
    rows = []
    for kind in "independent rows", *KINDS, "slowly returning", *WALKS:
        counts = [len(links_between(monthly(unrelated(kind, seed, 200, 4)))) for seed in seeds]
        rows.append(
            {"Series": kind, "Tables with any": np.count_nonzero(counts), "All": sum(counts)}
        )
    show(f"False links among 4 unrelated series of 200 months, in {len(seeds)} tables", rows)


def true_links(seeds=SEEDS[:50]):
    """The yardstick is given what is left after the true baselines, and is offered no others."""
    links, rows = [(0, 1, 0.3), (2, 3, 0.3)], []
    true = {(f"s{a}", 1, f"s{b}") for a, b, _ in links}
    for kind, make in (KINDS | WALKS).items():
        found = np.zeros(3)
        for seed in seeds:
            rng = np.random.default_rng(seed)
            rest = autoregression(rng, 200, 4, 0 if kind in WALKS else 0.5, links)
            ours = links_between(monthly(make(rng, rest)))
            theirs = links_between(monthly(rest), trend=False, period=0)
            # A link between the changes of two walks shows at two lags of their levels.
            pairs = [{(a, b) for a, _, b in own} for own in (ours, theirs, true)]
            found += len(pairs[0] & pairs[2]), len(pairs[1] & pairs[2]), len(pairs[0] - pairs[2])
        rows.append(
            {
                "Series": kind,
                **dict(zip(("Found", "By the yardstick", "False"), found, strict=True)),
            }
        )
    show(f"True links of 0.3, of {2 * len(seeds)}", rows)


def coverage(seeds=range(2000, 2100), steps=120):
    rows = []
    for kind in *KINDS, "slowly returning", *WALKS:
        held = []
        for seed in seeds:
            table = monthly(unrelated(kind, seed, steps + max(HORIZONS), 2))
            network = evobn.learn(table[:steps], lags=2, threads=1).network
            found = network.forecast(table[:steps], max(HORIZONS), paths=500)
            true = table[steps:].drop(columns="month").to_numpy().ravel()
            held.append(
                ((found["low"] <= true) & (true <= found["high"])).to_numpy().reshape(-1, 2)
            )
        shares = np.mean(held, axis=(0, 2))
        rows.append({"Series": kind} | {f"{step} ahead": shares[step - 1] for step in HORIZONS})
    show(f"What 95% intervals hold, of {2 * len(seeds)} series of {steps} months", rows)


SKEWED = {
    "log-normal": lambda z: np.exp(z / 2),
    "log-normal above 10": lambda z: 10 + 5 * np.exp(0.35 * z),
    "squared": lambda z: 12 + z**2,
}


def ending_on_a_record(skew, seed, steps):
    """A table that ends on the largest of 600 values, and the whole series."""
    x = SKEWED[skew](autoregression(np.random.default_rng(seed), 900, 1, 0.8)[:, 0])
    return pd.DataFrame({"x": x[: 301 + x[300:].argmax()][-steps:]}), x


def records(seeds=SEEDS[:40]):
    rows = []
    for steps in 80, 140, 200:
        above = 0
        for skew, seed in product(SKEWED, seeds):
            table, x = ending_on_a_record(skew, seed, steps)
            found = evobn.learn(table, lags=2, threads=1).network.forecast(table, 30, paths=500)
            above += found["mean"].iloc[-1] > x.mean() + x.std()
        rows.append({"Steps": steps, "A standard deviation too high": above})
    show(f"Forecasts 30 steps after a record, of {len(SKEWED) * len(seeds)}", rows)


def cycle(rng, steps, series, shape=np.sin, height=2):
    """One period of 6 to 40 steps, which each series has to its own degree and at its own phase."""
    angles = 2 * np.pi * np.arange(steps)[:, None] / rng.uniform(6, 40)
    return height * shape(angles + rng.uniform(0, 7, series)) * rng.uniform(0.5, 1.5, series)


def swings(rng, steps, series):
    """The first series swings by its own lags, and all the others follow it."""
    shocks = rng.normal(size=(steps + 100, series))
    leader = lfilter([1], [1, -1.9 * np.cos(2 * np.pi / rng.uniform(6, 40)), 0.9], shocks[:, 0])
    followers = shocks[:, 1:] + 0.5 * np.roll(leader, 1)[:, None]
    return np.column_stack([leader, followers])[100:]


CYCLES = {
    "a sine": cycle,
    "a faint sine": partial(cycle, height=0.7),
    "a peaked wave": partial(cycle, shape=lambda angles: np.exp(2 * np.sin(angles)) / 3),
    "two sines": lambda *given: cycle(*given) + cycle(*given),
}


def cycles(seeds=SEEDS[:50]):
    rows, links = [], [(0, 1, 0.3), (2, 3, 0.3)]
    true = {(f"s{a}", 1, f"s{b}") for a, b, _ in links}
    for kind, make in CYCLES.items():
        false, right = [], 0
        for rng in map(np.random.default_rng, seeds):
            shared = 20 + make(rng, 200, 4)
            false.append(len(links_between(monthly(shared + autoregression(rng, 200, 4)))))
            linked = shared + autoregression(rng, 200, 4, links=links)
            right += len(true & links_between(monthly(linked)))
        counts = {"Tables with a false link": np.count_nonzero(false), "All": sum(false)}
        rows.append({"Cycle": kind, **counts, f"True links, of {2 * len(seeds)}": right})
    show(f"4 series of 200 months that share a cycle, in {len(seeds)} tables", rows)
    tables = (monthly(swings(np.random.default_rng(seed), 200, 4)) for seed in seeds)
    true = {("s0", 1, f"s{follower}") for follower in (1, 2, 3)}
    right = sum(len(true & links_between(table)) for table in tables)
    show(f"Links from a series that swings by itself, of {3 * len(seeds)}", [{"Found": right}])


def seasonal_states(rng, steps, series, kept=0.0, cuts=(0,), height=1.5):
    """Unrelated categories that share a yearly season."""
    wave = height * np.sin(2 * np.pi * np.arange(steps)[:, None] / 12)
    levels = wave + autoregression(rng, steps, series, kept)
    return monthly(np.array(["dry", "wet", "flooded"])[np.searchsorted(cuts, levels)])


def categories(seeds=SEEDS[:30], steps=240):
    rows = []
    for height, kept, cuts in product((1.5, 0), (0, 0.7), [(0,), (-0.7, 0.7)]):
        false, errors = np.zeros(2, int), []
        for seed in seeds:
            table = seasonal_states(np.random.default_rng(seed), steps + 12, 4, kept, cuts, height)
            past, true = table[:steps], table[steps:].set_axis(range(1, 13)).stack()
            false += [len(links_between(past, 1, recipe=name)) for name in ("memetic", "pc")]
            ahead = evobn.learn(past, lags=1, threads=1).network.forecast(past, 12, paths=500)
            came = true[pd.MultiIndex.from_frame(ahead[["step", "variable"]])].to_numpy()
            squares = (ahead["probability"] - (ahead["state"] == came)) ** 2
            errors.append(squares.groupby(ahead["step"]).sum() / 4)
        rows.append(
            {"Season": height, "States": len(cuts) + 1, "Memory": kept}
            | {"Default": false[0], "`pc`": false[1]}
            | {"Brier, 1 ahead": np.mean(errors, axis=0)[0], "1 to 12": np.mean(errors)}
        )
    show(f"4 seasonal categories: false links in {len(seeds)} tables, and forecasts", rows)


if __name__ == "__main__":
    main(false_links, true_links, coverage, records, cycles, categories)
