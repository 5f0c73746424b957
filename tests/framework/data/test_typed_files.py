"""SPSS, Stata and Parquet files say what their columns are."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import evobn
from evobn.data.preparing.pipeline import prepare_as
from evobn.data.reading.sources import read_frame

rng = np.random.default_rng(0)
SURVEY = pd.DataFrame({"q": np.arange(210.0) % 7 + 1, "age": rng.normal(60, 20, 210).round()})
SURVEY["age"] = SURVEY["age"].clip(18, 89)
WORDS = dict(enumerate(["never", "hardly", "seldom", "at times", "often", "mostly", "always"], 1))
ENDS = {"q": {1: "never", 7: "always"}, "age": {89: "89 or older"}}


@pytest.fixture(params=["sav", "dta"])
def labelled(request, tmp_path):
    def save(table, labels, **about):
        write = getattr(pyreadstat, f"write_{request.param}")
        write(table, path := tmp_path / f"t.{request.param}", variable_value_labels=labels, **about)
        return path

    return save


def kinds(source, **options):
    variables = evobn.prepare(source, **options).variables
    return {v.name: v.kind if v.cuts else (v.kind, *v.states) for v in variables}


def test_a_few_labels_leave_numbers_as_they_are(labelled):
    path = labelled(SURVEY, ENDS)
    assert kinds(path) == {"q": ("ordered", *"1234567"), "age": "measurement"}
    assert evobn.prepare(path).numbers["age"].tolist() == SURVEY["age"].tolist()


def test_labels_take_the_order_of_their_codes(labelled):
    path = labelled(SURVEY[::-1], {"q": WORDS})
    assert kinds(path)["q"] == ("ordered", *WORDS.values())
    assert kinds(path, discrete="q")["q"] == ("category", *sorted(WORDS.values()))


@pytest.mark.parametrize("marker", [9, "refused"])
@pytest.mark.parametrize("labels", [WORDS, ENDS["q"]])
def test_a_labelled_code_is_missing_by_either_name(labelled, labels, marker):
    table = SURVEY.assign(q=SURVEY["q"].mask(SURVEY.index < 5, 9))
    path = labelled(table, {"q": labels | {9: "refused"}})
    data = evobn.prepare(path, missing={"q": [marker]})
    assert (data.variables[0].kind, len(data.variables[0].states)) == ("ordered", 7)
    assert data.codes[0].tolist() == (table["q"] - 1).replace(8, -1).tolist()
    network = evobn.fit([], data)
    assert not network.impute(path)["q"].isin([9, "refused"]).any()


@pytest.mark.parametrize("labels", [{8: "Don't know"}, {7: "immer", 9: "keine Angabe"}])
def test_a_labelled_code_beyond_a_scale_is_asked_about(labelled, labels):
    path = labelled(SURVEY.assign(q=SURVEY["q"].mask(SURVEY.index < 5, max(labels))), {"q": labels})
    with pytest.raises(evobn.DataError, match=f"'{max(labels)}' could mean missing"):
        evobn.prepare(path)
    assert len(kinds(path, missing={"q": []})["q"]) == 1 + 8


def test_labelled_codes_and_far_numbers_are_asked_about_together(labelled):
    table = SURVEY.assign(age=[995, 996, 999, 999, *SURVEY["age"][4:]])
    with pytest.raises(evobn.DataError, match="--missing 'age=995,996,999'"):
        evobn.prepare(labelled(table, {"age": {995: "Don't know", 996: "Refused"}}))


JOBS = pd.DataFrame({"job": [1.0, 2, 3, 4] * 10, "other": 1.0})


@pytest.mark.parametrize("states", [["yes", "no", "N/A", "NA"], ["1", "2", "N/A", "3"]])
def test_a_declared_state_is_no_hole(labelled, tmp_path, states):
    table = JOBS.assign(job=pd.Categorical(states * 10))
    table.to_parquet(parquet := tmp_path / "t.parquet")
    for path in parquet, labelled(JOBS, {"job": dict(enumerate(states, 1))}):
        assert evobn.fit([], path).impute(path)["job"].tolist() == states * 10
        assert evobn.prepare(path, missing=["N/A"]).describe()["missing"]["job"] == 10
    table.astype(str).to_parquet(parquet)
    assert "N/A" not in kinds(parquet)["job"]


def test_an_empty_category_is_a_hole(tmp_path):
    JOBS.assign(job=pd.Categorical(["a", "b", "", "a"] * 10)).to_parquet(tmp_path / "t.parquet")
    assert kinds(tmp_path / "t.parquet")["job"] == ("category", "a", "b")


def test_codes_that_share_a_label_stay_apart(labelled):
    path = labelled(JOBS, labels := {"job": {1: "Clerk", 2: "Other", 3: "Nurse", 4: "Other"}})
    assert kinds(path)["job"] == ("ordered", "Clerk", "Other (2)", "Nurse", "Other (4)")
    for marker, holes in {"Other": 20, 4: 10, "Other (2)": 10}.items():
        assert evobn.prepare(path, missing={"job": marker}).describe()["missing"]["job"] == holes
    variables = evobn.prepare(path).variables
    assert prepare_as(variables, labelled(JOBS[3:4], labels)).codes[0].tolist() == [3]


@pytest.mark.parametrize(
    ("labels", "codes"),
    [(["a", "b", "N/A", "b"], [0, 1, -1, 1]), (["a", "NA", "b", "NA"], [0, -1, 1, -1])],
)
def test_a_network_that_merged_labels_or_took_them_for_holes_still_does(labelled, labels, codes):
    path = labelled(JOBS, {"job": dict(enumerate(labels, 1))})
    assert prepare_as([evobn.Variable("job", ("a", "b"))], path).codes[0].tolist() == codes * 10


def test_a_label_may_spell_another_code(labelled):
    path = labelled(JOBS, {"job": {1: "0", 2: "1", 3: "2", 4: "3+"}})
    assert prepare_as(evobn.prepare(path).variables, path).codes[0].tolist() == [0, 1, 2, 3] * 10


def test_a_short_file_is_given_back_in_the_numbers_that_a_network_has(labelled):
    variables = evobn.prepare(labelled(SURVEY, ENDS)).variables
    rows = pd.DataFrame({"q": [7, 1, np.nan], "age": 89.0})
    assert read_frame(labelled(rows, ENDS), known=variables).equals(rows)


def test_new_rows_that_hold_only_labelled_values_are_still_numbers(labelled):
    network = evobn.fit([], labelled(SURVEY, ENDS))
    rows = pd.DataFrame({"q": [1.0, 7.0], "age": 89.0})
    assert network.log_likelihood(labelled(rows, ENDS)) == network.log_likelihood(rows)


def test_a_network_that_has_labels_among_its_numbers_still_reads_its_file(labelled):
    mixed = SURVEY.assign(q=[ENDS["q"].get(code, f"{code:g}") for code in SURVEY["q"]])
    data = evobn.prepare(mixed)  # as 0.3.0 read such a file
    again = prepare_as(data.variables, labelled(SURVEY, {"q": ENDS["q"]}))
    assert again.fingerprint == data.fingerprint


def test_the_measure_of_spss_is_believed(tmp_path):
    flat, bell = np.arange(300.0) % 30, rng.binomial(30, 0.5, 300).astype(float)
    table = pd.DataFrame({"flat": flat, "bell": bell, "rank": flat % 3, "place": flat % 2})
    measures = {"flat": "scale", "bell": "nominal", "rank": "ordinal", "place": "nominal"}
    labels = {"place": {0: "south", 1: "north"}}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(table, path, variable_measure=measures, variable_value_labels=labels)
    found = [variable.kind for variable in evobn.prepare(path).variables]
    assert found == ["measurement", "category", "ordered", "category"]


def test_the_short_floats_of_stata_keep_their_digits(tmp_path):
    table = pd.DataFrame({"dose": np.float32([0.1, 0.2, np.nan] * 5)})
    table.to_stata(tmp_path / "t.dta", write_index=False)
    assert kinds(tmp_path / "t.dta") == {"dose": ("category", "0.1", "0.2")}


def test_a_parquet_folder_has_the_columns_of_all_its_files(tmp_path):
    pd.DataFrame({"a": [1, 2], "c": None}).to_parquet(tmp_path / "1.parquet")
    pd.DataFrame({"a": [1.5, 2], "b": ["x", "y"], "c": "z"}).to_parquet(tmp_path / "2.parquet")
    data = evobn.prepare(tmp_path)
    found = dict(zip(data.names, data.codes.tolist(), strict=True))
    assert found == {"a": [0, 2, 1, 2], "b": [-1, -1, 0, 1], "c": [-1, -1, 0, 0]}
    assert evobn.fit([], data).impute(tmp_path)["b"].notna().sum() == 4


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "10001", "01002"],
        ["a/b c", None, "é=1"],
        ["01", "1", None],
        pd.array([3, None, -20]),
        pd.Categorical(["x", "y", "x"]),
    ],
)
def test_the_folders_of_a_partition_give_its_cells_back(tmp_path, cells):
    table = pd.DataFrame({"site": cells, "year": [2020, 2021, 2020], "row": ["a", "b", "c"]})
    table.to_parquet(path := tmp_path / "in=this", partition_cols=["site", "year"])
    filled, is_seen = evobn.fit([], path).impute(path).sort_values("row"), table["site"].notna()
    assert filled[table.columns].values[is_seen].tolist() == table.values[is_seen].tolist()
    assert (filled.shape, filled["site"].notna().all()) == ((3, 3), True)


def test_a_partition_may_be_in_the_files_too(tmp_path):
    pl.DataFrame({"site": [1, 2], "a": ["x", "y"]}).write_parquet(tmp_path, partition_by="site")
    assert kinds(tmp_path) == {"site": ("category", "1", "2"), "a": ("category", "x", "y")}


def test_parquet_keeps_every_categorical(tmp_path):
    sizes = pa.array(pd.Categorical(["low", "high", None] * 40, ["low", "high"], ordered=True))
    table = pd.DataFrame(
        {
            "grade": pd.Categorical([3, 1, 2, None] * 30, ordered=True),
            "site": pd.Categorical(rng.binomial(30, 0.5, 120)),
            "size": pd.array(sizes, pd.ArrowDtype(sizes.type)),
        }
    )
    table.to_parquet(tmp_path / "t.parquet")
    assert kinds(tmp_path / "t.parquet") == kinds(table)
    filled = evobn.fit([], table).impute(tmp_path / "t.parquet")
    assert (filled["grade"].cat.ordered, filled.isna().sum().sum()) == (True, 0)
    assert kinds(table)["size"] == ("ordered", "low", "high")


def test_a_date_may_be_both_index_and_column(tmp_path):
    table = SURVEY.assign(day=pd.date_range("2024-01-01", periods=210)).set_index("day", drop=False)
    table.to_parquet(tmp_path / "t.parquet")
    assert evobn.prepare(tmp_path / "t.parquet", lags=1).timing.time == "day"
