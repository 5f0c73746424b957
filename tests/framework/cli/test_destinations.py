"""No command destroys its input, another's files, or a graph that it has found."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import evobn
from evobn.cli import progress
from evobn.cli.main import main
from evobn.results import storage
from tests.support import chain_table

PLUGIN = "import evobn, pathlib\n@evobn.hookimpl\ndef generation_finished(run):\n    "


def run(line, **options):
    return CliRunner(**options).invoke(main, line.split())


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain_table(3).to_csv("t.csv", index=False)


@pytest.mark.parametrize(
    "line",
    [
        "compare b/tests.csv --out b",
        "compare t.csv --test b/tests.csv --out b",
        "learn a/arcs.csv --out a",
        "learn out/arcs.csv --out out",
        "learn t.csv --start out --out out",
        "learn t.csv --checkpoint new/result.json --out new",
        "learn t.csv --out site",
        "bootstrap t.csv --out site",
        "demo --out site",
        "fit out/arcs.csv t.csv --out out",
        "sample out --out t.csv",
        "sample out/network.bif --out t.csv",
        "sample out --out out/arcs.csv",
        "impute out a/arcs.csv --out t.csv",
    ],
)
def test_a_command_is_refused_before_any_work(line, monkeypatch):
    evobn.assess([("a", "b")], "t.csv").save("out")
    for name in ("a/arcs.csv", "b/tests.csv", "site/report.html"):
        Path(name).parent.mkdir()
        shutil.copy("t.csv", name)
    before = everything()
    monkeypatch.setattr("evobn.data.preparing.pipeline.read_table", None)  # any work would crash
    done = run(line)
    assert (done.exit_code, done.stderr[:19]) == (2, "Error: Cannot write")
    assert everything() == before


def test_a_command_may_repeat_itself_and_add_files_to_a_result():
    lines = ["learn t.csv --out o", "sample o --out o/drawn.csv", "export o o/graph.dot"]
    assert [run(line).exit_code for line in lines * 2] == [0] * 6


def test_a_command_holds_its_default_folder_from_the_start():
    Path("look.py").write_text(PLUGIN + "assert pathlib.Path('evobn-out').is_dir()")
    assert run("learn t.csv --plugin look.py").exit_code == 0


def test_learn_says_what_it_used_and_whether_its_end_is_good():
    printed = run("learn t.csv").stdout
    assert "500 rows, 3 variables" in printed
    assert "That is the normal end" in printed
    assert "may find a better graph" in run("learn t.csv --recipe ga --set generations=1").stdout


def test_a_limit_that_ends_before_any_search_saves_nothing():
    done = run("learn t.csv --time-limit 1e-9")
    assert (done.exit_code, list(everything())) == (2, [Path("t.csv")])
    assert "no finding" in done.stderr


@pytest.mark.parametrize("trouble", [KeyboardInterrupt, MemoryError])
def test_the_graph_outlives_a_later_step_and_replaces_no_whole_result(trouble, monkeypatch):
    run("learn t.csv --max-parents 0 --out earlier")

    def fail(_result):
        raise trouble

    monkeypatch.setattr(storage, "report_html", fail)
    for out, kept in (("new", "new"), ("earlier", "evobn-out")):
        done = run(f"learn t.csv --out {out}")
        assert done.exit_code
        assert f"kept in {kept}." in done.stderr
        assert len(evobn.load(kept).arcs) == 2
    assert evobn.load("earlier").arcs == []


def test_a_second_ctrl_c_in_the_search_keeps_the_graph():
    Path("stop.py").write_text(PLUGIN + "if run.generation == 1: raise KeyboardInterrupt")
    assert run("learn t.csv --plugin stop.py --out o").exit_code
    assert (evobn.load("o").stopped, len(evobn.load("o").arcs)) == ("interrupted", 2)


def test_a_plugin_that_fails_after_the_search_costs_no_graph():
    Path("late.py").write_text(PLUGIN.replace("generation_finished", "run_finished") + "1 / 0")
    assert run("learn t.csv --plugin late.py --out o").exit_code == 2
    assert len(evobn.load("o").arcs) == 2


def test_a_long_step_is_reported_into_a_pipe(monkeypatch):
    monkeypatch.setattr(progress, "FIRST_REPORT", 0.001)
    monkeypatch.setattr(progress, "LONGEST_SILENCE", 0.001)
    monkeypatch.setattr(storage, "report_html", lambda _: time.sleep(0.2) or "")
    assert "s] Fitting the tables" in run("learn t.csv").stderr


def test_a_cp1252_pipe_takes_any_name():
    chain_table(2).replace({0: "低"}).rename(columns={"a": "年齢"}).to_csv("t.csv", index=False)
    assert "\\u5e74" in run("learn t.csv --out o", charset="cp1252").stdout
    assert run("query o", charset="cp1252").exit_code == 0
    assert run("sample o", charset="cp1252").stdout_bytes.decode().startswith("年齢,b")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has a disk that is full")
def test_standard_output_on_a_full_disk():
    evobn.demo_network().save("demo.bif")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "evobn", "sample", "demo.bif", "--rows", "3"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    message = "Error: Cannot use the output: No space left on device.\n"
    but_progress = re.sub(r"\[\d+ s\] .*\n", "", done.stderr)
    assert (done.returncode, but_progress) == (2, message)
