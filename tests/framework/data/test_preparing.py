import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pydantic import TypeAdapter

import evobn
from evobn.cli.main import main
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import encode
from evobn.data.preparing.pipeline import prepare, prepare_as
from evobn.engine.settings import Settings
from tests.support import chain_table, public


def variable(cells, **options):
    return prepare(pd.DataFrame({"x": cells}), **options).variables[0]


def test_only_nulls_are_missing_in_a_frame():
    assert variable(["NA", "?", None]).states == ("?", "NA")
    assert variable(["NA", "?", None], missing="?").states == ("NA",)


def test_floats_made_by_a_hole_are_whole_states():
    data = prepare(pd.DataFrame({"x": [0, 1, np.nan, 1]}))
    assert data.variables[0].states == ("0", "1")
    assert data.codes.tolist() == [[0, 1, -1, 1]]


@pytest.mark.parametrize("dtype", [object, "string", "category", bool, "boolean", float, "Int8"])
def test_the_dtype_does_not_change_the_graph(dtype):
    table = (chain_table(4) > 0).astype(int).set_axis([3, 10, 2, 0], axis=1)
    assert np.array_equal(prepare(table.astype(dtype)).codes, table.to_numpy().T)
    result = evobn.learn(table.astype(dtype), threads=1)
    assert list(result.graph) == [3, 10, 2, 0]
    assert result.arcs == evobn.learn(table, threads=1).arcs != []


def test_states_are_in_natural_order_whatever_the_rows_or_categories():
    cells = ["dose 10", "10", "dose 2", "9", "-1"]
    for same in (cells, cells[::-1], pd.Categorical(cells, categories=cells)):
        assert variable(same).states == ("-1", "9", "10", "dose 2", "dose 10")


def test_an_ordered_categorical_keeps_its_order_and_unseen_states(tmp_path):
    order = ("High", "Medium", "Low")
    table = pd.DataFrame({"x": pd.Categorical(["Low", "High"], order, ordered=True)})
    evobn.fit([], table).save(tmp_path / "n.bif")
    assert evobn.read_network(tmp_path / "n.bif").variables[0].states == order


def test_spaces_are_trimmed_and_case_is_kept_with_a_notice():
    with pytest.warns(evobn.Notice, match=r"case.*'x'"):
        assert variable(["Yes", "yes", " yes"]).states == ("Yes", "yes")


def test_a_constant_column_is_an_isolated_node():
    result = evobn.learn(chain_table(3).assign(same="k"), threads=1)
    assert result.graph.degree["same"] == 0
    assert set(result.network.sample(5)["same"]) == {"k"}


def test_an_empty_column_is_left_out_and_an_empty_table_refused():
    with pytest.warns(evobn.Notice, match="empty: 'gone'"):
        assert prepare(chain_table(2).assign(gone=None)).left_out == {"gone": "empty"}
    with pytest.raises(evobn.DataError, match="no rows"):
        prepare(chain_table(2)[:0])


def test_ids_are_left_out_and_measurements_are_not():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "row": rng.permutation(300),
            "subset": rng.choice(1000, 300, replace=False),
            "patient_id": rng.integers(10**8, size=300),
            "remark": [f"note {i}" if i < 40 else None for i in range(300)],
            "day": pd.date_range("2020-01-01", periods=300),
            "income": rng.integers(10**6, size=300),
        }
    )
    with pytest.warns(evobn.Notice, match="IDs or free text.*'row'"):
        assert prepare(table).names == ("income",)
    assert prepare(table, discrete="remark").names == ("remark", "income")
    assert prepare(table[:4]).left_out == {}


@pytest.mark.parametrize(("states", "rows"), [(50, 1000), (100, 5000), (15, 100)])
def test_honest_columns_of_many_states_stay(states, rows):
    drawn = np.random.default_rng(1).integers(states, size=rows)
    for cells in ([f"s{i}" for i in drawn], pd.Categorical(drawn)):
        assert len(variable(cells).states) == len(set(drawn))


def test_whole_numbers_are_codes_unless_they_have_a_measurements_shape():
    rng = np.random.default_rng(0)
    codes = [np.arange(1010) % 50, rng.choice(40, 5000, p=rng.dirichlet(np.ones(40))) + 1]
    assert not any(variable(cells).cuts for cells in codes)
    measured = [rng.integers(18, 66, 1000), rng.geometric(0.15, 5000), rng.binomial(90, 0.2, 900)]
    assert all(variable(cells).cuts for cells in measured)


