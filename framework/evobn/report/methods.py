"""How a result was made: a paragraph for a paper, and the command, call and recipe to repeat it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from evobn.data.preparing.design import ROLES
from evobn.drawing.markup import Html, tag
from evobn.findings import CUT_SHORT, Findings
from evobn.graphs.weighted import FIRM
from evobn.models.descriptions import in_words
from evobn.report.verdicts import decides_by_tests

NOT_IN_THE_CALL = ("threads", "cache_megabytes", "checkpoint")
"""Settings that never change the result."""


def methods(result: Findings) -> str:
    """A paragraph for a methods section. An older result has only its parts' names."""
    return " ".join([*_table(result), *_search(result), *_probabilities(result)])


def _table(result: Findings) -> Iterator[str]:
    program = f"evobn {result.methods.get('version', '')}".strip()
    uncounted = "local scores" if result.methods else "a table"  # format 1 did not count rows
    source = uncounted if result.rows is None else _count(result.rows, "row")
    verb = "was given, and fitted to" if result.is_given else "was learnt from"
    size = _count(len(result.variables) - len(result.lagged), "variable")
    yield f"A Bayesian network of {size} {verb} {source} with {program}."
    for name, role in result.left_out.items():
        if role in (*ROLES.values(), "the rows' weights"):
            yield f"The column {name} gave {role}."
        if role == ROLES["unit"]:
            yield "Evidence was counted by the unit, and any levels of units were taken out."
    if result.lagged and (timing := result.timing):
        yield f"Each series could also follow the past {_count(timing.lags, 'step')}."
        if moving := len(timing.moving.keys() - result.lagged):
            yield f"A trend or a season was first taken out of {moving:,} of the series."
    if result.targets:
        yield f"In some rows, experiments set {in_words(result.targets)}."
    if hidden := [variable.name for variable in result.variables if variable.kind == "hidden"]:
        yield f"The table had no column for {in_words(hidden)}."
    if result.holes:
        yield f"The table had {_count(result.holes, 'missing cell')}."
    if "completion" in result.methods:
        yield f"Unobserved values were dealt with by {result.methods['completion']}."


def _search(result: Findings) -> Iterator[str]:
    settings, words = result.settings, result.methods
    counts = {"required": "required arc", "forbidden": "forbidden arc", "tiers": "tier"}
    counts["forbid_within"] = "arc-free group"
    known = [_count(len(settings[key]), noun) for key, noun in counts.items() if settings.get(key)]
    if (most := settings.get("max_parents")) is not None:
        known.append(f"at most {_count(most, 'parent')} for a variable")
    if result.is_given and known:
        yield f"Its directions and probabilities were constrained by {in_words(known)}."
    if not result.is_given:
        recipe = words.get("recipe", result.recipe.get("name"))
        yield f"The search used the seed {settings.get('seed')} and the recipe {recipe}."
        yield f"It was constrained by {in_words(known)}." if known else "No knowledge was imposed."
    if decides_by_tests(result) or result.other_fitness:
        yield f"The search was guided by {words.get('fitness', result.fitness_name)}."
    if limit := settings.get("time_limit"):
        whose = "Each resample" if "replicates" in settings else "The run"
        yield f"{whose} had a time limit of {limit:g} s."
    if result.stopped.startswith(CUT_SHORT):
        yield f"The search was cut short ({result.stopped})."
    yield f"The score was {words.get('score', result.score_title)}."
    yield f"The graph has {_count(len(result.arcs), 'arc')}, and scores {result.score:,.2f}."


def _probabilities(result: Findings) -> Iterator[str]:
    settings = result.settings
    if not result.sureness:
        return
    if "replicates" in settings:
        drawn = "with" if settings.get("with_replacement") else "without"
        yield (
            f"It is the consensus, at a strength of {settings.get('threshold')}, of the graphs "
            f"learnt from {settings['replicates']} resamples, drawn {drawn} replacement."
        )
    match result.tables.get("chains", pd.DataFrame()).to_dict("records"):
        case [{"samples": int(samples), "temperature": float(temperature)}]:
            yield (
                f"Markov chains sampled {samples:,} graphs in proportion to exp(score / T), at "
                f"the temperature T = {temperature:.3g}."
            )
    yield (
        f"A direction was taken as firm if at least {FIRM:.0%} of the graphs compelled it, "
        f"which held for {_count(len(result.firm), 'arc')}."
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def how_to_repeat(result: Findings) -> list[Html]:
    """In a shell, if one made the result, and in Python."""
    parts = []
    if result.command:
        parts += [tag("p", "In a shell:"), tag("pre", result.command)]
    if result.is_given:
        options = {"score": result.recipe.get("fitness"), **result.settings}
        call = _call("assess", result, options, "graph, {}")
        parts += [tag("p", "In Python, with the arcs above as the graph:"), tag("pre", call)]
    else:
        function = "bootstrap" if "replicates" in result.settings else "learn"
        parts += [
            tag("p", "In Python, with the recipe below saved as recipe.toml:"),
            tag("pre", _call(function, result, result.settings, "{}, 'recipe.toml'")),
            tag("pre", tomli_w.dumps(result.recipe), id="recipe", class_="scroll", tabindex=0),
        ]
    if not result.origin:
        unknown = (
            "The table was not read from a file, so only some of its options are on record. Add "
            "any others that the run had, such as targets, discrete, cuts or weights."
        )
        parts.insert(0, tag("p", unknown))
    if result.settings.get("time_limit"):
        parts.append(tag("p", "A run with a time limit may find another graph another time."))
    return parts


def _call(function: str, result: Findings, options: dict[str, Any], form: str) -> str:
    """A call whose first arguments are `form`, with the table in place of its `{}`."""
    origin = result.origin
    arguments = [form.format(repr(Path(origin.path).name) if origin else "data")]
    for key, value in (options | (origin.options if origin else _evident(result))).items():
        if key not in NOT_IN_THE_CALL and value not in (None, []):
            arguments.append(f"{key}={value!r}")
    return f"evobn.{function}({', '.join(arguments)})"


def _evident(result: Findings) -> dict[str, Any]:
    """The table options that show in the result itself."""
    columns = {why: name for name, why in result.left_out.items()}
    hidden = {v.name: len(v.states) for v in result.variables if v.kind == "hidden"}
    return {
        **{option: columns.get(role) for option, role in ROLES.items()},
        "lags": result.timing and result.timing.lags,
        "drop": [name for name, why in result.left_out.items() if why == "dropped"],
        "hidden": hidden or None,
    }
