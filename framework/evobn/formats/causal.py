"""Graphs for DoWhy and dagitty, which know instruments, the front door and mediation."""

from collections.abc import Hashable, Iterable
from typing import Any

from evobn.data.spelling import printable
from evobn.formats.names import names_for
from evobn.graphs.named import dag_of, digraph, indexer, named_arcs, nodes_and_arcs


def to_dowhy(graph: Any) -> Any:
    """A `networkx.DiGraph` for DoWhy, which takes a node that has no column as unmeasured."""
    names = nodes_and_arcs(graph)[0]
    return digraph(names, named_arcs(dag_of(graph, names).arcs, names))


def to_dagitty(graph: Any, unmeasured: Iterable[Hashable] = ()) -> str:
    """The graph in the language of dagitty, the R package and the web page.

    Args:
        unmeasured: Variables to mark as latent, besides the hidden ones of a result or a network.
    """
    nodes = nodes_and_arcs(graph)[0]
    hidden = [v.name for v in getattr(graph, "variables", ()) if v.kind == "hidden"]
    latent = set(map(indexer(nodes), [*hidden, *unmeasured]))
    quotable = str.maketrans('"\\', "'/")
    spelt = names_for("dagitty's graph", nodes, lambda name: printable(name).translate(quotable))
    names = list(spelt.values())
    lines = [f'"{name}"{" [latent]" * (v in latent)}' for v, name in enumerate(names)]
    lines += [f'"{names[a]}" -> "{names[b]}"' for a, b in dag_of(graph, nodes).arcs]
    return "dag {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
