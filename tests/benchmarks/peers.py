"""The peers' structure learners. Each returns its arcs and its seconds of search alone.

Python peers run in a process of their own, so that one that takes too long can be left behind.
"""

import logging
import multiprocessing
import subprocess
import tempfile
import warnings
from pathlib import Path

from tests.benchmarks.harness import bnlearn_arcs, present, timed

IN_R = {
    "bnlearn tabu": "tabu(d)",
    "bnlearn restarts": "hc(d, restart = 50, perturb = 10)",
}


def pyagrum_greedy(table):
    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "d.csv"), index=False)
        learner = pyagrum.BNLearner(str(Path(folder, "d.csv")), [""], False)
    learner.setNumberOfThreads(2)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    dag, seconds = timed(learner.learnDAG)
    return [tuple(map(learner.nameFromId, arc)) for arc in dag.arcs()], seconds


def pgmpy_hill_climb(table):
    warnings.simplefilter("ignore")
    from pgmpy.estimators import HillClimbSearch

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    dag, seconds = timed(HillClimbSearch(table).estimate, "bic-d", show_progress=False)
    return list(dag.edges), seconds


def andrey_boss(table):
    """BOSS under BDeu. Its answer is an equivalence class, with an undirected edge as two arcs."""
    warnings.simplefilter("ignore")
    import andrey

    codes = table.apply(lambda column: column.cat.codes)
    found, seconds = timed(andrey.boss, codes, score_func="local_score_BDeu")
    arcs = []
    for first, second, *marks in found.structure.to_edges().tolist():
        ends = table.columns[first], table.columns[second]
        arcs += [arc for arc, tail in zip((ends, ends[::-1]), marks, strict=True) if tail == 1]
    return arcs, seconds


IN_PYTHON = {"pyAgrum": pyagrum_greedy, "pgmpy": pgmpy_hill_climb, "andrey BOSS": andrey_boss}


def learnt_by(peer, table, patience=60):
    """A peer's arcs and seconds under BIC, or `None` if it is absent or outlasts our patience."""
    if not present(peer.split()[0].lower()):
        return None
    try:
        if peer in IN_R:
            return bnlearn_arcs(IN_R[peer], table, patience)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply_async(IN_PYTHON[peer], [table]).get(patience)
    except (subprocess.TimeoutExpired, multiprocessing.TimeoutError):
        return None


def as_peers_read_it(table):
    """Only the states that occur, and only the columns that vary, which bnlearn insists on."""
    varying = table.loc[:, table.nunique() > 1]
    return varying.apply(lambda column: column.cat.remove_unused_categories())
