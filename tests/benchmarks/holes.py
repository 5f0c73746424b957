"""Learning from tables with holes, beside R bnlearn's structural EM.

python -m tests.benchmarks.holes [alarm] [structural_em] [andes] [link] [schemes]
"""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import evobn
from evobn.data.csv_text import csv_text
from tests.benchmarks.harness import bnlearn_arcs, main, present, show, timed, timed_command
from tests.support import run_r, standard_network

PAPER = {1000: (12.7, 10.7, 13.3), 2000: (7.4, 6.6, 12.2), 3000: (6.3, 5.5, 18.2)}
"""Table 3 of Wang, Zhang, Du and Liu, as added + deleted + reversed arcs."""
SHARES = (0.1, 0.2, 0.3)


def holed(name, rows, share, seed):
    """A sample, and the same with cells missing completely at random."""
    whole = standard_network(name).sample(rows, seed)
    whole = whole.apply(lambda column: column.cat.remove_unused_categories())
    return whole, whole.mask(np.random.default_rng([seed, 1]).random(whole.shape) < share)


def alarm():
    """The paper's nine cells, with the default recipe. `examples/papers` runs the paper's own."""
    truth, rows = standard_network("alarm"), []
    for size, printed in PAPER.items():
        for share, paper in zip(SHARES, printed, strict=True):
            tables = [holed("alarm", size, share, size + seed)[1] for seed in range(3)]
            errors = [evobn.distance(evobn.learn(table), truth) for table in tables]
            rows.append(
                {"rows": size, "missing": f"{share:.0%}", "paper": paper}
                | {"evobn": np.mean([error.dag for error in errors])}
                | {"evobn, CPDAG errors": np.mean([error.cpdag for error in errors])}
            )
    rows.append({"rows": "mean", **pd.DataFrame(rows).iloc[:, 2:].mean()})
    show("ALARM with holes: added + deleted + reversed arcs, mean of 3 samples", rows)


def structural_em():
    """Structure, time and imputation on 1,000 rows with 20% missing."""
    if not present("bnlearn"):
        return
    evobn.learn(holed("asia", 100, 0.2, 0)[1])  # loads the kernels
    structures, imputations = [], []
    for name, seed in product(("alarm", "child"), range(5)):
        truth, (whole, table) = standard_network(name), holed(name, 1000, 0.2, seed)
        result, seconds = timed(evobn.learn, table)
        row = {"network": name, "sample": seed}
        ours = {
            "evobn on the whole sample": evobn.distance(evobn.learn(whole), truth).cpdag,
            "evobn": evobn.distance(result, truth).cpdag,
            "evobn s": seconds,
        }
        filled = {"evobn": result.network.impute(table), "mode": table.fillna(table.mode().iloc[0])}
        try:
            arcs, their_seconds = bnlearn_arcs("structural.em(d)", table)
            ours |= {"bnlearn": evobn.distance(arcs, truth).cpdag, "bnlearn s": their_seconds}
            filled["bnlearn"] = _imputed_by_bnlearn(arcs, table)
        except RuntimeError:
            ours["bnlearn"] = "failed"
        structures.append(row | ours)
        holes = table.isna().to_numpy()
        right = {k: (v.astype(str) == whole.astype(str)).to_numpy() for k, v in filled.items()}
        imputations.append(row | {k: 100 * v[holes].mean() for k, v in right.items()})
    show("CPDAG errors and seconds against structural.em: 1,000 rows, 20% missing", structures)
    show("Per cent of cells imputed rightly, each tool with its own graph", imputations)


def _imputed_by_bnlearn(arcs, table):
    lines = run_r(
        """set.seed(1); g <- empty.graph(names(d)); arcs(g) <- sapply(a, as.character)
        filled <- impute(bn.fit(g, d, method = "bayes"), d, method = "bayes-lw", strict = FALSE)
        write.table(filled, sep = "\\t", quote = FALSE, row.names = FALSE, col.names = FALSE)""",
        d=table,
        a=pd.DataFrame(arcs, columns=["from", "to"]),
    ).splitlines()
    return pd.DataFrame([line.split("\t") for line in lines], columns=table.columns)


def andes():
    """The whole command, on 223 variables and 5,000 rows with 10% missing."""
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "andes.csv"), Path(folder, "out")
        path.write_text(csv_text(holed("andes", 5000, 0.1, 0)[1]))
        seconds, megabytes = timed_command("learn", path, "--out", out)
        errors = evobn.distance(evobn.load(out), standard_network("andes")).cpdag
    show("andes with holes", [{"seconds": seconds, "MB": megabytes, "CPDAG errors": errors}])


def link():
    """`learn` on 724 variables and 2,000 rows with 5% missing."""
    evobn.learn(holed("alarm", 300, 0.2, 0)[1])  # loads the kernels
    result, seconds = timed(evobn.learn, holed("link", 2000, 0.05, 0)[1])
    errors = evobn.distance(result, standard_network("link")).cpdag
    show("link with holes", [{"seconds": seconds, "CPDAG errors": errors}])


def schemes():
    """Each completion under the default recipe."""
    rows = []
    for name, share in [("alarm", 0.1), ("alarm", 0.3), ("child", 0.3), ("insurance", 0.2)]:
        truth, samples = standard_network(name), [holed(name, 1000, share, s) for s in range(2)]
        row = {"network": name, "missing": f"{share:.0%}"}
        for scheme in ("auto", "sampled-em", "available-cases", "no holes"):
            recipe = evobn.recipe(completion=None if scheme == "no holes" else scheme)
            results = [evobn.learn(pair[scheme != "no holes"], recipe) for pair in samples]
            row[scheme] = np.mean([evobn.distance(result, truth).cpdag for result in results])
        rows.append(row)
    show("CPDAG errors by completion: 1,000 rows, mean of 2 samples", rows)


if __name__ == "__main__":
    main(alarm, structural_em, andes, link, schemes)
