import gzip
import random
from contextlib import suppress

import numpy as np
import pytest

import evobn
from evobn.networks import peers
from tests.framework.formats.samples import network_of_bif
from tests.support import public, standard_network

HEAD = """network n {
}
variable a { type discrete [ 2 ] { y, n }; }
variable b { type discrete [ 3 ] { p, q, r }; }
variable c { type discrete [ 2 ] { on, off }; }
probability ( a ) { table 0.25, 0.75; }
probability ( b ) { table 0.5, 0.25, 0.25; }
"""
PLAIN = f"""{HEAD}probability ( c | a, b ) {{
  (y, p) 0.1, 0.9;
  (y, q) 0.2, 0.8;
  (y, r) 0.5, 0.5;
  (n, p) 0.5, 0.5;
  (n, q) 0.5, 0.5;
  (n, r) 1, 0;
}}
"""
ON = np.array([0.1, 0.2, 0.5, 0.5, 0.5, 1])


@pytest.mark.parametrize(
    "block",
    [
        PLAIN.removeprefix(HEAD),
        "probability(c|b,a){(r,n)1 0;(p,y).1 .9;(q,y)2e-1 .8;(r,y).5 .5;(p,n).5 .5;(q,n).5 .5;}",
        "probability ( c | a, b ) { (y, p) .1, .9; default .5, .5; (y, q) .2, .8; (n, r) 1, 0; }",
        'probability ( "c" "a" "b" ) { table .1 .2 .5 .5 .5 1  .9 .8 .5 .5 .5 0; }',
        "probability ( c b a ) { table .1 .5 .2 .5 .5 1  .9 .5 .8 .5 .5 0; };",
        """/* (y, p) 1, 0; */ probability ( "c" | "a", "b" ) { // a comment with a " in it
           property source = http://example.invalid/c;
           ("y", "p") .1, /* here too */ .9; ("y" "q") .2 .8; property "note; }" ;
           (n r) 1 0; default .5 .5; }""",
    ],
    ids=["plain", "reordered", "default", "table", "table reordered", "comments and quotes"],
)
def test_every_spelling_gives_the_same_table(block):
    network = network_of_bif(HEAD + block)
    assert network.dag.parents == ((), (), (0, 1))
    np.testing.assert_allclose(network.tables[2], np.column_stack([ON, 1 - ON]))


def test_names_may_hold_spaces_and_brackets_and_come_after_their_tables():
    network = network_of_bif(
        """probability ( x | M. Work ) { (a b) 1, 0; ("(0, 10]") 0, 1; (é // 1
        ) .5 .5; }
        probability ( M. Work ) { table 1 0 0; }
        variable "M. Work" { type discrete[3] { "a b", "(0, 10]", é }; }
        variable x { type discrete[2] { very low, <5 }; }"""
    )
    assert network.names == ("M. Work", "x")
    assert [v.states for v in network.variables] == [("a b", "(0, 10]", "é"), ("very low", "<5")]
    assert network.tables[1].tolist() == [[1, 0], [0, 1], [0.5, 0.5]]


