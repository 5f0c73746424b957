import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from evobn.data.preparing.binning import _contrasts


def test_contrasts_give_pearsons_statistic():
    rng = np.random.default_rng(0)
    a, b, mass = rng.integers(3, size=200), rng.integers(5, size=200), rng.uniform(1, 4, 200)
    counts = pd.crosstab(a, b, mass, aggfunc="sum").fillna(0)
    products = _contrasts(a, 3, mass) @ _contrasts(b, 5, mass).T
    assert mass.sum() * (products**2).sum() == pytest.approx(chi2_contingency(counts).statistic)
