"""How near the truth the learnt graphs come, and why the default score is what it is."""

import numpy as np
import pandas as pd

import evobn
from evobn.data.preparing.codes import decode, encode
from evobn_plugins.scores import Bdeu, Sparse
from tests.benchmarks.harness import main, show, timed
from tests.benchmarks.peers import as_peers_read_it, learnt_by
from tests.support import standard_network

NETWORKS = [
    "child",
    "insurance",
    "alarm",
    "hailfinder",
    "hepar2",
    "win95pts",
    "water",
    "barley",
    "pathfinder",
    "andes",
]
SEED = 21


def judged(arcs, truth, training):
    """CPDAG errors, and nats lost on each new row against the true network."""
    held_out = decode(encode(truth.sample(5000, seed=SEED + 1), truth.variables))
    fitted = evobn.fit(arcs, training)
    loss = (truth.log_likelihood(held_out) - fitted.log_likelihood(held_out)) / len(held_out)
    return evobn.distance(arcs, truth).cpdag, loss


def structure():
    scores = {"evobn": None, "charged BDeu": Sparse(score=Bdeu()), "BIC": "bic"}
    for length in (5000, 500):
        errors, losses = {}, {}
        for name in NETWORKS:
            truth = standard_network(name)
            training = truth.sample(length, seed=SEED)
            in_order = as_peers_read_it(training)
            # A network's file lists parents first, and the peers break ties by column.
            table = in_order.sample(frac=1, axis=1, random_state=SEED)
            found = {label: evobn.learn(table, score=s).arcs for label, s in scores.items()}
            peers = {peer: learnt_by(peer, table) for peer in ("bnlearn tabu", "pyAgrum")}
            peers["bnlearn tabu, columns not shuffled"] = learnt_by("bnlearn tabu", in_order)
            found |= {peer: learnt[0] for peer, learnt in peers.items() if learnt}
            outcomes = {label: judged(arcs, truth, training) for label, arcs in found.items()}
            errors[name] = {label: outcome[0] for label, outcome in outcomes.items()}
            losses[name] = {label: outcome[1] for label, outcome in outcomes.items()}
        rows = [{"network": name, **row} for name, row in errors.items()]
        rows.append({"network": "all", **pd.DataFrame(errors).sum(axis=1).to_dict()})
        rows.append({"network": "held-out loss", **pd.DataFrame(losses).mean(axis=1).to_dict()})
        show(f"CPDAG errors at {length:,} rows", rows)


def noise():
    rows = []
    for length in (100, 1000):
        rows.append({"rows": length})
        for states in (2, 15):
            rare = np.array([1 - 0.01 * (states - 1), *[0.01] * (states - 1)])
            for label, frequencies in {"even": None, "1% rare": rare}.items():
                draws = np.random.default_rng(SEED).choice(states, (10, length, 120), p=frequencies)
                arcs = [len(evobn.learn(pd.DataFrame(table)).arcs) for table in draws]
                rows[-1][f"{states} states, {label}"] = float(np.mean(arcs))
    show("False arcs among 120 independent columns, mean of 10 tables", rows)


def recipes():
    truth = standard_network("hepar2")
    table = truth.sample(5000, seed=SEED)
    names = [name for name in evobn.Catalogue.current().shelves["recipe"] if name != "exact"]
    choices = [(name, None) for name in names]
    choices += [("memetic", score) for score in ("bic", "aic", "k2", "bdeu", "bds", "qnml")]
    rows = []
    for name, score in choices:
        recipe = evobn.recipe(name, **({"edges": 100} if name == "c-impea" else {}))
        result, seconds = timed(evobn.learn, table, recipe, score=score)
        errors = evobn.distance(result.cpdag, truth)
        rows.append({"recipe": name, "fitness": result.recipe["fitness"]["name"], "s": seconds})
        rows[-1] |= {"skeleton errors": errors.skeleton, "CPDAG errors": errors.cpdag}
    show("Each recipe and score on 5,000 rows of hepar2", rows)


if __name__ == "__main__":
    main(structure, noise, recipes)
