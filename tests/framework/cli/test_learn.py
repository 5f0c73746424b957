import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from tests.support import DATA, chain_table, public


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain_table(4).to_csv("t.csv", index=False)


@pytest.mark.parametrize("options", [[], ["--categories"]])
def test_demo_finds_its_truth(options):
    assert "0 added, 0 missed, and 0 errors" in run("demo", *options).stdout


def test_learn_prints_and_saves_without_overwriting():
    first = run("learn", "t.csv", "--require", "c", "d")
    assert "d <- c\n" in first.stdout
    assert "* joined, direction unsure" in first.stdout
    run("learn", "t.csv", "--max-parents", 0)
    assert (len(evobn.load("evobn-out").arcs), len(evobn.load("evobn-out-2").arcs)) == (3, 0)


def test_options_reach_the_run():
    options = "--recipe ga --set population=7 --set generations=2 --score k2 --seed 4"
    run("learn", "t.csv", *options.split(), "--tier", "d, c", "--tier", "a", "--out", "o")
    result = evobn.load("o")
    assert (result.recipe["population"], len(result.history), result.score_name) == (7, 3, "k2")
    assert (result.settings["seed"], result.settings["tiers"]) == (4, [["d", "c"], ["a"]])


@pytest.mark.parametrize("graph", ["o", "o/arcs.csv", "o/network.bif"])
def test_an_arc_is_removed_and_the_rest_fitted_again(graph):
    run("learn", "t.csv", "--require", "a", "b", "--out", "o")
    printed = run("fit", graph, "t.csv", "--remove", "a", "b", "--out", "edited").stdout
    assert set(evobn.load("edited").arcs) == set(evobn.load("o").arcs) - {("a", "b")}
    assert "Score lost by removing each arc" in printed
    assert run("learn", "t.csv", "--start", graph).exit_code == 0


def test_fit_keeps_a_results_knowledge_and_table_options():
    run("learn", "t.csv", "--tier", "a", "--tier", "b", "--drop", "d", "--out", "o")
    assert "3 variables, 2 arcs (2 firm)" in run("fit", "o", "t.csv", "--out", "again").stdout
    turned = run("fit", "o", "t.csv", "--remove", "a", "b", "--add", "b", "a", "--out", "turned")
    assert "set aside: the tier of 'b'." in turned.stderr


def test_a_notice_is_given_once():
    run("learn", "t.csv", "--lags", "1", "--forbid", "a", "d", "--out", "o")
    assert run("fit", "o", "t.csv", "--out", "again").stderr.count("A bare name means") == 1


def test_arcs_as_a_spreadsheet_saves_them():
    Path("arcs.csv").write_text("From;To\na; b\n;\nc;d\n")
    run("fit", "arcs.csv", "t.csv", "--out", "o")
    assert evobn.load("o").arcs == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn absent.csv", "absent.csv"),
        ("learn t.csv --recipe gaa", "Did you mean 'ga'"),
        ("learn t.csv --set population", "KEY=VALUE"),
        ("learn t.csv --out t.csv", "Cannot save in t.csv"),
        ("learn t.csv --start t.csv", "'from' and 'to'"),
        ("columns t.csv --bins a=3,4", "--cuts takes where to cut"),
        ("columns t.csv --bins 3 --bins a=4", "COLUMN=4 for each"),
        ("columns t.csv --hidden 2", "--hidden type=2"),
        ("columns t.csv --target 1", "--target CODE=A,B"),
        ("lern t.csv", "Did you mean 'learn'"),
    ],
)
def test_bad_input_exits_with_2(arguments, message):
    done = run(*arguments.split())
    assert done.exit_code == 2
    assert message in done.stderr
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_ctrl_c_keeps_the_best_graph_so_far():
    Path("watch.py").write_text(
        "import evobn\n@evobn.hookimpl\ndef generation_finished(run):\n"
        "    if run.generation == 20: print('under way', flush=True)\n"
    )
    endless = "learn t.csv --recipe ga --set stop=stop --plugin watch.py --time-limit 60 --out o"
    command = [sys.executable, "-m", "evobn", *endless.split()]

    def as_from_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, preexec_fn=as_from_a_terminal
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 0
    assert (evobn.load("o").stopped, len(evobn.load("o").arcs)) == ("interrupted", 3)


@pytest.mark.parametrize(
    ("words", "printed", "heavy"),
    [
        (["--help"], "learn", {"numpy", "pandas", "numba"}),
        (["columns", "t.csv"], "treatment", {"numba", "scipy"}),
    ],
)
def test_a_light_command_imports_nothing_heavy(words, printed, heavy):
    asking = f"m.main({words}, standalone_mode=False)"
    code = f"import sys, evobn.cli.main as m; {asking}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert printed in loaded
    assert not heavy & set(loaded)


REAL = {path.name for path in DATA.glob("real/*")} - {"light-tunnel-arcs.csv", "time-order.json"}
HUGE = "accidents", "covertype", "jester", "seoul", "wearables"
LARGE = *HUGE, "buildings", "light-tunnel", "mushroom", "nltcs", "chickenpox"


@pytest.mark.parametrize("name", sorted(REAL) or ["absent"])
def test_every_real_file_is_learnt_and_checked_with_no_option(name, request):
    if name.startswith(LARGE):
        request.getfixturevalue("no_sampler")
    brief = ["--set", "generations=2"] * name.startswith(HUGE)
    assert run("learn", public(f"real/{name}"), "--out", "o", *brief).exit_code == 0
    result = evobn.load("o")
    assert len(result.arcs) > 2
    table = result.training_data()
    given = table.static if table.unit else ()
    assert len(result.tables["check-variables"]) == len(result.variables) - len(given)
    if Path("o/network.bif").exists():  # it waits to be asked for if its tables are huge
        assert len(evobn.read_network("o/network.bif").dag.arcs) == len(result.network.dag.arcs)
