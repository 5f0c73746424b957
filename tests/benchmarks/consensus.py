"""The errors of the consensus at each threshold: `python -m tests.benchmarks.consensus`."""

import tempfile
from collections import Counter, defaultdict

import evobn
from tests.benchmarks.harness import main, show
from tests.support import standard_network

NETWORKS = ("asia", "sachs", "child", "insurance", "alarm", "hepar2")
SIZES = (200, 1000, 5000)
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.9)
REPLICATES = 50


def graphs(table):
    """One search, then the consensus at each threshold. The journal lets them share replicates."""
    yield "`learn`", evobn.learn(table, threads=1)
    with tempfile.TemporaryDirectory() as journal:
        options = {"replicates": REPLICATES, "journal": journal, "workers": 0}
        for threshold in THRESHOLDS:
            yield threshold, evobn.bootstrap(table, threshold=threshold, **options)


def thresholds():
    totals = defaultdict(Counter)
    for rows in SIZES:
        for network in map(standard_network, NETWORKS):
            for label, result in graphs(network.sample(rows, seed=1)):
                errors = evobn.distance(result, network)
                totals[label].update(
                    {
                        "False edges": errors.added,
                        "Missed edges": errors.deleted,
                        "CPDAG errors": errors.cpdag,
                        f"of which at {rows:,} rows": errors.cpdag,
                    }
                )
    rows = [{"Threshold": label, **errors} for label, errors in totals.items()]
    show(f"Errors of the consensus, summed over {', '.join(NETWORKS)}", rows)


if __name__ == "__main__":
    main(thresholds)
