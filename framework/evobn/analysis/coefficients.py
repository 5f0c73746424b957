"""The coefficients of a network's local model, with their standard errors."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from evobn.analysis.tables import rows_for
from evobn.data.dataset import Dataset
from evobn.data.preparing.encoding import encode
from evobn.errors import DataError
from evobn.findings import Findings
from evobn.models.basic import LogOdds
from evobn.models.conditionals import Conditional, Numeric
from evobn.models.terms import Predictor, design_of
from evobn.models.wording import labelled_coefficients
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
    if not isinstance(network, Findings | Network):
        raise DataError(f"Give a result or a network, not a {type(network).__name__}.")
    fitted = network.network if isinstance(network, Findings) else network
    values, child = fitted.coefficients(variable), fitted.index(variable)
    model, family = fitted.local(child), [child, *fitted.dag.parents[child]]
    rows = encode(rows_for(network, table, table_options).without_strays(), fitted.variables)
    rows = rows.not_setting([child]).having(family)
    if isinstance(model, Numeric):
        rows, model = (
            rows.take(np.flatnonzero(~np.isin(rows.column(child), model.heaps))),
            model.rest,
        )
    assert model.predictor is not None
    width = 1 + len(model.predictor.coefficients)
    if rows.sample_size <= width:
        raise DataError(f"Only {rows.rows} rows have {variable!r} and all its parents.")
    # The shown coefficients are sums of the predictor's, so an identity gives the matrix.
    first, *others = map(tuple, np.eye(width).tolist())
    sums = labelled_coefficients(
        Predictor(first, model.predictor.terms, tuple(others)), fitted.variables
    )
    covariance = _covariance(model, rows, family).reshape(
        len(model.predictor.intercepts), width, -1, width
    )
    variances = np.einsum("ta,oaob,tb->ot", sums, covariance, sums)
    found = values.unstack() if isinstance(values, pd.DataFrame) else values
    return pd.DataFrame({"coefficient": found, "std_error": np.sqrt(variances.clip(0)).ravel()})


def _covariance(model: Conditional, rows: Dataset, family: list[int]) -> np.ndarray:
    """The inverse information or, under sampling weights or in groups, the sandwich."""
    assert model.predictor is not None
    given = {v: rows.column(v).astype(float) for v in family}
    design, weights = design_of(model.predictor.terms, given, rows.rows), rows.row_weights
    scores, curvatures = model.derivatives(given, given[family[0]])
    information = np.block([[design * (weights * x) @ design.T for x in own] for own in curvatures])
    free = np.eye(len(information))
    if isinstance(model, LogOdds) and model.is_ordinal:  # all the states share one set of slopes
        ranks = np.linalg.svd(model.predictor.coefficients)[2][:1].T
        free = np.hstack([free[:, :: len(design)], np.kron(ranks, np.eye(len(design))[:, 1:])])
    information = free.T @ information @ free
    units = np.outer(*[np.sqrt(information.diagonal()).clip(1e-150)] * 2)
    inverse = free @ (np.linalg.pinv(information / units, 1e-11, hermitian=True) / units) @ free.T
    if rows.groups is None and not rows.sampling_weights:
        return np.asarray(inverse)
    blocks = rows.blocks(np.random.default_rng(0))
    totals = inverse @ [np.bincount(blocks, weights * own * x) for own in scores for x in design]
    return np.asarray(totals @ totals.T * (blocks.max() + 1) / max(blocks.max(), 1))
