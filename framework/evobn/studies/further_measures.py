"""Further measures, taken from a study's graphs once its runs are over."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import chain
from math import nan
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evobn import defaults
from evobn.components.recipes import recipe, score_of
from evobn.errors import EvobnError, raised
from evobn.graphs.dag import Dag
from evobn.graphs.distances import sid
from evobn.graphs.named import dag_of, digraph, indexer
from evobn.results.result import Result
from evobn.studies.budgets import Budget
from evobn.studies.dispatch import Execution, dispatch
from evobn.studies.learners import taken_by
from evobn.studies.measures import Measure
from evobn.studies.record import Record
from evobn.studies.runs import Terms, judge_of, recipe_run, scores
from evobn.studies.significance import DECIMALS
from evobn.studies.sources import frame_of

TIMEOUT = 3600.0
Timeout = Annotated[float, Field(gt=0, le=1e6)]
Values = tuple[list[float], list[str]]
"""One for each run, and why any is missing."""


class Measuring(Execution):
    """Where the optima are looked for, and for how long."""

    timeout: Timeout = TIMEOUT


def take(record: Record, measures: Mapping[str, Measure], options: Measuring) -> list[str]:
    """Add measures to a record, and say what failed. A failure costs only its own value."""
    notices = []
    for name, measure in measures.items():
        if measure == "optimum_gap":
            values, failures = _optimum_gaps(record, options)
        elif measure == "hypervolume":
            values, failures = _hypervolumes(record)
        elif isinstance(measure, str):
            values, failures = _applied(record, partial(_against_truth, BY_TRUTH[measure]))
        else:
            values, failures = _applied(record, measure)
        record.measured[name] = values
        subject = f"The measure {name!r} is missing"
        record.notices = [notice for notice in record.notices if not notice.startswith(subject)]
        if failures:
            notices.append(f"{subject} for {len(failures)} runs. {failures[0]}")
    record.notices += notices
    return notices


def auc(result: Result, truth: Any) -> float:
    """The chance that a true edge has a higher `joined` than a pair that is none. A tie is half."""
    from scipy.stats import mannwhitneyu  # slow to import

    joined, is_edge = _pairs(result, truth)
    if not (rivalries := is_edge.sum() * (~is_edge).sum()):
        return nan
    return float(
        mannwhitneyu(joined[is_edge], joined[~is_edge], method="asymptotic")[0] / rivalries
    )


def brier(result: Result, truth: Any) -> float:
    """The mean squared error of `joined`, over all pairs of variables."""
    return float(np.square(np.subtract(*_pairs(result, truth))).mean())


BY_TRUTH: dict[str, Callable[[Result, Any], float]] = {"sid": sid, "auc": auc, "brier": brier}


def _against_truth(measure: Callable[..., float], result: Result, truth: Any) -> float:
    return nan if truth is None else measure(result, truth)


def _pairs(result: Result, truth: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of variables: how likely it is to be joined, and whether it truly is."""
    index, size = indexer([variable.name for variable in result.variables]), len(result.variables)
    joined, is_edge = np.zeros((size, size)), np.zeros((size, size), bool)
    for a, b, share in result.probabilities[["from", "to", "joined"]].to_numpy():
        joined[index(a), index(b)] = share
    for a, b in truth.edges:
        is_edge[index(a), index(b)] = True
    pairs = np.triu_indices(size, 1)
    return np.maximum(joined, joined.T)[pairs], (is_edge | is_edge.T)[pairs]


def _hypervolumes(record: Record) -> Values:
    """The area that each run's graphs dominate, in the plane of the judge's score and of arcs.

    It reaches from the empty graph's score, and to one arc past the largest graph of the sample.
    """
    values, failures = [nan] * len(record.plan), []
    for (label, seed), places in _by_sample(record).items():
        try:
            sample = record.data[label].draw(seed)
            table, judge = sample.train.sorted(), judge_of(sample, record.judge)
            fronts = [_front(record.result(place, None), table.names) for place in places]
            graphs = [dag_of([], table.names), *chain(*fronts)]
            judged = dict(zip(graphs, scores(graphs, table, judge), strict=True))
        except EvobnError as error:
            failures += [str(error)] * len(places)
            continue
        for place, front in zip(places, fronts, strict=True):
            gains = np.zeros(max(len(dag.arcs) for dag in graphs) + 1)
            for dag in front:
                np.fmax.at(gains, len(dag.arcs), judged[dag] - judged[graphs[0]])
            values[place] = float(np.maximum.accumulate(gains).sum())
    return values, failures


def _front(result: Result, names: Sequence[Hashable]) -> list[Dag]:
    """The run's graph, and those in the column `arcs` of its table `front`."""
    others = result.tables.get("front", {}).get("arcs", ())
    return [dag_of(arcs, names) for arcs in (result.arcs, *others)]


def _by_sample(record: Record) -> dict[tuple[str, int], list[int]]:
    places = defaultdict(list)
    for place in record.finished():
        places[record.plan[place].data, record.plan[place].seed].append(place)
    return places


def _applied(record: Record, function: Callable[..., Any]) -> Values:
    values, failures = [nan] * len(record.plan), []
    for (label, seed), places in _by_sample(record).items():
        data = record.data[label]
        sample = data.draw(seed) if data.source else None
        for place in places:
            # Each call gets its own, since it may change them.
            truth = None if data.truth is None else digraph(data.names, data.truth)
            try:
                options = taken_by(function, test=None)
                if options and (test := (sample or data.draw(seed)).test):
                    options["test"] = frame_of(test)
                value = function(record.result(place, sample), truth, **options)
                values[place] = nan if value is None else float(value)
            except Exception as error:
                failures.append(f"It raised {raised(error)}")
    return values, failures


def _optimum_gaps(record: Record, options: Measuring) -> Values:
    """Find the judge's optimum once for each sample, under the knowledge that the runs had."""
    judge, exact, samples = (
        score_of(record.judge),
        recipe(defaults.EXACT_RECIPE),
        _by_sample(record),
    )
    timeout = options.timeout
    terms = Terms({**record.knowledge, "score": judge, "threads": 1}, Budget("seconds", timeout))
    calls = [
        (recipe_run, record.data[label].at_hand(), exact, seed, terms, judge)
        for label, seed in samples
    ]
    values, failures = [nan] * len(record.plan), []
    finished = record.finished()
    for ((label, _), places), found in zip(
        samples.items(), dispatch(calls, options, 1), strict=True
    ):
        if found and "row" in found and found["row"]["stopped"] == "the optimum is proven":
            for place in places:
                values[place] = round(
                    found["row"]["score"] - finished[place]["row"]["score"], DECIMALS
                )
        else:
            why = found.get("error", f"It took over {timeout:g} s.") if found else "Interrupted."
            failures += [f"No optimum was proven for {label!r}. {why}"] * len(places)
    return values, failures
