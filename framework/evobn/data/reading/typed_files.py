"""Reads the files whose columns have names and types: Parquet, Stata and SPSS."""

from pathlib import Path

import pandas as pd

from evobn.data import limits
from evobn.data.reading.frames import as_frame
from evobn.errors import FileError


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a file, or a folder of them with any `column=value` folders inside."""
    import pyarrow.parquet

    dataset = pyarrow.parquet.ParquetDataset(path)
    parts = [fragment.metadata for fragment in dataset.fragments]
    limits.check_shape(sum(part.num_rows for part in parts), len(dataset.schema))
    groups = [part.row_group(index) for part in parts for index in range(part.num_row_groups)]
    limits.check_bytes(sum(group.total_byte_size for group in groups), limits.MOST_FILE_BYTES)
    frame = as_frame(dataset.read())
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def read_labelled(path: Path) -> pd.DataFrame:
    """Read a Stata or SPSS file, with its value labels in place of the values that have one."""
    import pyreadstat

    limits.check_bytes(path.stat().st_size, limits.MOST_FILE_BYTES)
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        frame, about = read(path, apply_value_formats=True, formats_as_category=False)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise FileError(f"Cannot read {path}: {error}.") from None
    for name, labels in about.variable_value_labels.items():
        seen = set(frame[name].dropna())
        if about.variable_measure.get(name) == "ordinal" and seen <= set(labels.values()):
            order = dict.fromkeys(label for _, label in sorted(labels.items()) if label in seen)
            frame[name] = pd.Categorical(frame[name], list(order), ordered=True)
    return frame
