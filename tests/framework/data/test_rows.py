"""No row is dropped or swallowed on a guess."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.pipeline import prepare
from evobn.data.reading.sources import read_frame
from tests.support import public

rng = np.random.default_rng(0)
ANSWERS = "".join(",".join(row) + "\n" for row in rng.choice(["yes", "no"], (40, 3)))
COUNTS = rng.integers(1, 5, (40, 2))
REGIONS = "region,x,y\n" + "".join(f"{'NS'[i % 2]},{x},{y}\n" for i, (x, y) in enumerate(COUNTS))
SUMS = ",".join(map(str, COUNTS.sum(axis=0)))
ASSAYS = "".join(f"S{i},{x:.3f},{y:.3f}\n" for i, (x, y) in enumerate(rng.random((40, 2))))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize(
    ("place", "opening", "closing"), [(2, '"never again', "5'11\""), (0, '"', '"'), (1, '"x', "x")]
)
def test_stray_quotes_swallow_no_rows(saved, end, separator, place, opening, closing):
    rows = [["a", "b", "c"], *(line.split(",") for line in ANSWERS.split())]
    rows[5][place], rows[30][place] = opening, closing
    path = saved("".join(separator.join(row) + end for row in rows))
    with pytest.raises(evobn.DataError, match=r"Line 6 .*--no-quotes"):
        prepare(path)
    assert read_frame(path, TableOptions(quotes=False)).to_numpy().tolist() == rows[1:]


def test_a_cell_of_several_lines_is_one_cell(saved):
    assert prepare(saved(f'a,b,c\n{ANSWERS}no,no,"Well, yes.\nAnd no,\nat times"\n')).rows == 41
    assert prepare(saved(f'a,b,c\n{ANSWERS}no,no,"x\nred,green,blue"\n')).rows == 41
    like_rows = saved(f'a,b,c\n{ANSWERS}no,no,"x\nno,green,blue"\n')
    with pytest.raises(evobn.DataError, match="Line 42"):
        prepare(like_rows)
    assert prepare(like_rows, quotes=True).rows == 41


@pytest.mark.parametrize(
    "text",
    [
        f"sample,lead,zinc\nBlank,ND,ND\n{ASSAYS}",
        f"sample,lead,zinc\nControl,<0.01,n.d.\n{ASSAYS}",
        f"a,b,c\n{ANSWERS}United Arab Emirates,,\n",
        f"a,b,c\nperhaps,yes,no\n{ANSWERS}",
        f"{REGIONS}total,2,3\n",
        f"{REGIONS}mean,4,1\n",
        f"{REGIONS}W,900,7000\n",
        "rating,n\n" + "".join(f"r{i},{20 + i % 7}\n" for i in range(40)) + "average,15\n",
    ],
    ids=range(8),
)
def test_an_unusual_row_is_kept(saved, text):
    assert prepare(saved(text)).rows == 41


@pytest.mark.parametrize(
    "text",
    [
        f"{REGIONS}Total,{SUMS}\n",
        f"{REGIONS}Gesamt,{SUMS}\n",
        f"{REGIONS},{SUMS}\n,,\nSource: a census,,\n",
        REGIONS.replace("\n", f"\nAll regions,{SUMS}\n", 1),
        REGIONS.replace("\n", "\n,(mmHg),mg/dl\n", 1),
        REGIONS.replace("\n", "\n---,---,---\n", 1),
        f"{REGIONS},as of last year,\n",
    ],
    ids=range(7),
)
def test_what_cannot_be_data_is_skipped_with_a_notice(saved, text):
    clean = prepare(saved(REGIONS))
    with pytest.warns(evobn.Notice, match="Skipped row .*--keep-rows"):
        assert prepare(saved(text)).fingerprint == clean.fingerprint


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (REGIONS.replace("\n", "\nWhere?,How many?,How often?\n{a},{b},{c}\n", 1), [1, 2]),
        (REGIONS.replace("\n", "\n,furlongs,stones\n", 1), [1]),
        (REGIONS + "Mean,{:.2f},{:.2f}\n".format(*COUNTS.mean(axis=0)), [41]),
        (f"{REGIONS}Total,{SUMS}\nSD,1.1,1.2\n", [41, 42]),
        (f"{REGIONS}Totaal,{COUNTS[:, 0].sum()},\n", [41]),
        (f"{REGIONS}Total,,\n", [41]),
        (f"{REGIONS}Exported by the registry on Monday,,\n", [41]),
    ],
    ids=range(7),
)
def test_a_doubtful_row_is_asked_about_and_the_answer_obeyed(saved, text, rows):
    clean, path = prepare(saved(REGIONS, "clean.csv")), saved(text)
    with pytest.raises(evobn.DataError, match=f"--drop-rows {','.join(map(str, rows))} or"):
        prepare(path)
    assert prepare(path, drop_rows=rows).fingerprint == clean.fingerprint
    assert prepare(path, keep_rows=rows).rows == 40 + len(rows)


def test_subtotals_are_asked_about(saved):
    groups = ("".join(f"{g},{1 + i % 3}\n" for i in range(12)) + "Subtotal,24\n" for g in "AB")
    with pytest.raises(evobn.DataError, match="--drop-rows 13,26 or"):
        prepare(saved("group,x\n" + "".join(groups)))
    assert prepare(saved("loss,x\n" + "partial,2\nnone,1\ntotal,4\n" * 9)).rows == 27


def test_joined_files_may_each_have_a_byte_order_mark(saved):
    assert prepare(saved(f"\ufeffa,b,c\n{ANSWERS}" * 2)).rows == 80


def test_rows_are_dropped_by_number_wherever_a_table_is_read(saved):
    path = saved(f"{REGIONS}Total,{SUMS}\n")
    assert prepare(path, keep_rows=-1).rows == 41
    data = prepare(path, drop_rows=[1, -1])
    for table in (path, pd.read_csv(path)):
        assert np.array_equal(encode(table, data.variables, drop_rows=[1, -1]).codes, data.codes)
        assert len(read_frame(table, TableOptions(drop_rows=[1, -1]))) == 39
    assert "row 41" in prepare(path, drop_rows=2).notices[0]
    done = CliRunner().invoke(main, ["columns", str(path), "--drop-rows", "-1,2"])
    assert done.stdout.startswith("39 rows")
    with pytest.raises(evobn.DataError, match="no row 42"):
        prepare(path, drop_rows=42)
    with pytest.raises(evobn.DataError, match="only one of"):
        prepare(path, drop_rows=41, keep_rows=-1)


@pytest.mark.parametrize("names", [",,c", ",b,", "a,,", ",,"])
def test_a_header_is_the_first_row_if_the_user_says_so(saved, names):
    data = prepare(saved(f"{names}\n{ANSWERS}"), header=True)
    assert data.names == tuple(n or f"V{i}" for i, n in enumerate(names.split(","), 1))
    assert data.rows == 40


@pytest.mark.parametrize(
    "first", ["P0,2,3,4", "P0,1,2,3", "P0,9,2,2", "P0,ND,2,1", "P0,,,", "P0,9,9,7"]
)
def test_a_row_of_data_never_becomes_the_names(saved, first):
    rows = "".join(f"P{i + 1},{x},{y},{5 - x}\n" for i, (x, y) in enumerate(COUNTS))
    path = saved(f"{first}\n{rows}")
    try:
        found = prepare(path)
    except evobn.DataError as error:
        assert "--no-header" in str(error)  # noqa: PT017
        found = prepare(path, header=False)
    assert found.rows == 41


def test_a_lone_name_above_cells_with_spaces_is_no_title(saved):
    path = saved("town\n" + "New York\nSan Jose\n" * 9)
    for header in (None, True):
        with pytest.raises(evobn.DataError, match="'town' could be a title"):
            prepare(path, header=header)
    assert prepare(path, separator=",").rows == 18


@pytest.mark.parametrize(
    ("name", "question", "answer", "rows"),
    [
        ("stray-quotes.tsv", "Line 12", {"quotes": False}, 1000),
        ("ditto-marks.tsv", "Line 7", {"quotes": False}, 80),
        ("unclosed-quote-cr.csv", "Line 151", {"quotes": False}, 300),
        ("rated-average.csv", None, {}, 11),
        ("first-row-not-detected.csv", None, {}, 41),
        ("last-row-only-name.csv", None, {}, 31),
        ("total-row.csv", None, {}, 40),
        ("survey-export.csv", "--drop-rows 1,2", {"drop_rows": [1, 2]}, 40),
        ("two-row-header.csv", "--skip-rows", {"skip_rows": 1}, 40),
        ("no-header.csv", "--no-header", {"header": False}, 41),
        ("blank-names.csv", None, {"header": True}, 41),
        ("thousands-dots.csv", "--decimal", {"decimal": ","}, 400),
        ("diagnosis-codes.csv", None, {"discrete": "v"}, 80),
        ("multiple-choice.csv", None, {}, 400),
        ("dates.csv", None, {}, 1000),
        ("months.csv", None, {}, 1000),
    ],
)
def test_awkward_files(name, question, answer, rows):
    path = public(f"files/{name}")
    if question:
        with pytest.raises(evobn.DataError, match=question):
            prepare(path)
    assert prepare(path, **answer).rows == rows
