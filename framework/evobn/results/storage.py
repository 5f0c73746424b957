"""A result as a folder of files."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from evobn.data.preparing import TableOptions
from evobn.data.reading import read_frame
from evobn.data.writing import csv_text
from evobn.errors import DataError, FileError, notify
from evobn.files import PathLike, read_text, write_files
from evobn.formats.bif import bif_text
from evobn.formats.loading import read_network
from evobn.networks.network import Network
from evobn.report.page import report_html
from evobn.results.document import parse_result, result_json
from evobn.results.result import Result


def save(result: Result, folder: PathLike) -> None:
    """Write a result's files. An earlier result there is replaced only once all are written."""
    folder = Path(folder)
    network = _network_if_any(result)
    arcs = [(*arc, arc in result.reversible) for arc in result.arcs]
    contents: dict[str, str | bytes] = {
        **{_file_of(name): csv_text(_labelled(table)) for name, table in result.tables.items()},
        "arcs.csv": csv_text(
            pd.DataFrame(arcs, columns=["from", "to", "reversible"], dtype=object)
        ),
        **({"network.bif": bif_text(network)} if network else {}),
        "report.html": report_html(result),
        # Last, because it alone says what the folder holds.
        "result.json": result_json(result, network, folder),
    }
    outdated = _files_of_earlier_result(folder) - contents.keys()
    write_files({folder / name: content for name, content in contents.items()})
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def load(folder: PathLike) -> Result:
    """Open a saved result, from its folder or its `result.json`. No plugin or code is run."""
    path = Path(folder, "result.json") if Path(folder).is_dir() else Path(folder)
    return parse_result(read_text(path), path)


def is_result(path: PathLike) -> bool:
    """Whether a path names a saved result, and not some other file."""
    return Path(path).is_dir() or Path(path).suffix.lower() == ".json"


def open_network(path: PathLike) -> Network:
    """The network in a saved result or a BIF file."""
    return load(path).network if is_result(path) else read_network(path)


def read_graph(path: PathLike) -> Any:
    """The graph in a saved result, a BIF file, or a table with the columns `from` and `to`."""
    if is_result(path):
        return load(path).graph
    if ".bif" in Path(path).name.lower():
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


def _network_if_any(result: Result) -> Network | None:
    try:
        return result.network
    except DataError as error:
        notify(f"network.bif is not written. {error}")
        return None


def _files_of_earlier_result(folder: Path) -> set[str]:
    with suppress(FileError):
        return {"network.bif", *map(_file_of, load(folder / "result.json").tables)}
    return set()


def _file_of(table_name: str) -> str:
    return re.sub(r"\W+", "-", table_name) + ".csv"


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Keep an index that names the rows, as a matrix's does, as the first column."""
    is_plain = table.index.equals(pd.RangeIndex(len(table)))
    return table if is_plain else table.reset_index(allow_duplicates=True)
