"""A score: one function of a table of counts. Counting, threads and the cache come with it.

evobn learn survey.csv --plugin examples/plugins/score.py --score hannan-quinn
"""

import math

from scipy.special import xlogy

import evobn


class HannanQuinn(evobn.Score):
    """The likelihood, less ln ln N for each free parameter: between AIC and BIC."""

    def local(self, counts):
        configurations, states = counts.shape
        totals = counts.sum(axis=1)
        fit = xlogy(counts, counts).sum() - xlogy(totals, totals).sum()
        return fit - math.log(math.log(max(totals.sum(), 3))) * configurations * (states - 1)


@evobn.hookimpl
def register_fitness():
    return [HannanQuinn]


if __name__ == "__main__":
    print(evobn.learn(evobn.demo_network().sample(1000), score=HannanQuinn()))
