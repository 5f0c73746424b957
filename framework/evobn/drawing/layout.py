"""Where each box and arrow of a graph goes. The report and the pictures share it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from evobn.drawing.dot import SMALL, Drawing, by_dot
from evobn.drawing.labels import box_of, label_of
from evobn.drawing.parts import parts_of
from evobn.graphs.dag import Arc

ASPECT = 1.5
"""The width over the height of the frame that a drawing should fill."""
GAP, HEAD = 22, 9
LONGEST_STRIP = 1200


@dataclass(frozen=True)
class Layout(Drawing):
    """A whole graph."""

    labels: list[str]
    sizes: np.ndarray
    """The width and height of each box."""
    straight: frozenset[Arc]
    """The arcs of a very large or dense graph that were not routed, and so may cross boxes."""


def lay_out(names: Sequence[Hashable], arcs: Sequence[Arc]) -> Layout:
    """Draw each connected part in layers, downwards or rightwards, whichever fills the frame."""
    labels = [label_of(name) for name in names]
    boxes = [box_of(label) for label in labels]
    sizes = np.array(boxes, float).reshape(-1, 2)
    parts = [(sorted(part.nodes), part.arcs) for part in parts_of(len(names), arcs)]
    drawn = cache(_drawn)  # the small parts of a wide table are mostly alike

    def flowing(is_rightwards: bool) -> Drawing:
        drawings = []
        for nodes, own in parts:
            places = {node: place for place, node in enumerate(nodes)}
            inside = tuple(sorted((places[a], places[b]) for a, b in own))
            drawings.append((nodes, drawn(tuple(boxes[v] for v in nodes), inside, is_rightwards)))
        return _shelved(len(names), drawings)

    # Boxes are wider than they are tall, so the broad layers of a large graph do best as columns.
    whole = flowing(True) if len(arcs) > SMALL else min(flowing(False), flowing(True), key=_reach)
    straight = {arc: _line(arc, whole.centres, sizes) for arc in arcs if arc not in whole.routes}
    routes = whole.routes | straight
    return Layout(whole.centres, routes, whole.extent, labels, sizes, frozenset(straight))


def halfway(route: np.ndarray) -> np.ndarray:
    """The middle of a route's middle curve, or else the point where its two middle curves meet."""
    before, is_odd = divmod((len(route) - 2) // 3, 2)
    points = route[3 * before : 3 * before + 4]
    return np.asarray(np.array([1, 3, 3, 1]) / 8 @ points if is_odd else points[0])


def _reach(drawing: Drawing) -> float:
    """The height of the frame that it needs. In the least, its names are largest."""
    return float(max(drawing.extent / (ASPECT, 1)))


def _drawn(
    boxes: tuple[tuple[int, int], ...], arcs: tuple[Arc, ...], is_rightwards: bool
) -> Drawing:
    sizes = np.array(boxes, float)
    if not arcs:
        return Drawing(sizes / 2, {}, sizes[0])
    draw = partial(by_dot, sizes, arcs, is_rightwards=is_rightwards)
    if len(arcs) > max(SMALL, 1.2 * len(boxes)):
        return draw(aspect=ASPECT)  # with room between the layers, or arcs would run along them
    plain, along = draw(), int(not is_rightwards)
    length, breadth = plain.extent[along], plain.extent[1 - along]
    if breadth > max(3 * length, LONGEST_STRIP):
        return draw(aspect=0.5 if is_rightwards else 2)
    strips = round(np.sqrt(length / (breadth + GAP) * (1 / ASPECT if is_rightwards else ASPECT)))
    if strips < 3 or length < LONGEST_STRIP:
        return plain
    strip = plain.centres[:, along] * strips // length  # a long chain winds to and fro
    return min(plain, draw(backwards={(a, b) for a, b in arcs if strip[b] % 2}), key=_reach)


def _shelved(size: int, parts: list[tuple[list[int], Drawing]]) -> Drawing:
    """Put the parts side by side, in rows."""
    rooms = [drawing.extent + GAP for _, drawing in parts]
    width = max([np.sqrt(1.2 * ASPECT * sum(w * h for w, h in rooms)), *(w for w, _ in rooms)])
    centres = np.zeros((size, 2))
    routes: dict[Arc, np.ndarray] = {}
    corner, extent = np.zeros(2), np.zeros(2)
    for (nodes, drawing), room in zip(parts, rooms, strict=True):
        if corner[0] + room[0] > width:
            corner = np.array([0, extent[1]])
        centres[nodes] = drawing.centres + corner
        routes |= {(nodes[a], nodes[b]): own + corner for (a, b), own in drawing.routes.items()}
        extent = np.maximum(extent, corner + room)
        corner[0] += room[0]
    return Drawing(centres, routes, np.maximum(extent - GAP, 1))


def _line(arc: Arc, centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A straight route from the border of one box to that of the other."""
    a, b = arc
    along = centres[b] - centres[a]
    start = centres[a] + along / abs(2 * along / sizes[a]).max()
    tip = centres[b] - along / abs(2 * along / sizes[b]).max()
    base = tip - HEAD * along / np.hypot(*along)
    return np.array([start, start, base, base, tip])
