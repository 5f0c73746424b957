"""How densely a table's variables are joined, as far as their pairs show."""

from math import log

import numpy as np
import pandas as pd

from evobn import Dataset
from evobn.kit import MISSING, Deviations, unweighted_sample

SAMPLED_CELLS, LEAST_SAMPLE = 1 << 18, 200
BLOCK = 500


def clearly_dependent(data: Dataset) -> int:
    """How many variables have a rank correlation with another that chance is unlikely to give.

    Among series, only links between two of them count, and only in what their own lags leave.
    A series then counts with all its lags.
    """
    size = len(data.variables)
    sample = unweighted_sample(data, max(SAMPLED_CELLS // size, LEAST_SAMPLE))
    cells = np.array([data.column(variable)[sample] for variable in range(size)], float)
    cells[data.codes[:, sample] == MISSING] = np.nan
    ranks = pd.DataFrame(cells.T).rank()
    ranks = (ranks - ranks.mean()).fillna(0).to_numpy(np.float32, copy=True).T
    least, is_joined = np.full(size, (4 * log(size) + 2) / len(sample)), np.zeros(size, bool)
    if data.groups is not None:
        deviations, groups = Deviations(data, is_linear=True), data.groups[sample]
        means, least = pd.DataFrame(ranks.T).groupby(groups).mean(), least / deviations.worths
        between = _scaled(means.to_numpy().T)
        is_clear = (between[data.is_static] @ between.T) ** 2 > least[data.is_static, None]
        is_clear[:, data.is_static] = False
        is_joined = is_clear.any(axis=0) & ~data.is_lag
        is_joined[data.is_static] = is_clear.any(axis=1)
        if deviations.has_levels.any():
            ranks[~data.is_static] -= means.loc[groups].to_numpy().T[~data.is_static]
    series, is_lag = data.series, data.is_lag
    for variable in np.unique(series[is_lag]).tolist():
        past = ranks[is_lag & (series == variable)]
        ranks[variable] -= np.linalg.lstsq(past.T, ranks[variable])[0] @ past
    later, earlier = data.changes[is_lag[data.changes[:, 0]]].T
    ranks[later] -= ranks[earlier]
    ranks, least = _scaled(ranks), least.clip(max=0.9)
    for first in range(0, size, BLOCK):
        part = slice(first, first + BLOCK)
        is_clear = (ranks[part] @ ranks.T) ** 2 > np.maximum(least[part, None], least)
        is_clear &= (series[part, None] != series) & ~(is_lag[part, None] & is_lag)
        is_joined[part] |= is_clear.any(axis=1)
    return int(np.isin(series, series[is_joined]).sum())


def _scaled(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
