"""Scores with no search: of a given graph, of its arcs, and of every parent set."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from math import inf
from typing import Any

import pandas as pd

from evobn.components.recipes import Recipe, score_of
from evobn.components.scores import DecomposableScore
from evobn.components.stop_rules import Stop
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare, prepare_for
from evobn.data.timing import meant_by
from evobn.engine.evolution import evolve, learn, table_and_score
from evobn.engine.posterior import Sampler
from evobn.engine.settings import KNOWLEDGE, Settings
from evobn.errors import DataError, listed, notify
from evobn.given_graphs import fit
from evobn.graphs.constraints import Constraints
from evobn.graphs.equivalence import cpdag
from evobn.graphs.named import NamedArc, dag_of, named_arcs, with_nodes
from evobn.results.result import Result
from evobn.scoring.enumeration import enumerate_sets
from evobn.scoring.graphs import score_graph, weigh_arcs
from evobn.scoring.leans import leans
from evobn.scoring.local_scores import LocalScores

AnyScore = DecomposableScore | str | None
FROZEN_PARENTS = 3


def score(graph: Any, data: Any, score: AnyScore = None, **table_options: Any) -> float:
    """Score a graph on a table, in natural logs. Columns that it does not mention are isolated.

    With holes, only the observed cells are evidence.
    """
    data, score = table_and_score(data, score)
    graph, nodes = with_nodes(graph)
    chosen, table = score_of(score), prepare_for(nodes, data, table_options).sorted()
    return score_graph(graph, table, chosen.for_data(table))


def arc_worth(graph: Any, data: Any, score: AnyScore = None, **table_options: Any) -> pd.DataFrame:
    """The score lost by removing each arc, largest first. Below zero, it is better removed."""
    graph, nodes = with_nodes(graph)
    chosen, table = score_of(score), prepare_for(nodes, data, table_options)
    return weigh_arcs(graph, table, chosen.for_data(table))


def local_scores(
    data: Any,
    score: AnyScore = None,
    max_parents: int = FROZEN_PARENTS,
    prune: bool = True,
    **options: Any,
) -> LocalScores:
    """Score every parent set of a table that the knowledge allows.

    Args:
        prune: Leave out the sets that a subset scores as well as. No best graph has one.
    """
    evolution = evolve(data, Recipe(), score=score, max_parents=max_parents, **options)
    run, source = evolution.run, evolution.search.problem.observed.source
    refuse_holes(source)
    entries = enumerate_sets(run.families, run.constraints, run.counter, prune)
    inputs = source.origin[:1] if source.origin else ()
    return LocalScores(source.names, entries.part(entries.scores > -inf), inputs)


def refuse_holes(table: Dataset) -> None:
    """Local scores stand for a whole table."""
    if table.has_holes.any():
        raise DataError(
            "With holes, no score is a sum over families. Fill them, or make missing a state."
        )


def assess(
    graph: Any, data: Any, score: AnyScore = None, *, linear: bool = False, **options: Any
) -> Result:
    """Score, weigh and fit a graph as it is, so that it saves and reports like a learnt one.

    Args:
        linear: Keep every regression a plain line with normal noise, as in `fit`.
        options: The table options, and knowledge as `learn` takes it, such as `tiers`. A result
            brings its own. What the graph contradicts is set aside, with a notice.
    """
    told = knowledge_of(graph) | {key: options.pop(key) for key in KNOWLEDGE if key in options}
    table = prepare(data, **options)
    dag = dag_of(graph, table.names)
    arcs = named_arcs(dag.arcs, table.names)
    knowledge, set_aside = _obeyed(Settings(**told), arcs, table.names)
    # As a run that can change nothing, it meets holes in the table just as `learn` does.
    idle = Recipe(name="given", population=1, start=[], stop=Stop(generations=0))
    fixed: dict[str, Any] = knowledge | {"required": arcs}
    result = learn(table, idle, score=score, **fixed)
    known = Constraints.from_knowledge(table.names, table.cardinalities, **knowledge)
    directions = cpdag(dag, known.for_design(table)).arcs
    result.cpdag_arcs = named_arcs(directions, table.names)
    assert isinstance(result.sample_graphs, Sampler)
    free = result.sample_graphs.settings.replace(required=knowledge["required"])
    result.sample_graphs = replace(result.sample_graphs, settings=free, was_searched=False)
    if "leans" in result.tables:  # in the run, every arc was required
        favoured = leans(dag, directions, table, score_of(score).for_data(table), None)
        result.tables = {**result.tables, "leans": favoured}
    if linear:
        result.fit_network = partial(fit, result.arcs, table, linear=True)
        result.modelling = result.modelling.plain()
    if set_aside:
        why = "The graph contradicts some of your knowledge, or the table lacks its columns."
        result.notices.append(f"{why} This is set aside: {listed(set_aside, quote=str)}.")
        notify(result.notices[-1])
    recorded = Settings(**knowledge).describe().items()
    result.settings = {key: value for key, value in recorded if key in KNOWLEDGE and value != []}
    result.stopped = "the graph was given"
    return result


def knowledge_of(graph: Any) -> dict[str, Any]:
    """The knowledge that a result was made with. Any other graph has none."""
    settings = graph.settings if isinstance(graph, Result) else {}
    return {key: settings[key] for key in KNOWLEDGE if key in settings}


def _obeyed(
    told: Settings, arcs: list[NamedArc], names: Sequence[Hashable]
) -> tuple[dict[str, Any], list[str]]:
    """The knowledge that holds of a graph on these variables, and the rest in words."""
    graph, columns = {(str(a), str(b)) for a, b in arcs}, set(map(str, names))
    set_aside = []

    def meant(*group: Hashable) -> list[str]:
        return [str(n) for name in group for n in meant_by(name, names) if str(n) in columns]

    def apart(parents: list[str], children: list[str]) -> bool:
        return bool(parents) and graph.isdisjoint(product(parents, children))

    def kept(holds: Any, what: str) -> bool:
        set_aside.extend([] if holds else [what])
        return bool(holds)

    required = [
        (a, b)
        for a, b in told.required
        if kept(
            (meant_arcs := set(product(meant(a), meant(b)[:1]))) and meant_arcs <= graph,
            f"the required arc {a!r} -> {b!r}",
        )
    ]
    forbidden = [
        (a, b)
        for a, b in told.forbidden
        if kept(meant(b) and apart(meant(a), meant(b)), f"the forbidden arc {a!r} -> {b!r}")
    ]
    tiers: list[list[Hashable]] = []
    for tier in told.tiers:
        earlier = meant(*chain(*tiers))
        tiers.append([v for v in tier if kept(apart(meant(v), earlier), f"the tier of {v!r}")])
    groups = [
        [v for v in group if kept(apart(meant(v), meant(*group)), f"the arc-free group of {v!r}")]
        for group in told.forbid_within
    ]
    most, needed = told.max_parents, max(Counter(b for _, b in graph).values(), default=0)
    if most is not None and not kept(most >= needed, f"max_parents = {most}"):
        most = needed
    return dict(zip(KNOWLEDGE, (most, required, forbidden, tiers, groups), strict=True)), set_aside
