"""The effect under one adjustment set, in each form of the outcome's model that has weight."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evobn.analysis.effects.adjustments import SLIGHT, Adjustment
from evobn.analysis.effects.aipw import Aipw, Estimate, Mean, Propensities
from evobn.analysis.effects.contrast import Contrast
from evobn.analysis.effects.nuisance import Response
from evobn.analysis.effects.sample import CAUSE, Sample, basis_of
from evobn.data.dataset import Dataset
from evobn.data.spelling import told_apart
from evobn.errors import DataError, listed
from evobn.graphs.weighted import FIRM
from evobn.models.terms import Line, Spline, design_of

KNOTS, ROWS_PER_KNOT = (4, 8, 16, 32), 10
"""Of ever finer natural splines. The first can bend like a U or like an S."""


Mixture = list[Estimate]
"""Of one number, by each form of the outcome's model. The first is the one to quote."""


class Reading(NamedTuple):
    """The effect under one adjustment set, and the share of the graphs that give that set."""

    adjustment: Adjustment
    weight: float
    difference: Mixture
    log_ratio: Mixture
    """Empty, unless the outcome is a probability."""
    means: tuple[float, float]
    robustness: float
    rows: int
    notes: list[str]
    """Where the table falls short."""

    @property
    def estimate(self) -> float:
        """In the first form."""
        return self.difference[0].value


class Fit:
    """The forms of the outcome's model on one sample."""

    def __init__(self, sample: Sample, contrast: Contrast) -> None:
        self._sample, self._contrast = sample, contrast
        self._check_states(contrast.coded)
        _check_freedom(sample, contrast.coded)
        self._propensities = Propensities(sample, contrast.among)
        self._forms = _forms(sample, contrast, self._propensities)
        self._whole = Fit(sample.whole, contrast) if sample.whole else None

    def reading(self, adjustment: Adjustment, weight: float) -> Reading:
        """The difference and the ratio of the two means."""
        x, other = self._contrast.coded
        means = [(form, self._mean(form, x), self._mean(form, other)) for form in self._forms]
        chosen, first, second = means[0]
        return Reading(
            adjustment,
            weight,
            [form.estimate(b - a) for form, a, b in means],
            [form.log_ratio(a, b) for form, a, b in means if self._contrast.state is not None],
            (first.value, second.value),
            chosen.robustness(second - first),
            round(self._sample.data.sample_size),
            list(self._notes()),
        )

    def means(self, values: Sequence[float]) -> list[Mixture]:
        """The mean outcome under each of some values."""
        self._check_states(values)
        return [[form.estimate(self._mean(form, x)) for form in self._forms] for x in values]

    def _notes(self) -> Iterator[str]:
        sample, values = self._sample, self._contrast.coded
        cause, dose = sample.data.names[CAUSE], sample.values[CAUSE]
        if sample.is_timed:
            yield "Some of these variables follow a trend or a season. That is adjusted for too."
        if sample.lacking:
            yield (
                f"{sample.lacking:,} rows have a hole in a variable that is needed. The others "
                "were weighted to stand for them. That assumes that no hole depends on its own "
                "value."
            )
        if (unmatched := self._propensities.unmatched(values)) >= SLIGHT:
            yield (
                f"For {unmatched:.0%} of the rows, hardly any similar row has one of the two "
                f"values of {cause!r}. The estimate is an extrapolation there."
            )
        if min(values) < dose.min() or max(values) > dose.max():
            span = " to ".join(told_apart(dose.min(), dose.max()))
            yield f"The table has {cause!r} only from {span}, so this is an extrapolation."

    def _mean(self, form: Aipw, value: float) -> Mean:
        """By Dhaene and Jochmans' jackknife, since levels bias half a series twice as much."""
        mean = form.mean(value)
        if self._whole is None:
            return mean
        halved, whole = self._forms[0], self._whole._forms[0]
        short, long = halved.mean(value), whole.mean(value)
        errors = whole.errors(long) - halved.errors(short)
        value = mean.value + 2 * (long.value - short.value)
        return Mean(value, mean.influence, mean.scatter + 2 * errors)

    def _check_states(self, values: Sequence[float]) -> None:
        data = self._sample.data
        for code in () if data.is_measurement[CAUSE] else set(values).difference(data.codes[CAUSE]):
            state = data.variables[CAUSE].states[int(code)]
            raise DataError(f"No row that can be used has {data.names[CAUSE]!r} at {state!r}.")


