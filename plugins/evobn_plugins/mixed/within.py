"""The mixed score of a table whose units have levels: regressions with fixed effects."""

from math import log

import numpy as np

from evobn.kit import NOBODY, Counter, Deviations, Moments, Prices, Queries, Scorer, padded

RIDGE = 1e-6
"""Of a feature's variance. It keeps an exact sum from scoring without bound."""


class WithinFamilies(Scorer):
    """BIC of the regression of a child's deviations on those of its parents' lines or curves.

    A category takes part by its contrasts, as in a linear probability model.
    """

    def __init__(self, counter: Counter, prices: Prices) -> None:
        self._counter, data = counter, counter.data.without_strays()
        deviations, everyone = Deviations(data), range(len(data.variables))
        curves = [deviations.curves(variable) for variable in everyone]
        factors, worth = deviations.evened
        features = np.vstack([deviations.lines, *curves]) * factors
        (scatter,) = Moments.of(features, data.weights).scatter
        scales, varies = np.sqrt(scatter.diagonal()), scatter.diagonal() > 0
        scatter = scatter / np.outer(*[np.where(varies, scales, 1)] * 2)
        self._size, self._curve_price = data.sample_size * worth.usual, prices.curve
        self._moments = Moments(np.ones(1), (scatter + RIDGE * np.eye(len(scatter)))[None])
        self._is_category = ~data.is_measurement
        self._price = prices.parameter * log(max(self._size, 2)) / 2

        owners = np.append(deviations.owners, np.repeat(everyone, list(map(len, curves))))
        is_line = np.arange(len(owners)) < len(deviations.owners)
        self._lines, self._curves = (
            padded([np.flatnonzero(is_due & (owners == v)).tolist() for v in (*everyone, NOBODY)])
            for is_due in (varies & is_line, varies & ~is_line)
        )

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        return self._counter.map(queries, self._scores, 2000)

    def _scores(self, queries: Queries) -> np.ndarray:
        """Each parent in turn takes as many of its curve's terms as pay, if any do."""
        children, parents = Queries.each(*queries.arrays()).arrays()
        responses, lines = self._lines[children], self._lines[parents]
        design = lines.reshape(len(parents), -1)
        plain = self._fits(responses, design)
        scores, charges = plain.copy(), np.zeros(len(parents))
        for slot, terms in enumerate(self._curves[parents].transpose(1, 0, 2)):
            due = np.flatnonzero((terms >= 0).any(axis=1) & (plain > -np.inf))
            taken, prices = np.full_like(terms, NOBODY), np.full(len(parents), self._curve_price)
            # A share bends towards 0 and 1 whichever way its arc points. So that this directs no
            # arc, a category's curve also pays what its line gains.
            if len(shares := due[self._is_category[children[due]]]):
                others = np.delete(lines[shares], slot, axis=1).reshape(len(shares), -1)
                prices[shares] += (plain[shares] - self._fits(responses[shares], others)).clip(0)
            for count in {2, terms.shape[1]} if len(due) else ():
                tried = np.where(np.arange(terms.shape[1]) < count, terms[due], NOBODY)
                curved = self._fits(responses[due], np.hstack([design[due], tried]))
                gains = (curved := curved - (charges + prices)[due]) > scores[due]
                scores[due[gains]], taken[due[gains]] = curved[gains], tried[gains]
            charges += prices * (taken >= 0).any(axis=1)
            design = np.hstack([design, taken])
        return np.asarray((scores * 2**28).round() / 2**28)

    def _fits(self, responses: np.ndarray, design: np.ndarray) -> np.ndarray:
        """What the design gains in log-likelihood, less the price of its slopes."""

        def volume(features: np.ndarray) -> np.ndarray:
            asked = Queries.each(np.zeros(len(features), np.int64), features)
            return self._moments.residuals(asked).log_determinant[:, 0]

        shared = volume(responses) + volume(design) - volume(np.hstack([design, responses]))
        terms = (design >= 0).sum(axis=1)
        gains = self._size / 2 * shared - self._price * terms * (responses >= 0).sum(axis=1)
        return np.where(terms < max(self._size / 2, 2), gains, -np.inf)
