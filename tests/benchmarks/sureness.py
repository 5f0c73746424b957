"""How far the probabilities can be trusted: `python -m tests.benchmarks.sureness [SECTION]`."""

import json
import os
import time
from collections import defaultdict
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pandas as pd

import evobn
from evobn.clock import Clock
from evobn.graphs.named import matrix_of
from tests.benchmarks.harness import bnlearn_arcs, main, present, show, timed_command
from tests.benchmarks.likeness import MOST_ROWS, TABLES, real
from tests.exact_posterior import exact_arcs
from tests.support import DATA, run_r, standard_network

SEED = int(os.environ.get("EVOBN_SEED", 101))
"""The defaults were chosen on seeds below 100."""
NETWORKS, ROWS = ("asia", "sachs", "child", "insurance", "alarm", "hailfinder"), (300, 2000)


def spent(function, *arguments, **options):
    """A function's value, and its seconds of processor time."""
    began = time.process_time()
    return function(*arguments, **options), time.process_time() - began


def compelled(result):
    return [arc for arc in result.arcs if arc not in result.reversible]


def shares(result, names, column="arc"):
    matrix = result.probabilities.pivot(index="from", columns="to", values=column)
    return matrix.reindex(index=names, columns=names).fillna(0).to_numpy()


def drawn(name, rows):
    table = standard_network(name).sample(rows, seed=SEED)
    return table.sample(frac=1, axis=1, random_state=SEED)


def against_time(name, arcs):
    """How many of the arcs join two tiers, and how many of those point backwards."""
    tiers = json.loads((DATA / "real/time-order.json").read_text()).get(name, ())
    place = {column: place for place, tier in enumerate(tiers) for column in tier}
    steps = [place[b] - place[a] for a, b in arcs if a in place and b in place]
    return np.count_nonzero(steps), sum(step < 0 for step in steps)