def test_titanic():
    data = prepare(public("real/titanic_train.csv"))
    assert list(data.left_out) == ["PassengerId", "Name", "Ticket", "Cabin"]
    assert [v.name for v in data.variables if v.cuts] == ["Age", "Fare"]


def test_bins_ignore_holes_keep_ties_together_and_apply_to_new_rows():
    values = np.random.default_rng(0).normal(size=500).round(1)
    binned = variable(np.append(values, [np.nan] * 400))
    assert binned == variable(values)
    new = pd.DataFrame({"other": 1, "x": [*values, *binned.cuts, -99, 99]})
    expected = pd.cut(new["x"], [-np.inf, *binned.cuts, np.inf], labels=False)
    assert encode(new, [binned]).codes[0].tolist() == expected.tolist()
    assert [binned.code(value) for value in new["x"]] == expected.tolist()


@pytest.mark.parametrize("options", [{}, {"bins": 4}])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_heap_of_zeros_is_a_state_of_its_own(options, sign):
    values = sign * np.append(np.zeros(678, int), np.random.default_rng(0).integers(1, 41, 213))
    codes = prepare(pd.DataFrame({"x": values}), **options).codes[0]
    assert set(codes[:678]).isdisjoint(codes[678:])
    assert len(set(codes)) == 4


@pytest.mark.parametrize(("rows", "bins"), [(50, 3), (1000, 4), (10_000, 6), (100_000, 10)])
def test_more_rows_get_more_bins_of_equal_frequency(rows, bins):
    codes = prepare({"x": np.random.default_rng(0).lognormal(size=rows)}).codes[0]
    assert np.bincount(codes) == pytest.approx([rows / bins] * bins, abs=1)


@pytest.mark.parametrize("options", [{}, {"bins": 5}])
def test_no_bin_is_a_sliver(options):
    rng = np.random.default_rng(0)
    values = [-1.5, -0.5, *[0] * 400, *rng.random(3), *[1] * 300, *1 + rng.random(300)]
    assert np.bincount(prepare({"x": values}, **options).codes[0]).min() > 40


def test_words_among_measurements_are_states():
    found = variable([*map(str, np.arange(30) / 7), "refused"])
    assert found.states[3:] == ("refused",)
    assert (found.code("refused"), found.code("0.2")) == (3, 0)


@pytest.mark.parametrize("mark", [".", ","])
def test_limits_of_detection_are_numbers(tmp_path, mark):
    limits = ["<0.1", "<0.2", "< 0.3", "<=0.4", "≤0.5", "<0.6", "<1", ">99.5"]
    cells = [*limits, *(f"{value:.2f}" for value in np.arange(1, 30) * 1.37)]
    lines = ["lead;site", *(f"{cell.replace('.', mark)};a" for cell in cells)]
    (path := tmp_path / "lab.csv").write_text("\n".join(lines), encoding="utf-8")
    with pytest.warns(evobn.Notice) as heard:
        data = prepare(path)
    assert any("half of an upper limit" in str(notice.message) for notice in heard)
    assert data.column(0)[:9].tolist() == [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.5, 99.5, 1.37]
    assert encode(path, data.variables).column(0).tolist() == data.column(0).tolist()


@pytest.mark.parametrize("form", ["({})", "{}-", "－{}", "($1,00{})"])
def test_negatives_as_ledgers_write_them(tmp_path, form):
    cells = [form.format(f"{n}.5") for n in range(9)] + [f"{n}.25" for n in range(9)]
    pd.DataFrame({"x": cells, "y": 1}).to_csv(tmp_path / "ledger.csv", index=False)
    expected = -np.arange(9) - 0.5 - 1000 * ("," in form)
    assert prepare(tmp_path / "ledger.csv").column(0)[:9].tolist() == expected.tolist()


def test_limits_among_few_states_or_the_users_bins_stay_states():
    assert variable(["<18", "20", "30", ">65"] * 5).states == ("20", "30", "<18", ">65")
    assert variable([*map(str, np.arange(30) / 7), "<0.1"], bins=3).states[3:] == ("<0.1",)


