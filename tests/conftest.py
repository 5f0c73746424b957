"""What all tests share. Nothing here may import NumPy before its threads are set."""

import os
from unittest.mock import Mock

import pytest

# The matrices are small, and BLAS's idle threads spin on the cores that other tests need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def no_sampler(monkeypatch):
    """Results are saved without weighted graphs, which can take many times as long as the rest."""
    from evobn.engine.posterior import NO_TIME, Sampler
    from evobn.errors import DataError

    monkeypatch.setattr(Sampler, "__call__", Mock(side_effect=DataError(NO_TIME)))
