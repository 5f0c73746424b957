"""The Insurance experiment of Barrière, Lutton and Wuillemin (GECCO 2009), section 4.2.

python examples/papers/impea_insurance.py [--quick] [--out FOLDER] [--networks FOLDER]
"""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from impea_combs import arguments, followed, plot_run
from matplotlib.figure import Figure

import evobn


def insurance(folder):
    """The network, from a folder that holds insurance.bif, or else from pgmpy."""
    if folder:
        return evobn.read_network(folder / "insurance.bif")
    if not (pgmpy := find_spec("pgmpy")):
        raise SystemExit("Install pgmpy, or name a folder that holds insurance.bif: --networks.")
    return evobn.read_network(Path(pgmpy.origin).parent / "utils/example_models/insurance.bif.gz")


def plot_matrix(accumulated, path):
    sums = accumulated.pivot(index="x", columns="y", values="sum")
    figure = Figure(figsize=(8, 7), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(sums), label="fitness summed over the statements")
    axes.set_xticks(range(sums.shape[1]), sums.columns, rotation=90)
    axes.set_yticks(range(sums.shape[0]), sums.index)
    figure.savefig(path)


def main(options):
    network, size = insurance(options.networks), 1000 if options.quick else 50_000
    budget = {"population": 50, "generations": 4}
    if not options.quick:
        budget = {"population": 500, "generations": 200}
    paper = evobn.recipe("impea-paper", **budget)
    learners = [  # a label, the recipe, and the errors in the paper's table 4
        ("pc", evobn.recipe("pc"), 14),
        ("impea-paper", paper, 13),
        ("impea-paper, 47 edges", evobn.recipe("impea-paper", edges=47, **budget), 9),
        ("p-impea", evobn.recipe("p-impea"), 13),
        ("c-impea, 47 edges", evobn.recipe("c-impea", edges=47), 9),
        ("c-impea, 52 edges", evobn.recipe("c-impea", edges=52), 14),
    ]
    rows = []
    for seed in range(1 if options.quick else options.samples):
        table = evobn.prepare(network.sample(size, seed))
        for label, recipe, published in learners:
            result = evobn.learn(table, recipe, seed=seed)
            errors = evobn.distance(result, network)
            found = len(result.arcs), errors.added, errors.deleted, errors.skeleton
            rows.append((label, *found, published))
            if (label, seed) == ("impea-paper, 47 edges", 0):
                plot_matrix(result.tables["accumulated"], options.out / "impea-accumulated.png")
    columns = ["recipe", "edges", "added", "deleted", "errors", "errors in the paper"]
    means = pd.DataFrame(rows, columns=columns).groupby("recipe", sort=False).mean()
    print(f"Insurance, {size:,} rows", means.round(1), sep="\n", flush=True)
    history = followed(network, table, paper, every=20)
    plot_run(history, "impea-paper on Insurance", options.out / "impea-insurance.png")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--networks", type=Path, help="a folder that holds insurance.bif")
    parser.add_argument("--samples", type=int, default=5, help="how many samples to average")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    main(options)
