"""From a file, a frame or an array to columns of cells."""

from typing import Any

import pandas as pd


def read_frame(source: Any, options: Any = None) -> pd.DataFrame:
    """Every column and every cell as written."""
    if isinstance(source, pd.DataFrame):
        return source
    return pd.read_csv(source, dtype="category", keep_default_na=False)
