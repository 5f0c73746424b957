"""Writing never destroys."""

import os
import stat
import threading
from pathlib import Path

import pytest

import evobn
from evobn.files import DRAFT, write_file, write_files
from tests.support import chain_table


@pytest.fixture(scope="module")
def result():
    return evobn.learn(chain_table(3), "hill-climb")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["report.html", "arcs.csv", "result.json", "network.bif"])
def test_a_file_that_evobn_did_not_save_is_not_replaced(tmp_path, result, name):
    (tmp_path / name).write_text('{"format": 2, "mine": true}')
    before = contents(tmp_path)
    with pytest.raises(evobn.FileError, match=f"{name}.*did not save it"):
        result.save(tmp_path)
    assert contents(tmp_path) == before


def test_nor_is_one_beside_a_result_that_has_no_such_table(tmp_path, result):
    result.save(tmp_path)
    (tmp_path / "strengths.csv").write_text("mine")
    with pytest.raises(evobn.FileError, match=r"strengths\.csv"):
        evobn.bootstrap(chain_table(3), "hill-climb", replicates=2, workers=0).save(tmp_path)
    assert (tmp_path / "strengths.csv").read_text() == "mine"


def test_a_damaged_result_is_replaced(tmp_path, result):
    result.save(tmp_path)
    (tmp_path / "result.json").write_text((tmp_path / "result.json").read_text()[:100])
    result.save(tmp_path)
    assert evobn.load(tmp_path).arcs == result.arcs


def test_no_save_replaces_the_training_table(tmp_path):
    chain_table(3).to_csv(table := tmp_path / "rows.txt", index=False)
    (tmp_path / "link.txt").symlink_to(table)
    os.link(table, tmp_path / "twin.txt")
    result = evobn.learn(table, "hill-climb")
    result.save(tmp_path / "out")
    saves = [result.export, evobn.load(tmp_path / "out").network.save, evobn.fit([], table).save]
    for save in saves:
        for name in ("rows.txt", "link.txt", "twin.txt", "out/../rows.txt"):
            with pytest.raises(evobn.FileError, match="training table"):
                save(tmp_path / name)


def test_a_study_replaces_only_a_study_and_never_its_data(tmp_path):
    evobn.compare(chain_table(3), "hill-climb", seeds=1, workers=0).save(tmp_path)
    chain_table(3).to_csv(tmp_path / "tests.csv", index=False)
    study = evobn.compare(tmp_path / "tests.csv", "hill-climb", seeds=1, workers=0)
    with pytest.raises(evobn.FileError, match="being read"):
        study.save(tmp_path)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/summary.csv").write_text("mine")
    with pytest.raises(evobn.FileError, match="did not save it"):
        study.save(tmp_path / "other")


def test_modes_and_links_survive(tmp_path, result):
    result.save(out := tmp_path / "out")
    (out / "result.json").chmod(0o600)
    (out / "arcs.csv").replace(elsewhere := tmp_path / "arcs.csv")
    (out / "arcs.csv").symlink_to(elsewhere)
    elsewhere.write_text("old")
    elsewhere.chmod(0o666)
    result.save(out)
    assert stat.S_IMODE((out / "result.json").stat().st_mode) == 0o600
    assert stat.S_IMODE(elsewhere.stat().st_mode) == 0o666
    assert (out / "arcs.csv").is_symlink()
    assert elsewhere.read_text().startswith("from,to")


def test_a_read_only_file_and_a_pipe_are_refused(tmp_path):
    (tmp_path / "kept").write_text("mine")
    (tmp_path / "kept").chmod(0o444)
    os.mkfifo(tmp_path / "pipe")
    for name, why in (("kept", "read-only"), ("pipe", "not an ordinary file")):
        with pytest.raises(evobn.FileError, match=why):
            write_file(tmp_path / name, "new")


def test_drafts_that_a_kill_left_are_cleared(tmp_path, result):
    for name in ("arcs.csv", "strengths.csv"):
        (tmp_path / f".{name}{DRAFT}").write_text("half")
    result.save(tmp_path)
    assert not list(tmp_path.glob(".*"))


def test_a_second_writer_waits_for_the_first(tmp_path, monkeypatch):
    def output(text):
        return {tmp_path / name: text for name in "abc"}

    second, replace = threading.Thread(target=write_files, args=[output("second")]), Path.replace

    def interleaved(draft, target):
        if target.name == "b" and second.ident is None:
            second.start()
            second.join(0.2)  # unhindered, it would be done, and half of it then be replaced
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", interleaved)
    write_files(output("first"))
    second.join()
    assert contents(tmp_path) == dict.fromkeys("abc", b"second")


def test_ctrl_c_between_two_files_leaves_one_whole_output(tmp_path, monkeypatch):
    write_files({tmp_path / name: "old" for name in "ab"})
    replace, calls = Path.replace, []

    def interrupted(draft, target):
        calls.append(target)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files({tmp_path / name: "new" for name in "ab"})
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}
