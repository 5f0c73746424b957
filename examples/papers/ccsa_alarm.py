"""Table 3 of Wang, Zhang, Du and Liu: ALARM learnt from tables with cells missing at random.

python examples/papers/ccsa_alarm.py [--runs 5] [--breakdown] [--quick] [--networks FOLDER]
"""

import argparse
import warnings
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evobn

RECIPES = ("bnsl-id-ccsa", "memetic")
CELLS = list(product((1000, 2000, 3000), (0.1, 0.2, 0.3)))
"""Rows, and the share of the values that is missing."""
PAPER = dict(zip(CELLS, (12.7, 10.7, 13.3, 7.4, 6.6, 12.2, 6.3, 5.5, 18.2), strict=True))
"""Its added, deleted and reversed arcs together."""


def alarm(folder=None):
    """The network, from `folder` or else from the installed pgmpy package."""
    if folder is None:
        if not (pgmpy := find_spec("pgmpy")):
            raise SystemExit("Install pgmpy, or name a folder that holds alarm.bif: --networks.")
        folder = Path(pgmpy.origin).parent / "utils" / "example_models"
    for name in ("alarm.bif", "alarm.bif.gz"):
        if (folder / name).exists():
            return evobn.read_network(folder / name)
    raise SystemExit(f"{folder} holds neither alarm.bif nor alarm.bif.gz.")


def with_holes(table, missing, seed):
    return table.mask(np.random.default_rng([seed, len(table)]).random(table.shape) < missing)


def breakdown(**settings):
    """`bnsl-id-ccsa` with its search, its completion and its score each taken out in turn."""
    paper = evobn.recipe("bnsl-id-ccsa", fitness="k2", **settings)
    once = paper.completion.replace(copies=1)
    strong = evobn.recipe("memetic-quick", fitness="k2")
    variants = {
        "uniform prior": paper,
        "one draw": paper.replace(completion=once),
        "lasting nests, keys from 0": paper.replace(
            representation="random-keys", vary=paper.vary[1:]
        ),
        "memetic-quick, k2": strong.replace(completion=paper.completion),
        "memetic-quick, k2, one draw": strong.replace(completion=once),
    }
    return variants, {"ccsa, k2": paper, "default score": evobn.recipe("memetic")}


def experiment(truth, recipes, controls, cells, runs, threads=None):
    """One row for each run. Each has a sample of its own. The controls get it without holes."""
    records = []
    for (rows, missing), seed in product(cells, range(runs)):
        complete = truth.sample(rows, seed=seed)
        trials = {name: (with_holes(complete, missing, seed), one) for name, one in recipes.items()}
        trials |= {f"{name}, no holes": (complete, one) for name, one in controls.items()}
        for name, (table, recipe) in trials.items():
            result = evobn.learn(table, recipe, seed=seed, threads=threads)
            errors = evobn.distance(result, truth)
            records.append(
                {
                    "recipe": name,
                    "rows": rows,
                    "missing": missing,
                    "added": errors.added,
                    "deleted": errors.deleted,
                    "reversed": errors.reversed,
                    "all three": errors.dag,
                    "paper": PAPER[rows, missing],
                    "cpdag": errors.cpdag,
                    "rounds": result.history["round"].max(),
                }
            )
    return pd.DataFrame(records)


def plot(means):
    """Bars of the errors in each cell, beside the paper's."""
    bars = means["all three"].unstack("recipe")
    bars["paper"] = [PAPER[cell] for cell in bars.index]
    bars.index = [f"{rows:,} rows\n{missing:.0%} missing" for rows, missing in bars.index]
    figure = Figure(figsize=(11, 4), layout="constrained")
    bars.plot.bar(ax=figure.subplots(), rot=0, ylabel="added + deleted + reversed arcs")
    return figure


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5, help="samples for each cell of the table")
    parser.add_argument("--recipes", nargs="+", default=RECIPES, help="names or .toml files")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="in each recipe")
    parser.add_argument("--breakdown", action="store_true", help="also take out each part")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--quick", action="store_true", help="one cell, 3 generations a round")
    parser.add_argument("--networks", type=Path, help="a folder that holds alarm.bif")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the plot")
    options = parser.parse_args(arguments)

    cells, runs = (CELLS[:1], 1) if options.quick else (CELLS, options.runs)
    settings = {"generations": 3} if options.quick else {}
    settings |= dict(setting.partition("=")[::2] for setting in options.set)
    recipes = {one.name: one for one in (evobn.recipe(n, **settings) for n in options.recipes)}
    # What the paper's score gets wrong by itself, given every cell and a strong search.
    controls = {"k2": evobn.recipe("memetic", fitness="k2")}
    if options.breakdown:
        variants, more = breakdown(**settings)
        recipes, controls = recipes | variants, controls | more
    records = experiment(alarm(options.networks), recipes, controls, cells, runs, options.threads)
    means = records.groupby(["recipe", "rows", "missing"]).mean()
    overall = means.groupby("recipe").mean()
    print(means.round(1).to_string(), overall.round(1).to_string(), sep="\n\n")
    options.out.mkdir(parents=True, exist_ok=True)
    plot(means).savefig(options.out / "ccsa_alarm.png")
    return means


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".* cells are missing", evobn.Notice)
    main()
