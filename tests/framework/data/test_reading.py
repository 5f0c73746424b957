import bz2
import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evobn
from evobn.data import limits
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import decode, encode
from evobn.data.preparing.pipeline import prepare
from evobn.data.reading.sources import read_frame
from tests.support import public

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "town": rng.choice(["Paris, Texas", "New York", "Köln"], 60),
        "dose": rng.choice([0.5, 1.5], 60),
        "weight": rng.normal(70, 9, 60).round(2),
        "cured": rng.choice(["yes", "no", None], 60),
    }
)
TEXT = CLEAN.to_csv(index=False)
LINES = TEXT.splitlines(keepends=True)


def assert_clean(data):
    expected = prepare(CLEAN)
    assert data.variables == expected.variables
    assert np.array_equal(data.codes, expected.codes)


TEXTS = {
    "plain": TEXT,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="NA"),
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "byte-order mark": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line break": TEXT.rstrip("\n"),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "space after comma": CLEAN.to_csv(index=False, sep="|", quoting=1).replace("|", ", "),
    "blank lines": "\n" + "".join(LINES[:9]) + "\n  \n" + "".join(LINES[9:]) + "\n\n",
    "empty rows": "".join(LINES[:9]) + ",,,\n" + "".join(LINES[9:]) + ",,,\n",
    "title": "Trial results\nExported 2 May, by hand\n\n" + TEXT,
    "padded title": "Trial results,,,\n,,,\n" + TEXT,
    "comment": "# one, two, three\n" + TEXT,
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators below the header": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "pandas index": CLEAN.to_csv(),
    "R row names": CLEAN.set_axis(range(1, 61)).to_csv(sep=" ", index_label=False, na_rep="NA"),
    "joined files": "".join([*LINES[:30], LINES[0], *LINES[30:]]),
    "units": "".join([LINES[0], ",mg,kg,\n", *LINES[1:]]),
    "total and note": TEXT + "Total,61.5,4200.1,\nSource: our own trial,,,\n",
    "decomposed accent": TEXT.replace("ö", "o\u0308", 1),
}


@pytest.mark.parametrize("way", TEXTS)
def test_ordinary_text_gives_the_clean_table(saved, way):
    assert_clean(prepare(saved(TEXTS[way])))


def test_other_containers_give_the_clean_table(saved, tmp_path):
    assert_clean(prepare(saved(gzip.compress(TEXT.encode()), "t.csv.gz")))
    assert_clean(prepare(saved(bz2.compress(TEXT.encode()), "t.csv.bz2")))
    CLEAN.to_parquet(tmp_path / "t.parquet")
    assert_clean(prepare(tmp_path / "t.parquet"))
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    assert_clean(prepare(str(tmp_path / "t.xlsx")))
    assert_clean(prepare(pl.from_pandas(CLEAN)))
    assert_clean(prepare(CLEAN.to_dict("list")))
    assert np.array_equal(prepare(CLEAN.to_numpy()).codes, prepare(CLEAN).codes)


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        CLEAN[:40].to_excel(book, sheet_name="pilot", index=False)
        CLEAN.to_excel(book, sheet_name="trial", index=False)
    with pytest.raises(evobn.DataError, match=r"'pilot', 'trial'.*--sheet"):
        prepare(path)
    with pytest.raises(evobn.DataError, match="Did you mean 'trial'"):
        prepare(path, sheet="trail")
    assert_clean(prepare(path, sheet="trial"))


def test_another_encoding_must_be_named(saved):
    path = saved(TEXT.encode("cp1252"))
    with pytest.raises(evobn.FileError, match=r"not UTF-8.*--encoding"):
        prepare(path)
    assert_clean(prepare(path, encoding="cp1252"))


def test_options_settle_the_layout(saved):
    text = "a:b:c:d\n" + CLEAN.to_csv(index=False, sep=":")
    assert_clean(prepare(saved(text), separator=":", skip_rows=1))


def test_cells_are_kept_as_written(saved):
    data = prepare(saved("x,y\nNone,01\nMild,1\nTRUE,01\n<5,1\n"))
    assert [v.states for v in data.variables] == [("<5", "Mild", "None", "TRUE"), ("01", "1")]


def test_a_backslash_may_end_a_quoted_cell(saved):
    assert prepare(saved('x,y\n"C:\\",1\n"D:\\",2\n')).variables[0].states == ("C:\\", "D:\\")


def test_markers_are_missing_in_a_file_and_counted(saved):
    path = saved("x,y\n" + "".join(f"{c},1\n" for c in ["", "?", "NA", "N/A", "NaN", "NULL", "a"]))
    with pytest.warns(evobn.Notice, match=r"6 cells are missing, in 'x' \(6\)"):
        assert prepare(path).variables[0].states == ("a",)
    changed = prepare(path, missing=["?"])
    assert changed.variables[0].states == ("a", "N/A", "NA", "NaN", "NULL")
    assert np.array_equal(encode(path, changed.variables).codes, changed.codes)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("0,1,0\n1,1,0\n0,0,1\n", ("V1", "V2", "V3"), 3),
        ("y,n\nn,n\ny,y\n", ("V1", "V2"), 3),
        ("1.5,a\n2.25,b\n3.5,a\n", ("V1", "V2"), 3),
        ("a,b\n0,1\n", ("a", "b"), 1),
        ("name,town\nAnn,Rome\n", ("name", "town"), 1),
        ("smoker,age\nsmoker,3\nnever,4\n", ("smoker", "age"), 2),
        ("0,1,2\n0,1,0\n1,0,1\n", ("0", "1", "2"), 2),
        ("land,2019,2020,2021\nx,1.5,2.5,3.5\ny,4,2,1\n", ("land", "2019", "2020", "2021"), 2),
        ("town\nNew York\nRome\nRome\n", ("town",), 3),
    ],
)
def test_the_first_row_is_judged_by_its_cells(saved, text, names, rows):
    data = prepare(saved(text))
    assert (data.names, data.rows) == (names, rows)


