"""Further measures, taken from a study's graphs once its runs are over."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from math import nan
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evobn import defaults
from evobn.components.recipes import recipe, score_of
from evobn.errors import EvobnError, raised
from evobn.graphs.distances import sid
from evobn.graphs.named import digraph, indexer, matrix_of
from evobn.results.result import Result
from evobn.studies.budgets import Budget
from evobn.studies.dispatch import Execution, dispatch
from evobn.studies.learners import takes
from evobn.studies.measures import DECIMALS, Measure
from evobn.studies.record import Record
from evobn.studies.runs import Terms, judged_scores, make_run
from evobn.studies.sources import frame_of

TIMEOUT = 3600.0
Timeout = Annotated[float, Field(gt=0, le=1e6)]
Readings = Iterator[tuple[int, float | str]]
"""A run's place in the plan, with its value or else why it has none."""


class OptimumSearch(Execution):
    """Where the optima are looked for, and for how long."""

    timeout: Timeout = TIMEOUT


def add_measures(
    record: Record, measures: Mapping[str, Measure], search: OptimumSearch
) -> list[str]:
    """Add measures to a record, and say what failed. A failure costs only its own value."""
    notices = []
    for name, measure in measures.items():
        if measure == "optimum_gap":
            readings = dict(_optimum_gaps(record, search))
        elif measure == "hypervolume":
            readings = dict(_hypervolumes(record))
        else:
            readings = dict(_applied(record, measure))
        values = (readings.get(place, nan) for place in range(len(record.plan)))
        record.measured[name] = [nan if isinstance(value, str) else value for value in values]
        subject = f"The measure {name!r} is missing"
        record.notices = [notice for notice in record.notices if not notice.startswith(subject)]
        if failures := [why for why in readings.values() if isinstance(why, str)]:
            notices.append(f"{subject} for {len(failures)} runs. {failures[0]}")
    record.notices += notices
    return notices


def auc(result: Result, truth: Any) -> float:
    """The chance that a true edge has a higher `joined` than a pair that is none. A tie is half."""
    from scipy.stats import mannwhitneyu  # slow to import

    joined, is_edge = _pairs(result, truth)
    edges, others = joined[is_edge], joined[~is_edge]
    if not (rivalries := len(edges) * len(others)):
        return nan
    return float(mannwhitneyu(edges, others, method="asymptotic").statistic / rivalries)


def brier(result: Result, truth: Any) -> float:
    """The mean squared error of `joined`, over all pairs of variables."""
    return float(np.square(np.subtract(*_pairs(result, truth))).mean())


AGAINST_TRUTH: dict[str, Callable[..., float]] = {"sid": sid, "auc": auc, "brier": brier}


def _pairs(result: Result, truth: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of variables: how likely it is to be joined, and whether it truly is."""
    names, index = result.sorted_names, indexer(result.sorted_names)
    joined, true = np.zeros((len(names),) * 2), matrix_of(truth.edges, names)
    for a, b, share in result.probabilities[["from", "to", "joined"]].to_numpy():
        joined[index(a), index(b)] = share
    pairs = np.triu_indices(len(names), 1)
    return np.maximum(joined, joined.T)[pairs], (true + true.T)[pairs] > 0


def _runs_by_sample(record: Record) -> dict[tuple[str, int], list[int]]:
    places = defaultdict(list)
    for place in record.finished():
        places[record.plan[place].data, record.plan[place].seed].append(place)
    return places


def _applied(record: Record, measure: Measure) -> Readings:
    function = AGAINST_TRUTH[measure] if isinstance(measure, str) else measure
    for (label, seed), places in _runs_by_sample(record).items():
        benchmark = record.data[label]
        if benchmark.truth is None and isinstance(measure, str):
            continue
        sample = benchmark.draw(seed) if benchmark.source else None
        for place in places:
            # Each call gets its own, since it may change them.
            truth = None if benchmark.truth is None else digraph(benchmark.names, benchmark.truth)
            try:
                options = {}
                if takes(function, "test"):
                    test = (sample or benchmark.draw(seed)).test
                    options["test"] = test and frame_of(test)
                value = function(record.result(place, sample), truth, **options)
                yield place, nan if value is None else float(value)
            except Exception as error:
                yield place, f"It raised {raised(error)}"


def _hypervolumes(record: Record) -> Readings:
    """The area that each run's graphs dominate, in the plane of the judge's score and of arcs.

    It reaches from the empty graph's score, and to one arc past the largest graph of the sample.
    """
    for (label, seed), places in _runs_by_sample(record).items():
        results = [record.result(place, None) for place in places]
        fronts = [[run.arcs, *run.tables.get("front", {}).get("arcs", ())] for run in results]
        graphs = list(chain(*fronts))
        try:
            empty, *scores = judged_scores(
                [[], *graphs], record.data[label].draw(seed), record.judge
            )
        except EvobnError as error:
            yield from dict.fromkeys(places, str(error)).items()
            continue
        for place, front in zip(places, fronts, strict=True):
            gains = np.zeros(max(map(len, graphs)) + 1)
            np.fmax.at(gains, list(map(len, front)), [scores.pop(0) - empty for _ in front])
            yield place, float(np.maximum.accumulate(gains).sum())


def _optimum_gaps(record: Record, search: OptimumSearch) -> Readings:
    """Find the judge's optimum once for each sample, under the knowledge that the runs had."""
    judge, exact = score_of(record.judge), recipe(defaults.EXACT_RECIPE)
    samples, runs = _runs_by_sample(record), record.finished()
    settings = {**record.knowledge, "score": judge, "threads": 1}
    terms = Terms(settings, Budget("seconds", search.timeout), judge)
    calls = [
        (make_run, record.data[label].at_hand(), exact, seed, terms) for label, seed in samples
    ]
    for (label, seed), optimum in zip(samples, dispatch(calls, search, 1), strict=True):
        for place in samples[label, seed]:
            match optimum or {"error": "Interrupted."}:
                case {"row": {"stopped": "the optimum is proven", "score": best}}:
                    yield place, round(best - runs[place]["row"]["score"], DECIMALS)
                case outcome:
                    why = outcome.get("error", f"It took over {search.timeout:g} s.")
                    yield place, f"No optimum was proven for {label!r}. {why}"
