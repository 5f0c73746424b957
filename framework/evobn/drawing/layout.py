"""Where each box and arrow of a graph goes. The report and the pictures share it."""

import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from evobn.data.spelling import printable
from evobn.drawing.layers import Layers
from evobn.graphs.dag import Arc

FONT_SIZE = 13
"""The unit of every length here is a pixel at this size of text."""
ASPECT = 1.5
"""The width over the height of the frame that a drawing should fill."""
GAP = 18
LEAST_STEP = 46
"""Between two layers."""
LONGEST_STRIP = 1200


@dataclass(frozen=True)
class Layout:
    """A drawing whose top left corner is at (0, 0)."""

    labels: list[str]
    centres: np.ndarray
    sizes: np.ndarray
    """The width and height of each box."""
    routes: dict[Arc, np.ndarray]
    """Each arc's start, the control points of a quadratic B-spline, and its end."""
    extent: np.ndarray


def lay_out(names: Sequence[Hashable], arcs: Sequence[Arc]) -> Layout:
    """Draw each connected part in layers, downwards or rightwards, whichever fills the frame."""
    labels = [_label(name) for name in names]
    sizes = np.array([_box(label) for label in labels]).reshape(-1, 2)
    parts = [(nodes, Layers(len(nodes), own)) for nodes, own in _connected(len(names), arcs)]
    downwards = _packed(labels, sizes, parts, ASPECT)
    turned = _packed(labels, sizes[:, ::-1], parts, 1 / ASPECT)
    routes = {arc: route[:, ::-1] for arc, route in turned.routes.items()}
    rightwards = Layout(labels, turned.centres[:, ::-1], sizes, routes, turned.extent[::-1])
    return min(downwards, rightwards, key=lambda layout: max(layout.extent / (ASPECT, 1)))


def _label(name: Hashable) -> str:
    return textwrap.fill(printable(name)[:200], 24, max_lines=3, placeholder="…")


def _box(label: str) -> tuple[float, float]:
    lines = label.split("\n")
    widest = max(sum(map(_ems, line)) for line in lines)
    return max(widest * FONT_SIZE + 22, 40), (1.2 * len(lines) + 1) * FONT_SIZE


def _ems(letter: str) -> float:
    """About how wide a letter is in a broad sans-serif font."""
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    return 0.35 if letter in "Iijlft.,:;' " else 0.72 if letter.isupper() else 0.62


def _connected(size: int, arcs: Sequence[Arc]) -> list[tuple[list[int], list[Arc]]]:
    """The nodes of each connected part, largest first, and its arcs between places in that list."""
    members = [[node] for node in range(size)]
    for a, b in arcs:
        if members[a] is not members[b]:
            smaller, larger = sorted((members[a], members[b]), key=len)
            larger += smaller
            for node in smaller:
                members[node] = larger
    parts = {own[0]: own for own in members}
    places = {node: place for own in parts.values() for place, node in enumerate(own)}
    inside = defaultdict(list)
    for a, b in arcs:
        inside[members[a][0]].append((places[a], places[b]))
    return [(own, inside[own[0]]) for own in sorted(parts.values(), key=len, reverse=True)]


def _packed(
    labels: list[str], sizes: np.ndarray, parts: list[tuple[list[int], Layers]], aspect: float
) -> Layout:
    """Put the parts side by side, on shelves."""
    drawings = [_drawn(layers, sizes[nodes], aspect) for nodes, layers in parts]
    rooms = [extent + GAP for _, _, extent in drawings]
    width = max([np.sqrt(1.2 * aspect * sum(map(np.prod, rooms))), *(room[0] for room in rooms)])
    centres = np.zeros_like(sizes)
    routes: dict[Arc, np.ndarray] = {}
    corner, extent = np.zeros(2), np.zeros(2)
    for (nodes, _), (places, own, _), room in zip(parts, drawings, rooms, strict=True):
        if corner[0] + room[0] > width:
            corner = np.array([0, extent[1]])
        centres[nodes] = places + corner
        routes |= {(nodes[a], nodes[b]): route + corner for (a, b), route in own.items()}
        extent = np.maximum(extent, corner + room)
        corner[0] += room[0]
    return Layout(labels, centres, sizes, routes, np.maximum(extent - GAP, 1))


