"""A predictor for people: in words, and as a table of coefficients."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from evobn.data.variable import Variable
from evobn.models.scales import NormalScores, Scale
from evobn.models.terms import Basis, Equals, Line, Predictor, Spline, States, Term


def effects_in_words(predictor: Predictor, variables: Sequence[Variable]) -> str:
    """Such as ` on a line in age and the states of sex`, or nothing without parents.

    Args:
        predictor: A `Predictor`.
    """
    alone = Counter(
        term[0].parents
        for term in predictor.terms
        if len(term) == 1 and not isinstance(term[0], Equals)
    )
    phrases = dict.fromkeys(
        _phrase(term, variables, alone[term[0].parents] > 1) for term in predictor.terms
    )
    return f" on {in_words(phrases)}" if phrases else ""


def labelled_coefficients(predictor: Predictor, variables: Sequence[Variable]) -> pd.DataFrame:
    """A row for the intercept and for each column of each term, and a column for each output."""
    rows = {"(intercept)": np.array(predictor.intercepts)}
    splines = {
        basis.parents: basis
        for basis, *others in predictor.terms
        if isinstance(basis, Spline) and not others
    }
    for term, block in zip(predictor.terms, predictor.blocks, strict=True):
        if len(term) == 1 and isinstance(line := term[0], Line):
            first = np.array([-line.centre])
            if spline := splines.get(line.parents):  # a curve's lines count towards its heights
                first, later = np.split(line.columns({line.parent: _places(spline)})[0], [1])
            rows["(intercept)"] = rows["(intercept)"] + block[:, 0] * first
            term, block = ((spline,), block * (later - first)) if spline else (term, block)
        labels = product(*(_labels(basis, variables, len(term) > 1) for basis in term))
        for label, row in zip(map(" × ".join, labels), block.T, strict=True):
            rows[label] = rows.get(label, 0) + row
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("term")


def on_scale(scale: Scale, name: object) -> str:
    """Such as `log(dose + 2)`.

    Args:
        scale: A `Scale`.
    """
    if isinstance(scale, NormalScores):
        return f"the normal score of {name}"
    is_rounding_error = scale.span and abs(scale.shift) < 1e-12 * scale.span[1]
    shifted = _plus(name, 0 if is_rounding_error else scale.shift)
    known = {1: str(name), 0.5: f"2√({shifted})", 0: f"log({shifted})"}
    return known.get(scale.power, f"({shifted})^{scale.power:g} / {scale.power:g}")


def in_words(items: Iterable[object]) -> str:
    """Such as `a, b and c`.

    Args:
        items: The things to list.
    """
    phrases = list(map(str, items))
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _phrase(term: Term, variables: Sequence[Variable], has_others: bool) -> str:
    names = [str(variables[v].name) for basis in term for v in basis.parents]
    if len(names) > 1:
        return f"the interaction of {' with '.join(names)}"
    is_number = variables[term[0].parents[0]].kind == "measurement"
    match term[0]:
        case Line() as line if not has_others:
            return f"a line in {next(_labels(line, variables, False))}"
        case Line() | Spline() if is_number:
            return f"a curve in {names[0]}"
        case Equals(value=value):
            return f"whether {names[0]} is {value:g}"
    return f"the states of {names[0]}"


def _labels(basis: Basis, variables: Sequence[Variable], is_centred: bool) -> Iterator[str]:
    """A name for each of its columns."""
    first = variables[basis.parents[0]]
    if isinstance(basis, Line):
        is_number = first.kind == "measurement"
        text = on_scale(basis.scale, first.name) if is_number else f"the rank of {first.name}"
        yield f"({_plus(text, -basis.centre)})" if is_centred and basis.centre else text
    elif isinstance(basis, Spline):
        start, *ends = _rounded(_places(basis))
        yield from (f"{first.name} from {start} to {end}" for end in ends)
    elif isinstance(basis, States):
        members = [variables[parent] for parent in basis.parents]
        pairs = ([f"{v.name} = {state}" for state in v.states] for v in members)
        yield from map(", ".join, list(product(*pairs))[1:])
    else:
        yield f"{first.name} = {basis.value:g}"


def _places(spline: Spline) -> np.ndarray:
    return spline.line.scale.inverse(np.array(spline.knots) + spline.line.centre)


def _rounded(places: np.ndarray) -> list[str]:
    """Rising numbers, each to three digits of its distance from the one before, or the next."""
    gaps = np.diff(places)
    digits = 2 - np.floor(np.log10([gaps[0], *gaps])).astype(int)
    return [f"{place:z.15g}" for place in map(round, places.tolist(), digits.tolist())]


def _plus(text: object, number: float) -> str:
    return f"{text} {'−' if number < 0 else '+'} {abs(number):.6g}" if number else str(text)
