"""Tables whose columns have types: frames and arrays, and Parquet, Stata and SPSS files."""

import base64
import json
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from evobn.data import limits
from evobn.data.column import Column
from evobn.data.spelling import text_of
from evobn.data.variable import Variable
from evobn.errors import DataError, FileError

MOST_SPELT_NUMBERS = 100
_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"

Codebook = dict[Hashable, dict[str, str]]
"""The `labels` of each column that has any."""


def as_frame(table: Any) -> pd.DataFrame:
    """The table as a pandas frame."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_pandas"):
        return _with_exact_integers(pd.DataFrame(table.to_pandas()), table)
    if not isinstance(table, np.ndarray | pd.Series | Mapping | list | tuple):
        raise DataError(f"A table is a path, a frame or an array, not a {type(table).__name__}.")
    try:
        return pd.DataFrame(table)
    except (ValueError, TypeError) as error:
        raise DataError(f"This {type(table).__name__} is not a table: {error}") from None


def _with_exact_integers(frame: pd.DataFrame, source: Any) -> pd.DataFrame:
    """Undo `to_pandas`, where it made floats of integers because of a null."""
    if np.float64 not in list(frame.dtypes) or not hasattr(source, "__arrow_c_stream__"):
        return frame
    exact = pa.table(source)
    for name, cells in zip(exact.column_names, exact.columns, strict=True):
        if pa.types.is_integer(cells.type) and cells.null_count and name in frame:
            numbers, nulls = cells.fill_null(0).to_numpy(), cells.is_null().to_numpy()
            frame[name] = pd.arrays.IntegerArray(numbers.copy(), nulls.copy())
    return frame


def frame_columns(frame: pd.DataFrame) -> list[Column]:
    """The frame's columns. Only nulls are missing."""
    limits.check_shape(*frame.shape)
    named = zip(frame.columns.tolist(), frame.items(), strict=True)
    return [_column(name, cells.array) for name, (_, cells) in named]


def _column(name: Hashable, cells: Any) -> Column:
    if isinstance(cells.dtype, pd.ArrowDtype) and pa.types.is_dictionary(cells.dtype.pyarrow_dtype):
        cells = cells.__arrow_array__().to_pandas().array
    if isinstance(cells, pd.Categorical):
        texts = [text_of(value) for value in cells.categories.tolist()]
        return Column(name, texts, cells.codes, True, bool(cells.ordered))
    try:
        codes, values = cells.factorize()
    except (TypeError, NotImplementedError):  # lists and the like, which have no hash
        codes, values = pd.Series(cells, dtype=object).map(str, na_action="ignore").factorize()
    if values.dtype.kind not in "iuf":
        return Column(name, [text_of(value) for value in values.tolist()], codes)
    numbers = np.asarray(values)
    if numbers.dtype.kind == "f" and numbers.itemsize < 8:
        numbers = numbers.astype(str).astype(np.float64)  # so that 0.1 is still 0.1
    if len(numbers) > MOST_SPELT_NUMBERS:
        return Column(name, numbers, codes)
    return Column(name, [text_of(number) for number in numbers.tolist()], codes)


def is_parquet(path: Path) -> bool:
    """Whether it is a file of Parquet, or a folder of them."""
    return path.is_dir() or path.suffix.lower() in (".parquet", ".pq")