def recurrence(vouchers, tables=TABLES):
    """What each way of vouching claims on one half of each table, against the other half."""
    counts = defaultdict(lambda: np.zeros(5, int))
    for name in tables:
        table = real(name, MOST_ROWS, SEED)
        halves = table.iloc[: len(table) // 2], table.iloc[len(table) // 2 :]
        results = [evobn.learn(half, threads=1) for half in halves]
        for half, own, other in zip(halves, results, results[::-1], strict=True):
            for label, vouch in vouchers.items():
                claims, there = vouch(own, half), set(compelled(other))
                recurring = sum(arc in there for arc in claims)
                turned = sum(arc[::-1] in there for arc in claims)
                found = len(claims), recurring, turned, *against_time(name, claims)
                counts[label] += found
                if name != "buildings.txt":  # whose dense graph has a third of all the arcs
                    counts[f"{label}, without buildings"] += found
    columns = "Claims", "Recur", "Turned", "Across tiers", "Against time"
    rows = [{"": label, **dict(zip(columns, own, strict=True))} for label, own in counts.items()]
    show("Directions on one half of each real table, against the other half", rows)


def halves():
    recurrence({"best graph": lambda own, _: compelled(own), "firm": lambda own, _: own.firm})


def bootstrap_halves():
    options = {"replicates": 12, "workers": 0, "threads": 1}
    recurrence({"12 replicates": lambda _, half: evobn.bootstrap(half, **options).firm})


def whole_tables():
    counts = np.zeros((2, 2), int)
    for name in json.loads((DATA / "real/time-order.json").read_text()):
        result = evobn.learn(real(name, MOST_ROWS, SEED), threads=1)
        counts += against_time(name, compelled(result)), against_time(name, result.firm)
    rows = pd.DataFrame(counts, ["best graph", "firm"], ["Across tiers", "Against time"])
    show("Directions on the whole tables", rows.reset_index(names="").to_dict("records"))


def known(peer=None, networks=NETWORKS):
    """Directions, Brier scores and calibration on known networks."""
    rows, pairs = [], []
    evobn.learn(drawn("asia", 100)).weigh()
    for name, length in ((name, length) for name in networks for length in ROWS):
        table, truth = drawn(name, length), set(standard_network(name).graph.edges)
        names, upper = list(table), np.triu_indices(table.shape[1], 1)
        is_edge = (matrix_of(truth, names) + matrix_of(truth, names).T)[upper]
        result, searching = spent(evobn.learn, table, threads=1)
        firm, sampling = spent(getattr, result, "firm")
        joined = shares(result, names, "joined")[upper]
        pairs.append(pd.DataFrame({"joined": joined, "true": is_edge}))
        row = {"Network": name, "Rows": length, "Compelled": len(compelled(result))}
        row |= {"right": len(truth & set(compelled(result))), "Firm": len(firm)}
        row |= {"firm and right": len(truth & set(firm)), "Brier": ((joined - is_edge) ** 2).sum()}
        rows.append(row | {"Seconds": searching + sampling})
        if peer:
            strengths, seconds = peer(table)
            rows[-1] |= {"bnlearn": ((strengths[upper] - is_edge) ** 2).sum(), "its s": seconds}
    totals = pd.DataFrame(rows).iloc[:, 2:].sum().to_dict()
    show("Known networks", [*rows, {"Network": "all", **totals}])
    return pd.concat(pairs)


def calibration():
    from evobn.drawing.picture import ShownFigure

    pairs = known()
    bins = pd.cut(pairs["joined"], [0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1], include_lowest=True)
    found = pairs.groupby(bins, observed=True).agg(
        joined=("joined", "mean"), true=("true", "mean"), pairs=("true", "size")
    )
    show("Calibration of joined", found.to_dict("records"))
    axes = ShownFigure((4, 4), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(found["joined"], found["true"], "o-")
    axes.set(xlabel="joined", ylabel="share of the pairs that are edges")
    axes.figure.savefig("calibration.png")


def boot_strength(table):
    seconds, *lines = run_r(
        """set.seed(1); took <- system.time(s <- boot.strength(d, R = 200, algorithm = "tabu"))
        cat(took[1], "\\n")
        cat(paste(match(s$from, names(d)), match(s$to, names(d)), s$strength), sep = "\\n")""",
        d=table.loc[:, table.nunique() > 1],
    ).splitlines()
    varying, strengths = np.flatnonzero(table.nunique() > 1), np.zeros((table.shape[1],) * 2)
    for a, b, strength in map(str.split, lines):
        strengths[varying[int(a) - 1], varying[int(b) - 1]] = float(strength)
    return strengths, float(seconds)


def brier():
    if present("bnlearn"):
        known(boot_strength, NETWORKS[:-1])


def exact():
    rows = []
    for name, width, length in ("asia", 8, 1000), ("sachs", 11, 300), ("child", 12, 500):
        table = drawn(name, length).iloc[:, :width]
        result, seconds = spent(evobn.learn, table, "mcmc", score="bdeu", threads=1, seed=SEED)
        error = np.abs(shares(result, list(table)) - exact_arcs(table, "bdeu")).max()
        rows.append({"Network": name, "Variables": width, "Error": error, "Seconds": seconds})
    show("The largest error in the probability of an arc", rows)


@patch.object(Clock, "now", lambda _: time.process_time())
def two_seeds(limits=(("insurance", 2), ("hailfinder", 2))):
    """The limits are in processor time, so that a busy machine gives the same figures."""
    whole = evobn.recipe("mcmc", generations=10**6)
    plain = whole.set("vary.sweeps.moves", whole.vary[-1].moves[:-1])
    options, rows = {"score": "bdeu", "max_parents": 3, "threads": 1}, []
    evobn.learn(drawn("asia", 100), "mcmc-quick")
    for name, seconds in limits:
        table = drawn(name, 1000)
        for label, recipe in ("with", whole), ("without", plain):
            runs = [
                spent(evobn.learn, table, recipe, seed=SEED + seed, time_limit=seconds, **options)
                for seed in range(2 if seconds > 2 else 3)
            ]
            arcs = [shares(result, list(table)) for result, _ in runs]
            gaps = [np.abs(a - b).max() for a, b in combinations(arcs, 2)]
            row = {"Network": name, "Crossover": label, "Median": np.median(gaps)}
            rows.append(row | {"Largest": max(gaps), "Processor s": runs[0][1]})
    show("The largest difference between two seeds in the probability of an arc", rows)


def andes():
    two_seeds([("andes", 30)])


def classes():
    rows = []
    for name in "child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts", "water":
        for length in 500, 5000:
            table, truth = drawn(name, length), standard_network(name)
            found = {
                "best graph": evobn.learn(table, threads=1),
                "central-class": evobn.learn(table, solution="central-class", threads=1),
                "mcmc": evobn.learn(table, "mcmc", generations=40, threads=1),
            }
            if present("bnlearn"):
                found["tabu"] = bnlearn_arcs("tabu(d)", table.loc[:, table.nunique() > 1])[0]
            errors = {label: evobn.distance(own, truth).cpdag for label, own in found.items()}
            rows.append({"Rows": length, **errors})
    show(
        "CPDAG errors", pd.DataFrame(rows).groupby("Rows", as_index=False).sum().to_dict("records")
    )


def command():
    """Run it with the last release installed too, for the ratio."""
    samples = [f"samples/{name}-5000.csv.gz" for name in ("alarm", "hepar2", "andes", "link")]
    rows = [
        {"Table": name, "Seconds": timed_command("learn", DATA / name)[0]}
        for name in ("real/pima.txt", "real/student.txt", *samples)
    ]
    show("The whole command", rows)


if __name__ == "__main__":
    main(
        halves,
        bootstrap_halves,
        whole_tables,
        calibration,
        brier,
        exact,
        two_seeds,
        andes,
        classes,
        command,
    )
