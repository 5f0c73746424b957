import json
import warnings
from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings

import evobn
from evobn.formats.names import bif_state, bif_variable
from evobn.formats.tabular import bif_text
from tests.framework.formats.samples import awkward_network, network_of, network_of_bif, networks
from tests.support import has_bnlearn, run_r, standard_network

gum = pytest.importorskip("pyagrum")


def cells(network):
    """Every probability, by its child's name and its family's states."""
    found = {}
    for child, table in enumerate(network.tables):
        family = [network.variables[member] for member in (*network.dag.parents[child], child)]
        keys = product(*([(own.name, state) for state in own.states] for own in family))
        for key, value in zip(keys, table.ravel(), strict=True):
            found[family[-1].name, frozenset(key)] = value
    return found


def cells_of_array(child, states, array):
    keys = product(*([(name, state) for state in own] for name, own in states.items()))
    return {(child, frozenset(k)): value for k, value in zip(keys, np.ravel(array), strict=True)}


def cells_of_pgmpy(model):
    found = {}
    for table in model.get_cpds():
        states = {name: table.state_names[name] for name in table.variables}
        found |= cells_of_array(table.variable, states, table.values)
    return found


def by_pgmpy(path):
    return cells_of_pgmpy(pytest.importorskip("pgmpy.readwrite").BIFReader(path).get_model())


def by_pyagrum(path):
    model, found = gum.loadBN(str(path)), {}
    for child in model.names():
        states = {name: model.variable(name).labels() for name in model.cpt(child).names[::-1]}
        found |= cells_of_array(child, states, model.cpt(child).toarray())
    return found


def by_bnlearn(path):
    if not has_bnlearn():
        pytest.skip("R bnlearn is not installed")
    lines = run_r(
        f"""options(warn = 2)
        for (node in read{path.suffix}({json.dumps(str(path))})) {{
            d <- as.data.frame(node$prob); names(d) <- c(node$node, node$parents, "p")
            for (i in 1:nrow(d)) cat(d$p[i], node$node,
                paste0(names(d), "=", sapply(d[i, ], as.character))[-ncol(d)], "\\n")
        }}"""
    )
    return {
        (child, frozenset(tuple(pair.split("=")) for pair in pairs)): float(value)
        for value, child, *pairs in map(str.split, lines.splitlines())
    }


