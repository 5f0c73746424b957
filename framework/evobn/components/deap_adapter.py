"""Plain DEAP operators as evobn operators."""

from __future__ import annotations

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    pass

_global_generators = threading.RLock()


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators that DEAP draws from, and give the caller's state back after."""
    with _global_generators:
        python_state, numpy_generator = random.getstate(), np.random.get_bit_generator()
        random.seed(int(rng.integers(1 << 62)))
        np.random.set_bit_generator(rng.bit_generator)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_bit_generator(numpy_generator)