def _drawn(
    layers: Layers, boxes: np.ndarray, aspect: float
) -> tuple[np.ndarray, dict[Arc, np.ndarray], np.ndarray]:
    """The centres, routes and extent of one part, flowing downwards."""
    if not layers.paths:  # a lone box, of which a wide table may have thousands
        return boxes / 2, {}, boxes[0]
    sizes = np.pad(boxes, [(0, len(layers.rank) - len(boxes)), (0, 0)])
    x = np.array(layers.lined_up(np.where(sizes[:, 0], sizes[:, 0] + GAP, GAP * 0.7).tolist()))
    x -= min(x - sizes[:, 0] / 2)
    width = max(x + sizes[:, 0] / 2)
    depths = np.array([sizes[row, 1].max() for row in layers.rows])
    # A broad graph gets room between its layers, or its arcs would run along them.
    step = max(LEAST_STEP, (0.85 * width / aspect - depths.sum()) / len(depths))
    bottoms = np.cumsum(depths + step) - step
    tops = bottoms - depths
    y = (tops + depths / 2)[layers.rank]
    ports = _ports(layers, x, sizes[:, 0])
    routes = {}
    for arc, (top, *bends, bottom) in layers.paths.items():
        start, end = ports[arc, top], ports[arc, bottom]
        route = [(start, y[top] + sizes[top, 1] / 2), (start, bottoms[layers.rank[top]] + step / 4)]
        for bend in bends:
            rank = layers.rank[bend]
            route += [(x[bend], tops[rank] - step / 3), (x[bend], bottoms[rank] + step / 3)]
        route.append((end, tops[layers.rank[bottom]] - step * 0.45))
        route.append((end, y[bottom] - sizes[bottom, 1] / 2))
        routes[arc] = np.array(route if top == arc[0] else route[::-1])
    centres = np.column_stack([x, y])[: len(boxes)]
    strips = round(np.sqrt(aspect * bottoms[-1] / (width + step)))
    if strips < 3 or bottoms[-1] < LONGEST_STRIP:
        return centres, routes, np.array([width, bottoms[-1]])
    ends = (bottoms + step / 2)[
        [own[-1] for own in np.array_split(range(len(tops)), strips) if len(own)]
    ]
    return _folded(centres, routes, np.array([-step / 2, *ends]), width + LEAST_STEP)


def _folded(
    centres: np.ndarray, routes: dict[Arc, np.ndarray], creases: np.ndarray, breadth: float
) -> tuple[np.ndarray, dict[Arc, np.ndarray], np.ndarray]:
    """Wind a long, thin drawing down and up, so that a chain stays large enough to read."""
    signs = (-1) ** np.arange(len(creases) - 1)
    turns = np.cumsum([0, *np.diff(creases) * signs])
    turns -= turns.min()

    def fold(points: np.ndarray) -> np.ndarray:
        x, y = points.T
        strip = np.searchsorted(creases, y) - 1
        across = np.where(strip % 2, breadth - LEAST_STEP - x, x)
        return np.column_stack([strip * breadth + across, np.interp(y, creases, turns)])

    extent = np.array([len(signs) * breadth, turns.max()])
    return fold(centres), {arc: fold(route) for arc, route in routes.items()}, extent


def _ports(layers: Layers, x: np.ndarray, widths: np.ndarray) -> dict[tuple[Arc, int], float]:
    """Where each arc meets each of its boxes: spread along the side, in the order they come."""
    sides = defaultdict(list)
    for arc, path in layers.paths.items():
        sides[path[0], "below"].append((x[path[1]], arc))
        sides[path[-1], "above"].append((x[path[-2]], arc))
    ports = {}
    for (node, _), meeting in sides.items():
        spacing = min(16, 0.8 * widths[node] / len(meeting))
        for place, (_, arc) in enumerate(sorted(meeting)):
            ports[arc, node] = x[node] + spacing * (place - (len(meeting) - 1) / 2)
    return ports
