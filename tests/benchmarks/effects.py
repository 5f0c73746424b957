"""How often the 95% intervals of `effect` cover the truth, on simulated tables and on real ones.

python -m tests.benchmarks.effects [learnt] [given] [bends] [proxies] [harder] [units] [real]

EVOBN_TABLES sets how many tables each row of the output takes.
"""

import os

import numpy as np
import pandas as pd
from scipy.special import expit

import evobn
from tests.benchmarks.harness import main, present, show

TABLES, FIRST_SEED = (
    int(os.environ.get("EVOBN_TABLES", "200")),
    int(os.environ.get("EVOBN_SEED", "1000")),
)
FEW, ROWS, MANY = 200, 600, 100_000
TIERS = [["a", "b"], ["x"], ["m"], ["y"]]
STRENGTHS = {"none": 0, "barely visible": 0.1, "weak": 0.2, "strong": 0.6}
SEEDS = range(FIRST_SEED, FIRST_SEED + TABLES)
BENDS = {
    "line": lambda x: 0.3 * x,
    "U": lambda x: x + 0.1 * x**2,
    "S": lambda x: 0.7 * np.tanh(x),
    "sharp S": lambda x: 0.4 * np.tanh(2 * x),
}
CONFOUNDED = [("a", "x"), ("b", "x"), ("a", "y"), ("b", "y"), ("x", "m"), ("m", "y"), ("x", "y")]


def linear(rng):
    """Each world draws its own coefficients, and gives a way to draw rows, perhaps with x set."""
    k = rng.uniform(0.3, 1, 7) * rng.choice([-1, 1], 7)

    def draw(rng, rows, x=None):
        a, b, *noise = rng.normal(size=(5, rows))
        x = k[0] * a + k[1] * b + noise[0] if x is None else x
        m = k[2] * x + noise[1]
        return {
            "a": a,
            "b": b,
            "x": x,
            "m": m,
            "y": k[3:] @ np.broadcast_arrays(a, b, x, m) + noise[2],
        }

    return draw, (0, 1)


def categorical(rng):
    of_x, of_m = rng.uniform(0.15, 0.85, (3, 2)), rng.uniform(0.1, 0.9, 2)
    of_y = rng.uniform(0.05, 0.95, (3, 2, 2, 2))

    def draw(rng, rows, x=None):
        a, b, shares = rng.integers(3, size=rows), rng.integers(2, size=rows), rng.random((3, rows))
        x = 1 * (shares[0] < of_x[a, b]) if x is None else x
        m = 1 * (shares[1] < of_m[x])
        return {
            "a": np.array(list("pqr"))[a],
            "b": b,
            "x": x,
            "m": m,
            "y": 1 * (shares[2] < of_y[a, b, x, m]),
        }

    return draw, (0, 1)


def curved(rng):
    k = rng.uniform(0.5, 1.2, 4)

    def draw(rng, rows, x=None):
        a, b, *noise = rng.normal(size=(5, rows))
        x = k[0] * np.cos(1.5 * a) + 0.5 * b + noise[0] if x is None else x
        m = np.tanh(x) + 0.5 * noise[1]
        y = k[1] * a**2 + k[2] * np.sin(x) + k[3] * m + 0.3 * b * x + b + noise[2]
        return {"a": a, "b": b, "x": x, "m": m, "y": y}

    return draw, (-0.5, 1.5)


def treated(rng):
    """A category as the cause, with an effect and a spread that vary."""
    k = rng.uniform(0.4, 1, 4)

    def draw(rng, rows, x=None):
        a, b, *noise = rng.normal(size=(4, rows))
        x = 1 * (rng.random(rows) < expit(k[0] * a + k[1] * (b**2 - 1) / 2)) if x is None else x
        m = x + noise[0]
        y = k[2] * x * (1 + a) + a + k[3] * b**2 + m / 2 + (1 + x) * noise[1]
        return {"a": a, "b": b, "x": x, "m": m, "y": y}

    return draw, (0, 1)


def logistic(rng):
    """A category as the outcome."""
    draw_numbers, values = linear(rng)

    def draw(rng, rows, x=None):
        table = draw_numbers(rng, rows, x)
        return table | {"y": 1 * (rng.random(rows) < expit(table["y"]))}

    return draw, values


def plain(draw, rng):
    return pd.DataFrame(draw(rng, ROWS)), {}


