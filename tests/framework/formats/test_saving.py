from xml.etree import ElementTree

import networkx as nx
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

import evobn
from evobn.cli.main import main
from evobn.drawing.looks import UNSURE
from tests.framework.formats.samples import awkward_network, network_of
from tests.support import has_bnlearn, run_r, standard_network


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)])


def test_graphml_keeps_names_and_isolated_nodes(tmp_path):
    network = awkward_network()
    network.save(tmp_path / "a.GraphML")
    graph = nx.read_graphml(tmp_path / "a.GraphML")
    assert list(graph) == list(map(str, network.names))
    assert set(graph.edges) == {(str(a), str(b)) for a, b in network.graph.edges}


@pytest.mark.filterwarnings("ignore:.setParseAction")
def test_names_stay_text_in_dot(tmp_path):
    pydot = pytest.importorskip("pydot")
    names = ["<script>x</script>", 'a" -> "b', "\\N &lt; \\", "node", "a:b"]
    network_of(dict.fromkeys(names, ("0", "1")), [(0, 1), (2, 3)]).save(tmp_path / "a.dot")
    (graph,) = pydot.graph_from_dot_file(tmp_path / "a.dot")
    labels = [node.get("label") for node in graph.get_nodes() if node.get("label")]
    assert labels == [f'"{names[0]}"', r'"a\" -> \"b"', r'"\\N &amp;lt; \\"', '"node"', '"a:b"']
    assert len(graph.get_edges()) == 2


def test_names_stay_text_in_svg_which_is_the_same_each_time(tmp_path):
    names = ["<script>x</script>", "$\\nonsense$", "a & b", "=1+1", "bell\a!"]
    network = network_of(dict.fromkeys(names, ("0", "1")), [(0, 1)])
    network.save(tmp_path / "a.svg")
    network.save(tmp_path / "b.svg")
    texts = ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")
    assert [text.text for text in texts] == [*names[:4], "bell !"]
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_the_model_string():
    network = network_of(dict.fromkeys(["c", "M. Work", 0, "a:[b]"], "xy"), [(1, 0), (2, 0)])
    with pytest.warns(evobn.Notice, match=r"'a:\[b\]' is a__b_"):
        text = network.model_string()
    assert sorted(text[1:-1].split("][")) == ["0", "M. Work", "a__b_", "c|M. Work:0"]
    if has_bnlearn():
        printed = run_r(f'g <- model2network("{text}"); cat(nnodes(g), t(arcs(g)), sep = ",")')
        assert printed == "4,M. Work,c,0,c"


def test_a_result_is_exported_with_its_reversible_arcs(tmp_path):
    asia = standard_network("asia")
    (result := evobn.assess(asia, asia.sample(2000))).save(tmp_path / "out")
    files = [tmp_path / f"a.{e}" for e in ("dot", "graphml", "svg", "png", "pdf", "txt", "bif.gz")]
    assert export(tmp_path / "out", *files).exit_code == 0

    reversible = {("asia", "tub"), ("smoke", "lung"), ("smoke", "bronc")}
    lines = files[0].read_text().splitlines()
    unsure = {tuple(line.split('"')[1:4:2]) for line in lines if "->" in line and "style" in line}
    assert unsure == set(result.arcs) - set(result.firm) >= reversible
    arcs = nx.read_graphml(files[1]).edges(data="reversible")
    assert {(a, b) for a, b, is_reversible in arcs if is_reversible} == reversible
    dashed = sum("dashed" in line for line in lines)
    assert files[2].read_text().count(f"stroke: {UNSURE.colour}") == dashed + 1  # and the legend
    assert imread(files[3]).std() > 0
    assert files[4].read_bytes().startswith(b"%PDF")
    assert "[either|tub:lung]" in files[5].read_text()
    assert evobn.read_network(files[6]).dag == asia.dag


def test_a_refused_export_writes_nothing(tmp_path):
    source = tmp_path / "a.bif"
    standard_network("asia").save(source)
    for last, message in ((tmp_path / "a.jpeg", "'.png'"), (source, "is the file being read")):
        outcome = export(source, tmp_path / "a.dot", last)
        assert outcome.exit_code == 2
        assert message in outcome.stderr
    assert list(tmp_path.iterdir()) == [source]
