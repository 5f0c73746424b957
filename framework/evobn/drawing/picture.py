"""Pictures of graphs. It imports Matplotlib, which is slow."""

import io
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.path import Path

from evobn.drawing.layout import FONT_SIZE, Layout, halfway, lay_out
from evobn.drawing.looks import BORDER, FILL, INK, Look, looks_of
from evobn.graphs.dag import Arc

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
NUMBERS = Look("A number is the probability that the data direct an arc as shown", "none")


class ShownFigure(Figure):
    """It needs neither pyplot nor a screen, and a notebook shows it once."""

    def as_bytes(self, **options: Any) -> bytes:
        self.savefig(file := io.BytesIO(), **options)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.as_bytes(format="png")


def picture_bytes(graph: Any, ending: str) -> bytes:
    """A graph as PNG, SVG or PDF. One graph always gives the same bytes."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(ending)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "evobn"}):
        figure: Any = draw(*looks_of(graph))
        return figure.as_bytes(format=ending, dpi=2 * figure.dpi, metadata=undated)


def draw(names: Sequence[Hashable], looks: Mapping[Arc, Look], axes: Axes | None = None) -> Figure:
    """Draw a graph and its legend, to fit `axes` or on a figure of its own size."""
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
