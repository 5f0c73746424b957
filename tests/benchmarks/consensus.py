"""The errors of the consensus at each threshold: `python -m tests.benchmarks.consensus`."""

import tempfile
from collections import Counter, defaultdict
from itertools import product
from string import ascii_lowercase

import numpy as np

import evobn
from tests.benchmarks.harness import main, show
from tests.support import standard_network

NETWORKS = ("asia", "sachs", "child", "insurance", "alarm", "hepar2")
SIZES = (200, 1000, 5000)
NOISE = ((20, 10, 4), (50, 10, 5), (100, 10, 8), (100, 30, 2), (1000, 10, 15))
"""Rows, columns and states."""
THRESHOLDS = {False: (0.2, 0.3, 0.4, 0.5, 0.7), True: (0.3, 0.5, 0.7)}
"""Without replacement, and with it."""
REPLICATES = 50


def graphs(table):
    """One search, then the consensus at each threshold. The journal lets them share replicates."""
    yield ("none: `learn`", None), evobn.learn(table, threads=1)
    with tempfile.TemporaryDirectory() as journal:
        options = {"replicates": REPLICATES, "journal": journal, "workers": 0}
        for repeats, thresholds in THRESHOLDS.items():
            for least in thresholds:
                result = evobn.bootstrap(
                    table, threshold=least, with_replacement=repeats, **options
                )
                yield ("with replacement" if repeats else "without", least), result


def thresholds():
    totals = defaultdict(Counter)
    for rows, network in product(SIZES, map(standard_network, NETWORKS)):
        for key, result in graphs(network.sample(rows, seed=1)):
            errors = evobn.distance(result, network)
            totals[key]["False edges"] += errors.added
            totals[key]["Missed edges"] += errors.deleted
            totals[key]["CPDAG errors"] += errors.cpdag
    rng = np.random.default_rng(0)
    for rows, columns, states in NOISE:
        for key, result in graphs(rng.choice(list(ascii_lowercase[:states]), (rows, columns))):
            totals[key]["Arcs in noise"] += len(result.arcs)
    table = [{"Draws": key[0], "Threshold": key[1], **errors} for key, errors in totals.items()]
    show(f"Errors of the consensus, summed over {', '.join(NETWORKS)}", table)


if __name__ == "__main__":
    main(thresholds)
