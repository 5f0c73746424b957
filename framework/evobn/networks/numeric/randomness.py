"""Random numbers that depend on a row's own cells, and never on the rows beside it."""

import numpy as np

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def hashed(keys: np.ndarray, salt: np.ndarray | int = 0) -> np.ndarray:
    """New keys from old, by the finaliser of SplitMix64."""
    bits = keys + (np.atleast_1d(salt).astype(np.uint64) + np.uint64(1)) * GOLDEN
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def row_keys(values: np.ndarray, seed: int, places: np.ndarray | int = 0) -> np.ndarray:
    """A key for each row. Equal rows get the same one, unless their `places` differ."""
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    keys = hashed(bits, np.arange(len(values))[:, None]).sum(axis=0, dtype=np.uint64)
    return hashed(hashed(keys, seed % 2**63), places)


def uniforms(keys: np.ndarray, salt: int, count: int) -> np.ndarray:
    """`count` numbers between 0 and 1 for each key."""
    bits = hashed(hashed(keys, salt)[:, None], np.arange(count))
    return ((bits >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52


def shuffles(keys: np.ndarray, salt: int, count: int) -> np.ndarray:
    """A permutation for each key."""
    return hashed(hashed(keys, salt)[:, None], np.arange(count)).argsort(axis=1)