def test_a_few_whole_numbers_are_quantities_if_their_counts_are_smooth():
    rng = np.random.default_rng(0)
    grades = np.append(rng.normal(11, 3, 350).round().clip(4, 19), np.zeros(40)).astype(int)
    for values in (grades, rng.poisson(5, 2000), rng.integers(1970, 1983, 400)):
        assert variable(values).kind == "measurement"
    for values in (rng.integers(18, size=1000), rng.choice(15, 999, p=rng.dirichlet([1] * 15))):
        assert variable(values).kind == "category"


@pytest.mark.parametrize("options", [{}, {"continuous": "x"}])
@pytest.mark.parametrize("cell", [np.inf, -np.inf, "Inf", "-Infinity"])
def test_an_infinite_measurement_is_a_hole(cell, options):
    numbers = np.arange(30) / 7
    table = pd.DataFrame({"x": [*numbers, cell]})
    with pytest.warns(evobn.Notice, match="Infinite cells count as missing in 'x'"):
        data = prepare(table, **options)
    with pytest.warns(evobn.Notice, match="Infinite cells count as missing in 'x'"):
        new = encode(table, data.variables)
    for own in data, new:
        np.testing.assert_allclose(own.numbers["x"], [*numbers, np.nan])


def test_infinity_stays_among_states_and_the_users_bins():
    assert variable([1, 2, np.inf] * 9).states == ("1", "2", "inf")
    assert prepare({"x": [*np.arange(30) / 7, np.inf]}, cuts={"x": [2]}).codes[0, -1] == 1


def test_the_whole_treatment_survives_json_and_applies_to_new_rows():
    found = variable(
        [1, 7, 30, -999, None], cuts={"x": [18, 6]}, missing=-999, missing_as_state="x"
    )
    assert found.states == ("<=6", "(6, 18]", ">18", "missing")
    assert found.treatment == "3 bins, cut at 6, 18; missing is a state"
    loaded = TypeAdapter(evobn.Variable).validate_json(json.dumps(dataclasses.asdict(found)))
    assert loaded == found
    assert encode({"x": [6, -999.0, None, 19]}, [loaded]).codes.tolist() == [[0, 3, 3, 2]]


def test_a_saved_marker_is_no_number_when_the_table_is_read_again():
    numbers = np.arange(30) / 7
    table = {"x": [*numbers, -999]}
    again = prepare_as(prepare(table, missing=-999).variables, table)
    np.testing.assert_allclose(again.numbers["x"], [*numbers, np.nan])


def test_code_takes_states_and_raw_values():
    for states in (("0", "1"), ("False", "True"), ("FALSE", "TRUE")):
        flag = evobn.Variable("flag", states)
        assert {flag.code(value) for value in (1, 1.0, True, "1", np.True_, states[1])} == {1}
    with pytest.raises(evobn.DataError, match=r"'x'.*Did you mean 'high'"):
        evobn.Variable("x", ("high", "low")).code("hihg")


def test_encode_names_what_does_not_fit():
    variables = [evobn.Variable("x", ("high", "low")), evobn.Variable("y", ("0", "1"))]
    with pytest.raises(evobn.DataError, match=r"Row 2.*'x'.*'lwo'.*'low'"):
        encode({"x": ["low", "lwo"], "y": [0, 1]}, variables)
    with pytest.raises(evobn.DataError, match=r"Row 3.*'lwo'"):
        encode({"x": ["low", "low", "lwo"], "y": [0, 1, 1]}, variables, drop_rows=1)
    with pytest.raises(evobn.DataError, match="no column 'y'"):
        encode({"x": ["low"]}, variables)
    lenient = encode({"x": ["low", "lwo"]}, variables, allow_absent=True, allow_unseen=True)
    assert lenient.codes.tolist() == [[1, -1], [-1, -1]]


def test_frequency_weights_are_repeated_rows_in_the_bootstrap_too():
    rng = np.random.default_rng(0)
    table = chain_table(3, 80).assign(real=rng.normal(size=80), n=rng.integers(0, 9, 80))
    weighted = prepare(table, frequency_weights="n")
    repeated = prepare(table.loc[table.index.repeat(table["n"])].drop(columns="n"))
    assert weighted.variables == repeated.variables
    first, second = (d.resample(np.random.default_rng(1)) for d in (weighted, repeated))
    for a, b in [(weighted, repeated), (first, second)]:
        assert evobn.score([("a", "b")], a, "bic") == pytest.approx(
            evobn.score([("a", "b")], b, "bic")
        )


