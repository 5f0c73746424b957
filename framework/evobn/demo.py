"""A small network and a small table to try things on."""

from pathlib import Path

import numpy as np
import pandas as pd

from evobn.networks.network import Network
from evobn.networks.peers import read_network

CLINIC_ARCS = [
    ("age", "dose"),
    ("exercise", "bmi"),
    ("age", "pressure"),
    ("bmi", "pressure"),
    ("dose", "pressure"),
    ("smoker", "heart_disease"),
    ("pressure", "heart_disease"),
]
"""The true graph of `demo_table`."""


def demo_network() -> Network:
    """An invented network of eight variables: why a garden's harvest fails."""
    return read_network(Path(__file__).with_name("garden.bif"))


def demo_table(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """An invented clinic's patients, in four measurements and three categories.

    Older patients have higher blood pressure, and get higher doses of a drug that lowers it.

    Args:
        rows: How many patients there are.
    """
    rng = np.random.default_rng(seed)
    age = rng.normal(55, 10, rows).round()
    smoker, exercise = rng.random(rows) < 0.3, rng.random(rows) < 0.5
    bmi = rng.normal(28 - 3 * exercise, 3).round(1)
    dose = np.maximum(rng.normal(0.4 * age, 4), 0).round(1)
    pressure = rng.normal(40 + 1.4 * age + 1.2 * bmi - 0.8 * dose, 6).round()
    disease = 0.08 * (pressure - 150) + 1.5 * smoker > rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "age": age.astype(int),
            "smoker": np.where(smoker, "yes", "no"),
            "exercise": np.where(exercise, "yes", "no"),
            "bmi": bmi,
            "dose": dose,
            "pressure": pressure.astype(int),
            "heart_disease": np.where(disease, "yes", "no"),
        }
    )
