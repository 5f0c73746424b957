"""HTML in which every string is text, unless it was built here."""

from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    """Markup, which is not escaped again."""


def joined(*parts: object) -> Html:
    """One part after another."""
    return Html("".join(map(_markup, parts)))


def _markup(part: object) -> str:
    return part if isinstance(part, Html) else escape(str(part))


def tag(name: str, *content: object, **attributes: object) -> Html:
    """An element. `class_` and `data_node` give the attributes `class` and `data-node`."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    return Html(f"<{name}{pairs}>{joined(*content)}</{name}>")


def breakable(name: object) -> Html:
    """A name that may also wrap after `_`, as it may after a space or a hyphen."""
    return Html(escape(str(name)).replace("_", "_<wbr>"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], class_: str = "") -> Html:
    """A table that scrolls if it is long."""
    head = tag("thead", tag("tr", *(tag("th", cell, scope="col") for cell in header)))
    lines = (f"<tr><td>{'</td><td>'.join(map(_markup, row))}</td></tr>" for row in rows)
    body = tag("tbody", Html("".join(lines)))
    return tag("div", tag("table", head, body, class_=class_), class_="scroll")
