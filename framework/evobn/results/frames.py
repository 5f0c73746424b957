"""A result's or a run's table as plain data, for JSON."""

from itertools import chain
from typing import Any, NotRequired

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from evobn.networks.plain import Name, plain_value


class PlainFrame(TypedDict):
    """A DataFrame. `index` is left out where it only numbers the rows."""

    columns: list[Name]
    index: NotRequired[list[Name] | None]
    data: list[list[Any]]


def plain_frame(table: pd.DataFrame) -> dict[str, Any]:
    """A `PlainFrame`. A cell that JSON cannot hold becomes its text."""
    columns = [_plain_column(column) for _, column in table.items()]
    plain = {"columns": _plain(tuple(table.columns)), "data": list(zip(*columns, strict=True))}
    return plain if is_numbered(table) else plain | {"index": _plain(tuple(table.index))}


def frame_from(plain: PlainFrame) -> pd.DataFrame:
    rows = plain["data"]
    if {list, dict} & set(map(type, chain.from_iterable(rows))):
        rows = [list(map(_restored, row)) for row in rows]
    if any(len(row) != len(plain["columns"]) for row in rows):
        raise ValueError("a table's row does not match its columns")
    index = (labels := plain.get("index")) and list(map(_restored, labels))
    return pd.DataFrame(rows, index, list(map(_restored, plain["columns"])))


def is_numbered(table: pd.DataFrame) -> bool:
    return bool(table.index.equals(pd.RangeIndex(len(table))))


def _plain_column(column: pd.Series) -> list[Any]:
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    return column.tolist() if is_numeric else list(map(_plain, column.tolist()))


def _plain(cell: Any) -> Any:
    """JSON's own list stands for a tuple, which may be a variable's name."""
    match cell:
        case str() | int() | float() | None:
            return cell
        case tuple():
            return list(map(_plain, cell))
        case list():
            return {"list": list(map(_plain, cell))}
        case np.generic() | np.ndarray():
            return _plain(cell.tolist())
    is_missing = cell is pd.NA or cell is pd.NaT
    return None if is_missing else to_jsonable_python(cell, fallback=plain_value)


def _restored(cell: Any) -> Any:
    match cell:
        case list():
            return tuple(map(_restored, cell))
        case {"list": list(members)}:
            return list(map(_restored, members))
    return cell
