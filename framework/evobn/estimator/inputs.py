"""From scikit-learn's `X`, `y` and weights to a table, and the options that say how to read it."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d

from evobn.data.options import TableOptions
from evobn.data.preparing.kinds import CODE_NAME
from evobn.data.reading.frames import as_frame
from evobn.errors import DataError


def has_names(X: Any) -> bool:
    """Whether its columns go by name, and not by position."""
    is_mapping = isinstance(X, Mapping) and not hasattr(X, "toarray")
    return is_mapping or hasattr(X, "columns") or bool(getattr(getattr(X, "dtype", 0), "names", 0))


def frame_of(X: Any) -> pd.DataFrame:
    """Any table that scikit-learn passes on, sparse ones too."""
    if not has_names(X):
        X = X.toarray() if hasattr(X, "toarray") else X
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        try:
            X = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        except ValueError as error:
            raise DataError(str(error)) from None
    return as_frame(X).infer_objects()


def new_name(name: Hashable, table: pd.DataFrame) -> Hashable:
    """That name, or the nearest that no column has."""
    while str(name) in map(str, table.columns):
        name = f"{name}_"
    return name


def with_column(table: pd.DataFrame, name: Hashable, cells: Any) -> pd.DataFrame:
    """Add a column by position, whatever its index."""
    cells = cells.array if isinstance(cells, pd.Series) else np.asarray(cells)
    if cells.shape not in [(len(table),), (len(table), 1)]:
        raise DataError(f"X has {len(table)} rows, but {name!r} has the shape {cells.shape}.")
    table = table.copy(deep=False)
    table[name] = cells if cells.ndim == 1 else column_or_1d(cells, warn=True)
    return table.infer_objects()


def weighted(table: pd.DataFrame, weights: Any) -> tuple[pd.DataFrame, dict[str, Hashable]]:
    """The rows that weigh anything, with a column of weights, and the option that names it."""
    table = with_column(table, name := new_name("sample_weight", table), weights)
    numbers = pd.to_numeric(table[name], errors="coerce")
    if (numbers == 0).all():
        raise DataError("Every sample weight is zero.")
    kind = "sampling_weights" if (numbers % 1).any() else "frequency_weights"
    return table[numbers != 0], {kind: name}


def with_quantities(table: pd.DataFrame, options: TableOptions, most_ordered: int) -> TableOptions:
    """Take undeclared columns of numbers as quantities, even if they look like labels or IDs.

    A few whole numbers become ordered states, but a table of categories alone stays one.
    """
    if isinstance(options.bins, int):
        return options
    declared = [options.discrete, options.ordered, options.cuts, options.bins or ()]
    declared += [options.missing_as_state, options.drop, options.continuous]
    declared += [[options.frequency_weights, options.sampling_weights, options.interventions]]
    skipped = {str(name) for names in declared for name in names}
    continuous, ordered = list(options.continuous), dict(options.ordered)
    for name, cells in table.items():
        if cells.dtype.kind in "iuf" and not (str(name) in skipped or CODE_NAME.search(str(name))):
            values = cells.dropna().unique()
            if len(values) > most_ordered or (len(values) > 2 and (values % 1 != 0).any()):
                continuous.append(name)
            elif len(values) > 2:
                ordered[name] = ()
    return options.replace(continuous=continuous, ordered=ordered) if continuous else options
