"""Linear Gaussian networks in the JSON that pgmpy reads and writes."""

import json
from collections.abc import Hashable, Mapping

from evobn.data.spelling import printable
from evobn.errors import FileError
from evobn.formats.names import names_for

Lines = Mapping[Hashable, tuple[float, Mapping[Hashable, float], float]]
"""For each variable: its intercept, its slope on each parent, and its noise's deviation."""

INTERCEPT = "(Intercept)"


def linear_json(lines: Lines) -> str:
    """The text of a file."""
    names = names_for(
        "the JSON file", lines, lambda n: printable(n).replace(INTERCEPT, "Intercept")
    )
    models = {
        names[child]: {
            "coefficients": {INTERCEPT: [intercept]} | {names[p]: [b] for p, b in slopes.items()},
            "variance": [std * std],
            "parents": [names[parent] for parent in slopes],
        }
        for child, (intercept, slopes, std) in lines.items()
    }
    arcs = [[parent, child] for child, model in models.items() for parent in model["parents"]]
    return json.dumps({"nodes": list(models), "arcs": arcs, "cpds": models}, indent=1) + "\n"


def parse_linear_json(text: str, where: str) -> Lines:
    """The lines that a file holds."""
    try:
        document, lines = json.loads(text), {}
        for name in document["nodes"]:
            model = document["cpds"][name]
            numbers = {key: float(number) for key, (number,) in model["coefficients"].items()}
            slopes = {parent: numbers[parent] for parent in model["parents"]}
            lines[name] = numbers[INTERCEPT], slopes, max(float(model["variance"][0]), 0) ** 0.5
        if not lines:
            raise ValueError("it has no nodes")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise FileError(f"{where} is no linear Gaussian network in pgmpy's JSON: {cause}") from None
    return lines
