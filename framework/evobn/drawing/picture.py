"""Pictures of graphs. Matplotlib is slow to import, so only drawing imports it."""

from __future__ import annotations

import io
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from evobn.drawing.layout import FONT_SIZE, Layout, halfway, lay_out
from evobn.graphs.dag import Arc
from evobn.graphs.named import digraph, indexer, nodes_and_arcs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, BORDER, FILL = "#1d2733", "#2563a8", "#eaf1fa"
POINTS = 0.75
"""In one unit of a layout."""
MARGIN, LEGEND_ROW, LEGEND_WIDTH = 14, 20, 420
CENTRED: dict[str, Any] = {
    "ha": "center",
    "va": "center_baseline",
    "parse_math": False,
    "usetex": False,
}
MOST_PIXELS = 6000
"""Along a side of a PNG."""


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
NUMBERS = Look("A number is the probability that the data direct an arc as shown", "none")
LOOKS = {"firm": FIRM, "unsure": UNSURE, "doubtful": DOUBTFUL}
LAG_COLOURS = ("#2a9d8f", "#7b4fb3", "#3a7bd5", "#7a8b22", "#8a5a44")


def picture_bytes(graph: Any, ending: str) -> bytes:
    """A graph as PNG, SVG or PDF. One graph always gives the same bytes."""
    from matplotlib import rc_context

    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(ending)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "evobn"}):
        figure = draw(*looks_of(graph))
        figure.savefig(file, format=ending, dpi=2 * figure.dpi, metadata=undated)
    return file.getvalue()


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


def draw(names: Sequence[Hashable], looks: Mapping[Arc, Look], axes: Axes | None = None) -> Figure:
    """Draw a graph and its legend, to fit `axes` or on a figure of its own size."""
    from matplotlib.lines import Line2D

    from evobn.drawing.figure import ShownFigure

    layout = lay_out(names, list(looks))
    labels = {arc: look for arc, look in looks.items() if look.label}
    looks = {arc: look._replace(label="") for arc, look in looks.items()}
    kinds = [look for look, _ in Counter(looks.values()).most_common() if look.meaning]
    kinds += [NUMBERS] * bool(labels)
    width = max(layout.extent[0], LEGEND_WIDTH if kinds else 0) + 2 * MARGIN
    height = layout.extent[1] + 2 * MARGIN + (len(kinds) + 0.5) * LEGEND_ROW * bool(kinds)
    if axes is None:
        inches = np.array([width, height]) * POINTS / 72
        dpi = min(96, MOST_PIXELS / 2 / inches.max())
        axes = ShownFigure(tuple(inches), dpi).add_axes((0, 0, 1, 1))
    figure: Any = axes.figure
    scale = min(axes.bbox.width / width, axes.bbox.height / height) * 72 / figure.dpi
    left = (layout.extent[0] - width) / 2
    axes.set(xlim=(left, left + width), ylim=(height - MARGIN, -MARGIN), aspect="equal")
    axes.set_axis_off()
    _draw_arcs(axes, layout, looks, scale)
    _draw_boxes(axes, layout, scale)
    for arc, look in labels.items():
        x, y = halfway(layout.routes[arc])
        box = {"fc": "white", "lw": 0, "pad": 0.5 * scale}
        axes.text(x, y, look.label, size=10 * scale, c=look.colour, bbox=box, **CENTRED)
    if kinds:
        lines = [Line2D([], [], color=k.colour, linestyle=k.line, lw=1.4 * scale) for k in kinds]
        style = {"frameon": False, "fontsize": 11.5 * scale, "labelcolor": INK}
        axes.legend(lines, [kind.meaning for kind in kinds], loc="lower left", **style)
    return figure


def _draw_boxes(axes: Axes, layout: Layout, scale: float) -> None:
    from matplotlib.collections import PatchCollection
    from matplotlib.patches import FancyBboxPatch

    boxes = [
        FancyBboxPatch(centre - size / 2, size[0], size[1], boxstyle="round,pad=0,rounding_size=7")
        for centre, size in zip(layout.centres, layout.sizes, strict=True)
    ]
    axes.add_collection(PatchCollection(boxes, fc=FILL, ec=BORDER, lw=scale, zorder=3))
    for (x, y), label in zip(layout.centres, layout.labels, strict=True):
        lines = label.split("\n")
        for place, line in enumerate(lines):
            down = 1.2 * FONT_SIZE * (place - (len(lines) - 1) / 2)
            axes.text(x, y + down, line, size=FONT_SIZE * scale, color=INK, zorder=4, **CENTRED)


def _draw_arcs(axes: Axes, layout: Layout, looks: Mapping[Arc, Look], scale: float) -> None:
    from matplotlib.collections import PathCollection, PolyCollection
    from matplotlib.path import Path

    kinds = defaultdict(list)
    for arc, look in looks.items():
        kinds[look, arc in layout.straight].append(layout.routes[arc])
    for (look, is_straight), routes in kinds.items():
        curves = [Path(xy[:-1], [Path.MOVETO, *[Path.CURVE4] * (len(xy) - 2)]) for xy in routes]
        heads = []
        for *_, base, tip in routes:
            across = 0.42 * (tip - base)[::-1] * (1, -1)
            heads.append([tip, base + across, base - across])
        # Over the boxes, a straight arc cannot be taken to end at one that it crosses.
        layer: dict[str, Any] = {"zorder": 3.5, "alpha": 0.3} if is_straight else {}
        line: dict[str, Any] = {"ec": look.colour, "ls": look.line, "lw": 1.4 * scale}
        axes.add_collection(PathCollection(curves, fc="none", **line, **layer))
        axes.add_collection(PolyCollection(heads, fc=look.colour, lw=0, **layer))
