"""How each arc of a graph is drawn, in a picture or for Graphviz."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from evobn.graphs.dag import Arc
from evobn.graphs.named import digraph, indexer, nodes_and_arcs

INK, BORDER, FILL = "#1d2733", "#2563a8", "#eaf1fa"


class Look(NamedTuple):
    """How a kind of arc is drawn, and what the legend calls it."""

    meaning: str
    colour: str
    line: Literal["solid", "dashed", "dashdot", "dotted"] = "solid"
    label: str = ""
    """What is written on the arc."""


PLAIN = Look("", "#44546a")
FIRM = Look("Firm direction, which need not be causal", PLAIN.colour)
UNSURE = Look("Joined, direction unsure", "#d0801a", "dashed")
LEANING = Look("Direction unsure, though the data's shape leans this way", "#c2417f", "dashed")
DOUBTFUL = Look("Perhaps not joined", "#8793a3", "dotted")
UNWEIGHED = Look("Not known to be firm: only a result's probabilities tell", PLAIN.colour, "dashed")
LOOKS = {"firm": FIRM, "unsure": UNSURE, "doubtful": DOUBTFUL}
LAG_COLOURS = ("#2a9d8f", "#7b4fb3", "#3a7bd5", "#7a8b22", "#8a5a44")


def looks_of(graph: Any) -> tuple[list[Hashable], dict[Arc, Look]]:
    """The names and arcs of a graph. Of what was learnt, only the firm arcs are solid.

    An arc from a lag has that lag's colour unless it has a label. A lag without arcs is left out.
    """
    sureness = getattr(graph, "sureness", {})
    is_learnt = hasattr(graph, "sureness") or getattr(graph, "is_learnt", False)
    names, named = nodes_and_arcs(graph)
    leans = {(a, b) for a, b, _ in graph.leans.to_numpy()} if hasattr(graph, "leans") else set()
    if not hasattr(graph, "edges"):
        graph = getattr(graph, "graph", None) or digraph(names, named)
    lags = dict(graph.nodes(data="lag"))
    names = [name for name in names if not lags[name] or graph.degree(name)]
    index = indexer(names)
    looks: dict[Arc, Look] = {}
    for parent, child in named:
        arc = index(parent), index(child)
        is_reversible = graph.get_edge_data(parent, child).get("reversible")
        look = UNWEIGHED if is_learnt or is_reversible is not None else PLAIN
        if shares := sureness.get((parent, child)):
            look = LOOKS[shares.verdict]
        elif is_reversible:
            look = UNSURE
        if look is UNSURE and (parent, child) in leans:
            look = LEANING
        if shares and look is not FIRM:
            look = look._replace(label=shares.figure)
        elif isinstance(lag := lags[parent], int) and lag:
            meaning = f"From {lag} step{'s' * (lag > 1)} earlier"
            look = Look(meaning, LAG_COLOURS[(lag - 1) % len(LAG_COLOURS)], look.line)
        looks |= {arc[::-1]: UNSURE} if arc[::-1] in looks else {arc: look}
    return names, looks
