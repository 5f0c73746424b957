import contextlib
import csv
import io
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.data.csv_text import csv_text
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.pipeline import prepare
from evobn.data.reading.sources import read_frame, read_table
from evobn.data.spelling import amount_in, amounts_in

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
PIECES = [*',;\t |"\n\n\n\r#ab012.?', "\ufeff", "1,5", "NA", "Total"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table.csv"


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(str.encode) | st.binary())
def test_any_file_is_read_or_refused(path, content):
    path.write_bytes(content)
    with contextlib.suppress(evobn.EvobnError):
        data = prepare(path)
        assert data.codes.shape == (len(data.variables), data.rows)
        assert (data.codes < data.cardinalities[:, None]).all()


def drawn_rows(seed, letters):
    """Hypothesis mixes in constants of whichever modules are loaded, so its texts vary by run."""
    rng = random.Random(seed)
    width, letters = rng.randint(1, 3), rng.sample(letters, rng.randint(3, len(letters)))
    return [
        tuple("".join(rng.choices(letters, k=rng.randint(0, 5))).strip() for _ in range(width))
        for _ in range(rng.randint(1, 8))
    ]


def test_what_is_written_is_read_back_and_is_no_formula(path):
    for seed in range(200):
        check_round_trip(path, drawn_rows(seed, "ab1=+-@'\",;\t\n é."))
    check_round_trip(path, [(",\n1", "1")])


def check_round_trip(path, rows):
    frame = pd.DataFrame(rows, columns=["=1+1", "x", "-y"][: len(rows[0])])
    text = csv_text(frame)
    path.write_bytes(text.encode())
    try:
        read = read_frame(path, TableOptions(header=True))
    except evobn.DataError as question:
        # The cell `,\n1` is spelt just as a row with a ditto mark above a row with inches.
        if "give --quotes" not in str(question) or not any("\n" in "".join(row) for row in rows):
            raise
        read = read_frame(path, TableOptions(header=True, quotes=True))
    assert read.to_dict("list") == frame.to_dict("list")
    for row in csv.reader(io.StringIO(text)):
        assert not any(c[:1] == "=" or (c.startswith(("@", "+", "-")) and "=" in c) for c in row)


def written(path, rows, **style):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **style).writerows(rows)
    return path


def tables(cells, fewest=1):
    widths = st.integers(1, 4)
    return widths.flatmap(lambda n: st.lists(st.tuples(*[cells] * n), min_size=fewest, max_size=14))


styles = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "lineterminator": st.just("\r\n"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
words = st.sampled_from(["", "yes", "no", "New York", "1", "2", "3", "0.5", "average", "ND", "a,b"])


def test_any_table_is_read_back_or_refused(path):
    for seed in range(400):
        rows, rng = drawn_rows(seed, 'ab1",;|\t\n\r #.'), random.Random(-seed)
        names = ["name", "age group", "x"][: len(rows[0])]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        written(path, [names, *rows], delimiter=rng.choice(",;\t"), quoting=quoting)
        options = TableOptions(header=rng.choice([None, True]))
        with contextlib.suppress(evobn.EvobnError):
            frame = read_frame(path, options)
            if len(names) == 1 < frame.shape[1]:  # `name`, `a;b`, `1;1` is also a titled table
                assert "from 'name' on" in read_table(path, options).notices[0]
            else:
                assert (list(frame), list(map(tuple, frame.to_numpy()))) == (names, rows)


@seeded
@given(tables(words), styles)
def test_every_row_that_holds_anything_is_learnt_from(path, rows, style):
    names = ["name", "age group", "x", "y"][: len(rows[0])]
    with contextlib.suppress(evobn.EvobnError):
        assert prepare(written(path, [names, *rows], **style)).rows == sum(map(any, rows))


@seeded
@given(tables(st.sampled_from(["yes", "no", "1", '"', '"so', '5"']), fewest=3))
def test_cells_that_were_never_quoted_lose_no_row(path, rows):
    lines = [["id", "a", "b", "c", "d"][: 1 + len(rows[0])], *(("r", *row) for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines))
    with contextlib.suppress(evobn.EvobnError):
        assert len(read_frame(path)) == len(rows)


def test_numbers_and_signs_are_written_as_they_are():
    frame = pd.DataFrame({"x": ["-", "+", "+/-", "-1.5", "-1+1", None], "n": range(-3, 3)})
    assert csv_text(frame) == "x,n\n-,-3\n+,-2\n+/-,-1\n-1.5,0\n'-1+1,1\n,2\n"


@seeded
@given(st.lists(st.text("0123456789.eE+-−$% infa\n", max_size=6)))
def test_many_amounts_are_read_as_each_alone(texts):
    expected = np.array([amount_in(text) for text in texts], dtype=float)
    assert np.array_equal(amounts_in(texts), expected, equal_nan=True)


@seeded
@given(st.lists(st.floats() | st.integers(0, 3).map(float), min_size=12, max_size=150))
def test_any_numbers_keep_varying_and_in_order(numbers):
    values = np.array(numbers)
    frame = pd.DataFrame({"x": values, "sign": values > 0})
    data = prepare(frame)
    if "x" in data.left_out:
        return
    known = np.isfinite(values) if data.numbers else ~np.isnan(values)
    codes = data.codes[0][known][np.argsort(values[known])]
    assert (np.diff(codes) >= 0).all()
    assert len(set(codes)) > 1 or len(set(values[known])) == 1
    assert (data.codes[0][~known] == -1).all()
    assert np.array_equal(encode(frame, data.variables).codes, data.codes)


def test_a_long_table_is_written_as_pandas_writes_it():
    cells = np.random.default_rng(0).choice(["a", "b,c", None], (2000, 9))
    frame = pd.DataFrame(cells, dtype="category").assign(real=np.arange(2000) / 7)
    assert csv_text(frame) == frame.to_csv(index=False, lineterminator="\n")
