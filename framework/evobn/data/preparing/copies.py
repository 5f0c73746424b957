"""Finds columns that say the same thing twice, as a dose in mg and in g does."""

from collections import Counter
from collections.abc import Hashable, Iterator
from decimal import Decimal

import numpy as np
import pandas as pd

from evobn.data.column import Column
from evobn.data.dataset import Dataset

FEWEST_ROWS = 20
"""In fewer, columns agree by chance."""
FEWEST_OFF_MODE = 5
SCREEN_ROWS = 256
CHECK_ROWS = 4096
CORRELATION = 0.999
"""Short of 1, because a converted column is usually rounded."""
MOST_SCREENED_CATEGORIES = 200


@np.errstate(all="ignore")
def copies(data: Dataset, columns: list[Column]) -> list[tuple[Hashable, Hashable]]:
    """Pairs of variables, of which the second repeats the first. `columns` are their cells."""
    if data.rows < FEWEST_ROWS:
        return []
    pairs = dict(_rescaled(data, columns)) | dict(_relabelled(data))
    return [(data.names[first], data.names[copy]) for copy, first in sorted(pairs.items())]


def _spaced(rows: int, most: int) -> slice:
    return slice(None, None, -(-rows // most))


def _relabelled(data: Dataset) -> Iterator[tuple[int, int]]:
    """Each category that divides the rows just as an earlier one does, and that one."""
    sample = data.codes[:, :CHECK_ROWS]
    changes = list(map(bytes, np.packbits(sample[:, 1:] != sample[:, :-1], axis=1)))
    alike, firsts = Counter(changes), dict[int, int]()
    for index, codes in enumerate(data.codes):
        may_repeat = alike[changes[index]] > 1 and not data.variables[index].cuts
        if may_repeat and _varies(np.bincount(codes + 1)[1:]):
            first = firsts.setdefault(hash(pd.factorize(codes)[0].tobytes()), index)
            if first != index:
                yield index, first


def _rescaled(data: Dataset, columns: list[Column]) -> Iterator[tuple[int, int]]:
    """Each column of numbers that lies on a line with an earlier one, and that one."""
    # Categories without holes can only copy each other by dividing the rows alike.
    narrow = len(columns) <= MOST_SCREENED_CATEGORIES and (data.numbers or data.has_holes.any())
    chosen = [index for index, variable in enumerate(data.variables) if variable.cuts or narrow]
    if len(chosen) < 2:
        return
    rows = _spaced(data.rows, CHECK_ROWS)
    sample = np.array(
        [np.append(columns[i].numbers, np.nan)[columns[i].codes[rows]] for i in chosen]
    )
    screen = _standardised(sample[:, _spaced(sample.shape[1], SCREEN_ROWS)]).astype(np.float32)
    for start in range(0, len(chosen), 500):
        likeness = np.tril(np.abs(screen[start : start + 500] @ screen.T), start - 1)
        # Holes weaken this first estimate, so the likeliest partner gets a closer look.
        for place in np.flatnonzero(likeness.max(axis=1) > 0.5).tolist():
            copy, first = start + place, int(likeness[place].argmax())
            both = sample[[copy, first]]
            if _is_converted(both[:, np.isfinite(both).all(axis=0)]):
                yield chosen[copy], chosen[first]


def _is_converted(both: np.ndarray) -> bool:
    """Whether two columns lie on a line but for their rounding.

    A high correlation is not enough: any two series that grow steadily have one.
    """
    first, second = _standardised(both)
    if abs(r := first @ second) <= CORRELATION or not _varies(np.unique_counts(both[0]).counts):
        return False
    rounding = sum(_last_digit(x[_spaced(len(x), SCREEN_ROWS)]) / x.std() for x in both)
    return bool(np.median(abs(first - r * second)) / first.std() < rounding + 1e-6)


def _last_digit(x: np.ndarray) -> float:
    """What a unit in the last digit is worth, in a usual cell."""
    exponents = [Decimal(repr(cell)).normalize().as_tuple().exponent for cell in x.tolist()]
    return float(10.0 ** np.median(np.array(exponents)))


def _standardised(numbers: np.ndarray) -> np.ndarray:
    """Centre each row and give it a length of 1, with 0 for a hole."""
    known = np.isfinite(numbers)
    means = numbers.sum(axis=1, where=known, keepdims=True) / known.sum(axis=1, keepdims=True)
    centred = np.where(known, numbers - means, 0)
    return np.nan_to_num(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def _varies(counts: np.ndarray) -> bool:
    """Whether enough cells differ from the commonest for an agreement to mean something."""
    cells = counts.sum()
    return bool(cells >= FEWEST_ROWS and cells - counts.max() >= FEWEST_OFF_MODE)
