"""Opens a saved result, or just its network or its graph."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from evobn.components.catalogue import Catalogue
from evobn.data.options import TableOptions
from evobn.data.reading.sources import read_frame
from evobn.errors import FileError
from evobn.files import PathLike, read_text
from evobn.networks.network import Network
from evobn.networks.peers import read_network
from evobn.results.document import parse_result
from evobn.results.result import Result


def load(folder: PathLike, plugins: Iterable[Any] = ()) -> Result:
    """Open a saved result as it is. `evobn.load` also lets it sample the graphs that it lacks."""
    path = Path(folder, "result.json") if Path(folder).is_dir() else Path(folder)
    with Catalogue.including(plugins).active():
        return parse_result(read_text(path), path, Result)


def is_result(path: PathLike) -> bool:
    """Whether a path names a saved result, and not some other file."""
    if Path(path).suffix.lower() != ".json" or not Path(path).is_file():
        return Path(path).is_dir() or Path(path).suffix.lower() == ".json"
    with suppress(OSError), Path(path).open("rb") as file:
        return not re.match(rb'\W*"(nodes|arcs|cpds)"', file.read(200))  # as pgmpy's begins
    return True


def open_network(path: PathLike) -> tuple[Network, Result | None]:
    """The network in a saved result, with that result; or that in a network's own file."""
    result = load(path) if is_result(path) else None
    return result.network if result else read_network(path), result


def read_graph(path: PathLike) -> Any:
    """The graph in a saved result, a BIF file, or a table with the columns `from` and `to`."""
    if is_result(path):
        return load(path).graph
    if re.search(r"\.(bif|json)", Path(path).name.lower()):
        return read_network(path).graph
    if Path(path).suffix.lower() == ".csv" and len(read_text(path).split()) == 1:
        return []  # a header and no arcs
    table = read_frame(path, TableOptions(header=True))
    columns = {str(name).strip().lower(): column for name, column in table.items()}
    if not {"from", "to"} <= columns.keys():
        raise FileError(f"{path} needs the columns 'from' and 'to' to be read as a graph.")
    pairs = zip(columns["from"], columns["to"], strict=True)
    arcs = [(str(parent).strip(), str(child).strip()) for parent, child in pairs]
    return [arc for arc in arcs if any(arc)]
