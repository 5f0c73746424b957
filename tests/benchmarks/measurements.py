"""Tables with measurements, against the specialists: `python -m tests.benchmarks.measurements`."""

import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import evobn
from evobn.kit import Pdag, cpdag
from tests.benchmarks.experiments import arcs_of, errors
from tests.benchmarks.harness import bnlearn_arcs, main, present, show, timed, timed_command
from tests.benchmarks.simulating import NOISES, SHAPES, gaussian_sample, simulated

NETWORKS = "ecoli70", "magic-niab", "magic-irri", "arth150"
ROWS = 200, 1000, 5000
SEEDS = 100, 101
"""The defaults were chosen on seeds below 100."""


def standardised(table):
    """The peers read numbers only, so a category is given as its codes."""
    numbers = table.apply(lambda own: own if own.dtype == float else own.cat.codes).astype(float)
    return (numbers - numbers.mean()) / numbers.std()


def flop(table):
    import flopsearch

    marks, names = flopsearch.flop(standardised(table).to_numpy(), 2.0, restarts=20), table.columns
    return [(names[a], names[b]) for a, b in np.argwhere(marks)]


def andrey(name, **options):
    def learner(table):
        import andrey

        with warnings.catch_warnings(action="ignore"):
            found = getattr(andrey, name)(standardised(table), **options)
        return arcs_of(found.structure, table.columns)

    return learner


def tabu(table):
    numbers = "".join(
        f"d${name} <- as.numeric(as.character(d${name})); " for name in table.select_dtypes(float)
    )
    return bnlearn_arcs(f"{{{numbers}tabu(d)}}", table)[0]


def equivalence_class(arcs):
    """Of a graph; a class stays as it is."""
    names = sorted({end for arc in arcs for end in arc})
    pdag = partly_directed(arcs, names)
    if not any(pdag.undirected):
        pdag = cpdag(evobn.Dag([tuple(sorted(own)) for own in pdag.parents]))
    return [(names[a], names[b]) for a, b in pdag.arcs]


def partly_directed(arcs, names):
    places = {name: place for place, name in enumerate(names)}
    return Pdag.from_arcs(len(names), [(places[a], places[b]) for a, b in arcs])


def sample(shape, rows, seed):
    if shape in NETWORKS:
        return gaussian_sample(shape, rows, seed)
    return simulated(shape, 30, rows, seed)


def shapes():
    learners = {"evobn": lambda table: evobn.learn(table).cpdag_arcs}
    if present("flopsearch"):
        learners["FLOP"] = flop
    if present("andrey"):
        learners |= {"XGES": andrey("xges", lambda_value=2), "BOSS": andrey("boss", lambda_value=2)}
        learners["DirectLiNGAM"] = andrey("direct_lingam")
    if present("bnlearn"):
        learners["tabu"] = tabu
    rows = []
    for shape in (*NETWORKS, *SHAPES):
        rows.append({"Tables": shape} | dict.fromkeys(learners, 0))
        for size, seed in product(ROWS, SEEDS[:1] if shape in NETWORKS else SEEDS):
            table, arcs = sample(shape, size, seed)
            for name, learner in learners.items():
                rows[-1][name] += errors(equivalence_class(learner(table)), equivalence_class(arcs))
        rows[-1]["Best peer"] = min(list(rows[-1].values())[2:], default=0)
    totals = pd.DataFrame(rows).iloc[:, 1:].sum().to_dict()
    show("CPDAG errors, summed over 200, 1,000 and 5,000 rows", [*rows, {"Tables": "all"} | totals])


def directions():
    learners = {"evobn": lambda table: evobn.learn(table).arcs}
    if present("andrey"):
        learners["DirectLiNGAM"] = andrey("direct_lingam")
    rows = []
    for (name, learner), size in product(learners.items(), ROWS):
        learner(simulated("non-Gaussian", 5)[0])
        samples = [simulated("non-Gaussian", 30, size, seed) for seed in range(100, 104)]
        runs = [(*timed(learner, table), arcs) for table, arcs in samples]
        row = {"Learner": name, "Rows": size, "Seconds": float(np.mean([run[1] for run in runs]))}
        row["Arcs missed, added or turned"] = sum(errors(found, true) for found, _, true in runs)
        row["Turned"] = sum((b, a) in true for found, _, true in runs for a, b in found)
        rows.append(row)
    show("Directions under non-Gaussian noise: four tables of 30 variables", rows)


def sizes():
    rows = []
    timed_command("demo")
    with tempfile.TemporaryDirectory() as folder:
        for variables, size in (8, 100), (100, 10_000), (5000, 200), (20, 1_000_000):
            table, arcs = simulated("linear", variables, size, 100)
            table.to_parquet(path := Path(folder, "table.parquet"))
            result, seconds = timed(evobn.learn, table)
            row = {"Table": f"{variables:,} × {size:,}", "`learn` (s)": seconds}
            row["Command (s)"], row["Peak MB"] = timed_command("learn", path)
            wrong = errors(result.cpdag_arcs, equivalence_class(arcs))
            rows.append(row | {"CPDAG errors": wrong, "True arcs": len(arcs)})
    show("Default settings, on linear measurements", rows[1:])


def long_tables():
    row = dict.fromkeys(SHAPES, 0)
    for shape, seed in product(SHAPES, SEEDS):
        table, arcs = simulated(shape, 15, 100_000, seed)
        row[shape] += errors(evobn.learn(table).cpdag_arcs, equivalence_class(arcs))
    show("CPDAG errors on two tables of 100,000 rows", [row])


def independent():
    rng, rows = np.random.default_rng(300), []
    noises = NOISES | {"log-normal": lambda rng, size: rng.lognormal(size=size)}
    for name in "normal", "skewed", "heavy-tailed", "log-normal":
        rows.append({"Columns": name})
        for size in 100, 1000:
            tables = (np.array([noises[name](rng, size) for _ in range(120)]).T for _ in range(3))
            rows[-1][f"{size:,} rows"] = ", ".join(str(len(evobn.learn(t).arcs)) for t in tables)
    show("False arcs among 120 independent measurements, in three tables", rows)


if __name__ == "__main__":
    main(shapes, directions, sizes, long_tables, independent)
