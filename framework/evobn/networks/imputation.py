"""Chooses the states and numbers for a table's holes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.codes import decode
from evobn.data.preparing.new_rows import encode_rows
from evobn.data.reading.frames import is_parquet, parquet_table
from evobn.data.reading.sources import is_path, read_frame
from evobn.data.reading.stray_rows import without_stray_rows
from evobn.errors import notify
from evobn.networks.cells import set_cells
from evobn.networks.discrete.inference import Inference
from evobn.networks.filled_cells import Filling, filled_arrow, filled_frame, filled_polars
from evobn.networks.levels import with_new_units
from evobn.networks.likelihoods import announce_sampling, impossible_rows, refuse_impossible_rows
from evobn.networks.model import Model
from evobn.networks.places import limits_of
from evobn.networks.samples import check_whole
from evobn.networks.values import dataset_of, values_of


def imputed(network: Model, rows: Any, draw: bool, seed: int, options: dict[str, Any]) -> Any:
    """The filled table, of the kind that was given. That of a Parquet file is an Arrow table."""
    check_whole("seed", seed)
    source, kept = without_stray_rows(rows, TableOptions(**options))
    data = encode_rows(source, network.variables, network.timing, allow_absent=True, **options)
    if isinstance(rows, Dataset):
        return decode(_recorded(completed(network, data, draw, seed)))

    table = _typed_table(rows)
    if table is None or len(table) != data.rows:  # an option may leave rows out
        table = read_frame(rows, TableOptions(**options))
    is_arrow = isinstance(table, pa.Table)
    present = set(map(str, table.column_names if is_arrow else table.columns))
    wanted = [v for v in np.flatnonzero(data.has_holes).tolist() if str(data.names[v]) in present]
    found = _recorded(completed(network, data, draw, seed, wanted))
    fillings = [
        Filling(
            data.variables[v],
            data.codes[v],
            found.codes[v],
            network.medians.get(v, ()),
            found.numbers.get(data.names[v]),
        )
        for v in wanted
    ]
    if kept is not None:  # units, notes and totals stay in their places, as they are
        parts = [filled_frame(table[kept], fillings), table[~kept]]
        return pd.concat(parts).iloc[np.argsort(~kept, kind="stable").argsort()]
    if isinstance(table, pd.DataFrame):
        return filled_frame(table, fillings)
    return filled_arrow(table, fillings) if is_arrow else filled_polars(table, fillings)


def _typed_table(rows: Any) -> Any:
    """The Arrow or Polars table, if it is one. A way through pandas would change its types."""
    if not is_path(rows):
        is_polars = type(rows).__module__.startswith("polars.dataframe")
        return rows if is_polars or isinstance(rows, pa.Table) else None
    return parquet_table(path) if is_parquet(path := Path(rows).expanduser()) else None


def completed(
    network: Model, data: Dataset, draw: bool, seed: int, wanted: list[int] | None = None
) -> Dataset:
    """The rows with the holes of the `wanted` variables filled, or else all of them."""
    wanted = np.flatnonzero(data.has_holes).tolist() if wanted is None else wanted
    network = with_new_units(network, data)
    if not network.models:
        return replace(data, codes=_filled_codes(network, data, wanted, draw, seed), numbers={})
    from evobn.networks.numeric.blocks import filled

    is_number = network.sizes == 0
    values = filled(network, values_of(data, is_number), set_cells(data), wanted, draw, seed)
    found = dataset_of(network.variables, is_number, values)
    return replace(data, codes=found.codes, numbers=found.numbers)


def _recorded(data: Dataset) -> Dataset:
    """With the baselines put back, and within the limits of the recorded numbers."""
    found, moving = data.unadjusted(), data.timing.moving if data.timing else {}
    kept = {name: limits_of(moving[name][0]).kept(found.numbers[name]) for name in data.shifts}
    return replace(found, numbers={**found.numbers, **kept})


def _filled_codes(
    network: Model, data: Dataset, wanted: list[int], draw: bool, seed: int
) -> np.ndarray:
    """Give a row's `wanted` holes the states that are likeliest together, or draw them together."""
    inference = Inference(network.layout, data.codes, seed=seed, is_set=set_cells(data))
    logs = network.log_tables
    found = inference.draws(logs, 1) if draw else inference.likeliest(logs, wanted)
    impossible = impossible_rows(network, data, found.log_sums)
    if draw or not inference.sampled:
        refuse_impossible_rows(network, data, impossible)
        announce_sampling(inference)
        return found.draws[:, 0] if draw else found.likeliest
    notify(
        f"Exact inference for {inference.sampled:,} of the rows is too large, so their states "
        "are likely together, but may not be the likeliest."
    )
    if len(impossible):  # where a split bucket led into a dead end
        drawn = _filled_codes(network, data, wanted, True, seed)
        found.likeliest[:, impossible] = drawn[:, impossible]
    return found.likeliest
