"""Fitting and using a network, beside R bnlearn, pyAgrum and pgmpy.

python -m tests.benchmarks.networks [held_out] [using] [large_tables] [fitting]
"""

import tempfile
from pathlib import Path

import numpy as np

import evobn
from evobn.data.preparing.codes import decode, encode
from tests.benchmarks.harness import main, present, show, timed
from tests.support import DATA, run_r, standard_network

ROWS, QUERIES, HOLED_ROWS = 50_000, 20, 500
JOBS = ("sample", "log-likelihood", "query", "impute")


def held_out():
    """Each tool learns a graph and its tables. The peers get the better of two usual priors."""
    rows = []
    for name in ("nltcs", "jester"):
        if not (DATA / f"real/{name}.train.csv.gz").exists():
            print(f"Skipping {name}, which is not in the folder that EVOBN_DATA names.\n")
            continue
        data = evobn.prepare(DATA / f"real/{name}.train.csv.gz")
        train, test = (
            decode(data),
            decode(encode(DATA / f"real/{name}.test.csv.gz", data.variables)),
        )
        row = {"data": name, "evobn": evobn.learn(data).network.log_likelihood(test)}
        if present("bnlearn"):
            code = """g <- tabu(d)
            for (n in c(1, 10)) cat(logLik(bn.fit(g, d, method = "bayes", iss = n), t), "")"""
            row["bnlearn tabu"] = max(map(float, run_r(code, d=train, t=test).split()))
        if present("pyagrum"):
            row["pyAgrum"] = max(_pyagrum_held_out(train, test, weight) for weight in (0.1, 1.0))
        rows.append({k: v if k == "data" else f"{v / len(test):.4f}" for k, v in row.items()})
    show("Held-out log-likelihood for each row", rows)


def _pyagrum_held_out(train, test, weight):
    import pyagrum as gum

    learner = gum.BNLearner(train.astype(str))
    learner.useScoreBIC()
    learner.useGreedyHillClimbing()
    graph = learner.learnDAG()
    learner.useSmoothingPrior(weight)
    model, total = learner.learnParameters(graph), 0.0
    for name in model.names():
        table = model.cpt(name)
        cells = [test[v].map(model[v].index).to_numpy(int) for v in reversed(table.names)]
        total += np.log(table.toarray()[tuple(cells)]).sum()
    return total


def using():
    """The same jobs for every tool, timed in its own process with the network already loaded."""
    rows = []
    for name in ("alarm", "hepar2", "andes"):
        network, rng = standard_network(name), np.random.default_rng(0)
        with tempfile.TemporaryDirectory() as folder:
            # Through the file, so that every tool has the same plain names.
            network.save(path := Path(folder, "network.bif"))
            network = evobn.read_network(path)
            table = network.sample(ROWS)
            holey = table[:HOLED_ROWS].mask(rng.random((HOLED_ROWS, table.shape[1])) < 0.1)
            questions = _questions(table, rng)
            _evobn(network, table[:9], holey[:9], questions[:1])  # loads the kernel
            times = {"evobn": _evobn(network, table, holey, questions)}
            if present("bnlearn"):
                times["bnlearn"] = _bnlearn(path, table, holey)
            if present("pyagrum"):
                times["pyAgrum"] = _pyagrum(path, holey, questions)
            if present("pgmpy"):
                times["pgmpy"] = _pgmpy(network.to_pgmpy(), questions)
        rows += [
            {"network": name, "job": job, **{tool: own.get(job) for tool, own in times.items()}}
            for job in JOBS
        ]
    sizes = f"{ROWS:,} rows, {QUERIES} exact queries, {HOLED_ROWS} rows with 10% missing"
    show(f"Seconds to use a network: {sizes}", rows)


def large_tables():
    """Queries where the arithmetic on large cliques is all that counts."""
    if not present("pyagrum"):
        return
    rows = []
    for name in ("mildew", "barley", "pigs"):
        with tempfile.TemporaryDirectory() as folder:
            standard_network(name).save(path := Path(folder, "network.bif"))
            network = evobn.read_network(path)
            table = network.sample(QUERIES)
            questions = _questions(table, np.random.default_rng(0))
            network.query(network.names[0])  # loads the kernel
            ours = _evobn(network, table, table, questions)["query"]
            theirs = _pyagrum(path, table, questions)["query"]
        rows.append({"network": name, "evobn": ours, "pyAgrum": theirs})
    show(f"Seconds for {QUERIES} exact queries on networks with large cliques", rows)


def _questions(table, rng):
    """A random target and five observed variables, from each of the first rows."""
    picks = [rng.choice(table.columns, 6, replace=False).tolist() for _ in range(QUERIES)]
    return [(target, dict(table.loc[at, given])) for at, (target, *given) in enumerate(picks)]


def _evobn(network, table, holey, questions):
    return {
        "sample": timed(network.sample, len(table))[1],
        "log-likelihood": timed(network.log_likelihood, table)[1],
        "query": timed(lambda: [network.query(*question) for question in questions])[1],
        "impute": timed(network.impute, holey)[1],
    }


def _bnlearn(path, table, holey):
    """It has no exact query of its own."""
    printed = run_r(
        f"""b <- read.bif("{path.as_posix()}")
        for (v in names(d)) {{
          states <- dimnames(b[[v]]$prob)[[1]]
          d[[v]] <- factor(d[[v]], states); h[[v]] <- factor(h[[v]], states)
        }}
        took <- function(work) {{
          at <- Sys.time(); work; as.numeric(Sys.time() - at, units = "secs")
        }}
        cat(took(rbn(b, {ROWS})), took(logLik(b, d)),
            took(impute(b, h, method = "bayes-lw", strict = FALSE)))""",
        d=table,
        h=holey,
    )
    return dict(
        zip(("sample", "log-likelihood", "impute"), map(float, printed.split()), strict=True)
    )


def _pyagrum(path, holey, questions):
    """It has no call for the log-likelihood of given rows."""
    import pyagrum as gum

    model = gum.loadBN(str(path))

    def posteriors(targets, evidence):
        engine = gum.LazyPropagation(model)
        engine.setEvidence(evidence)
        engine.setTargets(set(targets))
        return [engine.posterior(target) for target in targets]

    def impute():
        for row in holey.to_dict("records"):
            seen = {name: state for name, state in row.items() if isinstance(state, str)}
            if holes := row.keys() - seen.keys():
                [posterior.argmax() for posterior in posteriors(holes, seen)]

    return {
        "sample": timed(gum.BNDatabaseGenerator(model).drawSamples, ROWS)[1],
        "query": timed(lambda: [posteriors([target], given) for target, given in questions])[1],
        "impute": timed(impute)[1],
    }


def _pgmpy(model, questions):
    from pgmpy.inference import VariableElimination

    ask = VariableElimination(model).query
    return {"query": timed(lambda: [ask([t], e, show_progress=False) for t, e in questions])[1]}


def fitting():
    """Tables for a given graph, with the smoothing chosen."""
    rows = []
    for name, size, share in [("link", 5000, 0), ("alarm", 1_000_000, 0), ("alarm", 100_000, 0.1)]:
        network = standard_network(name)
        table = network.sample(size)
        if share:
            table = table.mask(np.random.default_rng(0).random(table.shape) < share)
        seconds = timed(evobn.fit, network.graph, evobn.prepare(table))[1]
        rows.append({"network": name, "rows": size, "missing": f"{share:.0%}", "seconds": seconds})
    show("Fitting", rows)


if __name__ == "__main__":
    main(held_out, using, large_tables, fitting)
