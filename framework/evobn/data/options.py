"""How to read a table and what to make of its columns."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, field_validator, model_validator

from evobn.data.limits import MOST_STATES
from evobn.data.spelling import text_of
from evobn.options import Options

FILE_MARKERS = (
    *("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"),
)
"""What stands for a missing cell in a file, unless the user says otherwise."""

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def _several(given: Any) -> Any:
    """Let one name stand for a list of one."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _with_orders(given: Any) -> Any:
    """Let a column without its states stand for one whose states order themselves."""
    return given if isinstance(given, dict) else dict.fromkeys(_several(given), ())


def _with_columns(given: Any) -> Any:
    """Let a mapping from columns to their markers stand for a list of that mapping."""
    return (dict(given),) if isinstance(given, Mapping) else _several(given)


Names = Annotated[tuple[Hashable, ...], BeforeValidator(_several)]
Markers = Annotated[tuple[dict[Hashable, Names] | Hashable, ...], BeforeValidator(_with_columns)]
Orders = Annotated[dict[Hashable, Names], BeforeValidator(_with_orders)]
Targets = Annotated[Names, BeforeValidator(lambda given: () if given is None else given)]
RowNumbers = Annotated[tuple[int, ...], BeforeValidator(_several)]
Periods = Annotated[tuple[float, ...], BeforeValidator(_several)]
BinCount = Annotated[int, Field(ge=2, le=MOST_STATES)]
Cuts = Annotated[
    tuple[float, ...], BeforeValidator(_several), Field(min_length=1, max_length=MOST_STATES - 1)
]


class TableOptions(Options):
    """The keyword arguments of `prepare`, and of everything else that takes a table."""

    header: bool | None = None
    """Whether a file's first row is names. By default its cells decide."""
    separator: str | None = None
    """The character between a file's cells."""
    quotes: bool | None = None
    """Whether `"` encloses cells. By default it does, unless it seems to swallow rows."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two may then group thousands."""
    skip_rows: NonNegativeInt | None = None
    """How many lines of a file come before the table."""
    drop_rows: RowNumbers = ()
    """Rows that are no data. The first below the header is 1, and the last is -1."""
    keep_rows: RowNumbers = ()
    """Rows that are data, even if they look like units, totals or notes."""
    encoding: str = "utf-8"
    """A text file's encoding."""
    sheet: str | None = None
    """The sheet of a workbook that has several."""
    missing: Markers | None = None
    """What means missing: values in place of `FILE_MARKERS`, a mapping from columns to further
    values for each, or a list with both. Nulls and empty cells always do."""
    missing_as_state: Names = ()
    """Columns in which being missing is a state like any other."""
    keep: Names | None = None
    """Use only these columns."""
    drop: Names = ()
    """Leave these columns out."""
    discrete: Names = ()
    """Columns whose values are states, even if they look like measurements or IDs."""
    continuous: Names = ()
    """Columns that are measurements, even if they have few values or look like IDs."""
    ordered: Orders = Field(default_factory=dict)
    """Ordered categories: columns of numbers, or a mapping to each one's states in order."""
    bins: BinCount | dict[Hashable, BinCount] | None = None
    """How many bins of equal frequency to make: of each measurement, or of the named columns."""
    cuts: dict[Hashable, Cuts] = Field(default_factory=dict)
    """Where to cut the named columns. A number equal to a cut is in the lower bin."""
    frequency_weights: Hashable = None
    """A column that says how many times each row was seen."""
    sampling_weights: Hashable = None
    """A column of survey weights, of which only the ratios matter."""
    interventions: Hashable = None
    """A column that names the variables that were set by experiment in each row."""
    targets: dict[Hashable, Targets] = Field(default_factory=dict)
    """If that column holds codes, the variables that each code sets."""
    lags: NonNegativeInt = 0
    """How many earlier steps a variable may depend on, if the rows are steps in time."""
    time: Hashable = None
    """The column of their times, as numbers or dates."""
    period: Periods | None = None
    """The lengths of the seasons to offer each series, in steps; 0 for none. By default the dates
    give them, and the series show any others."""
    trend: bool = True
    """Whether each series is offered a trend."""
    unit: Hashable = None
    """The column that says whose a row is, in a panel or among repeated measures."""
    independent: bool = False
    """Whether every row is evidence of its own: no ID is taken as the unit, and copies count."""
    hidden: dict[Hashable, Annotated[int, Field(ge=2)]] = Field(default_factory=dict)
    """Categories that have no column, each with its number of states."""

    @model_validator(mode="after")
    def _targets_have_a_column(self) -> Self:
        if self.targets and self.interventions is None:
            raise ValueError("`targets` explains a column of codes. Name it with `interventions`.")
        return self

    @field_validator("period")
    @classmethod
    def _two_steps_or_more(cls, periods: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if not all(period == 0 or period >= 2 for period in periods or ()):
            raise ValueError("A period is 2 steps or more, or 0 for no season.")
        return periods

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        mark = given and _SEPARATOR_NAMES.get(given, given)
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise ValueError(f"The separator is {given!r}. Give one character, 'tab' or 'space'.")
        return mark

    @cached_property
    def table_markers(self) -> tuple[str, ...] | None:
        """What the user says is missing in every column, as text, if the user says so."""
        values = [text_of(entry) for entry in self.missing or () if not isinstance(entry, dict)]
        return tuple(values) if values or self.missing == () else None

    @cached_property
    def column_markers(self) -> dict[str, tuple[str, ...]]:
        """What the user says is missing in single columns, as text."""
        mappings = (entry for entry in self.missing or () if isinstance(entry, dict))
        pairs = (pair for mapping in mappings for pair in mapping.items())
        return {str(name): tuple(map(text_of, markers)) for name, markers in pairs}

    def declared_markers(self, name: Hashable) -> tuple[str, ...]:
        """All that the user says is missing in one column."""
        return (self.table_markers or ()) + self.column_markers.get(str(name), ())

    def settles_markers(self, name: Hashable) -> bool:
        """Whether the user has said what is missing in a column, so that nothing is guessed."""
        return self.table_markers is not None or str(name) in self.column_markers

    def markers(self, in_file: bool) -> frozenset[str]:
        """The texts that mean missing in every column.

        Args:
            in_file: Whether the table comes from a file, where `FILE_MARKERS` apply.
        """
        if self.table_markers is None:
            return frozenset(FILE_MARKERS if in_file else ())
        return frozenset(self.table_markers + (("",) if in_file else ()))
