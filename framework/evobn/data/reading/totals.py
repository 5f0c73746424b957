"""Whether a row sums up other rows."""

import re

import numpy as np

from evobn.data.column import Column
from evobn.data.spelling import amount_in, looks_numeric

FEWEST_UNNAMED = 8
"""Fewer numbers may add up to the next by chance."""

_TOTAL = re.compile(r"(?i)(sum|all|overall)\W*|.*\b(sub)?totals?\b.*")
_MEAN = re.compile(r"(?i)(mean|average|avg)\W*")


def signs_of_summary(
    cells: list[tuple[Column, str]], row: int, others: np.ndarray, is_named: bool = False
) -> int:
    """0 if a row's filled cells do not sum up the `others`, 1 if they may, more if they do."""
    unique = [cell for column, cell in cells if column.is_unique(row)]
    if not unique and not is_named:
        return 0
    is_named = is_named or any(map(_TOTAL.fullmatch, unique))
    is_mean = not is_named and any(map(_MEAN.fullmatch, unique))
    numeric = [(column, cell) for column, cell in cells if looks_numeric(cell)]
    if not (
        is_named or is_mean or 2 * sum(_is_largest(c, row) for c, _ in numeric) >= len(numeric)
    ):
        return 0
    signs = []
    for column, cell in numeric:
        numbers = column.spread(column.numbers, np.nan)
        own, rest = float(numbers[row]), numbers[others & np.isfinite(numbers)]
        if np.count_nonzero(rest) >= (2 if is_named or is_mean else FEWEST_UNNAMED):
            with np.errstate(all="ignore"):
                signs.append(
                    _rounds_to(rest.mean(), cell) if is_mean else _signs_of_sum(own, rest, is_named)
                )
    if not signs:  # a name beside nothing, or beside counts of words
        is_bare = len(unique) == len(cells) == len(numeric) + 1
        return int(is_named and is_bare and np.count_nonzero(others) >= FEWEST_UNNAMED)
    if 2 * np.count_nonzero(signs) < len(signs):
        return 0
    return 1 if is_mean else sum(signs)  # a row of data can be average


def _signs_of_sum(own: float, rest: np.ndarray, is_named: bool) -> int:
    is_sum, towers = np.isclose(own, rest.sum(), rtol=1e-4), own > 2 * np.abs(rest).max()
    return (2 if is_sum else int(towers)) if is_named else int(is_sum and towers)


def _rounds_to(number: float, cell: str) -> int:
    decimals = len(cell.partition(".")[2][:6])
    return int(abs(number - (amount_in(cell) or 0)) < 0.51 / 10**decimals)


def _is_largest(column: Column, row: int) -> bool:
    if not column.is_unique(row):
        return False
    return bool(column.numbers[column.codes[row]] == np.fmax.reduce(column.numbers))
