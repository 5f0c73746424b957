"""Links among series, against PCMCI+: `python -m tests.benchmarks.time_series`."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import evobn
from tests.benchmarks.experiments import arcs_of
from tests.benchmarks.harness import main, present, show, timed

SEEDS = range(100, 110)
BURN_IN = 200
ARROWHEAD = 2


def simulated(seed, series=20, steps=500, lags=2):
    """Stable linear series and their links, as (from, lag, to), much as in Runge's tests of PCMCI+.

    Each depends on its own last value. There are 1.5 other links a series, 30% within a step.
    """
    rng = np.random.default_rng(seed)
    while True:
        slopes = np.zeros((lags + 1, series, series))
        slopes[1] = np.diag(rng.uniform(0.5, 0.9, series))
        while np.count_nonzero(slopes) < 2.5 * series:
            lag = 0 if rng.random() < 0.3 else rng.integers(1, lags + 1)
            ends = rng.choice(series, 2, replace=False)
            parent, child = ends if lag else sorted(ends)
            slopes[lag, child, parent] = rng.uniform(0.1, 0.5) * rng.choice([-1, 1])
        within = np.linalg.inv(np.eye(series) - slopes[0])
        reduced = within @ np.hstack(slopes[1:])
        companion = np.vstack([reduced, np.eye(series * (lags - 1), series * lags)])
        if abs(np.linalg.eigvals(companion)).max() < 0.98:
            break
    values = rng.normal(size=(BURN_IN + steps, series)) * rng.uniform(0.5, 2, series) @ within.T
    for step in range(lags, len(values)):
        values[step] += reduced @ values[step - lags : step][::-1].ravel()
    names = [f"v{number}" for number in rng.permutation(series)]
    links = {(names[a], lag, names[b]) for lag, b, a in np.argwhere(slopes).tolist()}
    return pd.DataFrame(values[BURN_IN:], columns=names).sort_index(axis=1), links


def by_evobn(table, recipe="memetic"):
    """The links, with one of open direction given both ways."""
    result = evobn.learn(table, recipe, lags=2)
    links = set(result.tables["links"].itertuples(index=False, name=None))
    return links | {(b, 0, a) for a, b in result.reversible}


def by_andrey(table, alpha):
    import andrey

    with warnings.catch_warnings(action="ignore"):
        found, names = andrey.pcmciplus(table, tau_max=2, pc_alpha=alpha).structure, table.columns
    links = {(a, 0, b) for a, b in arcs_of(found.lag(0), names)}
    for lag in 1, 2:
        heads = np.argwhere(found.lag(lag).to_numpy() == ARROWHEAD)
        links |= {(names[a], lag, names[b]) for b, a in heads}
    return links


def by_tigramite(table, alpha):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    search, names = PCMCI(DataFrame(table.to_numpy()), ParCorr()), table.columns
    marks = search.run_pcmciplus(tau_max=2, pc_alpha=alpha)["graph"]
    leaving = np.argwhere(np.isin(marks, ["-->", "o-o", "x-x"])).tolist()
    return {(names[a], lag, names[b]) for a, b, lag in leaving}


def joined(links):
    """Without the directions within a step."""
    return {(a, lag, b) if lag else frozenset((a, b)) for a, lag, b in links}


def links():
    learners = {"evobn": by_evobn, "evobn, `pc`": lambda table: by_evobn(table, "pc")}
    if present("tigramite"):
        learners["Tigramite's PCMCI+, level 0.01"] = partial(by_tigramite, alpha=0.01)
    if present("andrey"):
        for alpha in 0.05, 0.01, 0.001:
            learners[f"andrey's PCMCI+, level {alpha}"] = partial(by_andrey, alpha=alpha)
    rows = []
    for name, learner in learners.items():
        learner(simulated(0, 5)[0])
        for seed in SEEDS:
            table, true = simulated(seed)
            found, seconds = timed(learner, table)
            false, missed = len(joined(found) - joined(true)), len(joined(true) - joined(found))
            wrong = len(joined(found ^ true))
            counts = {"False": false, "Missed": missed, "Turned or open": wrong - false - missed}
            rows.append({"Learner": name, **counts, "Wrong links": wrong, "Seconds": seconds})
    means = pd.DataFrame(rows).groupby("Learner", sort=False).mean().reset_index()
    show("20 series, 500 steps, 2 lags, 50 links: means of ten tables", means.to_dict("records"))


if __name__ == "__main__":
    main(links)
