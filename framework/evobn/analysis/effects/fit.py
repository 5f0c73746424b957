"""The effect under one adjustment set, in each form of the outcome's model that has weight."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evobn.analysis.effects.aipw import Aipw, Mean, Propensities
from evobn.analysis.effects.contrast import Contrast
from evobn.analysis.effects.intervals import Mixture
from evobn.analysis.effects.sample import CAUSE, Sample, plain
from evobn.errors import DataError, listed
from evobn.graphs.weighted import FIRM
from evobn.models.terms import Line, Spline, design_of

KNOTS = 0.05, 0.35, 0.65, 0.95
"""Harrell's quantiles for a natural spline, which can bend like a U or like an S."""


class Reading(NamedTuple):
    """The effect under one adjustment set."""

    difference: Mixture
    log_ratio: Mixture
    """Empty, unless the outcome is a probability."""
    means: tuple[float, float]
    robustness: float
    rows: int
    lacking: int
    unmatched: float
    span: tuple[float, float]
    """Of the cause in the rows."""

    @property
    def estimate(self) -> float:
        """In the first form."""
        return self.difference[0][1].value


class Fit:
    """The forms of the outcome's model on one sample, each with a weight."""

    def __init__(self, sample: Sample, contrast: Contrast) -> None:
        self._sample, self._contrast = sample, contrast
        self._check(contrast.coded)
        if _is_determined(sample, contrast.coded):
            cause, *others = (name for name in sample.data.names if type(name) is not object)
            if not others:
                raise DataError(
                    f"{cause!r} never varies here, so the table cannot show its effect."
                )
            raise DataError(
                f"{cause!r} never varies apart from {listed(others)}, so the table cannot show its "
                "effect. If it was set for whole groups, give their column as the `unit` (--unit). "
                "Otherwise choose what to hold fixed with `adjust` (--adjust)."
            )
        self._propensities = Propensities(sample, contrast.among)
        self._forms = _forms(sample, contrast, self._propensities)
        self._whole = Fit(sample.whole, contrast) if sample.whole else None

    def reading(self) -> Reading:
        """The difference and the ratio of the two means."""
        sample, contrast, chosen = self._sample, self._contrast, self._forms[0][1]
        x, other = contrast.coded
        means = [
            (weight, form, self._mean(form, x), self._mean(form, other))
            for weight, form in self._forms
        ]
        (*_, first, second), dose = means[0], sample.values[CAUSE]
        ratios = means if contrast.state is not None else []
        return Reading(
            [(weight, form.estimate(b - a)) for weight, form, a, b in means],
            [(weight, form.log_ratio(a, b)) for weight, form, a, b in ratios],
            (first.value, second.value),
            chosen.robustness(second - first),
            round(sample.data.sample_size),
            sample.lacking,
            self._propensities.unmatched(contrast.coded),
            (dose.min(), dose.max()),
        )

    def means(self, values: Sequence[float]) -> list[Mixture]:
        """The mean outcome under each of some values."""
        self._check(values)
        return [
            [(w, form.estimate(self._mean(form, x))) for w, form in self._forms] for x in values
        ]

    def _mean(self, form: Aipw, value: float) -> Mean:
        """By Dhaene and Jochmans' jackknife, since levels bias half a series twice as much."""
        mean = form.mean(value)
        if self._whole is None:
            return mean
        halved, whole = (fit._forms[0][1] for fit in (self, self._whole))
        short, long = halved.mean(value), whole.mean(value)
        errors = whole.errors(long) - halved.errors(short)
        value = mean.value + 2 * (long.value - short.value)
        return Mean(value, mean.influence, mean.scatter + 2 * errors)

    def _check(self, values: Sequence[float]) -> None:
        data = self._sample.data
        for code in () if data.is_measurement[CAUSE] else set(values).difference(data.codes[CAUSE]):
            state = data.variables[CAUSE].states[int(code)]
            raise DataError(f"No row that can be used has {data.names[CAUSE]!r} at {state!r}.")


def _forms(
    sample: Sample, contrast: Contrast, propensities: Propensities
) -> list[tuple[float, Aipw]]:
    """The form that the local models choose and, if that is a line, a curve, with Akaike's weights.

    A term is balanced if it shapes the outcome or a measured cause: double selection. The curve
    comes first only if the weights are firm against the line. But it has half of them at least:
    it holds the line, so no table speaks against it, and a slight bend is what a table hides.
    """
    data, outcomes, dose = sample.data, contrast.outcomes(sample.outcome), sample.values[CAUSE]
    predictor = sample.model(outcomes, contrast.state is not None, given_cause=True).predictor
    assert predictor is not None
    predictor, terms = replace(predictor, span=None), list(predictor.terms)
    if data.is_measurement[CAUSE] and data.names[1:]:
        terms += getattr(sample.model(dose, is_binary=False).predictor, "terms", ())
    alone = [term[0] for term in terms if len(term) == 1 and term[0].parents == (CAUSE,)]
    if not (alone and data.is_measurement[CAUSE]):  # each state has a mean of its own
        terms.append((plain(data, CAUSE),))
    choices = [terms]
    if data.is_measurement[CAUSE] and Spline not in map(type, alone):
        knots = np.unique(np.quantile(dose, KNOTS, weights=data.weights, method="inverted_cdf"))
        if len(knots) > 2:
            choices.append([*terms, (Spline(Line(CAUSE), tuple(knots.tolist())),)])
    forms = [Aipw(sample, contrast, propensities, predictor, choice) for choice in choices]
    if len(forms) == 1:
        return [(1.0, forms[0])]
    line, curve = forms
    share = min(float(expit(line.merit - curve.merit)), 0.5)
    weighted = [(share, line), (1 - share, curve)]
    return weighted if share > 1 - FIRM else weighted[::-1]


def _is_determined(sample: Sample, values: Sequence[float]) -> bool:
    """Whether the other variables leave the cause no freedom, as a copy of it would."""
    data, given = sample.data, sample.values
    design = design_of([(plain(data, v),) for v in given], given, data.rows)[1:]
    if not data.is_measurement[CAUSE]:
        others = design[data.cardinalities[CAUSE] - 1 :]
        design = np.vstack([given[CAUSE], others])[:, np.isin(given[CAUSE], values)]
    design -= design.mean(axis=1, keepdims=True)
    design /= np.linalg.norm(design, axis=1, keepdims=True).clip(1e-150)
    gram = design @ design.T
    return bool(gram[0, 0] - gram[0, 1:] @ np.linalg.pinv(gram[1:, 1:], 1e-11) @ gram[0, 1:] < 1e-9)
