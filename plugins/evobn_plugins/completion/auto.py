"""The default: fill the holes from a generous model, then keep what the observed cells bear out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil, inf, log

import numpy as np
from pydantic import Field, PositiveInt

from evobn import Dag, Dataset, Round, Run
from evobn.kit import (
    MISSING,
    Arc,
    Constraints,
    Counter,
    Family,
    FamilyScores,
    Fitting,
    ObservedScore,
    Parents,
    Tables,
    cpdag,
    on_available_rows,
    without,
)
from evobn_plugins.completion.available_cases import (
    GainOnAvailableRows,
    PairwiseBic,
    on_available_cases,
)
from evobn_plugins.completion.imputation import completed, completed_by_models, fitted
from evobn_plugins.completion.missingness import notice_holes_not_at_random
from evobn_plugins.completion.rounds import HoleFilling, limited, share_of_limits
from evobn_plugins.scores import Aic, ArcPrior, Sparse
from evobn_plugins.scores.priors import DRAFT_SHARE

STACKED_ROWS, STACKED_CELLS = 20_000, 4_000_000
MOST_COPIES, PATIENCE = 10, 3
MOST_MODEL_ROUNDS = 5
PROHIBITIVE = 1e7
FEW_HOLES = 0.02
"""If no column lacks this share of its cells, filled ones are too few to confirm a mistake."""
MANY_VARIABLES, BRIEF_GENERATIONS = 300, 2
"""On a wider table the first round, which need only find an order, has so many generations."""
SAME_CLASS = 0.005
"""Two classes count as one if they differ in no more than this share of their arcs."""
FIRST_SHARE, SHARE = 0.15, 0.3
"""What the first round, and each later step but the last, may use of the limits that are left."""
REGROWTHS = 3
SHORTLIST = 64
"""Of a wide table, a dense graph's parents come from so many that score best beside the known."""


@dataclass
class Course:
    """How the rounds have gone."""

    classes: list[list[Arc]] = field(default_factory=list)
    """The equivalence class of the best graph before each round."""
    trusted: list[Arc] = field(default_factory=list)
    """The arcs that the last pruning kept. Only the last round examines them again."""
    is_over: bool = False
    pruned: dict[Family, Parents] = field(default_factory=dict)
    """What the observed cells left of each family, under a score that reads numbers."""


