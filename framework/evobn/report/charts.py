"""The report's charts as plain data: the course of the search, and what the check found."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil, isclose, isfinite
from typing import Any

from evobn.checks.check import Check
from evobn.findings import Findings
from evobn.report.verdicts import decides_by_tests

MOST_POINTS = 500
MOST_PLOTS = 3
"""Of margins, and of calibrations."""


def convergence(result: Findings) -> tuple[str, dict[str, Any] | None]:
    """A caption and a chart, which shows values only if they end at one in the page's header."""
    if decides_by_tests(result):
        return (
            "This recipe decides by tests of independence and climbs no score, so it has no curve. "
            "The score at the top of the page was worked out afterwards, for its graph."
        ), None
    rows = [row for row in result.generations if isfinite(row["best"])]
    if not rows:
        return "", None
    rounds = [list(steps) for _, steps in groupby(rows, key=lambda row: row.get("round"))]
    caption, measure = _meaning(result, rounds)
    step, lines = ceil(len(rows) / MOST_POINTS), []
    for steps in rounds:
        end = 0 if measure else steps[-1]["best"]
        kept = [*steps[:-1:step], steps[-1]]
        lines.append(
            {"x": [row["generation"] for row in kept], "y": [row["best"] - end for row in kept]}
        )
    measure = measure or "distance below the round's best"
    return caption, {"xLabel": "generation", "yLabel": measure, "lines": lines, "isSteps": True}


def _meaning(result: Findings, rounds: list[list[dict[str, float]]]) -> tuple[str, str | None]:
    """The caption, and the name of the header's value that the history ends at, if it does."""
    last = rounds[-1][-1]["best"]
    if len(rounds) == 1 and isclose(last, result.score, rel_tol=0, abs_tol=0.005):
        return "The best score that the search had found; higher is better.", "score"
    if len(rounds) == 1 and result.other_fitness and isclose(last, result.fitness):
        caption = "The recipe searched by a fitness of its own, which is not the score."
        return f"{caption} This is its best; higher is better.", f"fitness ({result.fitness_name})"
    return (
        "Where cells are missing, the search goes in rounds, and each round fills them anew or "
        "leaves rows out. Its scores cannot be compared with the one at the top of the page, "
        "which uses only the observed cells. So each line is one round, and shows how far the "
        "search still was from the best score of that round."
    ), None


def check_charts(check: Check) -> Iterator[dict[str, Any]]:
    """The worst curves, but for the margins of categories, which the sentences give. Then pairs."""
    for measure in ("margin", "calibration"):
        points = check.curves[check.curves["measure"] == measure].groupby("variable", sort=False)
        curves = [curve for _, curve in points if not isinstance(curve["at"].iloc[0], str)]
        curves.sort(key=lambda curve: -(curve["observed"] - curve["expected"]).abs().max())
        for curve in curves[:MOST_PLOTS]:
            name, x = str(curve["variable"].iloc[0]), curve["at"].tolist()
            yield {
                "xLabel": name if measure == "margin" else f"rank of {name} in its prediction",
                "yLabel": f"{measure.title()}: share of rows at or below",
                "lines": [
                    {"name": "table", "x": x, "y": curve["observed"].tolist()},
                    {"name": "network", "x": x, "y": curve["expected"].tolist()},
                ],
            }
    if len(check.pairs):
        x, y = (check.pairs[side].round(3).tolist() for side in ("observed", "expected"))
        ends = [min(*x, *y), max(*x, *y)]
        yield {
            "xLabel": "correlation in the table",
            "yLabel": "Pairs: correlation in the network",
            "lines": [
                {"name": "a pair", "x": x, "y": y, "isDots": True},
                {"name": "agreement", "x": ends, "y": ends},
            ],
        }