def _forms(sample: Sample, contrast: Contrast, propensities: Propensities) -> list[Aipw]:
    """The form that the local models choose and a finer curve, with Akaike's weights.

    A term is balanced if it shapes the outcome or a measured cause: double selection. While the
    weights are firm against the coarser form, the finer takes its place, and gets a rival in turn.
    A rival has half of them at least, since a slight bend is what a table hides, unless the local
    models chose a curve and nothing has overturned it.
    """
    data, outcomes, dose = sample.data, contrast.outcomes(sample.outcome), sample.values[CAUSE]
    variables = range(len(data.names))
    predictor = Response(data, variables, outcomes, contrast.state is not None).predictor()
    predictor, terms = replace(predictor, span=None), list(predictor.terms)
    if data.is_measurement[CAUSE] and sample.covariates:
        terms += Response(data, sample.covariates, dose, is_binary=False).predictor().terms
    terms += [(Line(wave),) for wave in sample.values if wave not in variables]
    alone = [term[0] for term in terms if len(term) == 1 and term[0].parents == (CAUSE,)]
    if not (alone and data.is_measurement[CAUSE]):  # each state has a mean of its own
        terms.append((basis_of(data, CAUSE),))
    forms = [Aipw(sample, contrast, propensities, predictor, terms)]
    is_curved = Spline in map(type, alone)
    for curve in _curves(data, KNOTS[is_curved:]):
        coarse, fine = forms[0], Aipw(sample, contrast, propensities, predictor, [*terms, (curve,)])
        most = 1 if is_curved and len(forms) == 1 else 0.5
        coarse.weight = min(float(expit(coarse.merit - fine.merit)), most)
        fine.weight = 1 - coarse.weight
        if coarse.weight > 1 - FIRM:
            return [coarse, fine]
        forms = [fine, coarse]
    return forms


def _curves(data: Dataset, counts: Sequence[int]) -> Iterator[Spline]:
    """Of a measured cause, with knots at its quantiles. For four, those are Harrell's."""
    for count in counts if data.is_measurement[CAUSE] else ():
        shares = np.linspace(0.2 / count, 1 - 0.2 / count, count)
        knots = np.quantile(data.column(CAUSE), shares, weights=data.weights, method="inverted_cdf")
        is_afforded = count == KNOTS[0] or data.sample_size >= ROWS_PER_KNOT * count
        if is_afforded and len(knots := np.unique(knots)) > 2:
            yield Spline(Line(CAUSE), tuple(knots.tolist()))


def _check_freedom(sample: Sample, values: Sequence[float]) -> None:
    """Refuse a cause that the other variables determine, as a copy of it would."""
    data, given = sample.data, sample.values
    design = design_of([(basis_of(data, v),) for v in range(len(data.names))], given, data.rows)[1:]
    if not data.is_measurement[CAUSE]:
        others = design[data.cardinalities[CAUSE] - 1 :]
        design = np.vstack([given[CAUSE], others])[:, np.isin(given[CAUSE], values)]
    design -= design.mean(axis=1, keepdims=True)
    design /= np.linalg.norm(design, axis=1, keepdims=True).clip(1e-150)
    gram = design @ design.T
    if gram[0, 0] - gram[0, 1:] @ np.linalg.pinv(gram[1:, 1:], 1e-11) @ gram[0, 1:] >= 1e-9:
        return
    cause, *held = (name for name in data.names if type(name) is not object)
    if not held:
        raise DataError(f"{cause!r} never varies here, so the table cannot show its effect.")
    raise DataError(
        f"{cause!r} never varies apart from {listed(held)}, so the table cannot show its effect. "
        "If it was set for whole groups, give their column as the `unit` (--unit). Otherwise "
        "choose what to hold fixed with `adjust` (--adjust)."
    )
