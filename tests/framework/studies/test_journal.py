import json
import linecache
import signal
import subprocess
import sys

import pytest

import evobn
from tests.support import chain_table

TABLE = chain_table(4, 100)
CELL = """
import evobn
REPEATS = 1

def helper(dag):
    return [dag for _ in range(REPEATS)][0]

class Mine(evobn.Mutation):
    count: int = 1
    def mutate(self, dag, run):
        return helper(dag)
"""


KILLED = """
import os, signal, evobn

def die(done, total):
    if done == 2:
        os.kill(os.getpid(), signal.SIGKILL)

evobn.compare("table.csv", "hill-climb", seeds=3, workers=0, journal="journal", progress=die)
"""


def reused(folder, recipe="hill-climb", data=TABLE, **options):
    """How many runs a study finds in the journal."""
    reports = []
    options = {"seeds": 2, "progress": lambda done, _: reports.append(done), **options}
    evobn.compare(data, recipe, workers=0, journal=folder, **options)
    return reports[0]


def from_notebook(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)  # noqa: S102
    return evobn.Recipe(population=2, vary=[namespace["Mine"]()], stop=evobn.Stop(generations=1))


def test_a_stopped_study_resumes_to_the_same_table(tmp_path):
    def interrupt(done, _total):
        if done == 2:
            raise KeyboardInterrupt

    def study(**options):
        return evobn.compare(TABLE, "hill-climb", seeds=3, workers=0, **options)

    stopped = study(journal=tmp_path, progress=interrupt)
    assert stopped.is_interrupted
    assert list(stopped.table["score"].notna()) == [True, True, False]
    resumed = study(journal=tmp_path).table
    assert list(resumed["seconds"][:2]) == list(stopped.table["seconds"][:2])
    assert resumed.drop(columns="seconds").equals(study().table.drop(columns="seconds"))


def test_another_process_resumes_a_killed_study(tmp_path):
    TABLE.to_csv(file := tmp_path / "table.csv", index=False)
    killed = subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path, timeout=300)
    assert killed.returncode == -signal.SIGKILL
    assert reused(tmp_path / "journal", data=file, seeds=3) == 2
    resumed, unbroken = (
        evobn.compare(file, "hill-climb", seeds=3, workers=0, journal=journal).table
        for journal in (tmp_path / "journal", None)
    )
    assert resumed.drop(columns="seconds").equals(unbroken.drop(columns="seconds"))


@pytest.mark.parametrize(
    "change",
    [
        {"data": chain_table(4, 100, seed=1)},
        {"grid": {"tenure": [3]}},
        {"evaluations": 20},
        {"judge": "bic"},
        {"max_parents": 1},
        {"holdout": 0.3},
        {"truth": [("a", "b")]},
    ],
)
def test_only_the_same_run_is_reused(tmp_path, change):
    assert [reused(tmp_path), reused(tmp_path, seeds=3), reused(tmp_path, **change)] == [0, 2, 0]


@pytest.mark.parametrize(
    "edit", [("return helper(dag)", "return dag"), ("[0]", "[-1]"), ("REPEATS = 1", "REPEATS = 2")]
)
def test_an_edited_operator_is_run_again(tmp_path, edit):
    assert reused(tmp_path, from_notebook(CELL)) == 0
    assert reused(tmp_path, from_notebook("# A comment changes nothing.\n" + CELL)) == 2
    assert reused(tmp_path, from_notebook(CELL.replace(*edit))) == 0


def test_a_damaged_entry_is_made_again_and_a_later_format_is_refused(tmp_path):
    reused(tmp_path)
    entry = next(tmp_path.iterdir())
    entry.write_text(entry.read_text()[:50])
    with pytest.warns(evobn.Notice, match="damaged"):
        assert reused(tmp_path) == 1
    entry.write_text(json.dumps({"format": 2}))
    with pytest.raises(evobn.FileError, match="format 2"):
        reused(tmp_path)


def from_script(path, text):
    path.write_text(text)
    linecache.checkcache()
    namespace = {"__name__": "__main__"}
    exec(compile(text, str(path), "exec"), namespace)  # noqa: S102
    return evobn.Recipe(population=2, vary=[namespace["Mine"]()], stop=evobn.Stop(generations=1))


def test_a_script_is_known_by_the_code_that_was_run(tmp_path):
    script, journal = tmp_path / "study.py", tmp_path / "journal"
    edited = CELL.replace("return helper(dag)", "return dag")
    recipe = from_script(script, CELL)
    assert reused(journal, recipe) == 0
    assert reused(journal, from_script(script, "# Moved down.\n" + CELL)) == 2
    script.write_text(edited)
    linecache.checkcache()
    reused(journal, recipe)  # the old code, under the new text
    assert reused(journal, from_script(script, edited)) == 0


@pytest.mark.parametrize("outcome", [{}, {"row": {"score": "high"}}, {"arcs": [[0, 99]]}, [], None])
def test_an_entry_with_a_wrong_field_is_made_again(tmp_path, outcome):
    reused(tmp_path, seeds=1)
    (entry,) = tmp_path.iterdir()
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"outcome": outcome}))
    assert [reused(tmp_path, seeds=1), reused(tmp_path, seeds=1)] == [0, 1]
