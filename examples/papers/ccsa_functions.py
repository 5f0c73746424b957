"""Table 1 and figures 1 to 4 of Wang, Zhang, Du and Liu: CSA against CCSA on four functions.

python examples/papers/ccsa_functions.py [--runs 20] [--quick] [--out FOLDER]
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evobn

RECIPES = ("cuckoo", "ccsa")
PLACES = ("as printed", "shifted")


def schaffer(x):
    return 0.5 + (np.sin(np.sqrt(x @ x)) ** 2 - 0.5) / (1 + 0.001 * (x @ x)) ** 2


def griewank(x):
    return x @ x / 4000 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))).prod() + 1


def rastrigin(x):
    return (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum()


def rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


class Problem(NamedTuple):
    function: Callable[[np.ndarray], float]
    dimensions: int
    reach: float
    """Each coordinate lies between -reach and reach."""
    precision: float
    """The value that the paper sets out to reach. Every minimum is 0."""


PROBLEMS = {
    "Schaffer": Problem(schaffer, 2, 100, 0.002),
    "Griewank": Problem(griewank, 30, 100, 200),
    "Rastrigin": Problem(rastrigin, 10, 5.12, 20),
    "Rosenbrock": Problem(rosenbrock, 30, 30, 7000),
}


def curves(problem, place, name, runs, generations):
    """The least value so far, with a row for each run and a column for each generation."""
    # The shift is half of the way to a corner, since the Cauchy step favours the origin.
    shift = (place == "shifted") * problem.reach / 2 * (-1) ** np.arange(problem.dimensions)
    recipe = evobn.recipe(
        name,
        minimise=lambda x: problem.function(x - shift),
        domain=[(-problem.reach, problem.reach)] * problem.dimensions,
        generations=generations,
    )
    results = [evobn.learn(None, recipe, seed=seed) for seed in range(runs)]
    evaluations = np.mean([result.spent["evaluations"] for result in results])
    return -np.array([result.history["best"] for result in results]), evaluations


def experiment(runs, generations):
    """Return the table of final values, and the figure of mean values by generation."""
    figure, rows = Figure(figsize=(14, 6.5), layout="constrained"), []
    for place, panels in zip(PLACES, figure.subplots(2, 4), strict=True):
        for (title, problem), panel in zip(PROBLEMS.items(), panels, strict=True):
            for name in RECIPES:
                values, evaluations = curves(problem, place, name, runs, generations)
                panel.semilogy(values.mean(axis=0), label=name)
                final = values[:, -1]
                rows.append(
                    {
                        "optimum": place,
                        "function": title,
                        "recipe": name,
                        "precision": problem.precision,
                        "mean": final.mean(),
                        "median": np.median(final),
                        "runs within": (final <= problem.precision).sum(),
                        "evaluations": round(evaluations),
                    }
                )
            panel.axhline(problem.precision, color="grey", linestyle=":", label="precision")
            panel.set(title=f"{title}, {place}", xlabel="generation")
        panels[0].set_ylabel(f"least value, mean of {runs} runs")
    figure.axes[0].legend()
    return pd.DataFrame(rows), figure


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--quick", action="store_true", help="2 runs of 10 generations")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the plot")
    options = parser.parse_args(arguments)

    table, figure = experiment(2, 10) if options.quick else experiment(options.runs, 200)
    print(table.to_string(index=False, float_format="{:.4g}".format))
    options.out.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.out / "ccsa_functions.png")
    return table


if __name__ == "__main__":
    main()