def parquet_table(path: Path) -> pa.Table:
    """Read a file, or a folder with the columns of all its files and its `column=value` folders."""
    from pyarrow.dataset import FileSystemDataset, ParquetFileFormat
    from pyarrow.parquet import ParquetDataset

    dataset = ParquetDataset(path, partitioning=None)  # Arrow would make 2134 of `zip=02134`
    parts = [fragment.metadata for fragment in dataset.fragments]
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in dataset.fragments)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    limits.check_shape(sum(sizes := [part.num_rows for part in parts]), len(schema))
    groups = [part.row_group(index) for part in parts for index in range(part.num_row_groups)]
    limits.check_bytes(sum(group.total_byte_size for group in groups), limits.MOST_FILE_BYTES)
    if about := schema.pandas_metadata:  # pandas cannot read its own name for Arrow's categoricals
        for column in about["columns"]:
            if "dictionary<" in column["numpy_type"] or column["name"] not in schema.names:
                column["numpy_type"] = "object"
        schema = schema.with_metadata({"pandas": json.dumps(about)})
    table = FileSystemDataset(dataset.fragments, schema, ParquetFileFormat()).to_table()
    # Arrow restores only categoricals of text, though the file lists all.
    if parts and (written := (parts[0].metadata or {}).get(b"ARROW:schema")):
        for field in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written))):
            cells = table[field.name] if pa.types.is_dictionary(field.type) else None
            if cells is not None and not pa.types.is_dictionary(cells.type):
                values = cells.to_pandas(integer_object_nulls=True)
                coded = pa.array(pd.Categorical(values, ordered=field.type.ordered))
                table = table.set_column(schema.get_field_index(field.name), field.name, coded)
    below = (Path(file).relative_to(path).as_posix() for file in dataset.files)
    keys = pd.DataFrame([dict(re.findall("([^/=]+)=([^/]*)/", file)) for file in below])
    for name in keys.columns.difference(schema.names, sort=False):
        texts = keys[name].map(unquote, na_action="ignore").mask(keys[name] == _NULL_FOLDER)
        is_whole = texts.dropna().astype(str).str.fullmatch("0|-?[1-9][0-9]{0,8}").all()
        cells = pd.Categorical(texts.astype("Int64") if is_whole else texts)
        table = table.append_column(unquote(name), pa.array(cells.repeat(sizes)))
    return table


def spellings(labels: dict[str, str]) -> list[tuple[str, str, str]]:
    """Each state, with its label and code. Codes that share a label stay apart, as `Other (4)`."""
    uses, pairs = Counter(filter(None, labels.values())), labels.items()
    return [(f"{text} ({code})" if uses[text] > 1 else text, text, code) for code, text in pairs]


def read_labelled(path: Path, known: Sequence[Variable]) -> tuple[pd.DataFrame, Codebook]:
    """Read a Stata or SPSS file. Labelled codes become a categorical, unless `known` as codes."""
    import pyreadstat

    limits.check_bytes(path.stat().st_size, limits.MOST_FILE_BYTES)
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        frame, about = read(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise FileError(f"Cannot read {path}: {error}.") from None
    columns, codebook, states_of = {}, {}, {v.name: set(v.states) for v in known}
    for name, cells in frame.items():
        labels, measure = about.variable_value_labels.get(name, {}), about.variable_measure[name]
        if about.readstat_variable_types[name] == "float":  # which the library widens
            cells = cells.astype(np.float32).astype(str).astype(float)
        if labels or measure in ("ordinal", "scale"):
            codebook[name] = {text_of(code): text_of(label) for code, label in labels.items()}
        codes, is_text = cells.dropna().unique().tolist(), cells.dtype.kind not in "iuf"
        names = {code: state for state, _, code in spellings(codebook.get(name, {}))}
        is_coded = name in states_of and states_of[name].isdisjoint(names.values())
        # A scale may have labels at its ends alone, and a category may lack one or two.
        is_named = is_text or 4 * sum(code in labels for code in codes) > 3 * len(codes)
        if labels and is_named and not is_coded:
            states = {code: names.get(text_of(code), text_of(code)) for code in sorted(codes)}
            is_ordered = measure == "ordinal" or not (is_text or measure == "nominal")
            cells = pd.Categorical(cells.map(states), [*dict.fromkeys(states.values())], is_ordered)
        elif measure == "nominal" and not (labels or is_text):
            cells = pd.Categorical(cells)
        columns[name] = cells
    return pd.DataFrame(columns), codebook
