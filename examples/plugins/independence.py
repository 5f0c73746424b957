"""An independence test: one statistic of a table of counts.

evobn learn survey.csv --plugin examples/plugins/independence.py --recipe pc --set test=hellinger
"""

import numpy as np

import evobn


class Hellinger(evobn.IndependenceTest):
    """Freeman and Tukey's statistic: the squared distance between the roots of the counts."""

    def statistic(self, counts):
        rows, columns = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
        expected = rows * columns / rows.sum(axis=1, keepdims=True)
        return 4 * ((np.sqrt(counts) - np.sqrt(expected)) ** 2).sum()


@evobn.hookimpl
def register_fitness():
    return [Hellinger]


if __name__ == "__main__":
    recipe = evobn.recipe("pc", test=Hellinger(alpha=0.01))
    print(evobn.learn(evobn.demo_network().sample(1000), recipe))
