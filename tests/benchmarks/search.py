"""Searches under BIC, beside the peers: how good, and how soon."""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import evobn
from evobn.data.preparing.codes import decode
from tests.benchmarks.harness import main, show, timed, timed_command
from tests.benchmarks.peers import as_peers_read_it, learnt_by
from tests.support import DATA, standard_network

BEST_KNOWN = {
    "child-5000": -62132.4,
    "insurance-5000": -67714.3,
    "alarm-5000": -53687.9,
    "hepar2-5000": -163366.1,
    "nltcs.train": -98402.5,
    "jester.train": -488885.2,
    "andes-5000": -468658.3,
    "link-5000": -1109318.0,
}


def public_samples(*names):
    """The public samples that are at hand, as frames of categoricals."""
    for name in names:
        if path := next(DATA.glob(f"*/{name}.csv.gz"), None):
            yield name, decode(evobn.prepare(path))
        else:
            print(f"Skipping {name}, which is not in the folder that EVOBN_DATA names.\n")


def drawn(name, rows, seed=11):
    return as_peers_read_it(standard_network(name).sample(rows, seed=seed))


def random_network(size, states, seed=0):
    """Each variable has up to three parents, or one if it has many states."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(2, states + 1, size)
    parents = [rng.permutation(v)[: 1 if states > 10 else rng.integers(4)] for v in range(size)]
    variables = [
        evobn.Variable(f"v{v}", tuple(f"s{s}" for s in range(k))) for v, k in enumerate(counts)
    ]
    tables = [
        rng.dirichlet([0.3] * k, counts[own].prod()) for k, own in zip(counts, parents, strict=True)
    ]
    return evobn.Network(tuple(variables), evobn.Dag(tuple(parents)), tuple(tables))


def peer_score(peer, table, patience=60):
    found = learnt_by(peer, table, patience)
    return found and (evobn.score(found[0], table, "bic"), found[1])


def best_known():
    rows = []
    for name, table in public_samples(*list(BEST_KNOWN)[:5]):
        runs = [timed(evobn.learn, table, score="bic", seed=seed) for seed in range(10)]
        seconds = median(seconds for _, seconds in runs)
        hits = sum(result.score > BEST_KNOWN[name] - 0.1 for result, _ in runs)
        row = {"sample": name, "seeds at the best known": f"{hits} of 10", "evobn s": seconds}
        for peer in ("bnlearn restarts", "pgmpy"):
            if found := peer_score(peer, table):
                row[f"{peer}: BIC short by"] = BEST_KNOWN[name] - found[0]
                row[f"{peer}: times slower"] = found[1] / seconds
        rows.append(row)
    show("The best known BIC, by the recipe's own stop rule", rows)


def large():
    rows = []
    for name, table in public_samples(*list(BEST_KNOWN)[5:]):
        result, seconds = timed(evobn.learn, table, score="bic")
        above = result.score - BEST_KNOWN[name]
        rows.append(
            {"sample": name, "BIC": result.score, "above the best known": above, "s": seconds}
        )
    show("Large samples, by the recipe's own stop rule", rows)


def race(name, table, patience=60):
    """Our final BIC beside the peers', and how much sooner we first pass each of theirs."""
    result, seconds = timed(evobn.learn, table, score="bic")
    row = {"sample": name, "size": "{1} × {0:,}".format(*table.shape), "evobn s": seconds}
    for peer in ("bnlearn tabu", "pyAgrum"):
        if found := peer_score(peer, table, patience):
            passed = result.history.seconds[result.history.best >= found[0] - 1e-3].min()
            row |= {f"{peer} s": found[1], f"{peer}: BIC below ours": result.score - found[0]}
            row[f"{peer}: passed, times sooner"] = found[1] / passed
        else:
            row[f"{peer} s"] = "unfinished"
    return row


def races():
    samples = public_samples("alarm-5000", "hepar2-5000", "jester.train", "andes-5000", "link-5000")
    rows = [race(name, as_peers_read_it(table), patience=200) for name, table in samples]
    show("Races on the public samples", rows)


def untuned():
    sizes = [
        ("mildew", 5000),
        ("munin1", 5000),
        ("pigs", 2000),
        ("diabetes", 2000),
        ("munin", 1000),
    ]
    sizes += [("win95pts", 100), ("hailfinder", 100_000), ("alarm", 1_000_000)]
    rows = [race(name, drawn(name, rows)) for name, rows in sizes]
    for size, states, length in [(60, 4, 10_000), (50, 100, 20_000), (500, 3, 200)]:
        table = as_peers_read_it(random_network(size, states).sample(length))
        rows.append(race(f"random, 2 to {states} states", table))
    show("Races on networks that the search was not tuned to", rows)


def threads():
    rows = []
    for name, table in public_samples("andes-5000", "link-5000"):
        runs = [timed(evobn.learn, table, score="bic", threads=n) for n in (1, 2) * 3]
        one, two = (sorted(runs[at::2], key=lambda run: run[1])[1] for at in (0, 1))
        same = one[0].arcs == two[0].arcs
        rows.append({"sample": name, "1 thread s": one[1], "2 threads s": two[1]})
        rows[-1] |= {"ratio": one[1] / two[1], "same graph": same}
    show("Threads, median of three runs", rows)


def time_limits():
    rows = []
    for name, table in public_samples("andes-5000", "link-5000"):
        for recipe in ("memetic", "ga", "hill-climb", "p-impea", "pc", "ccsa"):
            rows.append({"sample": name, "recipe": recipe})
            for limit in (0.05, 0.3, 1.0):
                rows[-1][f"limit {limit} s"] = timed(evobn.learn, table, recipe, time_limit=limit)[
                    1
                ]
    show("Seconds taken under a time limit", rows)


def commands():
    timed_command("demo", "--categories")
    rows = [{"command": "--help", "s": min(timed_command("--help")[0] for _ in range(3))}]
    sizes = [("alarm", 10**k) for k in (2, 4, 5, 6)] + [
        ("alarm", 5000),
        ("andes", 5000),
        ("link", 5000),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, length in sizes:
            drawn(name, length).to_csv(Path(folder, "d.csv"), index=False)
            seconds, megabytes = timed_command("learn", Path(folder, "d.csv"))
            rows.append(
                {"command": f"learn, {name}, {length:,} rows", "s": seconds, "MB": megabytes}
            )
        link = standard_network("link")
        holey = link.sample(1000).mask(np.random.default_rng(0).random((1000, 724)) < 0.1)
        holey.to_csv(Path(folder, "holes.csv"), index=False)
        link.save(bif := Path(folder, "link.bif"))
        others = {
            "sample, link, 100,000 rows": ("sample", bif, "--rows", 100_000, "--out", "s.csv"),
            "query, link": ("query", bif, link.names[0]),
            "impute, link, 1,000 rows": ("impute", bif, Path(folder, "holes.csv")),
            "export, link, SVG": ("export", bif, "link.svg"),
        }
        for label, arguments in others.items():
            seconds, megabytes = timed_command(*arguments)
            rows.append({"command": label, "s": seconds, "MB": megabytes})
    show("The command with its defaults, from start to exit", rows)


if __name__ == "__main__":
    for warming in ("memetic", "p-impea"):
        evobn.learn(evobn.demo_network().sample(100), warming)
    evobn.learn(evobn.demo_network().sample(100), score="bic")
    main(best_known, large, races, untuned, threads, time_limits, commands)
