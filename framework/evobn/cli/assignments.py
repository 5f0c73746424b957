"""Options of the form VARIABLE=STATE."""

from collections.abc import Hashable, Iterable, Sequence

import click

from evobn.errors import DataError

do_option = click.option(
    "--do", multiple=True, metavar="VARIABLE=STATE", help="Set a variable by intervention."
)


def assignments(texts: Iterable[str], names: Sequence[Hashable]) -> dict[str, str]:
    """Split each text at the `=` that ends a variable's name. Either side may hold more of them."""
    known, found = set(map(str, names)), dict[str, str]()
    for text in texts:
        cuts = [place for place, letter in enumerate(text) if letter == "="]
        if not cuts:
            raise DataError(f"{text!r} is not of the form VARIABLE=STATE.")
        cut = next((cut for cut in cuts if text[:cut].strip() in known), cuts[0])
        name, state = text[:cut].strip(), text[cut + 1 :].strip()
        if found.setdefault(name, state) != state:
            raise DataError(f"{name!r} is given twice, as {found[name]!r} and as {state!r}.")
    return found
