"""The heavy-tailed steps, and the factor that calms them as a run goes on."""

from math import gamma, pi, sin, sqrt
from typing import Annotated

import numpy as np
from pydantic import Field

from evobn import Run

LevyExponent = Annotated[float, Field(ge=0.1, lt=2)]


def levy_steps(rng: np.random.Generator, beta: float, shape: int | tuple[int, ...]) -> np.ndarray:
    """Draw by Mantegna's method (formula 5): the chance of a step beyond s falls as s^-beta."""
    above = gamma(1 + beta) * sin(pi * beta / 2)
    below = gamma((1 + beta) / 2) * beta * 2 ** ((beta - 1) / 2)
    spread = (above / below) ** (1 / beta)
    return rng.normal(0, spread, shape) / np.abs(rng.normal(size=shape)) ** (1 / beta)


def control_factor(run: Run) -> float:
    """The paper's α. Over a round of I generations it falls from 1 to 1/√I, through √I levels."""
    done, progress = max(run.spent_in_round().generations, 1), run.progress
    if not (run.stop.limits or run.clock.limits):
        return 1.0
    # Under a limit on other work than generations, their number is estimated from the progress.
    horizon = max(round(done / progress), done) if progress else done
    levels = round(sqrt(horizon))
    if levels == 1:
        return 1.0
    level = (done - 1) * levels // horizon
    return 1 - (1 - 1 / sqrt(horizon)) * level / (levels - 1)
