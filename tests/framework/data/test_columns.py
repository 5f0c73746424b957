"""Each column is taken for what it is."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from evobn.data.preparing.codes import encode
from evobn.data.preparing.pipeline import prepare
from evobn.data.spelling import told_apart
from tests.support import public

rng = np.random.default_rng(0)
REALS = [f"{value:.1f}" for value in rng.normal(100, 15, 60)]
DAYS = pd.date_range("2019-11-20", periods=40, freq="17D")


@pytest.fixture
def column(saved):
    """A file whose column `v` holds the cells."""

    def save(cells, sep=",", name="v"):
        table = pd.DataFrame({name: cells, "a": np.resize(["yes", "no", "no"], len(cells))})
        return saved(table.to_csv(index=False, sep=sep))

    return save


@pytest.mark.parametrize("codes", [["EU", "AS", "AF"], ["EMEA", "APAC"], ["ZA", "BW", ""]])
def test_na_among_codes_is_asked_about(column, codes):
    path = column([*codes, "NA"] * 9)
    with pytest.raises(evobn.DataError, match=r"'v', 'NA'.*--missing 'v=NA'"):
        prepare(path)
    as_state, as_hole = (prepare(path, missing={"v": own}) for own in ([], ["NA"]))
    assert set(as_state.variables[0].states) - set(as_hole.variables[0].states) == {"NA"}
    for data in (as_state, as_hole):
        assert np.array_equal(encode(path, data.variables).codes, data.codes)
    with pytest.raises(evobn.DataError, match="'NA' could mean missing"):
        encode(path, [evobn.Variable("v", tuple(codes))])


@pytest.mark.parametrize("words", [["YES", "NO"], ["M", "F"], ["LOW", "HIGH"], ["no", "ok"]])
def test_na_among_words_is_missing(column, words):
    assert prepare(column([*words, "NA"] * 9)).describe()["missing"]["v"] == 9


def test_a_marker_for_one_column_leaves_the_others_alone(saved, tmp_path):
    path = saved("Glucose,Outcome\n" + "0,0\nNA,?\n" * 3 + "".join(f"{x},1\n" for x in REALS))
    data = prepare(path, missing={"Glucose": [0]})
    assert data.describe()["missing"].tolist() == [6, 3]
    assert np.array_equal(encode(path, data.variables).codes, data.codes)
    assert prepare(pd.read_csv(path), missing={"Glucose": 0}).describe()["missing"].tolist() == [
        6,
        0,
    ]
    both = prepare(path, missing=["NA", {"Glucose": [0]}])
    assert both.variables[1].states == ("0", "1", "?")
    flags = ["--missing", "Glucose=0", "--missing", "NA", "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(main, ["learn", str(path), *flags]).exit_code == 0
    assert evobn.load(tmp_path / "out").training_data().fingerprint == both.fingerprint
    for read in (prepare, lambda table, **options: encode(table, data.variables, **options)):
        with pytest.raises(evobn.DataError, match="Did you mean 'Glucose'"):
            read(path, missing={"glucos": [0]})


@pytest.mark.parametrize("sign", [".", "*", "..", "n.a.", "#SPILL!"])
@pytest.mark.parametrize("numbers", [REALS, list("123") * 9, [x.replace(".", ",") for x in REALS]])
def test_a_sign_among_numbers_is_missing(column, sign, numbers):
    clean = prepare(column([*numbers, "", ""], ";"))
    path = column([*numbers, sign, sign], ";")
    data = prepare(path)
    np.testing.assert_array_equal(data.column(0), clean.column(0))
    assert np.array_equal(encode(path, data.variables).codes, clean.codes)
    assert sign in "".join(data.notices)


def test_a_sign_among_words_is_a_state(column):
    assert prepare(column(["*", "**", "ns", "."] * 5)).describe()["missing"]["v"] == 0
    assert "*" in prepare(column(list("12*") * 5), discrete="v").variables[0].states


@pytest.mark.parametrize("marker", ["-999", "-99.0", "9999", "-888", "-9", "-"])
def test_a_heap_far_from_the_rest_is_asked_about(column, marker):
    numbers = REALS if marker != "-9" else list("12345") * 12
    path = column([marker, *numbers, marker, marker])
    with pytest.raises(evobn.DataError, match="could mean missing"):
        prepare(path, header=True)
    holes = [prepare(path, missing={"v": own}).describe()["missing"]["v"] for own in ([marker], [])]
    assert holes == [3, 0]


@pytest.mark.parametrize("name", ["v", "Mother's age, in years"])
@pytest.mark.parametrize(
    "codes", [["998", "999"] * 2, ["-", "--"] * 2, ["-999", "997", "-"], ["998", "998", "999"]]
)
def test_the_advice_takes_every_code_of_a_column(column, name, codes):
    path = column([*REALS, *codes], name=name)
    with pytest.raises(evobn.DataError, match="each of") as asked:
        prepare(path)
    flag, keyword = re.search(r"give (--missing .*?) \((missing=.*?)\)", str(asked.value)).groups()
    data = prepare(path, **eval(f"dict({keyword})"))
    assert data.column(0)[~np.isnan(data.column(0))].tolist() == list(map(float, REALS))
    run = CliRunner().invoke(main, ["columns", str(path), *shlex.split(flag)])
    one_by_one = [f'--missing="{name}={code}"' for code in dict.fromkeys(sorted(codes))]
    assert (run.exit_code, run.output) == (
        0,
        CliRunner().invoke(main, ["columns", str(path), *one_by_one]).output,
    )


def test_a_frame_is_asked_about_too_and_a_99_within_reach_is_a_number():
    for cells in ([*map(float, REALS), -999, -999], [*REALS, ".", "."]):
        with pytest.raises(evobn.DataError, match="could mean missing"):
            prepare({"v": cells})
    assert prepare({"age": [*rng.integers(18, 90, 200), 99, 99]}).describe()["high"]["age"] == 99


@pytest.mark.parametrize("sep", ",;\t")
def test_points_that_may_group_thousands(column, sep):
    amounts = [950, *rng.integers(300, 5000, 50)]
    path = column([f"{amount:,}".replace(",", ".") for amount in amounts], sep)
    with pytest.raises(evobn.DataError, match="--decimal"):
        prepare(path)
    assert prepare(path, decimal=",").column(0).tolist() == amounts
    assert prepare(path, decimal=".").column(0).min() < 2
    millions = [f"{amount * 1001:,}".replace(",", ".") for amount in amounts]
    assert prepare(column(millions, sep)).column(0)[0] == 950_950


def test_three_decimals_are_no_thousands(column):
    assert prepare(column([f"{x:.3f}" for x in 1 + rng.random(50)], "\t")).column(0).max() < 2


@pytest.mark.parametrize("sep", ",;")
@pytest.mark.parametrize("between", ", ")
def test_ticked_boxes_are_states_as_written(column, sep, between):
    ticks = [f"{a}{between}{b}" for a in range(1, 7) for b in range(a + 1, 7)] + list("123456")
    assert set(prepare(column(ticks * 5, sep)).variables[0].states) == set(ticks)


def test_an_option_keeps_cells_as_written(column):
    codes = ["250", "250.0", "250.00", "401"]
    assert prepare(column(codes * 5), discrete="v").variables[0].states == tuple(codes)
    assert "--discrete" in prepare(column(codes * 5)).notices[0]
    for options in ({"discrete": "v"}, {"decimal": "."}):
        assert prepare(column(["1,5", "2,5"] * 5, ";"), **options).variables[0].states[0] == "1,5"


FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%m.%Y", "%Y-%m", "%Y%m%d", "%b %Y"]
FORMS += ["%Y.%m", "%YM%m", "%a, %d %b %Y"]


@pytest.mark.parametrize("form", [*FORMS, "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"])
def test_dates_are_left_out_or_in_order_of_time(column, form):
    texts = list(dict.fromkeys(DAYS.strftime(form)))
    path = column(rng.permutation(texts * 6), ";")
    with pytest.warns(evobn.Notice, match="Left out as dates: 'v'"):
        assert prepare(path).names == ("a",)
    assert prepare(path, ordered="v").variables[0].states == tuple(texts)
    with pytest.warns(evobn.Notice, match="Dates were taken as ordered states in 'v'"):
        few = prepare(column(texts[4::-1] * 6, ";")).variables[0]
    assert (few.kind, few.states) == ("ordered", tuple(texts[:5]))


def test_dates_in_a_frame_and_dates_of_doubtful_order():
    table = pd.DataFrame({"stamp": DAYS.repeat(9), "day": DAYS.repeat(9).date, "a": 1})
    table["either"] = np.resize(["01/02/2020", "02/01/2020"], len(table))
    table["month"] = DAYS.repeat(9).to_period("M")
    assert prepare(table).left_out == dict.fromkeys(["stamp", "day", "either", "month"], "dates")


def test_a_notice_names_whole_numbers_that_may_be_codes():
    table = pd.DataFrame(rng.integers(100, 140, (600, 12))).add_prefix("count")
    table = table.assign(site=rng.integers(100, 140, 600), zip=rng.integers(10_001, 10_040, 600))
    notices = "\n".join(prepare(table, continuous="count0").notices)
    assert "as quantities in 'site', 'count1'" in notices
    assert "as states in 'zip'" in notices


def test_a_family_number_is_named_as_a_guess():
    assert "as quantities in 'family'" in "".join(
        prepare(public("real/galton.txt"), independent=True).notices
    )


def test_the_first_notice_names_copies():
    dose, height, sex = rng.integers(1, 16, 300) * 50, rng.normal(170, 9, 300), rng.random(300)
    table = pd.DataFrame({"mg": dose, "g": dose / 1000, "cm": height.round(), "id": range(300)})
    table["inches"] = np.where(rng.random(300) < 0.2, np.nan, (height / 2.54).round(1))
    table = table.assign(male=sex < 0.5, sex=np.where(sex < 0.5, "m", "f"))
    table = table.assign(akin=height + rng.normal(0, 2, 300), same=1, also=2)
    notice = prepare(table).notices[0]
    assert ": 'g' repeats 'mg', 'inches' repeats 'cm', 'sex' repeats 'male'." in notice


def test_the_columns_command_shows_ranges_and_the_rarest_states(saved):
    towns = [f"t{i % 20}" for i in range(59)] + ["slip"]
    path = saved(pd.DataFrame({"x": REALS, "town": towns}).to_csv(index=False))
    x, town = CliRunner().invoke(main, ["columns", str(path)]).stdout.splitlines()[3:]
    assert f"{min(map(float, REALS)):g} to {max(map(float, REALS)):g}" in x
    assert "'t0' (3)" in town
    assert town.endswith("'slip' (1)")


def test_na_among_genotypes_is_missing(column):
    data = prepare(column(["AA", "AG", "GG", "NA"] * 9))
    assert data.variables[0].states == ("AA", "AG", "GG")


def test_close_numbers_are_told_apart():
    assert told_apart(1_700_000_123.4, 1_700_000_987.6) == ["1700000120", "1700000990"]
    assert told_apart(0.12345678, 5, "high") == ["0.123457", "5", "high"]


def test_series_that_grow_side_by_side_are_no_copies():
    noise = np.random.default_rng(0).normal(size=(200, 2))
    table = pd.DataFrame(100 * np.exp(0.02 * np.arange(200)[:, None] + noise / 100)).round(1)
    assert table.corr()[0][1] > 0.999
    assert not evobn.prepare(table).notices
    table[1] = (table[0] * 2.20462).round()
    assert "copy" in evobn.prepare(table).notices[0]
