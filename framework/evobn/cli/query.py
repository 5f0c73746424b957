"""`evobn query`."""

from __future__ import annotations

from collections.abc import Iterator
from math import floor, log10
from typing import TYPE_CHECKING, Any

import click

import evobn
from evobn.cli.options import Command, defaulted, do_option, given_option, option, plugin_option
from evobn.cli.progress import doing, say
from evobn.cli.summary import shown
from evobn.cli.syntax import (
    Texts,
    assignments,
    evidence_in,
)
from evobn.cli.tables import table_options
from evobn.errors import DataError

if TYPE_CHECKING:
    from evobn.networks.queries.question import Question

BAR = 30
FEW_ROWS = 10
QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK")
@click.argument("variables", nargs=-1)
@given_option
@do_option
@option("--most-probable", "Show the states that are likeliest together.", is_flag=True)
@option("--information", "Rank the others by what they tell of each.", is_flag=True)
@defaulted("--seed", 0, "For an answer that is sampled.")
@option("--data", "Count matching rows here, not in the training file.", "FILE")
@table_options
@plugin_option
def query(
    source: str,
    variables: Texts,
    given: Texts,
    do: Texts,
    most_probable: bool,
    information: bool,
    seed: int,
    data: str | None,
    **options: Any,
) -> None:
    """Show the distribution of VARIABLES, or of all, under evidence or an intervention.

    NETWORK is a saved result, a BIF file or pgmpy's JSON.
    """
    from evobn.data.preparing.codes import encode
    from evobn.networks.queries.question import Question
    from evobn.results.loaders import open_network

    network, result = open_network(source)
    evidence, forced = assignments(given, network.names), assignments(do, network.names)
    unset = [name for name in network.names if str(name) not in evidence | forced]
    targets = list(dict.fromkeys(map(network.index, variables or unset)))
    if information and (most_probable or not variables):
        raise DataError("--information needs a target variable, and no --most-probable.")
    question = Question(network, evidence_in(evidence, network.variables), forced, seed)
    question.check_unobserved(targets)
    conditions = [f"{name} = {state}" for name, state in evidence.items()]
    conditions += [f"do({name} = {state})" for name, state in forced.items()]
    show = _explanation if most_probable else _rankings if information else _distributions
    doing("Working out the answer")
    lines = list(show(question, targets, ", ".join(conditions)))
    rows = encode(data, network.variables, allow_absent=True, **options) if data else None
    say(*lines)
    if evidence:
        say(_support(question, rows, result))
    if forced and result:
        say("--do reads the arcs as causes, which data alone does not prove.")
    say(*map(shown, question.cautions(targets)))


def _distributions(question: Question, targets: list[int], conditions: str) -> Iterator[str]:
    network = question.network
    for target, answer in zip(targets, question.marginals(targets), strict=True):
        title = f"P({network.names[target]}{conditions and f' | {conditions}'})"
        yield _block(title, _numbers(answer) if target in network.regressions else _bars(answer))


def _explanation(question: Question, targets: list[int], conditions: str) -> Iterator[str]:
    likeliest = question.explanation(targets)
    cells = {v: shown(x) if isinstance(x, str) else f"{x:.6g} (mean)" for v, x in likeliest.items()}
    text = _block(f"The most probable explanation{conditions and f' given {conditions}'}", cells)
    if any(isinstance(value, str) for value in likeliest.values()):
        text += f"These states together have the probability {_figure(likeliest.probability)}.\n"
    yield text


def _rankings(question: Question, targets: list[int], conditions: str) -> Iterator[str]:
    from evobn.graphs.separation import markov_blanket
    from evobn.networks.queries.information import ranking

    names = question.network.names
    for target in targets:
        cells = ranking(question, target)["bits"].map("{:.4f}".format).to_dict()
        for name in cells.keys() & {names[v] for v in markov_blanket(question.network.dag, target)}:
            cells[name] += "  in the Markov blanket"
        title = f"Bits of information on {names[target]}{conditions and f' given {conditions}'}"
        yield _block(title, cells)


def _block(title: str, cells: dict[Any, str]) -> str:
    """A title over two columns."""
    width = max((len(shown(label)) for label in cells), default=0)
    rows = (f"  {shown(label):<{width}}  {text}\n" for label, text in cells.items())
    return "".join([shown(title), "\n", *rows])


def _bars(answer: Any) -> dict[Any, str]:
    return {state: f"{_figure(p)}  {'#' * round(BAR * p)}".rstrip() for state, p in answer.items()}


def _numbers(answer: Any) -> dict[Any, str]:
    """A measurement's mean, standard deviation and quantiles, to a hundredth of its spread."""
    decimals = max(2 - floor(log10(answer.std() or 1e-4)), 0)
    figures = {"mean": answer.mean(), "std": answer.std()}
    figures |= {f"{100 * share:g}%": answer.ppf(share) for share in QUANTILES}
    width = max(len(f"{figure:.{decimals}f}") for figure in figures.values())
    return {label: f"{figure:{width}.{decimals}f}" for label, figure in figures.items()}


def _figure(probability: float) -> str:
    """Four decimals, but nothing possible is shown as 0."""
    return f"{probability:.0e}" if 0 < probability < 5e-5 else f"{probability:.4f}"


def _support(question: Question, table: evobn.Dataset | None, result: evobn.Result | None) -> str:
    """Say how many rows have the evidence, or why that is not known."""
    import numpy as np

    from evobn.networks.cells import weighted_sum
    from evobn.networks.queries.evidence import agrees

    rows = table or (result.training_data() if result else None)
    if rows is None:
        origin = result.origin if result else None
        why = f"{origin.path} has moved or changed" if origin else "no training file is on record"
        return f"The number of matching training rows is not available: {why}. Give --data FILE."
    network, seen = question.network, question.seen
    rows = rows.with_unit(rows.unit) if rows.unit and not table else rows
    codes = [network.codes_of(variable, np.array(value)) for variable, value in seen.items()]
    matches = np.equal(rows.codes[list(seen)].T, codes).all(axis=1)
    for variable, soft in question.soft.items():
        matches &= agrees(rows.column(variable), soft)
    how = ", taking each number by its bin" if seen.keys() & network.regressions.keys() else ""
    count, total = weighted_sum(matches, rows), rows.sample_size
    if rows.sampling_weights:
        count, total = matches.sum(), rows.rows
    kind = "rows" if table else "training rows"
    thin = " So few that the answer rests on the network's structure." if count < FEW_ROWS else ""
    return f"{count:,.0f} of {total:,.0f} {kind} match the evidence{how}.{thin}"
