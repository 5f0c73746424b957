"""Learning a network for the sake of one variable.

A search models the whole table, so it drops an arc that tells only a little about the target. That
suits a target with a few strong neighbours. One with many weak ones is better made their child.
Cross-validation tells which it is.
"""

import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf, log
from typing import Any

import numpy as np

from evobn.clock import Allowance, Clock, Halted
from evobn.components.local_models import default_modelling
from evobn.components.recipes import score_of
from evobn.data.dataset import Dataset
from evobn.data.preparing.codes import encode
from evobn.engine.evolution import evolve, learn
from evobn.engine.settings import Settings
from evobn.errors import Notice
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Dag, Parents, including
from evobn.graphs.named import dag_of
from evobn.models.families import Columns
from evobn.networks.fitter import modelled
from evobn.networks.model import nodes_of, rebuilt
from evobn.networks.network import Network
from evobn.networks.parameters import fitted
from evobn.networks.rows import posteriors, without_cells
from evobn.results.result import Result
from evobn.scoring.families import FamilyScores
from evobn.statistics.counter import Counter
from evobn.statistics.queries import Queries

SEARCH_SHARE = 0.35
"""Of a time limit, what each of the two searches gets. Cross-validation has the rest."""
HANDICAP = 0.5
"""The searched graph has seen the tested rows, so it must win by so many standard errors."""
PRICE = 1.0
"""What a parameter must gain in log-likelihood. It is AIC's price, which suits prediction."""
MOST_PARENTS = 64
ROWS_PER_CELL = 50
"""With so many rows for each cell, a table's own counts serve."""
MOST_LABELLED_ROWS, MOST_TESTED_ROWS, FOLDS = 50_000, 3_000, 5


def learn_to_predict(data: Dataset, name: Hashable, recipe: Any, options: dict[str, Any]) -> Result:
    """The result of an ordinary search, or of one in which the target is its predictors' child."""
    clock, table = Clock(), data.sorted()
    settings = Settings(**{key: options[key] for key in Settings.model_fields if key in options})
    limit, target = settings.time_limit, table.names.index(name)
    options = options | {"time_limit": limit and limit * SEARCH_SHARE}
    ordinary = learn(data, recipe, **options)

    options["checkpoint"] = None  # it belongs to the first search
    rows = labelled_rows(table, target, np.random.default_rng(settings.seed))
    must_be_parent = any(str(parent) == str(name) for parent, _ in settings.required)
    if must_be_parent or rows.rows < 2 * FOLDS or rows.is_constant[target]:
        return ordinary
    with warnings.catch_warnings(action="ignore", category=Notice):
        constraints = evolve(data, recipe, **options).run.constraints
        rows = completed(rows, target, ordinary)
        allowance = Allowance((limit or inf) * (1 - SEARCH_SHARE) - clock.seconds, clock)
        searched = dag_of(ordinary.arcs, table.names)
        parents = _better_parents(searched, rows, target, constraints, allowance.check)
    if parents is None:
        return ordinary

    arcs = [(table.names[v], name) for v in parents]
    others = [other for v, other in enumerate(table.names) if v != target and v not in parents]
    barred = [arc for other in others for arc in ((other, name), (name, other))]
    options["required"] = [*settings.required, *arcs]
    options["forbidden"] = [*settings.forbidden, *barred]
    result = learn(data, recipe, **options)
    result.network = with_logistic_table(result.network, rows, name)
    return result


def _better_parents(
    searched: Dag, rows: Dataset, target: int, constraints: Constraints, check: Callable[[], None]
) -> Parents | None:
    """The parents that predict best, unless the searched graph does, on the folds in time."""
    name, everyone = rows.names[target], all_predictors(rows, target, constraints)
    by_fold = []
    with suppress(Halted):
        for training, test in folds(rows, target):
            check()
            networks = [blanket(searched, training, target)]
            # Each fold selects its own, or those that fit by chance would seem to predict.
            for parents in selected_predictors(training, target, constraints), everyone:
                if parents is not None:
                    star = Dag(tuple(parents if v == target else () for v in range(len(searched))))
                    network = blanket(star, training, target)
                    networks.append(with_logistic_table(network, training, name))
            by_fold.append([losses(network, test, target) for network in networks])
    if not by_fold:
        return None
    of_searched, *of_stars = np.concatenate(by_fold, axis=1)
    best = int(np.sum(of_stars, axis=1).argmin())
    gains = of_searched - of_stars[best]
    if gains.mean() + HANDICAP * gains.std() / len(gains) ** 0.5 <= 1e-9 * of_searched.mean():
        return None
    return everyone if best else selected_predictors(rows, target, constraints)


