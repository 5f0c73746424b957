"""The mixed score of a table whose units have levels: regressions with fixed effects."""

from math import log

import numpy as np

from evobn.kit import NOBODY, Counter, Deviations, Moments, Prices, Queries, Scorer, padded

RIDGE = 1e-6
"""Of a feature's variance. It keeps an exact sum from scoring without bound."""
MOST_INTERACTING = 60
"""Among more lines no interactions are sought, since the work grows as their cube."""


class WithinFamilies(Scorer):
    """BIC of the regression of a child's deviations on its parents' lines, curves and products.

    A category takes part by its contrasts, as in a linear probability model.
    """

    def __init__(self, counter: Counter, prices: Prices) -> None:
        self._counter, data = counter, counter.data.without_strays()
        deviations, everyone = Deviations(data), range(len(data.variables))
        curves = [deviations.curves(variable) for variable in everyone]
        factors, worth = deviations.evened
        self._size, self._prices = data.sample_size * worth.usual, prices
        self._price = prices.parameter * log(max(self._size, 2)) / 2

        # A product with the levels in it would join columns whose levels only go with a slope.
        lines, least = deviations.lines, (self._price + prices.interaction) / worth.least
        trios = _interacting(lines * factors, deviations, least)
        products = deviations.centred(lines[trios[:, 1]] * lines[trios[:, 2]])
        features = np.vstack([lines, *curves, products]) * factors
        (scatter,) = Moments.of(features, data.weights).scatter
        scales, varies = np.sqrt(scatter.diagonal()), scatter.diagonal() > 0
        scatter = scatter / np.outer(*[np.where(varies, scales, 1)] * 2)
        self._moments = Moments(np.ones(1), (scatter + RIDGE * np.eye(len(scatter)))[None])
        self._is_category = ~data.is_measurement

        owners = np.append(deviations.owners, np.repeat(everyone, list(map(len, curves))))
        is_line = np.arange(len(owners)) < len(deviations.owners)
        varies, product_varies = np.split(varies, [len(owners)])
        self._products = len(owners) + np.flatnonzero(product_varies)
        self._trios = deviations.owners[trios[product_varies]]
        """For each product, the child that it is offered to, and its two factors."""
        self._lines, self._curves = (
            padded([np.flatnonzero(is_due & (owners == v)).tolist() for v in (*everyone, NOBODY)])
            for is_due in (varies & is_line, varies & ~is_line)
        )

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        return self._counter.map(queries, self._scores, 2000)

    def _scores(self, queries: Queries) -> np.ndarray:
        """Each parent in turn takes as many of its curve's terms as pay. Then come products."""
        children, parents = Queries.each(*queries.arrays()).arrays()
        responses, lines = self._lines[children], self._lines[parents]
        design = lines.reshape(len(parents), -1)
        plain = self._fits(responses, design)
        scores, charges = plain.copy(), np.zeros(len(parents))
        for slot, terms in enumerate(self._curves[parents].transpose(1, 0, 2)):
            due = np.flatnonzero((terms >= 0).any(axis=1) & (plain > -np.inf))
            taken, prices = np.full_like(terms, NOBODY), np.full(len(parents), self._prices.curve)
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
        for products in self._offered(children, parents).T:
            due = np.flatnonzero((products >= 0) & (plain > -np.inf))
            design = np.column_stack([design, products])
            joined = self._fits(responses[due], design[due]) - self._prices.interaction
            gains = (joined := joined - charges[due]) > scores[due]
            scores[due[gains]], design[due[~gains], -1] = joined[gains], NOBODY
            charges[due[gains]] += self._prices.interaction
        return np.asarray((scores * 2**28).round() / 2**28)

    def _offered(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The products that each family may take."""
        child, *factors = self._trios.T
        is_due = children[:, None] == child
        for factor in factors:
            is_due &= (parents[:, :, None] == factor).any(axis=1)
        return Queries.each(children, np.where(is_due, self._products, NOBODY)).bases

    def _fits(self, responses: np.ndarray, design: np.ndarray) -> np.ndarray:
        """What the design gains in log-likelihood, less the price of its slopes."""

        def volume(features: np.ndarray) -> np.ndarray:
            asked = Queries.each(np.zeros(len(features), np.int64), features)
            return self._moments.residuals(asked).log_determinant[:, 0]

        shared = volume(responses) + volume(design) - volume(np.hstack([design, responses]))
        terms = (design >= 0).sum(axis=1)
        gains = self._size / 2 * shared - self._price * terms * (responses >= 0).sum(axis=1)
        return np.where(terms < max(self._size / 2, 2), gains, -np.inf)


def _interacting(lines: np.ndarray, deviations: Deviations, least: float) -> np.ndarray:
    """Trios of lines whose product's mean is worth more than `least`, with each member first."""
    (varying,) = np.nonzero(lines.any(axis=1))
    if not 3 <= len(varying) <= MOST_INTERACTING:
        return np.empty((0, 3), int)
    lines, owners = lines[varying], deviations.owners[varying]
    squares = np.square(lines)

    def worths(count: int, third: np.ndarray | float) -> np.ndarray:
        """The errors are read from the rows, since a product's spread is far from even."""
        totals = lines[:count] * (third * deviations.weights) @ lines[:count].T
        variances = squares[:count] * (third**2 * deviations.weights) @ squares[:count].T
        return np.asarray(totals**2 / (2 * variances + RIDGE))

    of_pairs, of_trios = worths(len(lines), 1), np.zeros((len(lines),) * 3)
    for last, before in enumerate(owners.searchsorted(owners)):
        of_trios[last, :before, :before] = worths(before, lines[last])
    # Skew alone gives three correlated lines such a mean, but a fainter one than any two have.
    weakest = np.minimum(np.minimum(of_pairs[:, None], of_pairs[:, :, None]), of_pairs)
    is_clear = (of_trios > np.maximum(weakest, least)) & (owners[:, None] > owners)
    strongest = np.argsort(-of_trios[is_clear], stable=True)[: len(lines)]
    trios = varying[np.argwhere(is_clear)[strongest]]
    return np.vstack([np.roll(trios, turn, axis=1) for turn in range(3)])