class Auto(HoleFilling):
    """Fill the holes from a generous model, then keep only what the observed cells bear out."""

    copies: PositiveInt | None = None
    """Completions stacked in the last round. By default 10, or fewer if the table is large or
    has few holes."""
    rounds: int = Field(12, ge=2)
    """The most rounds."""
    patience: PositiveInt | None = None
    """Go to the last round when this many in a row have left the graph's class as it was.

    By default 3, or 1 on a wide table, where a single round shakes a great many arcs.
    """

    def next_round(self, run: Run) -> Round | None:
        if run.round == 1:
            notice_holes_not_at_random(run)
        course = run.state("course of auto", Course, lasting=True)
        if course.is_over or (run.round and share_of_limits(run, 1).get("generations") == 0):
            return None
        graph = run.best_graph or run.constraints.required
        course.classes.append(sorted(cpdag(graph).arcs))
        if not run.recipe.fitness.reads_counts:
            return self._round_of_models(graph, course, run)
        if not Fitting.suits(graph, run.table):
            course.is_over = True
            run.notice("The tables are too large for EM, so the search ends on available cases.")
            return on_available_cases(run, limited(run.recipe.stop, share_of_limits(run, 1)))
        copies = self.copies or _copies(run.table)

        if run.round == 0:
            model, copies, share = fitted(graph, run), 1, FIRST_SHARE
        elif self._must_end(course, run):
            model, share, course.is_over = _pruned(graph, run), 1.0, True
        elif run.round == 1:
            seconds = share_of_limits(run, SHARE / 2).get("seconds", inf)
            model, share = _generous(graph, (copies + 1) // 2, seconds, run), SHARE
        else:  # The noise of a single completion shakes the graph out of mistakes that it confirms.
            model, copies, share = _pruned(graph, run, course.trusted), 1, SHARE
            course.trusted = model.dag.arcs
        data, stop = completed(model, copies, run), run.recipe.stop
        limits = share_of_limits(run, share)
        if not course.is_over and (stagnation := getattr(stop, "stagnation", None)):
            limits["stagnation"] = ceil(stagnation / 4)
        if run.round == 0 and len(graph) > MANY_VARIABLES:
            limits["generations"] = min(limits.get("generations", inf), BRIEF_GENERATIONS)
        return Round(data, run.recipe.fitness, limited(stop, limits))

    def _round_of_models(self, graph: Dag, course: Course, run: Run) -> Round:
        """Draw the holes along those of the best graph's arcs that the observed cells bear out.

        The last round keeps to those arcs' skeleton.
        """
        if not run.round:
            return _first_round_of_models(run)
        seconds = share_of_limits(run, 2 * SHARE).get("seconds", inf)
        model = _pruned_on_available_rows(graph, seconds, run, course.pruned)
        fitness = run.recipe.fitness
        skeleton, was_filled = _skeleton(model.arcs), run.data is not run.table
        has_settled = skeleton == _skeleton(course.trusted) and run.round > 1
        is_last = run.round + 1 >= MOST_MODEL_ROUNDS or self._must_end(course, run)
        course.is_over, course.trusted = has_settled or is_last, model.arcs
        # Drawing along the arcs takes longer than a search. Pruned is better than halted.
        is_late = was_filled and run.clock.remaining * SHARE < run.spent_in_round().seconds
        # A search that was cut short, or that saw only lines, still lacks arcs.
        if is_late or (was_filled and course.is_over and run.stagnation):
            fitness = _within(skeleton, run)
        data = run.data if is_late else completed_by_models(model, run)
        limits = share_of_limits(run, 1 if course.is_over else SHARE)
        return Round(data, fitness, limited(run.recipe.stop, limits))

    def _must_end(self, course: Course, run: Run) -> bool:
        """Whether more rounds would change little, or the limits would not last for two."""
        patience = self.patience or (1 if len(run.table.variables) > MANY_VARIABLES else PATIENCE)
        latest, last = course.classes[2:][-1 - patience :], set(course.classes[-1])
        spent, left = run.spent_in_round()._asdict(), share_of_limits(run, 1)
        return (
            run.round + 1 >= self.rounds
            or sum(len(last ^ set(arcs)) <= SAME_CLASS * len(last) for arcs in latest) > patience
            or _most_missing(run.table) < FEW_HOLES
            or left.get("generations") == 1
            or any(amount * SHARE < spent[measure] for measure, amount in left.items())
        )


def _first_round_of_models(run: Run) -> Round:
    """Holes that are drawn without a graph blur their columns, and the blur adds false arcs.

    So lines on the observed cells find the first graph, where those can stand for the score.
    """
    table, stop = run.table, limited(run.recipe.stop, share_of_limits(run, SHARE))
    if table.is_measurement.mean() >= DRAFT_SHARE and _most_missing(table) >= FEW_HOLES:
        return Round(table, Sparse(score=PairwiseBic()), stop)
    no_arcs = Dag.from_arcs(len(table.variables), [])
    return Round(completed_by_models(no_arcs, run), run.recipe.fitness, stop)


def _most_missing(table: Dataset) -> float:
    """The largest share of holes in a column."""
    return float((table.codes == MISSING).mean(axis=1).max())


def _copies(table: Dataset) -> int:
    """One for each percent of holes, as is usual in multiple imputation, up to the limits."""
    room = min(STACKED_ROWS // table.sample_size, STACKED_CELLS // table.codes.size)
    return int(np.clip(room, 1, min(ceil(100 * _most_missing(table)), MOST_COPIES)))


def _skeleton(arcs: list[Arc]) -> set[Arc]:
    return {*arcs, *((b, a) for a, b in arcs)}


def _within(skeleton: set[Arc], run: Run) -> ArcPrior:
    """The recipe's score, with even odds for these arcs and none for any other."""
    names = run.table.names
    even = [(names[a], names[b], 0.5) for a, b in sorted(skeleton)]
    return ArcPrior(score=run.recipe.fitness, probabilities=even, charge=PROHIBITIVE)


class Lenient(Aic):
    """A likelihood so lightly penalised that it keeps every arc that might be real."""

    def cost(self, size: float) -> float:
        return 0.5

    def batch(self, tables: Tables) -> np.ndarray:
        return super().batch(tables) - 0.3 * log(tables.variables) * tables.parents


def _generous(graph: Dag, copies: int, seconds: float, run: Run) -> Fitting:
    """Fit a dense graph in the order of `graph`. It is free of a sparse one's mistakes."""
    deadline, order, model = run.clock.seconds + seconds, graph.order(), fitted(graph, run)
    candidates = None
    for _ in range(REGROWTHS):
        counter = Counter(completed(model, copies, run), run.settings.threads, run.clock.check)
        scores = FamilyScores(Lenient(), counter)
        if candidates is None:
            candidates = _shortlisted(graph, order, scores, run)
        model = fitted(scores.forward_selection(candidates), run)
        if run.clock.seconds > deadline:
            break
    return model


def _shortlisted(graph: Dag, order: list[int], scores: FamilyScores, run: Run) -> Constraints:
    """Allow each variable those before it or, of many, the best alone and beside its parents."""
    places = np.argsort(order)
    constraints = run.constraints.limited_to(places[:, None] < places)
    if len(graph) <= SHORTLIST:
        return constraints
    is_listed, everyone = np.zeros((len(graph),) * 2, bool), np.arange(len(graph))
    for known in (constraints.required, graph):
        extended = scores.extensions(list(enumerate(known.parents)), constraints)
        best = np.argsort(-extended, axis=1, kind="stable")[:, : SHORTLIST // 2]
        is_listed[best.T, everyone] = True
    return constraints.limited_to(is_listed | graph.matrix().astype(bool))


def _pruned(graph: Dag, run: Run, trusted: Iterable[Arc] = ()) -> Fitting:
    """Fit `graph` without the arcs that only filled cells speak for. Trusted pairs are spared."""
    spared = set(map(frozenset, [*trusted, *run.constraints.required.arcs]))
    doubted = list(range(len(graph)))
    while True:
        model = fitted(graph, run)
        observed, weakest = ObservedScore(model, run.families.score), {}
        for child in doubted:
            worths = {
                parent: observed.worth(parent, child)
                for parent in graph.parents[child]
                if {parent, child} not in spared and observed.known_worth(parent, child) <= 0
            }
            # One at a time, because two parents may each be needless only beside the other.
            if worths and min(worths.values()) <= 0:
                weakest[child] = min(worths, key=worths.__getitem__)
        if not weakest:
            return model
        for child, parent in weakest.items():
            graph = graph.remove(parent, child)
        doubted = list(weakest)


def _pruned_on_available_rows(
    graph: Dag, seconds: float, run: Run, known: dict[Family, Parents]
) -> Dag:
    """For a score that reads numbers: an arc must pay on the rows that have its family."""
    deadline, families = run.clock.seconds + seconds, list(enumerate(graph.parents))
    for family in families:
        if family not in known and run.clock.seconds <= deadline:
            known[family] = _paying_parents(*family, run)
    return Dag(tuple(known.get(family, family[1]) for family in families))


def _paying_parents(child: int, parents: Parents, run: Run) -> Parents:
    while free := [p for p in parents if p not in run.constraints.required.parents[child]]:
        run.clock.check()
        sets = [parents, *(without(parents, parent) for parent in free)]
        (whole, *lacking), _ = on_available_rows(run.table, run.recipe.fitness, child, sets)
        if np.isnan(whole):  # no rows have the family, so each parent is judged alone
            gain = GainOnAvailableRows(score=run.recipe.fitness).family
            weakest = np.argmin([gain(child, (parent,), run.table) for parent in free])
        elif max(lacking) >= whole:
            weakest = np.argmax(lacking)
        else:
            break
        parents = sets[1 + int(weakest)]
    return parents
