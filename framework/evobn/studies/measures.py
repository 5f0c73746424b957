"""The names of a study's measures, and which way each is better."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from evobn.errors import RecipeError, unknown
from evobn.extras import optional

KEYS = ["data", "recipe", "seed"]
SHARES = ["precision", "recall", "f1", "direction_precision", "direction_recall", "direction_f1"]
QUALITY = ["score", "gap", "held_out", "skeleton_errors", "cpdag_errors", *SHARES, "arcs"]
WORK = ["seconds", "generations", "evaluations", "families"]
MEASURES = [*QUALITY, *WORK, "budget_used"]
"""Every study has these."""
ON_REQUEST = ["sid", "optimum_gap", "auc", "brier", "hypervolume"]
COUNTS = ["skeleton_errors", "cpdag_errors", "arcs", "generations", "evaluations", "families"]
HIGHER_IS_BETTER = {"score", "held_out", "auc", "hypervolume", *SHARES}

DECIMALS = 6
"""Equivalent graphs differ in score by rounding alone, which must count as a tie."""
UNDONE = "The study was interrupted."
"""The error of a run that was never made."""

Measure = Callable[..., Any] | str
"""The user's function of a result and the truth, or one of `ON_REQUEST`."""


def requested(measures: Any, taken: Collection[str] = ()) -> dict[str, Measure]:
    """Check further measures, and name them: a list of names and functions, or a mapping."""
    if not isinstance(measures, Mapping):
        is_list = isinstance(measures, Iterable) and not isinstance(measures, str)
        members = measures if is_list else [measures]
        named = [(getattr(m, "__name__", m), m) for m in members if m is not None]
        if any(name == "<lambda>" or not isinstance(name, str) for name, _ in named):
            raise RecipeError('Give each measure a name, as in measures={"size": function}.')
        measures = {name: measure for name, measure in named if measure not in MEASURES}
    reserved = {*KEYS, *MEASURES, "stopped", "unlike", "error", "runs", "judge", "budget", *taken}
    for name, measure in measures.items():
        if measure in MEASURES:
            raise RecipeError(f"Every study has the measure {measure!r}, under that name.")
        if not callable(measure):
            check_measure(measure, [*MEASURES, *ON_REQUEST])
        if name in reserved or not isinstance(name, str):
            raise RecipeError(f"A measure cannot be named {name!r}. Choose another name.")
        if measure == "sid":
            optional("gadjid", "The measure 'sid'")
    return dict(measures)


def check_measure(name: object, known: Collection[str]) -> None:
    """Refuse a name that is not among the measures at hand."""
    if name in known:
        return
    if name in ON_REQUEST:
        raise RecipeError(f"The study has no {name!r} until `measures` or --measure adds it.")
    if str(name).lower() == "shd":  # whose nearest name is that of another distance
        raise RecipeError("The structural Hamming distance is the measure 'cpdag_errors'.")
    raise RecipeError(unknown("measure", name, known))


def prefers_higher(measure: str, higher_is_better: bool | None) -> bool:
    """Unless the user says otherwise, a measure that evobn does not know is taken as a loss."""
    return measure in HIGHER_IS_BETTER if higher_is_better is None else higher_is_better


def decimals_of(measure: str) -> int:
    """How many decimals show the mean of a measure."""
    if measure in ("score", "gap", "optimum_gap", "sid", "hypervolume") or measure in COUNTS:
        return 0 if measure in WORK else 1
    return {"held_out": 4, "brier": 4, "seconds": 2}.get(measure, 3)
