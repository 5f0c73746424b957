"""A tier that forbids the arcs within itself."""

import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from tests.support import chain_table

TABLE, FIRST = chain_table(4), ["a", "b", "c"]


@pytest.mark.parametrize("groups", [FIRST, [FIRST]])
def test_it_is_the_same_as_forbidding_each_arc(groups):
    each = [(a, b) for a in FIRST for b in FIRST if a != b]
    found = evobn.learn(TABLE, tiers=[FIRST, "d"], forbid_within=groups)
    assert found.arcs == evobn.learn(TABLE, tiers=[FIRST, "d"], forbidden=each).arcs == [("c", "d")]
    assert "d" in found.probabilities["to"].tolist()
    assert not found.probabilities[["from", "to"]].isin(FIRST).all(axis=1).any()


def test_the_command_saves_it(tmp_path):
    TABLE.to_csv(path := tmp_path / "t.csv", index=False)
    words = ["learn", str(path), "--tier", "a,b,c", "--tier", "d", "--forbid-within", "a,b,c"]
    assert CliRunner().invoke(main, [*words, "--out", str(tmp_path / "out")]).exit_code == 0
    saved = evobn.load(tmp_path / "out")
    assert (saved.arcs, saved.settings["forbid_within"]) == ([("c", "d")], [FIRST])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forbid_within": FIRST, "required": [("a", "b")]}, "both required and forbidden"),
        ({"forbid_within": ["a", "e"]}, "Unknown variable 'e'"),
        ({"forbid_within": [0]}, "names of a tier's variables"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.learn(TABLE, **options)
