"""Where the network is unlike its table: the problems, their plots, and each variable's figures."""

import json
from collections.abc import Iterator
from typing import Any

from evobn.checks.check import Check
from evobn.findings import Findings
from evobn.report.markup import Html, breakable, table, tag

MOST_PLOTS = 3
"""Of margins, and of calibrations."""
HEADINGS = {"explained": "Explained", "calibration": "Calibration", "margin": "Margin"}
ABOUT = (
    "Explained is the share of a variable's variance that its parents predict on held-out rows. "
    "Calibration and margin are the largest differences between a share of the table's rows and "
    "the share that the network expects. Small tables have some by chance."
)


def check_section(result: Findings) -> list[Html]:
    """Nothing, if the result has not been checked."""
    if (found := Check.among(result.tables)) is None:
        return []
    problems = tag("ul", *(tag("li", breakable(line)) for line in found.problems), class_="scroll")
    quiet = tag("p", "Nothing is off by more than chance and by enough to matter.")
    plots = (tag("div", data_chart=json.dumps(chart)) for chart in _charts(found))
    rows = [
        [breakable(name), *("" if x != x else f"{x:z.2f}" for x in figures)]
        for name, *figures in found.variables[list(HEADINGS)].itertuples()
    ]
    return [
        problems if found.problems else quiet,
        tag("div", *plots, class_="plots"),
        tag("p", ABOUT),
        table(["Variable", *HEADINGS.values()], rows, "figures"),
    ]


def _charts(found: Check) -> Iterator[dict[str, Any]]:
    """The worst curves, but for the margins of categories, which the sentences give. Then pairs."""
    for measure in ("margin", "calibration"):
        curves = found.curves[found.curves["measure"] == measure]
        each = [curve for _, curve in curves.groupby("variable", sort=False)]
        each = [curve for curve in each if not isinstance(curve["at"].iloc[0], str)]
        each.sort(key=lambda curve: -(curve["observed"] - curve["expected"]).abs().max())
        for curve in each[:MOST_PLOTS]:
            name, x = str(curve["variable"].iloc[0]), curve["at"].tolist()
            yield {
                "xLabel": name if measure == "margin" else f"rank of {name} in its prediction",
                "yLabel": f"{HEADINGS[measure]}: share of rows at or below",
                "lines": [
                    {"name": "table", "x": x, "y": curve["observed"].tolist()},
                    {"name": "network", "x": x, "y": curve["expected"].tolist()},
                ],
            }
    if len(found.pairs):
        x, y = (found.pairs[side].round(3).tolist() for side in ("observed", "expected"))
        ends = [min(*x, *y), max(*x, *y)]
        yield {
            "xLabel": "correlation in the table",
            "yLabel": "Pairs: correlation in the network",
            "lines": [
                {"name": "a pair", "x": x, "y": y, "isDots": True},
                {"name": "agreement", "x": ends, "y": ends},
            ],
        }
