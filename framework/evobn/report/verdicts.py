"""What tests of independence said, for a recipe that decides by them."""

import pandas as pd

from evobn.findings import Findings

STATEMENT = ["x", "y", "given", "degrees_of_freedom", "p_value", "informative"]
CONFLICT = ["kind", "left_out", "reason"]


def decides_by_tests(result: Findings) -> bool:
    """Whether the graph came from tests, so that no score was searched."""
    return "statements" in result.tables and set(STATEMENT) <= set(result.tables["statements"])


def threshold(result: Findings) -> str:
    """The significance level, from the recipe's test or the fitness that holds it."""
    fitness = result.recipe.get("fitness")
    match fitness.get("test", fitness) if isinstance(fitness, dict) else None:
        case {"alpha": float(alpha)}:
            return f"A test finds a dependence if p < {alpha:g}."
    return ""


def separations(result: Findings) -> list[tuple[int, int, str, str]]:
    """Each pair without an arc, what its test was given, and the verdict; most dependent first."""
    places = {variable.name: place for place, variable in enumerate(result.variables)}
    joined = {*result.arcs, *((b, a) for a, b in result.arcs)}
    return [
        (places[x], places[y], given, _verdict(*figures))
        for x, y, given, *figures in _rows(result, "statements", STATEMENT)
        if (x, y) not in joined and x in places and y in places
    ]


def conflicts(result: Findings) -> list[tuple]:
    """What the tests support and the graph lacks: its kind, itself, and the reason."""
    return _rows(result, "conflicts", CONFLICT)


def _rows(result: Findings, name: str, columns: list[str]) -> list[tuple]:
    table = result.tables.get(name, pd.DataFrame())
    if not set(columns) <= set(table):  # a plugin's own table may have the same name
        return []
    return list(zip(*(table[column].tolist() for column in columns), strict=True))


def _verdict(degrees: int, p_value: float | None, is_informative: bool) -> str:
    if not degrees:
        return "they never both vary"
    if not is_informative or p_value is None:
        return "too few rows to tell"
    return f"p = {p_value:.2g}"