def test_only_the_ratios_of_sampling_weights_matter():
    weights = np.random.default_rng(0).lognormal(size=500)
    one, other = (
        prepare(chain_table().assign(w=weights * k), sampling_weights="w") for k in (1, 100)
    )
    assert one.fingerprint == other.fingerprint
    assert one.sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    replicate = one.resample(np.random.default_rng(0))
    assert replicate.rows == 500
    assert set(replicate.weights) < set(one.weights)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": ["agee"]}, "Did you mean 'age'"),
        ({"keep": []}, "No column is left"),
        ({"cuts": {"town": [1]}}, "'town' cannot be binned"),
        ({"cuts": {"age": [1]}, "discrete": "age"}, "only one of"),
        ({"frequency_weights": "age"}, "Row 2 has the weight '-1'"),
        ({"frequency_weights": "age", "sampling_weights": "age"}, "not both"),
        ({"frequency_weights": "age", "drop_rows": 1}, "Row 2 has the weight '-1'"),
        ({"sampling_weights": "age", "unit": "age"}, "different column to each of unit and the w"),
        ({"bins": 1}, "bins"),
        ({"separator": "::"}, "one character"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        prepare({"age": [3, -1], "town": ["a", "b"]}, **options)


def test_too_many_states_are_refused():
    with pytest.raises(evobn.DataError, match="'x' has 40,000 states"):
        variable(np.arange(40_000), discrete="x")


def test_notices_stay_few_and_short_on_a_wide_table():
    values = np.random.default_rng(0).normal(size=(40, 100))
    values[0] = np.nan
    with pytest.warns(evobn.Notice) as heard:
        data = prepare(values)
    assert tuple(str(warning.message) for warning in heard) == data.notices
    assert len(data.notices) == 1
    assert max(map(len, data.notices)) < 500


def test_option_names_do_not_clash_with_those_of_a_run():
    assert not TableOptions.model_fields.keys() & Settings.model_fields.keys()


def test_the_columns_command(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('age,"a,b",c,w\n3,x,-9,1\n20,y,1,2\n70,x,2,1\n')
    flags = ["--cuts", "age=6,18", "--drop", '"a,b"', "--missing", "-9", "--frequency-weights", "w"]
    done = CliRunner().invoke(main, ["columns", str(path), *flags])
    assert [" ".join(line.split()) for line in done.stdout.splitlines()[3:]] == [
        "age 0 3 bins, cut at 6, 18 '<=6' (1), '(6, 18]' (0), '>18' (2)",
        "c 1 states as written '1' (1), '2' (1)",
        "a,b left out: dropped",
        "w left out: the rows' weights",
    ]
    refused = CliRunner().invoke(main, ["columns", str(path), "--cuts", "6,18"])
    assert (refused.exit_code, "Age=6,18,60" in refused.stderr) == (2, True)


def test_each_variable_has_a_kind_and_a_measurement_keeps_its_numbers():
    i = np.arange(60)
    frame = pd.DataFrame(
        {
            "height": np.where(i == 3, np.nan, i * 1.5),
            "dose": i % 4 * 10,
            "q1": i % 5 * 3,
            "size": np.array(["small", "large", "medium"])[i % 3],
            "age": i + 0.5,
            "town": i % 2,
        }
    )
    ordered = {"q1": [], "size": ["small", "medium", "large"]}
    data = prepare(frame, continuous="dose", ordered=ordered, cuts={"age": [30]})
    kinds = ["measurement", "measurement", "ordered", "ordered", "ordered", "category"]
    assert [variable.kind for variable in data.variables] == kinds
    np.testing.assert_array_equal(data.column(0), frame["height"])
    np.testing.assert_array_equal(data.take([5, 2]).select([1]).column(0), [10, 20])
    assert (data.column(2)[:5].tolist(), data.column(3)[:3].tolist()) == (
        [0, 1, 2, 3, 4],
        [0, 2, 1],
    )
    assert data.fingerprint != prepare(frame.replace(1.5, 1.4), continuous="dose").fingerprint


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ordered": ["size"]}, "give its states in order"),
        ({"ordered": {"size": ["small"]}}, "'large', which its order lacks"),
        ({"continuous": ["size"]}, "cannot be a measurement"),
        ({"continuous": ["n"], "discrete": ["n"]}, "only one of discrete and continuous"),
    ],
)
def test_a_kind_that_cannot_be_is_refused(options, message):
    with pytest.raises(evobn.DataError, match=message):
        prepare(pd.DataFrame({"size": ["small", "large"], "n": [1, 2]}), **options)
