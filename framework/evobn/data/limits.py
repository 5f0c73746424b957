"""The largest tables that evobn takes."""

from evobn.errors import DataError

MOST_COLUMNS = 10_000
MOST_ROWS = 50_000_000
MOST_CELLS = 500_000_000
MOST_UNITS = (1 << 15) - 1
"""Of a network. Their codes have 16 bits."""
MOST_STATES = 10_000
MOST_FILE_BYTES = 2_000_000_000
"""After decompression."""
MOST_LINE_BYTES = 16_000_000
MOST_WORKBOOK_BYTES = 500_000_000
"""After decompression. Workbooks are read a cell at a time, far slower than CSV."""
MOST_WORKBOOK_CELLS = 20_000_000


def check_shape(rows: int, columns: int, most_cells: int | None = None) -> None:
    """Refuse a table that is too large."""
    for what, count, most in [
        ("columns", columns, MOST_COLUMNS),
        ("rows", rows, MOST_ROWS),
        ("cells", rows * columns, most_cells or MOST_CELLS),
    ]:
        if count > most:
            raise DataError(
                f"The table has {count:,} {what} or more, and the limit is {most:,}. Use a part."
            )


def check_bytes(size: int, most: int) -> None:
    """Refuse a file that is too large."""
    if size > most:
        raise DataError(f"Unpacked, the file is over the limit of {most / 1e9:g} GB. Use a part.")