def holes(draw, rng):
    """A confounder is missing more often where the outcome is high, and the cause at random."""
    table = pd.DataFrame(draw(rng, ROWS))
    table["a"] = table.a.mask(
        rng.random(ROWS) < expit(1.2 * (table.y - table.y.mean()) / table.y.std() - 1)
    )
    return table.assign(x=table.x.mask(rng.random(ROWS) < 0.1)), {}


def chained_holes(draw, rng):
    """The cause is missing more often where the outcome is high, and the outcome has holes too."""
    table = pd.DataFrame(draw(rng, ROWS))
    high = (table.y - table.y.mean()) / table.y.std()
    table["x"] = table.x.mask(rng.random(ROWS) < expit(1.2 * high - 1))
    return table.assign(y=table.y.mask(rng.random(ROWS) < 0.15)), {}


def survey(draw, rng):
    """Rows with a high outcome are sampled three times as often."""
    table = pd.DataFrame(draw(rng, 3 * ROWS // 2))
    table["w"] = np.where(table.y > 0.5, 1, 3)
    return table[rng.random(len(table)) < 1 / table.w], {"sampling_weights": "w"}


def experiments(draw, rng):
    """A third of the rows set the cause, and a third the outcome."""
    parts = [
        pd.DataFrame(draw(rng, ROWS // 3, x)) for x in (None, rng.integers(2, size=ROWS // 3), None)
    ]
    parts[2]["y"] = rng.permutation(parts[2].y)
    table = pd.concat(
        [own.assign(set=name) for own, name in zip(parts, ["", "x", "y"], strict=True)]
    )
    return table, {"interventions": "set"}


def trial(world, design, seed):
    """An effect that is estimated on the true graph, and the true one."""
    rng = np.random.default_rng(seed)
    draw, values = world(rng)
    first, second = (np.mean(draw(np.random.default_rng(0), MANY, x)["y"]) for x in values)
    table, options = design(draw, rng)
    return evobn.effect(CONFOUNDED, table, "x", "y", values, **options), second - first


def small(kind, strength, seed):
    """A table of `FEW` rows, its true graph, two values of x, and the effect on y.

    `a` confounds, by anything from nothing to much. `b` bears on y alone, or as an instrument on x.
    """
    rng = np.random.default_rng(seed)
    (on_x, on_y), slope = rng.uniform(-0.8, 0.8, 2), strength * rng.choice([-1, 1])
    of_b = (1, 0) if kind == "instrument" else (0, 0.5)

    def draw(rng, rows, x=None):
        a, b, *noise = rng.normal(size=(5, rows))
        if x is None:
            x = on_x * a + of_b[0] * b + noise[0]
            x = 1 * (x > 0) if kind == "yes or no" else x
        m = (slope if kind == "mediated" else 0.5) * x + noise[1]
        push = {"mediated": m, "bent": slope * (x + x**2 / 2), "yes or no": 2 * slope * x}
        y = (
            push.get(kind, slope * x)
            + on_y * a
            + of_b[1] * b
            + noise[2] / (1 + (kind == "mediated"))
        )
        return {"a": a, "b": b, "x": x, "m": m, "y": 1 * (y > 0) if kind == "yes or no" else y}

    values = (0.5, 1.5) if kind == "bent" else (0, 1)
    first, second = (np.mean(draw(np.random.default_rng(0), MANY, x)["y"]) for x in values)
    graph = [("a", "x"), ("a", "y"), ("b", "x" if of_b[0] else "y"), ("x", "m")]
    graph.append(("m" if kind == "mediated" else "x", "y"))
    return pd.DataFrame(draw(rng, FEW)), graph, values, second - first


def bend(shape, seed):
    """The effect between the quartiles, and the true one, where a bend is hard to see."""
    x, noise = np.random.default_rng(seed).normal(size=(2, FEW))
    table = pd.DataFrame({"x": x, "y": BENDS[shape](x) + noise})
    found = evobn.effect([("x", "y")], table, "x", "y")
    return found, BENDS[shape](found.values[1]) - BENDS[shape](found.values[0])


def proxy(count, seed):
    """Confounders that share a factor, a cause close to their mean, and an effect of 0.5.

    `z` tells of the factor too, and confounds nothing.
    """
    shared, z, *noise = np.random.default_rng(seed).normal(size=(4 + count, FEW))
    table = pd.DataFrame({f"c{k}": shared + 0.7 * noise[k] for k in range(count)})
    mean = table.mean(axis=1)
    x = mean + 0.4 * noise[-1]
    return table.assign(z=shared + z, x=x, y=0.5 * x + 2 * mean + noise[-2])


def firms(seed):
    """150 firms over 12 years, whose ads and sales share each firm's level."""
    rng = np.random.default_rng(seed)
    level, (ads, sales) = rng.normal(size=150).repeat(12), rng.normal(size=(2, 1800))
    columns = {"ads": level + ads, "sales": level + sales}
    return pd.DataFrame(
        {"firm": np.arange(150).repeat(12), "year": np.tile(range(12), 150), **columns}
    )


def habits(seed):
    """150 people over 10 steps. Each has a level, and keeps half of the last step's deviation."""
    rng, y = np.random.default_rng(seed), np.zeros((150, 30))
    for step in range(1, 30):
        y[:, step] = 0.5 * y[:, step - 1] + rng.normal(size=150)
    y = y[:, 20:] + rng.normal(size=(150, 1))
    return pd.DataFrame({"person": np.arange(150).repeat(10), "y": y.ravel()})


def seasons(seed):
    """Ten years of two monthly series that share only a trend and a season."""
    rng, month = np.random.default_rng(seed), np.arange(120)
    shared = 0.04 * month + 1.5 * np.sin(month * np.pi / 6)
    table = shared[:, None] * rng.uniform(0.5, 1.5, 2) + rng.normal(size=(120, 2))
    return pd.DataFrame(table, pd.date_range("2000", periods=120, freq="MS"), ["a", "b"])


def visits(seed):
    """A trial of 20 people at 20 visits, with no effect."""
    rng, person = np.random.default_rng(seed), np.arange(20).repeat(20)
    pain = rng.normal(size=20)[person] + rng.normal(size=400)
    return pd.DataFrame({"person": person, "arm": person % 2, "pain": pain})


def observational():
    """LaLonde's treated men with the survey's controls, and NHEFS, each with its tiers."""
    from causaldata import cps_mixtape, nhefs_complete, nsw_mixtape

    trial, survey, smokers = (
        own.load_pandas().data for own in (nsw_mixtape, cps_mixtape, nhefs_complete)
    )
    men = pd.concat([trial[trial.treat == 1], survey]).drop(columns="data_id")
    earlier = [
        "sex",
        "race",
        "age",
        "education",
        "smokeintensity",
        "smokeyrs",
        "exercise",
        "active",
        "wt71",
    ]
    wages = [list(men.columns.drop(["treat", "re78"])), ["treat"], ["re78"]]
    return {
        "trial": (trial.drop(columns="data_id"), wages),
        "survey": (men, wages),
        "NHEFS": (smokers[[*earlier, "qsmk", "wt82_71"]], [earlier, ["qsmk"], ["wt82_71"]]),
    }


def series(seed):
    """Two autocorrelated series, of which z also drives x. The effect takes two steps."""
    rng, (z, x, y) = np.random.default_rng(seed), np.zeros((3, ROWS))
    for t, noise in enumerate(rng.normal(size=(ROWS - 1, 3)), start=1):
        z[t] = 0.8 * z[t - 1] + noise[0]
        x[t] = 0.5 * x[t - 1] + 0.6 * z[t] + noise[1]
        y[t] = 0.4 * y[t - 1] + 0.5 * x[t - 1] - 0.7 * z[t - 1] + noise[2]
    graph = [("z", "x"), ("x_lag1", "y"), ("z_lag1", "y"), *((f"{v}_lag1", v) for v in "xyz")]
    table = pd.DataFrame({"z": z, "x": x, "y": y})
    return evobn.effect(graph, table, "x_lag2", "y", (0, 1), lags=2), 0.5 * (0.5 + 0.4)


def holds(found, truth):
    return found.low <= truth <= found.high


def summary(name, trials):
    found = np.array([(own.low, own.estimate, own.high, truth) for own, truth in trials])
    low, estimate, high, truth = found.T
    return {
        "tables": name,
        "covered": f"{np.mean((low <= truth) & (truth <= high)):.1%}",
        "mean error": float(np.mean(estimate - truth)),
        "median width": float(np.median(high - low)),
    }


def _rows(cases):
    return [
        summary(f"{world.__name__}, {design.__name__}", [trial(world, design, s) for s in SEEDS])
        for world, design in cases
    ]


def given():
    worlds = linear, categorical, curved, treated, logistic
    show(f"The true graph, {TABLES} tables each", _rows((world, plain) for world in worlds))


def bends():
    rows = [summary(shape, [bend(shape, seed) for seed in SEEDS]) for shape in BENDS]
    show(f"Slight bends, {TABLES} tables of {FEW} rows each", rows)


def proxies():
    rows = []
    for count in 3, 6:
        names = [f"c{k}" for k in range(count)]
        for how, tiers in {
            "in an earlier tier": [[*names, "z"], ["x"], ["y"]],
            "in the cause's tier": [["z"], [*names, "x"], ["y"]],
            "without tiers": (),
        }.items():
            results = (evobn.learn(proxy(count, seed), tiers=tiers, threads=1) for seed in SEEDS)
            trials = [(evobn.effect(result, None, "x", "y", (0, 1)), 0.5) for result in results]
            rows.append(summary(f"{count} confounders, {how}", trials))
    show(f"A cause that stands in for its confounders, {TABLES} tables of {FEW} rows each", rows)


def _learnt(kind, strength, seed):
    table, graph, values, truth = small(kind, strength, seed)
    results = evobn.learn(table, tiers=TIERS, threads=1), evobn.learn(table, threads=1)
    ordered, free, ideal = (evobn.effect(own, table, "x", "y", values) for own in (*results, graph))
    return {
        "with tiers": holds(ordered, truth),
        "without": holds(free, truth),
        "wrong way round, without": holds(evobn.effect(results[1], None, "y", "x"), 0),
        "true graph": holds(ideal, truth),
        "width": ordered.high - ordered.low,
        "true width": ideal.high - ideal.low,
    }


def learnt():
    cells = [(kind, name) for kind in ("direct", "mediated") for name in STRENGTHS]
    cells += [("yes or no", "weak"), ("bent", "barely visible"), ("instrument", "weak")]
    means = pd.DataFrame(
        {
            f"{kind}, {name}": pd.DataFrame(
                _learnt(kind, STRENGTHS[name], [place, seed]) for seed in SEEDS
            ).mean()
            for place, (kind, name) in enumerate(cells)
        }
    ).T
    means.loc["all"] = means.mean()
    ratios = means.pop("width") / means.pop("true width")
    rows = means.map("{:.1%}".format).assign(**{"width with tiers": ratios})
    title = f"Coverage from learnt graphs, {TABLES} tables of {FEW} rows each"
    show(title, rows.reset_index(names="effect").to_dict("records"))


def harder():
    designs = holes, chained_holes, survey, experiments
    cases = [(w, design) for design in designs for w in (linear, categorical)]
    lagged = summary("series", map(series, SEEDS))
    show(f"Holes, weights, experiments and lags, {TABLES} tables each", [*_rows(cases), lagged])


def units():
    def of(table, cause, outcome, **options):
        return evobn.effect(evobn.learn(table, threads=1, **options), None, cause, outcome, (0, 1))

    firm = {"unit": "firm", "tiers": [["ads"], ["sales"]]}
    trials = {
        "firms": lambda seed: of(firms(seed), "ads", "sales", **firm, drop=["year"]),
        "firms, with a lag": lambda seed: of(
            firms(seed), "ads", "sales", **firm, time="year", lags=1
        ),
        "seasons": lambda seed: of(seasons(seed), "a", "b", lags=1, tiers=[["a"], ["b"]]),
        "visits": lambda seed: of(
            visits(seed), "arm", "pain", unit="person", tiers=[["arm"], ["pain"]]
        ),
    }
    rows = [summary(name, [(own(seed), 0) for seed in SEEDS]) for name, own in trials.items()]
    past = [("y_lag1", "y")], "y_lag1", "y", (0, 1)
    kept = (evobn.effect(past[0], habits(s), *past[1:], lags=1, unit="person") for s in SEEDS)
    rows.append(summary("habits, with an effect of 0.5", [(found, 0.5) for found in kept]))
    show(f"Rows that belong together, {TABLES} tables each", rows)


def real():
    rows = []
    for name, (table, tiers) in observational().items() if present("causaldata") else ():
        for known in tiers, ():
            result, among = (
                evobn.learn(table, tiers=known),
                "treated" if name == "survey" else "all",
            )
            found = evobn.effect(result, None, *tiers[1], *tiers[2], among=among)
            figures = {key: getattr(found, key) for key in ("estimate", "low", "high")}
            rows.append({"table": name, "tiers": bool(known), **figures})
    show("Real tables", rows)


if __name__ == "__main__":
    main(learnt, given, bends, proxies, harder, units, real)
