"""Finds strays: rows so far from all others, as a mistyped one is, that they would set a slope."""

from dataclasses import replace

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.spelling import text_of

FEWEST_ROWS = 20
MOST_IN_COLUMN, MOST_IN_TABLE = 5, 0.05
"""The count, and the share, of rows that may be strays. More are a group, and no mistake."""
TAIL = 25
"""So many further values show how long a column's tail is."""
SPACINGS = 6.0
"""A gap is so many times wider than that tail leads one to expect, in one column of 400."""
STANDARD_ERRORS = 4.0


def with_strays_marked(data: Dataset, numbers: np.ndarray) -> tuple[Dataset, list[str]]:
    """The dataset with `is_stray`, and a notice. The user knows its rows by `numbers`."""
    far: dict[int, dict[int, float]] = {}
    repeats = np.ones(data.rows) if data.sampling_weights else data.row_weights
    for variable in np.flatnonzero(data.is_measurement).tolist():
        for row, gap in _beyond_a_gap(data.column(variable), repeats).items():
            far.setdefault(row, {})[variable] = gap
    ranked = sorted(far, key=lambda row: -max(far[row].values()))
    ranked = ranked[: max(int(MOST_IN_TABLE * data.rows), 2)]
    strays = [
        row
        for row in _without_groups(data, ranked)
        if len(far[row]) < 2 or not any(_keeps_to_lines(data, row, v, ranked) for v in far[row])
    ]
    if not strays:
        return data, []

    def named(row: int) -> str:
        recorded = {v: data.take([row]).unadjusted().column(v)[0] for v in list(far[row])[:3]}
        cells = (f"{data.names[v]} = {text_of(float(f'{x:.13g}'))}" for v, x in recorded.items())
        return f"{numbers[row]} ({', '.join(cells)})"

    which = ", ".join(map(named, strays[:5])) + f" and {len(strays) - 5:,} more" * (len(strays) > 5)
    notice = (
        f"{'Rows' if strays[1:] else 'Row'} {which} of the data {'lie' if strays[1:] else 'lies'} "
        "far from all others, as mistyped cells do. The default score and the default fit leave "
        "such rows out."
    )
    return replace(data, is_stray=np.isin(np.arange(data.rows), strays)), [notice]


def _beyond_a_gap(x: np.ndarray, repeats: np.ndarray) -> dict[int, float]:
    """The rows beyond a gap that no tail explains, with its width.

    Under a power law, the gaps between the logarithms of the largest distances, each times its
    rank, share one exponential distribution. Its mean is Hill's estimate of the tail.
    """
    (seen,) = np.nonzero(np.isfinite(x))
    if len(seen) < FEWEST_ROWS:
        return {}
    most = int(np.clip(repeats[seen].sum() / 100, 2, MOST_IN_COLUMN))
    distances = abs(x[seen] - np.median(x[seen]))
    count = min(most + TAIL, len(seen) // 3)
    top = np.argpartition(-distances, count)[: count + 1]
    top = top[np.argsort(-distances[top], kind="stable")]
    top = top[distances[top] > 0]  # a heap may hold nearly all the rows
    gaps, beyond = -np.diff(np.log(distances[top])), {}
    for place in np.flatnonzero(gaps[:most] > np.log(2)).tolist():
        later = gaps[place + 1 : place + 1 + TAIL]
        is_few = repeats[seen[top[: place + 1]]].sum() <= most
        if len(later) > 2 and is_few:
            tail = np.mean(later * np.arange(1, len(later) + 1))
            if gaps[place] > SPACINGS * tail > 0:
                beyond = dict.fromkeys(seen[top[: place + 1]].tolist(), float(gaps[place]))
    return beyond


def _without_groups(data: Dataset, suspects: list[int]) -> list[int]:
    """Two or more that are most of the rows of some state are a rare group, as the ill may be."""
    is_grouped = np.zeros(len(suspects), bool)
    for variable in np.flatnonzero(~data.is_measurement) if suspects[1:] else ():
        states = (codes := data.codes[variable] + 1)[suspects]
        shared = np.bincount(states)[states]
        is_grouped |= (shared > 1) & (2 * shared > np.bincount(codes)[states])
    return [row for row, is_kept in zip(suspects, is_grouped, strict=True) if not is_kept]


def _keeps_to_lines(data: Dataset, row: int, cause: int, suspects: list[int]) -> bool:
    """Whether lines through the other rows predict each of its numbers from one far one."""
    rows = np.append(np.delete(np.arange(data.rows), suspects)[:10_000], row)
    for variable in set(np.flatnonzero(data.is_measurement).tolist()) - {cause}:
        cells = np.array([data.column(v)[rows] for v in (cause, variable)])
        is_seen = np.isfinite(cells).all(axis=0)
        if is_seen[-1] and is_seen.sum() > FEWEST_ROWS // 2:
            x, y = cells[:, is_seen] - cells[:, is_seen][:, :-1].mean(axis=1, keepdims=True)
            squares = x[:-1] @ x[:-1] + 1e-300
            errors = y - x * (x[:-1] @ y[:-1]) / squares
            spread = errors[:-1].std() * (1 + x[-1] ** 2 / squares) ** 0.5
            if abs(errors[-1]) > STANDARD_ERRORS * spread:
                return False
    return True
