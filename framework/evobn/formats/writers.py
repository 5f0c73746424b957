"""Writing a network in the format that a file's ending names."""

import gzip
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx

from evobn.drawing.looks import BORDER, FILL, PLAIN, looks_of
from evobn.errors import FileError, listed
from evobn.files import PathLike, write_file
from evobn.formats.causal import to_dagitty, to_dowhy
from evobn.formats.gaussian_json import linear_json
from evobn.formats.names import names_for
from evobn.formats.peers import model_string
from evobn.formats.tabular import bif_text, hugin_text, xdsl_bytes


def _network(source: Any) -> Any:
    return getattr(source, "network", source)


def picture_bytes(source: Any, ending: str) -> bytes:
    from evobn.drawing import picture  # which imports Matplotlib

    return picture.picture_bytes(source, ending)


WRITERS: dict[str, Callable[[Any], str | bytes]] = {
    ".bif": lambda source: bif_text(_network(source).binned),
    ".bif.gz": lambda source: gzip.compress(bif_text(_network(source).binned).encode(), mtime=0),
    ".xdsl": lambda source: xdsl_bytes(_network(source).binned),
    ".net": lambda source: hugin_text(_network(source).binned),
    ".json": lambda source: linear_json(_network(source).named_lines()),
    ".dot": lambda source: dot_text(source),
    ".gv": lambda source: dot_text(source),
    ".graphml": lambda source: graphml_bytes(source.graph),
    ".gml": lambda source: gml_text(source),
    ".dagitty": to_dagitty,
    ".svg": lambda source: picture_bytes(source, "svg"),
    ".png": lambda source: picture_bytes(source, "png"),
    ".pdf": lambda source: picture_bytes(source, "pdf"),
    ".txt": lambda source: model_string(source) + "\n",
}


def save_network(source: Any, path: PathLike) -> None:
    """Write a network or a result. Only a result knows which of its arcs are firm."""
    write_file(path, exported(source, path), source.inputs)


def exported(source: Any, path: PathLike) -> str | bytes:
    """What a file of this name should hold."""
    for ending, writer in WRITERS.items():
        if Path(path).name.lower().endswith(ending):
            return writer(source)
    raise FileError(f"Cannot tell the format of {path}. End its name in {listed(WRITERS, 20)}.")


def dot_text(source: Any) -> str:
    """The graph of a result or a network for Graphviz, with its arcs as in a picture."""
    names, looks = looks_of(source)
    spelt = names_for("the DOT file", source.graph)
    lines = [
        f'node [shape=box, style="rounded,filled", color="{BORDER}", fillcolor="{FILL}", '
        'fontname="Helvetica"]',
        f'edge [color="{PLAIN.colour}"]',
        # A label would show "&lt;" as "<".
        *(f"{_quoted(n)} [label={_quoted(n.replace('&', '&amp;'))}]" for n in spelt.values()),
    ]
    for (a, b), look in looks.items():
        style = f' [style={look.line}, color="{look.colour}", label="{look.label}"]'
        arc = f"{_quoted(spelt[names[a]])} -> {_quoted(spelt[names[b]])}"
        lines.append(arc + style * (look.line != "solid"))
    return "digraph network {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def graphml_bytes(graph: nx.DiGraph) -> bytes:
    """The graph for Gephi, Cytoscape, yEd, igraph and networkx."""
    graph = nx.relabel_nodes(graph, names_for("the GraphML file", graph))
    nx.set_node_attributes(graph, {name: name for name in graph}, "label")
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file)
    return file.getvalue()


def gml_text(source: Any) -> str:
    """The graph for DoWhy."""
    graph = nx.relabel_nodes(graph := to_dowhy(source), names_for("the GML file", graph))
    return "\n".join(nx.generate_gml(graph)) + "\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
