"""Two workers against one, and bnlearn's bootstrap: `python -m tests.benchmarks.studies`."""

import pandas as pd

import evobn
from tests.benchmarks.harness import bnlearn_arcs, main, present, show, timed
from tests.support import DATA, standard_network

REPLICATES = 200


def alarm_5000():
    """The public sample where it is at hand, and a fresh one of the same size otherwise."""
    path = DATA / "samples" / "alarm-5000.csv.gz"
    if path.exists():
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    return standard_network("alarm").sample(5000)


def workers():
    """The same study on one worker and on two, the start of the processes included."""
    networks = {name: standard_network(name) for name in ("insurance", "alarm")}
    recipes = ["hill-climb", "ga", "memetic"]
    evobn.compare(networks, recipes, seeds=1, workers=0)  # fills Numba's cache on disk
    timings = {n: timed(evobn.compare, networks, recipes, seeds=12, workers=n) for n in (1, 2)}
    alone, alone_seconds = timings[1]
    expected = alone.table.drop(columns="seconds")
    show(
        "A study on two workers",
        [
            {
                "Workers": count,
                "Runs": len(study.arcs),
                "Seconds": seconds,
                "Speed-up": alone_seconds / seconds,
                "Same table but for the times": study.table.drop(columns="seconds").equals(
                    expected
                ),
            }
            for count, (study, seconds) in timings.items()
        ],
    )


def bootstrap():
    """Each tool's consensus at its own default threshold, on one core and on two."""
    table, found = alarm_5000(), {}
    evobn.bootstrap(table, replicates=2, workers=0)
    for cores in (1, 2):
        result, seconds = timed(evobn.bootstrap, table, replicates=REPLICATES, workers=cores)
        found["evobn", cores] = result.arcs, seconds
    result, seconds = timed(
        evobn.bootstrap, table, replicates=REPLICATES, with_replacement=True, workers=2
    )
    found["evobn, with replacement", 2] = result.arcs, seconds
    if present("bnlearn"):
        share = 'function(count) boot.strength(d, R = count, algorithm = "tabu")'
        # Forked halves, since R's clusters listen on every network interface.
        halves = f"parallel::mclapply(rep({REPLICATES // 2}, 2), {share}, mc.cores = 2)"
        ways = {1: f"({share})({REPLICATES})", 2: f"do.call(mean, {halves})"}
        for cores, strengths in ways.items():
            found["bnlearn tabu", cores] = bnlearn_arcs(f"averaged.network({strengths})", table)
    rows = []
    for (tool, cores), (arcs, seconds) in found.items():
        errors = evobn.distance(arcs, standard_network("alarm"))
        rows.append(
            {
                "Tool": tool,
                "Cores": cores,
                "Seconds": seconds,
                "Against evobn on two cores": seconds / found["evobn", 2][1],
                "Against evobn on as many cores": seconds / found["evobn", cores][1],
                "Skeleton errors": errors.skeleton,
                "CPDAG errors": errors.cpdag,
            }
        )
    show(f"{REPLICATES} bootstrap replicates of alarm-5000", rows)


if __name__ == "__main__":
    main(workers, bootstrap)
