import io

import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main

ROWS = ["a,b=c,note", *["x,<=5,?", "y,>5, kept "] * 20, "x,?,NA", ",>5,1.0"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("\n".join(ROWS) + "\n")
    evobn.learn("data.csv", drop=["note"]).save("out")
    return tmp_path


def run(*arguments, code=0):
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code == code, done.output
    return done.stderr if code else done.stdout


def test_sample(folder):
    expected = evobn.load("out").network.sample(7, seed=3).astype(str)
    printed = run("sample", "out", "--rows", "7", "--seed", "3")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), expected)
    for name, read in [("s.csv.gz", pd.read_csv), ("s.parquet", pd.read_parquet)]:
        run("sample", "out/result.json", "-n", "7", "--seed", "3", "--out", name)
        pd.testing.assert_frame_equal(read(name).astype(str), expected)
    assert {row[0] for row in run("sample", "out/network.bif", "--do", "a=y").split()[1:]} == {"y"}
    assert "must end in .csv" in run("sample", "out", "--out", "out/network.bif", code=2)


def test_query_counts_the_matching_rows_or_says_why_not(folder):
    question = ("query", "out", "a", "--given", "b=c=<=5")
    chance = evobn.load("out").network.query("a", {"b=c": "<=5"})["x"]
    assert f"x  {chance:.4f}" in run(*question)
    assert "20 of 42 training rows match" in run(*question)
    (folder / "data.csv").rename("moved.csv")
    assert "not available" in run(*question)
    assert "20 of 42 rows match" in run(*question, "--data", "moved.csv")


def test_query_warns_of_an_intervention_on_a_reversible_arc(folder):
    assert "could point the other way" in run("query", "out", "--do", "a=x")


def test_bad_queries(folder):
    assert "Unknown state 'z'" in run("query", "out", "--given", "a=z", code=2)
    assert "VARIABLE=STATE" in run("query", "out", "--given", "a", code=2)
    assert "given twice" in run("query", "out", "--given", "a=x", "--given", "a=y", code=2)


def test_impute_changes_only_the_holes(folder):
    assert run("impute", "out", "data.csv").splitlines() == [*ROWS[:-2], "x,<=5,NA", "y,>5,1.0"]
    assert "itself" in run("impute", "out", "data.csv", "--out", "./data.csv", code=2)


def test_impute_leaves_harmless_text_and_tells_of_what_it_guards(folder):
    harmless = ["+44 20 7946", "+1 (555) 010-99", "@bob", "-ve", "'-ve", "- see note"]
    dangerous = ["=1+1", "-cmd|' /C calc'!A0", "@SUM(A1)", "+A1", "+1+1", '+HYPERLINK("x")']
    table = pd.DataFrame({"a": "x", "kept": harmless, "guarded": dangerous})
    table.to_csv("new.csv", index=False)
    done = CliRunner().invoke(main, ["impute", "out", "new.csv", "--header"])
    expected = table.assign(guarded="'" + table.guarded)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout)), expected)
    assert "apostrophe in front, in 'guarded'." in done.stderr


def test_impute_keeps_a_parquet_file_but_for_its_holes(folder):
    ids = pd.array([10**18 + 1, None, 10**18 + 3], "Int64")
    whole = pd.DataFrame({"id": ids, "a": ["x", "y", "y"], "b=c": ["<=5", ">5", ">5"]}, [7, 9, 4])
    whole.assign(a=["x", "y", None]).to_parquet("new.parquet")
    run("impute", "out", "new.parquet", "--out", "filled.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("filled.parquet"), whole)
    assert run("impute", "out", "new.parquet").split()[-1] == f"4,{10**18 + 3},y,>5"
