"""How results, networks and recipes show themselves in a notebook. Users' text stays text."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import pandas as pd

from evobn.drawing.looks import looks_of
from evobn.drawing.markup import Html, tag
from evobn.errors import listed

MOST_DRAWN = 150
"""A graph of more variables takes long to draw, and cannot be read in a cell."""
MOST_ROWS = 60


def result_html(result: Any) -> str:
    """A result's score, why its search ended, its graph and its notices."""
    notices = (tag("p", notice) for notice in result.notices)
    return view(_heading(result), tag("p", f"Stopped: {result.ending}"), _graph(result), *notices)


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
    variables = frame_html(pd.DataFrame(rows, columns=["variable", "states", "parents"]))
    details = tag("details", tag("summary", "Variables"), variables)
    return view(_heading(network), _graph(network), details)


def recipe_html(recipe: Any) -> Html:
    """A recipe's components in the order that they work, each with its settings."""
    fields = recipe.describe()
    heading = tag("p", tag("b", f"Recipe: {fields.pop('name')}"))
    rows = [
        (role, *_component(part))
        for role, parts in fields.items()
        for part in (parts if isinstance(parts, list) else [parts])
    ]
    return view(heading, frame_html(pd.DataFrame(rows, columns=["part", "choice", "settings"])))


def view(*parts: Html) -> Html:
    """Pieces of markup together, where MathJax reads no `$` as the start of a formula."""
    return tag("div", *parts, class_="tex2jax_ignore mathjax_ignore")


def frame_html(frame: pd.DataFrame) -> Html:
    """A table without its index, and without its middle if it is long."""
    with pd.option_context("display.max_colwidth", None):
        return Html(frame.to_html(index=False, na_rep="", border=0, max_rows=MOST_ROWS))


def image(figure: Any, description: str) -> Html:
    """A figure as a PNG inside the page, which an untrusted notebook shows too."""
    source = f"data:image/png;base64,{b64encode(figure._repr_png_()).decode()}"
    return tag("img", src=source, alt=description, style="max-width:100%")


def _heading(shown: object) -> Html:
    return tag("p", tag("b", repr(shown)[1:-1]))


def _graph(graph: Any) -> Html:
    from evobn.drawing.picture import draw

    if len(graph.variables) > MOST_DRAWN:
        return tag("p", "The graph is too large to show here. evobn.plot_graph draws it.")
    return image(draw(*looks_of(graph)), "The graph") if graph.variables else Html()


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
