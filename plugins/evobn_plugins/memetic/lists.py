"""For each variable, the parent sets known so far, best first."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Lists(NamedTuple):
    """All the lists, end to end. An entry is one parent set of one variable."""

    starts: np.ndarray
    """The entries of `v` are `starts[v]:starts[v + 1]`."""
    owners: np.ndarray
    parents: np.ndarray
    """One row an entry, ascending, padded with -1."""
    scores: np.ndarray
    mention_starts: np.ndarray
    """`mentions[mention_starts[v]:mention_starts[v + 1]]` are the entries that have `v` as a parent."""
    mentions: np.ndarray


def merged(
    size: int, owners: np.ndarray, parents: np.ndarray, scores: np.ndarray, old: int
) -> Lists:
    """Sort entries into lists. The first `old` stay; a later one goes if a subset scores as well."""
    ranking = np.lexsort(((parents >= 0).sum(axis=1), -scores, owners))
    kept = ranking[_undominated(owners[ranking], parents[ranking], ranking >= old)]
    owners, parents = owners[kept], parents[kept]
    entries, slots = np.nonzero(parents >= 0)
    mentioned = parents[entries, slots]
    return Lists(
        starts=_starts(owners, size),
        owners=owners,
        parents=parents,
        scores=scores[kept],
        mention_starts=_starts(mentioned, size),
        mentions=entries[np.argsort(mentioned, kind="stable")].astype(np.int32),
    )


def _starts(keys: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([[0], np.bincount(keys, minlength=size).cumsum()])


@njit(cache=True, nogil=True)
def _undominated(owners: np.ndarray, parents: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """Which of the sorted entries are old, or have no subset earlier in their list."""
    keep = np.ones(len(owners), np.bool_)
    # One bit for each parent, modulo 64, rules out nearly every other set at a glance.
    sketches = np.zeros(len(owners), np.int64)
    first = 0
    for entry in range(len(owners)):
        if owners[entry] != owners[first]:
            first = entry
        for slot in range(parents.shape[1]):
            if parents[entry, slot] >= 0:
                sketches[entry] |= 1 << (parents[entry, slot] & 63)
        if is_new[entry]:
            outside = ~sketches[entry]
            for earlier in range(entry - 1, first - 1, -1):
                if sketches[np.uint64(earlier)] & outside == 0 and _is_subset(
                    parents, earlier, entry
                ):
                    keep[entry] = False
                    break
    return keep


@njit(cache=True, nogil=True, inline="always")
def _is_subset(parents: np.ndarray, small: int, large: int) -> bool:
    matched = 0
    for slot in range(parents.shape[1]):
        if parents[small, matched] == parents[large, slot]:
            matched += 1
    return matched == parents.shape[1] or bool(parents[small, matched] < 0)
