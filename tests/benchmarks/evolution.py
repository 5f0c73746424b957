"""What evolution adds: large networks, each operator left out, the proven optimum, and BOSS."""

import numpy as np
import pandas as pd
from scipy import stats

import evobn
from tests.benchmarks.accuracy import NETWORKS, judged
from tests.benchmarks.harness import main, show, timed
from tests.benchmarks.peers import as_peers_read_it, learnt_by
from tests.support import standard_network

LARGE = {"andes": 5000, "link": 5000, "diabetes": 2000}
SEEDS = (31, 32, 33)
"""No default was chosen on these samples."""
FOR_BOSS = NETWORKS[:7]


def large_samples(seeds=SEEDS):
    for name, rows in LARGE.items():
        truth = standard_network(name)
        yield name, truth, [evobn.prepare(truth.sample(rows, seed=seed)) for seed in seeds]


def summits():
    """The yardstick is `hill-climb` started from the true graph."""
    rows = []
    for name, truth, tables in large_samples():
        runs = []
        for table in tables:
            helped = evobn.learn(table, "hill-climb", start=truth.graph)
            result, seconds = timed(evobn.learn, table)
            errors = (evobn.distance(one, truth).cpdag for one in (result, helped))
            runs.append((result.score - helped.score, seconds, *errors))
        labels = ("above the yardstick", "s", "CPDAG errors", "the yardstick's")
        rows.append(
            {"network": name, **dict(zip(labels, np.mean(runs, axis=0).tolist(), strict=True))}
        )
        rows[-1]["each sample"] = ", ".join(f"{gap:+,.1f}" for gap, *_ in runs)
    show("The default against a climb from the true graph", rows)


def ablation(seeds=SEEDS):
    """Each variant has the time that the default took on the same sample, and no other limit."""
    default, rows = evobn.recipe(), []
    variants = {
        name: default.replace(
            vary=[step for step in default.vary if step.name != name], stop=evobn.Stop()
        )
        for name in ("partition-crossover", "region-mutation")
    }
    losses = {name: [] for name in variants}
    for network, _, tables in large_samples(seeds):
        for table in tables:
            whole, seconds = timed(evobn.learn, table)
            for name, recipe in variants.items():
                losses[name].append(evobn.learn(table, recipe, seconds=seconds).score - whole.score)
        latest = {name: own[-len(tables) :] for name, own in losses.items()}
        rows.append(
            {"network": network}
            | {
                f"without {name}": ", ".join(f"{x:+,.1f}" for x in own)
                for name, own in latest.items()
            }
        )
    p_values = {
        name: stats.wilcoxon(np.round(own, 3), alternative="less").pvalue
        for name, own in losses.items()
    }
    rows.append(
        {"network": "Wilcoxon's p, one-sided"}
        | {f"without {name}": float(p) for name, p in p_values.items()}
    )
    show("Change in score without an operator, at equal time", rows)


def optimum():
    """Connected parts of 10 to 20 variables of the ten networks, at 200 to 5,000 rows."""
    import networkx as nx

    gaps = []
    for seed in range(100, 150):
        rng, truth = np.random.default_rng(seed), standard_network(NETWORKS[seed % 10])
        joined = truth.graph.to_undirected()
        root = rng.choice(sorted(max(nx.connected_components(joined), key=len)))
        columns = list(nx.bfs_tree(joined, root))[: 10 + seed % 11]
        table = evobn.prepare(truth.sample(int(rng.choice([200, 1000, 5000])), seed=seed)[columns])
        gaps.append(evobn.learn(table, "exact").score - evobn.learn(table).score)
    show(
        "The default against `exact`",
        [
            {
                "samples": 50,
                "at the optimum": int(np.sum(np.array(gaps) < 1e-4)),
                "largest gap": max(gaps),
            }
        ],
    )

    child = standard_network("child").sample(5000, seed=SEEDS[0])
    numbers = np.random.default_rng(0).normal(size=(5000, 20)).cumsum(axis=1)
    cases = [
        ("child", child, "sparse"),
        ("child", child, "bic"),
        ("20 measurements", numbers, "gaussian-bic"),
    ]
    rows = [
        {"table": name, "score": score, "s": timed(evobn.learn, table, "exact", score=score)[1]}
        for name, table, score in cases
    ]
    show("`exact` on 5,000 rows", rows)


def width():
    """Each variable is a noisy copy of an earlier one."""
    rows = []
    for size in (750, 1500, 3000):
        rng = np.random.default_rng(SEEDS[0])
        cells, sources = rng.integers(3, size=(size, 1000)), rng.integers(np.arange(1, size))
        for child, parent in enumerate(sources, 1):
            cells[child] = np.where(rng.random(1000) < 0.7, cells[parent], cells[child])
        result, seconds = timed(evobn.learn, pd.DataFrame(cells.T))
        errors = evobn.distance(result, [(int(a), b) for b, a in enumerate(sources, 1)]).cpdag
        rows.append({"variables": size, "s": seconds, "CPDAG errors": errors})
    show("Wide tables of 1,000 rows", rows)


def peers():
    records = []
    for name in NETWORKS:
        truth = standard_network(name)
        for seed in SEEDS:
            training = truth.sample(5000, seed=seed)
            table = as_peers_read_it(training).sample(frac=1, axis=1, random_state=seed)
            arcs = {"evobn": evobn.learn(table).arcs}
            if tabu := learnt_by("bnlearn tabu", table):
                arcs["bnlearn tabu"] = tabu[0]
            for label, own in arcs.items():
                records.append((name, label, *judged(own, truth, training)))
            if name in FOR_BOSS and (boss := learnt_by("andrey BOSS", table)):
                records.append((name, "BOSS", evobn.distance(boss[0], truth).cpdag, np.nan))
    found = pd.DataFrame(records, columns=["network", "learner", "errors", "loss"])
    errors = found.pivot_table("errors", "network", "learner", sort=False)
    totals = {"all": errors.sum(), "the first seven": errors.loc[FOR_BOSS].sum()}
    totals["held-out loss"] = found.groupby("learner")["loss"].mean()
    table = pd.concat([errors, pd.DataFrame(totals).T]).rename_axis("network")
    show(
        "CPDAG errors at 5,000 rows, means of three samples", table.reset_index().to_dict("records")
    )


if __name__ == "__main__":
    for warming in ("memetic", "hill-climb", "exact"):
        evobn.learn(evobn.demo_network().sample(100), warming)
    main(summits, ablation, optimum, width, peers)
