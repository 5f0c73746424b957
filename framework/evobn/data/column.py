"""A column of cells, held as its distinct values, so that each is looked at only once."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np

from evobn.data.csv_text import unguarded
from evobn.data.spelling import amounts_in, number_in, text_of, trimmed
from evobn.data.variable import MISSING
from evobn.errors import DataError, unknown

_UNTIDY = re.compile(r"[^!-&(-~]")  # anything but printable ASCII, or a space or an apostrophe
_WHOLE = re.compile(r"(-?[0-9]+)(?:\.0+)?")


@dataclass(eq=False)
class Column:
    """`codes[row]` indexes `values`, or is `MISSING`."""

    name: Hashable
    values: list[str] | np.ndarray
    """Texts, or the numbers of a numeric column that has too many to be worth spelling."""
    codes: np.ndarray
    declared: bool = False
    """Whether the values are a categorical's, which count even if no row has them."""
    ordered: bool = False
    labels: dict[str, str] | None = None
    """If a Stata or SPSS file labels its codes or calls it a scale, the label of each code."""
    markers: frozenset[str] = frozenset()
    """The texts that stood in its holes."""

    @property
    def is_text(self) -> bool:
        """Whether the values are spelt."""
        return isinstance(self.values, list)

    @cached_property
    def texts(self) -> list[str]:
        """The values as text."""
        return self.values if isinstance(self.values, list) else list(map(text_of, self.values))

    @cached_property
    def numbers(self) -> np.ndarray:
        """The values as numbers, with NaN for words."""
        if isinstance(self.values, list):
            return amounts_in(self.values)
        return self.values.astype(np.float64)

    @property
    def floats(self) -> np.ndarray:
        """The number in each row, with NaN for a word or a hole."""
        return self.spread(self.numbers, np.nan)

    def cell(self, row: int) -> str:
        """The text in one row."""
        if self.codes[row] == MISSING:
            return ""
        value = self.values[self.codes[row]]
        return value if isinstance(value, str) else text_of(value)

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """How often each value occurs."""
        return np.bincount(self.codes.astype(np.intp) + 1, weights, len(self.values) + 1)[1:]

    def is_unique(self, row: int) -> bool:
        """Whether no other row has this row's value."""
        parts = self.codes[:999], self.codes  # most values recur soon, which spares a long pass
        return all(np.count_nonzero(codes == self.codes[row]) <= 1 for codes in parts)

    def spread(self, entries: Sequence[int] | np.ndarray, missing: float = MISSING) -> np.ndarray:
        """Turn one entry for each value into one for each row."""
        table = np.append(entries, missing) if len(entries) else np.array([missing])
        if table.dtype.kind == "i":
            table = table.astype(np.int16 if table.max() < 1 << 15 else np.int32)
        return table.take(self.codes)

    def take(self, rows: slice | np.ndarray) -> "Column":
        """The given rows, without the values that only other rows have."""
        part = replace(self, codes=self.codes[rows])
        return part if self.declared else part._only(part.counts() > 0)

    def respelt(self, texts: list[str]) -> "Column":
        """Give each value a new text. Values that get the same text become one."""
        if texts == self.values and len(set(texts)) == len(texts):
            return self
        index: dict[str, int] = {}
        moves = [index.setdefault(text, len(index)) for text in texts]
        codes = self.codes if len(index) == len(texts) else self.spread(moves)
        return replace(self, values=list(index), codes=codes)

    def trimmed(self, in_file: bool) -> "Column":
        """Take off spaces, and in a file the apostrophes that guard formulas."""
        if not isinstance(self.values, list):
            return self
        if in_file and _UNTIDY.search("".join(self.values)):
            return self.respelt([trimmed(unguarded(text.strip())) for text in self.values])
        return self.respelt(self.values)  # a frame's are trimmed already, but two may be alike

    def without(self, markers: frozenset[str]) -> "Column":
        """Make the cells that hold a marker missing. The marker `-9` also takes `-9.0`."""
        numeric = _numbers_among(markers)
        met = markers.intersection(self.values if markers and self.is_text else ())
        if not (numeric or met):
            return self
        marked = np.isin(self.numbers, numeric) if numeric else np.zeros(len(self.values), bool)
        marked[[self.texts.index(text) for text in met]] = True
        return replace(self._only(~marked), markers=self.markers | met) if marked.any() else self

    def whole(self) -> "Column":
        """Spell whole numbers as such, where a program wrote `1.0` because of a missing cell."""
        values = self.values
        if isinstance(values, list) and not self.ordered and all(map(_WHOLE.fullmatch, values)):
            return self.respelt([text.partition(".")[0] for text in values])
        return self

    def _only(self, kept: np.ndarray) -> "Column":
        if kept.all():
            return self
        values = self.values
        values = list(compress(values, kept.tolist())) if isinstance(values, list) else values[kept]
        codes = self.spread(np.where(kept, kept.cumsum() - 1, MISSING))
        return replace(self, values=values, codes=codes)


@lru_cache(maxsize=16)  # most columns have the same markers
def _numbers_among(markers: frozenset[str]) -> list[float]:
    return [number for number in map(number_in, markers) if number is not None]


@dataclass
class Table:
    """Columns of equal length, as they were written."""

    columns: list[Column]
    in_file: bool = False
    separator: str | None = None
    titles: list[str] = field(default_factory=list)
    """The lines above the table."""
    notices: list[str] = field(default_factory=list)
    kept_rows: np.ndarray | None = None
    """Where each row was, if the user dropped some."""
    vouched: Collection[int] = ()
    """The rows that the user says are data."""
    index: Any = None
    """A pandas frame's index, with all its rows. A series may have its times and units there."""

    def find(self, name: object) -> Column | None:
        """The column of that name. The command line can only say `"0"` for `0`."""
        return next((column for column in self.columns if str(column.name) == str(name)), None)

    def names_of(self, wanted: Iterable[Hashable]) -> list[Hashable]:
        """The table's own names for some columns, which it must have."""
        if not (wanted := list(wanted)):
            return []
        names = {str(column.name): column.name for column in self.columns}
        for name in (name for name in wanted if str(name) not in names):
            raise DataError(unknown("column", name, names.values()))
        return [names[str(name)] for name in wanted]

    def by_column(self, settings: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        """Some columns' settings, under the table's own names."""
        return dict(zip(self.names_of(settings), settings.values(), strict=True))

    def take(self, rows: np.ndarray) -> "Table":
        """The given rows, which keep their numbers."""
        columns = [column.take(rows) for column in self.columns]
        places = rows if self.kept_rows is None else self.kept_rows[rows]
        return replace(self, columns=columns, kept_rows=places, vouched=())

    def row_number(self, row: Any) -> Any:
        """The number by which the user knows a row, or each of an array of rows."""
        return 1 + (row if self.kept_rows is None else self.kept_rows[row])

    @property
    def rows(self) -> int:
        """How many rows there are."""
        return len(self.columns[0].codes) if self.columns else 0
