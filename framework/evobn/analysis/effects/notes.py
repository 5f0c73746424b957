"""What else the user should know of an effect, in sentences."""

from collections.abc import Iterator
from shlex import join

import numpy as np

from evobn.analysis.effects.adjustments import SLIGHT, is_confounded, mistyped
from evobn.analysis.effects.contrast import LEAST_EVIDENCE, Contrast
from evobn.analysis.effects.ensemble import difference, interval
from evobn.analysis.effects.fit import Reading
from evobn.analysis.effects.problem import Problem
from evobn.data.dataset import Dataset
from evobn.errors import listed
from evobn.graphs.named import NamedArc
from evobn.graphs.weighted import FIRM


def why_no_effect(problem: Problem, reverse: float) -> str | None:
    """What rules an effect out, if anything does."""
    data, x, y = problem.data, problem.cause, problem.outcome
    cause, outcome = problem.names[x], problem.names[y]
    path = f"no directed path from {cause!r} to {outcome!r}, so there is no effect."
    if not problem.is_learnt:
        return None if problem.share_leading(x, y) else f"The graph has {path}"
    if y in problem.before:
        return f"Your knowledge, an experiment or time leaves {path}"
    is_set = [data.is_set.get(name, np.zeros(data.rows, bool)) for name in (cause, outcome)]
    if reverse > 1 - SLIGHT and data.row_weights @ np.not_equal(*is_set) >= LEAST_EVIDENCE:
        return f"The experiments put {outcome!r} first. That leaves {path}"
    return None


def on_order(problem: Problem, reverse: float, unsettled: list[NamedArc]) -> Iterator[str]:
    """The directions that are in doubt, and how to settle them."""
    x, y = pair = problem.present(problem.cause), problem.present(problem.outcome)
    if reverse:
        opening = "The order is in doubt"
        if reverse >= FIRM:
            opening = "The table firmly favours the other order"
        yield (
            f"{opening}: {reverse:.0%} of the graphs put {y!r} before {x!r}, and there the effect "
            f"is 0. If you know that {x!r} comes first, one tier settles it: learn with "
            f"tiers={[[x], [y]]!r} ({join(['--tier', str(x), '--tier', str(y)])})."
        )
    if others := [arc for arc in unsettled if arc != pair]:
        yield (
            "The effect depends on arcs that could point either way: "
            f"{listed(f'{a} -> {b}' for a, b in others)}. Their directions would settle it: "
            "give them with `required` (--require)."
        )


def on_question(
    problem: Problem, contrast: Contrast, given: set[int], chosen: set[int] | None
) -> Iterator[str]:
    """Where the user's choices, or their defaults, may not be what was meant."""
    x, names = problem.cause, problem.names
    yield from mistyped(problem)
    if contrast.passed_over:
        yield (
            f"The states of {names[x]!r} have no order, and the comparison leaves out "
            f"{listed(contrast.passed_over)}. Choose any two with `values` (--values)."
        )
    fixed = sorted(given.union(chosen or ()))
    if later := [v for v in fixed if v in problem.after or problem.share_leading(x, v) >= FIRM]:
        yield (
            f"{names[x]!r} may affect {listed(names[v] for v in later)}, which you hold fixed. "
            "So this need not be its total effect."
        )
    if chosen is not None and is_confounded(problem, set(fixed)):
        yield "By the graph, `adjust` leaves a back-door path open, so this may be confounded."


def on_failures(share: float) -> Iterator[str]:
    """Say so if a share of the graphs gave no estimate."""
    if share >= SLIGHT:
        yield f"In {share:.0%} of the graphs no adjustment is possible. They are left out."


def on_strays(data: Dataset, reading: Reading, level: float) -> str:
    """Name the rows that were left out, and give the effect with them."""
    named = [notice for notice in data.notices if "far from all others" in notice]
    low, high = interval([reading], level, difference)
    figures = f"{reading.estimate:,.5g} ({low:,.5g} to {high:,.5g})"
    return " ".join([*named, f"The estimate leaves out such strays. With them it is {figures}."])
