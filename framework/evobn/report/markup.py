"""HTML in which every string is text, unless it was built here."""

from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    """Markup, which is not escaped again."""


def joined(*parts: object) -> Html:
    """One part after another."""
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(name: str, *content: object, **attributes: object) -> Html:
    """An element. `class_` and `data_node` give the attributes `class` and `data-node`."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    return Html(f"<{name}{pairs}>{joined(*content)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], class_: str = "") -> Html:
    """A table that scrolls if it is long."""
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body, class_=class_), class_="scroll")
