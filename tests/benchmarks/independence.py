"""The recipes that decide by independence tests, beside causal-learn's PC and bnlearn's.

Run it with `python -m tests.benchmarks.independence`. evobn has one thread, as the peers do.
"""

from collections import defaultdict
from statistics import fmean

import numpy as np

import evobn
from examples.papers.impea_combs import comb
from tests.benchmarks.harness import bnlearn_arcs, main, present, show, timed
from tests.support import standard_network

SAMPLES = 5


def ours(name, **settings):
    def learn(table):
        result, seconds = timed(evobn.learn, table, evobn.recipe(name, **settings), threads=1)
        return result.cpdag_arcs, seconds

    return learn


def causal_learn(table):
    from causallearn.search.ConstraintBased.PC import pc

    codes = np.column_stack([column.cat.codes for _, column in table.items()]).astype(int)
    found, seconds = timed(pc, codes, 0.05, "chisq", show_progress=False)
    marks, names = found.G.graph, table.columns
    # An edge with two arrowheads counts as undirected.
    ends = zip(*np.nonzero((marks == -1) | ((marks == 1) & (marks.T == 1))), strict=True)
    return [(names[a], names[b]) for a, b in ends], seconds


def bnlearn(table):
    varying = table.loc[:, table.nunique() > 1]
    return bnlearn_arcs("suppressWarnings(pc.stable(d))", varying, timeout=120)


def with_peers(learners, *wanted):
    peers = {
        "causallearn": {"causal-learn PC": causal_learn},
        "bnlearn": {"bnlearn pc.stable": bnlearn},
    }
    return learners | {k: v for peer in wanted if present(peer) for k, v in peers[peer].items()}


def skeleton(arcs):
    return set(map(frozenset, arcs))


def measured(name, rows, learners, samples=SAMPLES):
    """One row of means for each learner."""
    network, figures = standard_network(name), defaultdict(list)
    truth = set(evobn.kit.named_arcs(evobn.kit.cpdag(network.dag).arcs, network.names))
    for recipe in ("pc", "p-impea", "impea-memetic"):  # load the kernels
        evobn.learn(standard_network("asia").sample(500), recipe)
    for seed in range(100, 100 + samples):
        table = network.sample(rows, seed)
        for label, learn in learners.items():
            arcs, seconds = learn(table)
            added, lost = skeleton(arcs) - skeleton(truth), skeleton(truth) - skeleton(arcs)
            errors = len(added), len(lost), len(added | lost), len(skeleton(set(arcs) ^ truth))
            figures[label].append((*errors, seconds))
    columns = ("added", "deleted", "skeleton errors", "CPDAG errors", "seconds")
    return [
        {"sample": f"{name}-{rows}", "learner": label}
        | dict(zip(columns, np.mean(runs, axis=0).tolist(), strict=True))
        for label, runs in figures.items()
    ]


def insurance():
    learners = {name: ours(name) for name in ("p-impea", "pc", "impea-memetic")}
    learners["c-impea, 47 edges"] = ours("c-impea", edges=47)
    rows = measured("insurance", 50_000, with_peers(learners, "causallearn", "bnlearn"))
    show(f"Insurance, means of {SAMPLES} samples", rows)


def combs():
    network, rows = comb(4), []
    tables = [network.sample(10_000, seed) for seed in range(100)]
    learners = {"p-impea": ours("p-impea"), "pc, at most 3 nodes": ours("pc", max_nodes=3)}
    for label, learn in learners.items():
        found = [skeleton(learn(table)[0]) for table in tables]
        removed = fmean(frozenset("xy") not in edges for edges in found)
        errors = fmean(len(edges ^ skeleton(network.graph.edges)) for edges in found)
        rows.append({"learner": label, "x–y removed": f"{removed:.0%}", "skeleton errors": errors})
    show("4-comb, 10,000 rows, means of 100 samples", rows)


def andes():
    learners = {name: ours(name) for name in ("p-impea", "pc")}
    rows = measured("andes", 5000, learners)
    show(f"Andes, means of {SAMPLES} samples", rows)


def breeding():
    learners = {"p-impea": ours("p-impea"), "enumeration alone": ours("p-impea", vary=["explore"])}
    samples = {"insurance": 50_000, "andes": 5000, "hepar2": 5000}
    rows = [row for name, size in samples.items() for row in measured(name, size, learners)]
    show(f"What breeding costs on sparse networks, means of {SAMPLES} samples", rows)


def held_out():
    learners = {name: ours(name) for name in ("p-impea", "pc")}
    names = ("hepar2", "win95pts", "hailfinder", "water")
    rows = [row for name in names for row in measured(name, 5000, learners, samples=3)]
    show("Networks that no default was chosen on, means of 3 samples", rows)


def large():
    learners = {name: ours(name) for name in ("p-impea", "pc")}
    rows = measured("win95pts", 5000, with_peers(learners, "causallearn", "bnlearn"), samples=1)
    show("76 variables beside the peers, one sample", rows)


if __name__ == "__main__":
    main(insurance, combs, andes, breeding, held_out, large)
