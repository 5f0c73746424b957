"""The parts of the report below the graph."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tomli_w

from evobn.findings import Findings
from evobn.report.contents import ShownArc
from evobn.report.curve import convergence_svg
from evobn.report.markup import Html, joined, table, tag

MOST_STATES = 12
NOT_IN_THE_CALL = ("threads", "cache_megabytes", "checkpoint")
"""Settings that never change the result."""


def sections(result: Findings, arcs: list[ShownArc]) -> Html:
    """Each section that has something to say."""
    contents = {
        "Notices": _notices(result),
        "Arcs": _arcs(result, arcs),
        "Columns": _columns(result),
        "Search": _search(result),
        "Repeat this run": _repeat(result),
    }
    return joined(
        *(
            tag("section", tag("h2", title), *parts, id=title.split()[0].lower())
            for title, parts in contents.items()
            if parts
        )
    )


def _was_given(result: Findings) -> bool:
    """Whether the graph is the user's own, which no search found."""
    return not result.settings


def _notices(result: Findings) -> list[Html]:
    items = [tag("li", notice) for notice in result.notices]
    return [tag("ul", *items, class_="scroll")] if items else []


def _link(result: Findings, place: int) -> Html:
    return tag("button", result.variables[place].name, class_="link", data_node=place)


def _arcs(result: Findings, arcs: list[ShownArc]) -> list[Html]:
    if not arcs:
        return [tag("p", "The graph has no arcs.")]
    is_bootstrap = any(arc.strength is not None for arc in arcs)
    header = ["From", "To", "Direction", "Worth", *["Strength", "This way"] * is_bootstrap]
    rows = [
        [
            _link(result, arc.parent),
            _link(result, arc.child),
            "reversible" if arc.reversible else "settled",
            _number(arc.worth, ",.1f"),
            *[_number(arc.strength, ".0%"), _number(arc.direction, ".0%")] * is_bootstrap,
        ]
        for arc in arcs
    ]
    meaning = "Worth is the score that would be lost by removing the arc, in natural logs."
    if is_bootstrap:
        meaning += (
            " Strength is the share of bootstrap replicates that join the two variables;"
            " “this way” is the share of those that point as shown."
        )
    return [tag("p", meaning), table(header, rows, "measures")]


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _columns(result: Findings) -> list[Html]:
    rows: list[list[object]] = [
        [name, tag("em", f"left out: {why}"), ""] for name, why in result.left_out.items()
    ]
    for place, variable in enumerate(result.variables):
        states = [tag("span", state, class_="state") for state in variable.states[:MOST_STATES]]
        more = len(variable.states) - len(states)
        listed = joined(*states, f" and {more} more" if more else "")
        rows.append([_link(result, place), variable.treatment, listed])
    about = tag("p", "What was made of each column. New rows get the same treatment.")
    return [about, table(["Column", "Treatment", "States"], rows)] if rows else []


def _search(result: Findings) -> list[Html]:
    if _was_given(result) or not (curve := convergence_svg(result.generations)):
        return []
    spent = [
        f"{amount:,.{2 if what == 'seconds' else 0}f} {what}"
        for what, amount in result.spent.items()
    ]
    ending = f"It took {', '.join(spent)}. Stopped: {result.ending}" if spent else ""
    return [tag("p", "The best score that the search had found; higher is better. ", ending), curve]


def _repeat(result: Findings) -> list[Html]:
    parts = []
    if result.command:
        parts += [tag("p", "In a shell:"), tag("pre", result.command)]
    if _was_given(result):
        call = _call("assess", result, {"score": result.recipe.get("fitness")}, "graph, {}")
        parts += [tag("p", "In Python, with the arcs above as the graph:"), tag("pre", call)]
    else:
        function = "bootstrap" if "replicates" in result.settings else "learn"
        parts += [
            tag("p", "In Python, with the recipe below saved as recipe.toml:"),
            tag("pre", _call(function, result, result.settings, "{}, 'recipe.toml'")),
            tag("pre", tomli_w.dumps(result.recipe), id="recipe"),
        ]
    if not result.origin:
        parts.append(tag("p", "Add any table options that the run had, such as cuts or weights."))
    if result.settings.get("time_limit"):
        parts.append(tag("p", "A run that its time limit ends may get further another time."))
    return parts


def _call(function: str, result: Findings, options: dict[str, Any], form: str) -> str:
    """A call whose first arguments are `form`, with the table in place of its `{}`."""
    origin = result.origin
    arguments = [form.format(repr(Path(origin.path).name) if origin else "data")]
    for key, value in (options | (origin.options if origin else {})).items():
        if key not in NOT_IN_THE_CALL and value not in (None, []):
            arguments.append(f"{key}={value!r}")
    return f"evobn.{function}({', '.join(arguments)})"