def test_a_doubtful_first_row_is_asked_about(saved):
    path = saved("0,1,2\n0,2,1\n1,1,2\n")
    with pytest.raises(evobn.DataError, match="--header or --no-header"):
        prepare(path)
    assert (prepare(path, header=True).rows, prepare(path, header=False).rows) == (2, 3)


def test_a_doubtful_comma_is_asked_about(saved):
    path = saved("x;y\n" + "".join(f"1,{100 + 37 * i};a\n" for i in range(20)))
    with pytest.raises(evobn.DataError, match=r"'x'.*'1,100'.*--decimal"):
        prepare(path)
    assert 1 < prepare(path, decimal=",").variables[0].cuts[0] < 2
    assert 1000 < prepare(path, decimal=".").variables[0].cuts[0] < 2000


def test_formatted_amounts_are_numbers_and_ticked_boxes_are_not(saved):
    rows = "".join(f'"${900 + 37.5 * i:,.2f}","1,{2 + i % 2}"\n' for i in range(30))
    price, ticks = prepare(saved("price,ticks\n" + rows)).variables
    assert 1200 < price.cuts[0] < 1300
    assert ticks.states == ("1,2", "1,3")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "Columns 1 and 3 are both named 'a'"),
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", "Line 4 has 2 cells where the table has 3"),
        ("Title\na,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "Line 4 has 4 cells"),
        ("a,b,c\n1,2\n1,2\n1,2\n", "Line 2 has 2 cells"),
        ("a,b\n1,2,3\n1,2,4\n1,2,3\n", "Line 2 has 3 cells"),
        ('a,b\n1,2\n3,"x\n5,6\n', "Line 3 has a quote"),
        ("name\r\n;a\r\n;\r\n", "'name' could be a title"),
        ("name\nA1;\n1;\n", "'name' could be a title"),
        ('"a" "b"\n"k" 2\n"5\\" x" 1\n', "Line 3 .* write.table"),
        ('"a"\t"b"\n"k"\t2\n"5\\" x"\t1\n', "Line 3 .* write.table"),
        ("a,b\n1,\0\n", "Line 2 .* zero byte"),
    ],
)
def test_faults_are_named_with_their_place(saved, content, message):
    with pytest.raises(evobn.EvobnError, match=message):
        prepare(saved(content))


@pytest.mark.parametrize(
    "name", ["t.csv.gz", "t.csv.xz", "t.xlsx", "t.parquet", "t.xls", "t.ods", "t.dta", "t.sav"]
)
def test_damaged_and_absent_files(saved, tmp_path, name):
    with pytest.raises(evobn.FileError, match=name):
        prepare(tmp_path / name)
    with pytest.raises(evobn.FileError, match=name):
        prepare(saved(gzip.compress(TEXT.encode())[:-30], name))


@pytest.mark.parametrize("limit", ["MOST_COLUMNS", "MOST_ROWS", "MOST_CELLS", "MOST_FILE_BYTES"])
def test_limits_hold_after_unpacking(saved, tmp_path, monkeypatch, limit):
    CLEAN.to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(limits, limit, 500 if limit == "MOST_FILE_BYTES" else 3)
    for path in (saved(gzip.compress(TEXT.encode()), "t.csv.gz"), tmp_path / "t.parquet"):
        with pytest.raises(evobn.DataError, match="limit"):
            prepare(path)


def test_a_swollen_workbook_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 1000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2000)
    with pytest.raises(evobn.DataError, match="limit"):
        prepare(saved(packed.getvalue(), "t.xlsx"))


def test_read_frame_keeps_every_cell_and_the_rows_of_encode(saved):
    path = saved("id,x\n007, a\n,\n8,?\n9,a\n")
    frame = read_frame(path, TableOptions())
    assert frame.to_dict("list") == {"id": ["007", "", "8", "9"], "x": [" a", "", "?", "a"]}
    coded = encode(path, [evobn.Variable("x", ("a",))])
    assert decode(coded)["x"].isna().tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "rows", "variables", "holes"),
    [
        ("house-votes-84.data", 435, 17, 392),
        ("mushroom.csv", 8124, 23, 2480),
        ("nltcs.train.csv.gz", 16181, 16, 0),
        ("jester.test.csv.gz", 4116, 100, 0),
        ("sachs.2005.discrete.txt", 5400, 11, 0),
        ("sachs.discretised.txt", 853, 11, 0),
        ("sachs1.csv", 853, 11, 0),
        ("titanic_train.csv", 891, 8, 179),
    ],
)
def test_real_files_need_no_option(name, rows, variables, holes):
    data = prepare(public(f"real/{name}"))
    assert (data.rows, len(data.variables), (data.codes < 0).sum()) == (rows, variables, holes)
