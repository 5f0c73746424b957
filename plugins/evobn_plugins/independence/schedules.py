"""Parameters that follow a profile over the generations."""

from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from evobn import Run

Value = TypeVar("Value")


def _as_profile(given: Any) -> Any:
    return (given,) if isinstance(given, int | float) else given


Schedule = Annotated[tuple[Value, ...], Field(min_length=1), BeforeValidator(_as_profile)]
"""One value, or several that are spread evenly over the run and joined by straight lines."""


def scheduled(profile: tuple[float, ...], run: Run) -> float:
    """The value of a schedule in this generation."""
    step, part = divmod(run.progress * (len(profile) - 1), 1)
    before, after = profile[int(step)], profile[min(int(step) + 1, len(profile) - 1)]
    return before + part * (after - before)
