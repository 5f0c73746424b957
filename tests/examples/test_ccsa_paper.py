"""The scripts that rerun the paper on cuckoo search."""

import runpy
from importlib.util import find_spec

import numpy as np
import pytest
from deap import benchmarks

import evobn
from tests.support import ROOT, standard_network

FUNCTIONS, ALARM = (
    runpy.run_path(ROOT / "examples" / "papers" / f"ccsa_{name}.py")
    for name in ("functions", "alarm")
)
needs_pgmpy = pytest.mark.skipif(not find_spec("pgmpy"), reason="ALARM comes with pgmpy")


@pytest.mark.parametrize("name", ["griewank", "rastrigin", "rosenbrock"])
def test_a_function_is_the_one_that_deap_has(name):
    point = np.random.default_rng(0).uniform(-5, 5, 10)
    assert (FUNCTIONS[name](point),) == pytest.approx(getattr(benchmarks, name)(point))


def test_schaffers_function_has_its_minimum_and_its_ring():
    assert FUNCTIONS["schaffer"](np.zeros(2)) == 0
    assert FUNCTIONS["schaffer"](np.array([0, 3.1385])) == pytest.approx(0.009716, abs=1e-6)


def test_cauchy_mutation_beats_plain_cuckoo_search_on_rastrigin_as_printed():
    problem = FUNCTIONS["PROBLEMS"]["Rastrigin"]
    plain, cauchy = (
        FUNCTIONS["curves"](problem, "as printed", name, 3, 200)[0][:, -1].mean()
        for name in ("cuckoo", "ccsa")
    )
    assert cauchy < min(plain, problem.precision)


def test_the_functions_script_runs(tmp_path):
    table = FUNCTIONS["main"](["--quick", "--out", str(tmp_path / "plots")])
    assert len(table) == 16
    assert (table["mean"] > 0).all()
    assert (tmp_path / "plots" / "ccsa_functions.png").read_bytes().startswith(b"\x89PNG")


@needs_pgmpy
def test_the_alarm_script_runs(tmp_path):
    means = ALARM["main"](["--quick", "--threads", "1", "--out", str(tmp_path)])
    assert set(means.index.get_level_values("recipe")) > {"bnsl-id-ccsa", "memetic"}
    assert (means["all three"] == means[["added", "deleted", "reversed"]].sum(axis=1)).all()
    assert (means["deleted"] < 10).all()
    assert (tmp_path / "ccsa_alarm.png").read_bytes().startswith(b"\x89PNG")


@needs_pgmpy
def test_alarm_is_read_from_a_folder_that_holds_it(tmp_path):
    with pytest.raises(SystemExit, match="holds neither"):
        ALARM["alarm"](tmp_path)
    standard_network("alarm").save(tmp_path / "alarm.bif")
    assert evobn.distance(ALARM["alarm"](tmp_path), standard_network("alarm")).dag == 0