@pytest.mark.parametrize("peer", [by_pgmpy, by_pyagrum, by_bnlearn])
def test_peers_read_the_same_arcs_and_probabilities(peer, tmp_path):
    original = awkward_network()
    original.save(tmp_path / "awkward.bif")
    written = evobn.read_network(tmp_path / "awkward.bif")
    assert written.dag == original.dag
    assert peer(tmp_path / "awkward.bif") == pytest.approx(cells(written), abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(networks())
def test_any_names_survive_us_and_the_strictest_peer(tmp_path_factory, network):
    path = tmp_path_factory.getbasetemp() / "any.bif"
    path.write_text(bif_text(network), encoding="ascii")
    again = evobn.read_network(path)
    assert again.dag == network.dag
    assert all(map(np.array_equal, again.tables, network.tables))
    assert by_pyagrum(path) == pytest.approx(cells(again), abs=1e-6)


def by_pgmpy_xdsl(path):
    return cells_of_pgmpy(pytest.importorskip("pgmpy.readwrite").XDSLReader(path).get_model())


@pytest.mark.parametrize(
    ("ending", "peer"), [("net", by_pyagrum), ("net", by_bnlearn), ("xdsl", by_pgmpy_xdsl)]
)
def test_peers_read_the_probabilities_for_hugin_and_genie(tmp_path, ending, peer):
    states = {"c": ("x", "y"), "a": ("x", "y", "z"), "b": ("p", "q"), "d": tuple("stuv")}
    network = network_of(states, [(1, 0), (2, 0), (3, 0), (3, 2)])
    network.save(path := tmp_path / f"a.{ending}")
    assert peer(path) == pytest.approx(cells(network), abs=1e-6)


KEYWORDS = ["node", "data", "states", "net", "potential", "label", "position", "e5", "a--b"]
KEYWORDS += ["experience", "BAYES"]


@pytest.mark.parametrize("ending", ["xdsl", "net"])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(network=networks())
@example(network=awkward_network())
@example(network=network_of(dict.fromkeys(KEYWORDS, ("-1", "1")), [(0, 1)]))
def test_pyagrum_opens_them_with_any_names(tmp_path_factory, ending, network):
    network.save(path := tmp_path_factory.getbasetemp() / f"any.{ending}")
    model = gum.loadBN(str(path))
    assert (model.size(), model.sizeArcs()) == (len(network.names), len(network.dag.arcs))
    cells_of = [model.cpt(node).toarray().ravel() for node in model.nodes()]
    assert all(np.isclose(np.concatenate(cells_of), t.max()).any() for t in network.tables)


def test_a_pyagrum_network_is_a_graph():
    model, arcs = gum.fastBN("b->a<-c;a->d;e"), [("b", "a"), ("c", "a"), ("a", "d")]
    assert evobn.distance(arcs, model).dag == evobn.sid(arcs, model) == 0
    assert evobn.distance(arcs[:2], model).dag == 1


def test_a_distance_names_the_variables_that_a_file_respelt(tmp_path, recwarn):
    network = network_of(dict.fromkeys(["M. Work", "b"], ("x", "y")), [(0, 1)])
    network.save(path := tmp_path / "a.bif")
    with pytest.warns(evobn.Notice, match="graph has 'M_Work', and only the truth has 'M. Work'"):
        evobn.distance(gum.loadBN(str(path)), network)
    recwarn.clear()
    evobn.distance([("b", "c")], network)  # arcs need not name every variable
    evobn.distance(gum.fastBN("b"), network)
    assert not recwarn.list


def test_we_read_what_peers_write(tmp_path):
    network = standard_network("sachs")
    network.save(tmp_path / "ours.bif")
    gum.saveBN(gum.loadBN(str(tmp_path / "ours.bif")), str(tmp_path / "pyagrum.bif"))
    network.to_pgmpy().save(str(tmp_path / "pgmpy.bif"))
    for name in ("pyagrum.bif", "pgmpy.bif"):
        assert cells(evobn.read_network(tmp_path / name)) == pytest.approx(cells(network), abs=1e-6)


def test_a_pgmpy_model_keeps_every_name():
    network = awkward_network()
    model = network.to_pgmpy()
    assert model.check_model()
    assert set(model.edges) == set(network.graph.edges)
    assert cells_of_pgmpy(model) == cells(network)


def test_a_constant_gains_a_state_that_never_occurs():
    network = network_of({"a": ("x", "y"), "k": ("only",), "c": ("x", "y")}, [(0, 2), (1, 2)])
    with pytest.warns(evobn.Notice, match="constant k gains the state never"):
        again = network_of_bif(bif_text(network))
    np.testing.assert_allclose(again.tables[1], [[1, 0]])
    assert again.tables[2][::2].tolist() == network.tables[2].tolist()


def test_one_notice_tells_of_changes_and_the_file_lists_them_all():
    with pytest.warns(evobn.Notice, match=r"'0' is X0_3; 'M\. Work' is M_Work.* more") as notices:
        text = bif_text(awkward_network())
    assert len(notices) == 1
    assert "// in M_Work, '(0, 10]' is 0_to_10\n" in text
    assert "variable X0 {\n  type discrete [ 3 ]" in text  # the legal name stays with its owner


def test_legal_names_are_kept_in_silence():
    network = network_of({"age_2": ("0", "1", "-1", "01"), "1st": ("a-b", "Transp.", "NA")}, [])
    with warnings.catch_warnings(action="error"):
        assert network_of_bif(bif_text(network)).variables == network.variables


def test_changed_names_stay_readable():
    states = {"<=6": "le_6", "(6, 18]": "6_to_18", ">1.5": "gt_1.5", "1.5": "_1.5", "é": "e"}
    assert {state: bif_state(state) for state in states} == states
    names = {"0": "X0", "Größe": "Grou00dfe", "blood-pressure": "blood_pressure", "type": "type_"}
    assert {name: bif_variable(name) for name in names} == names


def test_pgmpy_opens_names_that_hold_its_keywords():
    from pgmpy.readwrite import BIFReader

    names = ["defaulted", "table1", "stable2", "tableE", "variable_x", "my_probability", "network2"]
    states = ("defaulted", "table1", "table-2", "default.x", "variables", "probability2")
    network = network_of(dict.fromkeys(names, states), [(n, n + 1) for n in range(6)])
    model = BIFReader(string=bif_text(network)).get_model()
    for name, table in zip(names, network.tables, strict=True):
        np.testing.assert_allclose(model.get_cpds(bif_variable(name)).get_values().T, table)
