"""The comb experiments of Barrière, Lutton and Wuillemin (GECCO 2009), section 4.1, and one more.

python examples/papers/impea_combs.py [--quick] [--out FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evobn
from evobn_plugins.impea import Explore

SIZES = (500, 1000, 2000, 5000, 10_000)
PAPER = {"PC": (3.72, 2.82, 2.45, 2.15, 1.84), "P-IMPEA": (1.78, 0.96, 0.53, 0.33, 0.27)}
"""The mean errors in the paper's tables 2 and 3, whose comb had other probabilities."""


def comb(teeth, seed=0, children=0):
    """Binary causes z1, z2, … that are all parents of x and of y, with uniformly drawn tables.

    x and y may also share children c1, c2, …, which a separating set has to leave out.
    """
    rng = np.random.default_rng(seed)
    names = [f"z{tooth + 1}" for tooth in range(teeth)] + ["x", "y"]
    names += [f"c{child + 1}" for child in range(children)]
    dag = evobn.Dag(((),) * teeth + (tuple(range(teeth)),) * 2 + ((teeth, teeth + 1),) * children)
    draws = [rng.random((2 ** len(parents), 2)) for parents in dag.parents]
    tables = tuple(draw / draw.sum(axis=1, keepdims=True) for draw in draws)
    return evobn.Network(tuple(evobn.Variable(name, ("0", "1")) for name in names), dag, tables)


def is_apart(result):
    return {("x", "y"), ("y", "x")}.isdisjoint(result.arcs)


def followed(network, table, recipe, every=1):
    """Run a recipe, and note the sizes of Z and the skeleton's errors as it goes."""
    rows = []
    for run in evobn.evolve(table, recipe):
        if run.generation % every == 0 or run.finished:
            sizes, errors = recipe.representation.sizes(run), evobn.distance(run.result(), network)
            mean = np.mean([len(one.genome.given) for one in run.population])
            rows.append((run.generation, sizes[0], mean, sizes[-1], errors.added, errors.deleted))
    columns = ["generation", "fewest", "mean", "most", "added", "deleted"]
    return pd.DataFrame(rows, columns=columns).set_index("generation")


def plot_run(history, title, path):
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    history[["fewest", "mean", "most"]].plot(ax=left, ylabel="variables in Z")
    history[["added", "deleted"]].plot(ax=right, ylabel="wrong edges")
    figure.suptitle(title)
    figure.savefig(path)


def six_comb(out, quick):
    network = comb(6)
    recipe = evobn.recipe("impea-paper", generations=5 if quick else 50, max_nodes=6)
    history = followed(network, network.sample(2000 if quick else 50_000), recipe)
    print("impea-paper on the 6-comb", history.iloc[::5].round(2), sep="\n", end="\n\n")
    plot_run(history, "impea-paper on the 6-comb", out / "impea-6-comb.png")


def four_comb(out, quick):
    network, rows = comb(4), []
    recipes = {
        "pc, at most 3 nodes": evobn.recipe("pc", max_nodes=3),
        "impea-paper": evobn.recipe("impea-paper", population=50, generations=5 if quick else 50),
        "p-impea": evobn.recipe("p-impea"),
    }
    for size in SIZES:
        for seed in range(1 if quick else 100):
            table = evobn.prepare(network.sample(size, seed))
            for label, recipe in recipes.items():
                result = evobn.learn(table, recipe, seed=seed)
                errors = evobn.distance(result, network)
                found = len(result.arcs), errors.added, errors.deleted, errors.skeleton
                rows.append((label, size, *found, is_apart(result)))
    columns = ["recipe", "rows", "edges", "added", "deleted", "errors", "x-y removed"]
    means = pd.DataFrame(rows, columns=columns).groupby(["recipe", "rows"]).mean()
    print("The 4-comb", means.round(2), sep="\n")

    figure = Figure(layout="constrained")
    axes = means["errors"].unstack("recipe").plot(ax=figure.subplots(), marker="o", logx=True)
    for label, errors in PAPER.items():
        axes.plot(SIZES, errors, linestyle=":", label=f"{label} in the paper")
    axes.set(ylabel="wrong edges", title="The 4-comb")
    axes.legend()
    figure.savefig(out / "impea-4-comb.png")


def eight_comb(quick):
    """`p-impea` beside its enumeration alone, which may go on until it has made as many tests."""
    rows = []
    for seed in range(100, 101 if quick else 150):
        network = comb(8, seed, children=4)
        table = evobn.prepare(network.sample(2000 if quick else 50_000, seed))
        bred = evobn.learn(table, "p-impea", seed=seed)
        alone = evobn.recipe("p-impea").replace(
            vary=[Explore(patience=10**6)], stop=evobn.Stop(families=bred.spent["families"])
        )
        results = {"p-impea": bred, "enumeration": evobn.learn(table, alone, seed=seed)}
        for label, result in results.items():
            errors = evobn.distance(result, network).skeleton
            rows.append((label, result.spent["families"], errors, is_apart(result)))
    means = pd.DataFrame(rows, columns=["recipe", "tests", "errors", "x-y removed"])
    print("The 8-comb with four children", means.groupby("recipe").mean().round(2), sep="\n")


def arguments(description):
    """The options that the IMPEA scripts share."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the plots")
    return parser


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    six_comb(options.out, options.quick)
    four_comb(options.out, options.quick)
    eight_comb(options.quick)
