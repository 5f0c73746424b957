"""The convergence curve, as SVG: Matplotlib takes longer to import than a search to run."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil, floor, isfinite, log10

import numpy as np

from evobn.report.markup import Html, tag

LEFT, RIGHT, TOP, BOTTOM = 84, 540, 14, 206
MOST_POINTS = 500


def convergence_svg(generations: Sequence[dict[str, float]]) -> Html | None:
    """The best score by generation, in one line for each round, since rounds score differently."""
    rows = [row for row in generations if isfinite(row["best"])]
    if not rows:
        return None
    rows = [*rows[: -1 : ceil(len(rows) / MOST_POINTS)], rows[-1]]
    columns = _ticks([row["generation"] for row in rows], least_step=1)
    levels = _ticks([row["best"] for row in rows], least_step=0.01)

    def x(generation: float) -> str:
        return f"{np.interp(generation, (columns[0], columns[-1]), (LEFT, RIGHT)):.1f}"

    def y(score: float) -> str:
        return f"{np.interp(score, (levels[0], levels[-1]), (BOTTOM, TOP)):.1f}"

    shapes = [tag("text", "generation", x=(LEFT + RIGHT) / 2, y=BOTTOM + 40)]
    shapes += [tag("text", f"{tick:,.0f}", x=x(tick), y=BOTTOM + 20) for tick in columns]
    for tick in levels:
        shapes.append(tag("line", x1=LEFT, x2=RIGHT, y1=y(tick), y2=y(tick)))
        shapes.append(tag("text", f"{tick:,.12g}", x=LEFT - 8, y=y(tick), class_="level"))
    for _, own in groupby(rows, key=lambda row: row.get("round")):
        points = [(x(row["generation"]), y(row["best"])) for row in own]
        shapes.append(tag("polyline", points=" ".join(map(",".join, points))))
        shapes.append(tag("circle", cx=points[-1][0], cy=points[-1][1], r=3.5))
    label = "The best score in each generation"
    return tag("svg", *shapes, viewBox="0 0 560 252", id="curve", role="img", aria_label=label)


def _ticks(values: Sequence[float], least_step: float) -> list[float]:
    """A few round numbers, two at least, that span the values."""
    rough = max(max(values) / 5 - min(values) / 5, least_step)
    unit = 10.0 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first, last = floor(min(values) / step), ceil(max(values) / step)
    return [step * count for count in range(first, max(last, first + 1) + 1)]
