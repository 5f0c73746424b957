"""A result as a folder of files."""

from collections.abc import Callable
from dataclasses import replace
from math import nan
from pathlib import Path

import pandas as pd

from evobn.checks.comparison import add_check
from evobn.data.csv_text import csv_text
from evobn.errors import DataError, notify
from evobn.files import PathLike, check_writable, write_files
from evobn.findings import Findings
from evobn.formats.tabular import bif_text
from evobn.networks.discretisation import binned_sizes
from evobn.networks.network import Network
from evobn.networks.sparse import SparseTable
from evobn.report.page import report_html
from evobn.results.document import result_json
from evobn.results.folders import file_of, files_for, result_files
from evobn.results.frames import is_numbered

MOST_SPARSE_CELLS = 1 << 20
"""BIF spells out every cell, so past this many sparse or binned ones it waits to be asked for."""


def save(result: Findings, folder: PathLike) -> None:
    """Write a result's files. An earlier result there is replaced only once all are written."""
    folder = Path(folder)
    check_writable(files_for(folder, result.tables), result.inputs, result_files(folder))
    if network := _unless_refused(lambda: result.network):
        add_check(result)
    result.sureness  # noqa: B018 (it adds the probabilities, if there is time for them)
    extras = {"network.bif": bif_text(bins)} if network and (bins := _in_bins(network)) else {}
    _write(result, network, folder, extras | {"report.html": report_html(result)})


def save_graph(result: Findings, folder: Path) -> None:
    """Write what is known of a result already, without fitting, scoring or drawing anything."""
    bare = replace(result, scoring=vars(result).get("score", nan), weigh_arcs=None)
    _write(bare, None, folder, {})


def _write(result: Findings, network: Network | None, folder: Path, extras: dict[str, str]) -> None:
    rows = [(*arc, arc in result.reversible) for arc in result.arcs]
    arcs = pd.DataFrame(rows, columns=["from", "to", "reversible"], dtype=object)
    contents: dict[str, str | bytes] = {
        # First, because it marks the folder as a result's, even if a kill stops the rest.
        "result.json": result_json(result, network, folder),
        **{file_of(name): csv_text(_labelled(table)) for name, table in result.tables.items()},
        "arcs.csv": csv_text(arcs),
        **extras,
    }
    files = {folder / name: content for name, content in contents.items()}
    write_files(files, result.inputs, earlier=lambda: result_files(folder))


def _unless_refused(network: Callable[[], Network]) -> Network | None:
    try:
        return network()
    except DataError as error:
        notify(f"network.bif is not written. {error}")
        return None


def _in_bins(network: Network) -> Network | None:
    cells = sum(table.size for table in network.stored if isinstance(table, SparseTable))
    cells += sum(binned_sizes(network).values())
    if cells > MOST_SPARSE_CELLS:
        notify(
            f"network.bif is not written, since it would spell out {cells:,} cells, most of "
            "them without data. result.json has the network, and `evobn export` writes BIF."
        )
        return None
    return _unless_refused(lambda: network.binned)


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Keep an index that names the rows, as a matrix's does, as the first column."""
    return table if is_numbered(table) else table.reset_index(allow_duplicates=True)
