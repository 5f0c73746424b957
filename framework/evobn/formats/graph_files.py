"""A graph in DOT and in GraphML."""

import io

import networkx as nx

from evobn.data.spelling import printable
from evobn.drawing.picture import BORDER, FILL, REVERSIBLE, SETTLED
from evobn.formats.names import changes, report_changes, respelled


def dot_text(graph: nx.DiGraph) -> str:
    """The graph for Graphviz, with reversible arcs dashed."""
    graph = _with_text_names(graph, "the DOT file")
    lines = [
        f'node [shape=box, style="rounded,filled", color="{BORDER}", fillcolor="{FILL}", '
        'fontname="Helvetica"]',
        f'edge [color="{SETTLED.colour}"]',
        # A label would show "&lt;" as "<".
        *(f"{_quoted(name)} [label={_quoted(name.replace('&', '&amp;'))}]" for name in graph),
    ]
    for parent, child, is_reversible in graph.edges(data="reversible"):
        look = f' [style=dashed, color="{REVERSIBLE.colour}"]' if is_reversible else ""
        lines.append(f"{_quoted(parent)} -> {_quoted(child)}{look}")
    return "digraph network {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def graphml_bytes(graph: nx.DiGraph) -> bytes:
    """The graph for Gephi, Cytoscape, yEd, igraph and networkx."""
    graph = _with_text_names(graph, "the GraphML file")
    nx.set_node_attributes(graph, {name: name for name in graph}, "label")
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file)
    return file.getvalue()


def _with_text_names(graph: nx.DiGraph, where: str) -> nx.DiGraph:
    names = respelled(list(graph), printable)
    report_changes(where, changes(list(graph), names))
    return nx.relabel_nodes(graph, dict(zip(graph, names, strict=True)))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
