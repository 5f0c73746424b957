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
from evobn.networks.filled_cells import Filled, filled_table
from evobn.networks.model import Model
from evobn.networks.places import limits_of
from evobn.networks.rows import completed
from evobn.networks.samples import check_whole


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
    names = table.column_names if isinstance(table, pa.Table) else table.columns
    places = {str(name): place for place, name in enumerate(names)}
    wanted = [v for v in np.flatnonzero(data.has_holes).tolist() if str(data.names[v]) in places]
    whole, columns = _recorded(completed(network, data, draw, seed, wanted)), {}
    for v in wanted:
        medians, numbers = network.medians.get(v, ()), whole.numbers.get(name := data.names[v])
        filled = Filled(data.variables[v], data.codes[v], whole.codes[v], medians, numbers)
        columns[places[str(name)]] = filled
    if kept is None:
        return filled_table(table, columns)
    # Units, notes and totals stay in their places, as they are.
    parts = [filled_table(table[kept], columns), table[~kept]]
    return pd.concat(parts).iloc[np.argsort(~kept, kind="stable").argsort()]


def _typed_table(rows: Any) -> Any:
    """The Arrow or Polars table, if it is one. A way through pandas would change its types."""
    if not is_path(rows):
        is_polars = type(rows).__module__.startswith("polars.dataframe")
        return rows if is_polars or isinstance(rows, pa.Table) else None
    return parquet_table(path) if is_parquet(path := Path(rows).expanduser()) else None


def _recorded(data: Dataset) -> Dataset:
    """With the baselines put back, and within the limits of the recorded numbers."""
    recorded, moving = data.unadjusted(), data.timing.moving if data.timing else {}
    kept = {name: limits_of(moving[name][0]).kept(recorded.numbers[name]) for name in data.shifts}
    return replace(recorded, numbers={**recorded.numbers, **kept})
