"""`report.html`: one file, which works offline."""

from __future__ import annotations

import json
from pathlib import Path
from string import Template

from evobn.findings import Findings
from evobn.report.contents import page_data, shown_arcs
from evobn.report.markup import joined
from evobn.report.sections import sections

ASSETS = Path(__file__).with_name("assets")


def report_html(result: Findings) -> str:
    """The whole page."""
    arcs = shown_arcs(result)
    data = json.dumps(page_data(result, arcs), separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        title=joined(Path(result.origin.path).name if result.origin else "Bayesian network"),
        summary=joined(_summary(result)),
        sections=sections(result, arcs),
        # With no "<", no name can end the script element.
        data=data.replace("<", r"\u003c"),
        style=_asset("page.css"),
        library=_asset("cytoscape-3.35.1.min.js"),
        script="\n".join(map(_asset, ("graph.js", "panel.js", "controls.js"))),
    )


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _summary(result: Findings) -> str:
    facts = [
        f"{len(result.variables):,} variables",
        f"{len(result.arcs):,} arcs, {len(result.reversible):,} reversible",
        f"score ({result.score_name}) {result.score:,.2f}",
    ]
    if result.rows is not None:
        facts.insert(0, f"{result.rows:,} rows")
    if not result.is_searched:
        facts.insert(0, "NOT SEARCHED: this graph is no finding")
    if result.other_fitness:
        facts.append(result.other_fitness)
    if "name" in result.recipe:
        facts.append(f"recipe {result.recipe['name']}")
    if "replicates" in result.settings:
        facts.append(f"consensus of {result.settings['replicates']} replicates")
    return " · ".join(facts)
