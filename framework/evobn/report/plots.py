"""Plots of a search and of a graph. Each returns a Matplotlib figure, which a notebook shows."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evobn.data.spelling import printable
from evobn.drawing.looks import PLAIN, Look, looks_of
from evobn.drawing.picture import ShownFigure, draw
from evobn.errors import EvobnError, unknown
from evobn.findings import Findings
from evobn.graphs.dag import Arc
from evobn.graphs.distances import aligned, equivalence_class
from evobn.graphs.named import indexer

MEASURES = ("generation", "evaluations", "seconds")
RIGHT = Look("As in the truth", PLAIN.colour)
EQUIVALENT = Look("Turned, where the data cannot tell", "#2a9d8f")
REVERSED = Look("Reversed, or left open", "#d0801a", "dashdot")
ADDED = Look("Added", "#d62839", "dashed")
MISSED = Look("Missed", "#3a7bd5", "dotted")


def plot_convergence(
    results: Findings | Iterable[Findings] | Mapping[str, Findings],
    by: str = "generation",
    ax: Axes | None = None,
) -> Figure:
    """Plot the best score `by` generation, evaluations or seconds. A dict names the lines.

    Args:
        results: A result, a list of them, or a dict from labels to results.
        by: The horizontal axis: `generation`, `evaluations` or `seconds`.
    """
    if by not in MEASURES:
        raise EvobnError(unknown("measure", by, MEASURES))
    labelled = _labelled(results)
    axes = ax or ShownFigure((7, 4), layout="constrained").add_subplot()
    lines = []
    for label, result in labelled:
        if not getattr(result, "generations", None):
            raise EvobnError(f"{label!r} is not the result of a search, so it has no history.")
        style: dict[str, Any] = {"drawstyle": "steps-post", "marker": "o", "markevery": [-1]}
        # Each round of a completion scores other data, so each has a line of its own.
        for _, history in result.history.groupby("round", dropna=False):
            (line,) = axes.plot(history[by], history["best"], **style)
            style["color"] = line.get_color()
        lines.append(line)
    axes.set(xlabel=by, ylabel="best score so far")
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=by != "seconds"))
    axes.yaxis.set_major_formatter("{x:,.12g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    legend = axes.legend(lines, [printable(label) for label, _ in labelled], frameon=False)
    for text in legend.get_texts():
        text.set(parse_math=False, usetex=False)
    figure: Any = axes.figure
    return figure


def _labelled(results: Any) -> list[tuple[str, Findings]]:
    if isinstance(results, Mapping):
        return list(results.items())
    several = list(results) if isinstance(results, Iterable) else [results]
    names = [getattr(result, "recipe", {}).get("name", repr(result)[:60]) for result in several]
    return [
        (name if names.count(name) == 1 else f"{name}, seed {result.settings.get('seed')}", result)
        for name, result in zip(names, several, strict=True)
    ]


def plot_graph(graph: Any, truth: Any = None, ax: Axes | None = None) -> Figure:
    """Draw a result, a network, a networkx graph or a list of arcs, alone or against its truth."""
    return draw(*(looks_of(graph) if truth is None else _against(graph, truth)), ax)


def _against(graph: Any, truth: Any) -> tuple[list[Hashable], dict[Arc, Look]]:
    """Every arc of either graph, in the look of its verdict. The legend counts each verdict."""
    names, learnt, true = aligned(graph, truth)
    index = indexer(names)
    learnt_arcs, true_arcs, true_class = set(learnt), set(true), equivalence_class(true, names)
    verdicts: dict[Arc, Look] = {}
    for a, b in (*learnt, *true):
        both = {(a, b), (b, a)}
        if not both & learnt_arcs:
            verdict = MISSED
        elif not both & true_arcs:
            verdict = ADDED
        elif both & learnt_arcs == both & true_arcs:
            verdict = RIGHT
        else:
            verdict = EQUIVALENT if both <= true_class else REVERSED
        if (index(b), index(a)) not in verdicts:
            verdicts[index(a), index(b)] = verdict
    counted = {
        look: look._replace(meaning=f"{look.meaning}: {count}")
        for look, count in Counter(verdicts.values()).items()
    }
    return names, {arc: counted[look] for arc, look in verdicts.items()}