def test_rounded_rows_are_normalised():
    network = network_of_bif(PLAIN.replace("0.5, 0.25, 0.25", "0.3333333, 0.3333333, 0.3333333"))
    np.testing.assert_allclose(network.tables[1], 1 / 3, rtol=1e-14)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2, 0.8", "0.5, 0.2", "line 10: .*'c' .* sum to 1, not 0.5, 0.2"),
        ("0.2, 0.8", "-0.2, 1.2", "line 10: .*from 0 to 1"),
        ("0.2, 0.8", "nan, 0.8", "line 10: .*from 0 to 1"),
        ("0.2, 0.8", "inf, -inf", "line 10: .*from 0 to 1"),
        ("0.2, 0.8", "0.2, O.8", "line 10: Expected only numbers"),
        ("0.2, 0.8", "1", "line 10: Expected 2 probabilities, not 1"),
        ("0.2, 0.8;", "0.2, 0.8", "line 10: "),
        ("(y, q)", "(y, qq)", "line 10: .*Did you mean 'q'"),
        ("(y, q)", "(y)", "line 10: Expected 2 states"),
        ("(y, q)", "(y, p)", "line 10: .*second time"),
        ("(y, q)", "default 1 0; default", "line 10: .*second default"),
        ("(y, q) 0.2, 0.8;", "", "line 8: .*lacks 1 of its 6 rows"),
        ("c | a, b", "c | a, bb", "line 8: Unknown variable 'bb'. Did you mean 'b'"),
        ("c | a, b", "c | a, a", "line 8: .*once"),
        ("probability ( b )", "probability ( a )", "line 7: 'a' has a second"),
        ("probability ( a ) { table 0.25, 0.75; }", "", "line 3: 'a' has no probability"),
        ("variable b", "variable a", "line 4: .*twice"),
        ("[ 3 ]", "[ 4 ]", "line 4: 'b' declares 4 states, and lists 3"),
        ("p, q, r", "p, q, q", "line 4: 'b' repeats"),
        ("discrete [ 3 ]", "continuous", "line 4: Expected 'type discrete"),
        ("1, 0;\n}\n", "1, 0;", "line 14: .*not the end"),
        ("( a ) { table", "( a | c ) { default", "cycle: .*'a'"),
        (PLAIN, "", "declares no variable"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_refused_with_its_place(old, new, message):
    with pytest.raises(evobn.EvobnError, match=message):
        network_of_bif(PLAIN.replace(old, new))


def test_an_absurd_table_is_refused_before_it_is_allocated():
    names = [f"v{number}" for number in range(71)]
    text = "".join(f"variable {name} {{ type discrete[2] {{ a, b }}; }}\n" for name in names)
    with pytest.raises(evobn.FileError, match=r"line 72: .*'v0', with 70 parents, is too large"):
        network_of_bif(f"{text}probability ( {' '.join(names)} ) {{ default .5 .5; }}")


DAMAGE = [*'{}()[]|,;" \n\r\0\\0-e.é²', "", "//", "/*", "table ", "default ", "property "]


def test_damaged_text_is_refused_or_gives_a_sound_network():
    rng = random.Random(0)
    for _ in range(1000):
        text = PLAIN
        for _ in range(rng.randint(1, 3)):
            start, new = rng.randint(0, len(text)), rng.choices(DAMAGE, k=rng.choice([1, 1, 3]))
            text = text[:start] + "".join(new) + text[start + rng.choice([0, 1, 2, 5, 12]) :]
        check_sound(text)


def check_sound(text):
    with suppress(evobn.EvobnError):
        network = network_of_bif(text)
        for variable, table in zip(network.variables, network.tables, strict=True):
            assert table.shape[1] == len(variable.states)
            assert table.min() >= 0
            np.testing.assert_allclose(table.sum(axis=1), 1)


def test_the_javabayes_dialect():
    dog = evobn.read_network(public("bif/dog-problem.bif"))
    assert dog.tables[dog.names.index("dog_out")][:, 0].tolist() == [0.99, 0.97, 0.9, 0.3]
    asia = evobn.read_network(public("bif/ASIA.BIF"))
    assert set(asia.graph.predecessors("Dyspnea")) == {"TbOrCa", "Bronchitis"}
    assert asia.tables[asia.names.index("Dyspnea")][:, 0].tolist() == [0.9, 0.7, 0.8, 0.1]


def test_the_sizes_of_standard_networks():
    for name, size in {"child": (20, 25), "alarm": (37, 46), "link": (724, 1125)}.items():
        network = standard_network(name)
        assert (len(network.names), len(network.dag.arcs)) == size


def test_files_may_be_gzipped_with_a_mark_and_windows_line_ends(tmp_path):
    path = tmp_path / "A.BIF.GZ"
    path.write_bytes(gzip.compress(PLAIN.replace("\n", "\r\n").encode("utf-8-sig")))
    assert evobn.read_network(path).names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bif.gz", b"plain", "Not a gzipped file"),
        ("a.bif.gz", gzip.compress(b"x" * 99)[:-9], "Cannot read"),
        ("a.bif.gz", gzip.compress(b" " * 2000), "past the limit"),
        ("a.bif", b"\xff\xfe", "not UTF-8"),
        ("a.net", b"", r"expected a \.bif"),
        ("a.bif", None, "No such file"),
    ],
    ids=["not gzip", "cut short", "too long", "not text", "other format", "absent"],
)
def test_unreadable_files_are_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(peers, "MOST_CHARACTERS", 1000)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(evobn.FileError, match=message):
        evobn.read_network(tmp_path / name)
