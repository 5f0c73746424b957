"""Real processes. Each takes a second to start, so each test tries several things."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import evobn
from evobn.studies.workers import LocalWorkers, WorkerDied
from tests.support import chain_table

PLUGIN = """
import evobn

class Prune(evobn.Mutation):
    genome = evobn.Dag
    def mutate(self, dag, run):
        return dag.with_parents(int(run.rng.integers(len(dag))), ())

@evobn.hookimpl
def register_operators():
    return [Prune]
"""
# No `__main__` guard. The operator kills its worker once, in the run of seed 1.
SCRIPT = """
import os, pathlib, signal, sys
import evobn

armed = pathlib.Path("armed").resolve()

class Fatal(evobn.Mutation):
    def mutate(self, dag, run):
        print("Printing is harmless.")
        if run.settings.seed == 1 and armed.exists():
            armed.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return dag

vary = ["tournament", "add-arc", "prune", Fatal(rate=0.2)]
recipe = evobn.recipe("ga", plugins=["prune.py"], population=6, vary=vary)
options = dict(seeds=3, evaluations=60, plugins=["prune.py"])
evobn.compare("table.csv", recipe, workers=0, **options).table.to_csv("here.csv")
for place, where in dict(local=dict(workers=1), dask=dict(executor=sys.argv[1])).items():
    armed.touch()
    evobn.compare("table.csv", recipe, **where, **options).table.to_csv(f"{place}.csv")
    assert not armed.exists()
"""


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The script's table of runs from each place, by name."""
    distributed, folder = pytest.importorskip("distributed"), tmp_path_factory.mktemp("script")
    chain_table(6, 6000).to_csv(folder / "table.csv", index=False)
    (folder / "prune.py").write_text(PLUGIN)
    (folder / "study.py").write_text(SCRIPT)
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        command = [sys.executable, "study.py", cluster.scheduler_address]
        subprocess.run(command, cwd=folder, check=True, timeout=300)
    places = ("here", "local", "dask")
    return {place: pd.read_csv(folder / f"{place}.csv").drop(columns="seconds") for place in places}


def test_a_local_worker_that_dies_costs_only_its_run(tables):
    assert "exit code -9" in tables["local"]["error"][1]
    here, local = (tables[place].drop(index=1, columns="error") for place in ("here", "local"))
    pd.testing.assert_frame_equal(here, local, check_dtype=False)


def test_a_dask_cluster_loses_nothing_with_a_killed_worker(tables):
    assert tables["here"]["error"].isna().all()
    pd.testing.assert_frame_equal(tables["here"], tables["dask"])


def test_any_executor_gives_the_same_bootstrap():
    table = chain_table(5, 40)
    with ThreadPoolExecutor(3) as executor:
        threaded = evobn.bootstrap(table, replicates=8, executor=executor)
    alone = evobn.bootstrap(table, replicates=8, workers=0)
    assert threaded.arcs == alone.arcs
    assert threaded.tables["strengths"].equals(alone.tables["strengths"])


def test_closing_ends_busy_workers():
    workers = LocalWorkers(1)
    assert workers.submit(os.getenv, "OMP_NUM_THREADS").result() == os.getenv(
        "OMP_NUM_THREADS", "1"
    )
    process = workers.submit(os.getpid).result()
    endless = workers.submit(signal.pause)
    workers.close()
    assert endless.cancelled() or isinstance(endless.exception(), WorkerDied)
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_what_cannot_travel_is_refused_with_a_way_out():
    lock = threading.Lock()
    recipe = evobn.Recipe(fitness=lambda dag: float(lock.locked()))
    with pytest.raises(evobn.RecipeError, match="workers=0"):
        evobn.compare(chain_table(3, 50), recipe)
