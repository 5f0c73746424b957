"""Workbooks, statistics packages' files, Parquet folders and standard input."""

import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlwt
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from evobn.data.preparing.pipeline import prepare
from evobn.data.reading.sources import read_frame

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "weight": rng.normal(70, 9, 40).round(2),
        "pain": rng.choice(["none", "mild", "bad", None], 40),
        "site": np.repeat(["Köln", "Oslo"], 20),
    }
)
PAIN = {1: "none", 2: "mild", 3: "bad"}
CODED = TABLE.assign(pain=TABLE["pain"].map({label: code for code, label in PAIN.items()}))


def assert_same(path, **options):
    assert prepare(path).fingerprint == prepare(TABLE, **options).fingerprint


def test_old_and_open_workbooks(tmp_path):
    TABLE.to_excel(tmp_path / "t.ods", index=False, startrow=1, startcol=2)
    assert_same(tmp_path / "t.ods")
    sheet = (book := xlwt.Workbook()).add_sheet("trial")
    for place, cell in np.ndenumerate(np.vstack([TABLE.columns, TABLE.fillna("")])):
        sheet.write(*place, cell)
    book.save(tmp_path / "t.xls")
    assert_same(tmp_path / "t.xls")


def test_value_labels_stand_for_their_codes(tmp_path):
    CODED.to_stata(tmp_path / "t.dta", write_index=False, value_labels={"pain": PAIN}, version=118)
    assert_same(tmp_path / "t.dta", ordered={"pain": PAIN.values()})
    labels = {"variable_value_labels": {"pain": PAIN}}
    pyreadstat.write_sav(CODED, tmp_path / "t.sav", **labels, variable_measure={"pain": "nominal"})
    assert_same(tmp_path / "t.sav")
    pyreadstat.write_sav(CODED, tmp_path / "t.sav", **labels, variable_measure={"pain": "ordinal"})
    pain = prepare(tmp_path / "t.sav").variables[1]
    assert (pain.kind, pain.states) == ("ordered", ("none", "mild", "bad"))


def test_what_spss_declares_missing_is_missing(tmp_path):
    pyreadstat.write_sav(
        CODED.fillna({"pain": 9}),
        tmp_path / "t.sav",
        missing_ranges={"pain": [9]},
        variable_value_labels={"pain": PAIN | {9: "refused"}},
    )
    assert_same(tmp_path / "t.sav", ordered={"pain": PAIN.values()})


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["dose", "note", "group", "day"])
    sheet.append([0.3, "a_x000D_", "x", datetime.datetime(2020, 1, 2)])
    sheet.append([0.25, "a", None, datetime.date(2020, 1, 2)])
    sheet.append(["#N/A", "#SPILL!", "y", None])
    sheet["B4"].data_type = "e"
    sheet.merge_cells("C2:C3")
    book.save(tmp_path / "plain.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as odd,
    ):
        for name in plain.namelist():  # openpyxl would round it
            odd.writestr(name, plain.read(name).replace(b">0.25<", b">0.30000000000000004<"))
    found = prepare(tmp_path / "t.xlsx").describe()
    assert found["states"].tolist() == [("0.3",), ("a",), ("x", "y"), ("2020-01-02",)]
    assert found["missing"].tolist() == [1, 1, 0, 1]


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"] = sheet["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(evobn.EvobnError, match="limit"):
        prepare(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["parts", "parts.parquet"])
def test_a_parquet_folder(tmp_path, name):
    TABLE.to_parquet(tmp_path / name, partition_cols=["site"])
    (tmp_path / name / "_SUCCESS").touch()
    assert_same(tmp_path / name)
    (tmp_path / "empty").mkdir()
    with pytest.raises(evobn.EvobnError, match="no columns"):
        prepare(tmp_path / "empty")


def test_large_integers_beside_a_null_stay_exact(tmp_path):
    table = pa.table({"id": [10**18 + 1, 10**18 + 2, None]})
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
    for source in (table, pl.from_arrow(table), tmp_path / "t.parquet"):
        assert read_frame(source)["id"].tolist() == [10**18 + 1, 10**18 + 2, pd.NA]


@pytest.mark.parametrize("cell", ["x" * 200_000, "a, b\n" * 40_000], ids=["line", "lines"])
@pytest.mark.parametrize("row", [0, 39])
def test_a_very_long_cell(saved, cell, row):
    table = TABLE.fillna("").astype(str).assign(remark="")
    table.loc[row, "remark"] = cell
    assert read_frame(saved(table.to_csv(index=False))).to_dict() == table.to_dict()


def test_standard_input_can_be_read_twice(tmp_path):
    text, out = TABLE.to_csv(index=False), str(tmp_path / "out")
    assert CliRunner().invoke(main, ["learn", "-", "--out", out], input=text).exit_code == 0
    assert evobn.load(out).origin is None
    filled = CliRunner().invoke(main, ["impute", out, "-"], input=text).stdout
    assert (filled.count("\n"), ",," in text, ",," in filled) == (41, True, False)
