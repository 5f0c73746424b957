"""`report.html`: one file, which works offline."""

import json
from pathlib import Path
from string import Template
from typing import Any

from evobn.drawing.layout import FONT_SIZE, lay_out
from evobn.drawing.markup import joined, tag
from evobn.errors import DataError
from evobn.findings import Findings
from evobn.report.charts import convergence
from evobn.report.fits import fits
from evobn.report.grounds import LABELS, ShownArc, shown_arcs
from evobn.report.sections import explanation, sections
from evobn.report.verdicts import decides_by_tests, separations, threshold

ASSETS = Path(__file__).with_name("assets")
SCRIPTS = ("elements", "lists", "graph", "view", "marks", "chart", "models", "panel", "controls")


def report_html(result: Findings) -> str:
    """The whole page."""
    arcs = shown_arcs(result)
    data = json.dumps(_page_data(result, arcs), separators=(",", ":"))
    below = sections(result, arcs)
    parts = (
        tag("section", tag("h2", title), *below[name, title], id=name) for name, title in below
    )
    return Template(_asset("page.html")).substitute(
        title=joined(Path(result.origin.path).name if result.origin else "Bayesian network"),
        summary=joined(_summary(result)),
        contents=joined(*(tag("a", title, href=f"#{name}") for name, title in below)),
        sections=joined(*parts),
        # With no "<", no name can end the script element.
        data=data.replace("<", r"\u003c"),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in SCRIPTS),
    )


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _summary(result: Findings) -> str:
    firm = len(result.firm) if result.sureness else 0
    facts = [
        f"{len(result.variables):,} variables",
        f"{len(result.arcs):,} arcs, {firm:,} firm",
        f"score ({result.score_title}) {result.score:,.2f}",
    ]
    if result.rows is not None:
        facts.insert(0, f"{result.rows:,} rows")
    if not result.is_searched:
        facts.insert(0, "NOT SEARCHED: this graph is no finding")
    if result.other_fitness and not decides_by_tests(result):
        facts.append(result.other_fitness)
    if "name" in result.recipe:
        facts.append(f"recipe {result.recipe['name']}")
    if "replicates" in result.settings:
        facts.append(f"consensus of {result.settings['replicates']} replicates")
    return " · ".join(facts)


def _page_data(result: Findings, arcs: list[ShownArc]) -> dict[str, Any]:
    """What the script draws: the graph, the fitted models, and what tests and the search did."""
    ends = [(arc.parent, arc.child) for arc in arcs]
    boxes, routes, extent = _drawing(result, ends)
    try:
        models, why_no_models = fits(result, ends), None
    except DataError as error:
        models, why_no_models = [], str(error)
    variables = [
        {
            "name": str(variable.name),
            "states": variable.states,
            "about": f"{variable.treatment}. {explanation(result, variable)}",
            "isHidden": variable.kind == "hidden",
            "box": boxes.get(place),
        }
        for place, variable in enumerate(result.variables)
    ]
    return {
        "variables": variables,
        "arcs": [vars(arc) | route for arc, route in zip(arcs, routes, strict=True)],
        "extent": extent,
        "fontSize": FONT_SIZE,
        "grounds": LABELS,
        "models": models,
        "whyNoModels": why_no_models,
        "separations": separations(result) if decides_by_tests(result) else None,
        "threshold": threshold(result),
        "convergence": convergence(result)[1],
    }


def _drawing(
    result: Findings, ends: list[tuple[int, int]]
) -> tuple[dict[int, Any], list[dict[str, Any]], list[float]]:
    """Each variable's box, each arc's route, and their extent. A lag without arcs has no box."""
    joined = {end for arc in ends for end in arc}
    names = {
        place: variable.name
        for place, variable in enumerate(result.variables)
        if place in joined or variable.name not in result.lagged
    }
    node = {place: node for node, place in enumerate(names)}
    arcs = [(node[parent], node[child]) for parent, child in ends]
    layout = lay_out(list(names.values()), sorted(arcs))
    shapes = zip(
        layout.labels, layout.centres.round(1).tolist(), layout.sizes.tolist(), strict=True
    )
    boxes = [{"label": label, "centre": centre, "size": size} for label, centre, size in shapes]
    routes = [
        {"route": layout.routes[arc].round(1).tolist(), "isStraight": arc in layout.straight}
        for arc in arcs
    ]
    return dict(zip(names, boxes, strict=True)), routes, layout.extent.round(1).tolist()
