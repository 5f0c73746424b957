"""How results, networks and recipes show themselves in a notebook. Users' text stays text."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from evobn.drawing.picture import draw, looks_of
from evobn.errors import listed

MOST_DRAWN = 150
"""A graph of more variables takes long to draw, and cannot be read in a cell."""
MOST_ROWS = 60


def result_html(result: Any) -> str:
    """A result's score, why its search ended, its graph and its notices."""
    heading = paragraph(repr(result)[1:-1], "b") + paragraph(f"Stopped: {result.ending}")
    return view(heading, _graph(result), *map(paragraph, result.notices))


def network_html(network: Any) -> str:
    """A network's graph, and each variable's states and parents."""
    names = network.names
    rows = [
        (
            variable.name,
            "a measurement"
            if variable.kind == "measurement"
            else listed(variable.states, quote=str),
            listed((names[parent] for parent in parents), quote=str),
        )
        for variable, parents in zip(network.variables, network.dag.parents, strict=True)
    ]
    variables = table(pd.DataFrame(rows, columns=["variable", "states", "parents"]))
    details = f"<details><summary>Variables</summary>{variables}</details>"
    return view(paragraph(repr(network)[1:-1], "b"), _graph(network), details)


def recipe_html(recipe: Any) -> str:
    """A recipe's components in the order that they work, each with its settings."""
    fields = recipe.describe()
    heading = paragraph(f"Recipe: {fields.pop('name')}", "b")
    rows = [
        (role, *_component(part))
        for role, parts in fields.items()
        for part in (parts if isinstance(parts, list) else [parts])
    ]
    return view(heading, table(pd.DataFrame(rows, columns=["part", "choice", "settings"])))


def view(*parts: str) -> str:
    """Pieces of markup together, where MathJax reads no `$` as the start of a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def paragraph(text: object, emphasis: str = "span") -> str:
    """A line of text."""
    return f"<p><{emphasis}>{escape(str(text))}</{emphasis}></p>"


def table(frame: pd.DataFrame) -> str:
    """A table without its index, and without its middle if it is long."""
    with pd.option_context("display.max_colwidth", None):
        return frame.to_html(index=False, na_rep="", border=0, max_rows=MOST_ROWS)


def image(figure: Any, description: str) -> str:
    """A figure as a PNG inside the page, which an untrusted notebook shows too."""
    source = f"data:image/png;base64,{b64encode(figure._repr_png_()).decode()}"
    return f'<img src="{source}" alt="{escape(description)}" style="max-width:100%">'


def _graph(graph: Any) -> str:
    if len(graph.variables) > MOST_DRAWN:
        return paragraph("The graph is too large to show here. evobn.plot_graph draws it.")
    return image(draw(*looks_of(graph)), "The graph") if graph.variables else ""


def _component(part: Any) -> tuple[str, str]:
    """The name of a described component, and its settings."""
    if not isinstance(part, Mapping):
        return _spelt(part), ""
    settings = (f"{key}={_spelt(value)}" for key, value in part.items() if key != "name")
    return part.get("name", ""), ", ".join(settings)


def _spelt(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{}({})".format(*_component(value))
    return f"[{listed(value, quote=_spelt)}]" if isinstance(value, list) else str(value)
