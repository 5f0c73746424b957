"""Files that are not the tables that they seem to be."""

import numpy as np
import pandas as pd
import pytest

import evobn
from tests.support import chain_table, public

rng = np.random.default_rng(0)
MEASURED = pd.DataFrame(rng.normal(size=(60, 4)).cumsum(axis=1).round(2), columns=list("wxyz"))
MATRIX = MEASURED.cov().round(3)
LOWER = MATRIX.where(np.tri(4, dtype=bool))


def ragged(separator):
    rows = (separator.join(map(str, row.dropna())) for _, row in LOWER.iterrows())
    return "\n".join([separator.join(LOWER), *rows])


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.to_csv(),
        MATRIX.to_csv(index=False, sep="\t"),
        LOWER.to_csv(),
        LOWER.T.to_csv(),
        ragged(","),
        "60\n" + ragged(" "),
    ],
)
def test_a_matrix_is_refused(saved, text):
    with pytest.raises(evobn.DataError, match="is a matrix"):
        evobn.prepare(saved(text, "m.txt"))


@pytest.mark.parametrize("name", ["correlations.txt", "covariances.csv"])
def test_a_published_matrix_is_refused(name):
    with pytest.raises(evobn.DataError, match="is a matrix"):
        evobn.prepare(public(f"files/{name}"))


def test_a_square_frame_is_refused_only_if_it_is_symmetric():
    assert evobn.prepare(MEASURED[:4]).rows == 4
    with pytest.raises(evobn.DataError, match="is a matrix"):
        evobn.prepare(MEASURED.corr())


@pytest.mark.parametrize("name", ["towns.csv", "towns.txt"])
def test_cells_of_two_words_are_not_split_in_silence(saved, name):
    path = saved("home town\n" + "San Diego\nNew York\n" * 9, name)
    with pytest.raises(evobn.DataError, match="'San Diego' could be one cell or several"):
        evobn.prepare(path)
    assert evobn.prepare(path, separator=",").variables[0].states == ("New York", "San Diego")
    assert evobn.prepare(path, separator="space").names == ("home", "town")


def test_words_that_vary_freely_are_cells(saved):
    text = "smokes coughs\n" + "no no\nno yes\nyes yes\n" * 9
    assert evobn.prepare(saved(text, "t.txt")).names == ("smokes", "coughs")


@pytest.mark.parametrize("states", [list("ABCD"), ["g1", "g2", "g3", "g4"]])
def test_names_that_recur_as_states_are_asked_about(saved, states):
    path = saved(pd.DataFrame(rng.choice(states, (50, 3)), columns=states[:3]).to_csv(index=False))
    with pytest.raises(evobn.DataError, match="could be names or data"):
        evobn.prepare(path)


def test_local_scores_under_another_name_are_recognised(tmp_path):
    evobn.local_scores(chain_table(), score="bic", max_parents=2).save(tmp_path / "s.jkl")
    with pytest.raises(evobn.DataError, match=r"local scores.*\.jkl"):
        evobn.learn((tmp_path / "s.jkl").rename(tmp_path / "s.txt"))


def test_full_width_digits_are_digits(saved):
    table = MEASURED.assign(n=np.arange(60) % 3, room="Ａ１")
    wide = str.maketrans("0123456789.-", "０１２３４５６７８９．－")
    plain = evobn.prepare(saved(table.to_csv(index=False)))
    assert evobn.prepare(saved(table.to_csv(index=False).translate(wide))).fingerprint == (
        plain.fingerprint
    )
    assert plain.variables[-1].states == ("Ａ１",)


def test_a_line_over_the_limit_is_named_as_such(saved):
    with pytest.raises(evobn.DataError, match="A line is over the limit"):
        evobn.prepare(saved("a,b\n1,2\n3," + "x" * 17_000_000 + "\n5,6\n"))


def test_a_numeric_marker_beside_a_column_without_cells():
    table = MEASURED.assign(empty=None)
    assert evobn.prepare(table, missing=[-999]).left_out == {"empty": "empty"}
    network = evobn.fit([("w", "x")], MEASURED, missing=[-999])
    assert network.impute(MEASURED[:1].assign(x=None))["x"].notna().all()
