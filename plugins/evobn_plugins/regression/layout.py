"""How the kernel holds one family: its record, its terms, and the arrays that it works in."""

from typing import NamedTuple

import numpy as np

from evobn.kit import ONE, Features, Prices, subroutine
from evobn_plugins.score_tests import simplest

FAMILY = np.dtype(
    [
        ("child", int),
        ("parents", int),  # how many
        ("has_hidden", bool),
        ("scale", int),  # 0 for the child's own, and 1 for its normalising one
        ("offset", float),  # what takes the score of the child's feature to that of its numbers
        ("step", float),  # what that feature was rounded to
        ("prices", [(name, float) for name in Prices._fields]),
        ("score", float),
        ("price", float),
        ("terms", int),
        ("width", int),  # how many features those have, with the child
        ("rank", int),  # how many of them are members of the regression
        ("variance", float),
        ("is_exact", bool),
        ("noise_gain", float),  # of a free shape, less its price; 0 if the noise is normal
        ("noise_price", float),
        ("spread_width", int),  # negated if a spread was tried, and lost
    ],
    align=True,
)
"""One family on one scale. The kernel is given the fields up to `prices`, and writes the others."""
TERM = np.dtype([(name, int) for name in ("first", "stop", "fewest", "lines", "low", "high")])
"""A term has the features `first:stop`, and now uses `low:high`. An optional interaction has no
`lines`, and may use none."""


class Workspace(NamedTuple):
    """Arrays that serve one family after another, and are left with the last one's model."""

    features: Features
    size: float
    """The weight of the sample."""
    terms: np.ndarray
    factors: np.ndarray
    """Each of the family's features is the product of these two of the table's. 0 is the child."""
    is_member: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    swept: np.ndarray
    """The covariances, swept on the members. So row 0 has the members' slopes, and begins with
    the variance that is left."""
    trial: np.ndarray
    """Room for the child and one term, to try that term's forms."""
    block: np.ndarray
    """Room for the features in some rows."""
    promises: np.ndarray
    """Of each two parents' interaction."""
    grid: np.ndarray
    """For the noise."""
    followed: np.ndarray
    """The feature behind each row of the spread's `design`."""
    design: np.ndarray
    spare: np.ndarray
    """Room for two numbers in each row of the sample. The later arrays have one."""
    residuals: np.ndarray
    log_spreads: np.ndarray
    """Of mean 0."""
    inverses: np.ndarray
    """One over the spread."""
    standardised: np.ndarray
    """The residuals, over their spread."""


@subroutine
def keeps_to_line(features: Features, family: np.record, parent: int) -> bool:
    """A logged series' lags do, since any other form may hold a forecast at a record."""
    return family.scale > 0 and features.series[parent] == features.series[family.child]


@subroutine
def lay_out(work: Workspace, family: np.record, parents: np.ndarray) -> None:
    """Make each parent a term, at first a line on the child's scale.

    Each state of a hidden parent always has slopes of its own.
    """
    features, family.terms, family.width = work.features, 0, 0
    _add_feature(work, family, features.starts[family.child] + family.scale, ONE)
    for parent in parents:
        start, stop = features.starts[parent], features.starts[parent + 1]
        fewest, lines = features.fewest[parent], features.lines[parent]
        if keeps_to_line(features, family, parent):
            start, stop, fewest, lines = start + lines - 1, start + lines, 1, 1
        term = _add_term(work, family, range(start, stop), range(ONE, ONE + 1))
        term.fewest, term.lines, term.low = fewest, lines, term.first + min(family.scale, lines - 1)
        term.high = term.low + fewest
    for place, b in enumerate(parents):
        for a in parents[:place]:
            if features.is_hidden[a] or features.is_hidden[b]:
                term = add_interaction(work, family, a, b)
                term.lines, term.high = 1, term.stop


@subroutine
def add_interaction(work: Workspace, family: np.record, a: int, b: int) -> np.record:
    """The products of two parents' simplest forms."""
    return _add_term(work, family, simplest(work.features, a, 0), simplest(work.features, b, 0))


@subroutine
def drop_unused(work: Workspace, family: np.record) -> None:
    """Close up the features beyond each term's present ones, to spare the work on them."""
    family.width = 1
    for place in range(family.terms):
        term = work.terms[place]
        shift = term.first - family.width
        for feature in range(term.first, min(max(term.high, term.first + term.lines), term.stop)):
            _add_feature(work, family, work.factors[feature, 0], work.factors[feature, 1])
        term.first, term.stop = term.first - shift, family.width
        term.low, term.high = term.low - shift, term.high - shift


@subroutine
def _add_term(work: Workspace, family: np.record, firsts: range, seconds: range) -> np.record:
    """Of the products of these features: optional, and unused."""
    term, family.terms = work.terms[family.terms], family.terms + 1
    term.first = term.low = term.high = family.width
    for a in firsts:
        for b in seconds:
            _add_feature(work, family, a, b)
    term.stop, term.fewest, term.lines = family.width, family.width - term.first, 0
    return term


@subroutine
def _add_feature(work: Workspace, family: np.record, a: int, b: int) -> None:
    work.factors[family.width, 0], work.factors[family.width, 1] = a, b
    family.width += 1
