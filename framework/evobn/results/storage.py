"""A result as a folder of files."""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from evobn.data.writing import csv_text
from evobn.errors import DataError, FileError, notify
from evobn.files import PathLike, read_text, write_files
from evobn.findings import Findings
from evobn.formats.bif import bif_text
from evobn.networks.network import Network
from evobn.report.page import report_html
from evobn.results.document import parse_result, result_json


def save(result: Findings, folder: PathLike) -> None:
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


def _network_if_any(result: Findings) -> Network | None:
    try:
        return result.network
    except DataError as error:
        notify(f"network.bif is not written. {error}")
        return None


def _files_of_earlier_result(folder: Path) -> set[str]:
    with suppress(FileError):
        path = folder / "result.json"
        return {"network.bif", *map(_file_of, parse_result(read_text(path), path, Findings).tables)}
    return set()


def _file_of(table_name: str) -> str:
    return re.sub(r"\W+", "-", table_name) + ".csv"


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Keep an index that names the rows, as a matrix's does, as the first column."""
    is_plain = table.index.equals(pd.RangeIndex(len(table)))
    return table if is_plain else table.reset_index(allow_duplicates=True)
