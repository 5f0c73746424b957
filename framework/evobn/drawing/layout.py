"""Where each box and arrow of a graph goes. The report and the pictures share it."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from evobn.data.spelling import printable
from evobn.graphs.dag import Arc, parent_sets

FONT_SIZE = 13
"""The unit of every length in a drawing is a pixel at this size of text."""
LINE_LENGTH, MOST_LINES, LONGEST_WORD = 24, 3, 48
ASPECT = 1.5
"""The width over the height of the frame that a drawing should fill."""
GAP, HEAD = 22, 9
LONGEST_STRIP = 1200
INCH = 72
SMALL = 150
"""Past so many arcs, Graphviz is told to spend less on crossings and on lining boxes up."""
MOST_WORK = 6000
"""For one part: its nodes, and the layers that each arc spans. That takes Graphviz about a second.

Its time grows faster than the work, and it can be interrupted only between two parts.
"""


@dataclass(frozen=True)
class Drawing:
    """Boxes and arrows, with the top left corner at (0, 0)."""

    centres: np.ndarray
    routes: dict[Arc, np.ndarray]
    """Each arc's start, three points for each of its cubic Bézier curves, and its arrow's tip."""
    extent: np.ndarray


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
    boxes = [_box_of(label) for label in labels]
    sizes = np.array(boxes, float).reshape(-1, 2)
    parts = _parts(len(names), arcs)
    drawn = cache(_drawn)  # the small parts of a wide table are mostly alike

    def flowing(is_rightwards: bool) -> Drawing:
        drawings = []
        for nodes, routed in parts:
            places = {node: place for place, node in enumerate(nodes)}
            inside = tuple(sorted((places[a], places[b]) for a, b in routed))
            drawings.append((nodes, drawn(tuple(boxes[v] for v in nodes), inside, is_rightwards)))
        return _shelved(len(names), drawings)

    # Boxes are wider than they are tall, so the broad layers of a large graph do best as columns.
    whole = flowing(True) if len(arcs) > SMALL else min(flowing(False), flowing(True), key=_reach)
    straight = {arc: _line(arc, whole.centres, sizes) for arc in arcs if arc not in whole.routes}
    routes = whole.routes | straight
    return Layout(whole.centres, routes, whole.extent, labels, sizes, frozenset(straight))


def label_of(name: Hashable) -> str:
    """The name in a few lines, which break only after a space, a hyphen, `_` or `/`."""
    lines = [""]
    for word in re.split(r"(?<=[-_/ ])(?=[^-_/ ])", printable(name)[:400]):
        if lines[-1] and len(lines[-1] + word.rstrip()) > LINE_LENGTH:
            lines.append("")
        lines[-1] += word
    shown = [line.rstrip() for line in lines[:MOST_LINES]]
    shown[-1] += "…" * (len(lines) > MOST_LINES)
    return "\n".join(row if len(row) <= LONGEST_WORD else row[:LONGEST_WORD] + "…" for row in shown)


def _box_of(label: str) -> tuple[int, int]:
    """The width and height of a box that holds the label."""
    lines = label.split("\n")
    widest = max(sum(map(_ems, line)) for line in lines)
    return round(max(widest * FONT_SIZE + 22, 40)), round((1.2 * len(lines) + 1) * FONT_SIZE)


def _ems(letter: str) -> float:
    """About how wide a letter is in a broad sans-serif font."""
    if letter in "MWmw@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    return 0.35 if letter in "Iijlft.,:;' " else 0.72 if letter.isupper() else 0.62


def halfway(route: np.ndarray) -> np.ndarray:
    """A point of a route that is about as far from either end."""
    t = np.linspace(0, 1, 9)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    points = np.vstack([weights @ route[k : k + 4] for k in range(0, len(route) - 2, 3)])
    start, end = (np.hypot(*(points - route[k]).T) for k in (0, -2))
    return np.asarray(points[abs(start - end).argmin()])


def _reach(drawing: Drawing) -> float:
    """The height of the frame that it needs. In the least, its names are largest."""
    return float(max(drawing.extent / (ASPECT, 1)))


def _parts(size: int, arcs: Sequence[Arc]) -> list[tuple[list[int], list[Arc]]]:
    """Connected nodes, most first, with those of their arcs that are routed.

    The shortest arcs join first, and any that would make a part too much work are left.
    """
    depths = _depths(size, arcs)
    spans = {(a, b): max(abs(depths[a] - depths[b]), 1) for a, b in arcs}
    part_of, works = np.arange(size), [1] * size  # a part goes by its first node
    routed: dict[int, list[Arc]] = {node: [] for node in range(size)}
    for arc in sorted(arcs, key=spans.__getitem__):
        first, second = sorted(part_of.item(end) for end in arc)
        work = spans[arc] + sum(works[part] for part in {first, second})
        if work <= MOST_WORK:
            if first != second:
                part_of[part_of == second] = first
                routed[first] += routed.pop(second)
            routed[first].append(arc)
            works[first] = work
    parts = [(np.flatnonzero(part_of == part).tolist(), routed[part]) for part in routed]
    return sorted(parts, key=lambda part: -len(part[0]))


def _depths(size: int, arcs: Sequence[Arc]) -> list[int]:
    """A layer for each node, below its parents. Two graphs drawn as one may have cycles."""
    children = list(map(list, parent_sets(size, (arc[::-1] for arc in arcs))))
    waits_for = np.array([len(parents) for parents in parent_sets(size, arcs)], float)
    depths, order = [0] * size, []
    for _ in range(size):
        order.append(node := int(waits_for.argmin()))
        waits_for[node] = np.inf
        children[node] = [child for child in children[node] if waits_for[child] < np.inf]
        for child in children[node]:
            waits_for[child] -= 1
            depths[child] = max(depths[child], depths[node] + 1)
    for node in reversed(order):
        if children[node]:
            depths[node] = min(depths[child] for child in children[node]) - 1
    return depths


def _drawn(
    boxes: tuple[tuple[int, int], ...], arcs: tuple[Arc, ...], is_rightwards: bool
) -> Drawing:
    sizes = np.array(boxes, float)
    if not arcs:
        return Drawing(sizes / 2, {}, sizes[0])
    draw = partial(_by_dot, sizes, arcs, is_rightwards)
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


def _by_dot(
    sizes: np.ndarray,
    arcs: Sequence[Arc],
    is_rightwards: bool,
    aspect: float | None = None,
    backwards: Collection[Arc] = (),
) -> Drawing:
    """A part as Graphviz's `dot` lays it out. It is told sizes, never names.

    The drawing is stretched to `aspect`, and the `backwards` arcs run against its flow.
    """
    import pygraphviz

    lines = ["nodesep=0.22; ranksep=0.55", f"rankdir={'LR' if is_rightwards else 'TB'}"]
    lines += ["edge [arrowsize=0.9]", 'node [shape=box, fixedsize=true, label=""]']
    if aspect:
        lines.append(f"ratio={1 / aspect:.3f}")
    if len(arcs) > SMALL:
        lines.append("mclimit=0.1; nslimit=0.3; nslimit1=2")
    lines += [f"{v} [width={w:.4f}, height={h:.4f}]" for v, (w, h) in enumerate(sizes / INCH)]
    lines += [f"{b} -> {a} [dir=back]" if (a, b) in backwards else f"{a} -> {b}" for a, b in arcs]
    graph = pygraphviz.AGraph(string=f"digraph {{ {'; '.join(lines)} }}")
    graph.layout("dot")
    centres = _points(" ".join(node.attr["pos"] for node in graph.nodes_iter()))
    routes = {}
    for edge in graph.edges_iter():
        if spline := edge.attr["pos"]:  # "e," and the tip come first, or "s," if it is at the start
            tip, *curve = _points(spline[2:])
            step = -1 if spline[0] == "s" else 1
            a, b = map(int, edge[::step])
            routes[a, b] = np.array([*curve[::step], tip])
    points = np.concatenate([centres - sizes / 2, centres + sizes / 2, *routes.values()])
    corner = points.min(axis=0)
    routes = {arc: route - corner for arc, route in routes.items()}
    return Drawing(centres - corner, routes, points.max(axis=0) - corner)


def _points(text: str) -> np.ndarray:
    """Graphviz's y goes up."""
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 2) * (1, -1)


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
        routes |= {(nodes[a], nodes[b]): path + corner for (a, b), path in drawing.routes.items()}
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
