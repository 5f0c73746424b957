"""How well `time_limit` holds, from the call to a saved result. It takes under two minutes.

python -m tests.benchmarks.time_limit [calls] [commands]
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import evobn
from tests.benchmarks.harness import main, show, timed, timed_command

CASES = [
    # rows, variables, whether they are measurements, the share of missing cells, the limit
    (1000, 50, False, 0.3, 1),
    (5000, 500, False, 0.0, 2),
    (5000, 500, False, 0.5, 5),
    (2000, 300, True, 0.2, 5),
    (5000, 2000, False, 0.0, 5),
    (2000, 2000, False, 0.2, 10),
    (1000, 2000, True, 0.0, 10),
    (1000, 2000, True, 0.2, 10),
]


def simulated(rows, variables, is_measured, missing, seed=0):
    """A table in which each column has two earlier ones as parents, and those arcs."""
    rng, columns, arcs = np.random.default_rng(seed), [], []
    for child in range(variables):
        column = rng.normal(size=rows) if is_measured else rng.integers(3, size=rows)
        for parent in rng.choice(child, min(child, 2), replace=False):
            arcs.append((f"v{parent}", f"v{child}"))
            if is_measured:
                column = column + 0.6 * columns[parent] / columns[parent].std()
            else:
                column = np.where(rng.random(rows) < 0.4, columns[parent], column)
        columns.append(column)
    table = pd.DataFrame(np.array(columns).T).add_prefix("v")
    return table.mask(rng.random(table.shape) < missing) if missing else table, arcs


def _row(case, seconds, result, arcs):
    rows, variables, is_measured, missing, limit = case
    errors = evobn.distance(result.arcs, arcs) if result.arcs else None
    return {
        "table": f"{rows:,} × {variables:,} {'measurements' if is_measured else 'categories'}",
        "missing": f"{missing:.0%}",
        "limit": limit,
        "allowed": 1.2 * limit + 1,
        "seconds": seconds,
        "within": "yes" if seconds <= 1.2 * limit + 1 else "NO",
        "true edges found": f"{len(arcs) - errors.deleted if errors else 0} of {len(arcs)}",
        "false edges": errors and errors.added,
    }


def _learn_and_save(table, **options):
    with tempfile.TemporaryDirectory() as folder:
        result = evobn.learn(table, **options)
        result.save(folder)
    return result


def _warm_up():
    for is_measured in (False, True):
        _learn_and_save(simulated(200, 6, is_measured, 0.2)[0])


def calls(cases=CASES):
    """`evobn.learn`, and then `save`."""
    _warm_up()
    rows = []
    for case in cases:
        table, arcs = simulated(*case[:4])
        result, seconds = timed(_learn_and_save, table, time_limit=case[4])
        rows.append(_row(case, seconds, result, arcs))
    show("Seconds from the call to a saved result", rows)


def commands():
    """The whole command, with its start-up and the reading of a CSV file."""
    _warm_up()
    rows = []
    for case in CASES[2:4]:
        with tempfile.TemporaryDirectory() as folder:
            path, out = Path(folder, "table.csv"), Path(folder, "out")
            table, arcs = simulated(*case[:4])
            table.to_csv(path, index=False, float_format="%.5g")
            seconds, _ = timed_command("learn", path, "--time-limit", case[4], "--out", out)
            rows.append(_row(case, seconds, evobn.load(out), arcs))
    show("Seconds from the start of `evobn learn` to its exit", rows)


if __name__ == "__main__":
    main(calls, commands)
