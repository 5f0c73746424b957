"""The coefficients of a network's local model, with their standard errors."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from evobn.analysis.tables import network_in, rows_for
from evobn.data.dataset import Dataset
from evobn.data.preparing.codes import encode
from evobn.errors import DataError
from evobn.findings import Findings
from evobn.models.basic import LogOdds
from evobn.models.conditionals import Conditional, Numeric
from evobn.models.descriptions import labelled_coefficients
from evobn.models.deviations import Deviations
from evobn.models.placed import Placed, Reader, WithLevels
from evobn.models.terms import Given, Predictor, design_of, width_of
from evobn.networks.levels import with_new_units
from evobn.networks.network import Network


def coefficients(
    network: Findings | Network, table: Any, variable: Hashable, **table_options: Any
) -> pd.DataFrame:
    """A row for each term of a variable's model, with its `coefficient` and its `std_error`.

    The errors take the graph and the model's form as given. A category has rows for each state.

    Args:
        network: A result or a network.
        table: The rows that it was fitted to. With a result, `None` stands for those.
    """
    fitted = network_in(network)
    values, child = fitted.coefficients(variable), fitted.index(variable)
    model, family = fitted.local(child), [child, *fitted.dag.parents[child]]
    rows = encode(rows_for(network, table, table_options).without_strays(), fitted.variables)
    rows = rows.not_setting([child]).having(family)
    variables, reader = list(fitted.variables), Reader()
    if isinstance(model, Placed):
        model = with_new_units(fitted, rows).local(child)
        assert isinstance(model, Placed)
        variables, reader, model = model.with_levels(variables), model.reader, model.model
    if isinstance(model, Numeric):
        rows = rows.take(np.flatnonzero(~np.isin(rows.column(child), model.heaps)))
        model = model.rest
    assert model.predictor is not None
    width = 1 + len(model.predictor.coefficients)
    if rows.sample_size <= width:
        raise DataError(f"Only {rows.rows} rows have {variable!r} and all its parents.")
    # The shown coefficients are sums of the predictor's, so an identity gives the matrix.
    first, *others = map(tuple, np.eye(width).tolist())
    sums = labelled_coefficients(Predictor(first, model.predictor.terms, tuple(others)), variables)
    given = reader.parents({v: rows.column(v).astype(float) for v in family})
    covariance = _covariance(model, rows, given, child).reshape(
        len(model.predictor.intercepts), width, -1, width
    )
    variances = np.einsum("ta,oaob,tb->ot", sums, covariance, sums)
    variances[variances <= 0] = np.nan
    estimates = values.unstack() if isinstance(values, pd.DataFrame) else values
    return pd.DataFrame({"coefficient": estimates, "std_error": np.sqrt(variances).ravel()})


def _covariance(model: Conditional, rows: Dataset, given: Given, child: int) -> np.ndarray:
    """The inverse information or, under sampling weights or in groups, the sandwich."""
    assert model.predictor is not None
    design, weights = design_of(model.predictor.terms, given, rows.rows), rows.row_weights
    scores, curvatures = model.derivatives(given, given[child])
    probes = design
    if isinstance(given, WithLevels):
        design, probes, levels = _within_units(model.predictor, design, rows)
        scores = scores + np.array([sum(map(np.multiply, row, levels)) for row in curvatures])
    information = np.block([[probes * (weights * x) @ design.T for x in row] for row in curvatures])
    free = np.eye(len(information))
    if isinstance(model, LogOdds) and model.is_ordinal:  # all the states share one set of slopes
        ranks = np.linalg.svd(model.predictor.coefficients)[2][:1].T
        free = np.hstack([free[:, :: len(design)], np.kron(ranks, np.eye(len(design))[:, 1:])])
    information = free.T @ information @ free
    units = np.outer(*[np.sqrt(information.diagonal()).clip(1e-150)] * 2)
    inverse = free @ (np.linalg.pinv(information / units, 1e-11) / units) @ free.T
    if rows.groups is None and not rows.sampling_weights:
        return np.asarray(inverse)
    blocks = rows.blocks(np.random.default_rng(0))
    totals = inverse @ [np.bincount(blocks, weights * s * x) for s in scores for x in probes]
    return np.asarray(totals @ totals.T * (blocks.max() + 1) / max(blocks.max(), 1))


def _within_units(predictor: Predictor, design: np.ndarray, rows: Dataset) -> list[np.ndarray]:
    """The design without the levels, its instruments, and what the levels add to each output.

    The levels were estimated too. So a term that changes is known only by its changes, and for a
    static one the levels are noise (Hausman and Taylor, 1981).
    """
    of_terms = [any(min(basis.parents) < 0 for basis in term) for term in predictor.terms]
    is_level = np.repeat([False, *of_terms], [1, *map(width_of, predictor.terms)])[:, None]
    levels = np.array(predictor.coefficients).T @ (design * is_level)[1:]
    design = design * ~is_level
    within = design - Deviations(rows).means(design)[:, rows.groups]
    changes = within.var(axis=1, keepdims=True) > 1e-9 * design.var(axis=1, keepdims=True)
    return [design, np.where(changes, within, design), levels - levels.mean(axis=1, keepdims=True)]
