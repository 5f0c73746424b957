"""The runs whose checkpoints the releases wrote. They must never change."""

import numpy as np
import pandas as pd

RUNS = {
    "memetic": (False, "memetic", {}),
    "holes": (True, "memetic", {}),
    "quick": (False, "memetic-quick", {"stagnation": 8}),
    "larger": (False, "memetic", {"population": 5, "score": "bic"}),
    "ccsa": (False, "ccsa", {"population": 4, "generations": 6}),
    "started": (False, "ga", {"population": 4, "generations": 6, "start": "hill-climb"}),
    "bnsl": (True, "bnsl-id-ccsa", {"population": 4, "generations": 2, "rounds": 3}),
    "p-impea": (False, "p-impea", {"population": 1}),
    "hybrid": (False, "impea-memetic", {"stagnation": 8}),
    "impea": (False, "impea-paper", {"population": 6, "generations": 6}),
    "categories": (False, "memetic", {"stagnation": 8, "drop": "d"}),
    "categories-holes": (True, "memetic", {"drop": "d"}),
    "categories-hybrid": (False, "impea-memetic", {"stagnation": 8, "drop": "d"}),
}
"""For each file: whether the table has holes, the recipe, and the options."""


def table(holes):
    i = np.arange(90)
    columns = {"a": i % 2, "b": i % 2 ^ (i % 11 == 0), "c": i % 3, "d": i % 3 + i * 7 % 13 / 10}
    whole = pd.DataFrame(columns)
    return whole.mask(np.add.outer(i, 2 * np.arange(4)) % 9 == 0) if holes else whole


def visits():
    """Twenty people at three visits, with each row twice."""
    i = np.arange(120) % 60
    columns = {"a": i * 7 % 61 / 8, "b": i**2 % 67 / 8, "c": i**3 % 71 / 8}
    return pd.DataFrame(columns | {"id": [f"P{k // 3}" for k in i]})