def selected_predictors(rows: Dataset, target: int, constraints: Constraints) -> Parents:
    """Forward selection: add the best parent for as long as one pays for its parameters."""
    penalty = min(2 * PRICE / log(max(rows.sample_size, 2)), 1)
    score = score_of().for_prediction(penalty).for_data(rows)
    families = FamilyScores(score, Counter(rows, 1))
    parents = constraints.required.parents[target]
    while len(parents) < MOST_PARENTS:
        children, bases, _, _ = Queries.of([(target, parents)])
        floors = np.array([families.of(target, parents)])
        (scores,) = families.extensions_of(children, bases, constraints, floors, ~rows.is_constant)
        if not scores.max() > floors[0]:
            break
        parents = including(parents, int(scores.argmax()))
    return parents


def all_predictors(rows: Dataset, target: int, constraints: Constraints) -> Parents | None:
    """Every allowed parent, if one family can hold them. Shrinkage then stands in for selection."""
    (allowed,) = constraints.allowed_parents[target].nonzero()
    if len(allowed) > min(MOST_PARENTS, rows.sample_size):
        return None
    (is_legal,) = constraints.admit(np.array([target]), allowed[None])
    return tuple(allowed.tolist()) if is_legal else None


def with_logistic_table(network: Network, rows: Dataset, name: Hashable) -> Network:
    """Fill the target's table from a logistic regression, if it rests on thin counts alone."""
    rows, target = rows.select(list(map(rows.names.index, network.names))), network.index(name)
    parents = network.dag.parents[target]
    if len(parents) < 2 or target in modelled(network.dag, rows):
        return network
    sizes = network.sizes[list(parents)]
    if sizes.prod() * network.sizes[target] * ROWS_PER_CELL <= rows.sample_size:
        return network
    modelling = default_modelling()
    model = modelling.fit(Columns(rows, modelling).rows, target, parents)
    configurations = np.indices(sizes.tolist(), np.int16).reshape(len(parents), -1)
    table = model.expectations(dict(zip(parents, configurations, strict=True))).T.copy()
    nodes = nodes_of(network)
    nodes[target] = nodes[target]._replace(model=table)
    return rebuilt(network, nodes)


def labelled_rows(data: Dataset, target: int, rng: np.random.Generator) -> Dataset:
    """A sample of the rows that have the target, whatever their order and however they repeat."""
    rows = data.not_setting([target]).having([target])
    rows = rows.take(np.lexsort([rows.column(v) for v in range(len(rows.variables))]))
    is_counted = rows.weights is not None and not (rows.weights % 1).any()
    if (size := rows.sample_size if is_counted else rows.rows) > MOST_LABELLED_ROWS:
        rows = rows.split(MOST_LABELLED_ROWS / size, rng)[1]
    rows = rows.repeated()
    return replace(rows.take(rng.permutation(rows.rows)), is_set={})


def completed(rows: Dataset, target: int, result: Result) -> Dataset:
    """Fill the holes from the other cells. The target is hidden, or they would give it away."""
    if not rows.has_holes.any():
        return rows
    name, network = rows.names[target], result.network
    filled = encode(network.impute(_hidden(rows, target, network)), rows.variables)
    codes = filled.codes.copy()
    codes[target] = rows.codes[target]
    numbers = {
        column: x if column == name else filled.numbers[column]
        for column, x in rows.numbers.items()
    }
    return replace(rows, codes=codes, numbers=numbers)


def folds(rows: Dataset, target: int) -> Iterator[tuple[Dataset, Dataset]]:
    """Rows to fit and rows to test, stratified by the target. A long table needs fewer folds."""
    order = rows.codes[target].argsort(kind="stable")
    for fold in range(min(FOLDS, -(-MOST_TESTED_ROWS * FOLDS // rows.rows))):
        is_tested = np.arange(rows.rows) % FOLDS == fold
        yield rows.take(order[~is_tested]), rows.take(order[is_tested])


def blanket(dag: Dag, rows: Dataset, target: int) -> Network:
    """Fit just the families that hold the target, which are all that its prediction reads."""
    families = {v: parents for v, parents in enumerate(dag.parents) if target in (v, *parents)}
    members = sorted(set(families).union(*families.values()))
    part = Dag(tuple(tuple(map(members.index, families.get(v, ()))) for v in members))
    return fitted(part, rows.select(members), None, Allowance(), default_modelling())


def losses(network: Network, rows: Dataset, target: int) -> np.ndarray:
    """Each row's weighted loss: the squared error of a number, or the log loss of a category."""
    predicted = posteriors(
        network, _hidden(rows, target, network), network.index(rows.names[target])
    )
    truth, weights = rows.column(target), rows.row_weights
    if rows.is_measurement[target]:
        return weights * (predicted[:, 0] - truth) ** 2
    return weights * -np.log(predicted[np.arange(rows.rows), truth] + 1e-15)


def _hidden(rows: Dataset, target: int, network: Network) -> Dataset:
    """The network's variables, with holes for the target."""
    return without_cells(rows, target).select(list(map(rows.names.index, network.names)))
